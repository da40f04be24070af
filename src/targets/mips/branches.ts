/** MIPS's branches and jumps. One with a delay slot is two instructions here: see `withDelaySlots`. */
import { codeAddress } from "../../semantics/program/image.js";
import type { Thread } from "../../semantics/program/thread.js";
import { add, not, trunc } from "../../semantics/values/integer.js";
import { constant } from "../../semantics/values/value.js";
import { identity } from "../loader/arithmetic.js";
import { branch, callTo, computed, jump, label, returnTo } from "../loader/control.js";
import { type Family, fixed, get, type Line, mapped, type Run, type Source } from "../loader/decoder.js";
import { comparisons, writer } from "../loader/load-store.js";
import { immediate } from "../loader/symbols.js";
import {
  findInteger,
  firstFlag,
  flagNumber,
  float,
  integerNumber,
  pendingCondition,
  pendingDestination,
  ra,
  source,
  v0,
} from "./registers.js";

interface Branch {
  readonly condition?: Source;
  /** A label, or a computed address. */
  readonly destination: string | Source;
  /** The register for the return address, where it is a call. */
  readonly link?: number;
  readonly isReturn?: boolean;
  /** A "likely" branch that is not taken skips its slot. */
  readonly annuls?: boolean;
}

/** The mnemonics that have a delay slot. */
export const delayed = /^(?:j(?:al)?(?:r(?:\.hb)?)?|b|bal|b(?:eq|ne|[lg][te])(?:u|z(?:al)?)?l?|bc1(?:[tf]l?|eqz|nez))$/;

function throughRegister(line: Line, index: number, link: number | undefined, hasOffset = false): Branch {
  const base = source(line, index);
  const offset = hasOffset ? immediate(line.operand(index + 1), line.processor.bits) : undefined;
  return {
    destination: offset ? (thread) => add(base(thread), offset(thread)) : base,
    link,
    isReturn: !link && integerNumber(line.operand(index), line) === ra,
  };
}

function comparing(line: Line, name: string, withZero: string): Source {
  const { processor } = line;
  const a = source(line, 0);
  const isRegister = findInteger(line.peek(1), processor) !== undefined;
  const b = withZero
    ? fixed(constant(processor.bits, 0))
    : isRegister
      ? source(line, 1)
      : immediate(line.operand(1), processor.bits);
  return (thread) => comparisons[name](a(thread), b(thread));
}

function branchOf(line: Line): Branch | undefined {
  const mnemonic = line.mnemonic.replace(".hb", "");
  const last = (): string => line.operand(line.count - 1);
  if (/^(?:jrc?|jalrc?)$/.test(mnemonic) || (/^j(?:al)?$/.test(mnemonic) && findInteger(last(), line.processor))) {
    const link = !mnemonic.startsWith("jal") ? undefined : line.count > 1 ? integerNumber(line.operand(0), line) : ra;
    return throughRegister(line, line.count - 1, link);
  }
  if (/^ji(?:al)?c$/.test(mnemonic)) return throughRegister(line, 0, mnemonic === "jic" ? undefined : ra, true);
  if (/^(?:j|bc?|jal|balc?)$/.test(mnemonic))
    return { destination: line.operand(0), link: mnemonic.includes("al") ? ra : undefined };
  const [, name, withZero, links, ending] = /^b(eq|ne|[lg][te]u?)(z?)(al)?([lc]?)$/.exec(mnemonic) ?? [];
  if (name) {
    const condition = comparing(line, name, withZero);
    return {
      condition,
      destination: line.operand(withZero ? 1 : 2),
      link: links ? ra : undefined,
      annuls: ending === "l",
    };
  }
  const [, sense, likely] = /^bc1([tf]|eqz|nez)(l?)$/.exec(mnemonic) ?? [];
  if (!sense) return undefined;
  const bit = sense.endsWith("z")
    ? mapped(float(line, 0, 32).get, (value) => trunc(value, 1))
    : get(line.count > 1 ? flagNumber(line.operand(0)) : firstFlag);
  return {
    condition: mapped(bit, sense === "t" || sense === "nez" ? identity : not),
    destination: last(),
    annuls: likely !== "",
  };
}

function transfer(
  { condition, destination, link, isReturn }: Branch,
  save: (thread: Thread, back: number) => void,
): Run {
  const to = typeof destination === "string" ? label(destination) : computed(destination);
  if (condition && !link) return branch(condition, to);
  const run: Run = link
    ? (thread) => callTo(thread, to(thread), save)
    : isReturn
      ? (thread) => returnTo(thread, to(thread), v0)
      : jump(to);
  return condition ? (thread) => thread.branch(condition(thread)) && run(thread) : run;
}

/** From a branch's first half to the instruction after its second. */
const pastSlot = 3;

/** What a branch does before its slot: it reads its registers and sets its link. */
export const firstHalf: Family = (line) => {
  const found = branchOf(line);
  if (!found) return undefined;
  const { condition, destination, link, annuls } = found;
  const { bits } = line.processor;
  const save = writer(link ?? 0, bits);
  return (thread) => {
    const isTaken = condition?.(thread);
    if (isTaken) thread.set(pendingCondition, isTaken);
    if (typeof destination !== "string") thread.set(pendingDestination, destination(thread));
    if (link) save(thread, constant(bits, codeAddress(thread.pc + pastSlot)));
    if (isTaken && annuls && !thread.branch(isTaken)) thread.jump(thread.pc + pastSlot);
  };
};

/** A compact branch, or the second half of one with a slot. */
export const branches: Family = (line) => {
  const found = branchOf(line);
  if (!found) return undefined;
  const { condition, destination, link } = found;
  const { bits } = line.processor;
  if (!delayed.test(line.mnemonic))
    return transfer(found, (thread, back) => writer(link ?? 0, bits)(thread, constant(bits, back)));
  const pending = {
    condition: condition && get(pendingCondition),
    destination: typeof destination === "string" ? destination : get(pendingDestination),
  };
  return transfer({ ...found, ...pending }, () => {});
};
