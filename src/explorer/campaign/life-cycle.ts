/**
 * A campaign's life cycle. All that it knows is in the machine's context, which only `assign` replaces. Its actors
 * check, shrink and save, and hand back values. The search's inner loop is far below it.
 */
import { assign, createActor, fromPromise, raise, setup, toPromise } from "xstate";
import { requestOf } from "../generate/spec-program.js";
import type { Batch } from "./batches.js";
import { type CheckedBatch, CheckedBatches } from "./checked-batches.js";
import { type Finding, programText } from "./finding.js";
import { causesOf, explainedAway, type Group, withFinding } from "./groups.js";
import type { Executor, JobResult, ProgramResult } from "./jobs.js";
import type { Fingerprint } from "./seen.js";
import { afterBatch, type CampaignState, causesFound } from "./state.js";

export type Phase = "resumed" | "running" | "shrinking" | "interrupted" | "finished";

/**
 * `exhausted`: there were no more programs. `limit`: it reached its number of programs or seconds. `halted`: its
 * compiler is of no more use.
 */
type End = "exhausted" | "limit" | "interrupted" | "halted";

export interface Campaign {
  readonly state: CampaignState;
  readonly executor: Executor;
  /** For a campaign that goes on, the programs that its state has counted. */
  readonly earlierPrograms?: () => Iterable<Fingerprint>;
  readonly signal?: AbortSignal;
  readonly onFinding?: (finding: Finding, isNew: boolean) => void | Promise<void>;
  /** The state is whole: it holds this batch and all before it. */
  readonly onBatch?: (state: CampaignState, batch: Batch) => void;
  readonly onPhase?: (phase: Phase, state: CampaignState) => void;
}

export interface Ended {
  readonly state: CampaignState;
  readonly end: End;
  /** Why it left work undone, where its end does not tell. */
  readonly halt?: string;
}

/** A batch whose alarms are being dealt with. The state knows nothing of it until all of them are. */
interface InHand extends CheckedBatch {
  readonly alarms: readonly ProgramResult[];
  readonly groups: readonly Group[];
  /** A finding that is still to be saved. */
  readonly unsaved?: { readonly finding: Finding; readonly isNew: boolean };
}

interface Context {
  readonly state: CampaignState;
  /** When it would have started, had it never paused. */
  readonly start: number;
  readonly inHand?: InHand;
  /** Present once it is known to be ending. */
  readonly end?: End;
  readonly halt?: string;
  /** Whether the work in hand has had its time since then. */
  readonly isOverdue?: boolean;
}

type Event = { readonly type: "interrupt" | "timeUp" | "giveUp" };

/** How long the work in hand may go on after the end is called. */
const graceMilliseconds = 3000;

function held({ inHand }: Context): InHand {
  if (!inHand) throw new Error("a campaign has no batch in hand");
  return inHand;
}

/** Leaves the first alarm that needs shrinking at the front. */
function triaged(inHand: InHand, isHurried: boolean): InHand {
  let { alarms, groups } = inHand;
  for (; alarms.length > 0; alarms = alarms.slice(1)) {
    const explained = explainedAway(groups, inHand.batch.specs[alarms[0].index], isHurried);
    if (!explained) break;
    groups = explained;
  }
  return { ...inHand, alarms, groups, unsaved: undefined };
}

function afterShrink(context: Context, finding: Finding | undefined): InHand {
  const inHand = held(context);
  const [alarm, ...alarms] = inHand.alarms;
  if (finding) {
    const { groups, news } = withFinding(inHand.groups, finding);
    return { ...inHand, alarms, groups, unsaved: news && { finding, isNew: news === "new" } };
  }
  const program = programText(requestOf(inHand.batch.specs[alarm.index]).program, context.state.config);
  const lost = { ...alarm, kind: "inconclusive", cause: "an alarm does not repeat on its own", program } as const;
  return { ...inHand, alarms, results: inHand.results.map((result) => (result === alarm ? lost : result)) };
}

/** The batch is left for a resumed campaign to do again. Its new causes are kept, and its first alarm as it was found. */
function givenUp(context: Context): Partial<Context> {
  const { state, halt } = context;
  const inHand = triaged(held(context), true);
  const [alarm] = inHand.alarms;
  const isFirst = alarm !== undefined && alarm === inHand.results.find(({ kind }) => kind === "violated");
  const { groups, unsaved } = isFirst && inHand.finding ? afterShrink({ ...context, inHand }, inHand.finding) : inHand;
  const isNew = ({ cause }: Group): boolean => !causesFound(state).some((known) => known.cause === cause);
  return {
    state: { ...state, provisional: [...(state.provisional ?? []), ...groups.filter(isNew)] },
    inHand: { ...inHand, unsaved },
    halt: halt ?? (alarm && "it ended before an alarm was shrunk; go on with --resume"),
  };
}

const timed = (state: CampaignState, start: number): CampaignState => ({
  ...state,
  seconds: (Date.now() - start) / 1000,
});

function lifeCycleOf(campaign: Campaign, batches: CheckedBatches) {
  return setup({
    types: { context: {} as Context, events: {} as Event },
    actors: {
      restore: fromPromise(async () => batches.skip(campaign.earlierPrograms?.() ?? [])),
      check: fromPromise(() => batches.next()),
      shrink: fromPromise<JobResult, InHand>(({ input: { batch, alarms, groups } }) =>
        campaign.executor.perform({
          kind: "shrink",
          spec: batch.specs[alarms[0].index],
          known: groups.flatMap(causesOf),
        }),
      ),
      saveFinding: fromPromise<void, InHand["unsaved"]>(
        async ({ input }) => input && campaign.onFinding?.(input.finding, input.isNew),
      ),
      saveBatch: fromPromise<void, Context>(async ({ input }) => campaign.onBatch?.(input.state, held(input).batch)),
    },
    actions: {
      callEnd: assign(({ context, event }) => ({
        end: event.type === "interrupt" ? "interrupted" : (context.end ?? "limit"),
      })),
      startGrace: raise({ type: "giveUp" }, { delay: graceMilliseconds }),
      // Ctrl-C reaches the executor's processes too, so its failure says nothing once the end is called.
      throwUnlessEnding: ({ context, event }) => {
        if (!context.end) throw Reflect.get(event, "error");
      },
    },
    guards: { isEnding: ({ context }) => context.end !== undefined },
  }).createMachine({
    context: { state: campaign.state, start: Date.now() - 1000 * campaign.state.seconds },
    initial: campaign.state.batches > 0 ? "resumed" : "running",
    on: {
      interrupt: { actions: ["callEnd", "startGrace"] },
      timeUp: { actions: ["callEnd", "startGrace"] },
      giveUp: { actions: assign({ isOverdue: true }) },
    },
    states: {
      resumed: { invoke: { src: "restore", onDone: [{ guard: "isEnding", target: "ending" }, { target: "running" }] } },
      running: {
        initial: "checking",
        states: {
          checking: {
            entry: assign({ inHand: undefined }),
            // Nothing of this batch has been seen, so it can be left at once.
            on: { interrupt: { target: "#ending", actions: "callEnd" }, giveUp: "#ending" },
            invoke: {
              src: "check",
              onDone: {
                target: "triaging",
                actions: assign(({ context: { state }, event: { output } }) => {
                  if (typeof output === "string") return { end: output };
                  if (output.halt) return { end: "halted", halt: output.halt };
                  const alarms = output.results.filter(({ kind }) => kind === "violated");
                  return { inHand: { ...output, alarms, groups: state.groups } };
                }),
              },
              onError: { target: "#ending", actions: "throwUnlessEnding" },
            },
          },
          triaging: {
            entry: assign({ inHand: ({ context: { inHand, end } }) => inHand && triaged(inHand, end !== undefined) }),
            always: [
              { guard: ({ context }) => !context.inHand, target: "#ending" },
              { guard: ({ context }) => held(context).alarms.length === 0, target: "recording" },
              { guard: ({ context }) => context.isOverdue || context.end === "halted", target: "#givingUp" },
              { target: "#shrinking" },
            ],
          },
          recording: {
            entry: assign({
              state: ({ context }) => {
                const { batch, results, groups } = held(context);
                return timed(afterBatch(context.state, batch, results, groups), context.start);
              },
            }),
            invoke: {
              src: "saveBatch",
              input: ({ context }) => context,
              onDone: [{ guard: "isEnding", target: "#ending" }, { target: "checking" }],
            },
          },
        },
      },
      shrinking: {
        id: "shrinking",
        initial: "searching",
        states: {
          searching: {
            on: { giveUp: "givingUp" },
            invoke: {
              src: "shrink",
              input: ({ context }) => held(context),
              onDone: {
                target: "saving",
                actions: assign(({ context, event: { output } }) =>
                  output.halt ? { end: "halted", halt: output.halt } : { inHand: afterShrink(context, output.finding) },
                ),
              },
              onError: { target: "givingUp", actions: "throwUnlessEnding" },
            },
          },
          saving: {
            invoke: {
              src: "saveFinding",
              input: ({ context }) => held(context).unsaved,
              onDone: "#(machine).running.triaging",
            },
          },
          givingUp: {
            id: "givingUp",
            entry: assign(({ context }) => givenUp(context)),
            invoke: { src: "saveFinding", input: ({ context }) => held(context).unsaved, onDone: "#ending" },
          },
        },
      },
      ending: {
        id: "ending",
        entry: assign({ state: ({ context }) => timed(context.state, context.start) }),
        always: [
          { guard: ({ context }) => context.end === "interrupted", target: "interrupted" },
          { target: "finished" },
        ],
      },
      interrupted: { type: "final" },
      finished: { type: "final" },
    },
  });
}

/** The longest wait that a timer takes, which is 24 days. */
export const longestTimer = 2 ** 31 - 1;

export async function runCampaign(campaign: Campaign): Promise<Ended> {
  const { state, executor, signal, onPhase } = campaign;
  const actor = createActor(lifeCycleOf(campaign, new CheckedBatches(state, executor)));
  const interrupt = (): void => actor.send({ type: "interrupt" });
  const deadline = Date.now() + 1000 * ((state.until.seconds ?? Number.POSITIVE_INFINITY) - state.seconds);
  let timer: ReturnType<typeof setTimeout> | undefined;
  const watchClock = (): void => {
    const overdue = Date.now() - deadline;
    if (overdue >= 0) actor.send({ type: "timeUp" });
    if (overdue >= graceMilliseconds) actor.send({ type: "giveUp" });
    if (overdue < 0) timer = setTimeout(watchClock, Math.min(deadline - Date.now(), longestTimer));
  };
  let shown: { phase: Phase; state: CampaignState } | undefined;
  // What the caller's function throws ends the campaign, where xstate would report it as uncaught.
  const ended = new Promise((resolve, reject) => {
    actor.subscribe({
      next: ({ value, context: { state: now } }) => {
        const phase = (typeof value === "string" ? value : Object.keys(value)[0]) as Phase;
        if (phase === shown?.phase && now === shown.state) return;
        shown = { phase, state: now };
        try {
          onPhase?.(phase, now);
        } catch (error) {
          reject(error);
        }
      },
      error: () => {},
    });
    toPromise(actor).then(resolve, reject);
  });
  actor.start();
  signal?.addEventListener("abort", interrupt);
  if (signal?.aborted) interrupt();
  else watchClock();
  try {
    await ended;
  } finally {
    signal?.removeEventListener("abort", interrupt);
    clearTimeout(timer);
    actor.stop();
  }
  const { state: last, end = "limit", halt } = actor.getSnapshot().context;
  return { state: last, end, halt };
}
