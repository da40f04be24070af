/** The progress and the end of `fenceline audit`. */
import type { AuditReport } from "../../explorer/campaign/audit.js";
import { indented, outcomeText, type ViolationReport } from "../../explorer/check/report.js";
import type { Options } from "../options.js";
import { findingText } from "./finding.js";
import { count, print, printJson, progress, verdictText } from "./output.js";

function briefly(program: string, violation: ViolationReport): string {
  const threads = program.match(/^define[\s\S]*?^}/gm) ?? [];
  const lines = threads.map(
    (text, thread) =>
      `P${thread}: ${text
        .match(/\b(load atomic|store atomic|atomicrmw|cmpxchg|fence|(load|store) (?!.*@P\d)).*/g)
        ?.map((line) => line.replace(/, align \d+/, ""))
        .join("; ")}`,
  );
  return [
    ...lines,
    violation.problem
      ? `${violation.problem.kind}: ${violation.problem.cause}`
      : `forbidden: ${outcomeText(violation.outcome)}`,
  ].join("\n");
}

const neededIn = ({ weakenings }: Pick<AuditReport, "weakenings">): number =>
  weakenings.filter(({ needed }) => needed).length;

export const showAuditProgress = (sofar: Pick<AuditReport, "checked" | "weakenings">): void =>
  progress(
    `${count(sofar.checked, "program")}; ${neededIn(sofar)} of ${sofar.weakenings.length} weakenings shown to be wrong`,
  );

export function printAudit(report: AuditReport, { json }: Options): void {
  const { verdict, reason, lowering, weakenings, finding, checked, seed, seconds } = report;
  if (verdict === "violated") {
    if (json) printJson({ verdict, lowering, finding });
    else
      print(
        `${finding ? `${findingText(finding)}\n\n` : ""}${lowering} is wrong as it stands, so there is nothing to audit.`,
      );
    return;
  }
  for (const { violation, ...fields } of weakenings) {
    const { weakening, tried, program } = fields;
    if (json) printJson(fields);
    else if (program && violation) print(`needed: ${weakening}\n${indented(briefly(program, violation), "    ")}`);
    else print(`no program found: ${weakening} (${count(tried, "program")} used it)`);
  }
  const needed = neededIn(report);
  if (json) {
    printJson({ verdict, reason, lowering, weakenings: weakenings.length, needed, checked, seed, seconds });
    return;
  }
  print(
    `\n${lowering}: ${needed} of ${count(weakenings.length, "weakening")} are wrong. For the other ${weakenings.length - needed}, none was found within ${count(checked, "program")} (seed ${seed}), which is no proof.`,
  );
  if (reason) print(`${verdictText(verdict)}: ${reason}`);
}
