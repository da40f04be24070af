/** The vector unit, for one lane. An inactive lane computes nothing, and has a zero in any mask that is written. */
import * as float from "../../semantics/values/float.js";
import * as int from "../../semantics/values/integer.js";
import { formatOfWidth } from "../../semantics/values/updates.js";
import { apply, constant, type Operator, type Value } from "../../semantics/values/value.js";
import type { FloatPredicate } from "../../syntax/ir.js";
import {
  type Binary,
  entryOf,
  type Family,
  family,
  fixed,
  mapped,
  type Run,
  type Sink,
  type Source,
} from "../loader/decoder.js";
import { type GpuLine, readHalves, writeHalves } from "./operands.js";
import { copyOtherLanes, exec, findRegister, isActive, isWholeWave, laneRegister, setLane, vcc } from "./registers.js";
import { bitField, bitwise, comparisons, extremes, highProduct, searches, shifts } from "./scalar.js";

type Operation = (...operands: Value[]) => Value;

/** `widths` has the result's, and then each source's. */
function lanewise(line: GpuLine, widths: readonly number[], operation: Operation, isFloat = false): Run {
  const isMultiplyAdd = /^v_(mad|fma)_[iuf]16$/.test(line.mnemonic) && line.chip.generation === 9;
  const result = line.sink(0, widths[0], isMultiplyAdd || undefined);
  const sources = widths.slice(1).map((bits, position) => line.source(position + 1, bits, isFloat, position));
  return (thread) => {
    if (isActive(thread)) result(thread, operation(...sources.map((source) => source(thread))));
  };
}

const maskSink = (line: GpuLine, index: number): Sink => line.sink(index, line.chip.lanes);
const maskSource = (line: GpuLine, index: number): Source =>
  mapped(line.source(index, line.chip.lanes), (mask) => int.trunc(mask, 1));
const inactive = constant(1, 0);
const low24 = (a: Value, type: string, bits = 32): Value =>
  (type === "i" ? int.sext : int.zext)(int.trunc(a, 24), bits);

const permutation: Operator = {
  name: "perm",
  compute(bytes, selectors) {
    const byteFor = (selector: bigint): bigint => {
      if (selector < 8n) return (bytes >> (8n * selector)) & 0xffn;
      return (selector < 12n ? (bytes >> (16n * selector - 113n)) & 1n : selector > 12n) ? 0xffn : 0n;
    };
    return [0n, 8n, 16n, 24n].reduce((word, low) => word | (byteFor((selectors >> low) & 0xffn) << low), 0n);
  },
};

const scaling: Operator = {
  name: "ldexp",
  compute(a, power, _, width) {
    const format = formatOfWidth(width);
    // In two factors, each of which is a finite double.
    const exponent = Math.max(-2046, Math.min(2046, Number(BigInt.asIntN(32, power))));
    return float.bitsOfNumber(
      float.numberOfBits(a, format) * 2 ** (exponent >> 1) * 2 ** (exponent - (exponent >> 1)),
      format,
    );
  },
};

const fiveBits = (a: Value): Value => int.trunc(a, 5);

/** By their number of sources, all of 32 bits. */
const wordOperations: Readonly<Record<string, Operation>> = {
  bfrev_b32: (a) => int.reverseBits(a),
  ffbl_b32: (a) => searches.ff1(a),
  ctz_i32_b32: (a) => searches.ff1(a),
  ffbh_u32: (a) => searches.flbit(a),
  clz_i32_u32: (a) => searches.flbit(a),
  cvt_u32_u16: (a) => int.zext(int.trunc(a, 16), 32),
  bcnt_u32_b32: (a, b) => int.add(int.countOnes(a), b),
  // No lane lies below lane 0.
  mbcnt_lo_u32_b32: (_, b) => b,
  mbcnt_hi_u32_b32: (_, b) => b,
  mul_hi_u32: (a, b) => highProduct(a, b, false),
  mul_hi_i32: (a, b) => highProduct(a, b, true),
  bfe_u32: (a, offset, width) => bitField(a, fiveBits(offset), fiveBits(width), false),
  bfe_i32: (a, offset, width) => bitField(a, fiveBits(offset), fiveBits(width), true),
  bfi_b32: (mask, a, b) => int.or(int.and(mask, a), int.and(int.not(mask), b)),
  and_or_b32: (a, b, c) => int.or(int.and(a, b), c),
  or3_b32: (a, b, c) => int.or(int.or(a, b), c),
  xor3_b32: (a, b, c) => int.xor(int.xor(a, b), c),
  add3_u32: (a, b, c) => int.add(int.add(a, b), c),
  xad_u32: (a, b, c) => int.add(int.xor(a, b), c),
  lshl_or_b32: (a, b, c) => int.or(shifts.lshl(a, b), c),
  lshl_add_u32: (a, b, c) => int.add(shifts.lshl(a, b), c),
  add_lshl_u32: (a, b, c) => shifts.lshl(int.add(a, b), c),
  alignbit_b32: (a, b, c) => int.trunc(int.lshr(int.concat(a, b), fiveBits(c)), 32),
  perm_b32: (a, b, c) => apply(permutation, 32, int.concat(a, b), c),
};

function addition(line: GpuLine, name: string, form: string, isReversed: string, type: string, width: string): Run {
  const bits = Number(width);
  const hasCarryOut = line.count > 3;
  const result = line.sink(0, bits);
  const carryOut = hasCarryOut ? maskSink(line, 1) : undefined;
  const sources = [0, 1].map((position) => line.source(position + (hasCarryOut ? 2 : 1), bits, false, position));
  const [a, b] = isReversed ? sources.reverse() : sources;
  const carryIn = form || line.mnemonic.includes("_ci_") ? maskSource(line, 4) : fixed(inactive);
  const saturates = type === "u" && line.flag("clamp");
  const flip = name === "sub" ? int.not : (value: Value): Value => value;
  return (thread) => {
    if (!isActive(thread)) return carryOut?.(thread, inactive);
    const [left, right, carried] = [a(thread), b(thread), carryIn(thread)];
    const operation = name === "sub" ? int.sub : int.add;
    const sum = operation(operation(left, right), int.zext(carried, bits));
    const carry = flip(int.addWithCarry(left, flip(right), flip(carried)).carry);
    result(thread, saturates ? int.select(carry, constant(bits, name === "sub" ? 0 : -1), sum) : sum);
    return carryOut?.(thread, carry);
  };
}

const floatPredicates: Readonly<Record<string, FloatPredicate>> = {
  eq: "oeq",
  lg: "one",
  lt: "olt",
  le: "ole",
  gt: "ogt",
  ge: "oge",
  o: "ord",
  u: "uno",
  neq: "une",
  nlg: "ueq",
  nlt: "uge",
  nle: "ugt",
  ngt: "ule",
  nge: "ult",
};

function comparison(line: GpuLine, setsExec: string, name: string, type: string, width: string): Run | undefined {
  const bits = Number(width);
  const predicate = entryOf(floatPredicates, name);
  const floatTest: Binary | undefined =
    predicate && ((a, b) => float.floatCompare(predicate, formatOfWidth(bits), a, b));
  const test = type === "f" ? floatTest : entryOf(comparisons(type === "i"), name);
  if (!test) return undefined;
  const first = setsExec && line.count === 2 ? 0 : 1;
  const mask = first > 0 ? maskSink(line, 0) : undefined;
  const [a, b] = [0, 1].map((position) => line.source(first + position, bits, type === "f", position));
  return (thread) => {
    const holds = isActive(thread) ? test(a(thread), b(thread)) : inactive;
    mask?.(thread, holds);
    if (setsExec) writeHalves(thread, { first: 2 * exec, count: line.chip.lanes / 16 }, holds);
  };
}

function conversion(
  line: GpuLine,
  toType: string,
  toWidth: string,
  fromType: string,
  fromWidth: string,
): Run | undefined {
  const [to, from] = [Number(toWidth), Number(fromWidth)];
  if (toType !== "f" && fromType !== "f") return undefined;
  const convert = (a: Value): Value => {
    if (fromType !== "f") return float.intToFloat(a, fromType === "i", formatOfWidth(to));
    return toType === "f"
      ? float.floatConvert(formatOfWidth(from), formatOfWidth(to), a)
      : float.floatToInt(a, formatOfWidth(from), to, toType === "i");
  };
  return lanewise(line, [to, from], convert, fromType === "f");
}

const registerOf = (line: GpuLine, index: number): number => line.halves(index, 32).first / 2;

export const vectorFamilies: readonly Family<GpuLine>[] = [
  family(/^v_(?:mov|accvgpr_(?:read|write|mov))_b(16|32|64)$/, (line, bits) => {
    const run = lanewise(line, [+bits, +bits], (a) => a);
    const from = findRegister(line.peek(1));
    if (!from || bits !== "32") return run;
    const to = registerOf(line, 0);
    return (thread) => {
      run(thread);
      if (isWholeWave(thread)) copyOtherLanes(thread, to, from.first >> 1);
    };
  }),
  family(/^v_(add|sub)([cb]?)(rev)?(?:_nc|_co|_co_ci)?_([iu])(16|32)$/, addition),
  family(/^v_cmp(x?)_([a-z]+)_([iuf])(16|32|64)$/, comparison),
  family(/^v_(and|or|xor|xnor)_b(16|32)$/, (line, name, bits) => lanewise(line, [+bits, +bits, +bits], bitwise[name])),
  family(/^v_not_b(16|32)$/, (line, bits) => lanewise(line, [+bits, +bits], int.not)),
  family(/^v_(lshl|lshr|ashr)(rev)?_[bi](16|32|64)$/, (line, name, isReversed, bits) => {
    const count = Math.min(32, +bits);
    return isReversed
      ? lanewise(line, [+bits, count, +bits], (by, a) => shifts[name](a, by))
      : lanewise(line, [+bits, +bits, count], shifts[name]);
  }),
  family(/^v_(min|max)(3?)(_[iu])(16|32)$/, (line, name, three, type, bits) =>
    lanewise(line, Array(three ? 4 : 3).fill(+bits), (...operands) =>
      operands.reduce((a, b) => extremes[name + type](a, b)),
    ),
  ),
  family(/^v_cndmask_b(16|32)$/, (line, bits) => {
    const result = line.sink(0, +bits);
    const [ifClear, ifSet] = [0, 1].map((position) => line.source(position + 1, +bits, false, position));
    const mask: Source = line.count > 3 ? maskSource(line, 3) : (thread) => int.trunc(thread.get(vcc), 1);
    return (thread) => {
      if (isActive(thread)) result(thread, int.select(mask(thread), ifSet(thread), ifClear(thread)));
    };
  }),
  family(/^v_mul_lo_[iu](16|32)$/, (line, bits) => lanewise(line, [+bits, +bits, +bits], int.mul)),
  family(/^v_mul(_hi)?_([iu])32_[iu]24$/, (line, high, type) =>
    lanewise(line, [32, 32, 32], (a, b) =>
      int.extract(int.mul(low24(a, type, 64), low24(b, type, 64)), high ? 32 : 0, 32),
    ),
  ),
  family(/^v_mad_([iu])32_[iu]24$/, (line, type) =>
    lanewise(line, [32, 32, 32, 32], (a, b, c) => int.add(int.mul(low24(a, type), low24(b, type)), c)),
  ),
  family(/^v_mad(?:_legacy)?_[iu]16$/, (line) =>
    lanewise(line, [16, 16, 16, 16], (a, b, c) => int.add(int.mul(a, b), c)),
  ),
  family(/^v_mad(?:_co)?_([iu])64_[iu]32$/, (line, type) => {
    const [result, carryOut] = [line.sink(0, 64), maskSink(line, 1)];
    const sources = [line.source(2, 32), line.source(3, 32), line.source(4, 64)];
    return (thread) => {
      if (!isActive(thread)) return carryOut(thread, inactive);
      const [a, b, c] = sources.map((source) => (type === "i" ? int.sext : int.zext)(source(thread), 65));
      const sum = int.add(int.mul(a, b), c);
      result(thread, int.trunc(sum, 64));
      return carryOut(thread, int.signBit(sum));
    };
  }),
  family(/^v_(add|sub|mul|min|max|minimum|maximum)(rev)?(?:_num)?_f(16|32|64)$/, (line, name, isReversed, bits) => {
    const operation: Binary = (a, b) =>
      float.floatBinary(`f${name}` as float.FloatOperator, formatOfWidth(+bits), a, b);
    return lanewise(line, [+bits, +bits, +bits], isReversed ? (a, b) => operation(b, a) : operation, true);
  }),
  family(/^v_pk_(add|mul|min|max)(?:_num)?_f16$/, (line, name) => {
    const half = (a: Value, b: Value, low: number): Value =>
      float.floatBinary(`f${name}` as float.FloatOperator, "half", int.extract(a, low, 16), int.extract(b, low, 16));
    // A constant operand, which stands for both halves, is no register.
    for (const operand of [1, 2]) line.halves(operand, 32);
    return lanewise(line, [32, 32, 32], (a, b) => int.concat(half(a, b, 16), half(a, b, 0)));
  }),
  family(/^v_pk_mov_b32$/, (line) => {
    const [low, high] = (line.modifier("op_sel") ?? "[0,0]").slice(1, -1).split(",").map(Number);
    return lanewise(line, [64, 64, 64], (a, b) =>
      int.concat(int.extract(b, 32 * high, 32), int.extract(a, 32 * low, 32)),
    );
  }),
  family(/^v_lshl_add_u64$/, (line) => lanewise(line, [64, 64, 32, 64], (a, by, b) => int.add(shifts.lshl(a, by), b))),
  family(/^v_ldexp_f(32|64)$/, (line, bits) =>
    lanewise(line, [+bits, +bits, 32], (a, power) => apply(scaling, +bits, a, power), true),
  ),
  family(/^v_cvt_f32_ubyte([0-3])$/, (line, byte) =>
    lanewise(line, [32, 32], (a) => float.intToFloat(int.extract(a, 8 * +byte, 8), false, "float")),
  ),
  family(/^v_cvt_([iuf])(16|32|64)_([iuf])(16|32|64)$/, conversion),
  family(/^v_read(first)?lane_b32$/, (line, isFirst) => {
    const [result, from, register] = [line.sink(0, 32), line.halves(1, 32), registerOf(line, 1)];
    const lane = isFirst ? fixed(constant(32, 0)) : line.source(2, 32);
    return (thread) => {
      const index = Number(thread.resolve(lane(thread))) % line.chip.lanes;
      const own = readHalves(thread, from);
      result(thread, index === 0 ? own : thread.get(laneRegister(register, index)));
    };
  }),
  family(/^v_writelane_b32$/, (line) => {
    const [result, register, value, lane] = [
      line.sink(0, 32),
      registerOf(line, 0),
      line.source(1, 32),
      line.source(2, 32),
    ];
    return (thread) => {
      const index = Number(thread.resolve(lane(thread))) % line.chip.lanes;
      if (index === 0) result(thread, value(thread));
      else setLane(thread, register, index, value(thread));
    };
  }),
  family(/^v_(\w+)$/, (line, name) => {
    const operation = entryOf(wordOperations, name);
    return (
      operation && lanewise(line, [32, ...Array(operation.length).fill(name === "cvt_u32_u16" ? 16 : 32)], operation)
    );
  }),
];
