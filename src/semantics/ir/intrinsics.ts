/** LLVM's intrinsics, and the few pieces of inline assembly that have a meaning in the IR. */

import { notModelled } from "../../syntax/diagnostic.js";
import type { Type } from "../../syntax/ir.js";
import { bitsOf, type DataLayout, offsetOf } from "../../syntax/layout.js";
import type { Thread } from "../program/thread.js";
import { atomicLoad, atomicStore, atomicUpdate } from "../runtime/atomics.js";
import { copyMemory, fillMemory } from "../runtime/memory.js";
import { workgroupBarrier } from "../runtime/workgroup-barrier.js";
import { type FloatOperator, floatAbsolute } from "../values/float.js";
import * as int from "../values/integer.js";
import { constant, maskOf, poisonIf, type Value } from "../values/value.js";
import { floatResult, formatOf, overflows } from "./computations.js";

export interface IntrinsicCall {
  readonly thread: Thread;
  readonly values: readonly Value[];
  /** Of the result. */
  readonly type: Type;
  readonly layout: DataLayout;
}

export type Intrinsic = (call: IntrinsicCall) => Value | undefined;

/** The number of `s_barrier`s that a thread has passed. */
export const barrierCount = 1;

const pure =
  (compute: (...values: Value[]) => Value): Intrinsic =>
  ({ values }) =>
    compute(...values);
const noEffect: Intrinsic = ({ type, layout }) =>
  type.kind === "void" ? undefined : constant(bitsOf(type, layout), 0);
const float =
  (operator: FloatOperator): Intrinsic =>
  ({ values: [a, b], type }) =>
    floatResult(operator, formatOf(type), a, b);
const counting = (count: (a: Value) => Value): Intrinsic =>
  pure((a, zeroIsPoison) => poisonIf(count(a), int.and(zeroIsPoison, int.isZero(a))));
const funnel = (isLeft: boolean): Intrinsic =>
  pure((high, low, count) => {
    const shifted = (isLeft ? int.shl : int.lshr)(
      int.concat(high, low),
      int.urem(count, constant(count.width, count.width)),
    );
    return int.extract(shifted, isLeft ? low.width : 0, low.width);
  });
const threeWay =
  (less: typeof int.ult): Intrinsic =>
  ({ values: [a, b], type, layout }) =>
    int.sub(int.zext(less(b, a), bitsOf(type, layout)), int.zext(less(a, b), bitsOf(type, layout)));

function checked(sign: string, name: string, kind: string): Intrinsic {
  const operation = name === "add" ? int.add : name === "sub" ? int.sub : int.mul;
  return ({ values: [a, b], type, layout }) => {
    const overflow = overflows(operation, sign === "s" ? int.sext : int.zext, a, b);
    const result = operation(a, b);
    if (kind !== "sat")
      return int.insert(int.zext(result, bitsOf(type, layout)), overflow, 8 * offsetOf(type, 1, layout));
    const signedLimit = int.add(constant(a.width, maskOf(a.width - 1)), int.zext(int.signBit(a), a.width));
    return int.select(overflow, sign === "s" ? signedLimit : constant(a.width, name === "add" ? -1 : 0), result);
  };
}

/** AMDGPU's barrier orders no memory, but fences can use its relaxed atomics. NVPTX's orders all. */
const barrier =
  (ordersMemory: boolean): Intrinsic =>
  ({ thread, values: [name] }) => {
    if (name && name.bits !== 0n) throw notModelled("a barrier other than number 0");
    workgroupBarrier(thread, barrierCount, {
      announce: (address) =>
        atomicStore(thread, { address, order: ordersMemory ? "release" : "monotonic" }, constant(32, 1)),
      look: (address) => atomicLoad(thread, { address, order: ordersMemory ? "acquire" : "monotonic" }, 4),
      awaitsOwnWavefront: ordersMemory,
    });
    return undefined;
  };

/** By the name after `llvm.`, without the suffixes that name types. */
const intrinsics: readonly (readonly [RegExp, Intrinsic])[] = [
  [
    /^(lifetime|invariant|dbg|assume|prefetch|donothing|sideeffect|stacksave|stackrestore|is\.constant|experimental\.noalias|fake\.use)\b/,
    noEffect,
  ],
  [/^(x86\.sse2\.pause|aarch64\.(hint|isb)|arm\.hint|riscv\.pause|amdgcn\.(wave\.barrier|s\.sleep))$/, noEffect],
  [/^(expect|threadlocal\.address|launder\.invariant|strip\.invariant|ssa\.copy|arithmetic\.fence)\b/, pure((a) => a)],
  [/^(ubsan|debug)?trap$/, ({ thread }) => thread.trap("it reaches llvm.trap")],
  [/^mem(cpy|move)\./, ({ thread, values: [to, from, length] }) => copyMemory(thread, to, from, length)],
  [/^memset\./, ({ thread, values: [to, byte, length] }) => fillMemory(thread, to, byte, length)],
  [/^amdgcn\.s\.barrier$/, barrier(false)],
  [/^nvvm\.barrier(?:0|\.cta\.sync\.aligned\.all)$/, barrier(true)],
  [/^umax\./, pure(int.umax)],
  [/^umin\./, pure(int.umin)],
  [/^smax\./, pure(int.smax)],
  [/^smin\./, pure(int.smin)],
  [/^abs\./, pure((a) => int.select(int.signBit(a), int.neg(a), a))],
  [/^ctlz\./, counting(int.countLeadingZeros)],
  [/^cttz\./, counting(int.countTrailingZeros)],
  [/^ctpop\./, pure(int.countOnes)],
  [/^bswap\./, pure(int.reverseBytes)],
  [/^bitreverse\./, pure(int.reverseBits)],
  [/^fshl\./, funnel(true)],
  [/^fshr\./, funnel(false)],
  [/^ucmp\./, threeWay(int.ult)],
  [/^scmp\./, threeWay(int.slt)],
  [/^ptrmask\./, pure((pointer, mask) => int.and(pointer, int.resize(mask, pointer.width)))],
  [/^max(imum)?num\./, float("fmax")],
  [/^min(imum)?num\./, float("fmin")],
  [/^maximum\./, float("fmaximum")],
  [/^minimum\./, float("fminimum")],
  [/^fabs\./, pure(floatAbsolute)],
  [/^copysign\./, pure((a, b) => int.insert(a, int.signBit(b), a.width - 1))],
];

export function findIntrinsic(name: string): Intrinsic | undefined {
  if (!name.startsWith("llvm.")) return undefined;
  const rest = name.slice("llvm.".length);
  const [, sign, operation, kind] = /^([su])(add|sub|mul)\.(with\.overflow|sat)\./.exec(rest) ?? [];
  return sign ? checked(sign, operation, kind) : intrinsics.find(([pattern]) => pattern.test(rest))?.[1];
}

/** Compiler barriers and the hints of a spin loop, on any architecture. */
const hint = /^(|pause|yield|nop|rep|rep\s+nop|isb|isb\s+sy|or\s+(1|2|27),\s*\2,\s*\2)$/i;
const bitOperations: Readonly<Record<string, (word: Value, bit: Value) => Value>> = {
  s: int.or,
  r: (word, bit) => int.and(word, int.not(bit)),
  c: int.xor,
};

export function findInlineAssembly(template: string): Intrinsic | undefined {
  if (template.split(/[;\n]/).every((line) => hint.test(line.trim()))) {
    // An empty statement with an output passes its input through, out of the optimiser's sight.
    return ({ values }) => values[0];
  }
  // What clang makes of MSVC's bit tests on x86. The index is signed, and is not reduced to one word.
  const [, lock, action, suffix] = /^(lock )?bt([src]?)([lq]) \$2, \(\$1\)$/.exec(template) ?? [];
  if (!suffix) return undefined;
  return ({ thread, values: [base, index] }) => {
    const size = suffix === "q" ? 8 : 4;
    const words = int.ashr(int.resizeSigned(index, base.width), constant(8, Math.log2(8 * size)));
    const address = int.add(base, int.mul(words, constant(base.width, size)));
    const bit = int.shl(constant(8 * size, 1), int.trunc(index, Math.log2(8 * size)));
    const change = (word: Value): Value => bitOperations[action](word, bit);
    const old = lock ? atomicUpdate(thread, { address, order: "seq_cst" }, size, change) : thread.read(address, size);
    if (action && !lock) thread.write(address, change(old));
    return int.zext(int.not(int.isZero(int.and(old, bit))), 8);
  };
}
