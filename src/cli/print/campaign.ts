/** A campaign's findings as they come, and at its end what was covered and what was found. */
import { causeInWords } from "../../explorer/campaign/cause.js";
import type { Coverage } from "../../explorer/campaign/coverage.js";
import type { CampaignReport, FindingReport } from "../../explorer/campaign/report.js";
import type { CampaignOptions } from "../../explorer/node/campaign.js";
import { replayCommand } from "../../explorer/node/finding-folder.js";
import type { Options } from "../options.js";
import { findingText } from "./finding.js";
import { makerText } from "./maker.js";
import { count, print, printJson, progress, verdictText, warn } from "./output.js";

export function campaignListeners({ json }: Options): Pick<CampaignOptions, "onProgress" | "onFinding" | "onWarning"> {
  return {
    onWarning: warn,
    onProgress: ({ phase, checked, seconds, findings }) => {
      if (phase === "running" || phase === "shrinking")
        progress(
          `${phase}: ${count(checked, "program")} checked in ${Math.round(seconds)} s, ${count(findings, "finding")}`,
        );
    },
    onFinding: (finding) => {
      const { path = "", isNew, cause, operations, violation } = finding;
      if (json) printJson({ finding: { path, cause, operations, outcome: violation.outcome } });
      else if (!isNew)
        print(`A smaller program, of ${count(operations, "operation")}, shows the same cause: ${path}\n`);
      else
        print(
          `Finding: ${causeInWords(cause)} (${count(operations, "operation")})\n\n${findingText(finding)}\n\nSaved in ${path}\nReplay: npx ${replayCommand(finding, path)}\n`,
        );
    },
  };
}

const mostUncoveredShown = 8;

/** Folds the list by operation: `atomicrmw nand: release i8, acquire i128`. */
function coverageLines({ covered, uncovered, pairs }: Coverage): string[] {
  const total = Object.keys(covered).length + uncovered.length;
  const byOperation = new Map<string, string[]>();
  for (const name of uncovered) {
    const [, operation, rest] = /^((?:atomicrmw )?\S+) (.*)/.exec(name) ?? [];
    byOperation.set(operation, [...(byOperation.get(operation) ?? []), rest]);
  }
  const missing = [...byOperation].map(
    ([operation, rest]) =>
      `  not covered, ${operation}: ${rest.slice(0, 5).join(", ")}${rest.length > 5 ? ` and ${rest.length - 5} more` : ""}`,
  );
  return [
    `Coverage: ${total - uncovered.length} of ${total} combinations of operation, order and width; ${pairs.covered} of ${pairs.possible} pairs of neighbouring operations`,
    ...missing.slice(0, mostUncoveredShown),
    ...(missing.length > mostUncoveredShown
      ? [`  and some of ${missing.length - mostUncoveredShown} more operations; --json lists them all`]
      : []),
  ];
}

/** The program and its lowering are in the finding's folder. */
export const findingFields = ({
  path,
  cause,
  operations,
  count: times,
  known,
  root,
  affects,
}: FindingReport): FindingReport => ({
  path,
  cause,
  operations,
  count: times,
  known,
  root,
  affects,
});

export function printCampaign(report: CampaignReport, recordedIn: string | undefined, options: Options): void {
  const { json } = options;
  const { verdict, shortfall, lowering, machine, checked, seconds, seed, findings, unchecked, exhaustive } = report;
  if (json) {
    printJson({
      ...report,
      findings: findings.map(findingFields),
      crashes: report.crashes?.map(({ program: _, ...rest }) => rest),
      unchecked: unchecked.map(({ program: _, ...rest }) => rest),
    });
    return;
  }
  for (const line of exhaustive ? [`Covered: ${exhaustive}.`] : coverageLines(report.coverage)) print(line);
  for (const { kind, cause, count: times, path } of unchecked)
    print(`${count(times, "program")} ${kind}: ${cause} (${path})`);
  if (report.undefined > 0) print(`${count(report.undefined, "program")} left out, whose source is undefined`);
  for (const { cause, count: times, path } of report.crashes ?? [])
    print(`Crash: ${cause} (${count(times, "program")}): ${path}`);
  for (const { cause, count: times, operations, path, known, program, root, affects = [] } of findings) {
    print(
      `${known ? "Known" : "Finding"}: ${causeInWords(cause)} (${count(times, "program")}, the smallest of ${count(operations, "operation")}): ${path}${program ? "" : " (no longer there)"}`,
    );
    if (root) print(`  Root cause: ${affects.join(", ")}: ${root.what}`);
  }
  if (recordedIn) print(`The findings are recorded in ${recordedIn}.`);
  print(
    `${verdictText(verdict)} by ${makerText(lowering, options)} on ${machine}: ${count(checked, "program")} in ${seconds.toFixed(1)} s, seed ${seed}${shortfall ? ` (${shortfall})` : ""}`,
  );
}
