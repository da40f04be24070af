/** The configurations of one compiler for one target: those that the target lists, as far as the compiler knows them. */
import { InputError } from "../../../syntax/diagnostic.js";
import type { MachineVariant } from "../../../targets/contract/configurations.js";
import type { Hardware } from "../../../targets/contract/target.js";
import { hardwareOf, joinFeatures, type MachineChoice, nameOfHardware } from "../../../targets/hardware.js";
import { type CheckConfig, type CodeGenerator, pathOf } from "../../check/config.js";
import { withAbiOfLlc } from "../../harness/abi.js";
import { cCommand, llcCommand } from "../../node/compilers.js";
import { commandText } from "../../node/finding-folder.js";
import { CompilerFailure, probe, runToolVerbosely, type Tool } from "../../node/tools.js";
import { machineOfCFlags } from "../../toolchain/flags.js";
import { wordsOf } from "../../toolchain/words.js";
import type { Fixed } from "../jobs.js";

export interface Configuration {
  /** The compiler's command, or a table and its machine. */
  readonly name: string;
  readonly config: CheckConfig & { readonly machine: MachineChoice; readonly loweringSource: CodeGenerator };
  readonly hardware: Hardware;
  readonly tool?: Tool;
  /** Whether it differs from the first both in its machine and in its level or selector. It then gets only the plain cells. */
  readonly isCrossed?: boolean;
  /** It reads a module on its standard input, and writes assembly. A table has none. */
  readonly command?: readonly string[];
}

export function configurationOf(config: Configuration["config"], tool: Tool | undefined): Configuration {
  const { loweringSource: by, machine } = config;
  const hardware = hardwareOf(machine);
  if (by.kind === "table" || !tool)
    return { name: `${by.kind === "table" && by.lowering.name} on ${nameOfHardware(hardware)}`, config, hardware };
  const words =
    by.kind === "llc" ? llcCommand(tool, by.flags, hardware) : cCommand(tool, by.command.slice(1), hardware);
  const command = [...words, ...(by.kind === "llc" ? [] : ["-S", "-w", "-x", "c", "-"]), "-o", "-"];
  return { name: commandText(words), config, hardware, tool, command };
}

/** A crash can come and go, as that of llc 22's GlobalISel for big-endian MIPS does, and every worker needs the same answer. */
const triesAfterCrash = 6;

/** What the compiler says when it is given an empty function, or how it fails. */
function answerTo(configuration: Configuration, tries = triesAfterCrash): string | CompilerFailure {
  const { command = [], config } = configuration;
  const text = config.loweringSource.kind === "llc" ? "define void @f() {\n  ret void\n}\n" : "void f(void) {}\n";
  try {
    return runToolVerbosely(command, text, config.timeout).messages;
  } catch (error) {
    if (!(error instanceof CompilerFailure)) throw error;
    return error.kind === "crash" && tries > 0 ? answerTo(configuration, tries - 1) : error;
  }
}

const isLevel = (flag: string): boolean => /^-O\w*$/.test(flag);

/** A flag that turns a selector off matters only at the level that has it on, and one that turns FastISel on only at the other. */
const selects = (selector: string, level: string): boolean =>
  selector.includes("=0") ? level === "-O0" : selector !== "-fast-isel" || level !== "-O0";

class Search {
  constructor(
    private readonly base: Configuration["config"],
    private readonly tool: Tool,
  ) {}

  /** `flags` come after the user's own, and a level among them replaces theirs. */
  with(machine: MachineChoice, flags: readonly string[]): Configuration {
    const { base, tool } = this;
    const by = base.loweringSource;
    const merged = (own: readonly string[]): string[] => [
      ...own.filter((flag) => !isLevel(flag) || !flags.some(isLevel)),
      ...flags,
    ];
    if (by.kind === "llc")
      return configurationOf(
        {
          ...base,
          machine: withAbiOfLlc(machine, tool.llvmVersion),
          loweringSource: { ...by, flags: merged(by.flags) },
        },
        tool,
      );
    return configurationOf(
      { ...base, machine, loweringSource: by.kind === "cc" ? { ...by, command: merged(by.command) } : by },
      tool,
    );
  }

  /** Without the processor and the features that the compiler does not know. An older LLVM may call a feature experimental. */
  known({ triple, cpu, features, gcc }: MachineVariant): [MachineChoice, string[]] | undefined {
    const { base, tool } = this;
    const target = hardwareOf(base.machine).target.name;
    if (base.loweringSource.kind === "cc" && !tool.isClang) {
      const flags = wordsOf(gcc);
      const named = machineOfCFlags(flags);
      const machine = {
        ...base.machine,
        triple: triple ?? base.machine.triple,
        cpu: cpu ?? named.cpu,
        features: joinFeatures(named.features, features),
      };
      return gcc !== undefined && typeof answerTo(this.with(machine, flags)) === "string"
        ? [machine, flags]
        : undefined;
    }
    const unknownIn = (machine: MachineChoice): string[] | undefined => {
      const answer = answerTo(this.with(machine, []));
      return typeof answer === "string"
        ? [...answer.matchAll(/'([^']+)' is not a recognized/g)].map(([, name]) => name)
        : undefined;
    };
    let machine: MachineChoice = { target, triple, cpu, features };
    for (const rename of [(flag: string) => flag.replace("+", "+experimental-"), () => undefined]) {
      const unknown = unknownIn(machine);
      if (!unknown) return undefined;
      if (unknown.length === 0) break;
      const flags = machine.features?.split(",").map((flag) => (unknown.includes(flag) ? rename(flag) : flag)) ?? [];
      machine = {
        ...machine,
        cpu: machine.cpu && unknown.includes(machine.cpu) ? undefined : machine.cpu,
        features: joinFeatures(...flags),
      };
    }
    return [machine, []];
  }
}

/** Whether the compiler has the target at all. */
export function failureOf(config: Configuration["config"]): CompilerFailure | undefined {
  const by = config.loweringSource;
  const answer = by.kind === "table" ? "" : answerTo(configurationOf(config, probe(pathOf(by))));
  return typeof answer === "string" ? undefined : answer;
}

export function configurationsOf(config: CheckConfig, fixed: Fixed): Configuration[] {
  const { loweringSource: by, machine } = config;
  if (by.kind === "opt" || by.kind === "mix" || !machine)
    throw new InputError(undefined, "only llc, a C compiler or a table can be qualified");
  const base = { ...config, machine, loweringSource: by };
  if (by.kind === "table") return [configurationOf(base, undefined)];
  const search = new Search(base, probe(pathOf(by)));
  const { machines, selectors } = hardwareOf(machine).target.configurations;
  const variants: [MachineChoice, string[]][] = [[machine, []]];
  for (const variant of fixed.machine ? [] : machines) {
    const known = search.known(variant);
    if (known) variants.push(known);
  }
  const own = by.kind === "llc" ? by.flags : by.command;
  const levels = fixed.level ? [own.findLast(isLevel) ?? "-O2"] : ["-O2", "-O0"];
  const isSelected = by.kind !== "llc" || own.some((flag) => flag.includes("-isel"));
  // What GlobalISel cannot select goes to the usual selector, with a warning.
  const flagsOf = (selector: string): string[] => [
    ...wordsOf(selector),
    ...(selector === "-global-isel" ? ["-global-isel-abort=2"] : []),
  ];
  const choices = [
    ...levels.map((level) => [level]),
    ...(isSelected ? [] : selectors)
      .flatMap((selector) =>
        levels.filter((level) => selects(selector, level)).map((level) => [level, ...flagsOf(selector)]),
      )
      .filter((flags) => typeof answerTo(search.with(machine, flags)) === "string"),
  ];
  const all = choices.flatMap((choice, row) =>
    variants.map(([variant, flags], i) => ({
      ...search.with(variant, [...flags, ...choice]),
      isCrossed: i > 0 && row > 0,
    })),
  );
  return all.filter(({ name }, i) => all.findIndex((other) => other.name === name) === i);
}
