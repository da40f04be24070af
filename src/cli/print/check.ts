/** The verdict of `fenceline check` on a program. */
import type { LoweringReport } from "../../explorer/check/pipeline.js";
import { indented, outcomeText, problemText, violationText } from "../../explorer/check/report.js";
import type { Options } from "../options.js";
import { count, print, printJson, verdictText } from "./output.js";

const mostShown = 3;

export function printCheck(file: string, report: LoweringReport, known: boolean | undefined, { json }: Options): void {
  if (json) {
    printJson({ file, ...report, known });
    return;
  }
  const { verdict, reason, source, target, violations, machine, lowering } = report;
  for (const problem of report.problems) print(`The source has a problem of its own, a ${problemText(problem)}\n`);
  for (const violation of violations.slice(0, mostShown)) print(`${violationText(violation)}\n`);
  const others = violations.slice(mostShown).map(({ outcome }) => outcomeText(outcome));
  if (others.length > 0) print(`It can also end with:\n${indented(others.join("\n"))}\n`);
  for (const warning of report.warnings) print(`warning: ${warning}`);
  const sizes = `${count(source.length, "outcome")} in the source, ${target.length} in the target`;
  print(`${file}: ${verdictText(verdict)} by ${lowering} on ${machine} (${known ? "known" : (reason ?? sizes)})`);
}
