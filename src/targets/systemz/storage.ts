/** z/Architecture's stores, and its instructions on several registers or on strings of bytes. */
import type { Thread } from "../../semantics/program/thread.js";
import { concat, extract, insert, reverseBytes, sext, zext } from "../../semantics/values/integer.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { parseIntegerIn } from "../../syntax/assembly/expression.js";
import { load, plus, resolved, store } from "../loader/access.js";
import { compute, expected, type Family, family, hint, type Line, mapped, move, type Run } from "../loader/decoder.js";
import { immediate } from "../loader/symbols.js";
import { comparing, conditionOf, testUnderMask } from "./arithmetic.js";
import { bitwise } from "./atomics.js";
import { bySign, byZero, compared, setCode, suffix } from "./condition-code.js";
import { address, field, general, generalNumber, partsOf, storage, sumOf } from "./registers.js";

const widths: Readonly<Record<string, number>> = { c: 8, h: 16, "": 32, f: 32, g: 64 };

/** The registers from one to another, round the end. */
function multiple(line: Line, direction: string, isWide: string): Run {
  const [first, last] = [0, 1].map((index) => generalNumber(line.operand(index)));
  const [place, size] = [address(line, 2), isWide ? 8 : 4];
  const registers = Array.from({ length: ((last - first) & 15) + 1 }, (_, i) => field((first + i) & 15, 8 * size));
  return (thread) => {
    const start = place(thread);
    for (const [i, { get, set }] of registers.entries()) {
      if (direction === "l") set(thread, load(thread, plus(start, i * size), size));
      else store(thread, plus(start, i * size), get(thread));
    }
  };
}

/** `icm`, `stcm` and `clm` take the bytes of a word that a mask names, as one string. */
function underMask(line: Line, name: string): Run {
  const mask = line.number(1, 1, 15);
  const lows = [24, 16, 8, 0].filter((low) => mask & (1 << (low / 8)));
  const [word, place] = [general(line, 0, 32), address(line, 2)];
  const widest = lows.length === 3 ? 1 : lows.length;
  const bytesOf = (thread: Thread): Value =>
    lows.map((low) => extract(word.get(thread), low, 8)).reduce((a, b) => concat(a, b));
  const stored = (thread: Thread): Value => load(thread, place(thread), lows.length, widest);
  if (name === "clm") return comparing(bytesOf, stored, true);
  if (name === "stcm") return (thread) => store(thread, place(thread), bytesOf(thread), widest);
  return (thread) => {
    const bytes = stored(thread);
    word.set(
      thread,
      lows.reduce(
        (whole, low, i) => insert(whole, extract(bytes, bytes.width - 8 * (i + 1), 8), low),
        word.get(thread),
      ),
    );
    setCode(thread, () => bySign(bytes));
  };
}

/** `mvc` and its kin go from left to right, in the largest blocks that both operands are aligned to. */
function onStrings(line: Line, name: string): Run {
  const [displacement, [count, base]] = partsOf(line.operand(0));
  if (base === undefined) expected("a length and a base, such as 0(8,%r2)", line.operand(0));
  const [length, first, second] = [parseIntegerIn(count, 1, 256), sumOf(displacement, [base]), address(line, 1)];
  return (thread) => {
    const [to, from] = [resolved(thread, first(thread)), resolved(thread, second(thread))];
    let [lefts, rights, sum] = [constant(8, 0), constant(8, 0), constant(64, 0)];
    for (let offset = 0, size = 0; offset < length; offset += size) {
      const [here, there] = [plus(to, offset), plus(from, offset)];
      size =
        [8, 4, 2].find((part) => offset + part <= length && (Number(here.bits) | Number(there.bits)) % part === 0) ?? 1;
      const clears = name === "x" && to.bits === from.bits;
      const right = clears ? constant(8 * size, 0) : thread.read(there, size);
      if (name === "cl") [lefts, rights] = [concat(lefts, thread.read(here, size)), concat(rights, right)];
      else {
        const value = name === "mv" || clears ? right : bitwise[name](thread.read(here, size), right);
        thread.write(here, value);
        if (name !== "mv") sum = bitwise.o(sum, zext(value, 64));
      }
    }
    if (name !== "mv") setCode(thread, () => (name === "cl" ? compared(lefts, rights, true) : byZero(sum)));
  };
}

export const storageInstructions: readonly Family[] = [
  family(/^st([chg]?)(?:y|rl)?$/, (line, size) =>
    move(storage(line, 1, widths[size]).set, general(line, 0, widths[size]).get),
  ),
  family(/^icy?$/, (line) => move(general(line, 0, 8).set, storage(line, 1, 8).get)),
  family(/^(l|st)(fh|rv[hg]?)$/, (line, direction, kind) => {
    const width = widths[kind.slice(2)];
    const places = [general(line, 0, width, kind === "fh" ? 32 : 0), storage(line, 1, width)];
    const [to, from] = direction === "l" ? places : places.reverse();
    return kind === "fh" ? move(to.set, from.get) : compute(to.set, reverseBytes, from.get);
  }),
  family(new RegExp(`^(l|st)oc(g?)${suffix}$`), (line, direction, size, name) => {
    const places = [general(line, 0, widths[size]), storage(line, 1, widths[size])];
    const [to, from] = direction === "l" ? places : places.reverse();
    const condition = conditionOf(line, name, 2);
    return (thread) => thread.branch(condition(thread)) && to.set(thread, from.get(thread));
  }),
  family(/^mviy?$/, (line) => move(storage(line, 0, 8).set, immediate(line.operand(1), 8))),
  family(/^mv([hg]?)hi$/, (line, size) =>
    compute(storage(line, 0, widths[size]).set, (a) => sext(a, widths[size]), immediate(line.operand(1), 16)),
  ),
  family(/^cliy?$/, (line) => comparing(storage(line, 0, 8).get, immediate(line.operand(1), 8), true)),
  family(/^c(l?)([hfg]?)hsi$/, (line, isLogical, size) =>
    comparing(
      storage(line, 0, widths[size]).get,
      mapped(immediate(line.operand(1), 16), (a) => (isLogical ? zext : sext)(a, widths[size])),
      isLogical,
    ),
  ),
  family(/^tmy?$/, (line) => testUnderMask(storage(line, 0, 8).get, line.number(1, 0, 255), false)),
  family(/^(l|st)m(?:y|(g))?$/, multiple),
  family(/^(icm|stcm|clm)y?$/, underMask),
  family(/^(mv|cl|[nox])c$/, onStrings),
  family(/^pfd(?:rl)?$/, hint),
];
