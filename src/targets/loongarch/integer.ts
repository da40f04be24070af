/** LoongArch's integer instructions and branches, with the assembler's shorthands. */
import {
  add,
  and,
  ashr,
  concat,
  countLeadingZeros,
  countTrailingZeros,
  extract,
  insert,
  isZero,
  lshr,
  mul,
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
  andNot,
  extend,
  fromLanes,
  highHalf,
  identity,
  inLanes,
  lanesOf,
  modular,
  orNot,
  wideProduct,
} from "../loader/arithmetic.js";
import { branch, callTo, computed, type Destination, jump, label, returnTo } from "../loader/control.js";
import {
  type Binary,
  compute,
  entryOf,
  expected,
  type Family,
  family,
  fixed,
  get,
  hint,
  type Line,
  mapped,
  move,
  type Run,
  type Source,
  trapping,
  type Unary,
} from "../loader/decoder.js";
import { asNumber, comparisons, reader, sizes, writer } from "../loader/load-store.js";
import { immediate } from "../loader/symbols.js";
import { a0, address, flagNumber, integerNumber, ra, result, source } from "./registers.js";

/** By the mnemonic without its width. A final `u` stands for that of `.wu` and `.du`. */
const binary: Readonly<Record<string, Binary>> = {
  add,
  sub,
  mul,
  and,
  or,
  xor,
  nor: (a, b) => not(or(a, b)),
  andn: andNot,
  orn: orNot,
  slt: asNumber(slt),
  sltu: asNumber(ult),
  sll: modular(shl),
  srl: modular(lshr),
  sra: modular(ashr),
  rotr: modular(rotr),
  mulh: (a, b) => highHalf(wideProduct(a, b, true)),
  mulhu: (a, b) => highHalf(wideProduct(a, b, false)),
  div: sdiv,
  divu: udiv,
  mod: srem,
  modu: urem,
  maskeqz: (a, b) => select(isZero(b), constant(64, 0), a),
  masknez: (a, b) => select(isZero(b), a, constant(64, 0)),
};

const reverseHalfwords: Unary = (a) => fromLanes(lanesOf(a, 16).reverse());

/** Each has the width of its operand. */
const unary: Readonly<Record<string, readonly [Unary, number]>> = {
  move: [identity, 64],
  "ext.w.b": [identity, 8],
  "ext.w.h": [identity, 16],
  "revb.2h": [inLanes(16, reverseBytes), 32],
  "revb.4h": [inLanes(16, reverseBytes), 64],
  "revb.2w": [inLanes(32, reverseBytes), 64],
  "revb.d": [reverseBytes, 64],
  "revh.2w": [inLanes(32, reverseHalfwords), 64],
  "revh.d": [reverseHalfwords, 64],
  "bitrev.4b": [inLanes(8, reverseBits), 32],
  "bitrev.8b": [inLanes(8, reverseBits), 64],
  "bitrev.w": [reverseBits, 32],
  "bitrev.d": [reverseBits, 64],
};

const widthOf = (letter: string): number => 8 * sizes[letter || "d"];

function twoOperands(line: Line, name: string, isImmediate: string, letter: string, unsigned: string): Run | undefined {
  const [operation, width] = [entryOf(binary, name + unsigned), widthOf(letter)];
  if (!operation) return undefined;
  if (line.peek(3).startsWith("%le_add_r")) line.operand(3);
  // The field of a logical instruction is zero-extended, and that of any other sign-extended.
  const field = (): Source =>
    mapped(immediate(line.operand(2), 12), (bits) => extend(bits, width, !/^(?:and|x?or)$/.test(name)));
  return compute(result(line), operation, source(line, 1, width), isImmediate ? field() : source(line, 2, width));
}

function bitString(line: Line, verb: string, letter: string): Run {
  const width = widthOf(letter);
  const [high, low] = [2, 3].map((index) => line.number(index, 0, width - 1));
  if (high < low) expected("the higher bit first", line.from(2).join(", "));
  const [from, bits] = [source(line, 1, width), high - low + 1];
  if (verb === "pick") return compute(result(line), (a) => zext(extract(a, low, bits), width), from);
  return compute(result(line), (a, old) => insert(old, trunc(a, bits), low), from, source(line, 0, width));
}

function jumpAndLink(link: number, destination: Destination): Run {
  if (link === 0) return jump(destination);
  const save = writer(link, 64);
  return (thread) => callTo(thread, destination(thread), (_, back) => save(thread, constant(64, back)));
}

const returning: Run = (thread) => returnTo(thread, computed(reader(ra, 64))(thread), a0);
const callee = (text: string): Destination => label(text.replace(/^%(?:plt|b26|call36)\((.*)\)$/, "$1"));

export const integerInstructions: readonly Family[] = [
  family(/^([a-z]+?)(i?)(?:\.([wd])(u?))?$/, twoOperands),
  (line) => {
    const entry = entryOf(unary, line.mnemonic);
    return entry && compute(result(line), entry[0], source(line, 1, entry[1]));
  },
  family(/^c([lt])([zo])\.([wd])$/, (line, end, bit, letter) => {
    const count = end === "l" ? countLeadingZeros : countTrailingZeros;
    return compute(result(line), (a) => count(bit === "z" ? a : not(a)), source(line, 1, widthOf(letter)));
  }),
  family(/^mulw\.d\.w(u?)$/, (line, unsigned) =>
    compute(result(line), (a, b) => wideProduct(a, b, !unsigned), source(line, 1, 32), source(line, 2, 32)),
  ),
  family(/^alsl\.([wd])(u?)$/, (line, letter, unsigned) => {
    const count = constant(8, line.number(3, 1, 4));
    const operation: Binary = (a, b) => extend(add(shl(a, count), b), 64, !unsigned);
    return compute(result(line), operation, source(line, 1, widthOf(letter)), source(line, 2, widthOf(letter)));
  }),
  family(/^bytepick\.([wd])$/, (line, letter) => {
    const width = widthOf(letter);
    const count = constant(8, 8 * line.number(3, 0, width / 8 - 1));
    return compute(
      result(line),
      (a, b) => highHalf(rotl(concat(b, a), count)),
      source(line, 1, width),
      source(line, 2, width),
    );
  }),
  family(/^bstr(pick|ins)\.([wd])$/, bitString),
  family(/^addu16i\.d$/, (line) =>
    compute(
      result(line),
      (a, b) => add(a, sext(concat(b, constant(16, 0)), 64)),
      source(line, 1),
      immediate(line.operand(2), 16),
    ),
  ),
  family(/^lu12i\.w$/, (line) =>
    compute(result(line), (a) => concat(a, constant(12, 0)), immediate(line.operand(1), 20)),
  ),
  family(/^lu32i\.d$/, (line) => compute(result(line), concat, immediate(line.operand(1), 20), source(line, 0, 32))),
  family(/^lu52i\.d$/, (line) => compute(result(line), concat, immediate(line.operand(2), 12), source(line, 1, 52))),
  // The global offset table never changes, so a load from it is its symbol's value.
  family(/^(?:li\.([wd])|la(?:\.(?:local|global|pcrel|got|abs|tls\.[il]e))?)$/, (line, letter) =>
    move(result(line), immediate(line.operand(1), widthOf(letter))),
  ),
  family(/^la\.tls\.[gl]d$/, (line) => move(result(line), immediate(`%gd_pcrel_20(${line.operand(1)})`, 64))),
  // Their relocations give the address itself, or that of its page.
  family(/^(?:pcalau12i|pcaddi)$/, (line) =>
    line.operand(1)[0] === "%"
      ? move(result(line), immediate(line.operand(1), 64))
      : expected("a relocation", line.operand(1)),
  ),
  family(/^pcaddu18i$/, (line) => {
    const destination = callee(line.operand(1));
    return move(result(line), (thread) => constant(64, destination(thread)));
  }),
  family(/^b(eq|ne|[lg][te]u?)(z?)$/, (line, name, withZero) => {
    const [a, b] = [source(line, 0), withZero ? fixed(constant(64, 0)) : source(line, 1)];
    return branch((thread) => comparisons[name](a(thread), b(thread)), label(line.operand(withZero ? 1 : 2)));
  }),
  family(/^bc(eq|ne)z$/, (line, name) =>
    branch(mapped(get(flagNumber(line.operand(0))), name === "eq" ? not : identity), label(line.operand(1))),
  ),
  family(/^(?:b|(bl|call36))$/, (line, links) => jumpAndLink(links ? ra : 0, callee(line.operand(0)))),
  family(/^tail36$/, (line) => jump(callee(line.operand(1)))),
  family(/^jirl$/, (line) => {
    const [link, base] = [0, 1].map((index) => integerNumber(line.operand(index)));
    const target = address(line, 1);
    return link === 0 && base === ra && line.number(2, 0, 0) === 0 ? returning : jumpAndLink(link, computed(target));
  }),
  family(/^jr$/, (line) => (integerNumber(line.operand(0)) === ra ? returning : jump(computed(source(line, 0))))),
  family(/^ret$/, () => returning),
  family(/^nop$/, hint),
  family(/^(?:break|ud)$/, trapping),
];
