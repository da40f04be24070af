import { doubleBits, narrowFromDouble } from "../float-literal.js";
import { type FloatFormat, intType, isVector, type Operand, pointerType, type Type } from "../ir.js";
import { floatBits } from "../layout.js";
import { resultTypeOf, sameType, zeroOf } from "../typing.js";
import { isComputation, readComputation } from "./computations.js";
import { type Context, checkType } from "./context.js";
import { printType } from "./print.js";
import { bytesOfString, type Token, Unmodelled } from "./tokens.js";
import { longestVector } from "./types.js";

const constantWords = new Set(["true", "false", "null", "undef", "poison", "zeroinitializer", "c", "splat"]);
const unmodelledWords = new Set(["blockaddress", "dso_local_equivalent", "no_cfi", "ptrauth", "none"]);

/** Tells a value from an attribute before it. */
export const isValueWord = ({ kind, text }: Token): boolean =>
  kind === "word" && (constantWords.has(text) || unmodelledWords.has(text) || isComputation(text));

export const readTypedOperand = (context: Context): Operand => readOperand(context, context.types.read());

export const readMovedOperand = (context: Context): Operand => readOperand(context, context.types.readMoved());

/** A typed operand whose type is already settled. */
export function readOperandLike(context: Context, type: Type): Operand {
  const first = context.tokens.current;
  checkType(context, first, context.types.read(), type);
  return readOperand(context, type);
}

export function readOperand(context: Context, type: Type): Operand {
  const { tokens, body } = context;
  const first = tokens.current;
  if (first.kind === "local") {
    if (!body) throw tokens.error(first, `%${first.text} is not a constant`);
    body.useValue(tokens.next(), type);
    return { kind: "local", type, name: first.text };
  }
  if (first.kind === "number") return { kind: "constant", type, bits: readNumber(context, type) };
  const operand = readConstant(context, type);
  checkType(context, first, operand.type, type);
  return isVector(type) ? { ...operand, type } : operand;
}

function readGlobalReference(context: Context): Operand {
  const { tokens } = context;
  const token = tokens.next();
  const symbol = context.symbols.get(token.text);
  if (!symbol) throw tokens.error(token, `@${token.text} is not defined`);
  if (symbol.kind === "unmodelled") throw new Unmodelled(`${symbol.what}, in @${token.text},`, tokens.spanOf(token));
  if (symbol.kind === "alias") return readAliasee(context, symbol.aliasee);
  const type: Type = symbol.kind === "variable" ? { kind: "pointer", space: symbol.space } : pointerType;
  return { kind: "global", type, name: token.text };
}

export function readAliasee(context: Context, aliasee: Token): Operand {
  const { tokens } = context;
  const constants = { ...context, body: undefined };
  return tokens.visit(aliasee, () =>
    tokens.nested(() => (isComputation(aliasee.text) ? readExpression(constants) : readTypedOperand(constants))),
  );
}

function readConstant(context: Context, type: Type): Operand {
  const { tokens } = context;
  const first = tokens.current;
  if (first.kind === "global") return readGlobalReference(context);
  if (tokens.bracket() > 0 && !tokens.sees("("))
    return tokens.nested(() => readAggregate({ ...context, body: undefined }));
  if (!isValueWord(first)) throw tokens.expected("a value");
  if (unmodelledWords.has(first.text)) throw new Unmodelled(`the constant ${first.text}`, tokens.spanOf(first));
  if (isComputation(first.text)) return tokens.nested(() => readExpression({ ...context, body: undefined }));
  switch (tokens.next().text) {
    case "true":
    case "false":
      return { kind: "constant", type: intType(1), bits: first.text === "true" ? 1n : 0n };
    case "null":
      return zeroOf(type.kind === "pointer" ? type : pointerType);
    case "zeroinitializer":
      return zeroOf(type);
    case "splat": {
      if (type.kind !== "array" || type.count > longestVector) throw tokens.error(first, "splat needs a vector");
      tokens.expect("(");
      const element = tokens.nested(() => readOperandLike({ ...context, body: undefined }, type.element));
      tokens.expect(")");
      return { kind: "aggregate", type, elements: new Array(type.count).fill(element) };
    }
    case "c": {
      const element = intType(8);
      const bytes = Array.from(
        { length: 256 },
        (_, byte): Operand => ({ kind: "constant", type: element, bits: BigInt(byte) }),
      );
      const elements = bytesOfString(tokens.take("string", "a string").text).map((byte) => bytes[byte]);
      return { kind: "aggregate", type: { kind: "array", count: elements.length, element }, elements };
    }
    case "poison":
      return { kind: "undef", type, isPoison: true };
    default:
      return { kind: "undef", type };
  }
}

/** Typed pointers are cast at every turn; those casts are dropped. */
function readExpression(context: Context): Operand {
  const operation = readComputation(context, context.tokens.next(), true);
  if (operation.op === "cast" && sameType(operation.value.type, operation.to)) return operation.value;
  return { kind: "expression", type: resultTypeOf(operation), operation };
}

function readAggregate(context: Context): Operand {
  const { tokens } = context;
  const open = tokens.next();
  const packed = open.text === "<" && tokens.accept("{");
  const isStruct = packed || open.text === "{";
  const elements = tokens.list(isStruct ? "}" : open.text === "[" ? "]" : ">", () => readTypedOperand(context));
  if (packed) tokens.expect(">");
  const fields = elements.map((element) => element.type);
  if (isStruct) return { kind: "aggregate", type: { kind: "struct", fields, packed }, elements };
  if (fields.length === 0) throw tokens.error(open, "an empty array is written zeroinitializer");
  for (const field of fields) checkType(context, open, field, fields[0]);
  return { kind: "aggregate", type: { kind: "array", count: fields.length, element: fields[0] }, elements };
}

const rawFloatPrefixes: Readonly<Record<FloatFormat, RegExp>> = {
  half: /^(?:0xH|f0x)/,
  bfloat: /^(?:0xR|f0x)/,
  float: /^f0x/,
  double: /^f0x/,
  fp128: /^f0x/,
};

function floatOf(text: string, format: FloatFormat): bigint | undefined {
  const raw = text.replace(rawFloatPrefixes[format], "0x");
  if (format === "fp128") {
    // The older form has the low half first.
    const digits = raw.replace(/^0xL(.{16})(.{16})$/, "0x$2$1");
    return digits !== text && /^0x[\da-fA-F]{1,32}$/.test(digits) ? BigInt(digits) : undefined;
  }
  if (!/^0x[\da-fA-F]{1,16}$/.test(raw)) {
    return /^[-+]?\d+\.\d*(?:[eE][-+]?\d+)?$/.test(text)
      ? narrowFromDouble(doubleBits(Number(text)), format)
      : undefined;
  }
  return raw === text ? narrowFromDouble(BigInt(raw), format) : BigInt.asUintN(floatBits[format], BigInt(raw));
}

function readNumber({ tokens }: Context, type: Type): bigint {
  const token = tokens.next();
  if (type.kind === "int" && /^(?:-?\d{1,400}|[us]0x[\da-fA-F]{1,400})$/.test(token.text)) {
    return BigInt.asUintN(type.bits, BigInt(token.text.replace(/^[us]/, "")));
  }
  const bits = type.kind === "float" ? floatOf(token.text, type.format) : undefined;
  if (bits !== undefined) return bits;
  const help =
    type.kind === "float" ? "a floating-point constant has a point, and must be exact in its type" : undefined;
  throw tokens.error(token, `this is not a constant of type ${printType(type)}`, help);
}
