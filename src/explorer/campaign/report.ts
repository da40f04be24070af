/** A campaign's end as plain data, which is what `--json` prints and the library returns. */
import { hardwareOf, nameOfHardware } from "../../targets/hardware.js";
import type { Verdict } from "../check/compare.js";
import { nameOfLowering } from "../check/config.js";
import { exhaustiveScope } from "../generate/exhaustive.js";
import { type Coverage, coverageOf } from "./coverage.js";
import type { Finding } from "./finding.js";
import type { Group } from "./groups.js";
import type { Ended } from "./life-cycle.js";
import { causesFound, countOf, type Tally } from "./state.js";

/** It lacks the program only where its folder has been taken away since. */
export interface FindingReport extends Group, Partial<Pick<Finding, "program" | "lowered" | "violation">> {
  /** Its folder, where the campaign has one. */
  readonly path?: string;
  /** Where there is a baseline, whether it is in it. */
  readonly known?: boolean;
}

export interface CampaignReport {
  readonly verdict: Verdict;
  /** Why it is inconclusive. */
  readonly reason?: string;
  /** Why it would be, if it had found nothing. */
  readonly shortfall?: string;
  /** Distinct programs that were explored to the end on both sides. */
  readonly checked: number;
  readonly refused: number;
  readonly inconclusive: number;
  /** Programs that were left out, since their source is undefined. */
  readonly undefined: number;
  readonly seconds: number;
  readonly findings: readonly FindingReport[];
  /** The compiler's crashes among the refused programs, one for each cause, with the program shrunk. */
  readonly crashes?: readonly {
    readonly cause: string;
    readonly count: number;
    readonly program: string;
    readonly path?: string;
  }[];
  readonly seed: number;
  readonly lowering: string;
  readonly machine: string;
  /** The refused and inconclusive programs by cause, each with the shortest of them. */
  readonly unchecked: readonly (Tally & { readonly path?: string })[];
  /** What an exhaustive campaign has covered, if it checked all of it. */
  readonly exhaustive?: string;
  readonly coverage: Coverage;
}

function shortfallOf({ state, end, halt }: Ended, allowsRefused: boolean): string | undefined {
  const reasons = [
    end === "interrupted" && "it was interrupted; go on with --resume",
    halt,
    state.generator.exhaustive !== undefined && end !== "exhausted" && "it ended before every cycle was checked",
    countOf(state, "inconclusive") > 0 && "a limit cut the search of some programs short",
    countOf(state, "refused") > 0 && !allowsRefused && "some programs were refused; --allow-refused accepts that",
    state.batches === 0 && "the time ran out before a batch of programs was done",
    state.checked === 0 && "no program was checked",
  ];
  return reasons.find((found) => typeof found === "string");
}

export function campaignReport(ended: Ended, allowsRefused = false): CampaignReport {
  const { state, end } = ended;
  const { config, generator, checked, seconds } = state;
  const { exhaustive, profile, seed } = generator;
  const findings = causesFound(state);
  const shortfall = shortfallOf(ended, allowsRefused);
  const isProof = exhaustive !== undefined && end === "exhausted" && checked === state.programs;
  return {
    verdict: findings.length > 0 ? "violated" : shortfall ? "inconclusive" : "preserved",
    reason: findings.length > 0 ? undefined : shortfall,
    shortfall,
    checked,
    refused: countOf(state, "refused"),
    inconclusive: countOf(state, "inconclusive"),
    undefined: state.undefined,
    seconds,
    findings,
    seed,
    lowering: nameOfLowering(config.loweringSource),
    machine: config.machine ? nameOfHardware(hardwareOf(config.machine)) : "the IR machine",
    unchecked: state.tallies,
    exhaustive: isProof ? exhaustiveScope(exhaustive, profile) : undefined,
    coverage: coverageOf(state.coverage, profile),
  };
}
