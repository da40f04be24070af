/** Where a running function keeps its locals and its operand stack, and how functions are entered and left. */

import type { Thread } from "../../semantics/program/thread.js";
import { bitsOfScalar, type Routine } from "../../semantics/runtime/routine.js";
import { concat, resize } from "../../semantics/values/integer.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { InputError, notModelled } from "../../syntax/diagnostic.js";

/** Widths in bits. */
export interface FunctionType {
  readonly parameters: readonly number[];
  readonly results: readonly number[];
}

export function widthsOf(types: string): number[] {
  return (types.match(/[^\s,()]+/g) ?? []).map((type) => {
    if (!/^[if](32|64)$/.test(type)) throw notModelled(`the type ${type}`);
    return Number(type.slice(1));
  });
}

export function functionTypeOf(text: string): FunctionType {
  const [, parameters, results] = /\(([^()]*)\)\s*->\s*\(([^()]*)\)/.exec(text) ?? [];
  if (parameters === undefined) throw new InputError(undefined, "expected a type such as (i32) -> ()");
  return { parameters: widthsOf(parameters), results: widthsOf(results) };
}

/** The globals that llc uses. Each thread has its own. */
export const globalRegisters: Readonly<Record<string, number>> = { __stack_pointer: 0, __tls_base: 1 };

const frameRegisters = 1 << 14;
/** A slot is a register's number within its function's frame. */
const callSiteSlot = 2;

function checked(slot: number): number {
  if (slot >= frameRegisters) throw notModelled("a function with so many locals or operands");
  return slot;
}

export const localSlot = (index: number): number => checked(3 + 2 * index);
export const stackSlot = (height: number): number => checked(4 + 2 * height);

export const getSlot = (thread: Thread, slot: number): Value => thread.get(thread.depth * frameRegisters + slot);
export const setSlot = (thread: Thread, slot: number, value: Value): void =>
  thread.set(thread.depth * frameRegisters + slot, value);

export function setParameters(thread: Thread, values: readonly Value[]): void {
  for (const [index, value] of values.entries()) setSlot(thread, localSlot(index), value);
}

export function callFunction(thread: Thread, entry: number, values: readonly Value[]): void {
  const site = constant(32, thread.pc);
  thread.call(entry);
  setSlot(thread, callSiteSlot, site);
  setParameters(thread, values);
}

/** Leaves a function, and gives the index of the call that entered it. */
export function returnFromFunction(thread: Thread, result: Value | undefined): number {
  if (thread.depth === 0) thread.exit(result);
  const site = Number(getSlot(thread, callSiteSlot).bits);
  thread.returnTo(site + 1);
  return site;
}

/** An `i128` is passed as two halves, and returned through a pointer that comes first. */
export function callRoutine(thread: Thread, routine: Routine, values: readonly Value[], type: FunctionType): Value[] {
  const rest = [...values];
  const next = (): Value => {
    const value = rest.shift();
    if (!value) throw new InputError(undefined, "this call passes too few arguments");
    return value;
  };
  const destination = routine.result === "i128" ? next() : undefined;
  const operands = routine.parameters.map((scalar) => {
    const low = next();
    return scalar === "i128" ? concat(next(), low) : resize(low, bitsOfScalar(scalar, 32));
  });
  const result = routine.run(thread, operands);
  if (destination && result) thread.write(destination, result);
  return type.results.map((bits) => (result ? resize(result, bits) : constant(bits, 0)));
}
