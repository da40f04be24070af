/** Which bits of an expression are left open, given the results of its reads: how `undef`, poison and NaNs spread. */
import { isAnyNan } from "./float.js";
import {
  constant,
  evaluate,
  freezeOperator,
  maskOf,
  type Operator,
  poisonIf,
  selectOperator,
  unspecifiedIn,
  type Value,
  withUndef,
} from "./value.js";

/**
 * Weakest first. An `unspecified` bit has one value, which the target chooses. An `undef` bit may have another at each
 * use. Poison makes every bit of a result open.
 */
const kinds = ["unspecified", "undef", "poison"] as const;

export interface OpenBits {
  /** Never zero. */
  readonly mask: bigint;
  readonly kind: (typeof kinds)[number];
}

/** The bits of `mask`, with the strongest kind among their causes. */
export function openBits(mask: bigint, ...causes: (OpenBits | undefined)[]): OpenBits | undefined {
  const kind = kinds.findLast((each) => causes.some((cause) => cause?.kind === each));
  return mask === 0n || !kind ? undefined : { mask, kind };
}

export const union = (a: OpenBits | undefined, b: OpenBits | undefined): OpenBits | undefined =>
  a && b ? openBits(a.mask | b.mask, a, b) : (a ?? b);

/** A constant, with some of its bits left open. */
export function withOpenBits(value: Value, open: OpenBits | undefined): Value {
  if (!open) return value;
  if (open.kind === "poison") return poisonIf(value, constant(1, 1));
  return open.kind === "undef" ? withUndef(value, open.mask) : unspecifiedIn(value, constant(value.width, open.mask));
}

interface Operand {
  /** With zeros where it is open. */
  readonly least: bigint;
  readonly mask: bigint;
}

const most = ({ least, mask }: Operand): bigint => least | mask;

/** The open bits of a result, where an operand has some. For an operator that is not listed that is all of them. */
function spread(operator: Operator, a: Operand, b: Operand, width: number): bigint {
  const either = a.mask | b.mask;
  switch (operator.name) {
    case "not":
    case "xor":
      return either;
    case "and":
      return either & most(a) & most(b);
    case "or":
      return either & ~a.least & ~b.least;
    case "add":
      return either | ((a.least + b.least) ^ (most(a) + most(b)));
    case "sub":
      return either | ((most(a) - b.least) ^ (a.least - most(b)));
    case "mul":
      return -(either & -either);
    case "eq":
      return (a.least ^ b.least) & ~either ? 0n : 1n;
    case "ult":
      return most(a) < b.least || a.least >= most(b) ? 0n : 1n;
    // These only move bits about, so they move the open ones in the same way.
    case "zext":
    case "sext":
    case "bswap":
    case "rbit":
    case "concat":
      return operator.compute(a.mask, b.mask, 0n, width);
    case "extract":
    case "shl":
    case "lshr":
    case "ashr":
    case "rotl":
      return b.mask === 0n ? operator.compute(a.mask, b.least, 0n, width) : -1n;
    default:
      return -1n;
  }
}

export function openBitsOf(
  value: Value,
  resultOf: (event: number) => bigint,
  openInRead: (event: number) => OpenBits | undefined,
): OpenBits | undefined {
  const known = new Map<Value, OpenBits | undefined>();
  const openIn = (part: Value): OpenBits | undefined => {
    if (part.bits !== undefined || part.counter !== undefined || part.operator === freezeOperator) return undefined;
    if (!part.operator) return openInRead(part.read);
    if (!known.has(part)) known.set(part, compute(part, part.operator));
    return known.get(part);
  };
  const openInOperand = (operand: Value | undefined, { takes }: Operator): OpenBits | undefined => {
    const open = operand && openIn(operand);
    return open && takes && isAnyNan(takes, evaluate(operand, resultOf), open.mask) ? undefined : open;
  };
  const compute = ({ operands, width }: Value, operator: Operator): OpenBits | undefined => {
    const all = maskOf(width);
    const [a, b = a, c] = operands;
    const inA = openInOperand(a, operator);
    if (operator === selectOperator && !inA) return openIn(evaluate(a, resultOf) ? b : c);
    const [inB, inC] = [openInOperand(b, operator), openInOperand(c, operator)];
    if (operator.opens) {
      const kind = operator.opens;
      if (inB) return openBits(all, inA, inB, { mask: all, kind });
      const named = evaluate(b, resultOf);
      return named === 0n ? inA : union(inA, { mask: kind === "poison" ? all : named, kind });
    }
    if (!inA && !inB && !inC) return undefined;
    // An aggregate and a stretch of memory are made of concatenations, and poison stays within its member.
    const isPositional = operator.name === "concat" || operator.name === "extract";
    if (!isPositional && union(inA, union(inB, inC))?.kind === "poison") return { mask: all, kind: "poison" };
    const operand = (of: Value, open: OpenBits | undefined): Operand => {
      const mask = open?.mask ?? 0n;
      return { least: evaluate(of, resultOf) & ~mask, mask };
    };
    if (operator !== selectOperator)
      return openBits(spread(operator, operand(a, inA), operand(b, inB), a.width) & all, inA, inB, inC);
    const [first, second] = [operand(b, inB), operand(c, inC)];
    return openBits(first.mask | second.mask | (first.least ^ second.least), inA, inB, inC);
  };
  return openIn(value);
}
