/** The events of WebAssembly's memory model, and all that is known of them before a run. */
import { Annotation, type Event, has, isAccess } from "../../semantics/program/event.js";
import { contains, cutIntoFragments, intersects } from "../../semantics/program/fragments.js";
import type { Extent } from "../../semantics/program/image.js";
import type { Guard, Path } from "../../semantics/program/path.js";
import { bitOf } from "../../semantics/values/value.js";

/** An access of an integer. That of a float may tear at any size. */
export const integerMark = Annotation.own;
/** The read of a `cmpxchg`. */
export const compareMark = Annotation.own << 1;

/** A read, a write, or a read-modify-write, which is one event. */
export interface Access extends Extent {
  readonly id: number;
  readonly thread: number;
  /** How many accesses of its thread there are up to and including it. */
  readonly ordinal: number;
  readonly read: Event | undefined;
  readonly write: Event | undefined;
  readonly isSeqCst: boolean;
  readonly isTearFree: boolean;
  /** Whether a read takes each fragment from one write, since tearing could not show. */
  readonly isWhole: boolean;
  /** The other accesses that write some of its bytes. */
  readonly writers: Access[];
  /** The other seqcst accesses of exactly its range, if it is seqcst. */
  readonly matches: Access[];
  /** The reads that could take bytes from it without synchronising. */
  readonly looseReaders: Access[];
  readonly fragments: readonly Extent[];
  readonly guards: readonly Guard[];
}

export const sameRange = (a: Extent, b: Extent): boolean => a.address === b.address && a.size === b.size;
export const match = (a: Access, b: Access): boolean => a.isSeqCst && b.isSeqCst && sameRange(a, b);

/** A load that only feeds the `cmpxchg` after it: a torn value fails the comparison just as a stale one does. */
function isGuess(read: Event, next: Event | undefined, { events, guards, observedReads }: Path): boolean {
  if (!next || !has(next, compareMark) || !sameRange(read, next) || observedReads.includes(read.index)) return false;
  const bit = bitOf(read.index);
  return (
    guards.every(({ reads }) => !reads.includes(read.index) || reads.includes(next.index)) &&
    events.every(({ kind, index, value }) => kind !== "write" || index === next.pair || (value.needs & bit) === 0n)
  );
}

export interface Accesses {
  readonly all: readonly Access[];
  /** One list for each path, and a last one that reads the final value of memory that plain accesses write. */
  readonly threads: readonly (readonly Access[])[];
  /** For each thread, the access of each event that reads. */
  readonly readers: readonly (readonly Access[])[];
  readonly fragments: readonly Extent[];
}

export function accessesOf(paths: readonly Path[]): Accesses {
  const fragments = cutIntoFragments(paths);
  const all: Access[] = [];
  const threads: Access[][] = [...paths.map(() => []), []];
  const readers: Access[][] = paths.map(() => []);
  const add = (thread: number, range: Extent, event?: Event, write?: Event): Access => {
    const { address, size } = range;
    const read = event?.kind === "read" ? event : undefined;
    const isSeqCst = event !== undefined && has(event, Annotation.atomic);
    const path = paths[thread];
    const access: Access = {
      id: all.length,
      thread,
      ordinal: threads[thread].length + 1,
      address,
      size,
      read,
      write,
      isSeqCst,
      isTearFree: isSeqCst || (size <= 4 && address % size === 0 && (!event || has(event, integerMark))),
      isWhole: !read || (!isSeqCst && isGuess(read, path.events[read.index + 1], path)),
      writers: [],
      matches: [],
      looseReaders: [],
      fragments: fragments.filter((fragment) => contains(range, fragment)),
      guards: read ? path.guards.filter(({ reads }) => reads.includes(read.index)) : [],
    };
    all.push(access);
    threads[thread].push(access);
    return access;
  };
  for (const [thread, { events }] of paths.entries()) {
    for (const event of events.filter(isAccess)) {
      if (event.kind === "read") readers[thread][event.index] = add(thread, event, event, events[event.pair]);
      else if (event.pair < 0) add(thread, event, event, event);
    }
  }
  for (const fragment of fragments) {
    const writers = all.filter((access) => access.write && contains(access, fragment));
    if (!writers.every((writer) => match(writer, writers[0]))) add(paths.length, fragment);
  }
  for (const access of all) {
    for (const other of all) {
      if (other === access || !intersects(access, other)) continue;
      if (other.write) access.writers.push(other);
      if (match(access, other)) access.matches.push(other);
      else if (access.write && other.read) access.looseReaders.push(other);
    }
  }
  return { all, threads, readers, fragments };
}
