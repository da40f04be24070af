/**
 * Symbolic bit-vectors: what a register holds while a thread runs alone.
 *
 * A value is an expression over the thread's reads. Constants fold, but the dependencies stay:
 * masks decide order, and values are computed when they can be.
 */

import type { FloatFormat } from "../../syntax/ir.js";

/** A pure function of up to three unsigned operands. Its result is cut to the value's width. */
export interface Operator {
  readonly name: string;
  /** `width` is that of the first operand. */
  readonly compute: (a: bigint, b: bigint, c: bigint, width: number) => bigint;
  /** Where its operands are floats, their format. Which NaN an operand is then makes no difference. */
  readonly takes?: FloatFormat;
  /** It gives its first operand, and the second says what of that is left open. */
  readonly opens?: "unspecified" | "undef" | "poison";
}

/** Masks have one bit for each event of the thread's path. */
export class Value {
  constructor(
    readonly width: number,
    /** The unsigned value, where it is a constant. */
    readonly bits: bigint | undefined,
    readonly operator: Operator | undefined,
    readonly operands: readonly Value[],
    /** The event whose result this is, or -1. */
    readonly read: number,
    /** The reads that are needed to compute it. */
    readonly needs: bigint,
    /** The accesses that it depends on syntactically. */
    readonly dependencies: bigint,
    /** The accesses that only chose between its alternatives (AArch64's pick dependencies). */
    readonly pick: bigint,
    /** Whether `undef` or poison can be part of it. */
    readonly mayBeUndefined: boolean,
    /** The back-off counter that it derives from, whose value is forgotten. */
    readonly counter: string | undefined,
    /** Whether it has a dependency or a pick. Most values have neither, and this spares them the arithmetic on masks. */
    readonly depends: boolean,
  ) {}
}

const none: readonly Value[] = [];
const lowBits = (width: number): bigint => (1n << BigInt(width)) - 1n;
const masks = Array.from({ length: 129 }, (_, width) => lowBits(width));

export const maskOf = (width: number): bigint => (width <= 128 ? masks[width] : lowBits(width));

function literal(width: number, bits: bigint): Value {
  return new Value(width, bits, undefined, none, -1, 0n, 0n, 0n, false, undefined, false);
}

/** Negative numbers wrap. */
export function constant(width: number, bits: bigint | number): Value {
  if (typeof bits === "bigint") return literal(width, bits & maskOf(width));
  return literal(width, bits >= 0 && width >= 53 ? BigInt(bits) : BigInt(bits) & maskOf(width));
}

/** What a register or slot holds when nothing defines it: no byte is zero, and no field looks extended. */
export function garbage(width: number): Value {
  return constant(width, 0xc3a5_96e1_b4d2_8779_a9cb_e58d_d6b7_9ea3n * (1n + (1n << 128n)));
}

export function resultOfRead(event: number, width: number, mayBeUndefined = false): Value {
  const bit = bitOf(event);
  return new Value(width, undefined, undefined, none, event, bit, bit, 0n, mayBeUndefined, undefined, true);
}

export function forgotten(width: number, counter: string): Value {
  return new Value(width, undefined, undefined, none, -1, 0n, 0n, 0n, false, counter, false);
}

export function withMasks(v: Value, dependencies: bigint, pick: bigint): Value {
  if (dependencies === v.dependencies && pick === v.pick) return v;
  return new Value(
    v.width,
    v.bits,
    v.operator,
    v.operands,
    v.read,
    v.needs,
    dependencies,
    pick,
    v.mayBeUndefined,
    v.counter,
    dependencies !== 0n || pick !== 0n,
  );
}

/** The same value, now also dependent on whatever `source` depends on. */
export const dependingOn = (value: Value, source: Value): Value =>
  !source.depends
    ? value
    : value.depends
      ? withMasks(value, value.dependencies | source.dependencies, value.pick | source.pick)
      : withMasks(value, source.dependencies, source.pick);

/** The same value, chosen by `condition`: a pick dependency, which is weaker than a dependency. */
export const picked = (value: Value, condition: Value): Value =>
  condition.depends
    ? withMasks(value, value.dependencies, value.pick | condition.dependencies | condition.pick)
    : value;

export const independent = (value: Value): Value => withMasks(value, 0n, 0n);

/** Applies any pure function. Define the operator once, so that equal expressions are seen to be equal. */
export function apply(operator: Operator, width: number, a: Value, b?: Value, c?: Value): Value {
  const second = b ?? a;
  const third = c ?? a;
  const opens = operator.opens !== undefined;
  const isConstant = a.bits !== undefined && second.bits !== undefined && third.bits !== undefined && !opens;
  const bits = isConstant ? operator.compute(a.bits, second.bits, third.bits, a.width) & maskOf(width) : undefined;
  let { needs, dependencies, pick, depends } = a;
  if (b && (b.depends || b.bits === undefined)) {
    needs |= b.needs;
    dependencies |= b.dependencies;
    pick |= b.pick;
    depends ||= b.depends;
  }
  if (c && (c.depends || c.bits === undefined)) {
    needs |= c.needs;
    dependencies |= c.dependencies;
    pick |= c.pick;
    depends ||= c.depends;
  }
  if (isConstant) return new Value(width, bits, undefined, none, -1, 0n, dependencies, pick, false, undefined, depends);
  const mayBeUndefined = opens || a.mayBeUndefined || second.mayBeUndefined || third.mayBeUndefined;
  const operands = c ? [a, second, c] : b ? [a, b] : [a];
  return new Value(
    width,
    undefined,
    operator,
    operands,
    -1,
    needs,
    dependencies,
    pick,
    mayBeUndefined,
    a.counter ?? second.counter ?? third.counter,
    depends,
  );
}

/** Its first operand, which is poison where the second is 1. */
const poisonOperator: Operator = { name: "poison-if", compute: (a) => a, opens: "poison" };
const undefOperator: Operator = { name: "undef-bits", compute: (a) => a, opens: "undef" };
const unspecifiedOperator: Operator = { name: "unspecified-bits", compute: (a) => a, opens: "unspecified" };
export const selectOperator: Operator = { name: "select", compute: (a, b, c) => (a ? b : c) };

export const poisonIf = (value: Value, condition: Value): Value =>
  condition.bits === 0n ? value : apply(poisonOperator, value.width, value, condition);

/** LLVM's `undef`. */
export const undefinedValue = (width: number): Value => withUndef(constant(width, 0), maskOf(width));

export const withUndef = (value: Value, mask: bigint): Value =>
  apply(undefOperator, value.width, value, constant(value.width, mask));

export const freezeOperator: Operator = { name: "freeze", compute: (a) => a };

/** The value with each open bit fixed as the run happens to have it. */
export function frozen(a: Value): Value {
  const { width, needs, dependencies, pick, counter, depends } = a;
  return new Value(width, undefined, freezeOperator, [a], -1, needs, dependencies, pick, false, counter, depends);
}

/** A value of which the target chooses the bits in `mask`, as it does the payload of a NaN. */
export const unspecifiedIn = (value: Value, mask: Value): Value =>
  mask.bits === 0n ? value : apply(unspecifiedOperator, value.width, value, mask);

const deepestComparison = 12;

/** Whether two values are the same expression, and so equal in every run. dependencies do not count. */
export function same(a: Value, b: Value, depth = deepestComparison): boolean {
  if (a === b) return true;
  if (a.width !== b.width || a.bits !== b.bits || a.read !== b.read || a.operator !== b.operator) return false;
  if (a.counter !== undefined || b.counter !== undefined) return false;
  if (a.operands === b.operands) return true;
  if (depth === 0 || a.needs !== b.needs) return false;
  const [x, y] = [a.operands, b.operands];
  let areSame = true;
  for (let i = 0; i < x.length && areSame; i++) areSame = same(x[i], y[i], depth - 1);
  return areSame || (commutative.has(a.operator?.name) && same(x[0], y[1], depth - 1) && same(x[1], y[0], depth - 1));
}

const commutative = new Set<string | undefined>(["eq", "and", "or", "xor", "add"]);

const depthBeforeSharing = 6;

/** Computes a value from the results of the reads that it needs. */
export function evaluate(value: Value, resultOf: (event: number) => bigint): bigint {
  return evaluateAt(value, resultOf, 0, undefined);
}

// An expression is a graph, and one that reuses its parts would take exponential time as a tree.
function evaluateAt(
  value: Value,
  resultOf: (event: number) => bigint,
  depth: number,
  seen?: Map<Value, bigint>,
): bigint {
  if (value.bits !== undefined) return value.bits;
  const { operator, operands } = value;
  if (operator === undefined) return resultOf(value.read);
  const known = seen?.get(value);
  if (known !== undefined) return known;
  const shared = seen ?? (depth >= depthBeforeSharing ? new Map<Value, bigint>() : undefined);
  const a = evaluateAt(operands[0], resultOf, depth + 1, shared);
  const b = operands.length > 1 ? evaluateAt(operands[1], resultOf, depth + 1, shared) : a;
  const c = operands.length > 2 ? evaluateAt(operands[2], resultOf, depth + 1, shared) : a;
  const result = operator.compute(a, b, c, operands[0].width) & maskOf(value.width);
  shared?.set(value, result);
  return result;
}

/** The indices of a mask's bits, in ascending order. */
export function indicesIn(mask: bigint): readonly number[] {
  const small = Number(mask);
  if (small >= smallMasks.length) return bitsIn(mask);
  smallMasks[small] ??= bitsIn(mask);
  return smallMasks[small];
}

const smallMasks = new Array<readonly number[]>(1 << 12);

function bitsIn(mask: bigint): number[] {
  const indices: number[] = [];
  for (let base = 0, rest = mask; rest !== 0n; base += 30, rest >>= 30n) {
    for (let word = Number(rest & 0x3fffffffn); word !== 0; word &= word - 1) {
      indices.push(base + 31 - Math.clz32(word & -word));
    }
  }
  return indices;
}

const bitMasks = masks.map((mask) => mask + 1n);

export const bitOf = (index: number): bigint => (index <= 128 ? bitMasks[index] : 1n << BigInt(index));
