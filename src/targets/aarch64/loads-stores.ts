/** AArch64's plain and ordered loads and stores. */
import { Annotation } from "../../semantics/program/event.js";
import type { Thread } from "../../semantics/program/thread.js";
import { trunc } from "../../semantics/values/integer.js";
import type { Value } from "../../semantics/values/value.js";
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
} from "../loader/access.js";
import { extend, fromLanes, identity, lanesOf, repeated } from "../loader/arithmetic.js";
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
} from "../loader/decoder.js";
import { immediate } from "../loader/symbols.js";
import { address, requireTwoResults, sizeBits, transferAddress } from "./operands.js";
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

function loadInto(line: Line, signed: string, suffix: string, annotations: number): Run {
  const result = transferred(line);
  if (line.peek(1).startsWith("=")) return move(result.set, immediate(line.operand(1).slice(1), result.width));
  const place = transferAddress(line, 1);
  const size = accessSize(result, suffix);
  return (thread) => {
    const at = place(thread);
    const value =
      annotations && size <= 8
        ? thread.read(atomicAddress(thread, line.processor, at, size), size, annotations)
        : load(thread, at, size, 8, annotations);
    result.set(thread, extend(value, result.width, signed));
  };
}

function storeFrom(line: Line, suffix: string, annotations: number): Run {
  const data = transferred(line);
  const place = transferAddress(line, 1);
  const size = accessSize(data, suffix);
  return (thread) => {
    const value = trunc(data.get(thread), 8 * size);
    const at = place(thread);
    if (annotations && size <= 8) thread.write(atomicAddress(thread, line.processor, at, size), value, annotations);
    else store(thread, at, value, 8, annotations);
  };
}

interface Pair {
  readonly first: Register;
  readonly second: Register;
  readonly place: Source;
  /** Whether LSE2 makes one access of the two, if it is aligned. */
  readonly canBeWhole: boolean;
}

function pairOf(line: Line, annotations: number): Pair {
  const first = register(line.operand(0));
  const second = register(line.operand(1), first.width);
  const isOnStack = /^\[\s*sp\b/i.test(line.peek(2)) || first.number === stackPointer;
  const hasLse2 = line.processor.features.has("lse2") || annotations !== Annotation.plain;
  const canBeWhole = hasLse2 && first.kind === "general" && !isOnStack && !/^(?:ldpsw|ldnp|stnp)$/.test(line.mnemonic);
  return { first, second, place: transferAddress(line, 2), canBeWhole };
}

function loadPair(line: Line, isSignedWord: string, annotations: number): Run {
  const { first, second, place, canBeWhole } = pairOf(line, annotations);
  requireTwoResults(line);
  const size = accessSize(first, isSignedWord && "w");
  return (thread) => {
    const at = canBeWhole ? resolved(thread, place(thread)) : place(thread);
    const whole = canBeWhole && isAligned(at, 2 * size) ? thread.read(at, 2 * size, annotations) : undefined;
    const [a, b] = [0, size].map((offset) =>
      whole ? partAt(thread, whole, offset, size) : load(thread, plus(at, offset), size, 8, annotations),
    );
    first.set(thread, extend(a, first.width, isSignedWord));
    second.set(thread, extend(b, first.width, isSignedWord));
  };
}

function storePair(line: Line, annotations: number): Run {
  const { first, second, place, canBeWhole } = pairOf(line, annotations);
  const size = first.width / 8;
  return (thread) => {
    const [a, b] = [first.get(thread), second.get(thread)];
    const at = canBeWhole ? resolved(thread, place(thread)) : place(thread);
    if (canBeWhole && isAligned(at, 2 * size)) thread.write(at, joined(thread, a, b), annotations);
    else {
      store(thread, at, a, 8, annotations);
      store(thread, plus(at, size), b, 8, annotations);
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
  family(/^ldu?r(?:(s)(?=.))?([bhw]?)$/, (line, signed, size) => loadInto(line, signed, size, Annotation.plain)),
  family(/^stu?r([bh]?)$/, (line, size) => storeFrom(line, size, Annotation.plain)),
  family(/^ldar([bh]?)$/, (line, size) => loadInto(line, "", size, acquireIf(true))),
  // RCpc: an earlier store-release may pass these.
  family(/^ldap(?:u?r(?:(s)(?=.))?([bhw]?)|1)$/, (line, signed, size) =>
    loadInto(line, signed, size, Annotation.acquire),
  ),
  family(/^stl(?:u?r([bh]?)|1)$/, (line, size) => storeFrom(line, size, releaseIf(true))),
  family(/^ldn?p(sw)?$/, (line, isSignedWord) => loadPair(line, isSignedWord, Annotation.plain)),
  family(/^stn?p$/, (line) => storePair(line, Annotation.plain)),
  family(/^ldiapp$/, (line) => loadPair(line, "", Annotation.acquire)),
  family(/^stilp$/, (line) => storePair(line, releaseIf(true))),
];
