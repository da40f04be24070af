/** How each kind of memory instruction forms its address, and where that lies in the plan of memory. */
import { heapSize, isWorkgroupMemory, Plan, threadBase, workgroupBase } from "../../semantics/program/image.js";
import type { Thread } from "../../semantics/program/thread.js";
import { add, sext, trunc, zext } from "../../semantics/values/integer.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { fixed, type Source } from "../loader/decoder.js";
import { apertures, type GpuLine, readHalves } from "./operands.js";
import { m0 } from "./registers.js";

/** An address of `Plan`, for an access of this many bytes. */
export type Address = (thread: Thread, size: number) => number;

export const isLds = (address: number): boolean => isWorkgroupMemory(address);

const numberIn = (thread: Thread, value: Value): number => Number(thread.resolve(value));

function inLds(thread: Thread, offset: number, size: number): number {
  if (offset + size > Plan.workgroupSize) thread.trap(`it accesses 0x${offset.toString(16)}, which is not in LDS`);
  return workgroupBase(thread.executable.placement?.[thread.index]?.workgroup ?? 0) + offset;
}

/** Private memory starts at zero and grows upwards, in the part of a thread's memory that is for its stack. */
function inPrivate(thread: Thread, offset: number, size: number): number {
  if (offset + size > heapSize) thread.trap(`it accesses 0x${offset.toString(16)}, which is not in private memory`);
  return threadBase(thread.index) + 2 * heapSize + offset;
}

export function ldsAddress(line: GpuLine, index: number, offset: number): Address {
  const base = line.source(index, 32);
  const { generation } = line.chip;
  return (thread, size) => {
    const start = numberIn(thread, base(thread));
    // GFX6 checks the bounds before it adds the offset.
    const at = generation === 6 ? start + offset : (start + offset) >>> 0;
    if (generation < 9 && at + size > numberIn(thread, thread.get(m0)))
      thread.trap("it accesses LDS past the limit in m0");
    return inLds(thread, at, size);
  };
}

const isOff = (line: GpuLine, index: number): boolean => line.operand(index).toLowerCase() === "off";
const optional = (line: GpuLine, index: number): Source =>
  isOff(line, index) ? fixed(constant(32, 0)) : line.source(index, 32);

function signedOffset(line: GpuLine, isSigned = true): number {
  const { generation } = line.chip;
  const limit = generation < 9 ? 1 : generation === 10 ? 2048 : generation === 12 ? 1 << 23 : 4096;
  return line.offset("offset", isSigned || generation === 12 ? -limit : 0, limit - 1);
}

/** `vector` is the place of the vector address among the operands, and `scalar` that of the first scalar one. */
type Form = (line: GpuLine, vector: number, scalar: number) => Address;

const flat: Form = (line, vector) => {
  const [base, offset] = [line.source(vector, 64), constant(64, signedOffset(line, false))];
  return (thread, size) => {
    const address = thread.resolve(add(base(thread), offset));
    const [high, low] = [address >> 32n, Number(address & 0xffff_ffffn)];
    if (high === apertures.shared) return inLds(thread, low, size);
    return high === apertures.private ? inPrivate(thread, low, size) : Number(address);
  };
};

const global: Form = (line, vector, scalar) => {
  const offset = constant(64, signedOffset(line));
  const parts = isOff(line, scalar) ? [line.source(vector, 64)] : [line.source(scalar, 64), line.source(vector, 32)];
  return (thread) =>
    numberIn(
      thread,
      parts.reduce((sum, part) => add(sum, zext(part(thread), 64)), offset),
    );
};

const scratch: Form = (line, vector, scalar) => {
  const [offset, a, b] = [constant(32, signedOffset(line)), optional(line, vector), optional(line, scalar)];
  return (thread, size) => inPrivate(thread, numberIn(thread, add(add(a(thread), b(thread)), offset)), size);
};

/** ADD_TID_ENABLE in the last word of a descriptor: the buffer is private memory, interleaved by lane. */
export const privateBuffer = 1n << 23n;

const buffer: Form = (line, vector, scalar) => {
  const width = line.flag("addr64") ? 64 : line.flag("offen") ? 32 : 0;
  const index = width > 0 || !isOff(line, vector) ? line.source(vector, width || 32) : fixed(constant(32, 0));
  const { first } = line.halves(scalar, 128);
  const [waveOffset, offset] = [
    line.source(scalar + 1, 32),
    line.offset("offset", 0, line.chip.generation === 12 ? (1 << 23) - 1 : 4095),
  ];
  return (thread, size) => {
    if ((readHalves(thread, { first: first + 6, count: 2 }).bits ?? 0n) & privateBuffer) {
      const start = numberIn(thread, waveOffset(thread)) / line.chip.lanes;
      return inPrivate(
        thread,
        start + offset + Number(BigInt.asIntN(32, thread.resolve(sext(index(thread), 64)))),
        size,
      );
    }
    const base = readHalves(thread, { first, count: 4 });
    const sum = add(add(base, zext(index(thread), 64)), add(zext(waveOffset(thread), 64), constant(64, offset)));
    // An address has 48 bits, so a descriptor's base can serve as a negative offset.
    return numberIn(thread, trunc(sum, 48));
  };
};

export const forms: Readonly<Record<string, Form>> = { flat, global, scratch, buffer };

/** GFX6 and GFX7 count an immediate offset in words. */
export function scalarAddress(line: GpuLine): Address {
  const [base, offset] = [line.source(1, 64), line.source(2, 32)];
  const scale = line.chip.generation < 8 && /^\d/.test(line.operand(2)) ? 4 : 1;
  const extra = line.offset("offset", -(1 << 23), 1 << 23);
  return (thread) => numberIn(thread, base(thread)) + scale * (numberIn(thread, offset(thread)) | 0) + extra;
}
