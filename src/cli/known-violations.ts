/** `check --baseline`: a violation that is recorded does not fail. */

import { type CheckReport, outcomeText } from "../explorer/check/report.js";
import type { Baseline } from "../explorer/node/baseline.js";
import { Exit, exitOfVerdict } from "./exit.js";
import type { Options } from "./options.js";
import { print } from "./print/output.js";

/** The reader of stored files is loaded only where there is one, which keeps a small check quick. */
export async function baselineOf({ baseline, updateBaseline }: Options): Promise<Baseline | undefined> {
  if (baseline === undefined) return undefined;
  return new (await import("../explorer/node/baseline.js")).Baseline(baseline, updateBaseline);
}

/** Whether there are violations and the baseline has them all. A new outcome of a known subject is a new finding. */
export function isKnown(baseline: Baseline, subject: string, { violations }: CheckReport): boolean {
  const accepted = violations.map(({ outcome }) => baseline.accepts({ subject, cause: outcomeText(outcome) }));
  return accepted.length > 0 && accepted.every(Boolean);
}

export const exitOf = ({ verdict }: CheckReport, known = false): Exit => (known ? Exit.ok : exitOfVerdict[verdict]);

export function saveBaseline(baseline: Baseline | undefined, options: Options): void {
  baseline?.save();
  if (baseline?.records && !options.json) print(`The findings are recorded in ${baseline.file}.`);
}
