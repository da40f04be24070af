/** Runs a bare sequence of instructions as if it were a function, with its operands in registers that the user names. */

import type { Executable } from "../../semantics/program/executable.js";
import { codeAddress } from "../../semantics/program/image.js";
import type { Thread } from "../../semantics/program/thread.js";
import type { Scalar } from "../../semantics/runtime/routine.js";
import { concat, eq, extract, insert, trunc, xor } from "../../semantics/values/integer.js";
import { constant, type Value } from "../../semantics/values/value.js";
import type { SourceText } from "../../syntax/diagnostic.js";
import type {
  Addends,
  Holder,
  KeptRegister,
  NamedRegister,
  RegisterFile,
  SequenceRegisters,
} from "../contract/registers.js";
import type { AssemblyText, Hardware } from "../contract/target.js";
import { plus, store } from "./access.js";
import type { Architecture } from "./architecture.js";
import { argumentsOf, type CallingConvention, callRoutine, range } from "./convention.js";
import { processorOf, type Run } from "./decoder.js";

export const numberedNames = (prefix: string, first: number, last: number): string[] =>
  range(first, last).map((number) => prefix + number);

/** A register whose name is a prefix and its index among `count` that start at `first`. */
export function scratchOnly(name: string, prefix: string, first: number, count: number): NamedRegister | undefined {
  const index = numberedNames(prefix, 0, count - 1).indexOf(name);
  return index < 0 ? undefined : { number: first + index, bits: 0 };
}

export function keptRegisters({ names, find }: RegisterFile, convention: CallingConvention): KeptRegister[] {
  const { callerSaved, linkerSaved, link, stackPointer, wordBits } = convention;
  return names.flatMap((name) => {
    const { number = -1, bits } = find(name) ?? {};
    const popped = number === stackPointer && link === undefined ? wordBits / 8 : 0;
    return [...callerSaved, link, linkerSaved].includes(number)
      ? []
      : { name, number, popped, isWide: bits !== wordBits };
  });
}

const endLabel = "fenceline_end";

/** The two instructions after the sequence are replaced once it is loaded. */
export const asFunction = (sequence: SourceText, name: string): AssemblyText => ({
  ...sequence,
  ending: `.globl ${endLabel}\n${endLabel}: nop\n.globl ${name}\n${name}: nop\n`,
});

/** Registers of no architecture: the depth of calls at the start, the caller's registers, and the sequence's first ones. */
const [depthAtStart, callers, atStart] = [255, 256, 512];

/** Calls the sequence, so that it may end with a return or just end. */
function callSequence(thread: Thread, { link, stackPointer, wordBits }: CallingConvention, end: number): void {
  const address = constant(wordBits, codeAddress(end));
  if (link === undefined) {
    thread.set(stackPointer, plus(thread.get(stackPointer), -wordBits / 8));
    store(thread, thread.get(stackPointer), address);
  } else thread.set(link, address);
  thread.set(depthAtStart, constant(32, thread.depth));
  thread.call(0);
}

/** Far enough that a sequence which forgets it misses the location, and so aligned that the base is as the sum is. */
const indexValue = 0x1_2340;

/** Leaves in the base what makes the address with its addends. The index's bits above its name stay garbage. */
function splitAddress(thread: Thread, base: NamedRegister, { index, scale, displacement }: Addends): void {
  if (index) thread.set(index.number, insert(thread.get(index.number), constant(index.bits, indexValue), 0));
  thread.set(base.number, plus(thread.get(base.number), -displacement - (index ? scale * indexValue : 0)));
}

/** Makes the function `name` of `asFunction` run the sequence, which is the first code of the executable. */
export function withSequence(
  executable: Executable,
  name: string,
  { arguments: holders, addends, result, changed }: SequenceRegisters,
  hardware: Hardware,
  architecture: Architecture,
): Executable {
  const processor = processorOf(hardware);
  const convention = architecture.convention(processor, "");
  const { wordBits, stackPointer, threadPointer, link } = convention;
  const file = architecture.registers?.(processor);
  const watched = (file?.names ?? []).map((text) => ({ text, number: file?.find(text)?.number ?? 0 }));
  const scalarOf = (holder: Holder): Scalar => (holder.length === 1 ? "word" : wordBits === 32 ? "i64" : "i128");
  const [entry, end] = [name, endLabel].map((label) => executable.labels.get(label) ?? -1);

  const enter: Run = (thread) => {
    for (const { number } of watched) thread.set(callers + number, thread.get(number));
    const values = argumentsOf(
      thread,
      convention,
      { parameters: holders.map(scalarOf), result: result && scalarOf(result) },
      link === undefined ? wordBits / 8 : 0,
    );
    for (const { number } of watched) {
      const garbage = executable.initialRegister(number);
      if (number !== stackPointer && number !== threadPointer)
        thread.set(number, xor(garbage, constant(garbage.width, number)));
    }
    callSequence(thread, convention, end);
    for (const [i, holder] of holders.entries()) {
      for (const [half, { number }] of holder.toReversed().entries())
        thread.set(number, insert(thread.get(number), extract(values[i], half * wordBits, wordBits), 0));
    }
    if (addends) splitAddress(thread, holders[0][0], addends);
    for (const { number } of watched) thread.set(atStart + number, thread.get(number));
  };

  const leave: Run = (thread) => {
    const hasReturned = BigInt(thread.depth) === thread.get(depthAtStart).bits;
    if (!hasReturned) thread.returnTo(end);
    for (const { text, number } of watched) {
      const pops = number === stackPointer && hasReturned && link === undefined;
      const before = thread.get(atStart + number);
      const isKept = eq(thread.get(number), pops ? plus(before, wordBits / 8) : before);
      if (!changed.some((register) => register.number === number) && !thread.decide(isKept))
        thread.trap(`the sequence clobbers ${text}, which is neither its result nor scratch`);
    }
    const words = result?.map(({ number }): Value => trunc(thread.get(number), wordBits)) ?? [];
    const value = words.length === 2 ? concat(words[0], words[1]) : words[0];
    for (const { number } of watched) thread.set(number, thread.get(callers + number));
    callRoutine(thread, convention, { parameters: [], result: result && scalarOf(result), run: () => value }, true);
  };

  const code = [...executable.code];
  code[entry] = { ...code[entry], run: enter, span: undefined, text: () => "start of the sequence" };
  code[end] = { ...code[end], run: leave, span: undefined, text: () => "end of the sequence" };
  return { ...executable, code };
}
