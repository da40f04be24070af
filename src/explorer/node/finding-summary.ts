/** What is said of a stored finding: its explanation, and the second opinion. */
import { type Finding, reopen } from "../campaign/finding.js";
import { secondOpinionLines } from "../cat/node/specifications.js";
import { summaryOf } from "../explain/summary.js";

/** A later release may judge it otherwise, and then has nothing to explain. */
export function summaryOfFinding(finding: Finding): string {
  const reopened = reopen(finding);
  const { comparison } = reopened;
  return comparison.violations.length > 0 ? [summaryOf(reopened), ...secondOpinionLines(comparison)].join("\n") : "";
}
