/** x86's exchanges and fences. */
import { Pair } from "../../semantics/program/event.js";
import type { Thread } from "../../semantics/program/thread.js";
import { concat, eq, select, zext } from "../../semantics/values/integer.js";
import type { Value } from "../../semantics/values/value.js";
import { aligned, fence } from "../loader/access.js";
import { highHalf, lowHalf } from "../loader/arithmetic.js";
import { expected, type Family, family, type Run, type Source, tabled } from "../loader/decoder.js";
import { flaggedAdd, flaggedSubtract } from "./flags.js";
import type { X86Line } from "./line.js";
import { ax, bx, cx, dx, Flag, type Register } from "./registers.js";

/** A comparison that succeeds does not write the register, so it leaves the upper half of a 32-bit one alone. */
function loadOnFailure(thread: Thread, register: Register, old: Value, isEqual: Value, bits: number): void {
  if (register.width !== 32 || bits === 32) register.set(thread, old);
  else {
    const cleared = highHalf(zext(old, 64));
    thread.set(register.number, concat(select(isEqual, highHalf(thread.get(register.number)), cleared), old));
  }
}

/** It always writes: a failure writes the old value back. */
function compareExchange(line: X86Line): Run {
  const width = line.width(0, 1);
  // herd7 has the operands the other way round.
  const place = line.processor.litmus && line.at(1).kind === "memory" ? 1 : 0;
  const [modify, replacement, accumulator] = [
    line.modify(place, width),
    line.register(1 - place, width),
    line.fixedRegister(ax, width),
  ];
  return (thread) => {
    const wanted = accumulator.get(thread);
    const old = modify(thread, (read) => select(eq(wanted, read), replacement.get(thread), read));
    flaggedSubtract(thread, wanted, old);
    loadOnFailure(thread, accumulator, old, eq(wanted, old), line.processor.bits);
  };
}

function compareExchangePair(line: X86Line, bytes: string): Run {
  const width = 8 * Number(bytes);
  const { bits } = line.processor;
  if (width > 2 * bits) expected("an instruction of 32-bit mode", line.mnemonic);
  const { address } = line.memory(0);
  const checked: Source = width === 128 ? (thread) => aligned(thread, address(thread), 16) : address;
  const modify = line.modifyAt(checked, width);
  const [a, b, c, d] = [ax, bx, cx, dx].map((number) => line.fixedRegister(number, width / 2));
  return (thread) => {
    const wanted = concat(d.get(thread), a.get(thread));
    const old = modify(thread, (read) => select(eq(wanted, read), concat(c.get(thread), b.get(thread)), read));
    const isEqual = eq(wanted, old);
    thread.set(Flag.zero, isEqual);
    loadOnFailure(thread, a, lowHalf(old), isEqual, bits);
    loadOnFailure(thread, d, highHalf(old), isEqual, bits);
  };
}

export const atomics: readonly Family<X86Line>[] = [
  // With memory it is locked, whether or not it says so.
  family(/^xchg$/, (line: X86Line) => {
    const width = line.width(0, 1);
    const place = line.at(1).kind === "memory" ? 1 : 0;
    const [modify, register] = [line.modify(place, width, true), line.register(1 - place, width)];
    return (thread) =>
      register.set(
        thread,
        modify(thread, () => register.get(thread)),
      );
  }),
  family(/^xadd$/, (line: X86Line) => {
    const width = line.width(0, 1);
    const [modify, register] = [line.modify(0, width), line.register(1, width)];
    const isOwnResult = line.operand(0) === line.operand(1);
    return (thread) => {
      const old = modify(thread, (read) => flaggedAdd(thread, read, register.get(thread)));
      if (!isOwnResult) register.set(thread, old);
    };
  }),
  family(/^cmpxchg$/, compareExchange),
  family(/^cmpxchg(8|16)b$/, compareExchangePair),
  // Only mfence orders a store before a load, and every other pair is in order anyway.
  tabled({ mfence: Pair.all, sfence: Pair.writeWrite, lfence: Pair.readRead | Pair.readWrite }, (line, orders) =>
    fence({ name: line.mnemonic, orders }),
  ),
];
