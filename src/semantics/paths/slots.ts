/** A thread's own state, its registers and local memory, with the record of changes that loops are judged by. */
import type { Executable } from "../executable.js";
import { type Extent, heapSize, Plan, threadAt, threadBase } from "../image.js";
import { concat, extract } from "../integer.js";
import { constant, garbage, type Value } from "../value.js";
import { type LoopFacts, startAgain } from "./knowledge.js";

/** One store to local memory. Each of its bytes points to it until the byte is overwritten. */
interface Stored extends Extent {
  readonly value: Value;
}

/** The reservation is live or dead at a loop's head as a register is, so one stands for it. */
export const reservationRegister = -1;
export const noReservation = constant(64, 0);
const slotOf = (register: number): number => ~(register + 1);
export const reservationSlot = slotOf(reservationRegister);

/** A slot is a byte's address, or negative for a register. */
export interface Change {
  readonly slot: number;
  readonly before: Value;
  readonly after: Value;
}

export class Slots {
  private readonly registers: (Value | undefined)[] = [];
  private bytes: Map<number, Stored> | undefined;
  /** From the first loop head on: each slot written, and what it held. */
  private readonly log: { readonly slot: number; readonly held: Value | Stored | undefined }[] = [];
  private writtenAt: Map<number, number> | undefined;
  private readonly heads: { readonly facts: LoopFacts; time: number }[] = [];

  constructor(private readonly executable: Executable) {}

  get(register: number): Value {
    const slot = slotOf(register);
    if (this.writtenAt) this.noteRead(slot);
    return this.registers[~slot] ?? this.initial(slot);
  }

  set(register: number, value: Value): void {
    this.replace(slotOf(register), value);
  }

  private initial(slot: number): Value {
    return slot === reservationSlot ? noReservation : this.executable.initialRegister(~slot - 1);
  }

  load(address: number, size: number): Value {
    const { bigEndian } = this.executable.image;
    let result: Value | undefined;
    for (let at = address; at < address + size; ) {
      const stored = this.bytes?.get(at);
      let end = at + 1;
      while (end < address + size && this.bytes?.get(end) === stored) end++;
      const piece = this.contents(stored, at, end - at);
      result = !result ? piece : bigEndian ? concat(result, piece) : concat(piece, result);
      at = end;
    }
    for (let i = 0; i < size && this.writtenAt; i++) this.noteRead(address + i);
    return result ?? constant(0, 0);
  }

  store(address: number, value: Value): void {
    const stored = { address, size: value.width / 8, value };
    this.bytes ??= new Map();
    for (let slot = address; slot < address + stored.size; slot++) {
      this.writtenAt?.set(slot, this.log.push({ slot, held: this.bytes.get(slot) }));
      this.bytes.set(slot, stored);
    }
  }

  /** Whether the thread has stored to any of these bytes. If not, that too is a fact that it goes on to use. */
  hasStored({ address, size }: Extent): boolean {
    let found = false;
    for (let i = 0; i < size && !found; i++) found = this.bytes?.has(address + i) ?? false;
    for (let i = 0; i < size && !found && this.writtenAt; i++) this.noteRead(address + i);
    return found;
  }

  /** Marks the arrival at a loop's head, and gives the time for `changesSince`. */
  arriveAt(facts: LoopFacts): number {
    this.writtenAt ??= new Map();
    const time = this.log.length;
    const head = this.heads.find((known) => known.facts === facts);
    if (head) head.time = time;
    else this.heads.push({ facts, time });
    return time;
  }

  /** The slots written since then. One that `facts` does not know to be live is left out, and remembered. */
  changesSince(time: number, facts: LoopFacts): Change[] {
    const first = new Map<number, Value | Stored | undefined>();
    for (let i = this.log.length - 1; i >= time; i--) {
      const { slot, held } = this.log[i];
      if (facts.live.has(slot)) first.set(slot, held);
      else facts.ignored.add(slot);
    }
    const changes: Change[] = [];
    for (const [slot, held] of first) {
      if (slot < 0) {
        const before = (held as Value | undefined) ?? this.initial(slot);
        changes.push({ slot, before, after: this.registers[~slot] ?? before });
        continue;
      }
      // Neighbouring bytes that changed together are one change.
      const now = this.bytes?.get(slot);
      const goesWith = (other: number): boolean =>
        first.has(other) && first.get(other) === held && this.bytes?.get(other) === now;
      if (goesWith(slot - 1)) continue;
      let size = 1;
      while (goesWith(slot + size)) size++;
      changes.push({
        slot,
        before: this.contents(held as Stored | undefined, slot, size),
        after: this.contents(now, slot, size),
      });
    }
    return changes;
  }

  /** Whether a live slot that has not been written since then depends on these reads. A dead one is remembered. */
  stillHolds(reads: bigint, time: number, facts: LoopFacts): boolean {
    const isLive = (slot: number, value: Value | undefined): boolean => {
      if (!value || (!value.depends && value.bits !== undefined) || (this.writtenAt?.get(slot) ?? 0) > time)
        return false;
      if (((value.needs | value.taint | value.pick) & reads) === 0n) return false;
      if (!facts.live.has(slot)) facts.ignored.add(slot);
      return facts.live.has(slot);
    };
    if (this.registers.some((value, index) => isLive(~index, value))) return true;
    for (const [slot, { value }] of this.bytes ?? []) if (isLive(slot, value)) return true;
    return false;
  }

  replace(slot: number, value: Value): void {
    if (slot >= 0) {
      this.store(slot, value);
      return;
    }
    if (this.writtenAt) this.writtenAt.set(slot, this.log.push({ slot, held: this.registers[~slot] }));
    this.registers[~slot] = value;
  }

  private contents(stored: Stored | undefined, address: number, size: number): Value {
    const { image, uninitialised = garbage } = this.executable;
    if (stored) {
      const offset = image.bigEndian ? stored.address + stored.size - address - size : address - stored.address;
      return extract(stored.value, 8 * offset, 8 * size);
    }
    const isStack = address >= Plan.threads && address - threadBase(threadAt(address)) >= 2 * heapSize;
    return isStack ? uninitialised(8 * size) : constant(8 * size, image.load(address, size));
  }

  private noteRead(slot: number): void {
    const written = this.writtenAt?.get(slot) ?? 0;
    for (const { facts, time } of this.heads) {
      if (written > time || facts.live.has(slot)) continue;
      facts.live.add(slot);
      if (facts.ignored.has(slot)) throw startAgain;
    }
  }
}
