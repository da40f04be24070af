/** From the options to what is being checked. */
import { existsSync } from "node:fs";
import { basename } from "node:path";
import type { CheckConfig, CodeGenerator, Compiler, LoweringSource } from "../explorer/check/config.js";
import { readLoweringFile } from "../explorer/node/lowering-file.js";
import { machineOfCFlags, readLlcFlags } from "../explorer/toolchain/flags.js";
import { wordsOf } from "../explorer/toolchain/words.js";
import { irModelNamed } from "../semantics/ir/models.js";
import { InputError } from "../syntax/diagnostic.js";
import { unknownName } from "../syntax/unknown-name.js";
import { findLowering, standardLowering } from "../targets/codegen/lowering.js";
import type { Lowering } from "../targets/contract/lowering.js";
import { hardwareOf, joinFeatures, type MachineChoice, machineOfLowering } from "../targets/hardware.js";
import { targets } from "../targets/registry.js";
import { type Input, machineOfOptions, withCompilersTarget } from "./input.js";
import { limitsOf, type Options } from "./options.js";

const isBuiltIn = (name: string): boolean =>
  targets.some((target) => target.name === name || target.lowerings.some((lowering) => lowering.name === name));
const isFile = (name: string): boolean => !isBuiltIn(name) && (existsSync(name) || /[./]/.test(name));

export async function loweringNamed(name: string, machine: MachineChoice | undefined): Promise<Lowering> {
  const target = machine && hardwareOf(machine).target;
  if (isFile(name)) return readLoweringFile(name);
  const owner =
    target ??
    targets.find((found) => found.name === name || found.lowerings.some((lowering) => lowering.name === name));
  if (owner) return findLowering(owner, name);
  throw unknownName("lowering", name, [
    ...new Set(targets.flatMap(({ lowerings }) => lowerings.map((lowering) => lowering.name))),
  ]);
}

function llcSource(path: string, own: readonly string[], options: Options, input?: Input): CodeGenerator {
  const inFile = readLlcFlags(input?.flags ?? []);
  const asked = readLlcFlags([...wordsOf(options.llcFlags), ...own]);
  const level = options.O ? `-O${options.O}` : (asked.level ?? inFile.level ?? "-O2");
  const isForLlc = input?.program.language !== "c" && options.llcFlags === undefined;
  return { kind: "llc", path, flags: [level, ...(isForLlc ? inFile.rest : []), ...asked.rest] };
}

/** A side of a mix is a lowering's name or file, an llc, or a C compiler's command. */
async function sideOf(text: string, machine: MachineChoice | undefined, options: Options): Promise<CodeGenerator> {
  const [program = "", ...flags] = wordsOf(text);
  if (isBuiltIn(program) || /\.(lowering|json|m?js|m?ts)$/.test(program))
    return { kind: "table", lowering: await loweringNamed(program, machine) };
  if (/^llc\b/.test(basename(program))) return llcSource(program, flags, options);
  if (/clang|cc|\+\+/.test(basename(program)) || flags.length > 0) return { kind: "cc", command: [program, ...flags] };
  return { kind: "table", lowering: await loweringNamed(program, machine) };
}

async function loweringSourceOf(
  options: Options,
  machine: MachineChoice | undefined,
  input?: Input,
): Promise<LoweringSource> {
  if (options.opt) return { kind: "opt", path: options.opt, passes: options.passes ?? "default<O2>" };
  if (options.passes) throw new InputError(undefined, "--passes needs --opt");
  if (options.lowering && (options.llc || options.cc) && !options.eachFunction) {
    throw new InputError(undefined, "--lowering and a compiler are two sources of lowering", {
      help: "give one, or both to --mix",
    });
  }
  if (options.llc) return llcSource(options.llc, [], options, input);
  if (options.cc) {
    const [program, ...flags] = wordsOf(options.cc);
    return { kind: "cc", command: [program, ...(input?.program.language === "c" ? input.flags : []), ...flags] };
  }
  if (options.mix) {
    // A comma before a sign belongs to a list of features.
    const sides = options.mix.split(/,(?![+-])/);
    if (sides.length !== 2)
      throw new InputError(undefined, "--mix takes two lowerings or compilers, parted by a comma");
    return { kind: "mix", sides: [await sideOf(sides[0], machine, options), await sideOf(sides[1], machine, options)] };
  }
  const name =
    options.lowering ??
    (input?.isNacl && hardwareOf(machine ?? {}).target.lowerings.some((found) => found.name === "subzero")
      ? "subzero"
      : undefined);
  return {
    kind: "table",
    lowering: name ? await loweringNamed(name, machine) : standardLowering(hardwareOf(machine ?? {})),
  };
}

/** The machine with all that the lowering source's tables and compilers need of it. */
export function machineFor(
  loweringSource: LoweringSource,
  given: MachineChoice | undefined,
): MachineChoice | undefined {
  let machine = given;
  for (const side of loweringSource.kind === "mix" ? loweringSource.sides : [loweringSource]) {
    if (side.kind === "cc") {
      const { cpu, features } = machineOfCFlags(side.command);
      machine = withCompilersTarget(
        { ...machine, cpu: machine?.cpu ?? cpu, features: joinFeatures(features, machine?.features) },
        side.command,
      );
    }
    if (side.kind === "table") machine = machineOfLowering(side.lowering, machine);
  }
  return machine;
}

export async function configOf(options: Options, input?: Input): Promise<CheckConfig> {
  const asked = input ? input.machine : machineOfOptions(options);
  const given = asked?.target || asked?.triple ? asked : undefined;
  const loweringSource = await loweringSourceOf(options, given, input);
  const machine = loweringSource.kind === "opt" ? given : (machineFor(loweringSource, asked) ?? {});
  if (machine) hardwareOf(machine);
  return {
    machine,
    loweringSource,
    model: irModelNamed(options.model),
    limits: limitsOf(options),
    timeout: options.timeout,
  };
}

/** The compilers that the options name, which are all that a worker may run. */
export async function compilersOf(options: Options): Promise<Compiler[]> {
  if (!(options.llc || options.cc || options.opt || options.mix)) return [];
  const loweringSource = await loweringSourceOf(options, undefined);
  return (loweringSource.kind === "mix" ? loweringSource.sides : [loweringSource]).filter(
    (side) => side.kind !== "table",
  );
}
