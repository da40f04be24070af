/** Passes arguments and results by a C calling convention that is described as data. */
import { notModelled } from "../../syntax/diagnostic.js";
import { alignUp } from "../../syntax/layout.js";
import { binary, resize, widthOf } from "./arithmetic.js";
import type { Builder } from "./builder.js";
import { addressText, type FramePlace, type Passed, type Scalar, type Signature, Virtual } from "./steps.js";

export interface Convention {
  readonly arguments: readonly string[];
  readonly results: readonly string[];
  /**
   * For one list of arguments or results, gives each in turn the registers that the allocator does not manage, such as
   * a floating-point one, or nothing. The primitives `toForeign` and `fromForeign` move values there and back.
   */
  readonly foreign: (
    isResult: boolean,
    isLibrary?: boolean,
  ) => (isFloat: boolean, bits: number) => readonly string[] | undefined;
  /** A value of two words starts in an even register. */
  readonly alignsPairs?: boolean;
  /** On the stack it is aligned to just one word. */
  readonly packsStack?: boolean;
  /** A value of two words may be partly in registers and partly on the stack. */
  readonly splitsPairs?: boolean;
  /** The bytes at the stack pointer that are the callee's to use, before the arguments. */
  readonly linkage?: number;
  /** Every argument has room on the stack and uses up an integer register, wherever it goes. */
  readonly shadows?: boolean;
  /** An argument uses up an integer register wherever it goes, but has room on the stack only if it goes there. */
  readonly skipsIntegers?: boolean;
  /** The width to which `signext` and `zeroext` extend. */
  readonly extendsTo: number;
}

/** Gives floats the numbered registers `first` to `last`. */
export function floatRegisters(
  name: (index: number, bits: number) => string,
  first: number,
  last: number,
): Convention["foreign"] {
  return () => {
    let next = first;
    return (isFloat, bits) => (isFloat && next <= last ? [name(next++, bits)] : undefined);
  };
}

/** Foreign registers, or a register or a stack offset for each word. */
type Location = { readonly foreign: readonly string[] } | { readonly words: readonly (string | number)[] };

function locate(
  b: Builder,
  convention: Convention,
  list: readonly Passed[],
  isResult: boolean,
  isLibrary = false,
): [Location[], number] {
  const wordSize = b.generator.wordBits / 8;
  const registers = isResult ? convention.results : convention.arguments;
  const foreignFor = convention.foreign(isResult, isLibrary);
  const linkage = convention.linkage ?? 0;
  let next = 0;
  let stack = linkage + (convention.shadows ? registers.length * wordSize : 0);
  const locations = list.map(({ type }): Location => {
    const bits = widthOf(b, type);
    const count = b.wordsIn(bits);
    const foreign = foreignFor(type.kind === "float" && bits <= b.context.hardware.floatBits, bits);
    if (foreign && (isResult || !(convention.shadows || convention.skipsIntegers))) return { foreign };
    if (count > 2) throw notModelled(`passing an i${bits} on ${b.context.hardware.target.name} in a built-in lowering`);
    if (count === 2 && convention.alignsPairs) next = alignUp(next, 2);
    const fits = convention.splitsPairs || next + count <= registers.length;
    if (count === 2 && (!fits || next >= registers.length) && !convention.packsStack)
      stack = alignUp(stack, 2 * wordSize);
    const words = Array.from({ length: count }, () => {
      if (fits && next < registers.length) return registers[next++];
      if (isResult) throw notModelled("a result that is too large for registers in a built-in lowering");
      stack += wordSize;
      return stack - wordSize;
    });
    return foreign ? { foreign } : { words: b.context.hardware.layout.bigEndian ? words.reverse() : words };
  });
  return [locations, stack];
}

const garbageBits = 0xa5c3_e196_d2b4_7987n;

/** The value as the callee sees it: extended as the signature says, and with garbage above that if it is asked for. */
export function asPassed(
  b: Builder,
  value: Scalar,
  { type, extension }: Passed,
  extendsTo: number,
  whole: number,
): Scalar {
  const extended = extension && value.bits < extendsTo ? resize(b, value, extendsTo, extension) : value;
  // An i1 is a whole byte in every ABI.
  const defined = extended.bits < 8 ? resize(b, extended, 8) : extended;
  if (!b.context.garbage || type.kind === "float" || defined.bits >= whole) return defined;
  const upper = BigInt.asUintN(whole, garbageBits << BigInt(defined.bits));
  const number = b.numberIn(defined);
  if (number !== undefined) return b.constant(whole, upper | number);
  return binary(b, "or", resize(b, defined, whole), b.constant(whole, upper));
}

/** Puts values in their locations, and returns the registers that then hold them. */
function send(
  b: Builder,
  convention: Convention,
  list: readonly Passed[],
  locations: Location[],
  values: readonly Scalar[],
): Virtual[] {
  const { wordBits } = b.generator;
  const inRegisters: [string, Scalar, number][] = [];
  const passed = values.map((value, index) => asPassed(b, value, list[index], convention.extendsTo, wordBits));
  for (const [index, value] of passed.entries()) {
    const location = locations[index];
    if ("foreign" in location) {
      const [register, register2] = location.foreign;
      b.perform("toForeign", widthOf(b, list[index].type), { value, register, register2 });
      continue;
    }
    for (const [word, where] of location.words.entries()) {
      if (typeof where === "string") inRegisters.push([where, value, word]);
      else {
        const reads = [b.inRegister(value.words[word], b.containerOf(value.bits))];
        b.push("save", { reads, fillings: [{ kind: "frame", area: "outgoing", offset: where }] });
      }
    }
  }
  return inRegisters.map(([name, { bits, words }, index]) =>
    b.inRegister(words[index], b.containerOf(bits), b.generator.registerNamed(name)),
  );
}

/** `arrive` makes the step that leaves the values in the given registers. */
function receive(
  b: Builder,
  list: readonly Passed[],
  locations: Location[],
  arrive: (registers: Virtual[]) => void,
): Scalar[] {
  const values = list.map(({ type }) => b.fresh(widthOf(b, type)));
  const fixed = new Map<Virtual, Virtual>();
  const stacked = new Map<Virtual, FramePlace>();
  for (const [index, location] of locations.entries()) {
    for (const [word, where] of "words" in location ? location.words.entries() : []) {
      const virtual = values[index].words[word];
      if (typeof where === "string") fixed.set(virtual, new Virtual(virtual.bits, b.generator.registerNamed(where)));
      else stacked.set(virtual, { kind: "frame", area: "incoming", offset: where });
    }
  }
  arrive([...fixed.values()]);
  for (const [virtual, register] of fixed) b.copy(virtual, register);
  for (const [virtual, place] of stacked) b.push("restore", { writes: [virtual], fillings: [place], isPure: true });
  for (const [index, location] of locations.entries()) {
    if (!("foreign" in location)) continue;
    const [register, register2] = location.foreign;
    const { bits } = values[index];
    b.fill(b.template("fromForeign", `i${bits}`), bits, { register, register2 }, values[index]);
  }
  return values;
}

export function enter(b: Builder, convention: Convention, { parameters }: Signature): Scalar[] {
  if (parameters.length === 0) return [];
  const [locations] = locate(b, convention, parameters, false);
  return receive(b, parameters, locations, (writes) => b.push("template", { writes }));
}

export function leave(b: Builder, convention: Convention, { results }: Signature, values: readonly Scalar[]): void {
  const reads = results.length > 0 ? send(b, convention, results, locate(b, convention, results, true)[0], values) : [];
  b.perform("return", 32, {}, "", { kind: "return", reads });
}

/** `clobbers` is the mask of the registers that a callee need not keep. */
export function call(
  b: Builder,
  convention: Convention,
  clobbers: number,
  callee: Scalar,
  signature: Signature,
  values: readonly Scalar[],
): Scalar[] {
  const [locations, stackSize] = locate(b, convention, signature.parameters, false, signature.isLibrary);
  const [word] = callee.words;
  const symbol = word.kind === "symbol" ? addressText(word) : undefined;
  b.outgoingSize = Math.max(b.outgoingSize, stackSize);
  b.callees.set(symbol ?? "", signature);
  const reads = send(b, convention, signature.parameters, locations, values);
  const operands = { symbol, address: callee, frame: { kind: "frame", area: "size", offset: 0 } } as const;
  return receive(
    b,
    signature.results,
    locate(b, convention, signature.results, true, signature.isLibrary)[0],
    (writes) => b.perform(symbol ? "call" : "callIndirect", callee.bits, operands, "", { reads, writes, clobbers }),
  );
}
