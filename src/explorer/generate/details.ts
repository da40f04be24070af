/** The choices that every kind of generated program makes alike: types, neighbours, operands and uses of results. */
import type { UpdateOperator } from "../../syntax/ir.js";
import type { Profile } from "./profile.js";
import type { RandomSource } from "./random-source.js";
import { isFloat, reads, type ScalarType, type SpecLocation, type SpecOperation, widthOf } from "./spec.js";
import { boundary, small } from "./values.js";

/**
 * On most machines these are retry loops, and each loop that contends for a location multiplies the runs. A fault
 * needs one such operation and perhaps one rival, so a program has few of them.
 */
export const mostLoops = 2;
export const isLoop = (operator: UpdateOperator): boolean =>
  operator !== "xchg" && operator !== "add" && operator !== "sub";
const takesLoopsOnly = (type: ScalarType): boolean => type === "i128" || type === "half";

/** `accesses` is the number that its location may get. */
export function drawType(
  random: RandomSource,
  { types }: Profile,
  needsInteger: boolean,
  accesses: number,
): ScalarType {
  const affordable = types.filter((type) => accesses <= mostLoops || !takesLoopsOnly(type));
  const first = random.oneOf(affordable);
  const type = takesLoopsOnly(first) && random.percent(40) ? random.oneOf(affordable) : first;
  return isFloat(type) && (needsInteger || random.percent(35))
    ? random.oneOf(affordable.filter((other) => !isFloat(other)))
    : type;
}

/** A narrow location is mostly packed with neighbours, which a wrong mask would hurt. */
export function drawPlace(
  random: RandomSource,
  type: ScalarType,
  atBoundaries: boolean,
  isPerWorkgroup = false,
): SpecLocation {
  const width = widthOf(type);
  const lanes = width < 32 && random.percent(75) ? 32 / width : random.percent(8) ? 2 : 1;
  const initial = Array.from({ length: lanes }, (_, lane) =>
    isPerWorkgroup ? 0n : atBoundaries ? boundary(random, type) : small(type, lanes > 1 ? 16 * (lane + 1) : 0),
  );
  return { type, initial, isPerWorkgroup: isPerWorkgroup || undefined };
}

/** `unused` is a chance in percent. Several real bugs need a dead result. */
export function drawResult(
  random: RandomSource,
  { kind }: Pick<SpecOperation, "kind">,
  type: ScalarType,
  unused: number,
): SpecOperation["result"] {
  if (!reads({ kind })) return undefined;
  if (kind !== "load" && random.percent(unused)) return "unused";
  if (kind === "cmpxchg" && random.percent(20)) return "flag";
  return !isFloat(type) && widthOf(type) < 64 && random.percent(15)
    ? random.oneOf(["sext", "zext"] as const)
    : undefined;
}

export const drawSide = (random: RandomSource, { isMixed }: Profile): true | undefined =>
  (isMixed && random.percent(50)) || undefined;
