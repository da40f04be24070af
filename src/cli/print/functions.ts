/** Prints a line for each function that was checked alone, and gathers the exit code. */

import type { FunctionGraphs } from "../../../viz/node/function-graphs.js";
import { secondOpinion, secondOpinionLines } from "../../explorer/cat/node/specifications.js";
import { indented, violationReport, violationText } from "../../explorer/check/report.js";
import { summaryOf } from "../../explorer/explain/summary.js";
import type { Examined } from "../../explorer/harness/examination.js";
import {
  type FunctionEvent,
  type FunctionGroup,
  functionReport,
  reportOfEvent,
  threadsText,
  valuesOf,
} from "../../explorer/harness/report.js";
import type { Baseline } from "../../explorer/node/baseline.js";
import { refusalCause } from "../../explorer/qualify/refusal.js";
import { Exit, exitOfVerdict, worstOf } from "../exit.js";
import { saveBaseline } from "../known-violations.js";
import type { Options } from "../options.js";
import { makerText } from "./maker.js";
import { count, print, printJson, verdictText } from "./output.js";

function lineOf(result: Examined, known = false): string {
  const { name, verdict, reason } = result;
  const head = `${name}: ${verdictText(verdict)}`;
  if (verdict === "preserved") return `${head} (values ${valuesOf(result)})`;
  const evidence = result.evidence();
  const { harness, comparison } = evidence;
  if (known || verdict === "inconclusive") return `${head} (${harness.shape.name}: ${reason ?? "known"})`;
  const violation = violationText(violationReport(comparison.target, comparison.violations[0]));
  return `${head} (it ${result.faults[0].symptom}: ${harness.shape.name})\n${indented([threadsText(evidence), violation, summaryOf(evidence), ...secondOpinionLines(comparison)].join("\n"))}`;
}

/** The first release recorded an outcome of a harness that is no longer run. Such an entry stands for any fault. */
const isOutcome = (cause: string): boolean => /^\S+=|^\(no globals\)$/.test(cause);

class Tally extends Map<string, number> {
  add(name: string): void {
    this.set(name, (this.get(name) ?? 0) + 1);
  }

  text(): string {
    return [...this].map(([verdict, number]) => `${count(number, "function")} ${verdict}`).join(", ");
  }
}

const mostCauses = 10;

export class FunctionPrinter {
  private exit: Exit = Exit.ok;
  /** The verdicts of the group in hand, and of the whole run. */
  private readonly group = new Tally();
  private readonly total = new Tally();
  private readonly refusals = new Tally();
  private proved = 0;

  constructor(
    private readonly baseline: Baseline | undefined,
    private readonly options: Options,
    private readonly graphs?: FunctionGraphs,
  ) {}

  show(file: string, event: FunctionEvent): void {
    const { options } = this;
    if (event.kind === "end") {
      if (!options.json) print(`${file}: ${this.group.text()} by ${makerText(event.by, options)} on ${event.machine}`);
      this.group.clear();
      return;
    }
    this.graphs?.add(file, event, options.op !== undefined);
    if (event.kind === "function") {
      const { result } = event;
      for (const tally of [this.group, this.total]) tally.add("error" in result ? "refused" : result.verdict);
      if (!("error" in result)) {
        this.judge(file, result, event);
        return;
      }
      this.refusals.add(refusalCause(result.error));
    } else this.refusals.add(refusalCause(event.error));
    const refusal = reportOfEvent(event);
    const what = refusal.function ?? (refusal.machine ? `${file} on ${refusal.machine}` : file);
    this.exit = worstOf(this.exit, Exit.badInput);
    if (options.json) printJson({ file, ...refusal });
    else print(`${what}: refused (${refusal.error?.replace("error: ", "")})`);
  }

  private judge(file: string, result: Examined, group: FunctionGroup): void {
    const { baseline, options } = this;
    const subject = [file, group.withDefaults ?? group.machine, ...group.flags, result.name].join(" ");
    const accepted = result.faults.map(({ symptom: cause }) =>
      baseline?.accepts({ subject, cause }, (other) => other === cause || isOutcome(other)),
    );
    const known = baseline && accepted.length > 0 && accepted.every(Boolean);
    this.exit = worstOf(this.exit, known ? Exit.ok : exitOfVerdict[result.verdict]);
    if (result.isProved) this.proved++;
    if (options.json)
      printJson({
        file,
        ...functionReport(result, group, secondOpinion),
        known,
      });
    else print(lineOf(result, known));
  }

  summarise(files: number): void {
    const { total, proved } = this;
    const refusals = [...this.refusals].sort(([, a], [, b]) => b - a);
    if (this.options.json) {
      const [preserved, violated, inconclusive, refused] = ["preserved", "violated", "inconclusive", "refused"].map(
        (name) => total.get(name) ?? 0,
      );
      const verdict = violated > 0 ? "violated" : inconclusive + refusals.length > 0 ? "inconclusive" : "preserved";
      const functions = preserved + violated + inconclusive + refused;
      const causes = refusals.map(([cause, count]) => ({ cause, count }));
      printJson({ verdict, files, functions, preserved, proved, violated, inconclusive, refused, refusals: causes });
      return;
    }
    print(`\n${count(files, "file")}: ${total.text() || "no function checked"}; the values of ${proved} are proved`);
    for (const [cause, number] of refusals.slice(0, mostCauses)) print(`  ${number} refused: ${cause}`);
    if (refusals.length > mostCauses) print(`  and ${count(refusals.length - mostCauses, "other cause")}`);
  }

  finish(): Exit {
    saveBaseline(this.baseline, this.options);
    this.graphs?.finish();
    return this.exit;
  }
}
