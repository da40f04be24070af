/** VFP, and the NEON instructions that compilers use on ordinary data. */
import { bitsOfNumber, floatAbsolute, floatNegate, floatToInt, intToFloat } from "../../semantics/values/float.js";
import { add, concat, extract, insert, not, select, sub, trunc } from "../../semantics/values/integer.js";
import { formatOfWidth } from "../../semantics/values/updates.js";
import { constant } from "../../semantics/values/value.js";
import { parseInteger } from "../../syntax/assembly/expression.js";
import { load, plus, store } from "../loader/access.js";
import {
  armLogical,
  extend,
  floating,
  fromLanes,
  highHalf,
  identity,
  laneWise,
  lowHalf,
  repeated,
  resizeFloat,
  squareRoot,
  timesPowerOfTwo,
} from "../loader/arithmetic.js";
import { conditionNamed, floatFlags, setFlags } from "../loader/condition-flags.js";
import {
  type Binary,
  compute,
  expected,
  type Family,
  family,
  fixed,
  type Line,
  move,
  type Run,
  type Source,
  type Unary,
} from "../loader/decoder.js";
import { baseAt, type Transferred, transferMultiple } from "./loads-stores.js";
import { address, core, findCore, firstDouble, firstFloatFlag, registerList, result, source, sp } from "./operands.js";

/** The register file is one row of bits: s0 and s1 are d0, and d0 and d1 are q0. */
export function extensionRegister(start: number, width: number): Transferred {
  const register = firstDouble + Math.floor(start / 64);
  const low = start % 64;
  if (width < 128) {
    return {
      size: width / 8,
      get: (thread) => extract(thread.get(register), low, width),
      set: (thread, value) => thread.set(register, width === 64 ? value : insert(thread.get(register), value, low)),
    };
  }
  return {
    size: 16,
    get: (thread) => concat(thread.get(register + 1), thread.get(register)),
    set: (thread, value) => {
      thread.set(register, lowHalf(value));
      thread.set(register + 1, highHalf(value));
    },
  };
}

const widths: Readonly<Record<string, number>> = { s: 32, d: 64, q: 128 };

function parseName(text: string, laneBits = 32): [start: number, width: number] {
  const [, letter, digits, lane] =
    /^([sdq])([12]?\d|3[01])(?:\[(\d)\])?$/.exec(text.toLowerCase()) ?? expected("a floating-point register", text);
  const start = Number(digits) * widths[letter];
  if (start >= 2048 || (lane && Number(lane) * laneBits >= 64)) expected("a floating-point register", text);
  return lane ? [start + Number(lane) * laneBits, laneBits] : [start, widths[letter]];
}

function registerAt(line: Line, index: number, width?: number): Transferred {
  const found = extensionRegister(...parseName(line.operand(index)));
  return 8 * found.size === (width ?? 8 * found.size)
    ? found
    : expected(`a register of ${width} bits`, line.operand(index));
}

function listAt(line: Line, index: number, laneBits?: number): Transferred[] {
  const text = line.operand(index);
  if (text.includes("[")) return [extensionRegister(...parseName(text.slice(1, -1).trim(), laneBits))];
  const width = parseName(/\w+/.exec(text)?.[0] ?? text)[1];
  return registerList(text, (name) => Math.floor(parseName(name)[0] / width)).map((number) =>
    extensionRegister(number * width, width),
  );
}

/** A core register or an extension register. */
const either = (line: Line, index: number): Transferred =>
  findCore(line.peek(index)) === undefined
    ? registerAt(line, index)
    : { size: 4, get: source(line, index), set: result(line, index) };

function immediateOf(line: Line, kind: string, bits: number): Source {
  const text = line.operand(1).replace("#", "");
  if (kind === "f" && Number.isNaN(Number(text))) expected("a floating-point number", text);
  const lane = constant(bits, kind === "f" ? bitsOfNumber(Number(text), formatOfWidth(bits)) : parseInteger(text));
  const width = 8 * registerAt(line, 0).size;
  return width >= bits ? fixed(repeated(lane, width)) : expected("a wider register", line.operand(0));
}

/** The operands are results and then sources, of the same size in all. */
function moveRegisters(line: Line): Run {
  const operands = line.from(0).map((_, index) => either(line, index));
  const total = operands.reduce((sum, { size }) => sum + size, 0);
  const count = operands[0]?.size === total / 2 ? 1 : 2;
  const [results, sources] = [operands.slice(0, count), operands.slice(count)];
  if (results.reduce((sum, { size }) => sum + size, 0) !== total / 2 || total === 0)
    expected("as many bits of results as of sources", line.from(0).join(", "));
  return (thread) => {
    const value = fromLanes(sources.map(({ get }) => get(thread)));
    for (const [i, { size, set }] of results.entries()) set(thread, extract(value, 8 * i * results[0].size, 8 * size));
  };
}

/** `vld1` and `vst1`. Only each element, or each word of a wider one, is atomic. */
function structure(line: Line, kind: string, digits: string): Run {
  const items = listAt(line, 0, Number(digits));
  const [, name, writesBack] =
    /^\[\s*(\w+)\s*(?::\s*\d+\s*)?\](!?)$/.exec(line.operand(1)) ?? expected("an address", line.operand(1));
  const base = core(name);
  const step = line.count > 2 ? source(line, 2) : undefined;
  return (thread) => {
    const start = thread.get(base);
    let offset = 0;
    for (const { size, get, set } of items) {
      if (kind === "ld") set(thread, load(thread, plus(start, offset), size, 4));
      else store(thread, plus(start, offset), get(thread), 4);
      offset += size;
    }
    if (step || writesBack) thread.set(base, step ? add(start, step(thread)) : plus(start, offset));
  };
}

const arithmetic: Readonly<Record<string, Binary>> = {
  add: floating("fadd"),
  sub: floating("fsub"),
  mul: floating("fmul"),
  div: floating("fdiv"),
  maxnm: floating("fmax"),
  minnm: floating("fmin"),
  max: floating("fmaximum"),
  min: floating("fminimum"),
  nmul: (a, b) => floatNegate(floating("fmul")(a, b)),
};
const unary: Readonly<Record<string, Unary>> = { neg: floatNegate, abs: floatAbsolute, sqrt: squareRoot };

function onLanes(line: Line, bits: number, operation: Binary): Run {
  const { size, set } = registerAt(line, 0);
  if (8 * size < bits) expected("a wider register", line.operand(0));
  return compute(set, laneWise(bits, operation), registerAt(line, 1, 8 * size).get, registerAt(line, 2, 8 * size).get);
}

export const floatingPoint: readonly Family[] = [
  family(/^v(ld|st)r(?:\.\d\d)?$/, (line, kind) => {
    const [{ size, get, set }, place] = [registerAt(line, 0), address(line, 1)];
    return kind === "ld"
      ? move(set, (thread) => load(thread, place(thread), size, 4))
      : (thread) => store(thread, place(thread), get(thread), 4);
  }),
  family(/^v(push|pop)(?:\.\d\d)?$/, (line, kind) =>
    transferMultiple(kind === "pop", sp, kind === "pop" ? "ia" : "db", true, listAt(line, 0)),
  ),
  family(/^v(ld|st)m(ia|db|)(?:\.\d\d)?$/, (line, kind, mode) => {
    const [base, writesBack] = baseAt(line);
    return transferMultiple(kind === "ld", base, mode || "ia", writesBack, listAt(line, 1));
  }),
  family(/^v(ld|st)1\.(8|16|32|64)$/, structure),
  family(/^vm(ov|vn)\.(?:(f)|i)(8|16|32|64)$/, (line, name, kind, bits) =>
    line.peek(1)[0] === "#"
      ? compute(registerAt(line, 0).set, name === "vn" ? not : identity, immediateOf(line, kind, Number(bits)))
      : undefined,
  ),
  family(/^vmov(?:\.(?:f?32|f?64))?$/, moveRegisters),
  family(/^vdup\.(8|16|32)$/, (line, bits) => {
    const { size, set } = registerAt(line, 0);
    return compute(
      set,
      (a) => repeated(trunc(a, Number(bits)), 8 * size),
      bits === "32" && line.peek(1).includes("[") ? registerAt(line, 1).get : source(line, 1),
    );
  }),
  family(/^v(and|orr|eor|bic|orn)$/, (line, name) => onLanes(line, 32, armLogical[name])),
  family(/^v(add|sub)\.i(8|16|32|64)$/, (line, name, bits) => onLanes(line, Number(bits), name === "add" ? add : sub)),
  family(/^v(add|sub|n?mul|div|(?:max|min)(?:nm)?)\.f(32|64)$/, (line, name, bits) =>
    onLanes(line, Number(bits), arithmetic[name]),
  ),
  family(/^v(n?)ml([as])\.f(32|64)$/, (line, negated, kind, bits) => {
    const [accumulator, a, b] = [0, 1, 2].map((index) => registerAt(line, index, Number(bits)));
    const sign = (isNegative: boolean): Unary => (isNegative ? floatNegate : identity);
    const [ofOld, ofProduct] = [sign(negated !== ""), sign((kind === "s") !== (negated !== ""))];
    return compute(
      accumulator.set,
      (old, x, y) => arithmetic.add(ofOld(old), ofProduct(arithmetic.mul(x, y))),
      accumulator.get,
      a.get,
      b.get,
    );
  }),
  family(/^v(neg|abs|sqrt)\.f(32|64)$/, (line, name, bits) =>
    compute(registerAt(line, 0, Number(bits)).set, unary[name], registerAt(line, 1, Number(bits)).get),
  ),
  family(/^vsel(eq|ge|gt|vs)\.f(32|64)$/, (line, name, bits) => {
    const [to, a, b] = [0, 1, 2].map((index) => registerAt(line, index, Number(bits)));
    const condition = conditionNamed(name);
    return condition && compute(to.set, select, condition, a.get, b.get);
  }),
  family(/^vcmpe?\.f(32|64)$/, (line, bits) => {
    const a = registerAt(line, 0, Number(bits)).get;
    const b = /^#0(?:\.0)?$/.test(line.operand(1))
      ? fixed(constant(Number(bits), 0))
      : registerAt(line, 1, Number(bits)).get;
    return (thread) => {
      for (const [i, flag] of floatFlags(a(thread), b(thread)).entries()) thread.set(firstFloatFlag + i, flag);
    };
  }),
  family(/^vcvt([bt])\.f(?:(32|64)\.f16|16\.f(32|64))$/, (line, half, to, from) => {
    const low = half === "t" ? 16 : 0;
    const [result, operand] = [registerAt(line, 0, Number(to || 32)), registerAt(line, 1, Number(from || 32))];
    if (to) return compute(result.set, (a) => resizeFloat(extract(a, low, 16), Number(to)), operand.get);
    return compute(result.set, (old, a) => insert(old, resizeFloat(a, 16), low), result.get, operand.get);
  }),
  family(/^vmrs$/, (line) => {
    if (line.from(0).join().toLowerCase() !== "apsr_nzcv,fpscr") expected("APSR_nzcv, fpscr", line.from(0).join(", "));
    return (thread) =>
      setFlags(
        thread,
        [0, 1, 2, 3].map((i) => thread.get(firstFloatFlag + i)),
      );
  }),
  family(/^vcvt\.([fsu]32|f64)\.([fsu]32|f64)$/, (line, to, from) => {
    const [toBits, fromBits] = [Number(to.slice(1)), Number(from.slice(1))];
    // A third operand counts the fraction bits of a fixed-point number, which is in the float's own register.
    const floatBits = from[0] === "f" ? fromBits : toBits;
    const isFixedPoint = line.count > 2 && (from[0] === "f") !== (to[0] === "f");
    if (isFixedPoint) {
      const [{ set }, { get }] = [registerAt(line, 0, floatBits), registerAt(line, 1, floatBits)];
      const [format, signed] = [formatOfWidth(floatBits), line.mnemonic.includes(".s")];
      const scale = timesPowerOfTwo(line.number(2, 1, 32) * (to[0] === "f" ? -1 : 1), floatBits);
      if (to[0] === "f") return compute(set, (a) => scale(intToFloat(trunc(a, 32), signed, format)), get);
      return compute(set, (a) => extend(floatToInt(scale(a), format, 32, signed), floatBits, signed), get);
    }
    const convert: Unary = (a) => {
      if (from[0] !== "f") return intToFloat(a, from[0] === "s", formatOfWidth(toBits));
      return to[0] === "f" ? resizeFloat(a, toBits) : floatToInt(a, formatOfWidth(fromBits), 32, to[0] === "s");
    };
    return compute(registerAt(line, 0, toBits).set, convert, registerAt(line, 1, fromBits).get);
  }),
];
