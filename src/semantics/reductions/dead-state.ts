/**
 * An iteration is judged only by the slots that are live at its loop's head: the registers and local bytes that some
 * path reads from there on before it writes them.
 *
 * Argument. Two states that differ only in dead slots have the same paths. Liveness is learnt from the paths that are
 * built, and a slot that was taken to be dead and is then read restarts the search.
 */
import { ByteMap } from "../symbolic/byte-map.js";
import { restart } from "../symbolic/restart.js";

export class LoopLiveness {
  private readonly takenToBeDead = new Set<number>();

  constructor(
    private readonly isOn: boolean,
    readonly live = new Set<number>(),
  ) {}

  get knowledge(): number {
    return this.live.size + this.takenToBeDead.size;
  }

  isKnownToBeLive(slot: number): boolean {
    return !this.isOn || this.live.has(slot);
  }

  isLive(slot: number): boolean {
    if (this.isKnownToBeLive(slot)) return true;
    this.takenToBeDead.add(slot);
    return false;
  }

  noteRead(slot: number): void {
    if (this.live.has(slot)) return;
    this.live.add(slot);
    if (this.takenToBeDead.has(slot)) throw restart;
  }
}

/** Each slot that one thread has written from its first loop head on, and what it held. A time is a number of entries. */
export class Journal<Held> {
  constructor(
    readonly slots: number[] = [],
    readonly held: Held[] = [],
    private readonly heads: { readonly liveness: LoopLiveness; readonly time: number }[] = [],
    private readonly registerTimes = new Array<number>(80).fill(0),
    private byteTimes = new ByteMap<number>(),
    /** The number of entries that came before these. */
    public forgotten = 0,
  ) {}

  copy(): Journal<Held> {
    const { slots, held, heads, registerTimes, byteTimes } = this;
    return new Journal(
      slots.slice(),
      held.slice(),
      heads.slice(),
      registerTimes.slice(),
      byteTimes.copy(),
      this.forgotten,
    );
  }

  /** Every byte then counts as not yet written, which can only make more of them live. */
  forgetEntries(): void {
    this.forgotten += this.slots.length;
    this.slots.length = 0;
    this.held.length = 0;
    this.byteTimes = new ByteMap();
  }

  arriveAt(liveness: LoopLiveness): number {
    const { heads, slots } = this;
    const known = heads.findIndex((head) => head.liveness === liveness);
    heads[known < 0 ? heads.length : known] = { liveness, time: this.forgotten + slots.length };
    return this.forgotten + slots.length;
  }

  /** A slot is a byte's address, or negative for a register. */
  writtenAt(slot: number): number {
    return (slot < 0 ? this.registerTimes[~slot] : this.byteTimes.get(slot)) ?? 0;
  }

  noteWrite(slot: number, held: Held): void {
    const time = this.forgotten + this.slots.push(slot);
    this.held.push(held);
    if (slot < 0) this.registerTimes[~slot] = time;
    else this.byteTimes.set(slot, time);
  }

  noteRead(slot: number): void {
    const written = this.writtenAt(slot);
    for (let i = 0; i < this.heads.length; i++)
      if (written <= this.heads[i].time) this.heads[i].liveness.noteRead(slot);
  }
}
