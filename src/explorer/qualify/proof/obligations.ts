/** What must be impossible if the traces of a lowering compute what those of the IR do. */
import type { Extent } from "../../../semantics/program/image.js";
import { and, eq, not, or, substituted } from "../../../semantics/values/integer.js";
import { constant, maskOf, type Value } from "../../../semantics/values/value.js";
import type { Trace, TraceEvent } from "./trace.js";
import { endOf, firstInput, type Inputs, type Placed, SymbolicMemory, sliceOf } from "./unknowns.js";

/** Both sides of one call, with the same unknowns and addresses. */
export interface Sides {
  readonly source: readonly Trace[];
  readonly target: readonly Trace[];
  readonly inputs: Inputs;
  /** The first contents of the locations that the IR accesses. */
  readonly initial: readonly Placed[];
  readonly bigEndian: boolean;
}

export const all = (conditions: readonly Value[]): Value => conditions.reduce(and, constant(1, 1));
const any = (conditions: readonly Value[]): Value => conditions.reduce(or, constant(1, 0));

const extentOf = ({ address, value }: Placed): Extent => ({ address, size: value.width / 8 });
const holds = ({ address, size }: Extent, byte: number): boolean => byte >= address && byte < address + size;
const touches = (event: Placed, { address, size }: Extent): boolean =>
  event.address < address + size && address < endOf(event);
const accessesOf = ({ events }: Trace): TraceEvent[] => events.filter(({ kind }) => kind !== "fence");
const bytesOf = (placed: Placed): number[] =>
  Array.from({ length: placed.value.width / 8 }, (_, i) => placed.address + i);

/** Some bytes in order, as the fewest extents. */
function runsOf(bytes: readonly number[]): Extent[] {
  const runs: { address: number; size: number }[] = [];
  for (const byte of bytes) {
    const last = runs.at(-1);
    if (last && last.address + last.size === byte) last.size++;
    else runs.push({ address: byte, size: 1 });
  }
  return runs;
}

export function memoryOf({ initial, inputs, bigEndian }: Sides): SymbolicMemory {
  return new SymbolicMemory(
    bigEndian,
    (address) =>
      initial.find((placed) => holds(extentOf(placed), address)) ?? {
        address,
        value: inputs.named(`byte ${address}`, 8),
      },
  );
}

/** A trace on memory that no other thread changes, but for one location whose read gives `contended`. */
export function settled(sides: Sides, trace: Trace, contended?: Placed) {
  const memory = memoryOf(sides);
  if (contended) memory.store(contended.address, contended.value);
  const results = new Map<number, Value>();
  const known = (value: Value): Value =>
    substituted(value, maskOf(firstInput), (read) => results.get(read) ?? constant(value.width, 0));
  for (const [index, { kind, address, value }] of trace.events.entries()) {
    if (kind === "read") results.set(index, memory.load(address, value.width / 8));
    if (kind === "write") memory.store(address, known(value));
  }
  return { memory, known, isTaken: all(trace.guards.map(known)) };
}

/** Whether some path of the IR gives these results, and leaves these contents in memory. */
function isAllowed(sides: Sides, results: readonly Value[], contents: readonly Placed[], contended?: Placed): Value {
  return any(
    sides.source.map((trace) => {
      const { memory, known, isTaken } = settled(sides, trace, contended);
      return all([
        isTaken,
        ...results.map((result, i) => eq(result, known(trace.results[i]))),
        ...contents.map(({ address, value }) => eq(value, memory.load(address, value.width / 8))),
      ]);
    }),
  );
}

const writtenBytes = (traces: readonly Trace[]): number[] =>
  [...new Set(traces.flatMap(({ events }) => events.filter(({ kind }) => kind === "write").flatMap(bytesOf)))].sort(
    (a, b) => a - b,
  );

/** When a call that no other thread disturbs takes this path, and is wrong to. */
export function wrongAlone(sides: Sides, trace: Trace): Value {
  const { memory, known, isTaken } = settled(sides, trace);
  // With nothing to make it fail, a loop that comes back to a state that it has had may never end.
  if (trace.ending === "retry") return trace.failsSpuriously ? constant(1, 0) : isTaken;
  if (trace.ending === "trap") return isTaken;
  const contents = runsOf(writtenBytes([trace, ...sides.source])).map(({ address, size }) => ({
    address,
    value: memory.load(address, size),
  }));
  return and(isTaken, not(isAllowed(sides, trace.results.map(known), contents)));
}

/** Whether each path of the IR makes at most one operation on these bytes, and that on all of them. */
export const isAccessedOnce = ({ source }: Sides, location: Extent): boolean =>
  source.every((trace) => {
    const events = accessesOf(trace).filter((event) => touches(event, location));
    const isWhole = (event: TraceEvent): boolean =>
      event.address === location.address && event.value.width === 8 * location.size;
    return events.every(isWhole) && events.slice(1).every(({ reads }) => reads?.[0] === events[0]);
  });

/**
 * When a call takes this path, and is wrong to, while other threads change `location` and the bytes that the IR does
 * not access. It is right if one access can stand for the IR's operation, and all others leave those bytes alone.
 * With `onlyLast`, no other access than the last may be that one. That is a shorter question, and "never" settles both.
 */
export function wrongUnderContention(
  sides: Sides,
  trace: Trace,
  location: Extent | undefined,
  onlyLast = false,
): Value {
  const { bigEndian, inputs } = sides;
  if (trace.ending === "trap") return all(trace.invariants);
  const owned = new Set(sides.source.flatMap(accessesOf).flatMap(bytesOf));
  const isContended = (byte: number): boolean => location !== undefined && holds(location, byte);
  const isPrivate = (byte: number): boolean => owned.has(byte) && !isContended(byte);
  const part = (event: Placed, { address, size }: Extent): Value => sliceOf(event, address, size, bigEndian);
  /** What a write replaces, if it is atomic with reads of it. */
  const replaced = ({ reads = [] }: TraceEvent, { address, size }: Extent): Value | undefined => {
    const before = memoryOf(sides);
    for (const read of reads) before.store(read.address, read.value);
    return before.bytes.has(address) && before.bytes.has(address + size - 1) ? before.load(address, size) : undefined;
  };
  const keeps = (write: TraceEvent, which: (byte: number) => boolean): Value => {
    const kept = runsOf(bytesOf(write).filter(which)).map((run) => {
      const old = replaced(write, run);
      return old ? eq(old, part(write, run)) : constant(1, 0);
    });
    // x86's compare-and-swap writes when it fails too, and only its own iteration's guards say what.
    return or(all(kept), not(all(trace.repeated.get(write) ?? [])));
  };

  const memory = memoryOf(sides);
  const given = [...trace.invariants];
  const accesses = accessesOf(trace);
  for (const event of accesses) {
    for (const run of runsOf(bytesOf(event).filter(isPrivate))) {
      if (event.kind === "write") memory.store(run.address, part(event, run));
      else given.push(eq(part(event, run), memory.load(run.address, run.size)));
    }
  }
  const writes = accesses.filter(({ kind }) => kind === "write");
  const isHarmless = all(writes.map((write) => keeps(write, (byte) => trace.repeated.has(write) || !owned.has(byte))));
  if (trace.ending === "retry") return and(all(given), not(isHarmless));

  const contents = runsOf(writtenBytes([trace, ...sides.source]).filter(isPrivate)).map(({ address, size }) => ({
    address,
    value: memory.load(address, size),
  }));
  if (!location) return and(all(given), not(and(isHarmless, isAllowed(sides, trace.results, contents))));
  const { address, size } = location;
  const unseen = inputs.named(`unseen ${address}`, 8 * size);
  const standsFor = (event: TraceEvent | undefined): Value => {
    const value = event ? part(event, location) : unseen;
    const old = event?.kind === "write" ? (replaced(event, location) ?? unseen) : value;
    return all([
      ...writes.map((other) => keeps(other, (byte) => other !== event && isContended(byte))),
      isAllowed(sides, trace.results, [...contents, { address, value }], { address, value: old }),
    ]);
  };
  const candidates = accesses.filter((event) => event.address <= address && endOf(event) >= address + size);
  return and(
    all(given),
    not(and(isHarmless, any((onlyLast ? [candidates.at(-1)] : [...candidates, undefined]).map(standsFor)))),
  );
}
