/** Whether an outcome of the target is one that an outcome of the source stands for. Values are compared, never text. */
import type { Cell } from "../../semantics/ir/globals.js";
import type { Meaning, Values } from "../../semantics/search/outcome.js";
import { areBitsOfNan, isAnyNan } from "../../semantics/values/float.js";
import { maskOf } from "../../semantics/values/value.js";
import type { FloatFormat } from "../../syntax/ir.js";
import { floatBits } from "../../syntax/layout.js";
import { type Named, pointeeOf } from "./addresses.js";

export interface Compared extends Named {
  readonly cells: readonly Cell[];
  readonly exploration: { readonly lineages: readonly string[] };
}

type Open = Omit<Meaning & { kind: "open" }, "kind">;

const formats = Object.keys(floatBits) as FloatFormat[];

/** The format in which a value stands for any NaN, if it does. */
export const nanFormatOf = ({ bits, mask }: Open, width: number): FloatFormat | undefined =>
  formats.find((format) => floatBits[format] === width && isAnyNan(format, bits, mask));

/** Whether everything that `inner` may be is something that `outer` may be. */
export function covers(outer: Open, inner: Open, width: number): boolean {
  const format = nanFormatOf(outer, width);
  const differing = (outer.bits ^ inner.bits) | inner.mask;
  return (differing & ~outer.mask & maskOf(width)) === 0n && (!format || areBitsOfNan(format, inner.bits));
}

export function openAt(values: Values, i: number): Open {
  const meaning = values.meanings?.[i];
  return meaning?.kind === "open" ? meaning : { bits: values[i] ?? 0n, mask: 0n };
}

/**
 * Whether two pointers of the target are related as those of the source are: the same distance apart within one object,
 * and different otherwise. Two locals whose lives do not overlap may share a place.
 */
function areRelatedAlike(source: Values, target: Values, i: number, j: number): boolean {
  const [a, b] = [source.meanings?.[i], source.meanings?.[j]];
  const [c, d] = [target.meanings?.[i], target.meanings?.[j]];
  if (a?.kind === "heap" && b?.kind === "heap" && c?.kind === "heap" && d?.kind === "heap")
    return (a.block === b.block) === (c.block === d.block);
  if (a?.kind !== "stack" || b?.kind !== "stack" || !a.local || !b.local || a.thread !== b.thread) return true;
  const distance = (values: Values): bigint => (values[i] ?? 0n) - (values[j] ?? 0n);
  if (a.local === b.local) return distance(target) === distance(source);
  return distance(target) !== 0n || a.local.died < b.local.born || b.local.died < a.local.born;
}

export function matches(source: Compared, own: Values, target: Compared, theirs: Values): boolean {
  return source.cells.every((cell, i) => {
    const [meaning, other] = [own.meanings?.[i], theirs.meanings?.[i]];
    const [outer, inner] = [openAt(own, i), openAt(theirs, i)];
    if (meaning?.kind === "open") return covers(outer, inner, cell.bits);
    if (!meaning) {
      // An integer that happens to lie among the addresses is still that integer.
      const [name, otherName] = [pointeeOf(cell, outer.bits, source), pointeeOf(cell, inner.bits, target)];
      if (name !== undefined && (name === otherName || cell.isPointer)) return name === otherName && inner.mask === 0n;
      return covers(outer, inner, cell.bits);
    }
    const isAlike =
      meaning.kind === "heap"
        ? other?.kind === "heap" && other.offset === meaning.offset
        : other?.kind === meaning.kind &&
          source.exploration.lineages[meaning.thread] === target.exploration.lineages[other.thread];
    return isAlike && own.every((_, j) => j >= i || areRelatedAlike(own, theirs, i, j));
  });
}
