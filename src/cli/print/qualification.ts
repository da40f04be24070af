/** A qualification's progress, and at its end one row for each root cause. */
import type { QualifyOptions } from "../../explorer/qualify/node/qualification.js";
import type { QualifyReport } from "../../explorer/qualify/report.js";
import type { Options } from "../options.js";
import { count, lasting, print, printJson, verdictText, warn } from "./output.js";

export function qualificationListeners({
  json,
}: Options): Pick<QualifyOptions, "onProgress" | "onFinding" | "onWarning"> {
  return {
    onWarning: warn,
    onProgress: ({ target, phase, done, total, findings, seconds }) => {
      const where = phase === "matrix" ? `${done.toLocaleString("en-US")} of ${count(total, "cell")}` : "random search";
      lasting(`${target}: ${where}, ${count(findings, "finding")}, ${Math.round(seconds)} s`);
    },
    onFinding: (finding) => (json ? printJson({ finding }) : print(`Found on ${finding.target}: ${finding.cause}`)),
  };
}

const mostUnchecked = 12;

export function printQualification(report: QualifyReport, recordedIn: string | undefined, { json }: Options): void {
  if (json) {
    printJson(report);
    return;
  }
  const {
    verdict,
    shortfall,
    targets,
    configurations,
    functions,
    sequences,
    proved,
    gaps,
    programs,
    seconds,
    findings,
  } = report;
  for (const { known, kind, target, cause, operations, configurations: affected, path } of findings) {
    print(`\n${known ? "Known" : "Finding"} (${kind}) on ${target}: ${cause}`);
    print(
      `  ${count(operations.length, "operation")} in ${count(affected.length, "configuration")}, such as ${affected[0]}`,
    );
    print(`  ${path}`);
  }
  print();
  const unchecked = report.unchecked.toSorted((a, b) => b.count - a.count);
  for (const { kind, cause, count: cells, example } of unchecked.slice(0, mostUnchecked))
    print(`${count(cells, "cell")} ${kind}: ${cause} (${example})`);
  if (unchecked.length > mostUnchecked)
    print(`and ${count(unchecked.length - mostUnchecked, "other cause")}; --json lists them all`);
  if (gaps > 0) print(`${count(gaps, "cell")} that a selector cannot handle went to the usual one.`);
  if (recordedIn) print(`The findings are recorded in ${recordedIn}.`);
  print(
    `${count(functions, "cell")} in ${count(configurations, "configuration")} gave ${count(sequences, "distinct sequence")}: the values of ${proved.toLocaleString("en-US")} are proved, and the others sampled.`,
  );
  print(
    `${verdictText(verdict)} on ${targets.join(", ")}: ${count(findings.length, "finding")} in ${seconds.toFixed(1)} s, with ${count(programs, "random program")}${shortfall ? ` (${shortfall})` : ""}`,
  );
}
