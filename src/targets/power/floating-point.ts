/**
 * POWER's scalar floating point, and the vector instructions that compilers use on ordinary data. A register holds
 * a float as a double. Elements are numbered from the most significant.
 */

import { floatAbsolute, floatCompare, floatNegate, intToFloat } from "../../semantics/values/float.js";
import {
  add,
  and,
  concat,
  eq,
  extract,
  isZero,
  not,
  or,
  reverseBytes,
  select,
  sext,
  signBit,
  sub,
  trunc,
  zext,
} from "../../semantics/values/integer.js";
import { constant, type Value } from "../../semantics/values/value.js";
import {
  andNot,
  copySign,
  extend,
  floating,
  fromLanes,
  highHalf,
  identity,
  isNotANumber,
  lanesOf,
  laneWise,
  lowHalf,
  repeated,
  resizeFloat,
  squareRoot,
  truncateFloat,
} from "../loader/arithmetic.js";
import {
  type Binary,
  compute,
  type Family,
  family,
  fixed,
  get,
  type Line,
  mapped,
  move,
  type Sink,
  type Source,
  set,
  tabled,
  type Unary,
} from "../loader/decoder.js";
import { logical } from "./fixed-point.js";
import {
  address,
  baseOrZero,
  conditionField,
  result,
  scalarIn,
  scalarTo,
  setField,
  source,
  vsxNumber,
} from "./registers.js";
import { loading, storing } from "./storage.js";

/** Loads, stores and moves keep the bits of a NaN. */
const widen: Unary = (a) =>
  select(isNotANumber(a), fromLanes([constant(29, 0), trunc(a, 23), constant(11, -1), signBit(a)]), resizeFloat(a, 64));
const narrow: Unary = (a) => select(isNotANumber(a), concat(extract(a, 62, 2), extract(a, 29, 30)), resizeFloat(a, 32));
const roundToSingle: Unary = (a) => resizeFloat(resizeFloat(a, 32), 64);

/** The instructions of the older vector unit, and a few of POWER9's, number the vector registers from zero. */
const firstOf = (line: Line): number => (/^(?:v|p?(?:l|st)(?:vx|xs[ds]p?$)|m[tf]vr)/.test(line.mnemonic) ? 32 : 0);
const numberAt = (line: Line, index: number): number => vsxNumber(line.operand(index), firstOf(line));
const scalar = (line: Line, index: number): Source => scalarIn(numberAt(line, index));
const scalarResult = (line: Line): Sink => scalarTo(numberAt(line, 0));
const vector = (line: Line, index: number): Source => get(numberAt(line, index));
const vectorResult = (line: Line): Sink => set(numberAt(line, 0));

const greater =
  (predicate: "ogt" | "olt"): Binary =>
  (a, b) =>
    select(floatCompare(predicate, "double", a, b), a, b);

const binary: Readonly<Record<string, Binary>> = {
  add: floating("fadd"),
  sub: floating("fsub"),
  mul: floating("fmul"),
  div: floating("fdiv"),
  max: floating("fmax"),
  min: floating("fmin"),
  maxc: greater("ogt"),
  minc: greater("olt"),
  cpsgn: (sign, a) => copySign(a, sign),
};

const toWord =
  (signed: boolean): Unary =>
  (a) =>
    repeated(truncateFloat(a, 32, signed, signed ? 1n << 31n : 0n), 64);
const toDoubleword =
  (signed: boolean): Unary =>
  (a) =>
    truncateFloat(a, 64, signed, signed ? 1n << 63n : 0n);
const fromInteger =
  (signed: boolean, format: "float" | "double"): Unary =>
  (a) =>
    resizeFloat(intToFloat(a, signed, format), 64);

/** Each operation, under its name in the floating-point unit and its name in VSX. */
const unary: readonly (readonly [RegExp, Unary])[] = [
  [/^fmr$/, identity],
  [/^(?:fneg|xsnegdp)$/, floatNegate],
  [/^(?:fabs|xsabsdp)$/, floatAbsolute],
  [/^(?:fnabs|xsnabsdp)$/, (a) => floatNegate(floatAbsolute(a))],
  [/^(?:fsqrt|xssqrtdp)$/, squareRoot],
  [/^(?:fsqrts|xssqrtsp)$/, (a) => roundToSingle(squareRoot(a))],
  [/^(?:frsp|xsrsp)$/, roundToSingle],
  [/^(?:fctiwz|xscvdpsxws)$/, toWord(true)],
  [/^(?:fctiwuz|xscvdpuxws)$/, toWord(false)],
  [/^(?:fctidz|xscvdpsxds)$/, toDoubleword(true)],
  [/^(?:fctiduz|xscvdpuxds)$/, toDoubleword(false)],
  [/^(?:fcfid|xscvsxddp)$/, fromInteger(true, "double")],
  [/^(?:fcfidu|xscvuxddp)$/, fromInteger(false, "double")],
  [/^(?:fcfids|xscvsxdsp)$/, fromInteger(true, "float")],
  [/^(?:fcfidus|xscvuxdsp)$/, fromInteger(false, "float")],
  [/^xscvdpspn$/, (a) => repeated(narrow(a), 64)],
  [/^xscvdpsp$/, (a) => repeated(resizeFloat(a, 32), 64)],
  [/^xscvspdpn?$/, (a) => widen(highHalf(a))],
  [/^xscvhpdp$/, (a) => resizeFloat(trunc(a, 16), 64)],
  [/^xscvdphp$/, (a) => zext(resizeFloat(a, 16), 64)],
];

const elementBits: Readonly<Record<string, number>> = { b: 8, h: 16, w: 32, d: 64 };

/** The first element is at the lowest address in either byte order. Applied twice, this changes nothing. */
const inElementOrder = (line: Line, bits: number): Unary =>
  line.processor.bigEndian ? identity : (a) => fromLanes(lanesOf(a, bits).reverse());

const doublewords =
  (control: number): Binary =>
  (a, b) =>
    concat((control & 2 ? lowHalf : highHalf)(a), (control & 1 ? lowHalf : highHalf)(b));
const element = (a: Value, bits: number, index: number): Value => extract(a, 128 - bits * (index + 1), bits);

export const floatingPoint: readonly Family[] = [
  family(/^p?l(?:f([sd])|xs(sp|d))(u?)(x?)$/, (line, classic, vsx, updates, indexed) => {
    const isDouble = classic + vsx === "d";
    return compute(
      scalarResult(line),
      isDouble ? identity : widen,
      loading(address(line, indexed, updates), isDouble ? 8 : 4),
    );
  }),
  family(/^p?st(?:f([sd])|xs(sp|d))(u?)(x?)$/, (line, classic, vsx, updates, indexed) =>
    storing(mapped(scalar(line, 0), classic + vsx === "d" ? identity : narrow), address(line, indexed, updates)),
  ),
  family(/^l(?:f|xs)i([bhw])([az])x$/, (line, size, extension) =>
    compute(
      scalarResult(line),
      (a) => extend(a, 64, extension === "a"),
      loading(address(line, true), elementBits[size] / 8),
    ),
  ),
  family(/^st(?:f|xs)i([bhw])x$/, (line, size) =>
    storing(
      mapped(scalar(line, 0), (a) => trunc(a, elementBits[size])),
      address(line, true),
    ),
  ),
  family(
    /^(?:f(add|sub|mul|div|cpsgn)(s?)|xs(add|sub|mul|div|maxc?|minc?|cpsgn)(?:(s)|d)p)$/,
    (line, classic, single, vsx, vsxSingle) => {
      const round = single + vsxSingle ? roundToSingle : identity;
      return compute(
        scalarResult(line),
        (a, b) => round(binary[classic + vsx](a, b)),
        scalar(line, 1),
        scalar(line, 2),
      );
    },
  ),
  (line) => {
    const operation = unary.find(([pattern]) => pattern.test(line.mnemonic))?.[1];
    return operation && compute(scalarResult(line), operation, scalar(line, 1));
  },
  family(/^(?:fcmp[uo]|xscmp[uo]dp)$/, (line) => {
    const [field, a, b] = [conditionField(line.operand(0)), scalar(line, 1), scalar(line, 2)];
    return (thread) =>
      setField(
        thread,
        field,
        (["olt", "ogt", "oeq", "uno"] as const).map((predicate) =>
          floatCompare(predicate, "double", a(thread), b(thread)),
        ),
      );
  }),
  family(/^xscmp(eq|gt|ge)dp$/, (line, name) =>
    compute(
      scalarResult(line),
      (a, b) => sext(floatCompare(`o${name}` as "oeq", "double", a, b), 64),
      scalar(line, 1),
      scalar(line, 2),
    ),
  ),
  family(/^fsel$/, (line) =>
    compute(
      scalarResult(line),
      (a, b, c) => select(floatCompare("oge", "double", a, constant(64, 0)), b, c),
      scalar(line, 1),
      scalar(line, 2),
      scalar(line, 3),
    ),
  ),
  family(/^mt(?:vsr|fpr|vr)(d|wa|wz)$/, (line, kind) =>
    compute(scalarResult(line), (a) => (kind === "d" ? a : extend(trunc(a, 32), 64, kind === "wa")), source(line, 1)),
  ),
  family(/^mf(?:vsr|fpr|vr)(d|wz)$/, (line, kind) =>
    compute(result(line), (a) => (kind === "d" ? a : zext(trunc(a, 32), 64)), scalar(line, 1)),
  ),
  family(/^mtvsrdd$/, (line) =>
    compute(vectorResult(line), concat, baseOrZero(line, line.operand(1)), source(line, 2)),
  ),
  family(/^mtvsrws$/, (line) => compute(vectorResult(line), (a) => repeated(trunc(a, 32), 128), source(line, 1))),
  family(/^mfvsrld$/, (line) => compute(result(line), lowHalf, vector(line, 1))),
  family(/^p?(l|st)(?:xv(d2x|w4x|x|)|(vx))$/, (line, direction, form, isAligned) => {
    const effective = address(line, form + isAligned);
    const place = isAligned ? mapped(effective, (at) => and(at, constant(64, -16))) : effective;
    const order = form.length === 3 ? inElementOrder(line, elementBits[form[0]]) : identity;
    return direction === "l"
      ? compute(vectorResult(line), order, loading(place, 16))
      : storing(mapped(vector(line, 0), order), place);
  }),
  family(/^lxvdsx$/, (line) => compute(vectorResult(line), (a) => repeated(a, 128), loading(address(line, true), 8))),
  family(/^(?:xxl|v)(n?and|n?or|xor|andc|orc|eqv)$/, (line, name) =>
    compute(vectorResult(line), logical[name], vector(line, 1), vector(line, 2)),
  ),
  family(/^(?:vmr|xxmr)$/, (line) => move(vectorResult(line), vector(line, 1))),
  family(/^(?:xxsel|vsel)$/, (line) =>
    compute(
      vectorResult(line),
      (a, b, mask) => or(andNot(a, mask), and(b, mask)),
      vector(line, 1),
      vector(line, 2),
      vector(line, 3),
    ),
  ),
  family(/^v(add|sub)u([bhwd])m$/, (line, name, size) =>
    compute(
      vectorResult(line),
      laneWise(elementBits[size], name === "add" ? add : sub),
      vector(line, 1),
      vector(line, 2),
    ),
  ),
  family(/^vcmpequ([bhwd])(\.?)$/, (line, size, records) => {
    const [sink, a, b] = [vectorResult(line), vector(line, 1), vector(line, 2)];
    return (thread) => {
      const mask = laneWise(elementBits[size], (x, y) => sext(eq(x, y), x.width))(a(thread), b(thread));
      sink(thread, mask);
      if (records) setField(thread, conditionField("6"), [isZero(not(mask)), constant(1, 0), isZero(mask)]);
    };
  }),
  family(/^xxbr([hwdq])$/, (line, size) =>
    compute(
      vectorResult(line),
      (a) => fromLanes(lanesOf(a, elementBits[size] ?? 128).map(reverseBytes)),
      vector(line, 1),
    ),
  ),
  family(/^xxpermdi$/, (line) =>
    compute(vectorResult(line), doublewords(line.number(3, 0, 3)), vector(line, 1), vector(line, 2)),
  ),
  tabled({ xxmrghd: 0, xxmrgld: 3 }, (line, control) =>
    compute(vectorResult(line), doublewords(control), vector(line, 1), vector(line, 2)),
  ),
  family(/^xxswapd$/, (line) => compute(vectorResult(line), doublewords(2), vector(line, 1))),
  family(/^(?:xxsplt([dw])|vsplt([bhw]))$/, (line, vsx, classic) => {
    const bits = elementBits[vsx + classic];
    const index = line.number(2, 0, 128 / bits - 1);
    return compute(vectorResult(line), (a) => repeated(element(a, bits, index), 128), vector(line, 1));
  }),
  tabled({ xxsldwi: 32, vsldoi: 8 }, (line, bits) => {
    const low = 128 - bits * line.number(3, 0, 128 / bits - 1);
    return compute(vectorResult(line), (a, b) => extract(concat(a, b), low, 128), vector(line, 1), vector(line, 2));
  }),
  family(/^(?:vspltis([bhw])|xxsplti([bw]))$/, (line, classic, vsx) =>
    move(
      vectorResult(line),
      fixed(repeated(constant(elementBits[classic + vsx], line.number(1, -(2 ** 31), 2 ** 32)), 128)),
    ),
  ),
  family(/^xxspltidp$/, (line) =>
    move(vectorResult(line), fixed(repeated(widen(constant(32, line.number(1, -(2 ** 31), 2 ** 32))), 128))),
  ),
  family(/^vexts([bhw])2([wd])$/, (line, from, to) =>
    compute(
      vectorResult(line),
      (a) => fromLanes(lanesOf(a, elementBits[to]).map((lane) => sext(trunc(lane, elementBits[from]), lane.width))),
      vector(line, 1),
    ),
  ),
  family(/^xvcvsxwdp$/, (line) =>
    compute(
      vectorResult(line),
      (a) => fromLanes(lanesOf(a, 64).map((lane) => intToFloat(highHalf(lane), true, "double"))),
      vector(line, 1),
    ),
  ),
];
