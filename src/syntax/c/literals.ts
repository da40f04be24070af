import { intType, type Operand } from "../ir.js";
import { intConstant } from "../typing.js";
import { floatConstant } from "./fold.js";
import { charIsSigned, longBits } from "./platform.js";
import type { Token } from "./tokens.js";
import { type CType, integer, irTypeOf } from "./types.js";
import type { Unit, Value } from "./unit.js";
import { globalAddress, intValue } from "./values.js";

export const charType = (unit: Unit): CType => integer(8, charIsSigned(unit.platform));

/** A literal has the first type that holds it (C11 6.4.4.1). */
export function numberOf(unit: Unit, token: Token): Value {
  if (/^(?:0|[1-9]\d{0,8})$/.test(token.text)) return intValue(Number(token.text));
  const [, digits, suffix] =
    /^(0x[\da-f]{1,32}|0b[01]{1,64}|0[0-7]{0,32}|[1-9]\d{0,32})(u?l{0,2}|l{1,2}u)$/.exec(token.text.toLowerCase()) ??
    [];
  if (digits === undefined) return floatOf(unit, token);
  const value = BigInt(/^0\d/.test(digits) ? `0o${digits}` : digits);
  const least = suffix.includes("ll") ? 64 : suffix.includes("l") ? longBits(unit.platform) : 32;
  const isUnsigned = suffix.includes("u");
  for (const bits of [least, 64]) {
    if (!isUnsigned && value >> BigInt(bits - 1) === 0n) return intValue(value, integer(bits, true));
    if ((isUnsigned || digits[0] === "0" || bits === 64) && value >> BigInt(bits) === 0n)
      return intValue(value, integer(bits, false));
  }
  throw unit.cursor.error("this number does not fit in 64 bits", token);
}

function floatOf(unit: Unit, token: Token): Value {
  const text = token.text.toLowerCase();
  const hex = /^0x([\da-f]+)(?:\.([\da-f]*))?p([-+]?\d+)f?$/.exec(text);
  if (!hex && !/^(?:\d*\.\d*(?:e[-+]?\d+)?|\d+e[-+]?\d+)f?$/.test(text))
    throw unit.cursor.error("this is not a number of a modelled type", token);
  const [, whole, fraction = "", exponent] = hex ?? [];
  const value = hex
    ? (Number(`0x${whole}${fraction}`) / 16 ** fraction.length) * 2 ** Number(exponent)
    : Number.parseFloat(text);
  const type: CType = { kind: "float", bits: text.endsWith("f") ? 32 : 64 };
  return { type, operand: floatConstant(irTypeOf(type), value) };
}

const escapes: Readonly<Record<string, number>> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13, e: 27 };

function bytesOf({ text }: Token): number[] {
  const parts = text.slice(1, -1).split(/\\(x[\da-fA-F]{1,2}|[0-7]{1,3}|\r?[\s\S])/);
  return parts.flatMap((part, index) => {
    if (index % 2 === 0) return [...new TextEncoder().encode(part)];
    if (part.endsWith("\n")) return [];
    if (/^(?:x.|[0-7])/.test(part)) return [Number(part[0] === "x" ? `0${part}` : `0o${part}`) & 255];
    return [escapes[part] ?? part.charCodeAt(0)];
  });
}

export function characterOf(unit: Unit, token: Token): Value {
  const bytes = bytesOf(token);
  if (bytes.length !== 1) throw unit.cursor.error("a character constant holds one byte", token);
  return intValue(charIsSigned(unit.platform) ? BigInt.asIntN(8, BigInt(bytes[0])) : bytes[0]);
}

/** Joins the string literals that come next. */
export function readStringBytes({ cursor }: Unit): number[] {
  const parts = [bytesOf(cursor.take("string", "a string"))];
  while (cursor.peek().kind === "string") parts.push(bytesOf(cursor.next()));
  return parts.flat();
}

export function readString(unit: Unit): Value {
  const elements = [...readStringBytes(unit), 0].map((byte) => intConstant(8, byte));
  const name = unit.freshGlobal(".str");
  const initial: Operand = {
    kind: "aggregate",
    type: { kind: "array", count: elements.length, element: intType(8) },
    elements,
  };
  unit.globals.set(name, { name, type: initial.type, initial, constant: true, internal: true });
  return {
    type: { kind: "array", element: charType(unit), count: elements.length },
    operand: globalAddress(name),
    isPlace: true,
  };
}
