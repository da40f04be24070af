/** Prints a line for each function that was checked alone, and gathers the exit code. */
import type { Checked } from "../../explorer/check/pipeline.js";
import { type CheckReport, checkReport, indented, violationText } from "../../explorer/check/report.js";
import type { FunctionVerdict } from "../../explorer/harness/each-function.js";
import {
  checkedFunction,
  type FunctionEvent,
  type FunctionGroup,
  functionReport,
  harnessText,
  reportOfEvent,
} from "../../explorer/harness/report.js";
import type { Baseline } from "../../explorer/node/baseline.js";
import { Exit, worstOf } from "../exit.js";
import { exitOf, isKnown, saveBaseline } from "../known-violations.js";
import type { Options } from "../options.js";
import { count, print, printJson, verdictText } from "./output.js";

function lineOf(result: FunctionVerdict, { verdict, reason, violations }: CheckReport, known = false): string {
  const { name, harness } = result;
  const head = `${name}: ${verdictText(verdict)}`;
  if (verdict === "preserved") return head;
  if (known || verdict === "inconclusive") return `${head} (${harness.shape.name}: ${reason ?? "known"})`;
  const threads = harnessText(result)
    .split("\n\n")
    .filter((part) => harness.program.threads.some((thread) => part.includes(`@${thread}(`)));
  return `${head} (${harness.shape.name})\n${indented([...threads, violationText(violations[0])].join("\n"))}`;
}

export class FunctionPrinter {
  private exit: Exit = Exit.ok;
  /** The verdicts of the group in hand. */
  private readonly tally = new Map<string, number>();
  /** The first function that is violated, or else the first. */
  private graphed: Checked | undefined;

  constructor(
    private readonly file: string,
    private readonly baseline: Baseline | undefined,
    private readonly options: Options,
  ) {}

  show(event: FunctionEvent): void {
    const { file, tally, options } = this;
    if (event.kind === "end") {
      const counts = [...tally].map(([verdict, number]) => `${count(number, "function")} ${verdict}`);
      if (!options.json) print(`${file}: ${counts.join(", ")} by ${event.by} on ${event.machine}`);
      tally.clear();
      return;
    }
    if (event.kind === "function") {
      const { result } = event;
      const verdict = "error" in result ? "refused" : result.comparison.verdict;
      tally.set(verdict, (tally.get(verdict) ?? 0) + 1);
      if (!("error" in result)) {
        this.judge(result, event);
        return;
      }
    }
    const refusal = reportOfEvent(event);
    const what = refusal.function ?? `${file} on ${refusal.machine}`;
    this.exit = worstOf(this.exit, Exit.badInput);
    if (options.json) printJson({ file, ...refusal });
    else print(`${what}: refused (${refusal.error?.replace("error: ", "")})`);
  }

  private judge(result: FunctionVerdict, group: FunctionGroup): void {
    const { file, baseline, options, graphed } = this;
    const report = options.json ? functionReport(result, group) : checkReport(result.comparison);
    const known = baseline && isKnown(baseline, [file, group.machine, ...group.flags, result.name].join(" "), report);
    this.exit = worstOf(this.exit, exitOf(report, known));
    if (!graphed || (report.verdict === "violated" && graphed.comparison.verdict !== "violated"))
      this.graphed = checkedFunction(result, group);
    if (options.json) printJson({ file, ...report, known });
    else print(lineOf(result, report, known));
  }

  async finish(): Promise<Exit> {
    const { options, graphed } = this;
    saveBaseline(this.baseline, options);
    if (options.graph && graphed) (await import("../../../viz/node/files.js")).writeGraph(options.graph, graphed);
    return this.exit;
  }
}
