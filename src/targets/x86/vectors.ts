import {
  add,
  and,
  ashr,
  concat,
  eq,
  extract,
  insert,
  isZero,
  lshr,
  mul,
  or,
  resize,
  select,
  sext,
  sgt,
  shl,
  signBit,
  sub,
  xor,
  zext,
} from "../../semantics/values/integer.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { aligned, load, store } from "../loader/access.js";
import { andNot, fromLanes, highHalf, lanesOf, laneWise, lowHalf, repeated } from "../loader/arithmetic.js";
import { type Binary, compute, type Family, family, fixed, move, type Run, type Source } from "../loader/decoder.js";
import { clear } from "./flags.js";
import type { X86Line } from "./line.js";
import { Flag, firstXmm } from "./registers.js";
import {
  controlAt,
  firstSource,
  floatWidths,
  isVex,
  laneWidths,
  low,
  lowSink,
  scalar,
  vector,
  whole,
} from "./vector-operands.js";

/** Applies an operation to each 128 bits, as the 256-bit forms of shuffles do. */
const inHalves = (a: Value, b: Value, operation: Binary): Value => laneWise(128, operation)(a, b);

/** Intel makes an aligned 16-byte move atomic on every processor that has AVX, but only in its aligned forms. */
function vectorMove(line: X86Line, mustAlign: boolean): Run {
  const memoryIndex = [0, 1].find((index) => line.at(index).kind === "memory");
  if (memoryIndex === undefined) return move(vector(line, 0).set, line.source(1, vector(line, 0).width));
  const register = vector(line, 1 - memoryIndex);
  const size = register.width / 8;
  const { address } = line.memory(memoryIndex);
  const at: Source = mustAlign ? (thread) => aligned(thread, address(thread), size) : address;
  const widest = mustAlign && size === 16 && (isVex(line) || line.processor.features.has("avx")) ? 16 : 8;
  if (memoryIndex === 1) return (thread) => register.set(thread, load(thread, at(thread), size, widest));
  return (thread) => store(thread, at(thread), register.get(thread), widest);
}

const bitwise: Readonly<Record<string, Binary>> = { and, andn: (a, b) => andNot(b, a), or, xor };
const integerOperations: Readonly<Record<string, Binary>> = {
  add,
  sub,
  mull: mul,
  cmpeq: (a, b) => sext(eq(a, b), a.width),
  cmpgt: (a, b) => sext(sgt(a, b), a.width),
};
const shifts: Readonly<Record<string, Binary>> = { ll: shl, rl: lshr, ra: ashr };
const interleavedWidths: Readonly<Record<string, number>> = { bw: 8, wd: 16, dq: 32, qdq: 64, ps: 32, pd: 64 };

function interleave(half: string, bits: number): Binary {
  const part = (a: Value): Value[] => lanesOf(half === "l" ? lowHalf(a) : highHalf(a), bits);
  return (a, b) => inHalves(a, b, (x, y) => fromLanes(part(x).flatMap((lane, i) => [lane, part(y)[i]])));
}

/** Four lanes, each picked by two bits: the first two from `a`, the others from `b`. */
const shuffled = (a: Value, b: Value, control: number): Value =>
  fromLanes([a, a, b, b].map((source, i) => lanesOf(source, a.width / 4)[(control >> (2 * i)) & 3]));

export const vectors: readonly Family<X86Line>[] = [
  family(/^v?mov(?:([au])p[sd]|dq([au])(?:8|16|32|64)?)$/, (line: X86Line, float, integer) =>
    vectorMove(line, float + integer === "a"),
  ),
  family(/^v?mov(?:([wdq])|s([hsd]))$/, (line: X86Line, integer, float) => {
    if (!/[xy]mm/i.test(line.peek(0) + line.peek(1))) return undefined;
    const [result, source] = [line.at(0), line.at(1)];
    const width = result.width === 64 || source.width === 64 ? 64 : (laneWidths[integer] ?? floatWidths[float]);
    if (float && result.kind === "vector" && source.kind === "vector") return scalar(line, width, (_, b) => b);
    return move(lowSink(line, width), low(line, 1, width));
  }),
  family(/^v?mov([lh])p[sd]$/, (line: X86Line, half) => {
    const offset = half === "l" ? 0 : 64;
    if (line.at(0).kind === "memory")
      return compute(line.sink(0, 64), (a) => extract(a, offset, 64), vector(line, 1).get);
    const result = vector(line, 0);
    const [a, next] = firstSource(line, result);
    return compute(result.set, (x, y) => insert(x, y, offset), a, line.source(next, 64));
  }),
  family(/^v?movlhps$/, (line: X86Line) => whole(line, interleave("l", 64))),
  family(/^v?movhlps$/, (line: X86Line) => whole(line, (a, b) => interleave("h", 64)(b, a))),
  family(/^v?p?(and|andn|or|xor)(p[sd]|[dq]?)$/, (line: X86Line, name) => {
    if (!/[xy]mm/i.test(line.peek(0))) return undefined;
    const isZeroing = name === "xor" && line.count > 1 && line.from(0).at(-1) === line.operand(line.count - 2);
    return isZeroing
      ? move(vector(line, 0).set, fixed(constant(vector(line, 0).width, 0)))
      : whole(line, bitwise[name]);
  }),
  family(/^v?p(add|sub|mull|cmpeq|cmpgt)([bwdq])$/, (line: X86Line, name, size) =>
    whole(line, laneWise(laneWidths[size], integerOperations[name])),
  ),
  family(/^v?ps(ll|rl|ra)(dq|[wdq])$/, (line: X86Line, name, size) => {
    const result = vector(line, 0);
    const [a, next] = firstSource(line, result);
    const count = size === "dq" ? fixed(constant(16, 8 * controlAt(line, next))) : low(line, next, 64);
    return compute(
      result.set,
      (x, n) => fromLanes(lanesOf(x, laneWidths[size] ?? 128).map((lane) => shifts[name](lane, n))),
      a,
      count,
    );
  }),
  family(/^v?p?unpck([lh])(bw|wd|q?dq|p[sd])$/, (line: X86Line, half, size) =>
    whole(line, interleave(half, interleavedWidths[size])),
  ),
  family(/^v?shufps$/, (line: X86Line) =>
    whole(line, (a, b, control) => inHalves(a, b, (x, y) => shuffled(x, y, control)), true),
  ),
  family(/^v?shufpd$/, (line: X86Line) => {
    if (vector(line, 0).width > 128) return undefined;
    return whole(
      line,
      (a, b, control) => concat(lanesOf(b, 64)[(control >> 1) & 1], lanesOf(a, 64)[control & 1]),
      true,
    );
  }),
  family(/^(?:v?pshuf(d|lw|hw)|vpermilps)$/, (line: X86Line, kind) => {
    const result = vector(line, 0);
    const control = controlAt(line, 2);
    const [offset, width] = kind === "lw" ? [0, 64] : kind === "hw" ? [64, 64] : [0, 128];
    const shuffle = (a: Value): Value =>
      insert(a, shuffled(extract(a, offset, width), extract(a, offset, width), control), offset);
    return compute(result.set, (a) => inHalves(a, a, shuffle), line.source(1, result.width));
  }),
  family(/^v?(?:pextr([bwdq])|extractps)$/, (line: X86Line, size) => {
    const width = laneWidths[size] ?? 32;
    const offset = (controlAt(line, 2) * width) % 128;
    return compute(lowSink(line, width), (a) => extract(a, offset, width), vector(line, 1).get);
  }),
  family(/^v?pinsr([bwdq])$/, (line: X86Line, size) => {
    const result = vector(line, 0);
    const [a, next] = firstSource(line, result);
    const offset = (controlAt(line, next + 1) * laneWidths[size]) % 128;
    return compute(result.set, (x, y) => insert(x, y, offset), a, low(line, next, laneWidths[size]));
  }),
  family(/^(?:vbroadcasts([sd])|vpbroadcast([bwdq])|v?movddup)$/, (line: X86Line, float, integer) => {
    const result = vector(line, 0);
    if (line.mnemonic.endsWith("dup") && result.width > 128) return undefined;
    return compute(
      result.set,
      (a) => repeated(a, result.width),
      low(line, 1, floatWidths[float] ?? laneWidths[integer] ?? 64),
    );
  }),
  family(/^v?pmov([sz])x(b[wdq]|w[dq]|dq)$/, (line: X86Line, kind, sizes) => {
    const result = vector(line, 0);
    const [from, to] = [laneWidths[sizes[0]], laneWidths[sizes[1]]];
    return compute(
      result.set,
      (a) => fromLanes(lanesOf(a, from).map((lane) => (kind === "s" ? sext : zext)(lane, to))),
      low(line, 1, (result.width * from) / to),
    );
  }),
  family(/^v?blendvp([sd])$/, (line: X86Line, size) => {
    const result = vector(line, 0);
    const [a, next] = firstSource(line, result);
    const mask: Source =
      line.count > next + 1
        ? line.source(next + 1, result.width)
        : (thread) => resize(thread.get(firstXmm), result.width);
    const lanes = (value: Value): Value[] => lanesOf(value, floatWidths[size]);
    return compute(
      result.set,
      (x, y, m) => fromLanes(lanes(m).map((lane, i) => select(signBit(lane), lanes(y)[i], lanes(x)[i]))),
      a,
      line.source(next, result.width),
      mask,
    );
  }),
  family(/^v?(?:pmovmskb|movmskp([sd]))$/, (line: X86Line, size) => {
    const result = line.register(0);
    return compute(
      result.set,
      (a) => resize(fromLanes(lanesOf(a, floatWidths[size] ?? 8).map(signBit)), result.width),
      vector(line, 1).get,
    );
  }),
  family(/^v?(?:blendp([sd])|pblend([wd]))$/, (line: X86Line, float, integer) => {
    const lanes = (value: Value): Value[] => lanesOf(value, floatWidths[float] ?? laneWidths[integer]);
    return whole(
      line,
      (a, b, control) => fromLanes(lanes(a).map((lane, i) => ((control >> (i % 8)) & 1 ? lanes(b)[i] : lane))),
      true,
    );
  }),
  family(/^vextract[fi]128$/, (line: X86Line) => {
    const half = controlAt(line, 2) & 1 ? highHalf : lowHalf;
    return compute(line.sink(0, 128), half, line.source(1, 256));
  }),
  family(/^vinsert[fi]128$/, (line: X86Line) => {
    const offset = 128 * (controlAt(line, 3) & 1);
    return compute(line.sink(0, 256), (a, b) => insert(a, b, offset), line.source(1, 256), line.source(2, 128));
  }),
  family(/^v?ptest$/, (line: X86Line) => {
    const a = vector(line, 0);
    const source = line.source(1, a.width);
    return (thread) => {
      const b = source(thread);
      for (const flag of Object.values(Flag)) thread.set(flag, clear);
      thread.set(Flag.zero, isZero(and(b, a.get(thread))));
      thread.set(Flag.carry, isZero(andNot(b, a.get(thread))));
    };
  }),
];
