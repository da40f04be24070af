/** z/Architecture's integer instructions on registers. A mnemonic is an operation, then widths, then a form. */
import type { Thread } from "../../semantics/program/thread.js";
import {
  add,
  and,
  ashr,
  concat,
  countLeadingZeros,
  countOnes,
  eq,
  extract,
  isZero,
  lshr,
  mul,
  neg,
  not,
  or,
  reverseBytes,
  rotl,
  sdiv,
  select,
  sext,
  shl,
  signBit,
  srem,
  sub,
  sumOf,
  trunc,
  udiv,
  urem,
  zext,
} from "../../semantics/values/integer.js";
import { constant, maskOf, type Value } from "../../semantics/values/value.js";
import { andNot, extend, inLanes, lowHalf, orNot, wideProduct, xorNot } from "../loader/arithmetic.js";
import {
  type Binary,
  compute,
  expected,
  type Family,
  family,
  type Line,
  mapped,
  move,
  type Run,
  type Source,
} from "../loader/decoder.js";
import { immediate } from "../loader/symbols.js";
import { bitwise } from "./atomics.js";
import {
  bySign,
  byZero,
  type Code,
  compared,
  maskNamed,
  no,
  ofSum,
  setCode,
  suffix,
  testOf,
  yes,
} from "./condition-code.js";
import { address, field, firstCode, general, type Place, pair, storage, threadPointer } from "./registers.js";

const widths: Readonly<Record<string, number>> = { b: 8, c: 8, h: 16, f: 32 };
const widthOf = (isWide: unknown): number => (isWide ? 64 : 32);

function registerOrStorage(line: Line, index: number, isRegister: unknown, width: number): Source {
  return (isRegister ? general : storage)(line, index, width).get;
}

/** Sets a result, and the condition code that it gives. */
const coded =
  (result: Place, value: Source, codeOf: (value: Value) => Code): Run =>
  (thread) => {
    const computed = value(thread);
    result.set(thread, computed);
    setCode(thread, () => codeOf(computed));
  };

function summing(name: string, result: Place, first: Source, second: Source): Run {
  const subtracts = name[0] === "s";
  const carryIn = name.length === 3 ? testOf(3) : undefined;
  return (thread) => {
    const [a, b] = [first(thread), second(thread)];
    const carry = carryIn?.(thread) ?? (subtracts ? yes : no);
    const addend = (): Value => (subtracts ? not(b) : b);
    result.set(thread, carryIn ? sumOf(a, addend(), carry) : (subtracts ? sub : add)(a, b));
    setCode(thread, () => ofSum(a, addend(), carry, name[1] === "l"));
  };
}

/** `size` is that of a narrower second operand. `form` says where that is, and with `k` that the first is apart from the result. */
function twoOperands(line: Line, name: string, isWide: string, size: string, form: string): Run | undefined {
  const isImmediate = form.includes("i");
  const isWellFormed =
    (size !== "c" || name === "ll") &&
    (size !== "b" || name === "l") &&
    (!isImmediate || size) &&
    (name !== "m" || size === "h") &&
    (form !== "rl" || /^[lc]/.test(name));
  if (!isWellFormed) return undefined;
  const width = widthOf(isWide);
  const [last, narrow] = [form.endsWith("k") ? 2 : 1, widths[size] ?? width];
  const operand = isImmediate
    ? immediate(line.operand(last), narrow)
    : registerOrStorage(line, last, /^rk?$/.test(form), narrow);
  const second =
    narrow === width ? operand : mapped(operand, (value) => extend(value, width, name[1] !== "l" || form === "sik"));
  const [result, first] = [general(line, 0, width), general(line, last - 1, width).get];
  if (name === "l" || name === "ll") return move(result.set, second);
  if (name === "lt") return coded(result, second, bySign);
  if (name[0] === "m") return compute(result.set, mul, first, second);
  if (name[0] === "c") return comparing(first, second, name === "cl");
  if (bitwise[name]) return coded(result, (thread) => bitwise[name](first(thread), second(thread)), byZero);
  return summing(name, result, first, second);
}

export function comparing(first: Source, second: Source, isLogical: unknown): Run {
  return (thread) => {
    const [a, b] = [first(thread), second(thread)];
    setCode(thread, () => compared(a, b, isLogical));
  };
}

const complemented: Readonly<Record<string, Binary>> = {
  nc: andNot,
  oc: orNot,
  nn: (a, b) => not(and(a, b)),
  no: (a, b) => not(or(a, b)),
  nx: xorNot,
};
const shifts: Readonly<Record<string, Binary>> = { sll: shl, srl: lshr, sra: ashr, rll: rotl };

function shift(line: Line, name: string, form: string): Run {
  const [width, from] = [widthOf(form === "g"), form || name === "rll" ? 1 : 0];
  const [value, count] = [general(line, from, width).get, address(line, from + 1)];
  const shifted: Source = (thread) => shifts[name](value(thread), zext(trunc(count(thread), 6), width));
  return name === "sra" ? coded(general(line, 0, width), shifted, bySign) : move(general(line, 0, width).set, shifted);
}

/** `risbg` and its kin rotate, and then work on the bits from a start to an end, which may wrap round. */
function rotateThenSelect(line: Line, name: string, half: string, keepsCode: string, zeroes: string): Run {
  const [start, end, count] = [
    line.number(2, 0, 255),
    line.number(3, 0, 255),
    line.count > 4 ? line.number(4, -64, 255) : 0,
  ];
  const [width, low] = [half ? 32 : 64, half === "h" ? 32 : 0];
  const [from, after] = [maskOf(width - (start % width)), maskOf(width - 1 - (end % width))];
  const mask = constant(width, start % width <= end % width ? from ^ after : from | ~after);
  const [result, source] = [general(line, 0, width, low), general(line, 1).get];
  return (thread) => {
    const rotated = extract(rotl(source(thread), constant(64, count & 63)), low, width);
    const selected = and(name === "i" ? rotated : bitwise[name](result.get(thread), rotated), mask);
    const value = name === "i" && (zeroes || end & 0x80) ? selected : or(andNot(result.get(thread), mask), selected);
    if (name === "i" || !(start & 0x80)) result.set(thread, value);
    if (!half && !keepsCode) setCode(thread, () => (name === "i" ? bySign(value) : byZero(selected)));
  };
}

/** For bits that are mixed, a register's test tells the leftmost, and one of storage does not. */
export function testUnderMask(value: Source, mask: number, tellsLeftmost: boolean): Run {
  return (thread) => {
    const whole = value(thread);
    setCode(thread, () => {
      const bits = and(whole, constant(whole.width, mask));
      if ((mask & (mask - 1)) === 0) return [isZero(bits), no, no, not(isZero(bits))];
      const [none, all] = [isZero(bits), eq(bits, constant(whole.width, mask))];
      const [mixed, left] = [not(or(none, all)), tellsLeftmost ? extract(whole, 31 - Math.clz32(mask), 1) : no];
      return [none, andNot(mixed, left), and(mixed, left), all];
    });
  };
}

/** `iilf`, `nihh`, `tmll` and so on name a word of a register, and then all of it or a half. */
function onPart(line: Line, name: string, word: string, part: string): Run | undefined {
  const [width, low] = [part === "f" ? 32 : 16, (word === "h" ? 32 : 0) + (part === "h" ? 16 : 0)];
  const place = general(line, 0, width, low);
  if (name === "tm") return part === "f" ? undefined : testUnderMask(place.get, line.number(1, 0, 0xffff), true);
  const operand = immediate(line.operand(1), width);
  if (name === "ii") return move(place.set, operand);
  if (name === "lli") return compute(general(line, 0).set, (value) => shl(zext(value, 64), constant(64, low)), operand);
  return coded(place, (thread) => bitwise[name[0]](place.get(thread), operand(thread)), byZero);
}

function divide(line: Line, kind: string, isRegister: string): Run {
  const isSigned = kind[0] === "s";
  const [both, divisorOf] = [
    pair(line, 0, kind === "l" ? 32 : 64),
    registerOrStorage(line, 1, isRegister, kind.endsWith("g") ? 64 : 32),
  ];
  return (thread) => {
    const whole = both.get(thread);
    const dividend = isSigned ? lowHalf(whole) : whole;
    const divisor = extend(divisorOf(thread), dividend.width, isSigned);
    if (thread.branch(isZero(divisor))) thread.trap("it divides by zero");
    const [remainder, quotient] = (isSigned ? [srem, sdiv] : [urem, udiv]).map((operation) =>
      trunc(operation(dividend, divisor), whole.width / 2),
    );
    both.set(thread, concat(remainder, quotient));
  };
}

function signed(line: Line, kind: string, isWide: string, isFromWord: string): Run {
  const width = widthOf(isWide);
  const [result, operand] = [general(line, 0, width), general(line, 1, isFromWord ? 32 : width).get];
  return (thread) => {
    const a = sext(operand(thread), width);
    const value = kind === "c" ? neg(a) : select(signBit(a), kind === "p" ? neg(a) : a, kind === "p" ? a : neg(a));
    result.set(thread, value);
    setCode(thread, () => {
      const overflows = kind === "n" ? no : eq(a, constant(width, 1n << BigInt(width - 1)));
      return [...bySign(value).map((bit) => andNot(bit, overflows)), overflows];
    });
  };
}

const codeAsNumber = (thread: Thread): Value => {
  const [one, two, three] = [1, 2, 3].map((code) => thread.get(firstCode + code));
  return concat(or(two, three), or(one, three));
};

/** The test of a conditional instruction, from its mnemonic or else from its last operand. */
export const conditionOf = (line: Line, name: string, index: number): Source =>
  testOf(maskNamed(name) ?? line.number(index, 0, 15));

export const arithmetic: readonly Family[] = [
  family(/^(sll|srl|sra|rll)([gk]?)$/, shift),
  family(/^l([cpn])(g?)(f?)r$/, signed),
  family(/^(nc|oc|nn|no|nx)(g?)rk$/, (line, name, isWide) => {
    const [result, a, b] = [0, 1, 2].map((index) => general(line, index, widthOf(isWide)));
    return coded(result, (thread) => complemented[name](a.get(thread), b.get(thread)), byZero);
  }),
  family(/^(alc|slb|al|sl|cl|ll|lt|ms|[asnoxclm])(g?)([fhbc]?)(rk?|rl|y|i|s?ik|)$/, twoOperands),
  family(/^r([inox])sb([hl]?)g(n?)(z?)$/, rotateThenSelect),
  family(/^(ii|ni|oi|xi|lli|tm)([hl])([hlf])$/, onPart),
  family(/^tm([hl])$/, (line, part) => onPart(line, "tm", "l", part)),
  family(/^lay?$|^larl$/, (line) => move(general(line, 0).set, address(line, 1))),
  family(/^llgt(r?)$/, (line, isRegister) =>
    compute(general(line, 0).set, (a) => zext(trunc(a, 31), 64), registerOrStorage(line, 1, isRegister, 32)),
  ),
  family(/^lrv(g?)r$/, (line, isWide) =>
    compute(general(line, 0, widthOf(isWide)).set, reverseBytes, general(line, 1, widthOf(isWide)).get),
  ),
  family(/^(a|cl?)ih$/, (line, name) => {
    const [high, operand] = [general(line, 0, 32, 32), immediate(line.operand(1), 32)];
    return name === "a" ? summing(name, high, high.get, operand) : comparing(high.get, operand, name === "cl");
  }),
  family(/^ms(g?)(rk|)c$/, (line, isWide, isRegister) => {
    const width = widthOf(isWide);
    const [result, first] = [general(line, 0, width), general(line, isRegister ? 1 : 0, width).get];
    const second = registerOrStorage(line, isRegister ? 2 : 1, isRegister, width);
    return (thread) => {
      const product = wideProduct(first(thread), second(thread), true);
      result.set(thread, lowHalf(product));
      setCode(thread, () => {
        const fits = eq(sext(lowHalf(product), 2 * width), product);
        return [...bySign(lowHalf(product)).map((bit) => and(bit, fits)), not(fits)];
      });
    };
  }),
  family(/^m(l?)(g?)(r?)$/, (line, isLogical, isWide, isRegister) => {
    const both = pair(line, 0, widthOf(isWide));
    return compute(
      both.set,
      (a, b) => wideProduct(lowHalf(a), b, !isLogical),
      both.get,
      registerOrStorage(line, 1, isRegister, widthOf(isWide)),
    );
  }),
  family(/^mgrk$/, (line) =>
    compute(pair(line, 0, 64).set, (a, b) => wideProduct(a, b, true), general(line, 1).get, general(line, 2).get),
  ),
  family(/^d(lg?|sgf?)(r?)$/, divide),
  family(/^flogr$/, (line) => {
    const [both, operand] = [pair(line, 0, 64), general(line, 1).get];
    return (thread) => {
      const a = operand(thread);
      both.set(thread, concat(countLeadingZeros(a), andNot(a, lshr(constant(64, 1n << 63n), countLeadingZeros(a)))));
      setCode(thread, () => [isZero(a), no, not(isZero(a))]);
    };
  }),
  family(/^popcnt$/, (line) => {
    const count = line.count > 2 && line.number(2, 0, 15) & 8 ? countOnes : inLanes(8, countOnes);
    return coded(general(line, 0), mapped(general(line, 1).get, count), byZero);
  }),
  family(/^ipm$/, (line) =>
    move(general(line, 0, 8, 24).set, (thread) => zext(concat(codeAsNumber(thread), constant(4, 0)), 8)),
  ),
  family(/^ear$/, (line) => {
    const half =
      /^%?a([01])$/i.exec(line.operand(1))?.[1] ?? expected("%a0 or %a1, the thread pointer", line.operand(1));
    return move(general(line, 0, 32).set, field(threadPointer, 32, half === "0" ? 32 : 0).get);
  }),
  family(new RegExp(`^(?:loc(g?)(r|hi)|sel(g?)r)${suffix}$`), (line, isWide, form, isWideSelect, name) => {
    const width = widthOf(isWide || isWideSelect);
    const chosen =
      form === "hi"
        ? mapped(immediate(line.operand(1), 16), (value) => sext(value, width))
        : general(line, 1, width).get;
    return compute(
      general(line, 0, width).set,
      select,
      conditionOf(line, name, form ? 2 : 3),
      chosen,
      general(line, form ? 0 : 2, width).get,
    );
  }),
];
