/**
 * What one exploration learns about a program as it goes. Paths are built on hopeful assumptions: that a stack slot
 * never escapes, that a register is dead at a loop's head. When one proves wrong it is withdrawn here, and the
 * exploration starts again.
 */
import { indexOfExtent, intersects } from "../program/fragments.js";
import { type Extent, heapSize, type Image, Plan, threadAt, threadBase } from "../program/image.js";
import { ByteMap } from "./byte-map.js";

/** Thrown when an assumption is withdrawn. It is no `Error`, since it needs no stack. */
export const startAgain = Symbol("start again");

export interface LoopFacts {
  /** The slots that some path reads after the head before it writes them. */
  readonly live: Set<number>;
  /** The slots that a turn changed, and that were taken to be dead. */
  readonly ignored: Set<number>;
}

export class Knowledge {
  /** What turned out to matter, and may not be approximated: back-off counters, and the dependencies of choices. */
  readonly exact = new Set<string>();
  /** The bytes to which a loop repeats a non-atomic store, where races count. */
  readonly repeatedBytes = new Set<number>();
  private escaped: Set<number> | undefined = undefined;
  /** For each result cell its thread, `unclaimed`, or `shared`. */
  private readonly owners: number[];
  private readonly loops: LoopFacts[] = [];

  /** For each byte from `firstTracked` up that has been written, its one writer or `shared`. */
  private readonly writers = new ByteMap<number>();
  /** Few programs need to know who writes their globals. */
  private firstTracked: number = Plan.threads;
  /** The bytes whose reads have relied on that. */
  private readonly reliedOn = new ByteMap<boolean>();

  constructor(private readonly image: Image) {
    this.owners = image.resultCells.map(() => unclaimed);
  }

  loopAt(head: number): LoopFacts {
    this.loops[head] ??= { live: new Set(), ignored: new Set() };
    return this.loops[head];
  }

  needExactly(counter: string): never {
    this.exact.add(counter);
    throw startAgain;
  }

  /** Whether a result cell is a thread's, or a path of it which is not built yet may claim it. */
  mayOwnCell(thread: number, cell: number): boolean {
    return this.owners[cell] === thread || this.owners[cell] === unclaimed;
  }

  noteWrite(thread: number, { address, size }: Extent): void {
    let isWithdrawn = false;
    for (let byte = address; byte < address + size && address >= this.firstTracked; byte++) {
      const isShared = (this.writers.get(byte) ?? thread) !== thread;
      this.writers.set(byte, isShared ? shared : thread);
      if (isShared && this.reliedOn.set(byte, false)) isWithdrawn = true;
    }
    if (isWithdrawn) throw startAgain;
  }

  /** Whether no other thread writes these bytes, so that by coherence the thread reads what it last wrote. */
  isOnlyWriter(thread: number, { address, size }: Extent): boolean {
    if (address < this.firstTracked) {
      this.firstTracked = 0;
      throw startAgain;
    }
    for (let byte = address; byte < address + size; byte++) if (this.writers.get(byte) !== thread) return false;
    for (let byte = address; byte < address + size; byte++) this.reliedOn.set(byte, true);
    return true;
  }

  /** Whether a thread has these bytes to itself. An access that is not plain gives them up. */
  isOwn(thread: number, access: Extent, isPlain: boolean): boolean {
    return access.address >= Plan.threads
      ? this.isOwnStack(thread, access, isPlain)
      : this.isOwnCell(thread, access, isPlain);
  }

  private isOwnStack(thread: number, { address, size }: Extent, isPlain: boolean): boolean {
    const owner = threadAt(address);
    if (address - threadBase(owner) < heapSize) return false;
    let escaped = 0;
    for (let i = 0; i < size && this.escaped; i++) if (this.escaped.has(address + i)) escaped++;
    if (escaped === size) return false;
    if (escaped === 0 && owner === thread && isPlain) return true;
    this.escaped ??= new Set();
    for (let i = 0; i < size; i++) this.escaped.add(address + i);
    throw startAgain;
  }

  private isOwnCell(thread: number, access: Extent, isPlain: boolean): boolean {
    const cells = this.image.resultCells;
    const { owners } = this;
    const only = indexOfExtent(cells, access.address, access.size);
    if (only >= 0 && owners[only] === thread && isPlain) return true;
    let ownBytes = 0;
    let touchesCell = false;
    for (let i = 0; i < cells.length; i++) {
      const cell = cells[i];
      if (owners[i] === shared || !intersects(cell, access)) continue;
      touchesCell = true;
      if (owners[i] === unclaimed) owners[i] = thread;
      if (owners[i] !== thread) continue;
      ownBytes +=
        Math.min(cell.address + cell.size, access.address + access.size) - Math.max(cell.address, access.address);
    }
    if (!touchesCell) return false;
    if (ownBytes === access.size && isPlain) return true;
    for (const [i, cell] of cells.entries()) if (intersects(cell, access)) owners[i] = shared;
    throw startAgain;
  }
}

const unclaimed = -1;
const shared = -2;
