/** POWER's fixed-point loads and stores, its reservations and its barriers. */

import { type Barrier, Pair } from "../../semantics/program/event.js";
import { concat, reverseBytes, trunc } from "../../semantics/values/integer.js";
import { constant, dependingOn } from "../../semantics/values/value.js";
import { aligned, dependentStoreConditional, fence, load, plus, store } from "../loader/access.js";
import { extend, highHalf, lowHalf } from "../loader/arithmetic.js";
import { range } from "../loader/convention.js";
import {
  expected,
  type Family,
  family,
  hint,
  type Line,
  mapped,
  move,
  type Run,
  type Sink,
  type Source,
  tabled,
} from "../loader/decoder.js";
import { unpredictableIf } from "../loader/unpredictable.js";
import { address, firstConditionBit, generalNumber, result, setField, source, writer } from "./registers.js";

const sizes: Readonly<Record<string, number>> = { b: 1, h: 2, w: 4, d: 8, q: 16 };

export const sync: Barrier = { name: "sync", orders: Pair.all };
export const lwsync: Barrier = { name: "lwsync", orders: Pair.all & ~Pair.writeRead, lightweight: true };
const eieio: Barrier = { name: "eieio", orders: Pair.writeWrite, lightweight: true };
const isync: Barrier = { name: "isync", orders: Pair.none, synchronisesContext: true };

/** A quadword is in an even register and the next, with its more significant half first in either byte order. */
function evenRegister(line: Line): number {
  const first = generalNumber(line.operand(0));
  return first % 2 === 0 ? first : expected("an even register", line.operand(0));
}

function stored(line: Line, size: number): Source {
  if (size < 16) return mapped(source(line, 0), (value) => trunc(value, 8 * size));
  const first = evenRegister(line);
  return (thread) => concat(thread.get(first), thread.get(first + 1));
}

function loaded(line: Line, size: number, signed = false): Sink {
  if (size < 16) {
    const sink = result(line);
    return (thread, value) => sink(thread, extend(value, 64, signed));
  }
  const first = evenRegister(line);
  const parts = line.mnemonic === "lqarx" ? [line.peek(1), line.peek(2)] : [/\((\w+)\)$/.exec(line.peek(1))?.[1]];
  const isAddress = parts.some((part) => part && generalNumber(part) === first);
  unpredictableIf(line, isAddress, "it loads a register of its own address");
  return (thread, value) => {
    thread.set(first, highHalf(value));
    thread.set(first + 1, lowHalf(value));
  };
}

/** The data is taken before the address, since an update form may store its own base. */
export function storing(data: Source, place: Source, widest = 8): Run {
  return (thread) => {
    const value = data(thread);
    store(thread, place(thread), value, widest);
  };
}

export const loading =
  (place: Source, size: number, widest = 8): Source =>
  (thread) =>
    load(thread, place(thread), size, widest);

export const storage: readonly Family[] = [
  family(/^p?l(?:([bhw])z|([hw])(a)|([dq]))(u?)(x?)$/, (line, zeroed, signed, isSigned, whole, updates, indexed) => {
    const size = sizes[zeroed + signed + whole];
    return move(loaded(line, size, isSigned !== ""), loading(address(line, indexed, updates), size, 16));
  }),
  family(/^p?st([bhwdq])(u?)(x?)$/, (line, letter, updates, indexed) =>
    storing(stored(line, sizes[letter]), address(line, indexed, updates), 16),
  ),
  family(/^(l|st)mw$/, (line, direction) => {
    const [place, registers] = [address(line, false), range(generalNumber(line.operand(0)), 31)];
    return (thread) => {
      const start = place(thread);
      for (const [i, register] of registers.entries()) {
        if (direction === "l") writer(line, register)(thread, extend(load(thread, plus(start, 4 * i), 4), 64, false));
        else store(thread, plus(start, 4 * i), trunc(thread.get(register), 32));
      }
    };
  }),
  family(/^l([hwd])brx$/, (line, letter) =>
    move(loaded(line, sizes[letter]), mapped(loading(address(line, true), sizes[letter]), reverseBytes)),
  ),
  family(/^st([hwd])brx$/, (line, letter) =>
    storing(mapped(stored(line, sizes[letter]), reverseBytes), address(line, true)),
  ),
  family(/^l([bhwdq])arx$/, (line, letter) => {
    const [size, place] = [sizes[letter], address(line, true)];
    // A fourth operand hints that the reservation is for a lock.
    line.optional(3);
    return move(loaded(line, size), (thread) => thread.loadReserved(aligned(thread, place(thread), size), size));
  }),
  family(/^st([bhwdq])cx\.$/, (line, letter) => {
    const [data, place] = [stored(line, sizes[letter]), address(line, true)];
    return (thread) => {
      const status = dependentStoreConditional(thread, line, place(thread), data(thread));
      const clear = dependingOn(constant(1, 0), status);
      setField(thread, firstConditionBit, [clear, clear, status, clear]);
    };
  }),
  family(/^sync$/, (line) => fence(line.count > 0 && line.number(0, 0, 2) === 1 ? lwsync : sync)),
  tabled({ hwsync: sync, ptesync: sync, msync: sync, lwsync, eieio, isync }, (_, barrier) => fence(barrier)),
  family(/^dcbt(?:st)?t?$/, hint),
];
