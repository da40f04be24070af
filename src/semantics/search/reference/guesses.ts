/** What the runs so far have done to shared memory, from which the reads of the next runs guess their values. */
import { contains, intersects, partOf } from "../../program/fragments.js";
import type { Extent } from "../../program/image.js";

export interface Written extends Extent {
  readonly thread: number;
  readonly bits: bigint;
}

export const keyOfWritten = ({ thread, address, size, bits }: Written): string =>
  `${thread} ${address} ${size} ${bits}`;

/** What threads other than this one write in a piece of memory. */
export function valuesOfOthers(writes: Iterable<Written>, thread: number, piece: Extent, bigEndian: boolean): bigint[] {
  const values = new Set<bigint>();
  for (const write of writes)
    if (write.thread !== thread && contains(write, piece)) values.add(partOf(write.bits, write, piece, bigEndian));
  return [...values];
}

export class Guesses {
  readonly writes = new Map<string, Written>();
  /** The bytes of stacks that are shared, or accessed atomically. The rest of a stack is its thread's own. */
  readonly escaped = new Set<number>();
  readonly accessed = new Map<string, Extent>();
  readonly blocks = new Map<number, number>();

  /** It grows whenever the runs have found memory that earlier ones did not know of. */
  get layout(): number {
    return this.escaped.size + this.accessed.size + [...this.blocks.values()].reduce((sum, size) => sum + size, 0);
  }

  /** Some bytes, cut wherever an access starts or ends. */
  piecesOf(place: Extent): Extent[] {
    const edges = new Set([place.address, place.address + place.size]);
    for (const other of this.accessed.values())
      if (intersects(other, place))
        edges
          .add(Math.max(other.address, place.address))
          .add(Math.min(other.address + other.size, place.address + place.size));
    const sorted = [...edges].sort((a, b) => a - b);
    return sorted.slice(1).map((end, i) => ({ address: sorted[i], size: end - sorted[i] }));
  }

  /** The pieces of a block that some run accesses. */
  accessedIn(address: number): Extent[] {
    const all = [...this.accessed.values()];
    const block = { address, size: this.blocks.get(address) ?? 0 };
    return this.piecesOf(block).filter((piece) => all.some((other) => intersects(other, piece)));
  }
}
