/** x86's moves, its stack, its string instructions and its transfers of control. */

import type { Thread } from "../../semantics/program/thread.js";
import { ashr, isZero, reverseBytes, select, sext, zext } from "../../semantics/values/integer.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { notModelled } from "../../syntax/diagnostic.js";
import { plus } from "../loader/access.js";
import { extend } from "../loader/arithmetic.js";
import { addressIn, branch, callTo, computed, type Destination, jump, label, returnTo } from "../loader/control.js";
import {
  compute,
  expected,
  type Family,
  family,
  hint,
  mapped,
  move,
  type Run,
  tabled,
  trapping,
} from "../loader/decoder.js";
import { conditionNamed } from "./flags.js";
import { readMemory, writeMemory, type X86Line } from "./line.js";
import { ax, bp, cx, di, dx, findRegister, si, sp } from "./registers.js";

export const suffixWidths: Readonly<Record<string, number>> = { b: 8, w: 16, l: 32, d: 32, q: 64 };

function push(thread: Thread, value: Value): void {
  const top = plus(thread.get(sp), -value.width / 8);
  thread.set(sp, top);
  writeMemory(thread, top, value);
}

function pop(thread: Thread, bits: number): Value {
  const top = thread.get(sp);
  thread.set(sp, plus(top, bits / 8));
  return readMemory(thread, top, bits / 8);
}

function destination(line: X86Line): Destination {
  const text = line.operand(0);
  const { bits } = line.processor;
  const isComputed = line.isIntel
    ? /\[|\sptr\s/i.test(text) || findRegister(text, bits) !== undefined
    : text[0] === "*";
  if (!isComputed) return label(text.replace(/^short\s+/i, ""));
  const operand = line.parse(line.isIntel ? text : text.slice(1));
  if (operand.kind === "memory") return computed((thread) => readMemory(thread, operand.address(thread), bits / 8));
  return operand.kind === "general" ? computed(operand.get) : expected("a register or an address", text);
}

const mostRepeats = 1 << 16;

/** The direction flag is clear, as the ABI has it. */
function stringInstruction(line: X86Line, name: string, suffix: string): Run | undefined {
  const operands = line.peek(0) + line.peek(1);
  if (/xmm/i.test(operands) || (line.count > 0 && !/[re]di[)\]]/i.test(operands))) return undefined;
  line.from(0);
  const width = withinMode(line, suffix ? suffixWidths[suffix] : line.width(0, 1));
  const accumulator = line.fixedRegister(ax, width);
  line.usedPrefix = line.prefix === "rep";
  const advance = (thread: Thread, register: number): Value => {
    const address = thread.get(register);
    thread.set(register, plus(address, width / 8));
    return address;
  };
  return (thread) => {
    const count = line.usedPrefix ? thread.resolve(thread.get(cx)) : 1n;
    if (count > mostRepeats) throw notModelled(`a string instruction of more than ${mostRepeats} steps`);
    for (let i = 0; i < count; i++) {
      const value = name === "stos" ? accumulator.get(thread) : readMemory(thread, advance(thread, si), width / 8);
      writeMemory(thread, advance(thread, di), value);
    }
    if (line.usedPrefix) thread.set(cx, constant(line.processor.bits, 0));
  };
}

function withinMode(line: X86Line, width: number): number {
  return width <= line.processor.bits ? width : expected("an instruction of 32-bit mode", line.mnemonic);
}

export const moves: readonly Family<X86Line>[] = [
  family(/^mov(?:abs)?$/, (line: X86Line) => {
    const width = line.width(0, 1);
    if (line.at(0).kind === "memory" && line.at(1).kind === "memory")
      expected("a register or an immediate", line.operand(1));
    return move(line.sink(0, width), line.source(1, width));
  }),
  family(/^mov([sz])(?:xd?|x?([bwl])[wlq])$/, (line: X86Line, kind, suffix) => {
    const result = line.register(0);
    const width = suffixWidths[suffix] ?? line.at(1).width ?? (line.mnemonic === "movsxd" ? 32 : line.suffixWidth);
    if (!width || width > result.width) expected("a narrower operand, with its size", line.operand(1));
    return compute(result.set, (a) => extend(a, result.width, kind === "s"), line.source(1, width));
  }),
  family(/^movbe$/, (line: X86Line) =>
    compute(line.sink(0, line.width(0, 1)), reverseBytes, line.source(1, line.width(0, 1))),
  ),
  tabled({ cbw: 16, cbtw: 16, cwde: 32, cwtl: 32, cdqe: 64, cltq: 64 }, (line: X86Line, width) =>
    compute(
      line.fixedRegister(ax, withinMode(line, width)).set,
      (a) => sext(a, width),
      line.fixedRegister(ax, width / 2).get,
    ),
  ),
  tabled({ cwd: 16, cwtd: 16, cdq: 32, cltd: 32, cqo: 64, cqto: 64 }, (line: X86Line, width) =>
    compute(
      line.fixedRegister(dx, withinMode(line, width)).set,
      (a) => ashr(a, constant(8, width)),
      line.fixedRegister(ax, width).get,
    ),
  ),
  family(/^(j|set|cmov)(\w+)$/, (line: X86Line, kind, name) => {
    const condition = conditionNamed(name);
    if (!condition) return undefined;
    if (kind === "j") return branch(condition, destination(line));
    if (kind === "set") return compute(line.sink(0, 8), (bit) => zext(bit, 8), condition);
    const result = line.register(0);
    return compute(result.set, select, condition, line.source(1, result.width), result.get);
  }),
  tabled({ jecxz: 32, jrcxz: 64 }, (line: X86Line, width) =>
    branch(mapped(line.fixedRegister(cx, withinMode(line, width)).get, isZero), destination(line)),
  ),
  family(/^jmp$/, (line: X86Line) => jump(destination(line))),
  family(/^call$/, (line: X86Line) => {
    const callee = destination(line);
    const link = (thread: Thread, address: number): void => push(thread, constant(line.processor.bits, address));
    return (thread) => callTo(thread, callee(thread), link);
  }),
  family(/^ret$/, (line: X86Line) => {
    const popped = line.count > 0 ? line.source(0, 16) : undefined;
    line.usedPrefix = line.prefix === "rep";
    return (thread) => {
      const address = pop(thread, line.processor.bits);
      if (popped) thread.set(sp, plus(thread.get(sp), Number(thread.resolve(popped(thread)))));
      returnTo(thread, addressIn(thread, address), ax);
    };
  }),
  family(/^(movs|stos)([bwldq]?)$/, stringInstruction),
  family(/^push$/, (line: X86Line) => move(push, line.source(0, line.processor.bits))),
  family(/^pop$/, (line: X86Line) =>
    move(line.sink(0, line.processor.bits), (thread) => pop(thread, line.processor.bits)),
  ),
  family(/^leave$/, (line: X86Line) => (thread) => {
    thread.set(sp, thread.get(bp));
    thread.set(bp, pop(thread, line.processor.bits));
  }),
  family(/^(?:nop|pause|endbr(?:32|64)|prefetch\w*|vzeroupper|cld|\.byte|\.value)$/, (line: X86Line) => {
    line.usedPrefix = line.prefix === "rep";
    return hint(line);
  }),
  family(/^(?:ud[12]|int3|hlt)$/, trapping),
];
