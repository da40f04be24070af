/** The stepper's life cycle: it stands at a step of a run, plays it, or leaves it for another enabled step. */
import { assign, setup } from "xstate";
import type { Continuation, Move, Position, Walk } from "../../src/explorer/explain/walk.js";
import type { Witness } from "../../src/semantics/search/run.js";

export interface Stepping extends Continuation {
  readonly walk: Walk;
  /** One for each step of `run`. */
  readonly moves: readonly Move[];
  /** How many of them have been taken. */
  readonly cursor: number;
}

export type StepperEvent =
  | { readonly type: "forward" | "back" | "play" }
  | { readonly type: "go"; readonly cursor: number }
  | { readonly type: "choose"; readonly move: Move };

export const positionOf = ({ walk, moves, cursor }: Stepping): Position => moves[cursor - 1]?.to ?? walk.start;

/** After a free choice the run is completed in some way, so that there is always a whole execution to draw. */
function chosen(stepping: Stepping, move: Move): Stepping {
  const { walk, moves, cursor } = stepping;
  if (moves[cursor]?.key === move.key) return { ...stepping, cursor: cursor + 1 };
  const continuation = walk.continuation(move.to);
  return { walk, ...continuation, moves: walk.follow(continuation.run), cursor: cursor + 1 };
}

const within = ({ moves }: Stepping, cursor: number): number => Math.max(0, Math.min(cursor, moves.length));

export const stepper = setup({
  types: {} as { context: Stepping; events: StepperEvent; input: { walk: Walk; run: Witness | undefined } },
  guards: { isAtEnd: ({ context }) => context.cursor === context.moves.length },
  actions: {
    forward: assign({ cursor: ({ context }) => within(context, context.cursor + 1) }),
    back: assign({ cursor: ({ context }) => within(context, context.cursor - 1) }),
  },
  delays: { pace: 800 },
}).createMachine({
  id: "stepper",
  context: ({ input: { walk, run } }) => {
    const start: Continuation = run ? { fate: "finished", run } : walk.continuation(walk.start);
    return { walk, ...start, moves: walk.follow(start.run), cursor: 0 };
  },
  initial: "paused",
  on: {
    forward: { target: ".paused", actions: "forward" },
    back: { target: ".paused", actions: "back" },
    go: { target: ".paused", actions: assign({ cursor: ({ context, event }) => within(context, event.cursor) }) },
    choose: { target: ".paused", actions: assign(({ context, event }) => chosen(context, event.move)) },
  },
  states: {
    paused: {
      on: {
        play: [
          { guard: "isAtEnd", target: "playing", actions: assign({ cursor: 0 }) },
          { target: "playing", actions: "forward" },
        ],
      },
    },
    playing: {
      always: { guard: "isAtEnd", target: "paused" },
      after: { pace: { target: "playing", reenter: true, actions: "forward" } },
      on: { play: "paused" },
    },
  },
});
