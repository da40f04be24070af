const chunkBits = 4;
const withinChunk = (1 << chunkBits) - 1;
const blank = Array.from({ length: withinChunk + 1 }, () => undefined);

/** A map from addresses. Neighbouring bytes are used together, so only the first of them costs a look-up. */
export class ByteMap<Item> {
  private chunks: Map<number, (Item | undefined)[]> | undefined = undefined;
  private latest = -1;
  private chunk: (Item | undefined)[] | undefined = undefined;

  get(address: number): Item | undefined {
    if (address >>> chunkBits !== this.latest) {
      this.latest = address >>> chunkBits;
      this.chunk = this.chunks?.get(this.latest);
    }
    return this.chunk?.[address & withinChunk];
  }

  /** Gives what was there. */
  set(address: number, item: Item): Item | undefined {
    const before = this.get(address);
    if (!this.chunk) {
      this.chunk = blank.slice();
      this.chunks ??= new Map();
      this.chunks.set(this.latest, this.chunk);
    }
    this.chunk[address & withinChunk] = item;
    return before;
  }

  /** The number of bytes from this one, and at most `most`, that have the same item. */
  runAt(address: number, most: number): number {
    const item = this.get(address);
    let length = 1;
    for (let at = (address & withinChunk) + 1; length < most; length++, at++) {
      if ((at <= withinChunk ? this.chunk?.[at] : this.get(address + length)) !== item) break;
    }
    return length;
  }

  fill(address: number, size: number, item: Item): void {
    this.set(address, item);
    const { chunk = [] } = this;
    const first = address & withinChunk;
    for (let i = 1; i < size; i++) {
      if (first + i <= withinChunk) chunk[first + i] = item;
      else this.set(address + i, item);
    }
  }

  copy(): ByteMap<Item> {
    const copy = new ByteMap<Item>();
    if (!this.chunks) return copy;
    copy.chunks = new Map();
    for (const [number, chunk] of this.chunks) copy.chunks.set(number, chunk.slice());
    return copy;
  }

  *addresses(): Generator<number> {
    for (const [number, chunk] of this.chunks ?? [])
      for (const [i, item] of chunk.entries()) if (item !== undefined) yield number * chunk.length + i;
  }

  /** Gives up the room of what has been emptied. */
  compact(): void {
    for (const [number, chunk] of this.chunks ?? []) if (!chunk.some((item) => item)) this.chunks?.delete(number);
    this.latest = -1;
  }

  some(test: (address: number, item: Item) => boolean): boolean {
    for (const [number, chunk] of this.chunks ?? []) {
      if (chunk.some((item, i) => item !== undefined && test(number * chunk.length + i, item))) return true;
    }
    return false;
  }
}
