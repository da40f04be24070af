/** A job is data. Whatever it says, a worker runs only the compilers that it was started with. */
import { isDeepStrictEqual } from "node:util";
import { type CheckConfig, type Compiler, type LoweringSource, nameOfLowering, partsOf } from "../check/config.js";

/** A job may choose the level and the instruction selector. Other flags can load code or write files. */
const harmlessFlag =
  /^--?(O[0-3]|(global|fast)-isel(=(true|false|[01]))?|global-isel-abort=[012]|relocation-model=(static|pic))$/;

function ownVersion(wanted: Compiler, own: Compiler): Compiler | undefined {
  if (wanted.kind === "cc")
    return own.kind === "cc" && isDeepStrictEqual(wanted.command, own.command) ? own : undefined;
  if (wanted.kind === "opt") return own.kind === "opt" && wanted.passes === own.passes ? own : undefined;
  const fits = own.kind === "llc" && wanted.flags.every((flag) => harmlessFlag.test(flag) || own.flags.includes(flag));
  return fits ? { ...own, flags: wanted.flags } : undefined;
}

/** The configuration with this worker's compilers in place of those that it names, or why the worker will not do it. */
export function withOwnCompilers(config: CheckConfig, compilers: readonly Compiler[]): CheckConfig | string {
  const { loweringSource } = config;
  const wanted = partsOf(loweringSource);
  const unused = [...compilers];
  const sides = wanted.map((side) => {
    if (side.kind === "table") return side;
    const index = unused.findIndex((own) => ownVersion(side, own));
    return index < 0 ? undefined : ownVersion(side, unused.splice(index, 1)[0]);
  });
  const missing = wanted.find((_, i) => !sides[i]);
  if (missing)
    return `a worker was started with ${compilers.map(nameOfLowering).join(" and ") || "no compiler"}, so it does not run ${nameOfLowering(missing)}`;
  return {
    ...config,
    loweringSource: (loweringSource.kind === "mix" ? { kind: "mix", sides } : sides[0]) as LoweringSource,
  };
}
