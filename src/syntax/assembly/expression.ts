/** The assembler's expressions: numbers, symbols, arithmetic and relocation operators. */
import { InputError } from "../diagnostic.js";
import { defaultLimits } from "../limits.js";
import { quoted, unquoted } from "./statements.js";

export type Expression =
  | { readonly kind: "number"; readonly value: bigint }
  | { readonly kind: "symbol"; readonly name: string }
  | { readonly kind: "binary"; readonly operator: string; readonly left: Expression; readonly right: Expression }
  /** `x@got`, `:got:x`, `%got(x)` or `x(GOT)`, with the name in lower case. `x@got@pcrel` has one name. */
  | { readonly kind: "relocation"; readonly name: string; readonly operand: Expression };

export interface Environment {
  readonly symbol: (name: string) => bigint;
  readonly relocation: (name: string, value: bigint) => bigint;
}

function divisor(value: bigint): bigint {
  if (value === 0n) throw new InputError(undefined, "this expression divides by zero");
  return value;
}

/** GNU as binds `|`, `&` and `^` tighter than `+`, and shifts as tightly as `*`. */
const operators = new Map<string, readonly [precedence: number, compute: (a: bigint, b: bigint) => bigint]>([
  ["+", [1, (a, b) => a + b]],
  ["-", [1, (a, b) => a - b]],
  ["|", [2, (a, b) => a | b]],
  ["&", [2, (a, b) => a & b]],
  ["^", [2, (a, b) => a ^ b]],
  ["*", [3, (a, b) => BigInt.asIntN(128, a * b)]],
  ["/", [3, (a, b) => a / divisor(b)]],
  ["%", [3, (a, b) => a % divisor(b)]],
  ["<<", [3, (a, b) => BigInt.asIntN(128, a << (b & 127n))]],
  [">>", [3, (a, b) => a >> (b & 127n)]],
]);

const tokens =
  /"(?:[^"\\]|\\.)*"|__(?:real|[xyz]mm)@[\da-f]+|'.'?|\((?:got\w*|plt|tpoff|tls\w+|target[12]|prel31)\)|(?:@\w+)+|:\w+:|%[a-z]\w*(?=\()|[\w.$\u0080-\uffff]+|<<|>>|\S/gi;
const longestNumber = 130;
const number = (value: bigint): Expression => ({ kind: "number", value });

function parseNumber(token: string): bigint | undefined {
  if (token.length > longestNumber) return undefined;
  if (/^0[0-7]+$/.test(token)) return BigInt(`0o${token}`);
  if (/^(?:\d+|0x[\da-f]+|0b[01]+)$/i.test(token)) return BigInt(token);
  return /^\d[\da-f]*h$/i.test(token) ? BigInt(`0x${token.slice(0, -1)}`) : undefined;
}

function binary(operator: string, left: Expression, right: Expression): Expression {
  const compute = operators.get(operator)?.[1];
  return compute && left.kind === "number" && right.kind === "number"
    ? number(compute(left.value, right.value))
    : { kind: "binary", operator, left, right };
}

export function parseExpression(text: string): Expression {
  if (/^(?:0|-?[1-9]\d{0,38})$/.test(text)) return number(BigInt(text));
  const words = text.match(tokens) ?? [];
  const malformed = (): InputError => new InputError(undefined, `expected a number or a symbol, not ${quoted(text)}`);
  if (words.length > defaultLimits.nesting) throw new InputError(undefined, "this expression is too long");
  let next = 0;

  function primary(): Expression {
    const word = words[next++] ?? "";
    if (word === "+") return primary();
    if (word === "-") return binary("-", number(0n), primary());
    if (word === "~") return binary("^", number(-1n), primary());
    if (/^:\w/.test(word)) return { kind: "relocation", name: word.slice(1, -1).toLowerCase(), operand: sum(1) };
    if (/^%\w/.test(word)) return { kind: "relocation", name: word.slice(1).toLowerCase(), operand: primary() };
    const operand = atom(word);
    const suffix = /^[@(](\w[\w@]*)/.exec(words[next] ?? "");
    if (!suffix) return operand;
    next++;
    return { kind: "relocation", name: suffix[1].toLowerCase(), operand };
  }

  function atom(word: string): Expression {
    if (word === "(") {
      const inner = sum(1);
      if (words[next++] !== ")") throw malformed();
      return inner;
    }
    if (/^'./.test(word)) return number(BigInt(word.charCodeAt(1)));
    if (/^(?:[a-z_.$\u0080-\uffff]|"[^"])/i.test(word)) return { kind: "symbol", name: unquoted(word) };
    const value = parseNumber(word);
    if (value === undefined) throw malformed();
    return number(value);
  }

  function sum(least: number): Expression {
    let left = primary();
    for (;;) {
      const operator = words[next];
      const precedence = operators.get(operator)?.[0] ?? 0;
      if (precedence < least) return left;
      next++;
      left = binary(operator, left, sum(precedence + 1));
    }
  }

  const expression = sum(1);
  if (next < words.length) throw malformed();
  return expression;
}

export function evaluateExpression(expression: Expression, environment: Environment): bigint {
  if (expression.kind === "number") return expression.value;
  if (expression.kind === "symbol") return environment.symbol(expression.name);
  if (expression.kind === "relocation") {
    return environment.relocation(expression.name, evaluateExpression(expression.operand, environment));
  }
  const left = evaluateExpression(expression.left, environment);
  return operators.get(expression.operator)?.[1](left, evaluateExpression(expression.right, environment)) ?? left;
}

/** The leftmost symbol: in an entry of a jump table, where the jump goes. */
export function firstSymbol(expression: Expression): string | undefined {
  if (expression.kind === "number") return undefined;
  if (expression.kind === "symbol") return expression.name;
  if (expression.kind === "relocation") return firstSymbol(expression.operand);
  return firstSymbol(expression.left) ?? firstSymbol(expression.right);
}

/** An expression with no symbol in it. */
export function parseInteger(text: string): bigint {
  const expression = parseExpression(text);
  if (expression.kind !== "number") throw new InputError(undefined, `expected a number, not ${quoted(text)}`);
  return expression.value;
}

export function parseIntegerIn(text: string, least: number, most: number): number {
  const value = parseInteger(text);
  if (value < least || value > most) {
    throw new InputError(undefined, `expected a number from ${least} to ${most}, not ${quoted(text)}`);
  }
  return Number(value);
}
