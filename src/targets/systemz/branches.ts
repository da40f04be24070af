/** z/Architecture's branches, calls and conditional traps. */
import { instructionAt, Plan } from "../../semantics/program/image.js";
import type { Thread } from "../../semantics/program/thread.js";
import { isZero, not, sub } from "../../semantics/values/integer.js";
import { constant } from "../../semantics/values/value.js";
import { fence } from "../loader/access.js";
import { extend } from "../loader/arithmetic.js";
import { branch, callTo, computed, type Destination, jump, jumpTo, label, returnTo } from "../loader/control.js";
import { type Family, family, hint, type Line, mapped, nothing, type Run, type Source } from "../loader/decoder.js";
import { immediate } from "../loader/symbols.js";
import { compared, isInMask, maskNamed, no, suffix, testOf } from "./condition-code.js";
import { serialization } from "./ordering.js";
import { address, general, generalNumber } from "./registers.js";

export const calls = /^bras?l?\s|^basr\s/i;

/** A return may go through any register, so it is known by where it goes. */
function returnsTo(thread: Thread, address: number): boolean {
  const before = thread.executable.code[instructionAt(address) - 1];
  return address === Plan.exit || (thread.depth > 0 && calls.test(before?.text() ?? ""));
}

function toAddress(condition: Source | undefined, target: Source): Run {
  const destination = computed(target);
  return (thread) => {
    if (condition && !thread.branch(condition(thread))) return;
    const to = destination(thread);
    if (returnsTo(thread, to)) returnTo(thread, to, 2);
    else jumpTo(thread, to);
  };
}

const trapIf =
  (condition: Source | undefined): Run =>
  (thread) =>
    (!condition || thread.branch(condition(thread))) && thread.trap("a trap is reached");

/** Compilers trap by a branch into the middle of the branch itself. */
function toLabel(condition: Source | undefined, text: string): Run {
  if (/^\.\w*\s*\+\s*2$/.test(text)) return trapIf(condition);
  return condition ? branch(condition, label(text)) : jump(label(text));
}

const conditionOf = (mask: number): Source | undefined => (mask === 15 ? undefined : testOf(mask));

/** With r0 it does not branch, and with the masks 14 and 15 it serializes. */
function toRegister(line: Line, mask: number, index: number): Run {
  if (generalNumber(line.operand(index)) !== 0) return toAddress(conditionOf(mask), general(line, index).get);
  return mask >= 14 ? fence(serialization) : nothing;
}

function compareAnd(line: Line, isLogical: string, isWide: string, form: string, action: string, name: string): Run {
  const width = isWide ? 64 : 32;
  const first = general(line, 0, width).get;
  const second =
    form === "r"
      ? general(line, 1, width).get
      : mapped(immediate(line.operand(1), action === "t" ? 16 : 8), (a) => extend(a, width, !isLogical));
  const mask = maskNamed(name) ?? line.number(2, 0, 15);
  const condition: Source = (thread) => {
    const code = compared(first(thread), second(thread), isLogical);
    return isInMask(mask, (value) => code[value] ?? no);
  };
  if (action === "t") return trapIf(condition);
  return action === "j"
    ? toLabel(condition, line.operand(name ? 2 : 3))
    : toAddress(condition, address(line, name ? 2 : 3));
}

function calling(line: Line, destination: Destination): Run {
  const link = general(line, 0).set;
  return (thread) => callTo(thread, destination(thread), (_, back) => link(thread, constant(64, back)));
}

export const branches: readonly Family[] = [
  family(new RegExp(`^jg?${suffix}$`), (line, name) => toLabel(conditionOf(maskNamed(name) ?? 15), line.operand(0))),
  family(/^brcl?$/, (line) => toLabel(conditionOf(line.number(0, 0, 15)), line.operand(1))),
  family(new RegExp(`^b${suffix}(r?)$`), (line, name, isRegister) =>
    isRegister
      ? toRegister(line, maskNamed(name) ?? 15, 0)
      : toAddress(conditionOf(maskNamed(name) ?? 15), address(line, 0)),
  ),
  family(/^bcr$/, (line) => toRegister(line, line.number(0, 0, 15), 1)),
  family(new RegExp(`^c(l?)(g?)f?([ri])([jbt])${suffix}$`), compareAnd),
  family(/^brct(g?)$/, (line, isWide) => {
    const count = general(line, 0, isWide ? 64 : 32);
    const counting: Source = (thread) => {
      count.set(thread, sub(count.get(thread), constant(isWide ? 64 : 32, 1)));
      return not(isZero(count.get(thread)));
    };
    return branch(counting, label(line.operand(1)));
  }),
  family(/^brasl?$/, (line) => calling(line, label(line.operand(1).replace(/:tls_\w+:.*/, "")))),
  family(/^basr$/, (line) => calling(line, computed(general(line, 1).get))),
  family(/^(?:nopr?|jg?nop|niai|bpp|bprp)$/, hint),
];
