/**
 * Relations over the events of one history, as rows of bit masks in one arena. The operations are those of a `.cat`
 * file. Each makes a new relation, and `release` frees all that were made since a `mark`.
 */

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
    this.cells = new Int32Array(48 * this.length);
  }

  mark(): number {
    return this.top;
  }

  release(mark: number): void {
    this.top = mark;
  }

  empty(): Relation {
    const relation = this.top;
    this.top += this.length;
    if (this.top > this.cells.length) {
      const larger = new Int32Array(2 * this.top);
      larger.set(this.cells);
      this.cells = larger;
    }
    const { cells, top } = this;
    for (let i = relation; i < top; i++) cells[i] = 0;
    return relation;
  }

  add(relation: Relation, from: number, to: number): void {
    this.cells[relation + from * this.words + (to >>> 5)] |= 1 << (to & 31);
  }

  has(relation: Relation, from: number, to: number): boolean {
    return (this.cells[relation + from * this.words + (to >>> 5)] & (1 << (to & 31))) !== 0;
  }

  isEmpty(relation: Relation): boolean {
    for (let i = 0; i < this.length; i++) if (this.cells[relation + i] !== 0) return false;
    return true;
  }

  union(a: Relation, b: Relation, c = b, d = b): Relation {
    const result = this.empty();
    const { cells, length } = this;
    for (let i = 0; i < length; i++) cells[result + i] = cells[a + i] | cells[b + i] | cells[c + i] | cells[d + i];
    return result;
  }

  intersection(a: Relation, b: Relation): Relation {
    const result = this.empty();
    const { cells, length } = this;
    for (let i = 0; i < length; i++) cells[result + i] = cells[a + i] & cells[b + i];
    return result;
  }

  difference(a: Relation, b: Relation): Relation {
    const result = this.empty();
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

  /** `a+` */
  plus(a: Relation): Relation {
    const result = this.union(a, a);
    const { cells, words, length, size } = this;
    for (let middle = 0; middle < size; middle++) {
      const onward = result + middle * words;
      if (words === 1 && cells[onward] === 0) continue;
      const bit = 1 << (middle & 31);
      for (let row = result; row < result + length; row += words) {
        if (cells[row + (middle >>> 5)] & bit) for (let i = 0; i < words; i++) cells[row + i] |= cells[onward + i];
      }
    }
    return result;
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

  acyclic(a: Relation): boolean {
    return this.irreflexive(this.plus(a));
  }
}
