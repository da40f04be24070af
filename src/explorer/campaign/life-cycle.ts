/** A campaign's life cycle. It owns the order of things; the search's inner loop is far below it. */
import { assign, createActor, fromPromise, setup, toPromise } from "xstate";
import type { TestSpec } from "../generate/spec.js";
import { requestOf } from "../generate/spec-program.js";
import type { Batch, Batches } from "./batches.js";
import { type Finding, programText } from "./finding.js";
import type { Job, JobResult, ProgramResult } from "./jobs.js";
import { type CampaignState, enterBatch, enterFinding, explainAway, tally } from "./state.js";

/** Whatever does the jobs: this thread, a pool, or a queue. */
export interface Executor {
  /** How many jobs to keep under way. */
  readonly window: number;
  readonly perform: (job: Job) => Promise<JobResult>;
  readonly close: () => Promise<void>;
}

export type Phase = "generating" | "checking" | "shrinking" | "reporting" | "cancelled" | "done";

export interface Campaign {
  readonly state: CampaignState;
  readonly batches: Batches;
  readonly executor: Executor;
  /** Ends it after the batch in hand, so that no finding is lost. */
  readonly signal?: AbortSignal;
  readonly onFinding?: (finding: Finding, isNew: boolean) => void | Promise<void>;
  /** The state is whole: it holds this batch and all before it. */
  readonly onBatch?: (batch: Batch) => void;
  readonly onPhase?: (phase: Phase) => void;
}

interface Pending {
  readonly batch: Batch;
  readonly result: Promise<JobResult>;
}

interface Checked {
  readonly batch: Batch;
  readonly results: readonly ProgramResult[];
  /** Its violating programs that are still to be dealt with. */
  readonly alarms: TestSpec[];
}

interface Context {
  readonly campaign: Campaign;
  readonly start: number;
  readonly deadline: number;
  /** Batches under way, oldest first. Their results are taken in this order, whichever ends first. */
  readonly pending: Pending[];
  readonly current?: Checked;
  readonly finding?: Finding;
  readonly isCancelled: boolean;
}

const isOver = ({ isCancelled, deadline }: Context): boolean => isCancelled || Date.now() >= deadline;

function topUp({ campaign: { state, batches, executor }, pending }: Context): void {
  const { runs = Number.POSITIVE_INFINITY } = state.until;
  while (pending.length < executor.window) {
    const room = runs - state.programs - pending.reduce((sum, { batch }) => sum + batch.specs.length, 0);
    const batch = room > 0 ? batches.next(room) : undefined;
    if (!batch) return;
    const result = executor.perform({ kind: "check", specs: batch.specs });
    // It is awaited in its turn, or never if the campaign ends first.
    result.catch(() => {});
    pending.push({ batch, result });
  }
}

async function checkOldest({ pending }: Context): Promise<Checked> {
  const [{ batch, result }] = pending.splice(0, 1);
  const { results } = await result;
  return {
    batch,
    results,
    alarms: results.filter(({ kind }) => kind === "violated").map(({ index }) => batch.specs[index]),
  };
}

async function shrinkNext({ current, campaign: { executor, state } }: Context): Promise<Finding | undefined> {
  const spec = current?.alarms.shift();
  if (!spec) return undefined;
  const { finding } = await executor.perform({
    kind: "shrink",
    spec,
    known: state.groups.map(({ cause }) => cause),
  });
  if (!finding)
    tally(
      state,
      "inconclusive",
      "an alarm does not repeat on its own",
      programText(requestOf(spec).program, state.config),
    );
  return finding;
}

/** Reports the latest finding, and leaves the next alarm that needs shrinking. With none left, the batch is done. */
async function report(context: Context): Promise<void> {
  const { finding, current, campaign, start } = context;
  const { state } = campaign;
  const news = finding && enterFinding(state, finding);
  if (finding && news) await campaign.onFinding?.(finding, news === "new");
  if (!current) return;
  const { alarms, batch, results } = current;
  while (alarms.length > 0 && explainAway(state, alarms[0], isOver(context))) alarms.shift();
  if (alarms.length > 0) return;
  enterBatch(state, batch, results);
  state.seconds = (Date.now() - start) / 1000;
  campaign.onBatch?.(batch);
}

const lifeCycle = setup({
  types: { context: {} as Context, input: {} as Context, events: {} as { type: "cancel" } },
  actors: {
    generate: fromPromise<void, Context>(async ({ input }) => topUp(input)),
    check: fromPromise<Checked, Context>(({ input }) => checkOldest(input)),
    shrink: fromPromise<Finding | undefined, Context>(({ input }) => shrinkNext(input)),
    report: fromPromise<void, Context>(({ input }) => report(input)),
  },
}).createMachine({
  context: ({ input }) => input,
  initial: "generating",
  on: { cancel: { actions: assign({ isCancelled: true }) } },
  states: {
    generating: {
      invoke: {
        src: "generate",
        input: ({ context }) => context,
        onDone: [{ guard: ({ context }) => context.pending.length === 0, target: "done" }, { target: "checking" }],
      },
    },
    checking: {
      // Nothing of this batch has been counted, so it can be left at once.
      on: { cancel: "cancelled" },
      invoke: {
        src: "check",
        input: ({ context }) => context,
        onDone: { target: "reporting", actions: assign({ current: ({ event }) => event.output, finding: undefined }) },
      },
    },
    shrinking: {
      invoke: {
        src: "shrink",
        input: ({ context }) => context,
        onDone: { target: "reporting", actions: assign({ finding: ({ event }) => event.output }) },
      },
    },
    reporting: {
      invoke: {
        src: "report",
        input: ({ context }) => context,
        onDone: [
          { guard: ({ context }) => (context.current?.alarms.length ?? 0) > 0, target: "shrinking" },
          { guard: ({ context }) => context.isCancelled, target: "cancelled" },
          { guard: ({ context }) => isOver(context), target: "done" },
          { target: "generating" },
        ],
      },
    },
    cancelled: { type: "final" },
    done: { type: "final" },
  },
});

/** `exhausted`: there were no more programs. `limit`: it reached its number of programs or seconds. */
export type End = "exhausted" | "limit" | "cancelled";

export async function runCampaign(campaign: Campaign): Promise<End> {
  const { state, signal } = campaign;
  const { seconds = Number.POSITIVE_INFINITY } = state.until;
  const start = Date.now() - 1000 * state.seconds;
  const actor = createActor(lifeCycle, {
    input: { campaign, start, deadline: start + 1000 * seconds, pending: [], isCancelled: false },
  });
  const cancel = (): void => actor.send({ type: "cancel" });
  actor.subscribe({ next: ({ value }) => campaign.onPhase?.(value), error: () => {} });
  const ended = toPromise(actor);
  actor.start();
  signal?.addEventListener("abort", cancel);
  if (signal?.aborted) cancel();
  try {
    await ended;
  } finally {
    signal?.removeEventListener("abort", cancel);
  }
  if (actor.getSnapshot().value === "cancelled") return "cancelled";
  return campaign.batches.isExhausted && actor.getSnapshot().context.pending.length === 0 ? "exhausted" : "limit";
}
