/** A job is data. Whatever it says, a worker runs only the compilers that it was started with. */
import { isDeepStrictEqual } from "node:util";
import {
  type CheckConfig,
  type Compiler,
  type LoweringSource,
  nameOfLowering,
  partsOf,
  pathOf,
} from "../check/config.js";
import { type Probe, probe } from "./tools.js";

/** A job may choose the level and the instruction selector. Other flags can load code or write files. */
const harmlessFlag =
  /^--?(O[0-3]|(global|fast)-isel(=(true|false|[01]))?|global-isel-abort=[012]|relocation-model=(static|pic))$/;

function ownForm(wanted: Compiler, own: Compiler): Compiler | undefined {
  if (wanted.kind === "cc")
    return own.kind === "cc" && isDeepStrictEqual(wanted.command, own.command) ? own : undefined;
  if (wanted.kind === "opt") return own.kind === "opt" && wanted.passes === own.passes ? own : undefined;
  const fits = own.kind === "llc" && wanted.flags.every((flag) => harmlessFlag.test(flag) || own.flags.includes(flag));
  return fits ? { ...own, flags: wanted.flags } : undefined;
}

export interface Versioned {
  readonly compiler: Compiler;
  /** The line of `--version` that has the number. The others differ between hosts. */
  readonly version: string;
}

export function versioned(compiler: Compiler, toolAt: Probe = probe): Versioned {
  return { compiler, version: /^.*\d+\.\d.*/m.exec(toolAt(pathOf(compiler)).banner)?.[0].trim() ?? "no version" };
}

/** The configuration with this worker's compilers in place of those that it names, or why the worker will not do it. */
export function withOwnCompilers(
  config: CheckConfig,
  versions: readonly string[],
  compilers: readonly Versioned[],
): CheckConfig | string {
  const { loweringSource } = config;
  const unused = [...compilers];
  const wanted = [...versions];
  const sides: LoweringSource[] = [];
  for (const side of partsOf(loweringSource)) {
    if (side.kind === "table") {
      sides.push(side);
      continue;
    }
    const version = wanted.shift();
    const fitting = unused.filter(({ compiler }) => ownForm(side, compiler));
    const same = fitting.find((own) => own.version === version);
    const chosen = same && ownForm(side, unused.splice(unused.indexOf(same), 1)[0].compiler);
    if (chosen) sides.push(chosen);
    else if (fitting.length > 0)
      return `a worker's ${pathOf(fitting[0].compiler)} is ${fitting[0].version}, so it does not answer for ${pathOf(side)}, which is ${version}`;
    else
      return `a worker was started with ${compilers.map(({ compiler }) => nameOfLowering(compiler)).join(" and ") || "no compiler"}, so it does not run ${nameOfLowering(side)}`;
  }
  return {
    ...config,
    loweringSource: (loweringSource.kind === "mix" ? { kind: "mix", sides } : sides[0]) as LoweringSource,
  };
}
