/** Every candidate execution of one run for each thread: each coherence order, with each source of the right value. */
import { Annotation, type Event, has, isAccess, isWrite } from "../../program/event.js";
import { contains, cutIntoFragments, overlaid } from "../../program/fragments.js";
import type { Extent, Image } from "../../program/image.js";
import type { Budget, Coherence } from "../../program/machine.js";
import type { Run } from "./concrete-thread.js";

interface Access {
  readonly thread: number;
  readonly event: Event;
  readonly bits: bigint;
}

/** For each access of a fragment, its place in coherence order, or its source's. */
type Ranks = ReadonlyMap<Event, number>;

export interface Candidate {
  readonly coherence: Coherence;
  /** The write that a piece of a read takes, or nothing for the initial value. */
  readonly sourceOf: (thread: number, event: number, piece: Extent) => { thread: number; event: number } | undefined;
}

/** Each thread's own writes keep their order, and an update follows a write of the value that it has read. */
function* orders(writes: readonly Access[], last: bigint, reads: readonly Access[]): Generator<Access[]> {
  if (writes.length === 0) yield [];
  for (const [i, first] of writes.entries()) {
    if (i > 0 && writes[i - 1].thread === first.thread) continue;
    if (reads.some((read) => isUpdateOf(read, first) && read.bits !== last)) continue;
    for (const rest of orders(writes.toSpliced(i, 1), first.bits, reads)) yield [first, ...rest];
  }
}

const isUpdateOf = (read: Access, write: Access): boolean =>
  read.thread === write.thread && write.event.pair === read.event.index && has(write.event, Annotation.update);

const isUnorderedRead = ({ event }: Access): boolean => !isWrite(event) && has(event, Annotation.unordered);

/** Whether two accesses of one thread, or the halves of an update, go against coherence order. The machine would say so too. */
function areBackwards(earlier: Access, later: Access, ranks: Ranks): boolean {
  const [first, second] = [ranks.get(earlier.event), ranks.get(later.event)];
  if (earlier.thread !== later.thread || earlier.event.index >= later.event.index) return false;
  if (first === undefined || second === undefined) return false;
  if (isUpdateOf(earlier, later)) return second !== first + 1;
  return (
    !isUnorderedRead(earlier) && !isUnorderedRead(later) && (isWrite(later.event) ? second <= first : second < first)
  );
}

function ranksOf(accesses: readonly Access[], initial: bigint, budget: Budget): Ranks[] {
  const reads = accesses.filter(({ event }) => !isWrite(event));
  const all: Ranks[] = [];
  for (const order of orders(
    accesses.filter(({ event }) => isWrite(event)),
    initial,
    reads,
  )) {
    if (budget.states < 0) break;
    const values = [initial, ...order.map(({ bits }) => bits)];
    const ranks = new Map(order.map(({ event }, i) => [event, i + 1]));
    const choose = (i: number): void => {
      const read = reads[i];
      if (--budget.states < 0) return;
      if (!read) all.push(new Map(ranks));
      for (let rank = 0; read && rank < values.length; rank++) {
        if (values[rank] !== read.bits) continue;
        ranks.set(read.event, rank);
        if (!accesses.some((other) => areBackwards(other, read, ranks) || areBackwards(read, other, ranks)))
          choose(i + 1);
        ranks.delete(read.event);
      }
    };
    choose(0);
  }
  return all;
}

export function* candidatesOf(runs: readonly Run[], image: Image, budget: Budget): Generator<Candidate> {
  const fragments = cutIntoFragments(runs.map(({ path }) => path));
  const accesses = fragments.map((fragment) =>
    runs.flatMap(({ path, reads, writes }, thread) =>
      path.events
        .filter((event) => isAccess(event) && contains(event, fragment))
        .map((event): Access => {
          const pieces = (isWrite(event) ? writes : reads).filter((piece) => piece.event === event.index);
          return {
            thread,
            event,
            bits: pieces.reduce((bits, piece) => overlaid(bits, fragment, piece.bits, piece, image.bigEndian), 0n),
          };
        }),
    ),
  );
  const choices: Ranks[][] = [];
  for (const [i, { address, size }] of fragments.entries()) {
    choices.push(ranksOf(accesses[i], image.load(address, size), budget));
    if (choices[i].length === 0) return;
  }
  function* choose(chosen: readonly Ranks[]): Generator<Candidate> {
    if (chosen.length < choices.length) {
      for (const ranks of choices[chosen.length]) yield* choose([...chosen, ranks]);
      return;
    }
    const fragmentOf = (piece: Extent): number => fragments.findIndex((fragment) => contains(fragment, piece));
    const coherence: Coherence = (thread, event, piece) =>
      chosen[fragmentOf(piece)].get(runs[thread].path.events[event]) ?? -1;
    const sourceOf: Candidate["sourceOf"] = (thread, event, piece) => {
      const [at, rank] = [fragmentOf(piece), coherence(thread, event, piece)];
      const source = accesses[at].find((access) => isWrite(access.event) && chosen[at].get(access.event) === rank);
      return source && { thread: source.thread, event: source.event.index };
    };
    yield { coherence, sourceOf };
  }
  yield* choose([]);
}
