/** The directives that emit data. */
import { InputError } from "../diagnostic.js";
import { type Expression, parseExpression, parseInteger, parseIntegerIn } from "./expression.js";
import { quoted } from "./statements.js";

/** `count` numbers of `size` bytes, each with the same value. */
export interface Data {
  readonly size: number;
  readonly count: number;
  readonly value: Expression;
}

export const mostBytes = 2 ** 30;

const integerSizes = new Map(
  Object.entries({
    1: ".byte .int8 .1byte",
    2: ".short .hword .half .value .2byte .int16",
    4: ".long .int .4byte .int32",
    8: ".quad .xword .dword .8byte .int64 .llong",
    16: ".octa",
  }).flatMap(([size, names]) => names.split(" ").map((name): [string, number] => [name, Number(size)])),
);

const numbers = (size: number, value: bigint, count = 1): Data => ({ size, count, value: { kind: "number", value } });
const escapes: Readonly<Record<string, number>> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };

function stringData(operand: string): Data[] {
  if (operand.length < 2 || operand[0] !== '"' || operand.at(-1) !== '"') {
    throw new InputError(undefined, `expected a string, not ${quoted(operand)}`);
  }
  const encoder = new TextEncoder();
  return [...operand.slice(1, -1).matchAll(/\\([0-7]{1,3})|\\x([\da-fA-F]{1,2})|\\(.)|[^\\]+/g)]
    .flatMap(([plain, octal, hex, letter]) => {
      if (octal ?? hex) return [octal ? Number.parseInt(octal, 8) : Number.parseInt(hex, 16)];
      return letter ? [escapes[letter] ?? letter.charCodeAt(0)] : [...encoder.encode(plain)];
    })
    .map((byte) => numbers(1, BigInt(byte)));
}

function base64Data(operand: string): Data[] {
  if (!/^"(?:[\w+/]{4})*(?:[\w+/]{2}==|[\w+/]{3}=)?"$/.test(operand) || operand.includes("_"))
    throw new InputError(undefined, `expected a string in base 64, not ${quoted(operand)}`);
  return [...atob(operand.slice(1, -1))].map((byte) => numbers(1, BigInt(byte.charCodeAt(0))));
}

function floatData(size: number, operand: string): Data {
  const value = Number(operand.replace(/^0[fdr]/i, ""));
  if (Number.isNaN(value)) throw new InputError(undefined, `expected a floating-point number, not ${quoted(operand)}`);
  const view = new DataView(new ArrayBuffer(8));
  if (size === 4) view.setFloat32(4, value);
  else view.setFloat64(0, value);
  return numbers(size, view.getBigUint64(0));
}

/** What a directive emits, or nothing if it is no data directive. `.word` has `wordBytes` bytes. */
export function dataOf(directive: string, operands: readonly string[], wordBytes: number): Data[] | undefined {
  const size = directive === ".word" ? wordBytes : integerSizes.get(directive);
  if (size) return operands.map((operand) => ({ size, count: 1, value: parseExpression(operand) }));
  const count = (): number => parseIntegerIn(operands[0] ?? "", 0, mostBytes);
  switch (directive) {
    case ".zero":
    case ".space":
    case ".skip":
      return [numbers(1, parseInteger(operands[1] ?? "0"), count())];
    case ".fill":
      return [numbers(parseIntegerIn(operands[1] ?? "1", 1, 8), parseInteger(operands[2] ?? "0"), count())];
    case ".ascii":
      return operands.flatMap(stringData);
    case ".base64":
      return operands.flatMap(base64Data);
    case ".asciz":
    case ".string":
      return operands.flatMap((operand) => [...stringData(operand), numbers(1, 0n)]);
    case ".float":
    case ".single":
    case ".double":
      return operands.map((operand) => floatData(directive === ".double" ? 8 : 4, operand));
    case ".tc":
      return [{ size: 8, count: 1, value: parseExpression(operands[1] ?? "") }];
    default:
      return undefined;
  }
}
