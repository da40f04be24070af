const firstLarge = 1 << 20;
const small: bigint[] = Array.from({ length: 64 }, (_, value) => BigInt(value));

/** Numbers the values that a machine meets, so that its states are small integers. Zero is numbered 0. */
export class ValueTable {
  private ids: Map<bigint, number> | undefined = undefined;
  private readonly large: bigint[] = [];

  idOf(value: bigint): number {
    if (value < 0x100000n) return Number(value);
    this.ids ??= new Map();
    let id = this.ids.get(value);
    if (id === undefined) {
      id = firstLarge + this.large.push(value) - 1;
      this.ids.set(value, id);
    }
    return id;
  }

  bitsOf(id: number): bigint {
    return id < small.length ? small[id] : id < firstLarge ? BigInt(id) : this.large[id - firstLarge];
  }
}
