/** Register allocation: a virtual register keeps one register for its whole life, or lives in a stack slot. */
import { notModelled } from "../../syntax/diagnostic.js";
import { makeStep } from "./builder.js";
import { type FramePlace, type Step, Virtual } from "./steps.js";

export interface Allocation {
  readonly steps: readonly Step[];
  /** A mask of the registers that the steps write. */
  readonly written: number;
  readonly spillSize: number;
}

/**
 * Step `i` reads at position `2i` and writes at `2i + 1`. A template may write before it has read everything,
 * so what it writes lives from `2i`, unless the register is fixed.
 */
function findLifetimes(steps: readonly Step[]): Virtual[] {
  const virtuals: Virtual[] = [];
  const labels = new Map<string, number>();
  const loops: [head: number, end: number][] = [];
  const touch = (virtual: Virtual, from: number, to: number): void => {
    if (virtual.start < 0) {
      virtual.start = from;
      virtuals.push(virtual);
    }
    virtual.end = Math.max(virtual.end, to);
  };
  for (let i = 0; i < steps.length; i++) {
    const { kind, template, reads, writes, label } = steps[i];
    for (const virtual of reads) touch(virtual, 0, template?.lines.length ? 2 * i + 1 : 2 * i);
    for (const virtual of writes) touch(virtual, template ? 2 * i : 2 * i + 1, 2 * i + 1);
    if (label === undefined) continue;
    const head = labels.get(label);
    if (kind === "label") labels.set(label, 2 * i);
    else if (head !== undefined) loops.push([head, 2 * i + 1]);
  }
  for (const [head, end] of loops.sort((a, b) => a[0] - b[0])) {
    for (const virtual of virtuals) if (virtual.start < head && virtual.end > head) touch(virtual, 0, end);
  }
  return virtuals;
}

/** Gives registers to as many as it can, the shortest-lived and most constrained first, and returns the rest. */
function assign(steps: readonly Step[], virtuals: readonly Virtual[], usable: number): Virtual[] {
  const busy: number[] = [];
  for (const { clobbers } of steps) busy.push(0, clobbers);
  const occupy = ({ start, end, register }: Virtual): void => {
    for (let at = start; at <= end; at++) busy[at] |= 1 << register;
  };
  const homeless: Virtual[] = [];
  const place = (virtual: Virtual): void => {
    let free = usable & virtual.allowed;
    for (let at = virtual.start; at <= virtual.end; at++) free &= ~busy[at];
    const wanted = virtual.hint?.register ?? -1;
    virtual.register = wanted >= 0 && free & (1 << wanted) ? wanted : 31 - Math.clz32(free & -free);
    if (free === 0) homeless.push(virtual);
    else occupy(virtual);
  };
  for (const virtual of virtuals) if (virtual.isFixed) occupy(virtual);
  for (const virtual of virtuals) if (virtual.slot && virtual.allowed !== -1) place(virtual);
  for (const virtual of virtuals) if (virtual.slot && virtual.allowed === -1) place(virtual);
  for (const virtual of virtuals) if (!virtual.slot && !virtual.isFixed) place(virtual);
  return homeless;
}

/** Replaces each use of a spilled register by a new one that lives only round that step. */
function rewrite(steps: readonly Step[], slots: ReadonlyMap<Virtual, FramePlace>): Step[] {
  return steps.flatMap((step) => {
    const { kind, origin, reads, writes } = step;
    const standIns = new Map<unknown, Virtual>();
    for (const virtual of [...reads, ...writes].filter((each) => slots.has(each))) {
      const standIn = Object.assign(new Virtual(virtual.bits), { slot: slots.get(virtual), allowed: virtual.allowed });
      if (kind === "copy") standIn.hint = virtual === reads[0] ? writes[0] : reads[0];
      standIns.set(virtual, standIn);
    }
    if (standIns.size === 0) return [step];
    const replaced = <T>(each: T): T | Virtual => standIns.get(each) ?? each;
    const moves = (how: "restore" | "save", virtuals: readonly Virtual[]): Step[] =>
      [...new Set(virtuals)].flatMap((virtual) => {
        const [slot, used] = [slots.get(virtual), [replaced(virtual)]];
        if (!slot) return [];
        return [makeStep(how, origin, { fillings: [slot], ...(how === "save" ? { reads: used } : { writes: used }) })];
      });
    const fields = { reads: reads.map(replaced), writes: writes.map(replaced), fillings: step.fillings.map(replaced) };
    return [...moves("restore", reads), { ...step, ...fields }, ...moves("save", writes)];
  });
}

export function allocateRegisters(first: readonly Step[], usable: number, slotSize: number): Allocation {
  let spillSize = 0;
  for (let steps = first; ; ) {
    const virtuals = findLifetimes(steps);
    const homeless = assign(steps, virtuals, usable);
    if (homeless.length === 0) {
      let written = 0;
      for (const { register } of virtuals) written |= 1 << register;
      for (const { clobbers } of steps) written |= clobbers;
      return { steps, written, spillSize };
    }
    if (homeless.some(({ slot }) => slot)) throw notModelled("a sequence that needs more registers than there are");
    const slots = new Map<Virtual, FramePlace>();
    for (const virtual of homeless) {
      slots.set(virtual, { kind: "frame", area: "spill", offset: spillSize });
      spillSize += slotSize;
    }
    for (const virtual of virtuals) {
      virtual.start = virtual.end = -1;
      if (!virtual.isFixed) virtual.register = -1;
    }
    steps = rewrite(steps, slots);
  }
}
