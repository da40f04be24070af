/** A thread's own state, its registers and local memory, with the record of changes that loops are judged by. */
import type { Executable } from "../program/executable.js";
import { type Extent, isUninitialised } from "../program/image.js";
import type { Deferred } from "../program/thread.js";
import { Journal, type LoopLiveness } from "../reductions/dead-state.js";
import { concat, extract } from "../values/integer.js";
import { constant, garbage, type Value } from "../values/value.js";
import { ByteMap } from "./byte-map.js";

/** One store to local memory. Each of its bytes points to it until the byte is overwritten. */
interface Stored extends Extent {
  readonly value: Value;
}

type Held = Value | Deferred | Stored | undefined;

/** The reservation is live or dead at a loop's head as a register is, so one stands for it. */
export const reservationRegister = -1;
export const noReservation = constant(64, 0);
const slotOf = (register: number): number => ~(register + 1);
const registerOf = (slot: number): number => ~slot - 1;
export const reservationSlot = slotOf(reservationRegister);

/** A slot is a byte's address, or negative for a register. */
export interface Change {
  readonly slot: number;
  readonly before: Value;
  readonly after: Value;
}

/** Enough for every CPU. Copying this is quicker than growing a list. */
const unset = Array.from({ length: 80 }, () => undefined);

export class LocalState {
  private journal: Journal<Held> | undefined = undefined;

  constructor(
    private readonly executable: Executable,
    private readonly registers: (Value | Deferred | undefined)[] = unset.slice(),
    private readonly bytes = new ByteMap<Stored | undefined>(),
  ) {}

  get(register: number): Value {
    const slot = slotOf(register);
    this.journal?.noteRead(slot);
    const held = this.registers[~slot];
    if (typeof held === "object") return held;
    const value = this.valueOf(slot, held);
    if (held) this.registers[~slot] = value;
    return value;
  }

  set(register: number, value: Value | Deferred): void {
    const slot = slotOf(register);
    this.journal?.noteWrite(slot, this.registers[~slot]);
    this.registers[~slot] = value;
  }

  private valueOf(slot: number, held: Value | Deferred | undefined): Value {
    if (held) return typeof held === "function" ? held(registerOf(slot)) : held;
    return slot === reservationSlot ? noReservation : this.executable.initialRegister(registerOf(slot));
  }

  load(address: number, size: number): Value {
    const { bytes, journal } = this;
    let result: Value | undefined;
    for (let at = address; at < address + size; ) {
      const stored = bytes.get(at);
      const end = at + bytes.runAt(at, address + size - at);
      const piece = this.contents(stored, at, end - at);
      result = !result ? piece : this.executable.image.bigEndian ? concat(result, piece) : concat(piece, result);
      at = end;
    }
    for (let i = 0; journal && i < size; i++) journal.noteRead(address + i);
    return result ?? constant(0, 0);
  }

  store(address: number, value: Value): void {
    const { bytes, journal } = this;
    const stored = { address, size: value.width / 8, value };
    for (let slot = address; journal && slot < address + stored.size; slot++) journal.noteWrite(slot, bytes.get(slot));
    if (stored.size > 0) bytes.fill(address, stored.size, stored);
  }

  /** Whether the thread has stored to any of these bytes. If not, that too is a fact that it goes on to use. */
  hasStored({ address, size }: Extent): boolean {
    const { bytes, journal } = this;
    if (bytes.get(address) || bytes.runAt(address, size) < size) return true;
    for (let i = 0; journal && i < size; i++) journal.noteRead(address + i);
    return false;
  }

  /** Makes bytes uninitialised. */
  clear({ address, size }: Extent): void {
    const { bytes, journal } = this;
    for (let slot = address; slot < address + size; slot++) {
      const held = bytes.get(slot);
      journal?.noteWrite(slot, held);
      if (held) bytes.set(slot, undefined);
    }
  }

  storedBytes(): number[] {
    return [...this.bytes.addresses()];
  }

  /** Gives up some bytes, and the record of changes so far. */
  startAfresh(given: Iterable<number>): void {
    for (const address of given) this.bytes.set(address, undefined);
    this.bytes.compact();
    this.journal?.forgetEntries();
  }

  /** Notes the arrival at a loop's head, and gives the time for `changesSince`. */
  arriveAt(liveness: LoopLiveness): number {
    this.journal ??= new Journal();
    return this.journal.arriveAt(liveness);
  }

  copy(): LocalState {
    const copy = new LocalState(this.executable, this.registers.slice(), this.bytes.copy());
    copy.journal = this.journal?.copy();
    return copy;
  }

  /** The slots written since then. Dead ones are left out. */
  changesSince(time: number, isLive: (slot: number) => boolean): Change[] {
    const { slots = [], held: contents = [], forgotten = 0 } = this.journal ?? {};
    const first = new Map<number, Held>();
    for (let i = slots.length - 1; i >= time - forgotten; i--) {
      if (isLive(slots[i])) first.set(slots[i], contents[i]);
    }
    const changes: Change[] = [];
    first.forEach((held, slot) => {
      if (slot < 0) {
        const before = this.valueOf(slot, held as Value | Deferred | undefined);
        changes.push({ slot, before, after: this.valueOf(slot, this.registers[~slot]) });
        return;
      }
      // Neighbouring bytes that changed together are one change.
      const now = this.bytes.get(slot);
      const goesWith = (other: number): boolean =>
        first.has(other) && first.get(other) === held && this.bytes.get(other) === now;
      if (goesWith(slot - 1)) return;
      let size = 1;
      while (goesWith(slot + size)) size++;
      changes.push({
        slot,
        before: this.contents(held as Stored | undefined, slot, size),
        after: this.contents(now, slot, size),
      });
    });
    return changes;
  }

  /** Whether a live slot that has not been written since then depends on these reads. */
  stillHolds(reads: bigint, time: number, liveness: LoopLiveness): boolean {
    const isOld = (slot: number): boolean => (this.journal?.writtenAt(slot) ?? 0) <= time;
    const isLive = (slot: number, value: Value): boolean => {
      if (!value.depends && value.bits !== undefined) return false;
      if (((value.needs | value.dependencies | value.pick) & reads) === 0n) return false;
      return liveness.isLive(slot);
    };
    return (
      this.registers.some((held, index) => held && isOld(~index) && isLive(~index, this.valueOf(~index, held))) ||
      this.bytes.some((slot, stored) => stored !== undefined && isOld(slot) && isLive(slot, stored.value))
    );
  }

  replace(slot: number, value: Value): void {
    if (slot >= 0) this.store(slot, value);
    else this.set(registerOf(slot), value);
  }

  private contents(stored: Stored | undefined, address: number, size: number): Value {
    if (stored?.size === size) return stored.value;
    const { image, uninitialised = garbage } = this.executable;
    if (stored) {
      const offset = image.bigEndian ? stored.address + stored.size - address - size : address - stored.address;
      return extract(stored.value, 8 * offset, 8 * size);
    }
    if (isUninitialised(address)) return uninitialised(8 * size);
    return constant(8 * size, (image.beforeSetUp ?? image).load(address, size));
  }
}
