/** RISC-V's F, D and Zfh extensions. */
import { floatAbsolute, floatCompare, floatNegate, intToFloat } from "../../semantics/values/float.js";
import { not, xor, zext } from "../../semantics/values/integer.js";
import { formatOfWidth } from "../../semantics/values/updates.js";
import { constant, maskOf } from "../../semantics/values/value.js";
import { notModelled } from "../../syntax/diagnostic.js";
import type { FloatPredicate } from "../../syntax/ir.js";
import { load, store } from "../loader/access.js";
import { copySign, floating, identity, resizeFloat, squareRoot, truncateFloat } from "../loader/arithmetic.js";
import { type Binary, compute, type Family, family, hint, type Line, move, type Unary } from "../loader/decoder.js";
import { sizes } from "../loader/load-store.js";
import { address, floatResult, floatSource, result, source } from "./registers.js";

const widths: Readonly<Record<string, number>> = { h: 16, s: 32, w: 32, d: 64, l: 64 };

const binary: Readonly<Record<string, Binary>> = {
  add: floating("fadd"),
  sub: floating("fsub"),
  mul: floating("fmul"),
  div: floating("fdiv"),
  max: floating("fmax"),
  min: floating("fmin"),
  maxm: floating("fmaximum"),
  minm: floating("fminimum"),
  sgnj: copySign,
  sgnjn: (a, b) => copySign(a, not(b)),
  sgnjx: (a, b) => copySign(a, xor(a, b)),
};
const unary: Readonly<Record<string, Unary>> = { mv: identity, neg: floatNegate, abs: floatAbsolute, sqrt: squareRoot };

function requireRounding(line: Line, index: number, modelled: RegExp): void {
  const mode = line.optional(index)?.toLowerCase() ?? "dyn";
  if (!modelled.test(mode)) throw notModelled(`${line.mnemonic} with the rounding mode ${mode}`);
}

const toNearest = /^(?:dyn|rne)$/;

export const floatingPoint: readonly Family[] = [
  family(/^fl([hwd])$/, (line, letter) => {
    const place = address(line, 1);
    return move(floatResult(line), (thread) => load(thread, place(thread), sizes[letter], line.processor.bits / 8));
  }),
  family(/^fs([hwd])$/, (line, letter) => {
    const place = address(line, 1);
    return move(
      (thread, value) => store(thread, place(thread), value, line.processor.bits / 8),
      floatSource(line, 0, widths[letter]),
    );
  }),
  family(/^f(add|sub|mul|div|maxm?|minm?|sgnj[nx]?)\.([hsd])$/, (line, name, format) => {
    requireRounding(line, 3, toNearest);
    return compute(
      floatResult(line),
      binary[name],
      floatSource(line, 1, widths[format]),
      floatSource(line, 2, widths[format]),
    );
  }),
  family(/^f(mv|neg|abs|sqrt)\.([hsd])$/, (line, name, format) =>
    compute(floatResult(line), unary[name], floatSource(line, 1, widths[format])),
  ),
  family(/^f(eq|[lg][te])\.([hsd])$/, (line, name, format) => {
    const test: Binary = (a, b) => zext(floatCompare(`o${name}` as FloatPredicate, formatOfWidth(a.width), a, b), 8);
    return compute(result(line), test, floatSource(line, 1, widths[format]), floatSource(line, 2, widths[format]));
  }),
  family(/^fmv\.x\.([hwsd])$/, (line, format) => move(result(line), floatSource(line, 1, widths[format]))),
  family(/^fmv\.([hwsd])\.x$/, (line, format) => move(floatResult(line), source(line, 1, widths[format]))),
  family(/^fcvt\.([hsd])\.([hsd])$/, (line, to, from) => {
    requireRounding(line, 2, toNearest);
    return compute(floatResult(line), (a) => resizeFloat(a, widths[to]), floatSource(line, 1, widths[from]));
  }),
  family(/^fcvt\.([hsd])\.([wl])(u?)$/, (line, to, from, unsigned) => {
    requireRounding(line, 2, toNearest);
    return compute(
      floatResult(line),
      (a) => intToFloat(a, !unsigned, formatOfWidth(widths[to])),
      source(line, 1, widths[from]),
    );
  }),
  family(/^fcvt\.([wl])(u?)\.([hsd])$/, (line, to, unsigned, from) => {
    requireRounding(line, 2, /^rtz$/);
    const largest = maskOf(widths[to] - (unsigned ? 0 : 1));
    return compute(
      result(line),
      (a) => truncateFloat(a, widths[to], !unsigned, largest),
      floatSource(line, 1, widths[from]),
    );
  }),
  // There are no exception flags or other rounding modes, so both read as zero.
  family(/^fr(?:flags|rm|csr)$/, (line) => move(result(line), () => constant(8, 0))),
  family(/^fsflags$/, hint),
];
