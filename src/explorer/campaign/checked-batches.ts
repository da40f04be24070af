/** Keeps an executor busy with batches, and gives their results in the batches' order, whichever ends first. */
import { type Batch, Batches } from "./batches.js";
import type { Executor, JobResult } from "./jobs.js";
import type { Fingerprint } from "./seen.js";
import type { CampaignState } from "./state.js";

export interface CheckedBatch extends JobResult {
  readonly batch: Batch;
}

export class CheckedBatches {
  private readonly batches: Batches;
  private readonly pending: Promise<CheckedBatch>[] = [];
  /** How many more programs may be sent. */
  private room: number;

  constructor(
    { generator, batches, programs, until }: CampaignState,
    private readonly executor: Executor,
  ) {
    this.batches = new Batches(generator, batches);
    this.room = (until.runs ?? Number.POSITIVE_INFINITY) - programs;
  }

  /** These are never sent. */
  skip(earlier: Iterable<Fingerprint>): void {
    this.batches.skip(earlier);
  }

  /** The next batch, or why there is none. */
  async next(): Promise<CheckedBatch | "exhausted" | "limit"> {
    const { batches, executor, pending } = this;
    while (pending.length < executor.window && this.room > 0) {
      const batch = batches.next(this.room);
      if (!batch) break;
      this.room -= batch.specs.length;
      const checked = executor.perform({ kind: "check", specs: batch.specs }).then((result) => ({ batch, ...result }));
      // It is awaited in its turn, or never if the campaign ends first.
      checked.catch(() => {});
      pending.push(checked);
    }
    return pending.shift() ?? (batches.isExhausted ? "exhausted" : "limit");
  }
}
