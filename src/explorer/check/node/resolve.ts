/** From the options to the configuration that is checked. */
import { InputError } from "../../../syntax/diagnostic.js";
import { unknownName } from "../../../syntax/unknown-name.js";
import { findLowering, standardLowering } from "../../../targets/codegen/lowering.js";
import type { Lowering } from "../../../targets/contract/lowering.js";
import { hardwareOf, joinFeatures, type MachineChoice, machineOfLowering } from "../../../targets/hardware.js";
import { targets } from "../../../targets/registry.js";
import { machineOfCFlags, readLlcFlags } from "../../toolchain/flags.js";
import {
  type CheckConfig,
  type CodeGenerator,
  type Compiler,
  compilersIn,
  type LoweringSource,
  partsOf,
} from "../config.js";
import {
  type CodeGeneratorOptions,
  type CompilerOptions,
  machineOfOptions,
  namesTarget,
  requireOneSource,
  settingsOf,
} from "../options.js";
import { type Input, withCompilersTarget } from "./input.js";

const ownerOf = (name: string): (typeof targets)[number] | undefined =>
  targets.find((target) => target.name === name || target.lowerings.some((lowering) => lowering.name === name));

export const isBuiltInLowering = (name: string): boolean => ownerOf(name) !== undefined;

export function loweringNamed(name: string | Lowering, machine: MachineChoice | undefined): Lowering {
  if (typeof name !== "string") return name;
  const owner = machine ? hardwareOf(machine).target : ownerOf(name);
  if (owner) return findLowering(owner, name);
  throw unknownName("lowering", name, [
    ...new Set(targets.flatMap(({ lowerings }) => lowerings.map((lowering) => lowering.name))),
  ]);
}

function codeGeneratorOf(
  { lowering, llc, cc }: CodeGeneratorOptions,
  { llcFlags }: CompilerOptions,
  machine: MachineChoice | undefined,
  input?: Input,
): CodeGenerator {
  const isC = input?.program.language === "c";
  const [path, ...own] = llc ?? cc ?? [];
  if ((llc || cc) && !path)
    throw new InputError(undefined, `the command of ${llc ? "llc" : "the C compiler"} is empty`);
  if (cc) return { kind: "cc", command: [path, ...(isC ? input.flags : []), ...own] };
  if (llc) {
    const inFile = readLlcFlags(input?.flags ?? []);
    const asked = readLlcFlags([...(llcFlags ?? []), ...own]);
    const kept = isC || llcFlags ? [] : inFile.rest;
    return { kind: "llc", path, flags: [asked.level ?? inFile.level ?? "-O2", ...kept, ...asked.rest] };
  }
  if (lowering) return { kind: "table", lowering: loweringNamed(lowering, machine) };
  const hardware = hardwareOf(machine ?? {});
  const subzero = input?.isNacl ? hardware.target.lowerings.find(({ name }) => name === "subzero") : undefined;
  return { kind: "table", lowering: subzero ?? standardLowering(hardware) };
}

function loweringSourceOf(options: CompilerOptions, machine: MachineChoice | undefined, input?: Input): LoweringSource {
  const { opt, passes, mix } = options;
  requireOneSource(options);
  if (opt) return { kind: "opt", path: opt, passes: passes ?? "default<O2>" };
  if (passes) throw new InputError(undefined, "--passes needs --opt");
  if (!mix) return codeGeneratorOf(options, options, machine, input);
  return { kind: "mix", sides: [codeGeneratorOf(mix[0], options, machine), codeGeneratorOf(mix[1], options, machine)] };
}

/** The machine with all that the tables and compilers need of it. */
function machineFor(loweringSource: LoweringSource, given: MachineChoice | undefined): MachineChoice | undefined {
  let machine = given;
  for (const part of partsOf(loweringSource)) {
    if (part.kind === "cc") {
      const { cpu, features } = machineOfCFlags(part.command);
      machine = withCompilersTarget(
        { ...machine, cpu: machine?.cpu ?? cpu, features: joinFeatures(features, machine?.features) },
        part.command,
      );
    }
    if (part.kind === "table") machine = machineOfLowering(part.lowering, machine);
  }
  return machine;
}

/** With an input, its own machine and flags count too. */
export function configOf(options: CompilerOptions, input?: Input): CheckConfig {
  const asked = input ? input.machine : machineOfOptions(options);
  const given = asked && namesTarget(asked) ? asked : undefined;
  const loweringSource = loweringSourceOf(options, given, input);
  const machine = loweringSource.kind === "opt" ? given : (machineFor(loweringSource, asked) ?? {});
  if (machine) hardwareOf(machine);
  return { machine, loweringSource, ...settingsOf(options), timeout: options.timeout };
}

/** The compilers that the options name, which are all that a worker may run. */
export function compilersOf(options: CompilerOptions): Compiler[] {
  if (!(options.llc || options.cc || options.opt || options.mix)) return [];
  return compilersIn(loweringSourceOf(options, undefined));
}
