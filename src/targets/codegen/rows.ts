/** Selectors, which say when a row of a table applies, and shorthands for writing rows. */
import { floatUpdates, integerUpdates, orderings } from "../../syntax/ir.js";
import type { Rows, Sequence } from "../contract/lowering.js";

const predicates = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];

/** A row that names a later category is more specific than any row that names only earlier ones. */
const categories: readonly (readonly string[])[] = [
  orderings,
  orderings.map((order) => `success=${order}`),
  orderings.map((order) => `failure=${order}`),
  ["nowrap", "wrapping"],
  ["flat", "global", "lds", "private"],
  ["singlethread", "wavefront", "workgroup", "cluster", "agent", "system"],
  ["one-as"],
  ["used", "unused"],
  [...integerUpdates, ...floatUpdates, ...predicates, "zext", "sext"],
  ["i8", "i16", "i32", "i64", "i128"],
];

export const selectorWords = (): string[] => ["any", ...categories.flat()];

/** Words of one category are alternatives. Gives -1 if the row does not apply. */
function specificity(selector: string, situation: readonly string[]): number {
  const words = selector.split(" ");
  let rank = 0;
  for (const [index, category] of categories.entries()) {
    const alternatives = words.filter((word) => category.includes(word));
    if (alternatives.length === 0) continue;
    if (!alternatives.some((word) => situation.includes(word))) return -1;
    rank |= 1 << index;
  }
  return rank;
}

/** The sequence for a situation, which is one word of each category that has a meaning for the operation. */
export function selectRow(rows: Rows, situation: readonly string[]): Sequence | undefined {
  let best: Sequence | undefined;
  let bestRank = 0;
  for (const [selector, sequence] of Object.entries(rows)) {
    const rank = specificity(selector, situation);
    if (rank >= bestRank) [best, bestRank] = [sequence, rank];
  }
  return best;
}

/** A situation to which a row applies. */
export function exampleOf(selector: string): string {
  const words = [...selector.split(" "), "i32", "xchg", "used", "system", "global", "seq_cst"];
  return categories.flatMap((category) => words.find((word) => category.includes(word)) ?? []).join(" ");
}

export const always = (...sequence: string[]): Rows => ({ any: sequence });

/** A part whose rows are single words. */
export const spelled = (words: Readonly<Record<string, string>>): Rows =>
  Object.fromEntries(Object.entries(words).map(([selector, word]) => [selector, [word]]));

/** The same rows, for only some widths or operators. */
export const only = (words: string, rows: Rows): Rows =>
  Object.fromEntries(Object.entries(rows).map(([selector, sequence]) => [`${words} ${selector}`, sequence]));

/** Rows for every order of an update, from what marks it as an acquire and as a release. */
export function byOrder(sequence: (acquire: boolean, release: boolean) => Sequence): Rows {
  return {
    "unordered monotonic": sequence(false, false),
    acquire: sequence(true, false),
    release: sequence(false, true),
    acq_rel: sequence(true, true),
    seq_cst: sequence(true, true),
  };
}

/** Rows that leave some widths to a loop or to the library, at every order. */
export const delegated = (widths: string, strategy: "@cmpxchg-loop" | "@call"): Rows =>
  only(
    widths,
    byOrder(() => [strategy]),
  );
