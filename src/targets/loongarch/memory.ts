/** LoongArch's loads, stores, barriers and atomics. */
import { Annotation, type Barrier, Pair } from "../../semantics/program/event.js";
import type { Thread } from "../../semantics/program/thread.js";
import { concat, trunc } from "../../semantics/values/integer.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { aligned, compareAndSwap, fence, load, store, storeConditional, update } from "../loader/access.js";
import { extend } from "../loader/arithmetic.js";
import { expected, type Family, family, hint, type Line, move, type Run, type Source } from "../loader/decoder.js";
import { memoryOperations, sizes } from "../loader/load-store.js";
import { unpredictableIf } from "../loader/unpredictable.js";
import { dbar } from "./ordering.js";
import { address, integerNumber, result, source, vectorResult, vectorSource } from "./registers.js";

const reach = 64;

/** An `ll.d` does not say that it is for an `sc.q`. If this guess is wrong, the store is refused for its size. */
function isForQuadword({ executable: { code }, pc }: Thread): boolean {
  const next = code.slice(pc + 1, pc + reach).find(({ text }) => /^(?:sc|screl|ll|llacq)\./i.test(text()));
  return /^sc\.q/i.test(next?.text() ?? "");
}

const implicitBarrier = (line: Line): Barrier => ({ name: line.mnemonic, orders: Pair.all });

/** `ll` is a barrier and then a load. `llacq` is a load that acquires. */
function loadLinked(line: Line, acquires: string, letter: string): Run {
  const [set, place, barrier] = [result(line), address(line, 1), implicitBarrier(line)];
  const mayBeWide = letter === "d" && line.processor.features.has("scq");
  return (thread) => {
    const size = mayBeWide && isForQuadword(thread) ? 16 : sizes[letter];
    if (!acquires) thread.fence(barrier);
    const value = thread.loadReserved(aligned(thread, place(thread), size), size, acquires ? Annotation.acquire : 0);
    set(thread, trunc(value, 8 * sizes[letter]));
  };
}

/** An `sc` that succeeds is a store and then a barrier. `screl` is a store that releases. */
function conditionalStore(line: Line, data: Source, place: Source, releases = ""): Run {
  const [setStatus, barrier] = [result(line), implicitBarrier(line)];
  return (thread) => {
    const stored = storeConditional(thread, line, place(thread), data(thread), releases ? Annotation.release : 0);
    if (stored && !releases) thread.fence(barrier);
    setStatus(thread, constant(8, stored ? 1 : 0));
  };
}

/** With `_db`, it has a full barrier on each side. */
function atomic(line: Line, hasBarrier: string, size: number, perform: (thread: Thread, at: Value) => Value): Run {
  const [set, place, barrier] = [result(line), source(line, 2), implicitBarrier(line)];
  if (line.count > 3) line.number(3, 0, 0);
  return (thread) => {
    if (hasBarrier) thread.fence(barrier);
    set(thread, perform(thread, aligned(thread, place(thread), size)));
    if (hasBarrier) thread.fence(barrier);
  };
}

export const memoryInstructions: readonly Family[] = [
  family(/^ld(?:(x)|ptr)?\.([bhwd])(u?)$/, (line, isIndexed, letter, unsigned) => {
    const place = address(line, 1, isIndexed);
    return move(result(line), (thread) => extend(load(thread, place(thread), sizes[letter]), 64, !unsigned));
  }),
  family(/^st(?:(x)|ptr)?\.([bhwd])$/, (line, isIndexed, letter) => {
    const place = address(line, 1, isIndexed);
    return move((thread, value) => store(thread, place(thread), value), source(line, 0, 8 * sizes[letter]));
  }),
  family(/^[fv](ld|st)(x?)(?:\.([sd]))?$/, (line, direction, isIndexed, format) => {
    const [place, size] = [address(line, 1, isIndexed), format ? (format === "s" ? 4 : 8) : 16];
    if (direction === "ld") return move(vectorResult(line), (thread) => load(thread, place(thread), size));
    return move((thread, value) => store(thread, place(thread), value), vectorSource(line, 0, 8 * size));
  }),
  family(/^ll(acq)?\.([wd])$/, loadLinked),
  family(/^sc(rel)?\.([wd])$/, (line, releases, letter) =>
    conditionalStore(line, source(line, 0, 8 * sizes[letter]), address(line, 1), releases),
  ),
  family(/^sc\.q$/, (line) => {
    const [low, high] = [source(line, 0), source(line, 1)];
    if (!line.processor.features.has("scq")) expected("an instruction of a machine without +scq", line.mnemonic);
    return conditionalStore(line, (thread) => concat(high(thread), low(thread)), source(line, 2));
  }),
  family(/^am(swap|add|and|x?or|max|min)(_db)?\.([bhwd])(u?)$/, (line, name, hasBarrier, letter, unsigned) => {
    const [operation, size] = [memoryOperations[name + unsigned], sizes[letter]];
    if (!operation || (size < 4 && name !== "swap" && name !== "add")) return undefined;
    const [to, from, at] = [0, 1, 2].map((index) => integerNumber(line.operand(index)));
    unpredictableIf(line, to !== 0 && (to === from || to === at), "its result is also its operand or its address");
    const operand = source(line, 1, 8 * size);
    return atomic(line, hasBarrier, size, (thread, place) =>
      update(thread, place, size, 0, 0, (old) => operation(old, operand(thread))),
    );
  }),
  family(/^amcas(_db)?\.([bhwd])$/, (line, hasBarrier, letter) => {
    const [wanted, value] = [0, 1].map((index) => source(line, index, 8 * sizes[letter]));
    return atomic(line, hasBarrier, sizes[letter], (thread, place) =>
      compareAndSwap(thread, place, wanted(thread), value(thread), 0, Annotation.update),
    );
  }),
  family(/^dbar$/, (line) => fence(dbar(line.number(0, 0, 0x7fff)))),
  family(/^(?:ibar|preldx?)$/, hint),
];
