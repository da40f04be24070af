/**
 * The x87 stack, as i686 uses it for 64-bit atomic moves and for floating-point results.
 *
 * A register holds what was loaded, exactly: a float, a double, or an integer, which is told apart by its width.
 * Arithmetic is done on doubles, not with the 64-bit significand of the hardware.
 */

import type { Thread } from "../../semantics/program/thread.js";
import { floatAbsolute, floatNegate, intToFloat } from "../../semantics/values/float.js";
import { extract, resize, resizeSigned, sext, trunc } from "../../semantics/values/integer.js";
import { formatOfWidth } from "../../semantics/values/updates.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { notModelled } from "../../syntax/diagnostic.js";
import { plus } from "../loader/access.js";
import { floating, resizeFloat } from "../loader/arithmetic.js";
import {
  compute,
  entryOf,
  expected,
  type Family,
  family,
  fixed,
  mapped,
  move,
  type Run,
  type Source,
  tabled,
} from "../loader/decoder.js";
import { conditionNamed } from "./flags.js";
import { setFlagsByComparison, truncateToInteger } from "./floating-point.js";
import { readMemory, writeMemory, type X86Line } from "./line.js";
import { firstX87, x87Control, x87Depth } from "./registers.js";

const integerWidth = 65;
const registerCount = 8;
const defaultControl = constant(16, 0x37f);

/** Both registers start as 64 bits of garbage. */
const stateOf = (thread: Thread, register: number, initial: Value): Value =>
  thread.get(register).width === initial.width ? thread.get(register) : initial;
const depthOf = (thread: Thread): number => Number(stateOf(thread, x87Depth, constant(8, 0)).bits);

function slot(thread: Thread, index: number): number {
  const position = depthOf(thread) - 1 - index;
  return position >= 0 ? firstX87 + position : thread.trap("the x87 stack underflows");
}

export function pushFloat(thread: Thread, value: Value): void {
  const depth = depthOf(thread);
  if (depth === registerCount) thread.trap("the x87 stack overflows");
  thread.set(firstX87 + depth, value);
  thread.set(x87Depth, constant(8, depth + 1));
}

const stacked =
  (index: number): Source =>
  (thread) =>
    thread.get(slot(thread, index));
const top = stacked(0);

function thenPop(run: Run, pops: unknown): Run {
  if (!pops) return run;
  return (thread) => {
    run(thread);
    thread.set(x87Depth, constant(8, slot(thread, 0) - firstX87));
  };
}

const asFloat = (value: Value, width = 64): Value =>
  value.width === integerWidth ? intToFloat(value, true, formatOfWidth(width)) : resizeFloat(value, width);

function stackIndex(text: string): number | undefined {
  const match = /^%?st(?:\(([0-7])\))?$/i.exec(text);
  return match ? Number(match[1] ?? 0) : undefined;
}

const indexAt = (line: X86Line, index: number): number =>
  stackIndex(line.operand(index)) ?? expected("an x87 register", line.operand(index));

function widthOf(line: X86Line, suffix: string, isInteger: string): number {
  const width =
    entryOf(isInteger ? { s: 16, l: 32, ll: 64, q: 64 } : { s: 32, l: 64, t: 80 }, suffix) ?? line.memory(0).width;
  if (width === 32 || width === 64 || (width === 16 && isInteger)) return width;
  throw notModelled(`${line.mnemonic} on ${width ?? "an unstated number of"} bits`);
}

function operandOf(line: X86Line, suffix: string, isInteger: string): Source {
  if (stackIndex(line.peek(0)) !== undefined) return stacked(indexAt(line, 0));
  const source = line.source(0, widthOf(line, suffix, isInteger));
  return isInteger ? mapped(source, (value) => sext(value, integerWidth)) : source;
}

function arithmetic(line: X86Line, isInteger: string, name: string, reversed: string, suffix: string): Run {
  const pops = suffix === "p";
  const result = line.count === 2 || (pops && line.count === 1) ? indexAt(line, 0) : pops ? 1 : 0;
  const other = line.count === 2 ? stacked(indexAt(line, 1)) : pops ? top : operandOf(line, suffix, isInteger);
  // AT&T syntax swaps the names of the reversed and plain forms where the result is not on top.
  const isReversed = (reversed !== "") !== (!line.isIntel && result !== 0);
  const operation = floating(`f${name}` as "fadd");
  const run = compute(
    (thread, value) => thread.set(slot(thread, result), value),
    (a, b) => (isReversed ? operation(asFloat(b), asFloat(a)) : operation(asFloat(a), asFloat(b))),
    stacked(result),
    other,
  );
  return thenPop(run, pops);
}

function storeInteger(line: X86Line, truncates: string, pops: string, suffix: string): Run {
  const width = widthOf(line, suffix, "i");
  const sink = line.sink(0, width);
  return thenPop((thread) => {
    const value = top(thread);
    if (value.width === integerWidth) return sink(thread, trunc(value, width));
    const rounding = truncates ? 3n : thread.resolve(extract(stateOf(thread, x87Control, defaultControl), 10, 2));
    if (rounding !== 3n) throw notModelled("an x87 conversion that does not round towards zero");
    sink(thread, truncateToInteger(value, width));
  }, pops);
}

/**
 * Compilers spill a register as ten bytes and load it again. The bytes here are the register's own contents, marked
 * with an exponent far beyond those of a double, so that a real `long double` is refused.
 */
const spillMark = 0x7f00;

function spillOrReload(line: X86Line, direction: string, suffix: string): Run | undefined {
  if (!suffix && (stackIndex(line.peek(0)) !== undefined || line.at(0).width !== 80)) return undefined;
  const { address } = line.memory(0);
  if (direction === "stp") {
    return thenPop((thread) => {
      const value = top(thread);
      writeMemory(thread, address(thread), resize(value, 64));
      writeMemory(thread, plus(address(thread), 8), constant(16, spillMark + value.width));
    }, true);
  }
  return (thread) => {
    const width = Number(thread.resolve(readMemory(thread, plus(address(thread), 8), 2))) - spillMark;
    if (![32, 64, integerWidth].includes(width)) throw notModelled("an 80-bit floating-point number");
    pushFloat(thread, resizeSigned(readMemory(thread, address(thread), 8), width));
  };
}

export const x87: readonly Family<X86Line>[] = [
  family(/^f(ld|stp)(t?)$/, spillOrReload),
  family(/^f(i?)ld(ll|[slqt]?)$/, (line: X86Line, isInteger, suffix) =>
    move(pushFloat, operandOf(line, suffix, isInteger)),
  ),
  tabled({ fldz: 0, fld1: 1 }, (_, value) => move(pushFloat, fixed(constant(integerWidth, value)))),
  family(/^fist(t(?=p))?(p?)(ll|[slq]?)$/, storeInteger),
  family(/^fst(p?)([slt]?)$/, (line: X86Line, pops, suffix) => {
    if (stackIndex(line.peek(0)) !== undefined) {
      const index = indexAt(line, 0);
      return thenPop((thread) => thread.set(slot(thread, index), top(thread)), pops);
    }
    const width = widthOf(line, suffix, "");
    return thenPop(
      compute(line.sink(0, width), (value) => asFloat(value, width), top),
      pops,
    );
  }),
  family(/^f(i?)(add|sub|mul|div)(r?)([psl]?)$/, arithmetic),
  tabled(
    { fchs: floatNegate, fabs: floatAbsolute },
    (_, operation) => (thread) => thread.set(slot(thread, 0), operation(asFloat(top(thread)))),
  ),
  family(/^fxch$/, (line: X86Line) => {
    const index = line.count > 0 ? indexAt(line, 0) : 1;
    return (thread) => {
      const other = stacked(index)(thread);
      thread.set(slot(thread, index), top(thread));
      thread.set(slot(thread, 0), other);
    };
  }),
  family(/^fu?com(?:i|(ip|pi))$/, (line: X86Line, pops) => {
    const other = stacked(indexAt(line, Math.max(0, line.count - 1)));
    return thenPop((thread) => setFlagsByComparison(thread, asFloat(top(thread)), asFloat(other(thread))), pops);
  }),
  family(/^fcmov(n?(?:be?|e|u))$/, (line: X86Line, name) => {
    const [condition, other] = [
      conditionNamed(name.replace("u", "p")),
      stacked(indexAt(line, Math.max(0, line.count - 1))),
    ];
    return condition && ((thread) => thread.decide(condition(thread)) && thread.set(slot(thread, 0), other(thread)));
  }),
  family(/^fnstcw$/, (line: X86Line) =>
    move(line.sink(0, 16), (thread) => stateOf(thread, x87Control, defaultControl)),
  ),
  family(/^fldcw$/, (line: X86Line) => move((thread, value) => thread.set(x87Control, value), line.source(0, 16))),
];
