/** Calling conventions as tables: how a thread enters a function, and how a modelled routine is called. */
import { Plan, stackTop, threadPointer } from "../../semantics/program/image.js";
import type { Thread } from "../../semantics/program/thread.js";
import { bitsOfScalar, type Routine, type Scalar } from "../../semantics/runtime/routine.js";
import { extract, resize, sext, trunc, zext } from "../../semantics/values/integer.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { notModelled } from "../../syntax/diagnostic.js";
import { alignUp } from "../../syntax/layout.js";
import { joined, load, partAt, plus, store } from "./access.js";
import { addressIn, returnTo } from "./control.js";

export interface FloatPassing {
  /** The floating-point argument with this number, or nothing if it is passed as an integer. */
  readonly argument: (thread: Thread, index: number, bits: number) => Value | undefined;
  /** Sets a result, and says whether the integer registers need not have it. */
  readonly result: (thread: Thread, value: Value) => boolean;
  /** POWER: such an argument uses up an integer register too. */
  readonly skipsInteger?: boolean;
  /** Whether it tells from the registers which float ABI the caller follows. */
  readonly isDetected?: boolean;
}

export interface CallingConvention {
  readonly wordBits: number;
  readonly arguments: readonly number[];
  /** The second holds the rest of a result of two words. */
  readonly results: readonly [number, number];
  /** Whether an argument of two words starts at an even register. */
  readonly alignsPairs?: boolean;
  /** 64-bit Windows: a value of two words goes by way of memory, which is not modelled. */
  readonly passesPairsInMemory?: boolean;
  /** s390x: such an argument is the address of a copy, and such a result goes where a first, hidden one points. */
  readonly passesPairsByReference?: boolean;
  /** Whether a 32-bit result is sign-extended to a word. */
  readonly signExtends?: boolean;
  readonly floats?: FloatPassing;
  /** Where the library takes an `fp128`, if that is modelled: as `floats` says, or as an integer. */
  readonly quads?: "float" | "integer";
  readonly stackPointer: number;
  /** From the caller's stack pointer to the first argument on the stack. */
  readonly stackArguments?: number;
  /** Where the return address is. Without one it is pushed. */
  readonly link?: number;
  readonly threadPointer: number;
  readonly callerSaved: readonly number[];
  /** A register that a function may declare to the linker as changed, so that its callers restore it. */
  readonly linkerSaved?: number;
  /** Sets whatever else a function expects, given its address and that of the global offset table. */
  readonly prepare?: (thread: Thread, entry: number, table: number) => void;
}

export const range = (first: number, last: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, i) => first + i);

/** Floats in the low bits of registers of `registerBits` bits. The first register has the result too. */
export function floatsIn(registers: readonly number[], registerBits: number): FloatPassing {
  return {
    argument: (thread, index, bits) => trunc(thread.get(registers[index]), bits),
    result: (thread, value) => {
      thread.set(registers[0], zext(value, registerBits));
      return true;
    },
  };
}

/** Sets up a new thread as if its function were called with these words. */
export function enterFunction(thread: Thread, convention: CallingConvention, values: readonly Value[]): void {
  const { wordBits, link } = convention;
  const wordBytes = wordBits / 8;
  let top = constant(wordBits, stackTop(thread.index));
  for (const [i, value] of values.entries()) {
    const stacked = i - convention.arguments.length;
    if (stacked < 0) thread.set(convention.arguments[i], resize(value, wordBits));
    else store(thread, plus(top, (convention.stackArguments ?? 0) + stacked * wordBytes), resize(value, wordBits));
  }
  if (link === undefined) {
    top = plus(top, -wordBytes);
    store(thread, top, constant(wordBits, Plan.exit));
  } else thread.set(link, constant(wordBits, Plan.exit));
  thread.set(convention.stackPointer, top);
  thread.set(convention.threadPointer, constant(wordBits, threadPointer(thread.index)));
}

const isByReference = ({ passesPairsByReference, wordBits }: CallingConvention, scalar: Scalar | undefined): boolean =>
  passesPairsByReference === true && scalar !== undefined && bitsOfScalar(scalar, wordBits) > wordBits;

function isFloat({ quads }: CallingConvention, scalar: Scalar): boolean {
  if (scalar === "f128" && !quads) throw notModelled("a call with an fp128 under this calling convention");
  return scalar === "f128" ? quads === "float" : scalar[0] === "f";
}

export function argumentsOf(
  thread: Thread,
  convention: CallingConvention,
  { parameters, result }: Pick<Routine, "parameters" | "result">,
  pushed: number,
): Value[] {
  const { wordBits, floats } = convention;
  let words = isByReference(convention, result) ? 1 : 0;
  let floatCount = 0;
  const nextWord = (): Value => {
    const stacked = words++ - convention.arguments.length;
    if (stacked < 0) return thread.get(convention.arguments[words - 1]);
    const offset = pushed + (convention.stackArguments ?? 0) + (stacked * wordBits) / 8;
    return load(thread, plus(thread.get(convention.stackPointer), offset), wordBits / 8);
  };
  return parameters.map((scalar) => {
    const bits = bitsOfScalar(scalar, wordBits);
    const float = isFloat(convention, scalar) ? floats?.argument(thread, floatCount++, bits) : undefined;
    if (float) {
      if (floats?.skipsInteger) words++;
      return float;
    }
    if (bits <= wordBits) return extract(nextWord(), 0, bits);
    if (convention.passesPairsByReference) return load(thread, nextWord(), bits / 8);
    if (convention.alignsPairs) words = alignUp(words, 2);
    let value = nextWord();
    while (value.width < bits) value = joined(thread, value, nextWord());
    return value;
  });
}

function setResult(thread: Thread, convention: CallingConvention, scalar: Scalar, value: Value): void {
  const { wordBits, results } = convention;
  if (isFloat(convention, scalar) && convention.floats?.result(thread, value)) return;
  if (value.width > wordBits) {
    for (const [i, register] of results.entries())
      thread.set(register, partAt(thread, value, (i * wordBits) / 8, wordBits / 8));
  } else thread.set(results[0], (convention.signExtends && value.width === 32 ? sext : zext)(value, wordBits));
}

/** Runs a routine in place of a call or a tail call. The registers that a callee may change hold garbage after it. */
export function callRoutine(
  thread: Thread,
  convention: CallingConvention,
  routine: Routine,
  isTailCall: boolean,
): void {
  const { link, stackPointer, wordBits } = convention;
  const isPair = (scalar?: Scalar): boolean => scalar !== undefined && bitsOfScalar(scalar, wordBits) > wordBits;
  if (convention.passesPairsInMemory && [routine.result, ...routine.parameters].some(isPair))
    throw notModelled("a call with a 128-bit value under this calling convention");
  const pushed = isTailCall && link === undefined ? wordBits / 8 : 0;
  const result = routine.run(thread, argumentsOf(thread, convention, routine, pushed));
  const isStored = result && isByReference(convention, routine.result);
  if (isStored) store(thread, thread.get(convention.arguments[0]), result);
  for (const register of convention.callerSaved) thread.set(register, thread.executable.initialRegister(register));
  if (result && routine.result && !isStored) setResult(thread, convention, routine.result, result);
  if (!isTailCall) {
    if (link !== undefined) thread.set(link, thread.executable.initialRegister(link));
    return;
  }
  const address = link === undefined ? load(thread, thread.get(stackPointer), pushed) : thread.get(link);
  if (pushed) thread.set(stackPointer, plus(thread.get(stackPointer), pushed));
  returnTo(thread, addressIn(thread, address), convention.results[0]);
}
