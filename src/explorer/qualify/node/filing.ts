/** Gathers the files with which a finding can be filed. */
import { InputError, type SourceText } from "../../../syntax/diagnostic.js";
import { printModule } from "../../../syntax/llvm/print.js";
import type { Program } from "../../../syntax/program.js";
import { type Finding, findingOf, programText, reopen } from "../../campaign/finding.js";
import { secondOpinionLines } from "../../cat/node/specifications.js";
import type { Comparison } from "../../check/compare.js";
import { type Assembly, checkLowered, type Lowered, lowerByTable } from "../../check/lowered.js";
import { violationReport, violationText } from "../../check/report.js";
import { originsOf } from "../../explain/origins.js";
import { explainViolation } from "../../explain/violation.js";
import { loweringOfAbi } from "../../harness/abi.js";
import type { Fault } from "../../harness/examination.js";
import { commandText, machineFlags, modelFilesOf, replayScript } from "../../node/finding-folder.js";
import { CompilerFailure } from "../../node/tools.js";
import { type Cell, functionOf } from "../cell.js";
import { conventionOf, type Examiner, examine, programOf } from "../examine.js";
import { demonstrationOf } from "../filing/demonstration.js";
import type { Filing } from "../filing/filing.js";
import { litTest } from "../filing/lit-test.js";
import type { MatrixResult } from "../jobs.js";
import { type FindingKind, keyOfCause, type RootCause, rootCauseOf } from "../root-cause.js";
import { functionsIn, listingOf } from "../sequences.js";
import { compile, inputOf } from "./compile.js";
import type { Configuration } from "./configurations.js";

function unlessRefused<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** A listing for each function of the program, by its name. */
function listingsOf({ module }: Program, assembly: string): Map<string, string[]> {
  const label = new RegExp(`^(?:\\.L\\.)?(${module.functions.map(({ name }) => name).join("|")}):`);
  return new Map([...functionsIn(assembly, label)].map(([name, text]) => [name, listingOf(text)]));
}

const joinedListings = (listings: ReadonlyMap<string, readonly string[]>): string =>
  [...listings.values()].map((lines) => lines.join("\n")).join("\n\n");

/** `blamed` names the function whose code the test forbids. */
function commonOf(configuration: Configuration, program: Program, assembly?: string, blamed?: string) {
  const { name, tool, command = [], config, hardware } = configuration;
  const { kind } = config.loweringSource;
  const text = inputOf(configuration, program);
  const listings = assembly === undefined ? undefined : listingsOf(program, assembly);
  const listing = listings?.get(blamed ?? program.module.functions[0].name);
  const table = loweringOfAbi(hardware);
  const right = unlessRefused(() => lowerByTable(program, hardware, table).sources[0].text);
  const run = `${commandText(kind === "llc" ? ["llc", ...command.slice(1)] : command)} < %s`;
  const test = litTest(kind === "cc" ? "//" : ";", run, text, listing);
  const byFenceline = `; RUN: fenceline check %s --each-function ${machineFlags(config, "%S")} ${
    kind === "cc" ? commandText(["--cc", name]) : "--asm %S/lowered.s"
  }\n\n${printModule(program.module, hardware.layout)}`;
  return {
    version: tool && (/^.*\d+\.\d.*/m.exec(tool.banner)?.[0].trim() ?? tool.path),
    command: name,
    input: { language: kind === "cc" ? "c" : "llvm", text },
    assembly: listings && joinedListings(listings),
    reference:
      right === undefined ? undefined : { table: table.name, assembly: joinedListings(listingsOf(program, right)) },
    files: {
      ...modelFilesOf(config),
      "test.ll": kind === "llc" ? test : byFenceline,
      ...(kind === "cc" && { "test.c": test }),
    },
  } satisfies Partial<Filing>;
}

export function fileCrash(configuration: Configuration, program: Program): Filing {
  const common = commonOf(configuration, program);
  let outcome = "It fails only beside other functions of one module.";
  try {
    compile(configuration, program);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const said =
      error instanceof CompilerFailure
        ? error.messages.split("\n").filter((line) => !/^\s*#?\d+\s+(?:0x|\S+\s+0x)/.test(line))
        : [];
    outcome = [error.message, "", ...said.slice(0, 12)].join("\n");
  }
  const files = { ...common.files, "program.ll": programText(program, configuration.config) };
  return {
    ...common,
    kind: "crash",
    outcome,
    explanation: ["The input is legal, and the compiler gives no code for it."],
    files,
  };
}

function explanationOf(comparison: Comparison, lowered: Lowered) {
  const { sentence, blame, rule, execution } = explainViolation(
    comparison,
    comparison.violations[0],
    originsOf(comparison, lowered),
  );
  return {
    sentences: [sentence, blame?.says, rule && `The rule is ${rule.name} (${rule.source}): ${rule.says}.`].filter(
      (text) => text !== undefined,
    ),
    thread: execution.events[blame?.events[0] ?? -1]?.thread,
  };
}

/** The program, and a script that runs it under QEMU. */
function demonstrationFiles({ tool, hardware, config }: Configuration, comparison: Comparison): Record<string, string> {
  const { triple, cpu, flags, target } = hardware;
  const text = target.sequences && demonstrationOf(comparison);
  if (!text) return {};
  const by = config.loweringSource;
  const suffix = tool && Number.isFinite(tool.llvmVersion) ? `-${tool.llvmVersion}` : "";
  const machine = [`-triple=${triple}`, ...(cpu ? [`-mcpu=${cpu}`] : []), ...(flags ? [`-mattr=${flags}`] : [])];
  const abi = by.kind === "llc" ? by.flags.filter((flag) => flag.includes("-target-abi")) : [];
  const assemble =
    by.kind === "cc"
      ? `${commandText(by.command)} -c`
      : `\${MC:-llvm-mc${suffix}} ${commandText([...machine, ...abi])} -filetype=obj`;
  const system = triple.replace(/^(?:arm|thumb)v\w+/, "arm").replace(/-(?:unknown|pc)-/, "-");
  const emulator = `qemu-${system
    .split("-")[0]
    .replace("powerpc", "ppc")
    .replace(/^i.86$/, "i386")}`;
  return {
    "show.c": text,
    "show.sh": `#!/bin/sh
# CC, MC and QEMU name another C compiler, assembler and emulator.
set -e
here=$(dirname "$0")
out=$(mktemp -d)
trap 'rm -r "$out"' EXIT
${assemble} "$here/lowered.s" -o "$out/lowered.o"
\${CC:-${commandText([`${system}-gcc`])}} -static "$here/show.c" "$out/lowered.o" -latomic -lm -Wl,--no-warn-mismatch -o "$out/show"
\${QEMU:-${commandText([emulator])}} "$out/show"
`,
  };
}

/** For a whole program that the random search has shrunk. */
export function fileProgram(configuration: Configuration, finding: Finding, kind: FindingKind): Filing {
  const { program, lowered, comparison } = reopen(finding);
  const { sentences, thread = 0 } = explanationOf(comparison, lowered);
  const common = commonOf(configuration, program, finding.lowered[0].text, program.threads[thread]);
  const files = { ...common.files, ...demonstrationFiles(configuration, comparison) };
  return {
    ...common,
    kind,
    outcome: violationText(finding.violation),
    explanation: [...sentences, ...secondOpinionLines(comparison)],
    files,
  };
}

/**
 * The harness as one file of assembly: all of it by the compiler, if that shows the fault too. Otherwise the function is the
 * compiler's, and the threads round it are the table's.
 */
function wholeOf(
  configuration: Configuration,
  { harness, partner }: Fault,
  assembly: SourceText,
): [Assembly, Comparison] | undefined {
  const { program } = harness;
  const { hardware, config } = configuration;
  const declared = program.module.globals.map((global) =>
    harness.globals.includes(global) ? global : { ...global, initial: undefined },
  );
  const functions = [{ ...program.module.functions[0], blocks: [] }, ...harness.callers];
  const threads = (): SourceText =>
    lowerByTable({ ...program, module: { globals: declared, functions } }, hardware, partner).sources[0];
  const attempts = [
    () => [compile(configuration, program)],
    () => [{ file: "lowered.s", text: `${assembly.text}\n${threads().text.replaceAll(".L", ".Lthreads_")}` }],
    () => [assembly, { ...threads(), file: "threads.s" }],
  ];
  for (const attempt of attempts.slice(config.loweringSource.kind === "llc" ? 0 : 1)) {
    const whole = unlessRefused((): [Assembly, Comparison] => {
      const linked: Assembly = {
        kind: "assembly",
        hardware,
        sources: attempt().map(({ file, text }) => ({ file, text })),
      };
      return [linked, checkLowered(program, linked, config)];
    });
    if (whole?.[1].verdict === "violated") return whole;
  }
  return undefined;
}

export function fileCell(
  cell: Cell,
  configuration: Configuration,
  examiner: Examiner,
  isWanted: (cause: RootCause) => boolean,
): MatrixResult & { finding?: Finding } {
  const { config, hardware } = configuration;
  const own = functionOf(cell, "f", conventionOf(examiner));
  const program = programOf([own]);
  const assembly = unlessRefused(() => compile(configuration, program));
  const partners = [undefined, ...(examiner.by.kind === "table" ? [examiner.by.lowering] : [])];
  const faults = partners
    .flatMap((partner) => (assembly ? [...examine({ ...examiner, partner, memo: undefined }, [own], assembly)] : []))
    .flatMap((result) => ("error" in result ? [] : result.faults));
  const fault = faults.find((found) => isWanted(rootCauseOf(cell, found))) ?? faults[0];
  if (!assembly || !fault) return { filing: fileCrash(configuration, program) };

  const cause = rootCauseOf(cell, fault);
  const common = commonOf(configuration, program, assembly.text);
  const whole = fault.isHazard ? undefined : wholeOf(configuration, fault, assembly);
  const [lowered, comparison] = whole ?? [fault.lowered, fault.comparison];
  const violation = violationReport(comparison.target, comparison.violations[0]);
  const { module } = fault.harness.program;
  const threads = printModule({ ...module, functions: module.functions.slice(1) }, hardware.layout);
  const filing = { ...common, kind: cause.kind, outcome: violationText(violation) };
  if (!whole) {
    // No outcome of a plain program shows it, so the function is checked alone.
    const replay = `check program.ll --each-function --asm lowered.s ${machineFlags(config, ".")}`;
    const files = {
      ...common.files,
      "program.ll": programText(program, config),
      "lowered.s": assembly.text,
      "replay.sh": replayScript(replay),
    };
    const [blamed] = violation.problem?.accesses ?? [];
    return {
      filing: {
        ...filing,
        explanation: [`The function ${fault.symptom}${blamed ? `: see \`${blamed.instruction}\`` : ""}.`],
        files,
      },
    };
  }
  const operations = fault.harness.shape.threads.flat().length;
  return {
    filing: {
      ...filing,
      threads,
      explanation: [...explanationOf(comparison, lowered).sentences, ...secondOpinionLines(comparison)],
      files: { ...common.files, ...demonstrationFiles(configuration, comparison) },
    },
    finding: findingOf(config, keyOfCause(cause), operations, lowered, comparison),
  };
}
