/** Floating point that rounds to nearest, on single values and on pairs of 16 bits. */
import * as float from "../../semantics/values/float.js";
import { and, concat, extract, isZero, select } from "../../semantics/values/integer.js";
import { formatOfWidth } from "../../semantics/values/updates.js";
import { constant, type Value } from "../../semantics/values/value.js";
import type { FloatFormat, FloatPredicate } from "../../syntax/ir.js";
import { copySign, identity, inLanes, laneWise, squareRoot, truncateFloat } from "../loader/arithmetic.js";
import { type Binary, compute, entryOf, type Run, type Unary } from "../loader/decoder.js";
import type { Decoder, Decoders, PtxLine, PtxType } from "./operands.js";

const laneBits = ({ bits, isPair }: PtxType): number => (isPair ? bits / 2 : bits);
const formatOf = (type: PtxType): FloatFormat => (type.kind === "bf" ? "bfloat" : formatOfWidth(laneBits(type)));

/** A subnormal `float` becomes a zero of its sign. */
export const flushed: Unary = (a) => select(isZero(extract(a, 23, 8)), and(a, constant(32, 0x8000_0000)), a);

const flushing = (line: PtxLine): Unary => (formatOf(line.type) === "float" && line.take("ftz") ? flushed : identity);

export function floatOperation(name: float.FloatOperator, type: PtxType): Binary {
  const operation: Binary = (a, b) => float.floatBinary(name, formatOf(type), a, b);
  return type.isPair ? laneWise(laneBits(type), operation) : operation;
}

const binary =
  (name: float.FloatOperator, ofNan = name): Decoder =>
  (line) => {
    if (!line.take("rn") && name === "fdiv") return undefined;
    const [operation, flush] = [floatOperation(line.take("NaN") ? ofNan : name, line.type), flushing(line)];
    return compute(line.sink(0), (a, b) => flush(operation(flush(a), flush(b))), line.source(1), line.source(2));
  };

const unary =
  (operation: Unary): Decoder =>
  (line) => {
    const [flush, each] = [flushing(line), inLanes(laneBits(line.type), operation)];
    return compute(line.sink(0), (a) => each(flush(a)), line.source(1));
  };

const predicates: Readonly<Record<string, FloatPredicate>> = {
  eq: "oeq",
  ne: "one",
  lt: "olt",
  le: "ole",
  gt: "ogt",
  ge: "oge",
  equ: "ueq",
  neu: "une",
  ltu: "ult",
  leu: "ule",
  gtu: "ugt",
  geu: "uge",
  num: "ord",
  nan: "uno",
};

export function floatTest(line: PtxLine): Binary | undefined {
  const predicate = entryOf(predicates, line.take(...Object.keys(predicates)) ?? "");
  const [format, flush] = [formatOf(line.type), flushing(line)];
  return predicate && ((a, b) => float.floatCompare(predicate, format, flush(a), flush(b)));
}

function conversion(line: PtxLine): Run | undefined {
  const [to, from] = line.types;
  if (!from || from.isPair) return undefined;
  const [isToFloat, isFromFloat] = [to, from].map(({ kind }) => kind.endsWith("f"));
  if (!line.take(isToFloat ? "rn" : "rzi") && !(isToFloat && isFromFloat && to.bits >= from.bits)) return undefined;
  // A NaN becomes zero, except that 64 bits on either side make it the least number.
  const ofNan = to.bits === 64 || from.bits === 64 ? 1n << BigInt(to.bits - 1) : 0n;
  const converted: Unary = (a) => {
    if (!isFromFloat) return float.intToFloat(a, from.kind === "s", formatOf(to));
    if (isToFloat) return float.floatConvert(formatOf(from), formatOf(to), a);
    return truncateFloat(float.floatConvert(formatOf(from), "double", a), to.bits, to.kind === "s", ofNan);
  };
  const sources = [line.source(1, from.bits), to.isPair ? line.source(2, from.bits) : undefined] as const;
  const both = (a: Value, b: Value): Value => concat(converted(a), converted(b));
  return compute(line.sink(0), to.isPair ? both : converted, ...sources);
}

/** llc computes on `bfloat` by `fma`. For 16 bits a double holds the product exactly, and wider formats are refused. */
function fusedMultiplyAdd(line: PtxLine): Run | undefined {
  if (!line.take("rn") || laneBits(line.type) !== 16) return undefined;
  const format = formatOf(line.type);
  const fused = (a: Value, b: Value, c: Value): Value => {
    const [x, y, z] = [a, b, c].map((each) => float.floatConvert(format, "double", each));
    const exact = float.floatBinary("fadd", "double", float.floatBinary("fmul", "double", x, y), z);
    return float.floatConvert("double", format, exact);
  };
  const inHalves = (a: Value, b: Value, c: Value): Value => {
    const [low, high] = [0, 16].map((at) => fused(extract(a, at, 16), extract(b, at, 16), extract(c, at, 16)));
    return concat(high, low);
  };
  return compute(line.sink(0), line.type.isPair ? inHalves : fused, line.source(1), line.source(2), line.source(3));
}

export const floatingPoint: Decoders = {
  add: binary("fadd"),
  sub: binary("fsub"),
  mul: binary("fmul"),
  div: binary("fdiv"),
  min: binary("fmin", "fminimum"),
  max: binary("fmax", "fmaximum"),
  fma: fusedMultiplyAdd,
  neg: unary(float.floatNegate),
  abs: unary(float.floatAbsolute),
  sqrt: (line) => line.take("rn") && unary(squareRoot)(line),
  copysign: (line) => compute(line.sink(0), copySign, line.source(2), line.source(1)),
  cvt: conversion,
};
