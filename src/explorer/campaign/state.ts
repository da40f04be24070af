/** What a campaign has done so far. It is never changed: each function gives the next state. */
import type { CheckConfig } from "../check/config.js";
import type { Batch, GeneratorConfig } from "./batches.js";
import { type CoverageCounts, covering, isCrash, withFates } from "./coverage.js";
import type { Group } from "./groups.js";
import type { ProgramResult } from "./jobs.js";

export interface Tally {
  readonly kind: "refused" | "inconclusive";
  readonly cause: string;
  readonly count: number;
  /** The IR of the shortest such program. */
  readonly program: string;
}

export interface CampaignState {
  readonly config: CheckConfig;
  readonly generator: GeneratorConfig;
  /** It ends at this many distinct programs or seconds, counted from its first start. */
  readonly until: { readonly runs?: number; readonly seconds?: number };
  readonly batches: number;
  /** Distinct programs, whatever became of them. */
  readonly programs: number;
  /** Those explored to the end on both sides. */
  readonly checked: number;
  /** Those whose source is undefined. */
  readonly undefined: number;
  readonly seconds: number;
  readonly groups: readonly Group[];
  /** New causes in a batch that was given up. A resumed campaign does that batch again. */
  readonly provisional?: readonly Group[];
  readonly tallies: readonly Tally[];
  readonly coverage: CoverageCounts;
}

export function initialState(config: CheckConfig, generator: GeneratorConfig): CampaignState {
  const counts = { batches: 0, programs: 0, checked: 0, undefined: 0, seconds: 0 };
  return { config, generator, until: {}, ...counts, groups: [], tallies: [], coverage: { operations: {}, pairs: {} } };
}

export const causesFound = ({ groups, provisional = [] }: CampaignState): Group[] => [...groups, ...provisional];

export const countOf = ({ tallies }: CampaignState, kind: Tally["kind"]): number =>
  tallies.reduce((sum, tally) => sum + (tally.kind === kind ? tally.count : 0), 0);

const mostTallies = 200;

function tallied(tallies: readonly Tally[], kind: Tally["kind"], given: string, program: string): readonly Tally[] {
  const indexOf = (cause: string): number => tallies.findIndex((found) => found.kind === kind && found.cause === cause);
  const cause = indexOf(given) >= 0 || tallies.length < mostTallies ? given : "other causes";
  const index = indexOf(cause);
  if (index < 0) return [...tallies, { kind, cause, count: 1, program }];
  const { count, program: kept } = tallies[index];
  return tallies.with(index, { kind, cause, count: count + 1, program: program.length < kept.length ? program : kept });
}

/** The state with one more whole batch, whose alarms have all gone into `groups`. */
export function afterBatch(
  state: CampaignState,
  { specs }: Batch,
  results: readonly ProgramResult[],
  groups: readonly Group[],
): CampaignState {
  const unchecked = results.filter(({ kind }) => kind !== "violated");
  const checked = specs.filter((_, index) => !unchecked.some((result) => result.index === index));
  const fates = [
    ...checked.map((spec) => [spec, "sampled"] as const),
    ...unchecked.flatMap(({ index, kind, cause }) =>
      index < 0 || kind === "undefined" ? [] : [[specs[index], isCrash(cause) ? "crashed" : "refused"] as const],
    ),
  ];
  let { tallies } = state;
  for (const { kind, cause, program = "" } of results)
    if (kind === "refused" || kind === "inconclusive") tallies = tallied(tallies, kind, cause, program);
  return {
    ...state,
    batches: state.batches + 1,
    programs: state.programs + specs.length,
    checked: state.checked + checked.length,
    undefined: state.undefined + results.filter(({ kind }) => kind === "undefined").length,
    groups,
    provisional: undefined,
    tallies,
    coverage: withFates(covering(state.coverage, checked), fates),
  };
}
