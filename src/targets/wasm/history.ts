/**
 * A history of WebAssembly's memory model, which grows by one access at a time in the order `tot`, and the rules of
 * the threads proposal's "Relaxed Memory Model" that say which writes a read may take its bytes from.
 *
 * A state has each thread's number of accesses done, and for each access its rank, sources, result and vector clock.
 * The rules ask only how matching accesses lie in `tot`, so a rank counts the matching writes before the access.
 */
import { contains, overlaid } from "../../semantics/program/fragments.js";
import type { Extent, Image } from "../../semantics/program/image.js";
import type { State } from "../../semantics/program/machine.js";
import { evaluate, type Value } from "../../semantics/values/value.js";
import { ValueTable } from "../../semantics/values/value-table.js";
import { notModelled } from "../../syntax/diagnostic.js";
import { type Access, type Accesses, match, sameRange } from "./accesses.js";

/** Some bytes of a read, and the write that they come from. No `write` means the initial contents. */
export interface Source extends Extent {
  readonly write: Access | undefined;
}

const Field = { rank: 0, sources: 1, result: 2, clock: 3 } as const;
const unknown = 0;
const mostTornValues = 1 << 17;

export class History {
  readonly width: number;
  private readonly threads: number;
  private readonly stride: number;
  private readonly values = new ValueTable();
  private readonly sourceLists: (readonly Source[])[] = [[]];
  private readonly sourceIds = new Map<string | number, number>();

  constructor(
    private readonly accesses: Accesses,
    private readonly image: Image,
  ) {
    this.threads = accesses.threads.length;
    this.stride = Field.clock + this.threads;
    this.width = this.threads + accesses.all.length * this.stride;
  }

  private at(access: Access, field: number): number {
    return this.threads + access.id * this.stride + field;
  }

  isDone(state: State, access: Access): boolean {
    return state[access.thread] >= access.ordinal;
  }

  rankOf(state: State, access: Access): number {
    return state[this.at(access, Field.rank)];
  }

  sourcesOf(state: State, read: Access): readonly Source[] {
    return this.sourceLists[state[this.at(read, Field.sources)]];
  }

  resultOf(state: State, read: Access): bigint | undefined {
    const id = state[this.at(read, Field.result)];
    return id === unknown ? undefined : this.values.bitsOf(id - 1);
  }

  /** Happens-before, where `later` is done. The initial contents come before everything. */
  isBefore(state: State, earlier: Access | undefined, later: Access): boolean {
    return !earlier || (earlier !== later && state[this.at(later, Field.clock + earlier.thread)] >= earlier.ordinal);
  }

  /** A value of a thread, once the reads that it needs have their results. */
  valueIn(state: State, thread: number, value: Value): bigint | undefined {
    if (value.bits !== undefined) return value.bits;
    let isKnown = true;
    const bits = evaluate(value, (event) => {
      const result = this.resultOf(state, this.accesses.readers[thread][event]);
      isKnown &&= result !== undefined;
      return result ?? 0n;
    });
    return isKnown ? bits : undefined;
  }

  /** The bytes of `whole` that the sources give, with zeros elsewhere. */
  bitsFrom(state: State, whole: Extent, sources: readonly Source[]): bigint | undefined {
    let bits = 0n;
    for (const source of sources) {
      const { write, address, size } = source;
      const stored = write?.write
        ? this.valueIn(state, write.thread, write.write.value)
        : this.image.load(address, size);
      if (stored === undefined) return undefined;
      if (size === whole.size && (!write || write.size === size)) return stored;
      bits = overlaid(bits, whole, write ? overlaid(0n, source, stored, write, false) : stored, source, false);
    }
    return bits;
  }

  /** The states after an access. A read has one for each way to take its bytes. */
  after(state: State, access: Access, mayReuse: boolean): (State | undefined)[] {
    const isStore = access.write && !access.read;
    if (isStore || access.writers.every((write) => match(write, access))) {
      // Among matching accesses alone, rule 3 leaves a read just the last write.
      const last = isStore ? undefined : this.lastOf(state, access.writers);
      const next = this.place(mayReuse ? state : state.slice(), access, last);
      if (!isStore)
        next[this.at(access, Field.sources)] = this.idOf(access, [
          { address: access.address, size: access.size, write: last },
        ]);
      return [this.settled(next, access)];
    }
    const isExact = (write: Access): boolean => access.isTearFree && write.isTearFree && sameRange(write, access);
    const results: (State | undefined)[] = [];
    // Rule 4: a tear-free read takes bytes from at most one tear-free write of exactly its range.
    for (const exact of [undefined, ...access.writers.filter(isExact)]) {
      const synchronises = exact && match(exact, access);
      if (synchronises && !this.isDone(state, exact)) continue;
      const placed = this.place(state.slice(), access, synchronises ? exact : undefined);
      const writes = [undefined, ...access.writers.filter((write) => write === exact || !isExact(write))];
      const ways = this.waysToRead(placed, access, writes, exact);
      for (const sources of ways) {
        const next = sources === ways.at(-1) ? placed : placed.slice();
        next[this.at(access, Field.sources)] = this.idOf(access, sources);
        results.push(this.settled(next, access));
      }
    }
    return results;
  }

  /** Of matching writes, the last that is done. */
  private lastOf(state: State, writes: readonly Access[]): Access | undefined {
    let last: Access | undefined;
    for (const write of writes) {
      if (this.isDone(state, write) && (!last || this.rankOf(state, write) > this.rankOf(state, last))) last = write;
    }
    return last;
  }

  /** Adds an access to `tot` and to happens-before, in place. */
  private place(state: State, access: Access, synchronisesWith?: Access): State {
    const { thread, ordinal } = access;
    const previous = ordinal > 1 ? this.accesses.threads[thread][ordinal - 2] : undefined;
    state[thread] = ordinal;
    for (let other = 0; other < this.threads; other++) {
      const field = Field.clock + other;
      const seesAll = other === thread || thread === this.threads - 1;
      const own = seesAll ? state[other] : previous ? state[this.at(previous, field)] : 0;
      state[this.at(access, field)] = synchronisesWith ? Math.max(own, state[this.at(synchronisesWith, field)]) : own;
    }
    for (const other of access.matches)
      if (other.write && this.isDone(state, other)) state[this.at(access, Field.rank)]++;
    return state;
  }

  private mayReadFrom(state: State, read: Access, write: Access | undefined, fragment: Extent): boolean {
    // Rule 1 is checked when such a write is done.
    if (write && !this.isDone(state, write)) return write.thread !== read.thread;
    if (!this.isBefore(state, write, read)) return true;
    const isMatching = write !== undefined && match(write, read);
    return !read.writers.some((other) => {
      if (other === write || !this.isDone(state, other)) return false;
      const isLaterMatch = write && match(write, other) && this.rankOf(state, write) < this.rankOf(state, other);
      const isHiding = this.isBefore(state, write, other);
      const isSeen = this.isBefore(state, other, read);
      return (
        (isHiding && isSeen && contains(other, fragment)) || // Rule 2
        (isLaterMatch && isMatching) || // Rule 3 (a)
        (isHiding && match(other, read)) || // Rule 3 (b)
        (isLaterMatch && isSeen) // Rule 3 (c)
      );
    });
  }

  private waysToRead(
    state: State,
    read: Access,
    writes: readonly (Access | undefined)[],
    required?: Access,
  ): Source[][] {
    let ways: Source[][] = [[]];
    for (const fragment of read.fragments) {
      const visible = writes.filter(
        (write) => (!write || contains(write, fragment)) && this.mayReadFrom(state, read, write, fragment),
      );
      const size = visible.length > 1 && !read.isWhole ? 1 : fragment.size;
      for (let address = fragment.address; address < fragment.address + fragment.size; address += size) {
        const sources = this.distinct(
          state,
          read,
          visible.map((write) => ({ address, size, write })),
          required,
        );
        if (ways.length * sources.length > mostTornValues)
          throw notModelled("a racing read that can tear in so many ways");
        ways = ways.flatMap((way) => sources.map((source) => [...way, source]));
      }
    }
    return required ? ways.filter((way) => way.some(({ write }) => write === required)) : ways;
  }

  /** Leaves out a source whose bytes another gives with no strings attached. */
  private distinct(state: State, read: Access, sources: readonly Source[], required?: Access): readonly Source[] {
    if (sources.length < 2) return sources;
    const isFree = ({ write }: Source): boolean => !write || (this.isDone(state, write) && !match(write, read));
    const rankOf = (source: Source): number =>
      (source.write === required && required ? 0 : 1) + (isFree(source) ? 0 : 2);
    const given = new Set<bigint>();
    return sources
      .toSorted((a, b) => rankOf(a) - rankOf(b))
      .filter((source) => {
        const bits = this.bitsFrom(state, source, [source]);
        if (bits === undefined) return true;
        if (given.has(bits)) return required !== undefined && source.write === required && match(required, read);
        if (isFree(source)) given.add(bits);
        return true;
      });
  }

  private idOf(read: Access, sources: readonly Source[]): number {
    const key =
      sources.length === 1
        ? read.id + this.accesses.all.length * (sources[0].write?.id ?? this.accesses.all.length)
        : sources.map(({ address, size, write }) => `${address} ${size} ${write?.id}`).join();
    let id = this.sourceIds.get(key);
    if (id === undefined) {
      id = this.sourceLists.push(sources) - 1;
      this.sourceIds.set(key, id);
    }
    return id;
  }

  /** Checks rule 1, gives results to the reads whose sources are now known, and checks their paths' guards. */
  private settled(state: State, latest: Access): State | undefined {
    for (const read of latest.looseReaders) {
      if (this.isBefore(state, read, latest) && this.sourcesOf(state, read).some(({ write }) => write === latest))
        return undefined;
    }
    for (let progress = true; progress; ) {
      progress = false;
      let isAnyOpen = false;
      for (const read of this.accesses.all) {
        if (state[this.at(read, Field.sources)] === 0 || state[this.at(read, Field.result)] !== unknown) continue;
        const bits = this.bitsFrom(state, read, this.sourcesOf(state, read));
        isAnyOpen ||= bits === undefined;
        if (bits === undefined) continue;
        state[this.at(read, Field.result)] = 1 + this.values.idOf(bits);
        for (const { condition } of read.guards)
          if (this.valueIn(state, read.thread, condition) === 0n) return undefined;
        progress = true;
      }
      progress &&= isAnyOpen;
    }
    return state;
  }
}
