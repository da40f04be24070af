/** RISC-V's integer instructions and branches: I, M, Zba, Zbb, Zbs and Zicond, with the assembler's shorthands. */

import { codeAddress } from "../../semantics/program/image.js";
import type { Thread } from "../../semantics/program/thread.js";
import {
  add,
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
  ne,
  neg,
  not,
  or,
  resize,
  reverseBytes,
  rotl,
  rotr,
  sdiv,
  select,
  sext,
  sgt,
  shl,
  slt,
  smax,
  smin,
  srem,
  sub,
  trunc,
  udiv,
  ugt,
  ult,
  umax,
  umin,
  urem,
  xor,
  zext,
} from "../../semantics/values/integer.js";
import { constant, type Value } from "../../semantics/values/value.js";
import {
  andNot,
  fromLanes,
  highHalf,
  identity,
  lanesOf,
  lowHalf,
  modular,
  orNot,
  wideProduct,
  xorNot,
} from "../loader/arithmetic.js";
import { branch, callTo, computed, type Destination, jump, label, returnTo } from "../loader/control.js";
import {
  type Binary,
  compute,
  entryOf,
  type Family,
  family,
  fixed,
  hint,
  type Line,
  move,
  type Run,
  type Source,
  tabled,
  trapping,
  type Unary,
} from "../loader/decoder.js";
import { asNumber, comparisons, reader } from "../loader/load-store.js";
import { immediate } from "../loader/symbols.js";
import { a0, address, findInteger, integerNumber, ra, result, source, t0 } from "./registers.js";

const bitAt: Unary = (index) => modular(shl)(constant(index.width, 1), index);
const zeroLike: Unary = (a) => constant(a.width, 0);
const unsignedWord: Unary = (a) => zext(trunc(a, 32), a.width);
const shiftedAdd =
  (count: number, prepare: Unary): Binary =>
  (a, b) =>
    add(shl(prepare(a), constant(8, count)), b);

const binary: Readonly<Record<string, Binary>> = {
  add,
  sub,
  and,
  or,
  xor,
  sll: modular(shl),
  srl: modular(lshr),
  sra: modular(ashr),
  rol: modular(rotl),
  ror: modular(rotr),
  slt: asNumber(slt),
  sltu: asNumber(ult),
  sgt: asNumber(sgt),
  sgtu: asNumber(ugt),
  mul,
  mulh: (a, b) => highHalf(wideProduct(a, b, true)),
  mulhu: (a, b) => highHalf(wideProduct(a, b, false)),
  mulhsu: (a, b) => highHalf(wideProduct(a, b, true, false)),
  div: sdiv,
  divu: udiv,
  rem: srem,
  remu: urem,
  andn: andNot,
  orn: orNot,
  xnor: xorNot,
  min: smin,
  max: smax,
  minu: umin,
  maxu: umax,
  bset: (a, b) => or(a, bitAt(b)),
  bclr: (a, b) => andNot(a, bitAt(b)),
  binv: (a, b) => xor(a, bitAt(b)),
  bext: (a, b) => and(modular(lshr)(a, b), constant(a.width, 1)),
  pack: (a, b) => concat(lowHalf(b), lowHalf(a)),
  packh: (a, b) => zext(concat(trunc(b, 8), trunc(a, 8)), a.width),
  sh1add: shiftedAdd(1, identity),
  sh2add: shiftedAdd(2, identity),
  sh3add: shiftedAdd(3, identity),
  "add.uw": shiftedAdd(0, unsignedWord),
  "sh1add.uw": shiftedAdd(1, unsignedWord),
  "sh2add.uw": shiftedAdd(2, unsignedWord),
  "sh3add.uw": shiftedAdd(3, unsignedWord),
  "sll.uw": (a, b) => shl(unsignedWord(a), b),
  "czero.eqz": (a, b) => select(isZero(b), zeroLike(a), a),
  "czero.nez": (a, b) => select(isZero(b), a, zeroLike(a)),
};

const againstZero =
  (test: Binary): Unary =>
  (a) =>
    zext(test(a, zeroLike(a)), a.width);

const unary: Readonly<Record<string, Unary>> = {
  mv: identity,
  not,
  neg,
  seqz: againstZero(eq),
  snez: againstZero(ne),
  sltz: againstZero(slt),
  sgtz: againstZero(sgt),
  "sext.b": (a) => trunc(a, 8),
  "sext.h": (a) => trunc(a, 16),
  "sext.w": (a) => trunc(a, 32),
  "zext.b": (a) => zext(trunc(a, 8), a.width),
  "zext.h": (a) => zext(trunc(a, 16), a.width),
  "zext.w": unsignedWord,
  clz: countLeadingZeros,
  ctz: countTrailingZeros,
  cpop: countOnes,
  rev8: reverseBytes,
  "orc.b": (a) => fromLanes(lanesOf(a, 8).map((byte) => sext(not(isZero(byte)), 8))),
};

/** The table's entry and its width. A final `w` means 32 bits, whose result is sign-extended. */
function lookUp<T>(table: Readonly<Record<string, T>>, name: string, line: Line): [T | undefined, number] {
  const whole = entryOf(table, name);
  return whole || !name.endsWith("w") ? [whole, line.processor.bits] : [entryOf(table, name.slice(0, -1)), 32];
}

function twoOperands(line: Line): Run | undefined {
  const registerForm = line.mnemonic.replace(
    /^(add|and|x?or|s[lr][lat]|ror|bset|bclr|binv|bext)i(?=u?$|w$|\.uw$)/,
    "$1",
  );
  const [operation, width] = lookUp(binary, registerForm, line);
  if (!operation) return undefined;
  // GNU as takes an immediate in the register form too.
  const isImmediate = registerForm !== line.mnemonic || findInteger(line.operand(2)) === undefined;
  if (line.peek(3).startsWith("%tprel_add")) line.operand(3);
  return compute(
    result(line),
    operation,
    source(line, 1, width),
    isImmediate ? immediate(line.operand(2), width) : source(line, 2, width),
  );
}

function jumpAndLink(line: Line, link: number, destination: Destination): Run {
  if (link === 0) return jump(destination);
  const { bits } = line.processor;
  const save = (thread: Thread, returnAddress: number): void => thread.set(link, constant(bits, returnAddress));
  return (thread) => callTo(thread, destination(thread), save);
}

const returning =
  (destination: Destination): Run =>
  (thread) =>
    returnTo(thread, destination(thread), a0);

/** `jalr rs`, `jalr rd, rs`, `jalr rd, rs, offset`, `jalr rd, offset(rs)`, and `jr` with no `rd`. */
function jumpToRegister(line: Line, defaultLink: number): Run {
  const first = defaultLink !== 0 && line.count > 1 && /^\D|\(/.test(line.peek(1)) ? 1 : 0;
  const link = first === 1 ? integerNumber(line.operand(0)) : defaultLink;
  const base = findInteger(line.operand(first));
  const offset = base === undefined ? undefined : immediate(line.optional(first + 1) ?? "0", line.processor.bits);
  const register = reader(base ?? 0, line.processor.bits);
  const target: Source = offset ? (thread) => add(register(thread), offset(thread)) : address(line, first);
  const run = jumpAndLink(line, link, computed(target));
  const through = link === 0 ? findInteger(line.operand(first).replace(/^0?\((.*)\)$/, "$1")) : undefined;
  if (through !== ra && through !== t0) return run;
  // t0 is the other link register, which outlined code returns through.
  const back = returning(computed(target));
  return through === ra ? back : (thread) => (thread.depth > 0 ? back : run)(thread);
}

const upper = (value: Value): Value => shl(resize(value, 32), constant(8, 12));

export const integerInstructions: readonly Family[] = [
  twoOperands,
  (line) => {
    const [operation, width] = lookUp(unary, line.mnemonic, line);
    return operation && compute(result(line), operation, source(line, 1, width));
  },
  // The global offset table never changes, so a load from it is its symbol's value.
  family(/^(?:li|la|lla|lga|la\.tls\.ie)$/, (line) =>
    move(result(line), immediate(line.operand(1), line.processor.bits)),
  ),
  family(/^la\.tls\.gd$/, (line) =>
    move(result(line), immediate(`%tls_gd_pcrel_hi(${line.operand(1)})`, line.processor.bits)),
  ),
  family(/^lui$/, (line) => compute(result(line), upper, immediate(line.operand(1), 20))),
  family(/^auipc$/, (line) => {
    const { bits } = line.processor;
    // `%pcrel_hi` gives the whole address here, and `%pcrel_lo` adds nothing.
    if (line.operand(1)[0] === "%") return move(result(line), immediate(line.operand(1), bits));
    const here: Source = (thread) => constant(bits, codeAddress(thread.pc));
    return compute(
      result(line),
      (pc, offset) => add(pc, sext(upper(offset), bits)),
      here,
      immediate(line.operand(1), 20),
    );
  }),
  family(/^b(eq|ne|[lg][te]u?)(z?)$/, (line, name, withZero) => {
    const a = source(line, 0);
    const b = withZero ? fixed(constant(line.processor.bits, 0)) : source(line, 1);
    return branch((thread) => comparisons[name](a(thread), b(thread)), label(line.operand(withZero ? 1 : 2)));
  }),
  tabled({ j: 0, tail: 0, jal: ra, call: ra }, (line, defaultLink) => {
    const hasLink = defaultLink !== 0 && line.count > 1;
    return jumpAndLink(
      line,
      hasLink ? integerNumber(line.operand(0)) : defaultLink,
      label(line.operand(hasLink ? 1 : 0)),
    );
  }),
  family(/^jump$/, (line) => {
    result(line, 1);
    return jump(label(line.operand(0)));
  }),
  tabled({ jr: 0, jalr: ra }, jumpToRegister),
  family(/^ret$/, (line) => returning(computed(reader(ra, line.processor.bits)))),
  family(/^(?:nop|pause|lpad|wrs\.[ns]to|ntl\.\w+|prefetch\.[irw])$/, hint),
  family(/^(?:unimp|ebreak)$/, trapping),
];
