/** ARMv7's branches, jump tables and system instructions. */

import { type Barrier, Pair } from "../../semantics/program/event.js";
import type { Thread } from "../../semantics/program/thread.js";
import { isZero, not } from "../../semantics/values/integer.js";
import { constant } from "../../semantics/values/value.js";
import type { Statement } from "../../syntax/assembly/statements.js";
import { notModelled } from "../../syntax/diagnostic.js";
import { fence } from "../loader/access.js";
import { addressIn, branch, callTo, type Destination, jump, jumpTo, label } from "../loader/control.js";
import { entryOf, type Family, family, hint, type Line, mapped, move, type Run, trapping } from "../loader/decoder.js";
import { scopeOf } from "../loader/symbols.js";
import { codeIn, core, findCore, lr, pc, result, source, threadPointer, writer } from "./operands.js";

const link = (thread: Thread, address: number): void => thread.set(lr, constant(32, address));

/** A jump through the table that follows the instruction. Its entries are taken by their labels, not by their bytes. */
function tableBranch(line: Line, operand: number): Run | undefined {
  const indexName = /^\[\s*pc\s*,\s*(\w+)\s*(,\s*[la]sl\s*#[12]\s*)?\]$/i.exec(line.peek(operand))?.[1];
  if (indexName === undefined) return undefined;
  line.operand(operand);
  const index = core(indexName);
  return (thread) => {
    const address = scopeOf(thread)?.inlineTable(thread.pc, addressIn(thread, thread.get(index)));
    jumpTo(thread, address ?? thread.trap("a jump past the end of a table"));
  };
}

/** The numbers that name a coprocessor's register. */
const systemRegister = (line: Line): string =>
  line
    .from(0)
    .toSpliced(2, 1)
    .join()
    .toLowerCase()
    .replace(/#|0x|[{}]|\bp|\bcr?/g, "");

/** ARMv6 has its barriers as writes to these. */
const systemBarriers: Readonly<Record<string, Barrier>> = {
  "15,0,7,10,5": { name: "mcr (dmb)", orders: Pair.all },
  "15,0,7,10,4": { name: "mcr (dsb)", orders: Pair.all },
  "15,0,7,5,4": { name: "mcr (isb)", orders: Pair.none, synchronisesContext: true },
};

/** Thumb-1 has no `tbb` or `tbh`, so LLVM reads its table as data in four instructions. They become one here. */
export function withTableBranches(statements: readonly Statement[]): readonly Statement[] {
  const jumps = statements.flatMap(({ text }, i) => (/^add\s+pc, r\d$/.test(text) ? [i] : []));
  if (jumps.length === 0) return statements;
  const result = [...statements];
  for (const end of jumps.reverse()) {
    const start = end - 4;
    const texts = result.slice(Math.max(0, start), end).map(({ text }) => text.replace(/\s+/g, " "));
    const [, index, size] = /^add (r\d), pc;ldr([bh]) \1, \[\1, #4\];lsls \1, \1, #1;/.exec(texts.join(";")) ?? [];
    if (!index) continue;
    const halved = size === "h" ? [{ ...result[start], text: `lsrs ${index}, ${index}, #1` }] : [];
    result.splice(start, 5, ...halved, result[end - 1], { ...result[end], text: `tbb [pc, ${index}]` });
  }
  return result;
}

export const branches: readonly Family[] = [
  family(/^b$/, (line) => jump(label(line.operand(0)))),
  family(/^blx?$/, (line) => {
    const register = line.mnemonic === "blx" ? findCore(line.operand(0)) : undefined;
    const callee: Destination =
      register === undefined ? label(line.operand(0)) : (thread) => codeIn(thread, thread.get(register));
    return (thread) => callTo(thread, callee(thread), link);
  }),
  family(/^bx$/, (line) => move(writer(line, pc), source(line, 0))),
  family(/^cb(n?)z$/, (line, negated) =>
    branch(
      mapped(source(line, 0), (value) => (negated ? not(isZero(value)) : isZero(value))),
      label(line.operand(1)),
    ),
  ),
  family(/^tb[bh]$/, (line) => tableBranch(line, 0)),
  family(/^ldr$/, (line) => (findCore(line.peek(0)) === pc ? tableBranch(line, 1) : undefined)),
  // The instructions of an `it` block repeat their conditions.
  family(/^(?:it[te]{0,3}|nop|yield|wfe|sevl?|pl[di]w?|csdb)$/, hint),
  family(/^(?:udf|bkpt|trap)$/, trapping),
  family(/^\.inst$/, (line) =>
    /^0x(?:defe|deff|e7f000f0|e7ffdefe)$/i.test(line.peek(0)) ? trapping(line) : undefined,
  ),
  family(/^mcr$/, (line) => {
    const barrier = entryOf(systemBarriers, systemRegister(line));
    if (!barrier) throw notModelled(`the system register ${systemRegister(line)}`);
    return fence(barrier);
  }),
  family(/^mrc$/, (line) => {
    const register = systemRegister(line);
    if (register !== "15,0,13,0,3") throw notModelled(`the system register ${register}`);
    return move(result(line, 2), (thread) => thread.get(threadPointer));
  }),
];
