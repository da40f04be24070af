/** Reads and prints propositions in herd7's syntax, which claims share. */
import type { Proposition, Term } from "../condition.js";
import type { Scanner } from "./scanner.js";
import { checkStateItem, codeAddress } from "./scope.js";
import type { InitialValue } from "./test.js";

export const identifier = /[A-Za-z_.$][\w.$]*/y;
export const threadPrefix = /P?\d+\s*:/y;
export const registerName = /%?[A-Za-z_][\w.]*/y;
export const symbolicRegister = /%\w+/y;
const numeral = /[-+]?(?:0[xX][\da-fA-F]{1,64}|0b[01]{1,128}|\d{1,80})(?!\w)/y;
const negation = /~|not\b|!(?!=)/y;
const truth = /(?:true|false)\b/y;
const relation = /==|=(?!>)|!=|<>/y;

export const threadNumber = (prefix: string): number => Number(prefix.replace(/\D/g, ""));

export function readNumber(scanner: Scanner): bigint {
  const text = scanner.require(numeral, "a number");
  return text[0] === "-" ? -BigInt(text.slice(1)) : BigInt(text[0] === "+" ? text.slice(1) : text);
}

/** `x`, `[x]`, `t[1]`, `0:X1`, `P0:X1` or `%x0`, in the spelling of an outcome. */
export function readName(scanner: Scanner): string {
  const bracketed = scanner.accept("[");
  checkStateItem(scanner);
  const prefix = scanner.match(threadPrefix);
  let name = prefix
    ? `${threadNumber(prefix)}:${scanner.require(registerName, "a register")}`
    : (scanner.match(symbolicRegister) ?? scanner.require(identifier, "a register or a location"));
  while (scanner.accept("[")) {
    name += `[${readNumber(scanner)}]`;
    scanner.expect("]");
  }
  if (bracketed) scanner.expect("]");
  return name;
}

/** A number, an address or a list of numbers. */
export function readValue(scanner: Scanner): InitialValue {
  checkStateItem(scanner);
  if (scanner.peek(threadPrefix)) throw codeAddress(scanner.here());
  if (scanner.peek(numeral)) return { kind: "number", value: readNumber(scanner) };
  if (scanner.accept("{")) {
    const elements = [readNumber(scanner)];
    while (scanner.accept(",")) elements.push(readNumber(scanner));
    scanner.expect("}");
    return { kind: "array", elements };
  }
  scanner.accept("&");
  const name = scanner.require(identifier, "a number or a location");
  return { kind: "address", name, offset: scanner.accept("+") ? Number(readNumber(scanner)) : 0 };
}

export function readAtom(scanner: Scanner): Proposition {
  const name = readName(scanner);
  const operator = scanner.require(relation, '"="');
  const isName = scanner.sees("[") || scanner.sees("%") || scanner.peek(threadPrefix);
  const term: Term = isName ? { kind: "name", name: readName(scanner) } : readValue(scanner);
  const atom: Proposition = { kind: "equals", name, term };
  return operator[0] === "=" ? atom : { kind: "not", operand: atom };
}

function readUnary(scanner: Scanner): Proposition {
  if (scanner.match(negation)) return { kind: "not", operand: scanner.nested(() => readUnary(scanner)) };
  if (scanner.accept("(")) {
    const inner = scanner.nested(() => readProposition(scanner));
    scanner.expect(")");
    return inner;
  }
  const constant = scanner.match(truth);
  return constant ? { kind: "constant", holds: constant === "true" } : readAtom(scanner);
}

/** In herd7, `=>` binds more tightly than `/\`. */
function readImplication(scanner: Scanner): Proposition {
  const premise = readUnary(scanner);
  if (!scanner.accept("=>")) return premise;
  return { kind: "implies", premise, conclusion: scanner.nested(() => readImplication(scanner)) };
}

const connectives = { and: "/\\", or: "\\/" } as const;

function readChain(scanner: Scanner, kind: "and" | "or", read: (scanner: Scanner) => Proposition): Proposition {
  const operands = [read(scanner)];
  while (scanner.accept(connectives[kind])) operands.push(read(scanner));
  return operands.length === 1 ? operands[0] : { kind, operands };
}

const readConjunction = (scanner: Scanner): Proposition => readChain(scanner, "and", readImplication);

export function readProposition(scanner: Scanner): Proposition {
  return readChain(scanner, "or", readConjunction);
}

export const isRegisterName = (name: string): boolean => /^(?:\d+:|%)/.test(name);

type Rename = (register: string) => string;

function printName(name: string, rename: Rename): string {
  if (isRegisterName(name)) return rename(name);
  return name.endsWith("]") ? name : `[${name}]`;
}

function printTerm(term: Term, rename: Rename): string {
  switch (term.kind) {
    case "number":
      return String(term.value);
    case "address":
      return term.offset === 0 ? term.name : `${term.name}+${term.offset}`;
    case "name":
      return isRegisterName(term.name) ? rename(term.name) : `[${term.name}]`;
    case "array":
      return `{${term.elements.join(",")}}`;
  }
}

/** As herd7 reprints a condition, without the outer parentheses. `rename` maps `0:a0` to `0:x10`, say. */
export function printProposition(proposition: Proposition, rename: Rename = (register) => register): string {
  const operand = (inner: Proposition): string => {
    const text = printProposition(inner, rename);
    const isCompound = inner.kind === "and" || inner.kind === "or" || inner.kind === "implies";
    const isBare = proposition.kind !== "implies" && (inner.kind === "and" || inner.kind === proposition.kind);
    return isCompound && !isBare ? `(${text})` : text;
  };
  switch (proposition.kind) {
    case "constant":
      return String(proposition.holds);
    case "equals": {
      const { name, term } = proposition;
      return `${term.kind === "array" ? name : printName(name, rename)}=${printTerm(term, rename)}`;
    }
    case "not":
      return `not (${printProposition(proposition.operand, rename)})`;
    case "and":
    case "or":
      return proposition.operands.map(operand).join(` ${connectives[proposition.kind]} `);
    case "implies":
      return `${operand(proposition.premise)} => ${operand(proposition.conclusion)}`;
  }
}
