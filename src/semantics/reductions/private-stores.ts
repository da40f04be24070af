/**
 * A push stores the old top in its new node, and then tries to publish the node. That store is no effect of a failed
 * iteration, if each iteration opens with it and no other thread can read what it overwrites.
 *
 * Argument. The store comes before any question of the iteration, so the next iteration makes it again, at the same
 * address, before the thread reads there or writes elsewhere. Only another thread's read could tell that it is gone.
 * The first such read could take the write before the store too, since the thread has released nothing in between. The
 * search watches for a read of what the instruction overwrites, and then withdraws the shortcut for that instruction.
 */
import { type Event, type Instruction, isWrite, overlap } from "../program/event.js";
import type { GraphEvent, Location } from "../program/graph.js";
import { restart } from "../symbolic/restart.js";

/** Whether a store of an iteration is plain or relaxed, and follows no other write and no access to its own bytes. */
export const opensIteration = (store: Event, earlier: readonly Event[], opening: readonly Event[]): boolean =>
  store.pair < 0 && earlier.every((event) => !overlap(event, store) && (!isWrite(event) || opening.includes(event)));

export class PrivateStores {
  private readonly reliedOn = new Set<Instruction>();
  /** The stores that another thread has read from before, in any execution. */
  private readonly overtaken = new Set<Instruction>();

  constructor(
    private readonly code: readonly Instruction[],
    private readonly facts: { readonly publicStores: Set<number> },
  ) {
    for (const index of facts.publicStores) this.overtaken.add(code[index]);
  }

  get knowledge(): number {
    return this.reliedOn.size + this.overtaken.size;
  }

  isPrivate({ instruction }: Event): boolean {
    if (!this.overtaken.has(instruction)) this.reliedOn.add(instruction);
    return this.reliedOn.has(instruction);
  }

  private overtake({ action: { event } }: GraphEvent): void {
    if (event.pair >= 0 || this.overtaken.has(event.instruction)) return;
    this.overtaken.add(event.instruction);
    if (!this.reliedOn.has(event.instruction)) return;
    this.facts.publicStores.add(this.code.indexOf(event.instruction));
    throw restart;
  }

  /** Notes that a thread reads the write at a position, or would but for only waiting. */
  noteRead(thread: number, { writes }: Location, position: number): void {
    for (let i = position + 1; i < writes.length; i++) if (writes[i].thread !== thread) this.overtake(writes[i]);
  }

  /** `isAwaited` says that another thread waits to read there. */
  noteWrite(write: GraphEvent, { accesses }: Location, isAwaited: () => boolean): void {
    const { event } = write.action;
    if (event.pair >= 0 || this.overtaken.has(event.instruction)) return;
    const isOvertaken = accesses.some(
      (read) => !read.writes && read.thread !== write.thread && read.rank < write.position,
    );
    if (isOvertaken || isAwaited()) this.overtake(write);
  }
}
