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

/** A slot is a byte's address, or the complement of a register's number. */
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
    if (this.writtenAt) this.noteRead(~register);
    return this.registers[register] ?? this.executable.initialRegister(register);
  }

  set(register: number, value: Value): void {
    if (this.writtenAt)
      this.writtenAt.set(~register, this.log.push({ slot: ~register, held: this.registers[register] }));
    this.registers[register] = value;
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
    const changes: Change[] = [];
    const seen = new Set<number>();
    for (let i = time; i < this.log.length; i++) {
      const { slot, held } = this.log[i];
      if (seen.has(slot)) continue;
      seen.add(slot);
      if (!facts.live.has(slot)) facts.ignored.add(slot);
      else if (slot < 0) {
        const before = (held as Value | undefined) ?? this.executable.initialRegister(~slot);
        changes.push({ slot, before, after: this.registers[~slot] ?? before });
      } else {
        const before = this.contents(held as Stored | undefined, slot, 1);
        changes.push({ slot, before, after: this.contents(this.bytes?.get(slot), slot, 1) });
      }
    }
    return changes;
  }

  replace(slot: number, value: Value): void {
    if (slot < 0) this.set(~slot, value);
    else this.store(slot, value);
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
