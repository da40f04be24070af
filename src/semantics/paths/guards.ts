import type { Instruction } from "../event.js";
import { equalOperator, notOperator } from "../integer.js";
import type { Guard } from "../path.js";
import { evaluate, indicesIn, same, type Value } from "../value.js";

/** What a path has assumed so far, which settles some later questions without a fork. */
export class Guards {
  readonly list: Guard[] = [];
  /** The reads whose results a guard fixes. */
  fixedReads = 0n;
  private results: Map<number, bigint> | undefined;

  add(condition: Value, steers: boolean, instruction: Instruction): void {
    this.list.push({ condition, reads: indicesIn(condition.needs), steers, instruction });
    if (condition.operator !== equalOperator || !steers) return;
    const [left, right] = condition.operands;
    if (left.read < 0 || right.bits === undefined) return;
    this.results ??= new Map();
    this.results.set(left.read, right.bits);
    this.fixedReads |= left.needs;
  }

  /** The number that a value has in every run of the path, if the guards show it. */
  bitsOf(value: Value): bigint | undefined {
    if (value.bits !== undefined) return value.bits;
    if ((value.needs & ~this.fixedReads) === 0n) return evaluate(value, (read) => this.results?.get(read) ?? 0n);
    if (value.operator === notOperator && value.width === 1) {
      const positive = this.bitsOf(value.operands[0]);
      return positive === undefined ? undefined : 1n - positive;
    }
    for (const { condition } of this.list) {
      if (condition.needs !== value.needs) continue;
      if (same(condition, value)) return 1n;
      const [left, right] = condition.operands;
      if (condition.operator === notOperator && same(left, value)) return 0n;
      if (condition.operator === equalOperator && right.bits !== undefined && same(left, value)) return right.bits;
    }
    return undefined;
  }
}
