/**
 * What one exploration learns about a program as it goes. Paths are built on hopeful assumptions: that a stack slot
 * never escapes, that a register is dead at a loop's head. When one proves wrong it is withdrawn here, and the
 * exploration starts again.
 */
import { intersects } from "../fragments.js";
import { type Extent, heapSize, type Image, Plan, threadAt, threadBase } from "../image.js";

/** Thrown when an assumption is withdrawn. It is no `Error`, since it needs no stack. */
export const startAgain = Symbol("start again");

export interface LoopFacts {
  /** The slots that some path reads after the head before it writes them. */
  readonly live: Set<number>;
  /** The slots that a turn changed, and that were taken to be dead. */
  readonly ignored: Set<number>;
}

export class Knowledge {
  /** What turned out to matter, and may not be approximated: back-off counters, and the taints of choices. */
  readonly exact = new Set<string>();
  private readonly escaped = new Set<number>();
  /** For each result cell its thread, `unclaimed`, or `shared`. */
  private readonly owners: number[];
  private readonly loops = new Map<number, LoopFacts>();

  /** For each byte of a heap or stack that has been written, its one writer or `shared`. */
  private readonly writers = new Map<number, number>();
  /** The bytes whose reads have relied on that. */
  private readonly reliedOn = new Set<number>();

  constructor(private readonly image: Image) {
    this.owners = image.resultCells.map(() => unclaimed);
  }

  loopAt(head: number): LoopFacts {
    const facts = this.loops.get(head) ?? { live: new Set(), ignored: new Set() };
    this.loops.set(head, facts);
    return facts;
  }

  needExactly(counter: string): never {
    this.exact.add(counter);
    throw startAgain;
  }

  /** The result cells that are a thread's, or that a path of it which is not built yet may claim. */
  cellsOf(thread: number): Extent[] {
    return this.image.resultCells.filter((_, i) => this.owners[i] === thread || this.owners[i] === unclaimed);
  }

  noteWrite(thread: number, { address, size }: Extent): void {
    let isWithdrawn = false;
    for (let byte = address; byte < address + size && address >= Plan.threads; byte++) {
      const isShared = (this.writers.get(byte) ?? thread) !== thread;
      this.writers.set(byte, isShared ? shared : thread);
      if (isShared && this.reliedOn.delete(byte)) isWithdrawn = true;
    }
    if (isWithdrawn) throw startAgain;
  }

  /** Whether no other thread writes these bytes, so that by coherence the thread reads what it last wrote. */
  isOnlyWriter(thread: number, { address, size }: Extent): boolean {
    for (let byte = address; byte < address + size; byte++) if (this.writers.get(byte) !== thread) return false;
    for (let byte = address; byte < address + size; byte++) this.reliedOn.add(byte);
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
    for (let i = 0; i < size && this.escaped.size > 0; i++) if (this.escaped.has(address + i)) escaped++;
    if (escaped === size) return false;
    if (escaped === 0 && owner === thread && isPlain) return true;
    for (let i = 0; i < size; i++) this.escaped.add(address + i);
    throw startAgain;
  }

  private isOwnCell(thread: number, access: Extent, isPlain: boolean): boolean {
    const cells = this.image.resultCells;
    const { owners } = this;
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
