/** POWER's branches, and its instructions on the condition register and the special registers. */

import type { Thread } from "../../semantics/program/thread.js";
import {
  and,
  eq,
  extract,
  isZero,
  ne,
  not,
  or,
  select,
  sext,
  sge,
  sgt,
  sle,
  slt,
  trunc,
  uge,
  ugt,
  ule,
  ult,
  zext,
} from "../../semantics/values/integer.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { plus } from "../loader/access.js";
import { fromLanes } from "../loader/arithmetic.js";
import { branch, callTo, computed, type Destination, jumpTo, label, returnTo } from "../loader/control.js";
import {
  type Binary,
  compute,
  entryOf,
  type Family,
  family,
  fixed,
  get,
  hint,
  type Line,
  mapped,
  move,
  type Run,
  type Source,
  set,
  tabled,
  trapping,
} from "../loader/decoder.js";
import { unpredictableIf } from "../loader/unpredictable.js";
import { logical } from "./fixed-point.js";
import {
  baseOrZero,
  conditionBit,
  conditionField,
  countRegister,
  firstConditionBit,
  linkRegister,
  operandValue,
  reader,
  result,
  setField,
  source,
  writer,
} from "./registers.js";

/** The bit of a field that a condition tests, and whether it must be set. */
const conditions: Readonly<Record<string, readonly [number, boolean]>> = {
  lt: [0, true],
  ge: [0, false],
  nl: [0, false],
  gt: [1, true],
  le: [1, false],
  ng: [1, false],
  eq: [2, true],
  ne: [2, false],
  so: [3, true],
  un: [3, true],
  ns: [3, false],
  nu: [3, false],
};

const bitIs = (bit: number, wanted: boolean): Source => (wanted ? get(bit) : mapped(get(bit), not));

function countsDownTo(zero: boolean): Source {
  return (thread) => {
    const count = plus(thread.get(countRegister), -1);
    thread.set(countRegister, count);
    return zero ? isZero(count) : not(isZero(count));
  };
}

const link = (thread: Thread, address: number): void =>
  thread.set(linkRegister, constant(thread.executable.platform.pointerBits, address));

/** `next` is the first operand after those of the condition. */
function transfer(line: Line, next: number, condition: Source | undefined, via: string, links: string): Run {
  // After a register comes a hint, and after `__tls_get_addr` the variable that the call is for. The addend of a
  // 32-bit call through the PLT says where r30 points.
  if (via) line.optional(next);
  const destination: Destination = via
    ? computed(get(via === "lr" ? linkRegister : countRegister))
    : label(
        line
          .operand(next)
          .replace("+32768", "")
          .replace(/^(__tls_get_addr)(?:@notoc)?\(.*/, "$1"),
      );
  if (condition && !via && !links) return branch(condition, destination);
  return (thread) => {
    if (condition && !thread.branch(condition(thread))) return;
    const address = destination(thread);
    if (via === "lr" && !links) return returnTo(thread, address, 3);
    if (links) callTo(thread, address, link);
    else jumpTo(thread, address);
  };
}

/** The BO field says, from its top bit: ignore the condition; its value; leave the count alone; the count's value. */
function generalCondition(options: number, bit: number): Source | undefined {
  const tests = [
    options & 4 ? [] : [countsDownTo((options & 2) !== 0)],
    options & 16 ? [] : [bitIs(bit, (options & 8) !== 0)],
  ].flat();
  return tests.length < 2 ? tests[0] : (thread) => and(tests[0](thread), tests[1](thread));
}

const trapConditions: Readonly<Record<string, Binary>> = {
  eq,
  ne,
  lt: slt,
  le: sle,
  gt: sgt,
  ge: sge,
  llt: ult,
  lle: ule,
  lgt: ugt,
  lge: uge,
};
const fieldBits = (thread: Thread, field: number): Value[] => [0, 1, 2, 3].map((i) => thread.get(field + i));

/** The fields that a mask names, with field 0 as its top bit. */
const fieldsIn = (mask: number): number[] => [0, 1, 2, 3, 4, 5, 6, 7].filter((field) => mask & (0x80 >> field));

export const branches: readonly Family[] = [
  family(/^b(lr|ctr|)(l?)$/, (line, via, links) => transfer(line, 0, undefined, via, links)),
  family(/^b([a-z]{2})(lr|ctr|)(l?)[+-]?$/, (line, name, via, links) => {
    const condition = entryOf(conditions, name);
    if (!condition) return undefined;
    const hasField = line.count > (via ? 0 : 1);
    const field = hasField ? conditionField(line.operand(0)) : firstConditionBit;
    return transfer(line, hasField ? 1 : 0, bitIs(field + condition[0], condition[1]), via, links);
  }),
  family(/^bd(n?)z(lr|)(l?)[+-]?$/, (line, negated, via, links) =>
    transfer(line, 0, countsDownTo(!negated), via, links),
  ),
  family(/^b([tf])(lr|ctr|)(l?)[+-]?$/, (line, value, via, links) =>
    transfer(line, 1, bitIs(conditionBit(line.operand(0)), value === "t"), via, links),
  ),
  family(/^bc(lr|ctr|)(l?)[+-]?$/, (line, via, links) => {
    const options = line.number(0, 0, 31);
    unpredictableIf(line, via === "ctr" && (options & 4) === 0, "it counts its own destination down");
    return transfer(line, 2, generalCondition(options, conditionBit(line.operand(1))), via, links);
  }),
  family(/^m([tf])(lr|ctr)$/, (line, direction, name) => {
    const register = name === "lr" ? linkRegister : countRegister;
    return direction === "t"
      ? move(writer(line, register), source(line, 0))
      : move(result(line), reader(line, register));
  }),
  family(/^cr(n?and|n?or|xor|andc|orc|eqv)$/, (line, name) => {
    const [to, a, b] = [0, 1, 2].map((index) => conditionBit(line.operand(index)));
    // This is how crset and crclr are encoded. The old bit plays no part.
    if (a === b && (name === "eqv" || name === "xor")) return move(set(to), fixed(constant(1, +(name === "eqv"))));
    return compute(set(to), logical[name], get(a), get(b));
  }),
  tabled({ crset: 1, crclr: 0 }, (line, bit) => move(set(conditionBit(line.operand(0))), fixed(constant(1, bit)))),
  tabled({ crmove: true, crnot: false }, (line, keeps) =>
    move(set(conditionBit(line.operand(0))), bitIs(conditionBit(line.operand(1)), keeps)),
  ),
  family(/^mcrf$/, (line) => {
    const [to, from] = [0, 1].map((index) => conditionField(line.operand(index)));
    return (thread) => setField(thread, to, fieldBits(thread, from));
  }),
  family(/^mf(?:cr|ocrf)$/, (line) => {
    const fields = fieldsIn(line.count > 1 ? line.number(1, 0, 255) : 255);
    const nibble = (thread: Thread, field: number): Value[] =>
      fields.includes(field) ? fieldBits(thread, firstConditionBit + 4 * field) : [constant(4, 0)];
    return move(result(line), (thread) =>
      zext(
        fromLanes(
          fieldsIn(255)
            .flatMap((field) => nibble(thread, field))
            .reverse(),
        ),
        64,
      ),
    );
  }),
  family(/^mt(?:cr|(o?crf))$/, (line, hasMask) => {
    const [fields, value] = [fieldsIn(hasMask ? line.number(0, 0, 255) : 255), source(line, hasMask ? 1 : 0)];
    return (thread) => {
      for (const field of fields)
        setField(
          thread,
          firstConditionBit + 4 * field,
          [0, 1, 2, 3].map((i) => extract(value(thread), 31 - 4 * field - i, 1)),
        );
    };
  }),
  family(/^isel(lt|gt|eq|)$/, (line, name) =>
    compute(
      result(line),
      select,
      get(conditionBit(name || line.operand(3))),
      baseOrZero(line, line.operand(1)),
      source(line, 2),
    ),
  ),
  family(/^set(n?)bc(r?)$/, (line, negative, reversed) =>
    compute(result(line), (bit) => (negative ? sext : zext)(bit, 64), bitIs(conditionBit(line.operand(1)), !reversed)),
  ),
  family(/^setb$/, (line) => {
    const field = conditionField(line.operand(1));
    return compute(result(line), (less, greater) => or(sext(less, 64), zext(greater, 64)), get(field), get(field + 1));
  }),
  family(/^(?:nop|yield|hash(?:st|chk)p?)$/, hint),
  // With -fno-plt, GCC leaves the callee to the linker, and names it only in a relocation just before the `bctrl`.
  family(/^\.reloc$/, (line) => {
    const callee = label(line.operand(2));
    return (thread) => thread.set(countRegister, constant(line.processor.bits, callee(thread)));
  }),
  family(/^\.link$/, (line) => move(writer(line, linkRegister), operandValue(line.operand(0)))),
  family(/^trap$/, trapping),
  family(/^t([wd])(eq|ne|l?[lg][te])(i?)$/, (line, size, name, isImmediate) => {
    const width = size === "w" ? 32 : 64;
    const [a, b] = [source(line, 0), isImmediate ? operandValue(line.operand(1)) : source(line, 1)];
    return (thread) => {
      if (thread.branch(trapConditions[name](trunc(a(thread), width), trunc(b(thread), width))))
        thread.trap(`${line.mnemonic} traps`);
    };
  }),
];
