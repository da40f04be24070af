/** AArch64's branches and system instructions. */

import type { Thread } from "../../semantics/program/thread.js";
import { extract, isZero, not } from "../../semantics/values/integer.js";
import { constant } from "../../semantics/values/value.js";
import { notModelled } from "../../syntax/diagnostic.js";
import { conditionNamed } from "../loader/condition-flags.js";
import { branch, callTo, computed, type Destination, jump, label, returnTo } from "../loader/control.js";
import { type Family, family, hint, mapped, move, type Run, trapping } from "../loader/decoder.js";
import { immediate } from "../loader/symbols.js";
import { general, linkRegister, threadPointer } from "./registers.js";

const link = (thread: Thread, address: number): void => thread.set(linkRegister, constant(64, address));
const inRegister = (text: string): Destination => computed(general(text, 64).get);
const call =
  (destination: Destination): Run =>
  (thread) =>
    callTo(thread, destination(thread), link);

export const branches: readonly Family[] = [
  family(/^b$/, (line) => jump(label(line.operand(0)))),
  family(/^bl$/, (line) => call(label(line.operand(0)))),
  family(/^br$/, (line) => jump(inRegister(line.operand(0)))),
  family(/^blr$/, (line) => call(inRegister(line.operand(0)))),
  family(/^ret(?:a[ab])?$/, (line) => {
    const destination = inRegister(line.optional(0) ?? "x30");
    return (thread) => returnTo(thread, destination(thread), 0);
  }),
  family(/^b(?:c?\.)?(\w\w)$/, (line, name) => {
    const condition = conditionNamed(name);
    return condition && branch(condition, label(line.operand(0)));
  }),
  family(/^cb(n?)z$/, (line, negated) =>
    branch(
      mapped(general(line.operand(0)).get, (value) => (negated ? not(isZero(value)) : isZero(value))),
      label(line.operand(1)),
    ),
  ),
  family(/^tb(n?)z$/, (line, negated) => {
    const tested = general(line.operand(0));
    const bit = line.number(1, 0, tested.width - 1);
    return branch(
      mapped(tested.get, (value) => (negated ? extract(value, bit, 1) : not(extract(value, bit, 1)))),
      label(line.operand(2)),
    );
  }),
  // Pointer authentication leaves the bits of an address as they are, and a wait may end at any time.
  family(/^(?:nop|yield|wfe|sevl?|csdb|sb|prfu?m|bti|(?:pac|aut)i[ab](?:sp|z)|xpaclri|hint)$/, hint),
  family(/^(?:brk|udf|hlt)$/, trapping),
  // This directive marks the next instruction as the call of a thread-local's resolver, which gives its offset.
  family(/^\.tlsdesccall$/, (line) => {
    const offset = immediate(line.operand(0), 64);
    return (thread) => {
      thread.set(0, offset(thread));
      thread.jump(thread.pc + 2);
    };
  }),
  family(/^mrs$/, (line) => {
    if (line.operand(1).toLowerCase() !== "tpidr_el0") throw notModelled(`the system register ${line.operand(1)}`);
    return move(general(line.operand(0), 64).set, (thread) => thread.get(threadPointer));
  }),
];
