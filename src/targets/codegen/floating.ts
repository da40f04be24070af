/** Floats live in integer registers, and the runtime's routines compute with them. */
import { notModelled } from "../../syntax/diagnostic.js";
import { type FloatFormat, type FloatPredicate, type IntPredicate, intType, type Type } from "../../syntax/ir.js";
import { floatBits } from "../../syntax/layout.js";
import { asInteger, binary, callRoutine, compare, helperBits, invert, modeOf, resize } from "./arithmetic.js";
import type { Builder } from "./builder.js";
import type { Scalar } from "./steps.js";

const modes: Readonly<Record<FloatFormat, string>> = {
  half: "hf",
  bfloat: "bf",
  float: "sf",
  double: "df",
  fp128: "tf",
};
const typeOf = (format: FloatFormat): Type => ({ kind: "float", format });
const workingFormat = (format: FloatFormat): FloatFormat => (format === "double" ? format : "float");

export function formatOf(type: Type): FloatFormat {
  if (type.kind !== "float") throw notModelled(`a floating-point operation on a value of kind ${type.kind}`);
  if (type.format === "fp128") throw notModelled("computing with an fp128 in a built-in lowering");
  return type.format;
}

export function convert(b: Builder, value: Scalar, from: FloatFormat, to: FloatFormat): Scalar {
  if (from === to) return value;
  if (from === "bfloat") return convert(b, binary(b, "shl", resize(b, value, 32), b.constant(32, 16)), "float", to);
  if (from === "half" && to !== "float") return convert(b, convert(b, value, from, "float"), "float", to);
  const verb = floatBits[to] > floatBits[from] ? "extend" : "trunc";
  return callRoutine(b, `__${verb}${modes[from]}${modes[to]}2`, [[typeOf(from), value]], typeOf(to));
}

function widened(b: Builder, format: FloatFormat, ...values: Scalar[]): [Type, Scalar][] {
  return values.map((value) => [typeOf(workingFormat(format)), convert(b, value, format, workingFormat(format))]);
}

/** `operator` is the IR's name for a binary operator or an update. */
export function floatBinary(b: Builder, operator: string, format: FloatFormat, left: Scalar, right: Scalar): Scalar {
  const working = workingFormat(format);
  const values = widened(b, format, left, right);
  const bits = floatBits[working];
  const isExtreme = operator.startsWith("fmax") || operator.startsWith("fmin");
  const name = isExtreme ? `${operator}${bits === 32 ? "f" : ""}` : `__${operator.slice(1)}${modes[working]}3`;
  const result = b.context.templates.find(operator, `i${bits}`)
    ? b.compute(operator, bits, { left: values[0][1], right: values[1][1] })
    : callRoutine(b, name, values, typeOf(working));
  return convert(b, result, working, format);
}

/** The routine for each ordered predicate, and how its result compares with zero. */
const routines: Readonly<Record<string, [string, IntPredicate]>> = {
  oeq: ["eq", "eq"],
  ogt: ["gt", "sgt"],
  oge: ["ge", "sge"],
  olt: ["lt", "slt"],
  ole: ["le", "sle"],
  uno: ["unord", "ne"],
};
const opposites: Readonly<Record<string, FloatPredicate>> = {
  ord: "uno",
  une: "oeq",
  ule: "ogt",
  ult: "oge",
  uge: "olt",
  ugt: "ole",
  one: "ueq",
};

export function floatCompare(b: Builder, predicate: FloatPredicate, format: FloatFormat, pair: Scalar[]): Scalar {
  const test = (other: FloatPredicate): Scalar => floatCompare(b, other, format, pair);
  if (predicate === "true" || predicate === "false") return b.constant(1, predicate === "true" ? 1 : 0);
  if (predicate === "ueq") return binary(b, "or", test("oeq"), test("uno"));
  if (predicate in opposites) return invert(b, test(opposites[predicate]));
  const [name, how] = routines[predicate];
  const left = callRoutine(b, `__${name}${modes[workingFormat(format)]}2`, widened(b, format, ...pair), intType(32));
  return compare(b, { predicate: how, left, right: b.constant(32, 0) });
}

function integerMode(bits: number): string {
  const mode = modeOf[helperBits(bits)];
  if (!mode) throw notModelled(`a conversion between a float and i${bits}`);
  return mode;
}

export function floatToInteger(b: Builder, value: Scalar, format: FloatFormat, bits: number, signed: boolean): Scalar {
  const name = `__fix${signed ? "" : "uns"}${modes[workingFormat(format)]}${integerMode(bits)}`;
  return resize(b, callRoutine(b, name, widened(b, format, value), intType(helperBits(bits))), bits);
}

export function integerToFloat(b: Builder, value: Scalar, format: FloatFormat, signed: boolean): Scalar {
  // Through a double, the narrow formats are rounded only once.
  const through = format === "float" ? format : "double";
  const name = `__float${signed ? "" : "un"}${integerMode(value.bits)}${modes[through]}`;
  const wide = resize(b, value, helperBits(value.bits), signed ? "sext" : "zext");
  return convert(b, callRoutine(b, name, [asInteger(wide)], typeOf(through)), through, format);
}

export const signMask = (b: Builder, { bits }: Scalar): Scalar => b.constant(bits, 1n << BigInt(bits - 1));
