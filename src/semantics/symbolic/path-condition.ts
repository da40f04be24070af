import type { Instruction } from "../program/event.js";
import type { Guard } from "../program/path.js";
import { equalOperator, notOperator } from "../values/integer.js";
import { evaluate, indicesIn, maskOf, same, type Value } from "../values/value.js";

const deepestInference = 5;

/** What a path has assumed so far, which settles some later questions without a fork. */
export class PathCondition {
  guards: Guard[] = [];
  /** The reads that any guard needs. */
  testedReads = 0n;
  /** The reads whose results a guard fixes. */
  fixedReads = 0n;
  private results: Map<number, bigint> | undefined = undefined;
  private facts: { readonly value: Value; readonly bits: bigint }[] = [];

  copy(): PathCondition {
    const copy = new PathCondition();
    copy.guards = this.guards.slice();
    copy.testedReads = this.testedReads;
    copy.fixedReads = this.fixedReads;
    copy.results = this.results && new Map(this.results);
    copy.facts = this.facts.slice();
    return copy;
  }

  add(condition: Value, steers: boolean, instruction: Instruction, infers: boolean): void {
    this.guards.push({ condition, reads: indicesIn(condition.needs), steers, instruction });
    this.testedReads |= condition.needs;
    // Only a guard that steers shows the `undef` that a fact would hide from later branches.
    if (steers && infers) this.learn(condition, 1n);
  }

  private fix({ read, needs }: Value, bits: bigint): void {
    this.results ??= new Map();
    this.results.set(read, bits);
    this.fixedReads |= needs;
  }

  private learn(value: Value, bits: bigint): void {
    const { operator, operands } = value;
    if (value.bits !== undefined) return;
    if (operator === notOperator) {
      this.learn(operands[0], bits ^ maskOf(value.width));
      return;
    }
    this.facts.push({ value, bits });
    if (value.read >= 0) this.fix(value, bits);
    else if (operator === equalOperator && bits === 1n && operands[1].bits !== undefined)
      this.learn(operands[0], operands[1].bits);
    else if (value.width === 1 && operator?.name === (bits ? "and" : "or"))
      for (const operand of operands) this.learn(operand, bits);
  }

  /** The number that a value has in every run of the path, if the guards show it. */
  bitsOf(value: Value, depth = deepestInference): bigint | undefined {
    const { needs, operator, operands } = value;
    if (value.bits !== undefined || value.counter !== undefined) return value.bits;
    if (this.guards.length === 0 && needs !== 0n) return undefined;
    if ((needs & ~this.fixedReads) === 0n) return evaluate(value, (read) => this.results?.get(read) ?? 0n);
    if ((needs & this.testedReads) === 0n) return undefined;
    for (const fact of this.facts) if (fact.value.needs === needs && same(fact.value, value)) return fact.bits;
    if (!operator || depth === 0) return undefined;
    const known = operands.map((operand) => this.bitsOf(operand, depth - 1));
    if (operator.name === "and" && known.includes(0n)) return 0n;
    if (operator.name === "select" && known[0] !== undefined) return known[known[0] ? 1 : 2];
    const [a, b = a, c = a] = known;
    if (known.includes(undefined) || a === undefined || b === undefined || c === undefined) return undefined;
    return operator.compute(a, b, c, operands[0].width) & maskOf(value.width);
  }
}
