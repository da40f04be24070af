/** RISC-V's loads, stores and fences, and its atomics: A, Zacas, Zabha and Zalasr. */

import { Annotation, type Barrier, Pair } from "../../semantics/program/event.js";
import { concat } from "../../semantics/values/integer.js";
import { constant, dependingOn } from "../../semantics/values/value.js";
import { pairsBetween } from "../common-rules.js";
import {
  acquireIf,
  aligned,
  compareAndSwap,
  fence,
  load,
  releaseIf,
  store,
  storeConditional,
  update,
} from "../loader/access.js";
import { extend, highHalf, lowHalf } from "../loader/arithmetic.js";
import { expected, type Family, family, type Line, type Run, type Sink, type Source } from "../loader/decoder.js";
import { memoryOperations, reader, sizes, writer } from "../loader/load-store.js";
import { address, integerNumber, result, source } from "./registers.js";

export const barrier = (before: string, after: string): Barrier => ({
  name: `fence ${before},${after}`,
  orders: pairsBetween(before, after),
});

export const totalStoreOrder: Barrier = { name: "fence.tso", orders: Pair.all & ~Pair.writeRead };

function sizeOf(line: Line, letter: string): number {
  return 8 * sizes[letter] <= line.processor.bits
    ? sizes[letter]
    : expected(`an instruction of RV${line.processor.bits}`, line.mnemonic);
}

function alignedAddress(line: Line, index: number, size: number): Source {
  const place = address(line, index);
  return (thread) => aligned(thread, place(thread), size);
}

/** Zalasr makes an annotated load or store RCsc. herd7 has it RCpc. */
function annotation(line: Line, acquire: string, release: string): number {
  const annotations = acquireIf(acquire) | releaseIf(release);
  return line.processor.litmus ? annotations & ~Annotation.sequential : annotations;
}

/** An even register and the next, low half first. The pair of x0 is zero. */
function registerPair(line: Line, index: number): { get: Source; set: Sink } {
  const first = integerNumber(line.operand(index));
  if (first % 2 === 1) expected("an even register", line.operand(index));
  const numbers = [first, first && first + 1];
  const [getLow, getHigh] = numbers.map((number) => reader(number, line.processor.bits));
  const [setLow, setHigh] = numbers.map((number) => writer(number, line.processor.bits));
  return {
    get: (thread) => concat(getHigh(thread), getLow(thread)),
    set: (thread, value) => {
      setLow(thread, lowHalf(value));
      setHigh(thread, highHalf(value));
    },
  };
}

/** One that fails is only a read, and does not release. */
function amocas(line: Line, letter: string, acquire: string, release: string): Run {
  const size = sizes[letter];
  const isPair = 8 * size === 2 * line.processor.bits;
  const compared = isPair ? registerPair(line, 0) : { get: source(line, 0, 8 * size), set: result(line) };
  const replacement = isPair ? registerPair(line, 1).get : source(line, 1, 8 * size);
  const place = alignedAddress(line, 2, size);
  const annotations = acquireIf(acquire) | releaseIf(release);
  return (thread) =>
    compared.set(
      thread,
      compareAndSwap(thread, place(thread), compared.get(thread), replacement(thread), annotations, acquireIf(acquire)),
    );
}

export const memoryInstructions: readonly Family[] = [
  family(/^l([bhwd])(u?)(?:(\.aq)(\.?rl)?)?$/, (line, letter, unsigned, acquire, release) => {
    const size = sizeOf(line, letter);
    const [set, place, annotations] = [
      result(line),
      acquire ? alignedAddress(line, 1, size) : address(line, 1),
      annotation(line, acquire, release),
    ];
    return (thread) =>
      set(thread, extend(load(thread, place(thread), size, 8, annotations), line.processor.bits, !unsigned));
  }),
  family(/^s([bhwd])(?:(\.aq)?(\.?rl))?$/, (line, letter, acquire, release) => {
    const size = sizeOf(line, letter);
    const [data, place, annotations] = [
      source(line, 0, 8 * size),
      release ? alignedAddress(line, 1, size) : address(line, 1),
      annotation(line, acquire, release),
    ];
    return (thread) => {
      const value = data(thread);
      store(thread, place(thread), value, 8, annotations);
    };
  }),
  // The manual gives no meaning to `.rl` alone on a load-reserve, or to `.aq` alone on a store-conditional.
  family(/^lr\.([wd])(\.aq)?(\.?rl)?$/, (line, letter, acquire, release) => {
    const size = sizeOf(line, letter);
    const [set, place] = [result(line), alignedAddress(line, 1, size)];
    return (thread) =>
      set(thread, thread.loadReserved(place(thread), size, acquireIf(acquire) | releaseIf(acquire && release)));
  }),
  family(/^sc\.([wd])(\.aq)?(\.?rl)?$/, (line, letter, acquire, release) => {
    const size = sizeOf(line, letter);
    const [setStatus, data, place] = [result(line), source(line, 1, 8 * size), alignedAddress(line, 2, size)];
    return (thread) => {
      const stored = storeConditional(
        thread,
        line,
        place(thread),
        data(thread),
        acquireIf(acquire && release) | releaseIf(release),
      );
      setStatus(thread, stored ? dependingOn(constant(8, 0), thread.latestAccess()) : constant(8, 1));
    };
  }),
  family(/^amo(swap|add|and|x?or|maxu?|minu?)\.([bhwd])(\.aq)?(\.?rl)?$/, (line, name, letter, acquire, release) => {
    const size = sizeOf(line, letter);
    const [set, operand, place] = [result(line), source(line, 1, 8 * size), alignedAddress(line, 2, size)];
    const annotations = acquireIf(acquire) | releaseIf(release);
    return (thread) =>
      set(
        thread,
        update(thread, place(thread), size, annotations, annotations, (old) =>
          memoryOperations[name](old, operand(thread)),
        ),
      );
  }),
  family(/^amocas\.([bhwdq])(\.aq)?(\.?rl)?$/, amocas),
  family(/^fence$/, (line) => {
    const [before, after] =
      line.count === 0 ? ["iorw", "iorw"] : [line.operand(0).toLowerCase(), line.operand(1).toLowerCase()];
    for (const set of [before, after]) if (!/^(?:0|i?o?r?w?)$/.test(set)) expected("some of i, o, r and w", set);
    return fence(barrier(before, after));
  }),
  family(/^fence\.tso$/, () => fence(totalStoreOrder)),
  family(/^fence\.i$/, () => fence({ name: "fence.i", orders: Pair.none })),
];
