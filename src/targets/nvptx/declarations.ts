/** Declarations of variables, registers and parameters, and the numbers in PTX's notation. */
import { bitsOfNumber } from "../../semantics/values/float.js";
import { formatOfWidth } from "../../semantics/values/updates.js";
import { parseInteger } from "../../syntax/assembly/expression.js";
import { quoted, splitOperands } from "../../syntax/assembly/statements.js";
import { notModelled } from "../../syntax/diagnostic.js";
import { expected } from "../loader/decoder.js";

export interface Declaration {
  readonly space: string;
  readonly name: string;
  readonly linkage: string | undefined;
  /** Of one element. */
  readonly bits: number;
  readonly isFloat: boolean;
  readonly length: number;
  readonly align: number;
  /** `%r<5>` declares `%r0` to `%r4`. */
  readonly numbered: number | undefined;
  readonly initial: readonly string[];
}

const types = /^(?:[bsu](8|16|32|64|128)|b?f(16|32|64)(x2)?|pred)$/;

/** The width of a type, or nothing if the word is none. */
export function bitsOfType(word: string): number | undefined {
  const [type, integer, float, isPair] = types.exec(word) ?? [];
  return type === undefined ? undefined : type === "pred" ? 1 : Number(integer ?? float) * (isPair ? 2 : 1);
}

/** `0f` and `0d` give a float's bits. */
export function numberOf(text: string, bits: number, isFloat: boolean): bigint {
  if (/^0(?:f[\da-f]{8}|d[\da-f]{16})$/i.test(text)) return BigInt(`0x${text.slice(2)}`);
  if (isFloat && /^-?\d+\.\d*(?:e[-+]?\d+)?$/i.test(text)) return bitsOfNumber(Number(text), formatOfWidth(bits));
  return parseInteger(text.replace(/U$/, ""));
}

const shape =
  /^(?:\.(visible|extern|weak|common) )?\.(reg|param|local|global|const|shared) ?((?:\.\w+(?:\([^)]*\)| \d+)? ?)+)([^=]+)(?:=(.*))?$/;
const declarator = /^([\w$%]+) ?(?:<(\d+)>|((?:\[\d*\])*))$/;

export const isDeclaration = (text: string): boolean => shape.test(text);

export function readDeclarations(text: string): Declaration[] {
  const [, linkage, space, attributes, names, value = ""] = shape.exec(text) ?? expected("a declaration", text);
  const type = attributes.split(/[. ]/).find(bitsOfType) ?? expected("a type such as .b32", attributes);
  if (/\.v\d/.test(attributes)) throw notModelled(`the vector variable ${quoted(names)}`);
  const bits = bitsOfType(type) ?? 0;
  const initial = splitOperands(value.replace(/[{}]/g, ""));
  return splitOperands(names).map((written) => {
    const [, name, numbered, dimensions = ""] = declarator.exec(written) ?? expected("a name", written);
    const lengths = [...dimensions.matchAll(/\[(\d*)\]/g)].map(([, count]) => Number(count || initial.length));
    return {
      space,
      name,
      linkage,
      bits,
      isFloat: type[0] === "f",
      length: lengths.reduce((product, count) => product * count, 1),
      align: Number(/\.align (\d+)/.exec(attributes)?.[1] ?? Math.ceil(bits / 8)),
      numbered: numbered === undefined ? undefined : Number(numbered),
      initial,
    };
  });
}

export const sizeOfDeclared = ({ bits, length }: Declaration): number => Math.ceil(bits / 8) * length;
