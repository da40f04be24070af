/**
 * A stack slot or a result cell that only one thread touches, and only by plain accesses, is a register.
 *
 * Argument. By coherence each read of it returns the thread's last write, and it can be in no race. The value keeps its
 * dependencies and those of its address, as forwarding from a store does on every machine here. No barrier needs it to
 * order other accesses. The first access that breaks the assumption withdraws it for those bytes.
 */
import { indexOfExtent, intersects } from "../program/fragments.js";
import { type Extent, heapSize, Plan, threadAt, threadBase } from "../program/image.js";
import { restart } from "../symbolic/restart.js";

const unclaimed = -1;
const shared = -2;

export class LocalMemory {
  escaped: Set<number> | undefined = undefined;
  /** For each result cell its thread, `unclaimed`, or `shared`. */
  owners: number[];

  constructor(
    private readonly cells: readonly Extent[],
    private readonly isOn: boolean,
  ) {
    this.owners = cells.map(() => (isOn ? unclaimed : shared));
  }

  get knowledge(): number {
    return this.owners.filter((owner) => owner !== unclaimed).length;
  }

  /** Whether a result cell is a thread's, or a path of it which is not built yet may claim it. */
  mayOwnCell(thread: number, cell: number): boolean {
    return this.owners[cell] === thread || this.owners[cell] === unclaimed;
  }

  /** Whether a thread has these bytes to itself. An access that is not plain gives them up. */
  isOwn(thread: number, access: Extent, isPlain: boolean): boolean {
    return access.address >= Plan.threads
      ? this.isOn && this.isOwnStack(thread, access, isPlain)
      : this.isOwnCell(thread, access, isPlain);
  }

  /** Whether any of these bytes of a stack have been given up. */
  hasEscaped({ address, size }: Extent): boolean {
    for (let i = 0; i < size && this.escaped; i++) if (this.escaped.has(address + i)) return true;
    return !this.isOn;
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
    throw restart;
  }

  private isOwnCell(thread: number, access: Extent, isPlain: boolean): boolean {
    const { cells, owners } = this;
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
    throw restart;
  }
}
