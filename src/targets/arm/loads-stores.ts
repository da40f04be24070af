/** ARMv7's loads, stores and exclusives, and the load-acquires and store-releases that Armv8 adds to them. */

import type { Thread } from "../../semantics/program/thread.js";
import { not, trunc, zext } from "../../semantics/values/integer.js";
import type { Value } from "../../semantics/values/value.js";
import {
  acquireIf,
  aligned,
  dependentStoreConditional,
  joined,
  load,
  partAt,
  plus,
  releaseIf,
  store,
} from "../loader/access.js";
import { extend } from "../loader/arithmetic.js";
import {
  expected,
  type Family,
  family,
  type Line,
  mapped,
  move,
  type Run,
  type Sink,
  type Source,
} from "../loader/decoder.js";
import { immediate } from "../loader/symbols.js";
import { unpredictableIf } from "../loader/unpredictable.js";
import { address, core, findCore, pc, reader, registerList, result, sp, writer } from "./operands.js";

/** The registers that an instruction transfers, and the index of its address. */
interface Data {
  readonly size: number;
  readonly get: Source;
  readonly set: Sink;
  readonly next: number;
  readonly registers: readonly number[];
}

function dataAt(line: Line, index: number, letter: string, signed?: string): Data {
  const first = core(line.operand(index));
  const [get, set] = [reader(line, first), writer(line, first)];
  unpredictableIf(line, first === pc && !/^(?:ldr|str)$/.test(line.mnemonic), "it transfers the program counter");
  if (letter !== "d") {
    const size = letter === "b" ? 1 : letter === "h" ? 2 : 4;
    return {
      size,
      get: mapped(get, (value) => trunc(value, 8 * size)),
      set: (thread, value) => set(thread, extend(value, 32, signed)),
      next: index + 1,
      registers: [first],
    };
  }
  // GCC leaves the second register out.
  const named = findCore(line.peek(index + 1));
  const second = named ?? first + 1;
  if (second >= pc) expected("a pair of registers", line.operand(index));
  if (line.processor.mode === "thumb")
    unpredictableIf(line, first === second && line.mnemonic[0] === "l", "it loads one register twice");
  else unpredictableIf(line, first % 2 === 1 || second !== first + 1, "its pair is not an even register and the next");
  return {
    size: 8,
    get: (thread) => joined(thread, get(thread), thread.get(second)),
    set: (thread, value) => {
      set(thread, partAt(thread, value, 0, 4));
      thread.set(second, partAt(thread, value, 4, 4));
    },
    registers: [first, second],
    next: index + (named === undefined ? 1 : 2),
  };
}

/** With the Large Physical Address Extension an aligned `ldrd` or `strd` is one access. */
const widestOf = (line: Line): number => (line.processor.features.has("lpae") ? 8 : 4);

/** The base register of the address after the data, and its index register if it has one. */
function addressRegisters(line: Line, { next }: Data): (number | undefined)[] {
  const [, base = "", index = ""] = /^\[\s*(\w+)\s*\]?(?:,\s*[+-]?(\w+))?/.exec(line.from(next).join()) ?? [];
  return [findCore(base), findCore(index)];
}

function plainAddress(line: Line, data: Data): Source {
  const [base, index] = addressRegisters(line, data);
  const isTransferred = (register = -1): boolean => data.registers.includes(register);
  if (line.count > data.next + 1 || line.peek(data.next).endsWith("!")) {
    unpredictableIf(line, isTransferred(base), "it writes its address back to a register that it transfers");
    unpredictableIf(line, base === pc, "it writes its address back to the program counter");
  }
  unpredictableIf(line, index === pc, "its index is the program counter");
  unpredictableIf(line, line.mnemonic === "ldrd" && isTransferred(index), "it loads its index register");
  return address(line, data.next);
}

function alignedAddress(line: Line, data: Data): Source {
  unpredictableIf(line, addressRegisters(line, data)[0] === pc, "its address is the program counter");
  const place = plainAddress(line, data);
  return (thread) => aligned(thread, place(thread), data.size);
}

export interface Transferred {
  readonly size: number;
  readonly get: Source;
  readonly set: Sink;
}

/** Transfers registers to or from consecutive words, upwards from the base (`ia`, `ib`) or below it (`da`, `db`). */
export function transferMultiple(
  loads: boolean,
  base: number,
  mode: string,
  writesBack: boolean,
  items: readonly Transferred[],
): Run {
  const total = items.reduce((sum, { size }) => sum + size, 0);
  const first = { ia: 0, ib: 4, da: 4 - total, db: -total }[mode] ?? 0;
  return (thread: Thread) => {
    const start: Value = thread.get(base);
    const stored = loads ? [] : items.map(({ get }) => get(thread));
    if (writesBack) thread.set(base, plus(start, mode[0] === "i" ? total : -total));
    let offset = first;
    for (const [i, { size, set }] of items.entries()) {
      if (loads) set(thread, load(thread, plus(start, offset), size, 4));
      else store(thread, plus(start, offset), stored[i], 4);
      offset += size;
    }
  };
}

export function baseAt(line: Line): [base: number, writesBack: boolean] {
  return [core(line.operand(0).replace(/\s*!$/, "")), line.operand(0).endsWith("!")];
}

function coreList(line: Line, index: number): Transferred[] {
  unpredictableIf(line, line.mnemonic === "pop" && registerList(line.operand(0), core).includes(sp), "it loads sp");
  return registerList(line.operand(index), core)
    .sort((a, b) => a - b)
    .map((register) => ({ size: 4, get: reader(line, register), set: writer(line, register) }));
}

export const loadsAndStores: readonly Family[] = [
  family(/^ldr(?:(s)(?=[bh]))?([bhd]?)$/, (line, signed, letter) => {
    if (line.peek(1).startsWith("=")) return move(result(line), immediate(line.operand(1).slice(1), 32));
    const data = dataAt(line, 0, letter, signed);
    const place = plainAddress(line, data);
    return move(data.set, (thread) => load(thread, place(thread), data.size, widestOf(line)));
  }),
  family(/^str([bhd]?)$/, (line, letter) => {
    const data = dataAt(line, 0, letter);
    const place = plainAddress(line, data);
    return move((thread, value) => store(thread, place(thread), value, widestOf(line)), data.get);
  }),
  family(/^lda([bh]?)$/, (line, letter) => {
    const data = dataAt(line, 0, letter);
    const place = alignedAddress(line, data);
    return move(data.set, (thread) => thread.read(place(thread), data.size, acquireIf(true)));
  }),
  family(/^stl([bh]?)$/, (line, letter) => {
    const data = dataAt(line, 0, letter);
    const place = alignedAddress(line, data);
    return move((thread, value) => thread.write(place(thread), value, releaseIf(true)), data.get);
  }),
  family(/^ld(?:r|(a))ex([bhd]?)$/, (line, acquire, letter) => {
    const data = dataAt(line, 0, letter);
    const place = alignedAddress(line, data);
    return move(data.set, (thread) => thread.loadReserved(place(thread), data.size, acquireIf(acquire)));
  }),
  family(/^st(?:r|(l))ex([bhd]?)$/, (line, release, letter) => {
    const data = dataAt(line, 1, letter);
    const [status, place] = [core(line.operand(0)), alignedAddress(line, data)];
    unpredictableIf(line, data.registers.includes(status), "its status register is also its data");
    unpredictableIf(line, addressRegisters(line, data)[0] === status, "its status register is also its address");
    unpredictableIf(line, status === pc, "its status register is the program counter");
    return move(result(line), (thread) =>
      zext(not(dependentStoreConditional(thread, line, place(thread), data.get(thread), releaseIf(release))), 32),
    );
  }),
  family(/^clrex$/, () => (thread) => thread.clearReservation()),
  family(/^push$/, (line) => transferMultiple(false, sp, "db", true, coreList(line, 0))),
  family(/^pop$/, (line) => transferMultiple(true, sp, "ia", true, coreList(line, 0))),
  family(/^(ld|st)m([id][ab]|fd|)$/, (line, kind, written) => {
    const [base, writesBack] = baseAt(line);
    const registers = registerList(line.operand(1), core);
    // A store of the lowest register comes before the write-back.
    const isSpoilt = registers.includes(base) && (kind === "ld" || base !== Math.min(...registers));
    unpredictableIf(line, writesBack && isSpoilt, "it writes its address back to a register that it transfers");
    unpredictableIf(line, base === pc, "its address is the program counter");
    const mode = written === "fd" && kind === "st" ? "db" : written === "fd" || written === "" ? "ia" : written;
    return transferMultiple(kind === "ld", base, mode, writesBack, coreList(line, 1));
  }),
];
