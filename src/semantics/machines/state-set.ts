import { freshCells } from "./state-stack.js";

/** A search that would store more than this gives up, whatever its budget, so that it stays under 1 GiB. */
const mostStoredWords = 1 << 26;

/** A set of equally long rows of integers: an open-addressed table of offsets into one arena. */
export class StateSet {
  private arena: Int32Array;
  private table: Int32Array = new Int32Array(16);
  private count = 0;

  constructor(private readonly width: number) {
    // Arrays of up to 64 bytes are cheapest to make, and most sets stay tiny.
    this.arena = new Int32Array(16);
  }

  get size(): number {
    return this.count;
  }

  get isFull(): boolean {
    return this.count * (this.width + 4) > mostStoredWords;
  }

  has(row: Int32Array): boolean {
    return this.table[this.slotOf(row, 0)] !== 0;
  }

  /** Whether the row is new. */
  add(row: Int32Array): boolean {
    const slot = this.slotOf(row, 0);
    if (this.table[slot] !== 0) return false;
    const { width } = this;
    const start = this.count * width;
    if (start + width > this.arena.length) {
      const larger = freshCells(Math.max(this.arena.length * 2, width * 16));
      larger.set(this.arena);
      this.arena = larger;
    }
    const { arena } = this;
    for (let i = 0; i < width; i++) arena[start + i] = row[i];
    this.table[slot] = ++this.count;
    if (this.count * 2 > this.table.length) this.grow();
    return true;
  }

  // Whole rows are compared: a hash collision would lose an outcome silently.
  private slotOf(rows: Int32Array, start: number): number {
    const { width, table, arena } = this;
    let hash = 0;
    for (let i = 0; i < width; i++) {
      hash = Math.imul(hash ^ rows[start + i], 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    const mask = table.length - 1;
    for (let slot = hash & mask; ; slot = (slot + 1) & mask) {
      if (table[slot] === 0) return slot;
      const other = (table[slot] - 1) * width;
      let i = 0;
      while (i < width && arena[other + i] === rows[start + i]) i++;
      if (i === width) return slot;
    }
  }

  private grow(): void {
    this.table = freshCells(this.table.length * (this.count < 4096 ? 8 : 2));
    for (let row = 0; row < this.count; row++) this.table[this.slotOf(this.arena, row * this.width)] = row + 1;
  }
}
