/**
 * The steps of the global-order machine: accesses take effect one at a time on one memory.
 *
 * A state has a slot for each event and then one for each fragment of memory. An event's slot is `undone`, `done`,
 * `firstResult` plus the number of a read's result, or negative for a read that is bound to a store whose value is
 * not known yet. The complement then numbers the bytes that it has, and the fragments that it lacks.
 */
import { overlaid, partOf } from "../../program/fragments.js";
import type { Image } from "../../program/image.js";
import type { State } from "../../program/machine.js";
import { evaluate, maskOf, type Value } from "../../values/value.js";
import { ValueTable } from "../../values/value-table.js";
import type { Access, GlobalPlan } from "./plan.js";

export const undone = 0;
export const done = 1;
const firstResult = 2;

export class GlobalSteps {
  readonly width: number;
  /** The slot of the first fragment. */
  readonly memory: number;
  readonly values = new ValueTable();
  /** The number of each write's value, where that is a constant in one fragment and has been stored. */
  private readonly constants: (number | undefined)[];
  private state: State;
  private base = 0;
  /** V8 makes an arrow in a field in old space, where it would keep a whole exploration alive. */
  private readonly resultOfRead = this.resultOfOwn.bind(this);

  constructor(
    readonly plan: GlobalPlan,
    readonly image: Image,
  ) {
    this.memory = plan.accesses.length;
    this.width = this.memory + plan.fragments.length;
    this.constants = new Array(this.memory);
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

  private resultOfOwn(event: number): bigint {
    return this.resultAt(this.state, this.base + event);
  }

  heldIn(state: State, fragment: number): bigint {
    return this.values.bitsOf(state[this.memory + fragment]);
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

  isLocked(state: State, access: Access): boolean {
    const locks = access.blockedBy;
    for (let i = 0; i < locks.length; i++) {
      const { read, store, until } = locks[i];
      if (state[read] !== undone && state[until] === undone && (store < 0 || state[store] !== undone)) return true;
    }
    return false;
  }

  isEnabled(state: State, access: Access): boolean {
    return state[access.slot] === undone && this.awaited(state, access) < 0 && !this.isLocked(state, access);
  }

  /** Takes a step in place. False means that a guard fails: the run does not take these paths. */
  take(state: State, access: Access): boolean {
    if (access.writes) {
      this.write(state, access);
      return true;
    }
    this.read(state, access);
    if (state[access.slot] > undone && !this.holdsGuards(state, access)) return false;
    const reads = this.plan.reads[access.thread];
    for (let i = 0; i < reads.length; i++) {
      const read = reads[i];
      if (state[read.slot] < 0 && this.forward(state, read) && !this.holdsGuards(state, read)) return false;
    }
    if (access.writeHalf) this.write(state, access.writeHalf);
    return true;
  }

  private write(state: State, access: Access): void {
    const { slot, event, fragments } = access;
    const known = this.constants[slot];
    if (known !== undefined) state[this.memory + fragments[0]] = known;
    else {
      const bits = this.evaluate(state, access, event.value);
      for (let i = 0; i < fragments.length; i++) {
        const part = partOf(bits, event, this.plan.fragments[fragments[i]], this.image.bigEndian);
        state[this.memory + fragments[i]] = this.values.idOf(part);
      }
      if (fragments.length === 1 && event.value.bits !== undefined)
        this.constants[slot] = state[this.memory + fragments[0]];
    }
    state[slot] = done;
  }

  private read(state: State, access: Access): void {
    const { fragments, stores } = access;
    const isSimple = fragments.length === 1 && (stores[0] < 0 || state[stores[0]] !== undone);
    if (isSimple) state[access.slot] = firstResult + state[this.memory + fragments[0]];
    else this.readParts(state, access);
  }

  private readParts(state: State, { slot, event, fragments, stores }: Access): void {
    let bits = 0n;
    let lacking = 0n;
    for (let part = 0; part < fragments.length; part++) {
      const fragment = fragments[part];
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
    for (let part = 0; part < fragments.length; part++) {
      const fragment = fragments[part];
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
    for (let i = 0; i < read.guards.length; i++) {
      const { condition, reads } = read.guards[i];
      let isKnown = true;
      for (let j = 0; j < reads.length; j++) isKnown &&= state[read.base + reads[j]] >= firstResult;
      if (isKnown && this.evaluate(state, read, condition) === 0n) return false;
    }
    return true;
  }

  /** Drops the results that nothing observes or still needs, so that more states are equal. */
  forgetDeadResults(state: State, thread: number): void {
    const reads = this.plan.reads[thread];
    for (let i = 0; i < reads.length; i++) {
      const { slot, isObserved, neededBy } = reads[i];
      if (isObserved || state[slot] < firstResult) continue;
      let isDead = true;
      for (let j = 0; j < neededBy.length; j++) isDead &&= state[neededBy[j]] > undone;
      if (isDead) state[slot] = done;
    }
  }
}

const noState = new Int32Array(0);
