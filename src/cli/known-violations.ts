/** `check --baseline`: a violation that is recorded does not fail. */

import { type CheckReport, outcomeText } from "../explorer/check/report.js";
import { Baseline } from "../explorer/node/baseline.js";
import { Exit, exitOfVerdict } from "./exit.js";
import type { Options } from "./options.js";
import { print } from "./print/output.js";

export const baselineOf = ({ baseline, updateBaseline }: Options): Baseline | undefined =>
  baseline === undefined ? undefined : new Baseline(baseline, updateBaseline);

/** Whether there are violations and the baseline has them all. A new outcome of a known subject is a new finding. */
export function isKnown(baseline: Baseline | undefined, subject: string, { violations }: CheckReport): boolean {
  const accepted = violations.map(({ outcome }) => baseline?.accepts({ subject, cause: outcomeText(outcome) }));
  return accepted.length > 0 && accepted.every(Boolean);
}

export const exitOf = ({ verdict }: CheckReport, known: boolean): Exit => (known ? Exit.ok : exitOfVerdict[verdict]);

export function saveBaseline(baseline: Baseline | undefined, options: Options): void {
  baseline?.save();
  if (baseline?.records && !options.json) print(`The findings are recorded in ${baseline.file}.`);
}
