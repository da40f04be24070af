/**
 * The IR's rule against thin air, straight from its definition. An execution is grounded if its writes can be committed
 * one by one, each once its thread is sure to make it: given the reads of committed writes, and whatever the others return.
 * A write that comes before all of those others counts as committed, whether or not it is read.
 */
import { Annotation, has } from "../../program/event.js";
import type { Extent } from "../../program/image.js";
import { isLibraryAccess } from "../../runtime/bookkeeping.js";
import type { Candidate } from "./candidates.js";
import type { Guessed, Run } from "./concrete-thread.js";

type Write = Run["writes"][number];

/** Whether a thread that is this far is sure to make a write. `undefined` where only a cut run leaves it out. */
export type Certainty = (
  write: Write,
  count: number,
  run: Run,
  isKnown: (read: Guessed) => boolean,
  isFromOther: (read: Guessed) => boolean,
) => boolean | undefined;

const isAt = (a: Extent, b: Extent): boolean => a.address === b.address && a.size === b.size;
const isAlike = (a: Write, b: Write): boolean => a.thread === b.thread && isAt(a, b) && a.bits === b.bits;

const releases = ({ event }: Write, { path }: Run): boolean => has(path.events[event], Annotation.release);

/** A write that releases passes no read, and so stands in for none that does not. */
const standsIn = (other: Write, run: Run, write: Write, actual: Run): boolean =>
  isAlike(other, write) && (releases(write, actual) || !releases(other, run));

const followsKnownReads = (write: Write, { reads }: Run, isKnown: (read: Guessed) => boolean): boolean =>
  reads.every((read) => read.event > write.event || isKnown(read));

/** With this, only executions with no cycle of program order and reads-from are grounded. */
export const inProgramOrder: Certainty = (write, _, run, isKnown) => followsKnownReads(write, run, isKnown);

/** `runs` has all of each thread's, and `couldReturn` what other threads give a piece of a read. */
export function whateverIsRead(
  runs: readonly (readonly Run[])[],
  couldReturn: (thread: number, read: Guessed) => bigint[],
): Certainty {
  return (write, count, actual, isKnown, isFromOther) => {
    const { pair } = actual.path.events[write.event];
    const isNeeded = ({ event }: Guessed): boolean =>
      event === pair ||
      (event < write.event && [event, write.event].some((at) => isLibraryAccess(actual.path.events[at])));
    if (actual.reads.some((read) => isNeeded(read) && !isKnown(read))) return false;
    /** The runs agree on their first `done` reads. A cut run is taken to make the write or not, as `isHopeful` says. */
    const makes = (agreeing: readonly Run[], done: number, isHopeful: boolean): boolean =>
      agreeing.some((run, i) => {
        const {
          path: { ending },
          reads,
          writes,
          refusal,
        } = run;
        const next: Guessed | undefined = reads[done];
        const made = writes.filter((other) => standsIn(other, run, write, actual) && !(next?.event < other.event));
        if (made.length >= count) return true;
        if (!next) return "cause" in ending ? ending.isUndefined : isHopeful && (refusal || ending.kind === "cut");
        const readsThere = ({ reads: other }: Run): boolean => other.length > done && isAt(other[done], next);
        if (agreeing.findIndex(readsThere) < i) return false;
        const ordinal = reads.slice(0, done).filter((read) => isAt(read, next)).length;
        const same = actual.reads.filter((read) => isAt(read, next))[ordinal];
        const possible = [next.own, ...couldReturn(write.thread, next)];
        // What a read found of its own thread's may have been overwritten in these runs, and one that follows the
        // write at its own place is no ground for it.
        const isFixed =
          same &&
          isKnown(same) &&
          !(isAt(same, write) && same.event > write.event) &&
          (isFromOther(same) || same.bits === next.own);
        const values = isFixed ? [same.bits] : possible;
        return [...new Set(values)].every((bits) =>
          makes(
            agreeing.filter((other) => readsThere(other) && other.reads[done].bits === bits),
            done + 1,
            isHopeful,
          ),
        );
      });
    if (makes(runs[write.thread], 0, false)) return true;
    return makes(runs[write.thread], 0, true) ? undefined : false;
  };
}

export function isGrounded(runs: readonly Run[], { sourceOf }: Candidate, isCertain: Certainty): boolean | undefined {
  const sources = new Map<Guessed, Write | undefined>();
  for (const [thread, { reads }] of runs.entries()) {
    for (const read of reads) {
      const source = sourceOf(thread, read.event, read);
      sources.set(read, source && runs[source.thread].writes.find(({ event }) => event === source.event));
    }
  }
  const commit = (committed: readonly Write[], waiting: readonly Write[]): boolean | undefined => {
    const isKnown = (read: Guessed): boolean => !waiting.includes(sources.get(read) as Write);
    const isMade = (write: Write): boolean => followsKnownReads(write, runs[write.thread], isKnown);
    const made = runs.flatMap(({ writes }) => writes).filter((write) => !committed.includes(write) && isMade(write));
    if (made.length > 0)
      return commit(
        [...committed, ...made],
        waiting.filter((write) => !made.includes(write)),
      );
    let answer: boolean | undefined = waiting.length === 0;
    for (const [i, write] of waiting.entries()) {
      const run = runs[write.thread];
      const count = 1 + committed.filter((other) => standsIn(other, run, write, run)).length;
      const isFromOther = (read: Guessed): boolean => (sources.get(read) ?? write).thread !== write.thread;
      const certain = isCertain(write, count, run, isKnown, isFromOther);
      const rest = certain && commit([...committed, write], waiting.toSpliced(i, 1));
      // The order of commitments matters only among writes that are alike.
      if (rest || (certain && waiting.filter((other) => isAlike(other, write)).length === 1)) return rest;
      if (rest === undefined) answer = undefined;
    }
    return answer;
  };
  return commit([], [...new Set([...sources.values()].flatMap((write) => write ?? []))]);
}
