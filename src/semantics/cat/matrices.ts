/** Sets and relations over one execution's events, as rows of bits in one array. Each is named by its offset there. */
import type { MatrixOperation, Sort } from "./terms.js";

/** The offset of an empty set or relation. No other is empty. */
export const none = 0;

export class Matrices {
  /** The words of a set, and of a relation's row. */
  readonly width: number;
  /** The words of a relation. */
  readonly size: number;
  words: Int32Array;
  private used: number;

  constructor(readonly count: number) {
    this.width = Math.max(1, Math.ceil(count / 32));
    this.size = Math.max(1, count) * this.width;
    this.words = new Int32Array(64 * this.size);
    this.used = this.size;
  }

  lengthOf(sort: Sort): number {
    return sort === "set" ? this.width : this.size;
  }

  allocate(sort: Sort): number {
    const offset = this.used;
    this.used += this.lengthOf(sort);
    if (this.used > this.words.length) {
      const larger = new Int32Array(4 * this.words.length);
      larger.set(this.words);
      this.words = larger;
    }
    return offset;
  }

  /** A set is row 0. */
  has(matrix: number, row: number, column: number): boolean {
    return (this.words[matrix + row * this.width + (column >> 5)] & (1 << column)) !== 0;
  }

  add(matrix: number, row: number, column: number): void {
    this.words[matrix + row * this.width + (column >> 5)] |= 1 << column;
  }

  remove(matrix: number, row: number, column: number): void {
    this.words[matrix + row * this.width + (column >> 5)] &= ~(1 << column);
  }

  membersOf(matrix: number, row = 0): number[] {
    const members: number[] = [];
    for (let word = 0; word < this.width; word++) {
      for (let bits = this.words[matrix + row * this.width + word]; bits !== 0; bits &= bits - 1)
        members.push(32 * word + 31 - Math.clz32(bits & -bits));
    }
    return members;
  }

  /** The offset, or `none` if what is there is empty. */
  settled(matrix: number, sort: Sort): number {
    const { words } = this;
    for (let i = matrix, end = matrix + this.lengthOf(sort); i < end; i++) if (words[i] !== 0) return matrix;
    return none;
  }

  /** Writes the result at `to`, which is neither operand. */
  compute(operation: MatrixOperation, sort: Sort, to: number, a: number, b: number): number {
    const { words, width, count } = this;
    const length = this.lengthOf(sort);
    let any = 0;
    if (operation === "union") for (let i = 0; i < length; i++) any |= words[to + i] = words[a + i] | words[b + i];
    else if (operation === "intersection")
      for (let i = 0; i < length; i++) any |= words[to + i] = words[a + i] & words[b + i];
    else if (operation === "difference")
      for (let i = 0; i < length; i++) any |= words[to + i] = words[a + i] & ~words[b + i];
    else if (operation === "sequence") any = this.sequence(to, a, b);
    else if (operation === "columns") {
      for (let word = 0; word < width; word++)
        for (let i = word; i < length; i += width) any |= words[to + i] = words[a + i] & words[b + word];
    } else if (operation === "rows" || operation === "product") {
      const [rows, step] = operation === "rows" ? [b, width] : [a, 0];
      const from = operation === "rows" ? a : b;
      for (let row = 0; row < count; row++) {
        const mask = -((words[rows + (row >> 5)] >>> row) & 1);
        for (let word = 0; word < width; word++)
          any |= words[to + row * width + word] = words[from + row * step + word] & mask;
      }
    } else if (operation === "closure") any = this.close(to, a);
    else return this.rearrange(operation, sort, to, a);
    return any === 0 ? none : to;
  }

  private sequence(to: number, a: number, b: number): number {
    const { words, width, size } = this;
    let any = 0;
    for (let row = 0; row < size; row += width) {
      for (let column = 0; column < width; column++) {
        let reached = 0;
        for (let word = 0; word < width; word++) {
          for (let bits = words[a + row + word]; bits !== 0; bits &= bits - 1)
            reached |= words[b + (32 * word + 31 - Math.clz32(bits & -bits)) * width + column];
        }
        any |= words[to + row + column] = reached;
      }
    }
    return any;
  }

  /** Warshall's algorithm. */
  private close(to: number, a: number): number {
    const { words, width, size, count } = this;
    words.copyWithin(to, a, a + size);
    for (let middle = 0; middle < count; middle++) {
      const onward = to + middle * width;
      for (let word = 0; word < width; word++) {
        const bits = words[onward + word];
        if (bits === 0) continue;
        for (let row = to; row < to + size; row += width)
          words[row + word] |= bits & -((words[row + (middle >> 5)] >>> middle) & 1);
      }
    }
    return a;
  }

  private rearrange(operation: MatrixOperation, sort: Sort, to: number, a: number): number {
    const { words, width, count } = this;
    const length = this.lengthOf(sort);
    words.fill(0, to, to + length);
    for (let row = 0; row < count; row++) {
      if (operation === "full") for (let i = 0; i < length; i += width) words[to + i + (row >> 5)] |= 1 << row;
      else if (operation === "identity") words[to + row * width + (row >> 5)] = words[a + (row >> 5)] & (1 << row);
      else {
        for (let word = 0; word < width; word++) {
          let bits = words[a + row * width + word];
          if (operation === "range") words[to + word] |= bits;
          else if (operation === "domain" && bits !== 0) this.add(to, 0, row);
          for (; operation === "inverse" && bits !== 0; bits &= bits - 1)
            this.add(to, 32 * word + 31 - Math.clz32(bits & -bits), row);
        }
      }
    }
    return this.settled(to, sort);
  }

  isIrreflexive(relation: number): boolean {
    for (let i = 0; i < this.count && relation !== none; i++) if (this.has(relation, i, i)) return false;
    return true;
  }

  /** Takes away the events that lead nowhere, until none is left or none can go. `left` is room for a set. */
  isAcyclic(relation: number, left: number): boolean {
    const { words, width, count } = this;
    if (relation === none) return true;
    words.fill(-1, left, left + width);
    for (let remaining = count, before = -1; remaining !== before; ) {
      before = remaining;
      for (let row = count - 1; row >= 0; row--) {
        if ((words[left + (row >> 5)] & (1 << row)) === 0) continue;
        let onward = 0;
        for (let word = 0; word < width; word++) onward |= words[relation + row * width + word] & words[left + word];
        if (onward !== 0) continue;
        words[left + (row >> 5)] &= ~(1 << row);
        if (--remaining === 0) return true;
      }
    }
    return false;
  }
}
