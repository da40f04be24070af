/** A witness as a list of steps that a person can read. */
import { type Event, type Instruction, isRead } from "../../semantics/program/event.js";
import type { Path } from "../../semantics/program/path.js";
import { replay } from "../../semantics/search/replay.js";
import type { Witness } from "../../semantics/search/run.js";

export interface InterleavingStep {
  readonly thread: number;
  /** A word such as `read`, `write`, `buffered` or `drained`. */
  readonly action: string;
  readonly effect: string;
  readonly instruction: string;
  /** `file:line` of the instruction, from debug information where there is some. */
  readonly at?: string;
}

export function placeOf({ debug, span }: Instruction): string | undefined {
  return debug ? `${debug.file}:${debug.line}` : span && `${span.source.file}:${span.line}`;
}

export const textOf = (instruction: Instruction): string => instruction.text().replace(/\s+/g, " ").trim();

/** The read whose value keeps a thread in its loop. The loop's first instruction may only form an address. */
export function spinningRead({ events, guards, ending }: Path): Event | undefined {
  if (ending.kind !== "wait") return undefined;
  const reads = events.slice(ending.from).filter(isRead);
  return reads.findLast(({ index }) => guards.some((guard) => guard.reads.includes(index))) ?? reads.at(-1);
}

export function interleavingOf(witness: Witness, isLeftOut?: (event: Event) => boolean): InterleavingStep[] {
  const { machine, states } = replay(witness);
  const line = (thread: number, action: string, effect: string, instruction: Instruction): InterleavingStep => ({
    thread,
    action,
    effect,
    instruction: textOf(instruction),
    at: placeOf(instruction),
  });
  const steps = witness.steps
    .flatMap((step, i) => machine.describe(states[i], step))
    .filter(({ thread, event }) => !isLeftOut?.(witness.paths[thread].events[event]))
    .map(({ thread, event, action, effect }) =>
      line(thread, action, effect, witness.paths[thread].events[event].instruction),
    );
  const endings = witness.paths.flatMap((path, thread) => {
    const { ending } = path;
    if (ending.kind === "wait")
      return [line(thread, "waits", "waits here", (spinningRead(path) ?? ending).instruction)];
    return "cause" in ending ? [line(thread, ending.kind, `stops: ${ending.cause}`, ending.instruction)] : [];
  });
  return [...steps, ...endings];
}
