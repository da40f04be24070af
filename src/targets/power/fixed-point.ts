/** POWER's fixed-point instructions, with their extended mnemonics. Bits are numbered from the most significant. */
import {
  add,
  addWithCarry,
  and,
  ashr,
  concat,
  countLeadingZeros,
  countOnes,
  countTrailingZeros,
  eq,
  isZero,
  lshr,
  mul,
  neg,
  not,
  or,
  reverseBytes,
  rotl,
  sdiv,
  sext,
  shl,
  signBit,
  srem,
  sub,
  trunc,
  udiv,
  urem,
  xor,
  zext,
} from "../../semantics/values/integer.js";
import { constant, maskOf, type Value } from "../../semantics/values/value.js";
import { parseInteger } from "../../syntax/assembly/expression.js";
import { andNot, highHalf, identity, inLanes, laneWise, orNot, wideProduct, xorNot } from "../loader/arithmetic.js";
import {
  type Binary,
  compute,
  entryOf,
  expected,
  type Family,
  family,
  fixed,
  type Line,
  mapped,
  move,
  nothing,
  type Run,
  type Sink,
  type Source,
  type Unary,
} from "../loader/decoder.js";
import {
  address,
  baseOrZero,
  carry,
  compareInto,
  conditionField,
  firstConditionBit,
  indexRegister,
  operandValue,
  result,
  source,
} from "./registers.js";

const word: Unary = (a) => trunc(a, 32);
const zero = constant(64, 0);
const minusOne = constant(64, -1);

/** A final dot records in field 0 how the result compares with zero. */
function recorded(line: Line): Sink {
  const sink = result(line);
  if (!line.mnemonic.endsWith(".")) return sink;
  return (thread, value) => {
    sink(thread, value);
    compareInto(thread, firstConditionBit, trunc(value, line.processor.bits), trunc(zero, line.processor.bits), true);
  };
}

/** A table whose mnemonics may all take the dot. */
function recordable<T>(table: Readonly<Record<string, T>>, decode: (line: Line, entry: T) => Run): Family {
  return (line) => {
    const entry = entryOf(table, line.mnemonic.replace(/\.$/, ""));
    return entry === undefined ? undefined : decode(line, entry);
  };
}

/** The manual leaves the upper half of these results undefined. Processors extend them, and compilers count on that. */
const onWords =
  (operation: Binary, extension: typeof zext): Binary =>
  (a, b) =>
    extension(operation(word(a), word(b)), 64);

/** The condition register and the vector registers have these too. */
export const logical: Readonly<Record<string, Binary>> = {
  and,
  or,
  xor,
  andc: andNot,
  orc: orNot,
  eqv: xorNot,
  nand: (a, b) => not(and(a, b)),
  nor: (a, b) => not(or(a, b)),
};

const binary: Readonly<Record<string, Binary>> = {
  add,
  sub,
  subf: (a, b) => sub(b, a),
  ...logical,
  mulld: mul,
  mullw: (a, b) => wideProduct(word(a), word(b), true),
  mulhd: (a, b) => highHalf(wideProduct(a, b, true)),
  mulhdu: (a, b) => highHalf(wideProduct(a, b, false)),
  mulhw: onWords((a, b) => highHalf(wideProduct(a, b, true)), sext),
  mulhwu: onWords((a, b) => highHalf(wideProduct(a, b, false)), zext),
  divd: sdiv,
  divdu: udiv,
  modsd: srem,
  modud: urem,
  divw: onWords(sdiv, zext),
  divwu: onWords(udiv, zext),
  modsw: onWords(srem, sext),
  moduw: onWords(urem, zext),
  slw: (a, b) => zext(shl(word(a), trunc(b, 6)), 64),
  srw: (a, b) => zext(lshr(word(a), trunc(b, 6)), 64),
  sld: (a, b) => shl(a, trunc(b, 7)),
  srd: (a, b) => lshr(a, trunc(b, 7)),
  cmpb: laneWise(8, (a, b) => sext(eq(a, b), 8)),
};

const unary: Readonly<Record<string, Unary>> = {
  mr: identity,
  not,
  neg,
  extsb: (a) => sext(trunc(a, 8), 64),
  extsh: (a) => sext(trunc(a, 16), 64),
  extsw: (a) => sext(word(a), 64),
  cntlzd: countLeadingZeros,
  cnttzd: countTrailingZeros,
  cntlzw: (a) => zext(countLeadingZeros(word(a)), 64),
  cnttzw: (a) => zext(countTrailingZeros(word(a)), 64),
  popcntd: countOnes,
  popcntw: inLanes(32, countOnes),
  popcntb: inLanes(8, countOnes),
  brd: reverseBytes,
  brw: inLanes(32, reverseBytes),
  brh: inLanes(16, reverseBytes),
};

/** The immediate field of an instruction, at 64 bits. An `s` in the mnemonic shifts it up by 16. */
function field(line: Line, index: number, signed: boolean, shifted?: string): Source {
  const width = line.mnemonic[0] === "p" ? 34 : 16;
  return mapped(operandValue(line.operand(index), width), (value) =>
    shl((signed ? sext : zext)(value, 64), constant(8, shifted ? 16 : 0)),
  );
}

/** Each adds two values and a bit, and sets the carry. `b` is the third operand, if the instruction has one. */
const carrying: Readonly<Record<string, (a: Value, b: Value, carryIn: () => Value) => readonly [Value, Value, Value]>> =
  {
    addc: (a, b) => [a, b, constant(1, 0)],
    addic: (a, b) => [a, b, constant(1, 0)],
    subic: (a, b) => [a, neg(b), constant(1, 0)],
    subfc: (a, b) => [not(a), b, constant(1, 1)],
    subfic: (a, b) => [not(a), b, constant(1, 1)],
    subc: (a, b) => [a, not(b), constant(1, 1)],
    adde: (a, b, carryIn) => [a, b, carryIn()],
    subfe: (a, b, carryIn) => [not(a), b, carryIn()],
    addze: (a, _, carryIn) => [a, zero, carryIn()],
    addme: (a, _, carryIn) => [a, minusOne, carryIn()],
    subfze: (a, _, carryIn) => [not(a), zero, carryIn()],
    subfme: (a, _, carryIn) => [not(a), minusOne, carryIn()],
  };

/** Ones from bit `begin` to bit `end`, round the end if `begin` is the greater. */
function maskBetween(begin: number, end: number): bigint {
  const [from, after] = [maskOf(64 - begin), maskOf(63 - end)];
  return begin <= end ? from ^ after : from | (maskOf(64) ^ after);
}

/** A rotation and the ends of its mask, from the numbers that follow the source. */
type Rotation = (a: number, b: number, c: number) => readonly [count: number, begin: number, end: number];

const wordRotations: Readonly<Record<string, Rotation>> = {
  rlwinm: (n, begin, end) => [n, begin, end],
  rlwimi: (n, begin, end) => [n, begin, end],
  rlwnm: (n, begin, end) => [n, begin, end],
  rotlw: (n) => [n, 0, 31],
  rotlwi: (n) => [n, 0, 31],
  rotrwi: (n) => [32 - n, 0, 31],
  slwi: (n) => [n, 0, 31 - n],
  srwi: (n) => [32 - n, n, 31],
  clrlwi: (n) => [0, n, 31],
  clrrwi: (n) => [0, 0, 31 - n],
  extlwi: (n, b) => [b, 0, n - 1],
  extrwi: (n, b) => [b + n, 32 - n, 31],
  inslwi: (n, b) => [32 - b, b, b + n - 1],
  insrwi: (n, b) => [32 - b - n, b, b + n - 1],
  clrlslwi: (b, n) => [n, b - n, 31 - n],
};
const doublewordRotations: Readonly<Record<string, Rotation>> = {
  rldicl: (n, begin) => [n, begin, 63],
  rldcl: (n, begin) => [n, begin, 63],
  rldicr: (n, end) => [n, 0, end],
  rldcr: (n, end) => [n, 0, end],
  rldic: (n, begin) => [n, begin, 63 - n],
  rldimi: (n, begin) => [n, begin, 63 - n],
  rotld: (n) => [n, 0, 63],
  rotldi: (n) => [n, 0, 63],
  rotrdi: (n) => [64 - n, 0, 63],
  sldi: (n) => [n, 0, 63 - n],
  srdi: (n) => [64 - n, n, 63],
  clrldi: (n) => [0, n, 63],
  clrrdi: (n) => [0, 0, 63 - n],
  extldi: (n, b) => [b, 0, n - 1],
  extrdi: (n, b) => [b + n, 64 - n, 63],
  insrdi: (n, b) => [64 - b - n, b, b + n - 1],
  clrlsldi: (b, n) => [n, b - n, 63 - n],
};

function rotate(line: Line, rotation: Rotation, width: number): Run {
  const byRegister = /^(?:rlwnm|rldc[lr]|rotl[wd])\.?$/.test(line.mnemonic);
  // GCC gives the mask itself in place of its ends.
  const givenMask = rotation.length === 3 && line.count === 4 ? parseInteger(line.operand(3)) & maskOf(32) : undefined;
  const numberAt = (i: number): number =>
    i >= (givenMask === undefined ? rotation.length : 1) || (i === 0 && byRegister) ? 0 : line.number(2 + i, 0, width);
  const [count, begin, end] = rotation(numberAt(0), numberAt(1), numberAt(2));
  if (Math.min(begin, end) < 0 || Math.max(begin, end) >= width)
    expected(`a mask within ${width} bits`, line.from(2).join(", "));
  const wraps = givenMask !== undefined && givenMask !== maskOf(32) && (givenMask & 0x80000001n) === 0x80000001n;
  const mask = constant(
    64,
    givenMask === undefined
      ? maskBetween(begin + 64 - width, end + 64 - width)
      : givenMask | (wraps ? ~maskOf(32) : 0n),
  );
  const amount = byRegister ? source(line, 2) : fixed(constant(8, count & (width - 1)));
  const rotated: Binary = (a, n) => {
    if (width === 64) return rotl(a, n);
    const turned = rotl(word(a), n);
    return (mask.bits ?? 0n) >> 32n ? concat(turned, turned) : zext(turned, 64);
  };
  if (!/imi|^ins/.test(line.mnemonic))
    return compute(recorded(line), (a, n) => and(rotated(a, n), mask), source(line, 1), amount);
  return compute(
    recorded(line),
    (a, n, old) => or(and(rotated(a, n), mask), andNot(old, mask)),
    source(line, 1),
    amount,
    source(line, 0),
  );
}

function shiftRightAlgebraic(line: Line, size: string, isImmediate: string): Run {
  const [sink, value] = [recorded(line), source(line, 1)];
  const amount = isImmediate
    ? fixed(constant(8, line.number(2, 0, 63)))
    : mapped(source(line, 2), (b) => trunc(b, size === "w" ? 6 : 7));
  return (thread) => {
    const a = size === "w" ? sext(word(value(thread)), 64) : value(thread);
    const count = amount(thread);
    thread.set(carry, and(signBit(a), not(isZero(andNot(a, shl(minusOne, count))))));
    sink(thread, ashr(a, count));
  };
}

function compare(line: Line, logical: string, size: string, isImmediate: string): Run {
  // The basic forms give the field, and then 1 for doublewords.
  const first = size ? (line.count > 2 ? 1 : 0) : 2;
  const destination = first > 0 ? conditionField(line.operand(0)) : firstConditionBit;
  const width = size === "d" || (!size && line.number(1, 0, 1) === 1) ? 64 : 32;
  const [a, b] = [source(line, first), isImmediate ? field(line, first + 1, !logical) : source(line, first + 1)];
  return (thread) => compareInto(thread, destination, trunc(a(thread), width), trunc(b(thread), width), !logical);
}

export const fixedPoint: readonly Family[] = [
  // These set the thread's priority.
  family(/^or$/, (line) => (line.count === 3 && new Set(line.from(0)).size === 1 ? nothing : undefined)),
  recordable(binary, (line, operation) =>
    compute(recorded(line), operation, source(line, 1), indexRegister(line, line.operand(2))),
  ),
  recordable(unary, (line, operation) => compute(recorded(line), operation, source(line, 1))),
  family(/^p?li(s?)$/, (line, shifted) => move(result(line), field(line, 1, true, shifted))),
  family(/^p?(add|sub)i(s?)$/, (line, name, shifted) => {
    if (line.mnemonic[0] === "p") line.optional(3);
    return compute(result(line), binary[name], baseOrZero(line, line.operand(1)), field(line, 2, true, shifted));
  }),
  family(/^p?la$/, (line) => move(result(line), address(line, false))),
  family(/^(and(?=is?\.)|x?or(?=is?$))i(s?)\.?$/, (line, name, shifted) =>
    compute(recorded(line), binary[name], source(line, 1), field(line, 2, false, shifted)),
  ),
  family(/^mulli$/, (line) => compute(result(line), mul, source(line, 1), field(line, 2, true))),
  family(/^madd(ld|hd|hdu)$/, (line, kind) => {
    const extension = kind === "hdu" ? zext : sext;
    const operation = (a: Value, b: Value, c: Value): Value =>
      kind === "ld" ? add(mul(a, b), c) : highHalf(add(wideProduct(a, b, kind === "hd"), extension(c, 128)));
    return compute(result(line), operation, source(line, 1), source(line, 2), source(line, 3));
  }),
  recordable(carrying, (line, addends) => {
    const [sink, a] = [recorded(line), source(line, 1)];
    const b = /[zm]e\.?$/.test(line.mnemonic)
      ? a
      : line.mnemonic.includes("ic")
        ? field(line, 2, true)
        : source(line, 2);
    return (thread) => {
      const sum = addWithCarry(...addends(a(thread), b(thread), () => thread.get(carry)));
      thread.set(carry, sum.carry);
      sink(thread, sum.sum);
    };
  }),
  recordable(wordRotations, (line, rotation) => rotate(line, rotation, 32)),
  recordable(doublewordRotations, (line, rotation) => rotate(line, rotation, 64)),
  family(/^sra([wd])(i?)\.?$/, shiftRightAlgebraic),
  family(/^extswsli\.?$/, (line) =>
    compute(
      recorded(line),
      (a, n) => shl(sext(word(a), 64), n),
      source(line, 1),
      fixed(constant(8, line.number(2, 0, 63))),
    ),
  ),
  family(/^cmp(l?)([wd]?)(i?)$/, compare),
];
