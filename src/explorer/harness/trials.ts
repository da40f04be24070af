/** The numbers that harnesses put in memory and pass to a function. */
import { updated } from "../../semantics/ir/computations.js";
import { constant, maskOf } from "../../semantics/values/value.js";
import type { FloatFormat, Type } from "../../syntax/ir.js";
import { floatBits } from "../../syntax/layout.js";
import type { Access } from "./probe.js";

/** What the location holds before a call, and the call's arguments by their role. */
export interface Trial {
  readonly old: bigint;
  readonly value: bigint;
  readonly expected: bigint;
  /** From a solver: every argument that is no address, and the bits above each. */
  readonly arguments?: readonly bigint[];
  readonly garbage?: readonly bigint[];
}

/** No two bytes are equal, and every byte has its sign bit set. */
export const pattern = (bits: number): bigint => 0x8f9e_adbc_cbda_e9f8_8796_a5b4_c3d2_e1f1n & maskOf(bits);
/** Differs from `pattern` in every byte, and no byte has its sign bit set. */
export const otherPattern = (bits: number): bigint => pattern(bits) ^ maskOf(bits);

/** 6, 3, -2.5, 0.1, infinity and a quiet NaN. */
const floats: Readonly<Record<FloatFormat, readonly bigint[]>> = {
  half: [0x4600n, 0x4200n, 0xc100n, 0x2e66n, 0x7c00n, 0x7e00n],
  bfloat: [0x40c0n, 0x4040n, 0xc020n, 0x3dcdn, 0x7f80n, 0x7fc0n],
  float: [0x40c0_0000n, 0x4040_0000n, 0xc020_0000n, 0x3dcc_cccdn, 0x7f80_0000n, 0x7fc0_0000n],
  double: [0x4018n << 48n, 0x4008n << 48n, 0xc004n << 48n, 0x3fb9_9999_9999_999an, 0x7ff0n << 48n, 0x7ff8n << 48n],
  fp128: [
    0x4001_8n << 108n,
    0x4000_8n << 108n,
    0xc000_4n << 108n,
    0x3ffb_9999_9999_9999_9999_9999_9999_999an,
    0x7fff_0n << 108n,
    0x7fff_8n << 108n,
  ],
};

/** Those numbers, if the type holds floats. Each lane of a vector has the next of the first four. */
function floatsOf(type: Type): readonly bigint[] | undefined {
  if (type.kind === "float") return floats[type.format];
  if (type.kind !== "array" || type.element.kind !== "float") return undefined;
  const { format } = type.element;
  return floats[format].map((first, i) =>
    Array.from({ length: type.count - 1 }, (_, lane) => floats[format][(i + lane + 1) % 4]).reduce(
      (whole, bits, lane) => whole | (bits << BigInt((lane + 1) * floatBits[format])),
      first,
    ),
  );
}

const typeOf = ({ operation }: Access): Type => (operation.op === "load" ? operation.type : operation.value.type);

const trial = (old: bigint, value: bigint, expected = old): Trial => ({ old, value, expected });

/** The constant that the function itself compares with, or else operates with. */
function ownConstant({ operation }: Access): bigint | undefined {
  const operand =
    operation.op === "cmpxchg" ? operation.expected : operation.op === "load" ? undefined : operation.value;
  return operand?.kind === "constant" ? operand.bits : undefined;
}

/** Pairs on both sides of each boundary: the sign, a carry out, and a carry or a comparison between the halves. */
function boundaryPairs(access: Access): [old: bigint, value: bigint][] {
  const numbers = floatsOf(typeOf(access));
  const bits = 8 * access.size;
  if (numbers) {
    const [six, three, negative, tenth, infinity, nan] = numbers;
    const negativeZero = 1n << BigInt(bits - 1);
    return [
      [six, three],
      [negative, tenth],
      [tenth, negative],
      [tenth, six],
      [three, infinity],
      [three, nan],
      [nan, negative],
      [0n, negativeZero],
      [negativeZero, 0n],
    ];
  }
  const [high, low] = [pattern(bits), otherPattern(bits)];
  const mixed: [bigint, bigint][] = [
    [high, low >> 1n],
    [low, high + 2n],
  ];
  const { operation } = access;
  if (operation.op !== "atomicrmw" || ["xchg", "and", "nand", "or", "xor"].includes(operation.operator))
    return operation.op === "atomicrmw" ? [...mixed, [high, high >> 4n]] : mixed;
  const [sign, half] = [1n << BigInt(bits - 1), 1n << BigInt(bits / 2)];
  return [
    ...mixed,
    [maskOf(bits), 1n],
    [0n, sign],
    [high, high],
    [sign + 1n, maskOf(bits)],
    [half - 1n, 1n],
    [half, 2n * half - 1n],
  ];
}

/** The calls that would show a wrong value. */
export function valueTrials(access: Access): Trial[] {
  const bits = 8 * access.size;
  const trials = boundaryPairs(access).map(([old, value]) => trial(old, value));
  const own = floatsOf(typeOf(access)) || access.operation.op === "store" ? undefined : ownConstant(access);
  const [high, low] = [pattern(bits), otherPattern(bits)];
  if (access.operation.op === "cmpxchg") {
    const expected = own ?? high;
    const near = [0n, 1n, 1n << BigInt(bits - 1)].slice(own === undefined ? 1 : 0);
    return [...trials, ...near.map((difference) => trial(expected ^ difference, low, expected))];
  }
  const near = own === undefined ? [] : [own - 1n, own, own + 1n];
  return [...trials, ...near.map((old) => trial(old & maskOf(bits), low))];
}

/** One way in which an operation can end, and a call that ends so. */
export interface Way {
  /** `keeps` writes the value that it read. */
  readonly ending: "reads" | "changes" | "keeps" | "fails";
  readonly trial: Trial;
  /** Two more contents for the location. On the first the operation ends otherwise, if it can. */
  readonly others: readonly [bigint, bigint];
}

function contentsFor(access: Access): bigint[] {
  const numbers = floatsOf(typeOf(access));
  const bits = 8 * access.size;
  const sign = 1n << BigInt(bits - 1);
  if (numbers) return [...numbers.slice(0, 4), sign, 0n];
  return [2n, 1n, 3n, 5n, 6n, pattern(bits), otherPattern(bits), maskOf(bits), sign, sign - 1n, 0n];
}

function contentAfter(access: Access, { old, value, expected }: Trial): bigint | undefined {
  const { operation, size } = access;
  if (operation.op === "load") return old;
  const operand = operation.value.kind === "constant" ? operation.value.bits : value;
  if (operation.op === "store") return operand;
  if (operation.op === "cmpxchg") return old === (ownConstant(access) ?? expected) ? operand : old;
  return updated(operation.operator, typeOf(access), constant(8 * size, old), constant(8 * size, operand)).bits;
}

export function wayOf(access: Access, ending: Way["ending"], found: Trial): Way {
  const isChanged = (old: bigint): boolean => contentAfter(access, { ...found, old }) !== old;
  const unused = [
    ...(ending === "fails" ? [ownConstant(access) ?? found.expected] : []),
    ...contentsFor(access),
  ].filter((content) => content !== found.old && content !== contentAfter(access, found));
  const [first, second] = new Set([...unused.filter(isChanged), ...unused]);
  return { ending, trial: found, others: [first, second] };
}

export function waysOf(access: Access): Way[] {
  const { operation } = access;
  const contents = contentsFor(access);
  if (operation.op === "load") return [wayOf(access, "reads", trial(contents[1], 0n))];
  const expected = ownConstant(access) ?? contents[0];
  const trials = [0n, ...contents].flatMap((old) => contents.toReversed().map((value) => trial(old, value, expected)));
  const simplest = (which: (found: Trial) => boolean): Trial | undefined =>
    trials.find((found) => found.value === contents[1] && which(found)) ?? trials.find(which);
  const changes = (found: Trial): boolean => contentAfter(access, found) !== found.old;
  const found: Partial<Record<Way["ending"], Trial>> =
    operation.op === "cmpxchg"
      ? {
          changes: trial(expected, expected === contents[1] ? contents[0] : contents[1]),
          fails: simplest(({ old }) => old !== expected),
        }
      : {
          changes: simplest(changes),
          keeps: operation.op === "store" ? undefined : simplest((other) => !changes(other)),
        };
  return Object.entries(found).flatMap(([ending, call]) => (call ? wayOf(access, ending as Way["ending"], call) : []));
}

/** A call whose operand, and the value that a rival writes, fill the location, so that a torn access shows. */
export function fillingTrial(access: Access): Trial {
  const numbers = floatsOf(typeOf(access));
  const bits = 8 * access.size;
  return numbers ? trial(numbers[3], numbers[2] | 1n, 0n) : trial(pattern(bits), otherPattern(bits), 0n);
}
