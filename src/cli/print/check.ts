/** The verdict of `fenceline check` on a program. */

import type { Checked, LoweringReport } from "../../explorer/check/pipeline.js";
import {
  indented,
  outcomeText,
  problemText,
  secondOpinionText,
  violationText,
  withArticle,
} from "../../explorer/check/report.js";
import type { Options } from "../options.js";
import { makerText } from "./maker.js";
import { count, print, printJson, verdictText } from "./output.js";

const mostShown = 3;

export async function printCheck(
  file: string,
  checked: Checked,
  report: LoweringReport,
  known: boolean | undefined,
  options: Options,
): Promise<void> {
  if (options.json) {
    printJson({ file, ...report, known });
    return;
  }
  const { verdict, reason, source, target, violations, machine, lowering } = report;
  for (const problem of report.problems)
    print(`The source has a problem of its own, ${withArticle(problemText(problem))}\n`);
  for (const [i, violation] of violations.slice(0, mostShown).entries()) {
    const { summaryOf } = await import("../../explorer/explain/summary.js");
    print(`${violationText(violation)}\n${summaryOf(checked, checked.comparison.violations[i])}\n`);
  }
  if (report.secondOpinion) print(`${secondOpinionText(report.secondOpinion)}\n`);
  const others = violations.slice(mostShown).map(({ outcome }) => outcomeText(outcome));
  if (others.length > 0) print(`It can also end with:\n${indented(others.join("\n"))}\n`);
  for (const warning of report.warnings) print(`warning: ${warning}`);
  const sizes = `${count(source.length, "outcome")} in the source, ${target.length} in the target`;
  print(
    `${file}: ${verdictText(verdict)} by ${makerText(lowering, options)} on ${machine} (${known ? "known" : (reason ?? sizes)})`,
  );
}
