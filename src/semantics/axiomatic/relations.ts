/**
 * Relations over the events of one history, as rows of bit masks in one arena. The operations are those of a `.cat`
 * file. Each makes a new relation, and `release` frees all that were made since a `mark`.
 */

import { freshCells } from "../machines/state-stack.js";

/** An offset into the arena. A set of events is the identity relation on them. */
export type Relation = number;

export class Relations {
  private readonly words: number;
  private readonly length: number;
  private cells: Int32Array;
  private top = 0;

  constructor(readonly size: number) {
    this.words = (size + 31) >>> 5;
    this.length = size * this.words;
    this.cells = freshCells(48 * this.length);
  }

  mark(): number {
    return this.top;
  }

  release(mark: number): void {
    this.top = mark;
  }

  /** Room for a relation, with whatever was there. */
  private unset(): Relation {
    const relation = this.top;
    this.top += this.length;
    if (this.top > this.cells.length) this.grow();
    return relation;
  }

  private grow(): void {
    const larger = freshCells(2 * this.top);
    larger.set(this.cells);
    this.cells = larger;
  }

  empty(): Relation {
    const relation = this.unset();
    const { cells, top } = this;
    for (let i = relation; i < top; i++) cells[i] = 0;
    return relation;
  }

  add(relation: Relation, from: number, to: number): void {
    this.cells[relation + from * this.words + (to >>> 5)] |= 1 << (to & 31);
  }

  addBothWays(relation: Relation, a: number, b: number): void {
    this.add(relation, a, b);
    this.add(relation, b, a);
  }

  has(relation: Relation, from: number, to: number): boolean {
    return (this.cells[relation + from * this.words + (to >>> 5)] & (1 << (to & 31))) !== 0;
  }

  isEmpty(relation: Relation): boolean {
    for (let i = 0; i < this.length; i++) if (this.cells[relation + i] !== 0) return false;
    return true;
  }

  union(a: Relation, b: Relation, c = b, d = b): Relation {
    const result = this.unset();
    const { cells, length } = this;
    for (let i = 0; i < length; i++) cells[result + i] = cells[a + i] | cells[b + i] | cells[c + i] | cells[d + i];
    return result;
  }

  intersection(a: Relation, b: Relation): Relation {
    const result = this.unset();
    const { cells, length } = this;
    for (let i = 0; i < length; i++) cells[result + i] = cells[a + i] & cells[b + i];
    return result;
  }

  difference(a: Relation, b: Relation): Relation {
    const result = this.unset();
    const { cells, length } = this;
    for (let i = 0; i < length; i++) cells[result + i] = cells[a + i] & ~cells[b + i];
    return result;
  }

  /** `a; b`, or `a; b; c`. */
  sequence(a: Relation, b: Relation, c?: Relation): Relation {
    const result = this.empty();
    const { cells, words, length } = this;
    for (let row = 0; row < length; row += words) {
      for (let word = 0; word < words; word++) {
        for (let bits = cells[a + row + word]; bits !== 0; bits &= bits - 1) {
          const middle = b + (32 * word + 31 - Math.clz32(bits & -bits)) * words;
          for (let i = 0; i < words; i++) cells[result + row + i] |= cells[middle + i];
        }
      }
    }
    return c === undefined ? result : this.sequence(result, c);
  }

  /** `a^-1` */
  inverse(a: Relation): Relation {
    const result = this.empty();
    for (let from = 0; from < this.size; from++)
      for (let to = 0; to < this.size; to++) if (this.has(a, from, to)) this.add(result, to, from);
    return result;
  }

  /** `a+` */
  plus(a: Relation): Relation {
    const result = this.union(a, a);
    for (let middle = 0; middle < this.size; middle++) this.shortCut(result, middle);
    return result;
  }

  /** `(transitive | few)+`, which needs to look only at the ends of the few edges. */
  plusWith(transitive: Relation, few: Relation): Relation {
    const result = this.union(transitive, few);
    const { cells, words, size } = this;
    for (let from = 0; from < size; from++) {
      for (let word = 0; word < words; word++) {
        for (let bits = cells[few + from * words + word]; bits !== 0; bits &= bits - 1) {
          this.shortCut(result, from);
          this.shortCut(result, 32 * word + 31 - Math.clz32(bits & -bits));
        }
      }
    }
    return result;
  }

  /** One round of Warshall's algorithm. */
  private shortCut(relation: Relation, middle: number): void {
    const { cells, words } = this;
    const end = relation + this.length;
    const onward = relation + middle * words;
    const bit = 1 << (middle & 31);
    const column = middle >>> 5;
    for (let word = 0; word < words; word++) {
      const bits = cells[onward + word];
      if (bits === 0) continue;
      for (let row = relation; row < end; row += words) if (cells[row + column] & bit) cells[row + word] |= bits;
    }
  }

  /** `a?` */
  optional(a: Relation): Relation {
    const result = this.union(a, a);
    for (let event = 0; event < this.size; event++) this.add(result, event, event);
    return result;
  }

  /** `a*` */
  star(a: Relation): Relation {
    return this.optional(this.plus(a));
  }

  irreflexive(a: Relation): boolean {
    for (let event = 0; event < this.size; event++) if (this.has(a, event, event)) return false;
    return true;
  }

  /** Whether `a; b` is irreflexive. */
  neverReturns(a: Relation, b: Relation): boolean {
    const { cells, words, size } = this;
    for (let from = 0; from < size; from++) {
      for (let word = 0; word < words; word++) {
        for (let bits = cells[a + from * words + word]; bits !== 0; bits &= bits - 1) {
          if (this.has(b, 32 * word + 31 - Math.clz32(bits & -bits), from)) return false;
        }
      }
    }
    return true;
  }

  acyclic(a: Relation): boolean {
    return this.irreflexive(this.plus(a));
  }
}
