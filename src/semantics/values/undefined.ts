/** How `undef` and poison spread through an expression, given the results of its reads. */
import { evaluate, maskOf, poisonOperator, selectOperator, type Value } from "./value.js";

/** These only move bits about, so they move the undefined ones in the same way. */
const rearrangements = new Set(["zext", "sext", "extract", "concat", "shl", "lshr", "ashr"]);

export function isUndefined(
  value: Value,
  resultOf: (event: number) => bigint,
  isReadUndefined: (event: number) => boolean,
): boolean {
  const known = new Map<Value, bigint>();
  const undefinedBits = (part: Value): bigint => {
    if (part.bits !== undefined) return 0n;
    const bits = known.get(part) ?? compute(part) & maskOf(part.width);
    known.set(part, bits);
    return bits;
  };
  const compute = ({ operator, operands, read }: Value): bigint => {
    if (!operator) return isReadUndefined(read) ? -1n : 0n;
    const [a, b = a, c = a] = operands;
    if (operator === poisonOperator) return undefinedBits(b) || evaluate(b, resultOf) ? -1n : undefinedBits(a);
    if (operator === selectOperator) return undefinedBits(a) ? -1n : undefinedBits(evaluate(a, resultOf) ? b : c);
    const [inA, inB, inC] = [undefinedBits(a), undefinedBits(b), undefinedBits(c)];
    if ((inA | inB | inC) === 0n) return 0n;
    const { name } = operator;
    if (name === "not" || name === "xor") return inA | inB;
    if (name === "and") return (inA | inB) & (inA | evaluate(a, resultOf)) & (inB | evaluate(b, resultOf));
    if (name === "or") return (inA | inB) & (inA | ~evaluate(a, resultOf)) & (inB | ~evaluate(b, resultOf));
    if (name === "concat" || operands.length === 1)
      return rearrangements.has(name) ? operator.compute(inA, inB, 0n, a.width) : -1n;
    return rearrangements.has(name) && inB === 0n ? operator.compute(inA, evaluate(b, resultOf), 0n, a.width) : -1n;
  };
  return undefinedBits(value) !== 0n;
}
