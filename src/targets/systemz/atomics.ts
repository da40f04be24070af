/** The interlocked updates of z/Architecture, and its quadword accesses. */
import { Annotation } from "../../semantics/program/event.js";
import type { Thread } from "../../semantics/program/thread.js";
import { add, and, eq, not, or, sext, signBit, xor } from "../../semantics/values/integer.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { aligned, compareAndSwap, isAligned, load, resolved, store, update } from "../loader/access.js";
import {
  type Binary,
  type Family,
  family,
  type Line,
  mapped,
  move,
  type Run,
  type Source,
  type Unary,
} from "../loader/decoder.js";
import { immediate } from "../loader/symbols.js";
import { byZero, type Code, no, ofSum, setCode } from "./condition-code.js";
import { address, general, type Place, pair } from "./registers.js";

export const bitwise: Readonly<Record<string, Binary>> = { n: and, o: or, x: xor };

const interlocked = (thread: Thread, at: Value, size: number, change: Unary): Value =>
  update(thread, aligned(thread, at, size), size, Annotation.atomic, Annotation.atomic, change);

const codeOf = (name: string, a: Value, b: Value): Code =>
  bitwise[name] ? byZero(bitwise[name](a, b)) : ofSum(a, b, no, name === "al");

/** One that fails stores nothing, but still serializes. */
function swapIfEqual(line: Line, compared: Place, replacement: Place): Run {
  const place = address(line, 2);
  return (thread) => {
    const [wanted, value] = [compared.get(thread), replacement.get(thread)];
    const at = aligned(thread, place(thread), wanted.width / 8);
    const old = compareAndSwap(thread, at, wanted, value, Annotation.atomic, Annotation.atomic);
    compared.set(thread, old);
    setCode(thread, () => [eq(old, wanted), not(eq(old, wanted))]);
  };
}

/** `asi`, `ni` and their kin are interlocked only with a facility, and if aligned. On a thread's own stack that is moot. */
function withImmediate(line: Line, name: string, operand: Source, size: number, facility: string): Run {
  const [place, operation] = [address(line, 0), bitwise[name] ?? add];
  const hasFacility = line.processor.features.has(facility);
  return (thread) => {
    const [at, value] = [resolved(thread, place(thread)), operand(thread)];
    const isInterlocked = hasFacility && isAligned(at, size) && !thread.isLocal(Number(at.bits), size);
    const old = isInterlocked
      ? interlocked(thread, at, size, (read) => operation(read, value))
      : load(thread, at, size);
    if (!isInterlocked) store(thread, at, operation(old, value));
    setCode(thread, () => codeOf(name, old, value));
  };
}

export const atomics: readonly Family[] = [
  family(/^cs(?:y|(g))?$/, (line, isWide) =>
    swapIfEqual(line, general(line, 0, isWide ? 64 : 32), general(line, 1, isWide ? 64 : 32)),
  ),
  family(/^cds(?:y|(g))?$/, (line, isWide) =>
    swapIfEqual(line, pair(line, 0, isWide ? 64 : 32), pair(line, 1, isWide ? 64 : 32)),
  ),
  family(/^la(al?|[nox])(g?)$/, (line, name, isWide) => {
    const width = isWide ? 64 : 32;
    const [result, operand, place] = [general(line, 0, width), general(line, 1, width), address(line, 2)];
    return (thread) => {
      const value = operand.get(thread);
      const old = interlocked(thread, place(thread), width / 8, (read) => (bitwise[name] ?? add)(read, value));
      result.set(thread, old);
      setCode(thread, () => codeOf(name, old, value));
    };
  }),
  family(/^(al?)(g?)si$/, (line, name, isWide) => {
    const operand = mapped(immediate(line.operand(1), 8), (byte) => sext(byte, isWide ? 64 : 32));
    return withImmediate(line, name, operand, isWide ? 8 : 4, "interlocked-access1");
  }),
  family(/^([nox])iy?$/, (line, name) =>
    withImmediate(line, name, immediate(line.operand(1), 8), 1, "interlocked-access2"),
  ),
  family(/^ts$/, (line) => {
    const place = address(line, 0);
    return (thread) => {
      const bit = signBit(interlocked(thread, place(thread), 1, () => constant(8, 0xff)));
      setCode(thread, () => [not(bit), bit]);
    };
  }),
  family(/^(l|st)pq$/, (line, direction) => {
    const [registers, place] = [pair(line, 0, 64), address(line, 1)];
    if (direction === "l") return move(registers.set, (thread) => thread.read(aligned(thread, place(thread), 16), 16));
    return move((thread, value) => thread.write(aligned(thread, place(thread), 16), value), registers.get);
  }),
];
