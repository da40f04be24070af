/** MIPS's integer instructions of releases 2 and 6, with the assembler's shorthands. */
import {
  add,
  and,
  ashr,
  concat,
  countLeadingZeros,
  extract,
  insert,
  isZero,
  lshr,
  mul,
  neg,
  not,
  or,
  reverseBits,
  reverseBytes,
  rotl,
  rotr,
  sdiv,
  select,
  sext,
  shl,
  slt,
  srem,
  sub,
  trunc,
  udiv,
  ult,
  urem,
  xor,
  zext,
} from "../../semantics/values/integer.js";
import { constant } from "../../semantics/values/value.js";
import {
  extend,
  fromLanes,
  highHalf,
  identity,
  inLanes,
  lanesOf,
  lowHalf,
  modular,
  wideProduct,
} from "../loader/arithmetic.js";
import {
  type Binary,
  compute,
  entryOf,
  expected,
  type Family,
  family,
  get,
  hint,
  type Line,
  mapped,
  move,
  type Run,
  type Source,
  set,
  trapping,
  type Unary,
} from "../loader/decoder.js";
import { asNumber, comparisons, writer } from "../loader/load-store.js";
import { immediate } from "../loader/symbols.js";
import { address, findInteger, flagNumber, hi, integerNumber, lo, result, source, threadPointer } from "./registers.js";

const highProduct =
  (isSigned: boolean): Binary =>
  (a, b) =>
    highHalf(wideProduct(a, b, isSigned));

/** These take words, or doublewords with a leading `d`. */
const sized: Readonly<Record<string, Binary>> = {
  addu: add,
  subu: sub,
  mul,
  mulu: mul,
  muh: highProduct(true),
  muhu: highProduct(false),
  div: sdiv,
  divu: udiv,
  mod: srem,
  modu: urem,
  rem: srem,
  remu: urem,
  sll: modular(shl),
  srl: modular(lshr),
  sra: modular(ashr),
  rotr: modular(rotr),
  ror: modular(rotr),
  rol: modular(rotl),
};

/** These take whole registers. */
const whole: Readonly<Record<string, Binary>> = {
  and,
  or,
  xor,
  nor: (a, b) => not(or(a, b)),
  slt: asNumber(slt),
  sltu: asNumber(ult),
  seleqz: (a, b) => select(isZero(b), a, constant(a.width, 0)),
  selnez: (a, b) => select(isZero(b), constant(a.width, 0), a),
};

/** Each has the width of its operand, where that is not a whole register. */
const unary: Readonly<Record<string, readonly [Unary, number?]>> = {
  move: [identity],
  not: [not],
  negu: [neg, 32],
  dnegu: [neg, 64],
  seb: [identity, 8],
  seh: [identity, 16],
  clz: [countLeadingZeros, 32],
  dclz: [countLeadingZeros, 64],
  clo: [(a) => countLeadingZeros(not(a)), 32],
  dclo: [(a) => countLeadingZeros(not(a)), 64],
  wsbh: [inLanes(16, reverseBytes), 32],
  dsbh: [inLanes(16, reverseBytes), 64],
  dshd: [(a) => fromLanes(lanesOf(a, 16).reverse()), 64],
  bitswap: [inLanes(8, reverseBits), 32],
  dbitswap: [inLanes(8, reverseBits), 64],
};

const widthOf = (isDouble: unknown): number => (isDouble ? 64 : 32);

function registerOrNumber(line: Line, index: number, width: number): Source {
  const isRegister = findInteger(line.operand(index), line.processor) !== undefined;
  return isRegister ? source(line, index, width) : immediate(line.operand(index), width);
}

/** The first source may be left out where it is the result. */
function twoOperands(line: Line): Run | undefined {
  const { mnemonic } = line;
  const registerForm = mnemonic.replace(/^(d?add|slt|and|x?or)i/, "$1");
  const name = registerForm.replace(/(?<=[lar])(?:v|32)$/, "");
  const isDouble = name[0] === "d" && Object.hasOwn(sized, name.slice(1));
  const operation = entryOf(whole, name) ?? entryOf(sized, isDouble ? name.slice(1) : name);
  if (!operation) return undefined;
  const width = Object.hasOwn(whole, name) ? line.processor.bits : widthOf(isDouble);
  const last = line.count > 2 ? 2 : 1;
  let second: Source;
  if (registerForm !== mnemonic)
    second = mapped(immediate(line.operand(last), 16), (field) => extend(field, width, !/^(?:and|x?or)$/.test(name)));
  else if (mnemonic.endsWith("32")) second = immediate(`${line.number(last, 0, 31) + 32}`, width);
  else second = registerOrNumber(line, last, width);
  return compute(result(line), operation, source(line, last - 1, width), second);
}

/** Sets `hi` and `lo` to the halves of a value. */
function intoHiLo(line: Line, value: Source): Run {
  const [setHigh, setLow] = [hi, lo].map((register) => writer(register, line.processor.bits));
  return (thread) => {
    const both = value(thread);
    setHigh(thread, highHalf(both));
    setLow(thread, lowHalf(both));
  };
}

/** Before release 6 a division has no result register, and names `$zero` in its place. */
function divideIntoHiLo(line: Line, isDouble: string, unsigned: string): Run | undefined {
  if (integerNumber(line.operand(0), line) !== 0) return undefined;
  const [a, b] = [2, 1].map((fromEnd) => source(line, line.count - fromEnd, widthOf(isDouble)));
  return intoHiLo(line, (thread) =>
    concat((unsigned ? urem : srem)(a(thread), b(thread)), (unsigned ? udiv : sdiv)(a(thread), b(thread))),
  );
}

function bitField(line: Line, isDouble: string, verb: string): Run {
  const width = widthOf(isDouble);
  const low = line.number(2, 0, width - 1);
  const [bits, from] = [line.number(3, 1, width - low), source(line, 1, width)];
  if (verb === "ext") return compute(result(line), (a) => zext(extract(a, low, bits), width), from);
  return compute(result(line), (a, old) => insert(old, trunc(a, bits), low), from, source(line, 0, width));
}

const shiftedField = (line: Line, index: number, width: number, shift: number): Source =>
  mapped(immediate(line.operand(index), 16), (field) => shl(sext(field, width), constant(8, shift)));

export const integerInstructions: readonly Family[] = [
  family(/^(d?)div(u?)$/, divideIntoHiLo),
  twoOperands,
  (line) => {
    const entry = entryOf(unary, line.mnemonic);
    return entry && compute(result(line), entry[0], source(line, line.count > 1 ? 1 : 0, entry[1]));
  },
  family(/^(d?)li$/, (line, isDouble) => move(result(line), immediate(line.operand(1), widthOf(isDouble)))),
  family(/^d?la$/, (line) => move(result(line), address(line, 1))),
  family(/^lui$/, (line) => move(result(line), shiftedField(line, 1, 32, 16))),
  family(/^(d?)a([uht])i$/, (line, isDouble, part) => {
    const [width, last] = [widthOf(isDouble), line.count - 1];
    return compute(
      result(line),
      add,
      source(line, last - 1, width),
      shiftedField(line, last, width, 16 * (1 + "uht".indexOf(part))),
    );
  }),
  family(/^(d?)lsa$/, (line, isDouble) => {
    const count = constant(8, line.number(3, 1, 4));
    return compute(
      result(line),
      (a, b) => add(shl(a, count), b),
      source(line, 1, widthOf(isDouble)),
      source(line, 2, widthOf(isDouble)),
    );
  }),
  family(/^(d?)(ext|ins)[mu]?$/, bitField),
  family(/^(d?)mult(u?)$/, (line, isDouble, unsigned) => {
    const [a, b] = [0, 1].map((index) => source(line, index, widthOf(isDouble)));
    return intoHiLo(line, (thread) => wideProduct(a(thread), b(thread), !unsigned));
  }),
  family(/^m(add|sub)(u?)$/, (line, name, unsigned) => {
    const [a, b] = [0, 1].map((index) => source(line, index, 32));
    return intoHiLo(line, (thread) =>
      (name === "add" ? add : sub)(
        concat(trunc(thread.get(hi), 32), trunc(thread.get(lo), 32)),
        wideProduct(a(thread), b(thread), !unsigned),
      ),
    );
  }),
  family(/^m([ft])(hi|lo)$/, (line, direction, half) => {
    const register = half === "hi" ? hi : lo;
    return direction === "f" ? move(result(line), get(register)) : move(set(register), source(line, 0));
  }),
  family(/^mov([zntf])$/, (line, kind) =>
    compute(result(line), select, moveCondition(line, kind), source(line, 1), source(line, 0)),
  ),
  family(/^rdhwr$/, (line) =>
    /^\$(?:29|hwr_ulr)$/.test(line.operand(1))
      ? move(result(line), get(threadPointer))
      : expected("$29, the thread pointer", line.operand(1)),
  ),
  family(/^t(eq|ne|lt|ge)i?(u?)$/, (line, name, unsigned) => {
    const [a, b] = [source(line, 0), registerOrNumber(line, 1, line.processor.bits)];
    line.optional(2);
    return (thread) =>
      thread.branch(comparisons[name + unsigned](a(thread), b(thread))) && thread.trap(`${line.mnemonic} traps`);
  }),
  family(/^(?:nop|ssnop|ehb|pause)$/, hint),
  family(/^(?:break|sigrie)$/, trapping),
];

/** Of `movz`, `movn`, `movt` and `movf`, and their forms for floats. */
export function moveCondition(line: Line, kind: string): Source {
  const holds = kind === "z" || kind === "n" ? mapped(source(line, 2), isZero) : get(flagNumber(line.operand(2)));
  return kind === "z" || kind === "t" ? holds : mapped(holds, not);
}
