/**
 * The steps of the commit-order machine: a history grows one access at a time. A write commits at any position in
 * its location's list, and a read is satisfied from any committed write, however old.
 *
 * A state has two words for each part, then each location's list. The first word is 0 until the part is done. Then
 * it is a write's position, counted from 1, or a read's source: `initial`, or the source's id plus `firstWrite`.
 * The second word numbers the part's value.
 */

import type { Relations } from "../../axiomatic/relations.js";
import { overlaid, partOf } from "../../program/fragments.js";
import type { Image } from "../../program/image.js";
import type { State } from "../../program/machine.js";
import { evaluate } from "../../values/value.js";
import { ValueTable } from "../../values/value-table.js";
import type { CommitOrderModel, History } from "./model.js";
import type { CommitPlan, Location, SubAccess } from "./plan.js";

export const undone = 0;
/** A read with a value but no source yet. */
export const guessed = -1;
const initial = 1;
const firstWrite = 2;

export class CommitSteps {
  readonly values = new ValueTable();
  /** The positions that `narrow` last left open. A read takes the write there; a write goes after it. */
  lowest = 0;
  highest = 0;
  private readonly initialValues: number[];
  /** The number of each part's value, where that is a constant and has been stored. */
  private readonly constants: (number | undefined)[];
  private state: State = noState;
  private thread = 0;
  /** V8 makes an arrow in a field in old space, where it would keep a whole exploration alive. */
  private readonly resultOfRead = this.resultOfOwn.bind(this);

  constructor(
    readonly plan: CommitPlan,
    readonly model: CommitOrderModel,
    readonly image: Image,
  ) {
    this.constants = new Array(plan.parts.length);
    this.initialValues = plan.locations.map(({ address, size }) => this.values.idOf(image.load(address, size)));
  }

  private resultOfOwn(event: number): bigint {
    return this.bitsOf(this.state, this.plan.partsOf[this.thread][event]);
  }

  /** The value that the parts of one access have read or written. */
  bitsOf(state: State, parts: readonly SubAccess[]): bigint {
    if (parts.length === 1) return this.values.bitsOf(state[2 * parts[0].id + 1]);
    let bits = 0n;
    for (const { id, event, fragment } of parts) {
      bits = overlaid(
        bits,
        event,
        this.values.bitsOf(state[2 * id + 1]),
        this.plan.locations[fragment],
        this.image.bigEndian,
      );
    }
    return bits;
  }

  /** The number of the value at a position of a location's list, where 0 is the initial value. */
  valueAt(state: State, fragment: number, position: number): number {
    return position === 0
      ? this.initialValues[fragment]
      : state[2 * state[this.plan.locations[fragment].list + position - 1] + 1];
  }

  lastValue(state: State, fragment: number): number {
    return this.valueAt(state, fragment, state[this.plan.locations[fragment].list - 1]);
  }

  heldIn(state: State, fragment: number): bigint {
    return this.values.bitsOf(this.lastValue(state, fragment));
  }

  sourceOf(state: State, read: SubAccess): SubAccess | undefined {
    return state[2 * read.id] >= firstWrite ? this.plan.parts[state[2 * read.id] - firstWrite] : undefined;
  }

  /** The position of a write, or of a read's source. */
  positionOf(state: State, part: SubAccess): number {
    const word = state[2 * part.id];
    return part.writes ? word : word === initial ? 0 : state[2 * (word - firstWrite)];
  }

  isEnabled(state: State, part: SubAccess): boolean {
    if (state[2 * part.id] > undone) return false;
    const { waits } = part;
    for (let i = 0; i < waits.length; i++) if (state[2 * waits[i]] === undone) return false;
    return !part.isUpdate || state[2 * (part.partner?.id ?? 0)] !== guessed;
  }

  /** Per-location coherence: the thread's done accesses to the location give a lowest and a highest position. */
  narrow(state: State, part: SubAccess): void {
    let lowest = 0;
    let highest = state[this.plan.locations[part.fragment].list - 1];
    const { neighbours } = part;
    for (let i = 0; i < neighbours.length && !this.model.isUnconstrained; i++) {
      const other = neighbours[i];
      if (state[2 * other.id] <= undone) continue;
      const position = this.positionOf(state, other);
      if (other.id < part.id) lowest = Math.max(lowest, position);
      else highest = Math.min(highest, other.writes || part.writes ? position - 1 : position);
    }
    if (part.isUpdate && part.partner && !this.model.isUnconstrained) {
      const source = this.positionOf(state, part.partner);
      lowest = Math.max(lowest, source);
      highest = Math.min(highest, source);
    }
    this.lowest = lowest;
    this.highest = highest;
  }

  /** Whether a position between `lowest` and `highest` is free: nothing comes between an update and its source. */
  isOpen(state: State, part: SubAccess, position: number): boolean {
    const { list } = this.plan.locations[part.fragment];
    if (state[2 * part.id] === guessed && state[2 * part.id + 1] !== this.valueAt(state, part.fragment, position))
      return false;
    if (position === state[list - 1] || this.model.isUnconstrained || !(part.writes || part.partner?.isUpdate))
      return true;
    return !this.plan.parts[state[list + position]].isUpdate;
  }

  /** Takes a step in place. False means that it breaks atomicity or a guard. */
  take(state: State, part: SubAccess, position: number): boolean {
    const location = this.plan.locations[part.fragment];
    const { list } = location;
    if (part.writes) {
      for (let i = state[list - 1]++; i > position; i--) {
        state[list + i] = state[list + i - 1];
        state[2 * state[list + i]] = i + 1;
      }
      state[list + position] = part.id;
      state[2 * part.id] = position + 1;
      state[2 * part.id + 1] = this.constants[part.id] ?? this.stored(state, part);
    } else {
      state[2 * part.id] = position === 0 ? initial : firstWrite + state[list + position - 1];
      state[2 * part.id + 1] = this.valueAt(state, part.fragment, position);
    }
    if (!this.model.isUnconstrained) {
      if (location.exclusives.length > 0 && !this.keepsAtomicity(state, location)) return false;
      if (part.siblings.length > 1 && !this.isSingleCopyAtomic(state, part)) return false;
    }
    return part.guards.length === 0 || this.holdsGuards(state, part);
  }

  private stored(state: State, { id, thread, event, fragment }: SubAccess): number {
    this.state = state;
    this.thread = thread;
    const bits = evaluate(event.value, this.resultOfRead);
    const number = this.values.idOf(partOf(bits, event, this.plan.locations[fragment], this.image.bigEndian));
    if (event.value.bits !== undefined) this.constants[id] = number;
    return number;
  }

  guess(state: State, read: SubAccess, bits: bigint): boolean {
    state[2 * read.id] = guessed;
    state[2 * read.id + 1] = this.values.idOf(bits);
    return this.holdsGuards(state, read);
  }

  private holdsGuards(state: State, read: SubAccess): boolean {
    const partsOf = this.plan.partsOf[read.thread];
    this.state = state;
    this.thread = read.thread;
    for (const { condition, reads } of read.guards) {
      let isKnown = true;
      for (const other of reads) isKnown &&= state[2 * partsOf[other][partsOf[other].length - 1].id] !== undone;
      if (isKnown && evaluate(condition, this.resultOfRead) === 0n) return false;
    }
    return true;
  }

  /** No other thread's write comes between the halves of an exclusive pair. */
  private keepsAtomicity(state: State, { exclusives, list }: Location): boolean {
    for (const write of exclusives) {
      const read = write.partner;
      if (!read || state[2 * write.id] === undone || state[2 * read.id] <= undone) continue;
      for (let i = this.positionOf(state, read); i < state[2 * write.id] - 1; i++) {
        if (this.plan.parts[state[list + i]].thread !== write.thread) return false;
      }
    }
    return true;
  }

  /** Two accesses, one of them a write, are in the same order on every fragment that they share. */
  private isSingleCopyAtomic(state: State, part: SubAccess): boolean {
    const rank = (of: SubAccess): number => 2 * this.positionOf(state, of) + (of.writes ? 0 : 1);
    for (const other of this.plan.locations[part.fragment].parts) {
      if (other === part || state[2 * other.id] <= undone || !(part.writes || other.writes)) continue;
      const isBefore = rank(part) < rank(other);
      for (const theirs of other.siblings) {
        const mine =
          theirs !== other &&
          state[2 * theirs.id] > undone &&
          part.siblings.find(({ fragment }) => fragment === theirs.fragment);
        if (mine && state[2 * mine.id] > undone && rank(mine) < rank(theirs) !== isBefore) return false;
      }
    }
    return true;
  }

  history(state: State, relations: Relations): History {
    const rf = relations.empty();
    const co = relations.empty();
    const fr = relations.empty();
    const { parts, locations } = this.plan;
    for (let id = 0; id < parts.length; id++) {
      if (state[2 * id] <= undone) continue;
      const part = parts[id];
      const { list } = locations[part.fragment];
      const source = part.writes ? undefined : this.sourceOf(state, part);
      if (source) relations.add(rf, source.node, part.node);
      for (let i = this.positionOf(state, part); i < state[list - 1]; i++) {
        const later = parts[state[list + i]].node;
        if (later !== part.node) relations.add(part.writes ? co : fr, part.node, later);
      }
    }
    return { rf, co, fr };
  }
}

const noState = new Int32Array(0);

/** A step is a part and a position. */
const mostParts = 1 << 16;
export const stepOf = (part: SubAccess, position: number): number => part.id + mostParts * position;
export const partIdOf = (step: number): number => step % mostParts;
export const positionIn = (step: number): number => Math.floor(step / mostParts);
