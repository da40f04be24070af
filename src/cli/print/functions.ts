/** Prints a line for each function that was checked alone, and gathers the exit code. */

import { type CheckReport, checkReport, indented, violationText } from "../../explorer/check/report.js";
import { warningsOf } from "../../explorer/check/warnings.js";
import type { FunctionResult, FunctionVerdict } from "../../explorer/harness/each-function.js";
import type { Baseline } from "../../explorer/node/baseline.js";
import { formatDiagnostic, type InputError } from "../../syntax/diagnostic.js";
import { printModule } from "../../syntax/llvm/print.js";
import { nameOfHardware } from "../../targets/hardware.js";
import { Exit, worstOf } from "../exit.js";
import { baselineOf, exitOf, isKnown, saveBaseline } from "../known-violations.js";
import { limitsOf, type Options } from "../options.js";
import { count, print, printJson, verdictText } from "./output.js";

/** The function with its threads, as a program that `run` reads. */
const programText = ({ harness, lowered }: FunctionVerdict): string =>
  printModule(harness.program.module, lowered.hardware.layout);

function lineOf(result: FunctionVerdict, { verdict, reason, violations }: CheckReport, known: boolean): string {
  const { name, harness } = result;
  const head = `${name}: ${verdictText(verdict)}`;
  if (verdict === "preserved") return head;
  if (known || verdict === "inconclusive") return `${head} (${harness.shape.name}: ${reason ?? "known"})`;
  const threads = programText(result)
    .split("\n\n")
    .filter((part) => harness.program.threads.some((thread) => part.includes(`@${thread}(`)));
  return `${head} (${harness.shape.name})\n${indented([...threads, violationText(violations[0])].join("\n"))}`;
}

export class FunctionVerdicts {
  private exit: Exit = Exit.ok;
  private graphed: { readonly result: FunctionVerdict; readonly by: string } | undefined;
  private readonly baseline: Baseline | undefined;

  constructor(
    private readonly file: string,
    private readonly options: Options,
  ) {
    this.baseline = baselineOf(options);
  }

  refuse(error: InputError, fields: Readonly<Record<string, string>>, what: string): void {
    this.exit = worstOf(this.exit, Exit.badInput);
    const [cause] = formatDiagnostic(error).split("\n");
    if (this.options.json) printJson({ file: this.file, ...fields, error: cause });
    else print(`${what}: refused (${cause.replace("error: ", "")})`);
  }

  /** The functions of one lowering on one machine. `flags` tell it from the file's others on that machine. */
  report(results: Iterable<FunctionResult>, machine: string, by: string, flags: readonly string[] = []): void {
    const { file, options } = this;
    const tally = new Map<string, number>();
    for (const result of results) {
      if ("error" in result) this.refuse(result.error, { function: result.name, machine, lowering: by }, result.name);
      else this.judge(result, by, flags);
      const verdict = "error" in result ? "refused" : result.comparison.verdict;
      tally.set(verdict, (tally.get(verdict) ?? 0) + 1);
    }
    const counts = [...tally].map(([verdict, number]) => `${count(number, "function")} ${verdict}`);
    if (!options.json) print(`${file}: ${counts.join(", ")} by ${by} on ${machine}`);
  }

  judge(result: FunctionVerdict, by: string, flags: readonly string[] = []): void {
    const { file, options } = this;
    const { name, comparison, harness } = result;
    const machine = nameOfHardware(result.lowered.hardware);
    const report = checkReport(comparison);
    const known = isKnown(this.baseline, [file, machine, ...flags, name].join(" "), report);
    const isViolated = report.verdict === "violated";
    this.exit = worstOf(this.exit, exitOf(report, known));
    if (!this.graphed || (isViolated && this.graphed.result.comparison.verdict !== "violated"))
      this.graphed = { result, by };
    if (!options.json) {
      print(lineOf(result, report, known));
      return;
    }
    printJson({
      file,
      function: name,
      ...report,
      known: this.baseline && known,
      machine,
      lowering: by,
      warnings: warningsOf(comparison, {
        model: comparison.source.executable.memorySystem.name,
        limits: limitsOf(options),
      }),
      harnesses: result.count,
      harness: harness.shape.name,
      program: isViolated ? programText(result) : undefined,
    });
  }

  /** A graph shows the first function that is violated, or else the first. */
  async finish(): Promise<Exit> {
    const { options, graphed } = this;
    saveBaseline(this.baseline, options);
    if (options.graph && graphed) {
      const { comparison, lowered } = graphed.result;
      (await import("../graph.js")).writeCheckGraph(options.graph, comparison, lowered, graphed.by, limitsOf(options));
    }
    return this.exit;
  }
}
