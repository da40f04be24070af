/** What the reads of a structure return, given the sources that they have so far. */

import type { Event } from "../program/event.js";
import { memoryFrom, partOf, shiftOf } from "../program/fragments.js";
import type { Extent } from "../program/image.js";
import { evaluate, indicesIn, maskOf, type Value } from "../values/value.js";
import { arbitraryValue } from "./arbitrary.js";
import { type CatEvent, type Structure, writes } from "./structure.js";

export const undecided = -1;

export class Results {
  /** For each event that reads. */
  readonly sources: Int32Array;
  readonly reads: readonly CatEvent[];
  /** By the number of a read's first part. Null while it is being computed. */
  private readonly known: (bigint | null | undefined)[];
  private readonly initial: readonly bigint[];

  constructor(private readonly structure: Structure) {
    const { events, locations, executable } = structure;
    this.sources = new Int32Array(events.length).fill(undecided);
    this.reads = events.filter(({ read }) => read);
    this.known = new Array(events.length).fill(undefined);
    this.initial = locations.map(({ address, size }) => executable.image.load(address, size));
  }

  setSource(read: number, source: number): void {
    if (this.sources[read] !== undecided) this.known.fill(undefined);
    this.sources[read] = source;
  }

  /** The writes that a read could take its value from. One whose constant breaks a guard on that read alone is none. */
  candidatesFor({ thread, location, read, event }: CatEvent): number[] {
    const { events, paths, partsOf } = this.structure;
    const isWhole = read !== undefined && partsOf[thread][read.index].length === 1;
    const guards = paths[thread].guards.filter(({ reads }) => isWhole && reads.length === 1 && reads[0] === read.index);
    const isPossible = (source: CatEvent): boolean => {
      if (source.location !== location || !writes(source)) return false;
      const isOwnWrite =
        source.thread === thread &&
        source.write?.instance === event?.instance &&
        (source.write?.index ?? 0) > (read?.index ?? 0);
      const bits =
        guards.length > 0 && (!source.write || source.write.value.bits !== undefined)
          ? this.written(source)
          : undefined;
      return (
        !isOwnWrite && (bits === undefined || guards.every(({ condition }) => evaluate(condition, () => bits) !== 0n))
      );
    };
    return events.filter(isPossible).map(({ id }) => id);
  }

  /** Nothing while a source that it needs is undecided, or if it depends on itself. */
  valueOf(thread: number, value: Value): bigint | undefined {
    if (value.bits !== undefined) return value.bits;
    if (value.read >= 0) return this.resultOf(thread, value.read);
    for (const read of indicesIn(value.needs)) if (this.resultOf(thread, read) === undefined) return undefined;
    return evaluate(value, (read) => this.resultOf(thread, read) ?? 0n);
  }

  resultOf(thread: number, index: number): bigint | undefined {
    const { known, structure, sources } = this;
    const parts = structure.partsOf[thread][index];
    const { id, read } = parts[0];
    if (known[id] !== undefined) return known[id] ?? undefined;
    known[id] = null;
    let bits: bigint | undefined = 0n;
    for (let i = 0; i < parts.length && bits !== undefined; i++) {
      const source = sources[parts[i].id];
      const part = source === undecided ? undefined : this.written(structure.events[source]);
      const shift =
        parts.length === 1
          ? 0
          : shiftOf(read as Event, structure.locations[parts[i].location], structure.executable.image.bigEndian);
      bits = part === undefined || parts.length === 1 ? part : bits | (part << BigInt(shift));
    }
    known[id] = bits;
    return bits;
  }

  written({ thread, write, location }: CatEvent): bigint | undefined {
    if (!write) return this.initial[location];
    const bits = this.valueOf(thread, write.value);
    return bits === undefined
      ? bits
      : partOf(bits, write, this.structure.locations[location], this.structure.executable.image.bigEndian);
  }

  /** What an event writes, or else reads. */
  valueAt(id: number): bigint | undefined {
    const event = this.structure.events[id];
    return writes(event) ? this.written(event) : event.read && this.resultOf(event.thread, event.read.index);
  }

  /** `finals` has the last write of each observed location. */
  memoryAt(place: Extent, finals: readonly number[]): bigint {
    const { locations, events, executable } = this.structure;
    return memoryFrom(
      place,
      locations,
      (location) => this.written(events[finals[location] ?? location]) ?? 0n,
      executable.image,
    );
  }

  breaksGuard(): boolean {
    const { paths } = this.structure;
    for (let thread = 0; thread < paths.length; thread++)
      for (const { condition } of paths[thread].guards) if (this.valueOf(thread, condition) === 0n) return true;
    return false;
  }

  /** Once every read has a source: whether no value depends on itself. */
  isGrounded(): boolean {
    return this.reads.every(({ thread, read }) => this.resultOf(thread, read?.index ?? 0) !== undefined);
  }

  /** Gives the others `arbitraryValue`, if they are only copied. herd7 keeps such an execution, and drops any other. */
  acceptsCopies(): boolean {
    const { paths, events } = this.structure;
    const isOpen = (thread: number, value: Value): boolean => this.valueOf(thread, value) === undefined;
    const isComputed =
      paths.some(({ guards }, thread) => guards.some(({ condition }) => isOpen(thread, condition))) ||
      events.some(({ thread, write }) => write && write.value.read < 0 && isOpen(thread, write.value));
    const open = isComputed ? [] : this.reads.filter(({ thread, read }) => read && isOpen(thread, read.value));
    for (const { id, read } of open) this.known[id] = arbitraryValue & maskOf(8 * (read?.size ?? 0));
    return !isComputed;
  }
}
