/** The choices that every kind of generated program makes alike: types, neighbours, operands and uses of results. */
import type { UpdateOperator } from "../../syntax/ir.js";
import type { Dice } from "./random-source.js";
import type { Profile } from "./profile.js";
import { isFloat, type Place, reads, type ScalarType, type Step, widthOf } from "./spec.js";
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
export function drawType(dice: Dice, { types }: Profile, needsInteger: boolean, accesses: number): ScalarType {
  const affordable = types.filter((type) => accesses <= mostLoops || !takesLoopsOnly(type));
  const first = dice.oneOf(affordable);
  const type = takesLoopsOnly(first) && dice.percent(40) ? dice.oneOf(affordable) : first;
  return isFloat(type) && (needsInteger || dice.percent(35))
    ? dice.oneOf(affordable.filter((other) => !isFloat(other)))
    : type;
}

/** A narrow location is mostly packed with neighbours, which a wrong mask would hurt. */
export function drawPlace(dice: Dice, type: ScalarType, atBoundaries: boolean, isLds = false): Place {
  const width = widthOf(type);
  const lanes = width < 32 && dice.percent(75) ? 32 / width : dice.percent(8) ? 2 : 1;
  const initial = Array.from({ length: lanes }, (_, lane) =>
    isLds ? 0n : atBoundaries ? boundary(dice, type) : small(type, lanes > 1 ? 16 * (lane + 1) : 0),
  );
  return { type, initial, isLds: isLds || undefined };
}

/** `unused` is a chance in percent. Several real bugs need a dead result. */
export function drawResult(dice: Dice, { kind }: Pick<Step, "kind">, type: ScalarType, unused: number): Step["result"] {
  if (!reads({ kind })) return undefined;
  if (kind !== "load" && dice.percent(unused)) return "unused";
  if (kind === "cmpxchg" && dice.percent(20)) return "flag";
  return !isFloat(type) && widthOf(type) < 64 && dice.percent(15) ? dice.oneOf(["sext", "zext"] as const) : undefined;
}

export const drawSide = (dice: Dice, { isMixed }: Profile): true | undefined =>
  (isMixed && dice.percent(50)) || undefined;
