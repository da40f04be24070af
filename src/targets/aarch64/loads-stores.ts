/** AArch64's plain and ordered loads and stores. */
import { Mark } from "../../semantics/event.js";
import { trunc } from "../../semantics/integer.js";
import type { Thread } from "../../semantics/thread.js";
import type { Value } from "../../semantics/value.js";
import {
  acquireIf,
  aligned,
  isAligned,
  joined,
  load,
  partAt,
  plus,
  releaseIf,
  resolved,
  store,
} from "../assembly/access.js";
import { extend, fromLanes, identity, lanesOf, repeated } from "../assembly/arithmetic.js";
import {
  expected,
  type Family,
  family,
  type Line,
  move,
  type Processor,
  type Run,
  type Source,
  type Unary,
} from "../assembly/decoder.js";
import { immediate } from "../assembly/symbols.js";
import { address, sizeBits } from "./operands.js";
import { type Register, register, stackPointer } from "./registers.js";

/** An ordered or atomic access must be aligned. With LSE2 it need only stay within 16 aligned bytes. */
export function atomicAddress(thread: Thread, { features }: Processor, place: Value, size: number): Value {
  const known = resolved(thread, place);
  return features.has("lse2") && Number((known.bits ?? 0n) & 15n) + size <= 16 ? known : aligned(thread, known, size);
}

export function accessSize(data: Register, suffix: string): number {
  const bits = suffix ? sizeBits[suffix] : data.width;
  return bits <= data.width ? bits / 8 : expected("a wider register", `${data.width} bits`);
}

/** A register, or one lane in braces. */
const transferred = (line: Line): Register => register(line.operand(0).replace(/^\{\s*(\S+)\s*\}/, "$1"));

function loadInto(line: Line, signed: string, suffix: string, marks: number): Run {
  const result = transferred(line);
  if (line.peek(1).startsWith("=")) return move(result.set, immediate(line.operand(1).slice(1), result.width));
  const place = address(line, 1);
  const size = accessSize(result, suffix);
  return (thread) => {
    const at = place(thread);
    const value =
      marks && size <= 8
        ? thread.read(atomicAddress(thread, line.processor, at, size), size, marks)
        : load(thread, at, size, 8, marks);
    result.set(thread, extend(value, result.width, signed));
  };
}

function storeFrom(line: Line, suffix: string, marks: number): Run {
  const data = transferred(line);
  const place = address(line, 1);
  const size = accessSize(data, suffix);
  return (thread) => {
    const value = trunc(data.get(thread), 8 * size);
    const at = place(thread);
    if (marks && size <= 8) thread.write(atomicAddress(thread, line.processor, at, size), value, marks);
    else store(thread, at, value, 8, marks);
  };
}

interface Pair {
  readonly first: Register;
  readonly second: Register;
  readonly place: Source;
  /** Whether LSE2 makes one access of the two, if it is aligned. */
  readonly canBeWhole: boolean;
}

function pairOf(line: Line, marks: number): Pair {
  const first = register(line.operand(0));
  const second = register(line.operand(1), first.width);
  const isOnStack = /^\[\s*sp\b/i.test(line.peek(2)) || first.number === stackPointer;
  const hasLse2 = line.processor.features.has("lse2") || marks !== Mark.plain;
  const canBeWhole = hasLse2 && first.kind === "general" && !isOnStack && !/^(?:ldpsw|ldnp|stnp)$/.test(line.mnemonic);
  return { first, second, place: address(line, 2), canBeWhole };
}

function loadPair(line: Line, isSignedWord: string, marks: number): Run {
  const { first, second, place, canBeWhole } = pairOf(line, marks);
  const size = accessSize(first, isSignedWord && "w");
  return (thread) => {
    const at = canBeWhole ? resolved(thread, place(thread)) : place(thread);
    const whole = canBeWhole && isAligned(at, 2 * size) ? thread.read(at, 2 * size, marks) : undefined;
    const [a, b] = [0, size].map((offset) =>
      whole ? partAt(thread, whole, offset, size) : load(thread, plus(at, offset), size, 8, marks),
    );
    first.set(thread, extend(a, first.width, isSignedWord));
    second.set(thread, extend(b, first.width, isSignedWord));
  };
}

function storePair(line: Line, marks: number): Run {
  const { first, second, place, canBeWhole } = pairOf(line, marks);
  const size = first.width / 8;
  return (thread) => {
    const [a, b] = [first.get(thread), second.get(thread)];
    const at = canBeWhole ? resolved(thread, place(thread)) : place(thread);
    if (canBeWhole && isAligned(at, 2 * size)) thread.write(at, joined(thread, a, b), marks);
    else {
      store(thread, at, a, 8, marks);
      store(thread, plus(at, size), b, 8, marks);
    }
  };
}

/** `ld1` and `st1` of one register or one lane. The first element is at the lowest address in either byte order. */
function elements(line: Line, direction: string): Run {
  const [data, place] = [transferred(line), address(line, 1)];
  const ordered: Unary = line.processor.bigEndian ? (a) => fromLanes(lanesOf(a, data.laneBits).reverse()) : identity;
  if (direction === "ld") return (thread) => data.set(thread, ordered(load(thread, place(thread), data.width / 8)));
  return (thread) => store(thread, place(thread), ordered(data.get(thread)));
}

export const loadsAndStores: readonly Family[] = [
  family(/^(ld|st)1$/, elements),
  family(/^ld1r$/, (line) => {
    const [result, place] = [transferred(line), address(line, 1)];
    return (thread) => result.set(thread, repeated(load(thread, place(thread), result.laneBits / 8), result.width));
  }),
  family(/^ldu?r(?:(s)(?=.))?([bhw]?)$/, (line, signed, size) => loadInto(line, signed, size, Mark.plain)),
  family(/^stu?r([bh]?)$/, (line, size) => storeFrom(line, size, Mark.plain)),
  family(/^ldar([bh]?)$/, (line, size) => loadInto(line, "", size, acquireIf(true))),
  // RCpc: an earlier store-release may pass these.
  family(/^ldap(?:u?r(?:(s)(?=.))?([bhw]?)|1)$/, (line, signed, size) => loadInto(line, signed, size, Mark.acquire)),
  family(/^stl(?:u?r([bh]?)|1)$/, (line, size) => storeFrom(line, size, releaseIf(true))),
  family(/^ldn?p(sw)?$/, (line, isSignedWord) => loadPair(line, isSignedWord, Mark.plain)),
  family(/^stn?p$/, (line) => storePair(line, Mark.plain)),
  family(/^ldiapp$/, (line) => loadPair(line, "", Mark.acquire)),
  family(/^stilp$/, (line) => storePair(line, releaseIf(true))),
];
