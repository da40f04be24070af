/** The vector instructions with which compilers copy memory and compute on 128-bit integers. */
import {
  add,
  and,
  ashr,
  carryOf,
  concat,
  eq,
  extract,
  isZero,
  lshr,
  not,
  or,
  sext,
  sgt,
  shl,
  sub,
  uge,
  ugt,
  xor,
  zext,
} from "../../semantics/values/integer.js";
import { constant, maskOf, type Value } from "../../semantics/values/value.js";
import { andNot, fromLanes, lanesOf, laneWise, orNot, repeated, xorNot } from "../loader/arithmetic.js";
import {
  type Binary,
  compute,
  type Family,
  family,
  fixed,
  type Line,
  move,
  type Run,
  type Source,
  tabled,
} from "../loader/decoder.js";
import { comparing } from "./arithmetic.js";
import { no, setCode } from "./condition-code.js";
import { field, general, type Place, storage, vector, vectorNumber } from "./registers.js";

const widths: Readonly<Record<string, number>> = { b: 8, h: 16, f: 32, g: 64, q: 128 };

/** Elements are numbered from the left. */
function element(line: Line, index: number, size: string, numberAt: number): Place {
  const width = widths[size];
  return field(vectorNumber(line.operand(index)), width, 128 - width * (line.number(numberAt, 0, 128 / width - 1) + 1));
}

const onVectors = (line: Line, operation: Binary): Run =>
  compute(vector(line, 0).set, operation, vector(line, 1).get, vector(line, 2).get);
const filled = (line: Line, value: Value): Run => move(vector(line, 0).set, fixed(repeated(value, 128)));

const inElements: Readonly<Record<string, Binary>> = {
  a: add,
  s: sub,
  acc: (a, b) => zext(carryOf(a, b, no), a.width),
  scbi: (a, b) => zext(uge(a, b), a.width),
};
const comparisons: Readonly<Record<string, Binary>> = { eq, h: sgt, hl: ugt };

/** Each takes its count from byte 7 of the last operand: whole bytes, or fewer than 8 bits. */
const shiftBy =
  (shift: Binary, mask: number): Binary =>
  (a, b) =>
    shift(a, zext(and(extract(b, 64, 8), constant(8, mask)), 128));

export const vectors: readonly Family[] = [
  family(/^v(l|st)$/, (line, direction) => {
    // The last operand hints at the alignment.
    line.optional(2);
    const [register, memory] = [vector(line, 0), storage(line, 1, 128)];
    return direction === "l" ? move(register.set, memory.get) : move(memory.set, register.get);
  }),
  family(/^vlr$/, (line) => move(vector(line, 0).set, vector(line, 1).get)),
  family(/^v(l|st)e([bhfg])$/, (line, direction, size) => {
    const [part, memory] = [element(line, 0, size, 2), storage(line, 1, widths[size])];
    return direction === "l" ? move(part.set, memory.get) : move(memory.set, part.get);
  }),
  family(/^vlei([bhfg])$/, (line, size) =>
    move(element(line, 0, size, 2).set, fixed(constant(widths[size], line.number(1, -0x8000, 0x7fff)))),
  ),
  family(/^vlvg([bhfg])$/, (line, size) => move(element(line, 0, size, 2).set, general(line, 1, widths[size]).get)),
  family(/^vlgv([bhfg])$/, (line, size) =>
    compute(general(line, 0).set, (a) => zext(a, 64), element(line, 1, size, 2).get),
  ),
  family(/^vlvgp$/, (line) => compute(vector(line, 0).set, concat, general(line, 1).get, general(line, 2).get)),
  family(/^v(lrep|rep)([bhfg])$/, (line, kind, size) => {
    const part: Source = (kind === "rep" ? element(line, 1, size, 2) : storage(line, 1, widths[size])).get;
    return compute(vector(line, 0).set, (a) => repeated(a, 128), part);
  }),
  family(/^vrepi([bhfg])$/, (line, size) => filled(line, constant(widths[size], line.number(1, -0x8000, 0x7fff)))),
  family(/^vgbm$/, (line) =>
    filled(line, fromLanes(lanesOf(constant(16, line.number(1, 0, 0xffff)), 1).map((bit) => sext(bit, 8)))),
  ),
  tabled({ vzero: 0, vone: -1 }, (line, byte) => filled(line, constant(8, byte))),
  family(/^vgm([bhfg])$/, (line, size) => {
    const width = widths[size];
    const [start, end] = [1, 2].map((index) => line.number(index, 0, 255) % width);
    const [from, after] = [maskOf(width - start), maskOf(width - 1 - end)];
    return filled(line, constant(width, start <= end ? from ^ after : from | ~after));
  }),
  tabled<Binary>(
    {
      vn: and,
      vo: or,
      vx: xor,
      vnc: andNot,
      voc: orNot,
      vnx: xorNot,
      vno: (a, b) => not(or(a, b)),
      vnn: (a, b) => not(and(a, b)),
      vslb: shiftBy(shl, 0x78),
      vsl: shiftBy(shl, 7),
      vsrlb: shiftBy(lshr, 0x78),
      vsrl: shiftBy(lshr, 7),
      vsrab: shiftBy(ashr, 0x78),
      vsra: shiftBy(ashr, 7),
    },
    onVectors,
  ),
  family(/^v(a|s|acc|scbi)([bhfgq])$/, (line, name, size) => onVectors(line, laneWise(widths[size], inElements[name]))),
  family(/^vec(l?)([bhfg])$/, (line, isLogical, size) => {
    const [a, b] = [0, 1].map((index) => field(vectorNumber(line.operand(index)), widths[size], 64).get);
    return comparing(a, b, isLogical);
  }),
  family(/^vtm$/, (line) => {
    const [value, mask] = [vector(line, 0).get, vector(line, 1).get];
    return (thread) => {
      const selected = and(value(thread), mask(thread));
      const none = isZero(selected);
      const all = and(not(none), eq(selected, mask(thread)));
      setCode(thread, () => [none, not(or(all, none)), no, all]);
    };
  }),
  family(/^vc(eq|hl?)([bhfg])(s?)$/, (line, name, size, setsCode) => {
    const [run, result] = [
      onVectors(
        line,
        laneWise(widths[size], (a, b) => sext(comparisons[name](a, b), a.width)),
      ),
      vector(line, 0).get,
    ];
    return (thread) => {
      run(thread);
      const [all, none] = [isZero(not(result(thread))), isZero(result(thread))];
      if (setsCode) setCode(thread, () => [all, not(or(all, none)), no, none]);
    };
  }),
];
