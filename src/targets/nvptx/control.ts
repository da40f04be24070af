/** Branches, calls and returns. A call copies its arguments to the callee's parameters, and a return copies back. */
import { instructionAt } from "../../semantics/program/image.js";
import type { Thread } from "../../semantics/program/thread.js";
import { arithmeticHelper } from "../../semantics/runtime/arithmetic.js";
import { bitsOfScalar } from "../../semantics/runtime/routine.js";
import { resize, sub } from "../../semantics/values/integer.js";
import { constant, garbage, type Value } from "../../semantics/values/value.js";
import { quoted, splitOperands } from "../../syntax/assembly/statements.js";
import { InputError, notModelled } from "../../syntax/diagnostic.js";
import { addressIn } from "../loader/control.js";
import { expected, nothing, type Run } from "../loader/decoder.js";
import { callSite, type Frame, getSlot, type Slot, setSlot, stackPointer } from "./frames.js";
import { type Decoders, type PtxLine, valueOfSlot } from "./operands.js";

export interface PtxFunction {
  readonly entry: number;
  readonly parameters: readonly Slot[];
  readonly results: readonly Slot[];
  readonly frame: Frame;
}

/** What a call and a return need to know of the program. */
export interface Callees {
  /** The function that is being decoded. */
  readonly own: PtxFunction;
  readonly named: (name: string) => PtxFunction | undefined;
  readonly at: (entry: number) => PtxFunction | undefined;
  /** Where each call that has been decoded wants its results. */
  readonly receivers: Map<number, readonly Slot[]>;
}

export function setParameters(thread: Thread, { parameters }: PtxFunction, values: readonly Value[], top: Value): void {
  setSlot(thread, stackPointer, top);
  for (const [i, { index, bits }] of parameters.entries())
    setSlot(thread, index, resize(values[i] ?? garbage(bits), bits));
}

function slotsIn(line: PtxLine, list: string): Slot[] {
  return splitOperands(list.slice(1, -1)).map((name) => {
    const slot = line.names.find(name);
    return slot?.kind === "param" || slot?.kind === "reg" ? slot : expected("a parameter or a register", name);
  });
}

function receive(thread: Thread, slots: readonly Slot[], values: readonly (Value | undefined)[]): void {
  for (const [i, { index, bits }] of slots.entries()) setSlot(thread, index, resize(values[i] ?? garbage(bits), bits));
}

function call(line: PtxLine, { own, named, at, receivers }: Callees): Run {
  line.take("uni");
  const first = line.operand(0)[0] === "(" ? 1 : 0;
  const results = first ? slotsIn(line, line.operand(0)) : [];
  const name = line.operand(first);
  const operands = line.count > first + 1 ? slotsIn(line, line.operand(first + 1)) : [];
  const pointer = line.names.find(name)?.kind === "reg" ? line.sourceOf(name, 64) : undefined;
  // The prototype.
  if (pointer) line.operand(line.count - 1);
  const direct = pointer ? undefined : named(name);
  if (!pointer && !direct) {
    const routine = arithmeticHelper(name);
    if (!routine) throw notModelled(`a call of ${quoted(name)} on a GPU`);
    if (operands.length !== routine.parameters.length)
      throw new InputError(undefined, `${name} takes ${routine.parameters.length} arguments`);
    return (thread) => {
      const values = routine.parameters.map((type, i) =>
        resize(valueOfSlot(thread, operands[i]), bitsOfScalar(type, 64)),
      );
      receive(thread, results, [routine.run(thread, values)]);
    };
  }
  return (thread) => {
    const callee =
      (pointer ? at(instructionAt(addressIn(thread, pointer(thread)))) : direct) ??
      thread.trap("it calls something that is no function");
    const values = operands.map((slot) => valueOfSlot(thread, slot));
    const [site, top] = [thread.pc, sub(getSlot(thread, stackPointer), constant(64, own.frame.localBytes))];
    receivers.set(site, results);
    thread.call(callee.entry);
    setSlot(thread, callSite, constant(32, site));
    setParameters(thread, callee, values, top);
  };
}

export function leave({ own, receivers }: Callees): Run {
  return (thread) => {
    const values = own.results.map((slot) => valueOfSlot(thread, slot));
    if (thread.depth === 0) return thread.finish(values[0]);
    const site = Number(getSlot(thread, callSite).bits);
    thread.returnTo(site + 1);
    return receive(thread, receivers.get(site) ?? [], values);
  };
}

export const control: Decoders = {
  bra(line) {
    line.take("uni");
    const label = line.names.find(line.operand(0));
    if (label?.kind !== "label") return expected("a label of this function", line.operand(0));
    return (thread) => thread.jump(label.instruction);
  },
  exit: () => (thread) => thread.finish(),
  trap: () => (thread) => thread.trap("trap is reached"),
  nanosleep: (line) => line.source(0) && nothing,
};

export const callsIn = (callees: Callees): Decoders => ({
  call: (line) => call(line, callees),
  ret(line) {
    line.take("uni");
    return leave(callees);
  },
});
