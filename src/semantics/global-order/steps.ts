/**
 * The steps of the global-order machine: accesses take effect one at a time on one memory.
 *
 * A state has a slot for each event and then one for each fragment of memory. An event's slot is `undone`, `done`,
 * `firstResult` plus the number of a read's result, or negative for a read that is bound to a store whose value is
 * not known yet. The complement then numbers the bytes that it has, and the fragments that it lacks.
 */
import { overlaid, partOf } from "../fragments.js";
import type { Image } from "../image.js";
import type { State } from "../machine.js";
import { evaluate, maskOf, type Value } from "../value.js";
import { ValueTable } from "../value-table.js";
import type { Access, GlobalPlan } from "./plan.js";

export const undone = 0;
export const done = 1;
const firstResult = 2;

export class GlobalSteps {
  readonly width: number;
  /** The slot of the first fragment. */
  readonly memory: number;
  readonly values = new ValueTable();
  private state: State;
  private base = 0;
  private readonly resultOfRead = (event: number): bigint => this.resultAt(this.state, this.base + event);

  constructor(
    readonly plan: GlobalPlan,
    readonly image: Image,
  ) {
    this.memory = plan.accesses.length;
    this.width = this.memory + plan.fragments.length;
    this.state = noState;
  }

  start(state: State): State {
    const { accesses, fragments } = this.plan;
    for (let slot = 0; slot < accesses.length; slot++) state[slot] = accesses[slot] ? undone : done;
    for (let i = 0; i < fragments.length; i++) {
      state[this.memory + i] = this.values.idOf(this.image.load(fragments[i].address, fragments[i].size));
    }
    return state;
  }

  resultAt(state: State, slot: number): bigint {
    if (state[slot] < firstResult) throw new Error("the result of a read is used before it is known");
    return this.values.bitsOf(state[slot] - firstResult);
  }

  evaluate(state: State, access: Access, value: Value): bigint {
    if (value.bits !== undefined) return value.bits;
    this.state = state;
    this.base = access.base;
    return evaluate(value, this.resultOfRead);
  }

  /** A slot that the access still waits for, or -1. */
  awaited(state: State, access: Access): number {
    const { waits } = access;
    for (let i = 0; i < waits.length; i++) if (state[waits[i]] === undone) return waits[i];
    return -1;
  }

  isPinned(state: State, access: Access): boolean {
    const pins = access.blockedBy;
    for (let i = 0; i < pins.length; i++) {
      const { read, store, until } = pins[i];
      if (state[read] !== undone && state[until] === undone && (store < 0 || state[store] !== undone)) return true;
    }
    return false;
  }

  isEnabled(state: State, access: Access): boolean {
    return state[access.slot] === undone && this.awaited(state, access) < 0 && !this.isPinned(state, access);
  }

  /** Takes a step in place. False means that a guard fails: the run does not take these paths. */
  take(state: State, access: Access): boolean {
    if (access.writes) {
      this.write(state, access);
      return true;
    }
    this.read(state, access);
    if (state[access.slot] > undone && !this.holdsGuards(state, access)) return false;
    for (const read of this.plan.reads[access.thread]) {
      if (state[read.slot] < 0 && this.forward(state, read) && !this.holdsGuards(state, read)) return false;
    }
    if (access.writeHalf) this.write(state, access.writeHalf);
    return true;
  }

  private write(state: State, access: Access): void {
    const { event, fragments } = access;
    const bits = this.evaluate(state, access, event.value);
    for (const fragment of fragments) {
      const part = partOf(bits, event, this.plan.fragments[fragment], this.image.bigEndian);
      state[this.memory + fragment] = this.values.idOf(part);
    }
    state[access.slot] = done;
  }

  private read(state: State, { slot, event, fragments, stores }: Access): void {
    if (fragments.length === 1 && (stores[0] < 0 || state[stores[0]] !== undone)) {
      state[slot] = firstResult + state[this.memory + fragments[0]];
      return;
    }
    let bits = 0n;
    let lacking = 0n;
    for (const [part, fragment] of fragments.entries()) {
      if (stores[part] >= 0 && state[stores[part]] === undone) lacking |= 1n << BigInt(part);
      else {
        const held = this.values.bitsOf(state[this.memory + fragment]);
        bits = overlaid(bits, event, held, this.plan.fragments[fragment], this.image.bigEndian);
      }
    }
    state[slot] =
      lacking === 0n
        ? firstResult + this.values.idOf(bits)
        : ~this.values.idOf(bits | (lacking << BigInt(8 * event.size)));
  }

  /** Gives a bound read its result, if the values of its stores are known. */
  private forward(state: State, { slot, event, fragments, stores }: Access): boolean {
    const { bigEndian } = this.image;
    const held = this.values.bitsOf(~state[slot]);
    let bits = held & maskOf(8 * event.size);
    for (const [part, fragment] of fragments.entries()) {
      const store = (held >> BigInt(8 * event.size + part)) & 1n ? this.plan.accesses[stores[part]] : undefined;
      if (!store) continue;
      if (store.inputs.some((input) => state[input] <= undone)) return false;
      const place = this.plan.fragments[fragment];
      const stored = partOf(this.evaluate(state, store, store.event.value), store.event, place, bigEndian);
      bits = overlaid(bits, event, stored, place, bigEndian);
    }
    state[slot] = firstResult + this.values.idOf(bits);
    return true;
  }

  private holdsGuards(state: State, read: Access): boolean {
    for (const { condition, reads } of read.guards) {
      let isKnown = true;
      for (const other of reads) isKnown &&= state[read.base + other] >= firstResult;
      if (isKnown && this.evaluate(state, read, condition) === 0n) return false;
    }
    return true;
  }

  /** Drops the results that nothing observes or still needs, so that more states are equal. */
  forgetDeadResults(state: State, thread: number): void {
    for (const { slot, isObserved, neededBy } of this.plan.reads[thread]) {
      if (isObserved || state[slot] < firstResult) continue;
      let isDead = true;
      for (const user of neededBy) isDead &&= state[user] > undone;
      if (isDead) state[slot] = done;
    }
  }
}

const noState = new Int32Array(0);
