/**
 * No machine is built for a choice of paths in which a guard expects a value that none of them writes.
 *
 * Argument. A read returns what another thread writes, or else its own thread's last earlier write, or the initial
 * value. A write of another size, or of a value that is not constant, is taken to meet any guard. A waiting path
 * matters only if it reads the last write, which is the last that some thread makes.
 */
import { Annotation, type Event, has, isWrite, overlap } from "../program/event.js";
import type { Executable } from "../program/executable.js";
import { derivedFrom, type Path } from "../program/path.js";
import { evaluate, type Value } from "../values/value.js";

/** The guards that need one read alone. */
interface Expectation {
  readonly read: Event;
  readonly conditions: Value[];
  /** A wait matters only if it is on the last write: otherwise the run goes on, along another path. */
  readonly isLast: boolean;
  /** The thread's own last write there before the read. */
  readonly own: Event | undefined;
  readonly accepted: Map<bigint, boolean>;
}

interface Summary {
  readonly expectations: readonly Expectation[];
  /** The latest first. */
  readonly writes: readonly Event[];
}

function summaryOf(path: Path): Summary {
  const { events, guards, ending } = path;
  const writes = events.filter(isWrite).reverse();
  const expectations: Expectation[] = [];
  for (const { condition, reads } of guards) {
    if (reads.length !== 1) continue;
    const read = events[reads[0]];
    const known = expectations.find((expectation) => expectation.read === read);
    const isLast = ending.kind === "wait" && read.index >= ending.from && !has(read, Annotation.unordered);
    if (known) known.conditions.push(condition);
    else
      expectations.push({
        read,
        conditions: [condition],
        isLast,
        own: writes.find((write) => write.index < read.index && overlap(write, read)),
        accepted: new Map(),
      });
  }
  return { expectations, writes };
}

function accepts({ conditions, accepted }: Expectation, bits: bigint): boolean {
  const verdict = accepted.get(bits) ?? conditions.every((condition) => evaluate(condition, () => bits) !== 0n);
  accepted.set(bits, verdict);
  return verdict;
}

function mayBeMet(expectation: Expectation, thread: number, all: readonly Summary[], executable: Executable): boolean {
  const { image, memorySystem } = executable;
  const { read, own } = expectation;
  const isLast = expectation.isLast && !memorySystem.hasStaleReads;
  const mayGive = ({ address, size, value }: Event): boolean =>
    address !== read.address || size !== read.size || value.bits === undefined || accepts(expectation, value.bits);
  let isWritten = false;
  for (let other = 0; other < all.length; other++) {
    if (other === thread && !isLast) continue;
    for (const write of all[other].writes) {
      if (!overlap(write, read)) continue;
      if (mayGive(write)) return true;
      isWritten = true;
      if (isLast) break;
    }
  }
  if (isLast && isWritten) return false;
  return own ? mayGive(own) : accepts(expectation, image.load(read.address, read.size));
}

export function isFeasible(paths: readonly Path[], executable: Executable): boolean {
  if (paths.every(({ guards }) => guards.length === 0)) return true;
  const all = paths.map((path) => derivedFrom(path, summaryOf, summaryOf));
  return all.every(({ expectations }, thread) =>
    expectations.every((expectation) => mayBeMet(expectation, thread, all, executable)),
  );
}
