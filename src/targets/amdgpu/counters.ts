/**
 * A thread's outstanding memory operations. They are kept in registers, so that a loop's turns can be compared.
 * Accesses to a thread's own memory leave no event, but they count here as they do in the hardware.
 */
import { Pair } from "../../semantics/program/event.js";
import type { Thread } from "../../semantics/program/thread.js";
import { constant } from "../../semantics/values/value.js";
import { notModelled } from "../../syntax/diagnostic.js";
import type { Counter, FenceDetail } from "./events.js";
import { firstQueue, type Halves, nameOfRegister } from "./registers.js";

/** Scalar loads count on lgkmcnt too, but finish in any order, so only a wait for zero covers them. */
type Queue = Counter | "scalar";
/** The first three hold operations that write registers. */
const queues: Readonly<Record<Queue, number>> = {
  vmcnt: 0,
  loadcnt: 0,
  lgkmcnt: 1,
  dscnt: 1,
  scalar: 2,
  kmcnt: 2,
  vscnt: 3,
  storecnt: 3,
};

/** The halves that an operation will write, and the number of its events. */
export interface Outstanding extends Halves {
  readonly events: number;
}

const entryBits = 24n;
const mostEntries = 256;
const empty = constant(Number(entryBits) * mostEntries, 0);

/** The oldest comes first. */
function entriesOf(thread: Thread, queue: number): Outstanding[] {
  const entries: Outstanding[] = [];
  for (let rest = thread.get(firstQueue + queue).bits ?? 0n; rest !== 0n; rest >>= entryBits) {
    const word = Number(rest & 0xffffffn);
    entries.push({ first: word & 0x3ff, count: (word >> 10) & 0x3f, events: (word >> 16) & 0x7f });
  }
  return entries;
}

function setEntries(thread: Thread, queue: number, entries: readonly Outstanding[]): void {
  // Nothing waits for the oldest entries if they have no event and no register.
  const start = entries.findIndex(({ count, events }) => count + events > 0);
  const kept = start < 0 ? [] : entries.slice(start);
  if (kept.length > mostEntries) throw notModelled(`more than ${mostEntries} outstanding memory operations`);
  const pack = (bits: bigint, { first, count, events }: Outstanding): bigint =>
    (bits << entryBits) | BigInt(first | (count << 10) | (events << 16) | (1 << 23));
  thread.set(firstQueue + queue, start < 0 ? empty : constant(empty.width, kept.reduceRight(pack, 0n)));
}

export function clearCounters(thread: Thread): void {
  for (let index = 0; index < 4; index++) thread.set(firstQueue + index, empty);
}

export function issue(thread: Thread, queue: Queue, operation: Outstanding): void {
  setEntries(thread, queues[queue], [...entriesOf(thread, queues[queue]), operation]);
}

export function requireSettled(thread: Thread, { first, count }: Halves): void {
  for (let index = 0; index < 3; index++) {
    if (thread.get(firstQueue + index).bits === 0n) continue;
    if (entriesOf(thread, index).some((entry) => entry.first < first + count && first < entry.first + entry.count)) {
      thread.trap(`it uses ${nameOfRegister(first >> 1)} before an s_waitcnt covers its load`);
    }
  }
}

function sharesWavefront({ index, executable: { placement = [] } }: Thread): boolean {
  return placement.some(({ wavefront }, other) => other !== index && wavefront === placement[index]?.wavefront);
}

export function fence(thread: Thread, name: string, detail: FenceDetail): void {
  thread.fence({ name, orders: Pair.none }, 0, detail);
}

const eventsIn = (entries: readonly Outstanding[]): number => entries.reduce((sum, { events }) => sum + events, 0);

/** A wait that can cover no event of any thread leaves none itself. */
export function wait(thread: Thread, limits: readonly (readonly [Counter, number])[]): void {
  const remaining: Partial<Record<Counter, number>> = {};
  for (const [counter, limit] of limits) {
    if (counter === "kmcnt" && limit > 0) continue;
    const entries = entriesOf(thread, queues[counter]);
    const retired = entries.splice(0, Math.max(0, entries.length - limit));
    if (retired.length > 0) setEntries(thread, queues[counter], entries);
    if (counter === "lgkmcnt" && limit === 0) {
      retired.push(...entriesOf(thread, queues.scalar));
      setEntries(thread, queues.scalar, []);
    }
    const coversOthers = entries.length === limit && sharesWavefront(thread);
    if (eventsIn(retired) > 0 || coversOthers) remaining[counter] = eventsIn(entries);
  }
  if (Object.keys(remaining).length > 0) fence(thread, "s_waitcnt", { kind: "wait", remaining });
}
