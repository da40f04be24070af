/** The registers of one lane. A thread is lane 0 of its wavefront, so `exec` is 1 while it is active. */

import type { Thread } from "../../semantics/program/thread.js";
import { trunc } from "../../semantics/values/integer.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { entryOf } from "../loader/decoder.js";

/** Vector registers have their own numbers, and scalar ones follow by their encoding. */
const firstScalar = 256;
export const scalar = (index: number): number => firstScalar + index;
export const vcc = scalar(106);
export const m0 = scalar(124);
export const exec = scalar(126);
export const scc = scalar(128);
/** This and the next three hold the outstanding memory operations. */
export const firstQueue = scc + 1;

/** llc spills to the first accumulation registers of gfx90a and gfx942. The numbers from `registerCount` on have no room in a queue. */
const firstAccumulator = 400;
const registerCount = 512;
const files: Readonly<Record<string, readonly [first: number, count: number]>> = {
  v: [0, firstScalar],
  s: [firstScalar, 106],
  a: [firstAccumulator, registerCount - firstAccumulator],
};

/** Some 16-bit halves of registers in a row. Half `2r` is the low one of register `r`. */
export interface Halves {
  readonly first: number;
  readonly count: number;
}

const words = (register: number, count = 1): Halves => ({ first: 2 * register, count: 2 * count });

const named: Readonly<Record<string, Halves>> = {
  vcc: words(vcc, 2),
  vcc_lo: words(vcc),
  vcc_hi: words(vcc + 1),
  exec: words(exec, 2),
  exec_lo: words(exec),
  exec_hi: words(exec + 1),
  m0: words(m0),
  flat_scratch: words(scalar(108), 2),
  flat_scratch_lo: words(scalar(108)),
  flat_scratch_hi: words(scalar(109)),
};

export function findRegister(text: string): Halves | undefined {
  const name = text.toLowerCase();
  const [, file, single, half, low, high] = /^([vsa])(?:(\d+)(?:\.([lh]))?|\[(\d+)(?::(\d+))?\])$/.exec(name) ?? [];
  if (!file) return entryOf(named, name);
  const first = Number(single ?? low);
  const last = Number(high ?? first);
  const [start, count] = files[file];
  if (last < first || last - first >= 16 || last >= count) return undefined;
  const whole = words(start + first, last - first + 1);
  return half ? { first: whole.first + (half === "h" ? 1 : 0), count: 1 } : whole;
}

export function nameOfRegister(register: number): string {
  const file = register < firstScalar ? "v" : register < firstAccumulator ? "s" : "a";
  return `${file}${register - files[file][0]}`;
}

/** Where `exec` would depend on what the thread has read, the path forks, so it is always a constant. */
export function setRegister(thread: Thread, register: number, value: Value): void {
  if (value.bits !== undefined || (register !== exec && register !== exec + 1)) thread.set(register, value);
  else thread.set(register, constant(32, register === exec && thread.branch(trunc(value, 1)) ? 1 : 0));
}

export const isActive = (thread: Thread): boolean => ((thread.get(exec).bits ?? 0n) & 1n) === 1n;
export const isWholeWave = (thread: Thread): boolean => (thread.get(exec).bits ?? 0n) > 1n;

/**
 * llc spills scalar registers to the other lanes of a vector register, and that register to the stack. A bank holds
 * those lanes: a vector register's number, or `stackBank` of an address. Its lane 0 holds a mask of those in use.
 */
export const laneRegister = (bank: number, lane: number): number => 1024 + 64 * bank + lane;
export const stackBank = (address: number): number => registerCount + ((address >> 2) & 0xffff);

export function setLane(thread: Thread, bank: number, lane: number, value: Value): void {
  const used = thread.get(laneRegister(bank, 0)).bits ?? 0n;
  thread.set(laneRegister(bank, 0), constant(64, used | (1n << BigInt(lane))));
  thread.set(laneRegister(bank, lane), value);
}

export function copyOtherLanes(thread: Thread, to: number, from: number): void {
  const used = thread.get(laneRegister(from, 0)).bits ?? 0n;
  for (let lane = 1; used >> BigInt(lane) !== 0n; lane++) {
    if ((used >> BigInt(lane)) & 1n) setLane(thread, to, lane, thread.get(laneRegister(from, lane)));
  }
}

export const isLaneMask = (register: number): boolean => register >= laneRegister(0, 0) && register % 64 === 0;
