/** AArch64's exclusives, and the atomics of LSE, LSE128 and LSFE. */

import { Annotation } from "../../semantics/program/event.js";
import { type FloatOperator, floatBinary } from "../../semantics/values/float.js";
import { add, eq, or, smax, smin, trunc, umax, umin, xor, zext } from "../../semantics/values/integer.js";
import { formatOfWidth } from "../../semantics/values/updates.js";
import { constant, independent, picked, type Value } from "../../semantics/values/value.js";
import { acquireIf, aligned, joined, partAt, releaseIf, storeConditional, update } from "../loader/access.js";
import { andNot } from "../loader/arithmetic.js";
import {
  type Binary,
  expected,
  type Family,
  family,
  type Line,
  type Run,
  type Sink,
  type Source,
} from "../loader/decoder.js";
import { unpredictableIf } from "../loader/unpredictable.js";
import { accessSize, atomicAddress } from "./loads-stores.js";
import { baseAddress, baseOf, requireTwoResults } from "./operands.js";
import { float, general, type Register, zeroRegister } from "./registers.js";

/** What an atomic transfers: the low bytes of a register, or a pair of registers in the order of memory. */
interface Data {
  readonly size: number;
  readonly get: Source;
  readonly set: Sink;
  readonly isZeroRegister: boolean;
}

function single(data: Register, suffix = ""): Data {
  const size = accessSize(data, suffix);
  return {
    size,
    get: (thread) => trunc(data.get(thread), 8 * size),
    set: (thread, value) => data.set(thread, zext(value, data.width)),
    isZeroRegister: data.number === zeroRegister,
  };
}

function pair(line: Line, index: number): Data {
  const first = general(line.operand(index));
  const second = general(line.operand(index + 1), first.width);
  const half = first.width / 8;
  return {
    size: 2 * half,
    get: (thread) => joined(thread, first.get(thread), second.get(thread)),
    set: (thread, value) => {
      first.set(thread, partAt(thread, value, 0, half));
      second.set(thread, partAt(thread, value, half, half));
    },
    isZeroRegister: false,
  };
}

/** `casp` encodes only the first register of each pair. That after x30 is the zero register. */
function evenPair(line: Line, index: number): Data {
  const [first, second] = [index, index + 1].map((operand) => general(line.operand(operand)).number);
  const isPair = first % 2 === 0 && second === (first === 30 ? zeroRegister : first + 1);
  return isPair
    ? pair(line, index)
    : expected("an even register and the next", `${line.peek(index)}, ${line.peek(index + 1)}`);
}

function ofSize(data: Data, size: number): Data {
  return data.size === size ? data : expected(`registers for ${size} bytes`, `${data.size} bytes`);
}

/** With the zero register as its result, a read is no acquire, and DMB LD does not order it. */
const readMarks = (result: Data | undefined, acquire: string): number =>
  !result || result.isZeroRegister ? Annotation.noReturn : acquireIf(acquire);

function readModifyWrite(
  line: Line,
  operation: Binary,
  operand: Data,
  result: Data | undefined,
  acquire: string,
  release: string,
): Run {
  const place = baseAddress(line);
  const { size } = operand;
  if (result) ofSize(result, size);
  return (thread) => {
    const value = operand.get(thread);
    const at = atomicAddress(thread, line.processor, place(thread), size);
    const old = update(thread, at, size, readMarks(result, acquire), releaseIf(release), (read) =>
      operation(read, value),
    );
    result?.set(thread, old);
  };
}

/**
 * A failure may write the old value back or not. A success may take its result from memory or from the register that
 * it compared, and then depends on memory only by a pick.
 */
function compareAndSwap(line: Line, compared: Data, replacement: Data, acquire: string, release: string): Run {
  const place = baseAddress(line);
  const { size } = ofSize(replacement, compared.size);
  return (thread) => {
    const [wanted, value] = [compared.get(thread), replacement.get(thread)];
    const at = atomicAddress(thread, line.processor, place(thread), size);
    // Where the compared register depends on nothing, the result from memory only adds order.
    const isIndependent = wanted.dependencies === 0n && wanted.pick === 0n;
    const path = (isIndependent ? 1 : 0) + thread.choose(isIndependent ? 2 : 3);
    const succeeds = path < 2;
    const old = thread.read(at, size, readMarks(compared, acquire) | Annotation.update);
    const equal = eq(old, wanted);
    thread.assume(eq(equal, constant(1, succeeds ? 1 : 0)));
    if (succeeds) thread.writeBack(at, picked(value, equal), releaseIf(release) | Annotation.update);
    else thread.mayWriteBack(at, picked(independent(old), equal), Annotation.update);
    compared.set(thread, path === 1 ? picked(wanted, equal) : old);
  };
}

const operations: Readonly<Record<string, Binary>> = { add, clr: andNot, eor: xor, set: or, smax, smin, umax, umin };
const swap: Binary = (_, value) => value;
const floatOperations: Readonly<Record<string, FloatOperator>> = {
  add: "fadd",
  max: "fmaximum",
  min: "fminimum",
  maxnm: "fmax",
  minnm: "fmin",
};

function loadExclusive(line: Line, result: Data, acquire: string, pieces: number): Run {
  const place = baseAddress(line);
  return (thread) =>
    result.set(
      thread,
      thread.loadReserved(aligned(thread, place(thread), result.size), result.size, acquireIf(acquire), pieces),
    );
}

function storeExclusive(line: Line, data: Data, release: string): Run {
  const status = general(line.operand(0), 32);
  const place = baseAddress(line);
  const isData = line
    .from(1)
    .slice(0, -1)
    .some((name) => general(name).number === status.number);
  unpredictableIf(line, isData, "its status register is also its data");
  unpredictableIf(line, baseOf(line, line.count - 1) === status.number, "its status register is also its address");
  return (thread) => {
    const stored = storeConditional(thread, line, place(thread), data.get(thread), releaseIf(release));
    status.set(thread, constant(32, stored ? 0 : 1));
  };
}

/** Checks the number of operands of an instruction whose last one is its address. */
function withOperands(line: Line, count: number): Line {
  return line.count === count ? line : expected(`${count} operands`, line.from(0).join(", "));
}

const integer = (line: Line, index: number, suffix: string): Data => single(general(line.operand(index)), suffix);

export const atomics: readonly Family[] = [
  family(/^ld(a?)xr([bh]?)$/, (line, acquire, size) =>
    loadExclusive(withOperands(line, 2), integer(line, 0, size), acquire, 1),
  ),
  family(/^st(l?)xr([bh]?)$/, (line, release, size) =>
    storeExclusive(withOperands(line, 3), integer(line, 1, size), release),
  ),
  family(/^ld(a?)xp$/, (line, acquire) => {
    const result = pair(line, 0);
    requireTwoResults(line);
    // Sixteen bytes are read atomically only if the store-exclusive succeeds. herd7 never tears them.
    return loadExclusive(withOperands(line, 3), result, acquire, result.size === 16 && !line.processor.litmus ? 2 : 1);
  }),
  family(/^st(l?)xp$/, (line, release) => storeExclusive(withOperands(line, 4), pair(line, 1), release)),
  family(/^clrex$/, (line) => {
    line.optional(0);
    return (thread) => thread.clearReservation();
  }),
  family(/^(?:ld(add|clr|eor|set|[su]max|[su]min)|swp)(a?)(l?)([bh]?)$/, (line, name, acquire, release, size) =>
    readModifyWrite(
      withOperands(line, 3),
      operations[name] ?? swap,
      integer(line, 0, size),
      integer(line, 1, size),
      acquire,
      release,
    ),
  ),
  family(/^st(add|clr|eor|set|[su]max|[su]min)(l?)([bh]?)$/, (line, name, release, size) =>
    readModifyWrite(withOperands(line, 2), operations[name], integer(line, 0, size), undefined, "", release),
  ),
  family(/^(?:ld(clr|set)|swp)p(a?)(l?)$/, (line, name, acquire, release) => {
    const data = pair(line, 0);
    requireTwoResults(line);
    for (const text of [line.operand(0), line.operand(1)])
      if (general(text, 64).number === zeroRegister) expected("a register other than xzr", text);
    return readModifyWrite(withOperands(line, 3), operations[name] ?? swap, data, data, acquire, release);
  }),
  family(/^(ld|st)(b?)f(add|maxnm|minnm|max|min)(a?)(l?)$/, (line, kind, isBrain, name, acquire, release) => {
    const operand = float(line.operand(0), isBrain ? 16 : undefined);
    const format = isBrain ? "bfloat" : formatOfWidth(operand.width);
    const result = kind === "ld" ? single(float(line.operand(1))) : undefined;
    const operation = (old: Value, value: Value): Value => floatBinary(floatOperations[name], format, old, value);
    return readModifyWrite(withOperands(line, result ? 3 : 2), operation, single(operand), result, acquire, release);
  }),
  family(/^cas(a?)(l?)([bh]?)$/, (line, acquire, release, size) =>
    compareAndSwap(withOperands(line, 3), integer(line, 0, size), integer(line, 1, size), acquire, release),
  ),
  family(/^casp(a?)(l?)$/, (line, acquire, release) =>
    compareAndSwap(withOperands(line, 5), evenPair(line, 0), evenPair(line, 2), acquire, release),
  ),
];
