/** A qualification's end as plain data, which is what `--json` prints and the library returns. */
import type { Verdict } from "../check/compare.js";
import type { Counts, Unchecked } from "./jobs.js";
import type { FindingKind } from "./root-cause.js";
import type { Sighting } from "./rows.js";

export interface QualifyFinding extends Pick<Sighting, "target" | "operations" | "configurations" | "count"> {
  /** Its folder, where the qualification has one. */
  readonly path?: string;
  readonly kind: FindingKind;
  readonly cause: string;
  /** Where there is a baseline, whether it is in it. */
  readonly known?: boolean;
}

export interface QualifyReport extends Counts {
  readonly verdict: Verdict;
  /** Why it is inconclusive, or would be if it had found nothing. */
  readonly shortfall?: string;
  readonly targets: readonly string[];
  readonly configurations: number;
  /** Those that the random search checked. */
  readonly programs: number;
  readonly seconds: number;
  readonly findings: readonly QualifyFinding[];
  readonly unchecked: readonly Unchecked[];
}

interface Ended extends Omit<QualifyReport, keyof Counts | "verdict" | "shortfall"> {
  readonly counts: Counts;
  /** The cells of the whole matrix. */
  readonly total: number;
  readonly isInterrupted: boolean;
  readonly allowsRefused: boolean;
}

export function qualifyReport({ counts, total, isInterrupted, allowsRefused, ...rest }: Ended): QualifyReport {
  const shortfall = [
    isInterrupted && "it was interrupted; go on with --resume",
    counts.functions < total && `the time ran out after ${counts.functions} of ${total} cells; go on with --resume`,
    counts.inconclusive > 0 && "a limit cut the search of some cells short",
    counts.refused > 0 && !allowsRefused && "some cells were refused; --allow-refused accepts that",
    counts.refused === counts.functions && "no cell was checked",
  ].find((reason) => typeof reason === "string");
  const verdict = rest.findings.length > 0 ? "violated" : shortfall ? "inconclusive" : "preserved";
  return { verdict, shortfall, ...counts, ...rest };
}
