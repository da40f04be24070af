/**
 * Real dependencies, after Paviotti and others (ESOP 2020). A write depends on some reads only if other values that
 * they could return would change its place or its value, or leave it out. A read could return its own thread's last
 * write, or else the initial value, and whatever another thread writes there in an execution with no load buffering.
 */

import { Annotation, has } from "../../program/event.js";
import type { Action, GraphEvent, Location } from "../../program/graph.js";
import { isLibraryAccess } from "../../runtime/bookkeeping.js";
import type { Execution } from "./execution.js";
import { type Node, optionsOf, type ThreadTree } from "./thread-tree.js";

/** `undefined` where a limit keeps the answer from being known. */
export type Answer = boolean | undefined;

/** A write that a thread may be sure to make, as one of `count` that are alike. */
export interface Claim {
  readonly thread: number;
  readonly location: Location;
  readonly value: number;
  readonly count: number;
  /** One that releases passes no read, and so stands in for none that does not. */
  readonly isRelease: boolean;
  /** For each location, what its first, second and later reads are known to return. */
  readonly known: ReadonlyMap<Location, readonly (Known | undefined)[]>;
  /** Whether a read past those may return what suits the claim, since another execution may know it. */
  readonly isHopeful?: boolean;
  /** Whether the write has to follow such a read, with no release fence in between. */
  readonly isUnfenced?: boolean;
}

interface Known {
  readonly value: number;
  /** Whether no other thread wrote it. On another path the thread may then have overwritten it. */
  readonly isOwn: boolean;
}

const mostSteps = 20_000;
/** A claim that is left open while values are being learnt is tried again afterwards, if the search gets that far. */
const mostStepsInLearning = 500;

const releases = ({ event }: Action): boolean => has(event, Annotation.release);

export const areOrderedByLibrary = (read: GraphEvent, write: GraphEvent): boolean =>
  !read.writes &&
  read.index < write.index &&
  (isLibraryAccess(read.action.event) || isLibraryAccess(write.action.event));

function every<Item>(items: Iterable<Item>, test: (item: Item) => Answer): Answer {
  let answer: Answer = true;
  for (const item of items) {
    const own = test(item);
    if (own === false) return false;
    answer &&= own;
  }
  return answer;
}

const not = (answer: Answer): Answer => (answer === undefined ? undefined : !answer);
const some = <Item>(items: Iterable<Item>, test: (item: Item) => Answer): Answer =>
  not(every(items, (item) => not(test(item))));

export class Dependencies {
  /** By location and value, the threads that write it. */
  private readonly written: Map<number, number>[] = [];

  /** How often that has grown. */
  knowledge = 0;

  constructor(private readonly tree: ThreadTree) {}

  noteWrite(thread: number, { id }: Location, value: number): void {
    while (this.written.length <= id) this.written.push(new Map());
    const writer = this.written[id].get(value);
    if (writer === thread || writer === -1) return;
    this.written[id].set(value, writer === undefined ? thread : -1);
    this.knowledge++;
  }

  /** The claim that a write is made whatever its thread's reads return, but for those that are `isKnown`. */
  claimFor(
    write: GraphEvent,
    own: readonly GraphEvent[],
    count: number,
    isKnown: (read: GraphEvent) => boolean,
  ): Claim {
    const known = new Map<Location, (Known | undefined)[]>();
    for (const event of own) {
      if (!event.location || event.writes) continue;
      const values = known.get(event.location) ?? [];
      known.set(event.location, values);
      const isOwn = !event.source || event.source.thread < 0 || event.source.thread === event.thread;
      // By coherence, a later read of the write's own location comes after it on any path.
      const isLater = event.location === write.location && event.index > write.index;
      values.push(isKnown(event) && !isLater ? { value: event.value, isOwn } : undefined);
    }
    const { thread, location, value, action } = write;
    return { thread, location: location as Location, value, count, isRelease: releases(action), known };
  }

  /** A compiler may make any choice that the thread has, and may assume that it does nothing undefined. */
  holds(claim: Claim, isLearning = false): Answer {
    const { thread, location, value, count, isRelease, known, isHopeful, isUnfenced } = claim;
    const reads = new Map<Location, number>();
    const stored = new Map<Location, number>();
    let steps = 0;
    const changing = (map: Map<Location, number>, key: Location, to: number, then: () => Answer): Answer => {
      const before = map.get(key);
      map.set(key, to);
      const answer = then();
      if (before === undefined) map.delete(key);
      else map.set(key, before);
      return answer;
    };
    const isPastKnown = (): boolean => [...reads].some(([place, made]) => made > (known.get(place)?.length ?? 0));
    const makes = (node: Node, missing: number): Answer => {
      if (missing === 0) return true;
      if (++steps > (isLearning ? mostStepsInLearning : mostSteps)) return undefined;
      if (node.kind === "choice") return some(optionsOf(node), (option) => makes(option, missing));
      if (node.kind === "end") {
        const { ending } = node.segment.path;
        if (node.refusal || ending.kind === "cut") return undefined;
        return "cause" in ending && ending.isUndefined === true;
      }
      const place = node.location;
      if (!place)
        return node.kind === "step" && !(isUnfenced && releases(node) && isPastKnown()) && makes(node.next, missing);
      if (node.kind === "step") {
        const isAlike = place === location && node.value === value && (isRelease || !releases(node));
        const isMatch = isAlike && (!isUnfenced || isPastKnown());
        return changing(stored, place, node.value, () => makes(node.next, missing - (isMatch ? 1 : 0)));
      }
      const ordinal = reads.get(place) ?? 0;
      const fixed = known.get(place)?.[ordinal];
      const own = stored.get(place) ?? place.writes[0].value;
      // In another execution, another thread may have written what this one read of its own.
      const isFixed =
        fixed &&
        (!fixed.isOwn ||
          fixed.value === own ||
          (isHopeful && (isLearning || this.possible(thread, place, own).has(fixed.value))));
      const values = isFixed ? [fixed.value] : this.possible(thread, place, own);
      const maySuit = isHopeful && ordinal >= (known.get(place)?.length ?? 0);
      // The value that suits it may be one that is yet to be learnt.
      if (maySuit && isLearning) return undefined;
      const forValues = maySuit ? some : every;
      return changing(reads, place, ordinal + 1, () =>
        forValues(values, (each) => some(node.reads, (read) => makes(this.tree.after(read, place, each), missing))),
      );
    };
    return makes(this.tree.rootOf(thread), count);
  }

  private possible(thread: number, location: Location, own: number): Set<number> {
    const values = new Set([own]);
    for (const [value, writer] of this.written[location.id] ?? []) if (writer !== thread) values.add(value);
    return values;
  }

  /**
   * Whether an execution has nothing out of thin air: its accesses can be committed one by one, each read after its
   * source, and each write once the reads committed so far make it certain. A write that is made before any read is in
   * doubt is committed at once, and so makes no later one certain that is like it.
   */
  isGrounded({ threads }: Execution): Answer {
    const accesses = threads.flat().filter(({ location }) => location);
    const sources = new Set(accesses.flatMap(({ writes, source }) => (writes || !source ? [] : source)));
    const isAlike = (a: GraphEvent, b: GraphEvent): boolean =>
      b.writes && a.thread === b.thread && a.location === b.location && a.value === b.value;

    const standsIn = (other: GraphEvent, write: GraphEvent): boolean =>
      isAlike(write, other) && (releases(write.action) || !releases(other.action));

    const commit = (committed: Set<GraphEvent>): Answer => {
      const isKnown = ({ source }: GraphEvent): boolean => !source || source.thread < 0 || committed.has(source);
      const isMade = ({ thread, index }: GraphEvent): boolean =>
        threads[thread].every((event) => event.index >= index || event.writes || isKnown(event));
      const isCertain = (write: GraphEvent): Answer => {
        const own = threads[write.thread];
        if (write.source && !isKnown(write.source)) return false;
        if (own.some((event) => areOrderedByLibrary(event, write) && !isKnown(event))) return false;
        const count =
          1 + own.filter((other) => standsIn(other, write) && (committed.has(other) || isMade(other))).length;
        return this.holds(this.claimFor(write, own, count, isKnown));
      };
      for (;;) {
        const waiting = [...sources].filter((write) => write.thread >= 0 && !committed.has(write));
        if (waiting.length === 0) return true;
        // Of several alike, the one to commit first is a choice. Any other commitment can only help.
        const next =
          waiting.find(isMade) ??
          waiting.find(
            (write) => !waiting.some((other) => other !== write && isAlike(write, other)) && isCertain(write),
          );
        if (next) committed.add(next);
        else
          return some(waiting, (write) => {
            const certain = isCertain(write);
            return certain && commit(new Set([...committed, write]));
          });
      }
    };
    return commit(new Set());
  }
}
