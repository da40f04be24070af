/** One row for each root cause, with all that it affects. */
import { listWithAnd } from "../explain/explanation.js";
import { keyOfCause, losesFlag, type RootCause } from "./root-cause.js";

/** All that one root cause has been seen in, on one target. It is plain data. */
export interface Sighting extends RootCause {
  readonly target: string;
  /** Such as `atomicrmw umax i8`. */
  readonly operations: readonly string[];
  readonly configurations: readonly string[];
  /** Cells, each counted once for each configuration, or programs of the random search. */
  readonly count: number;
  /** The plainest cell that shows it, by its place in the matrix. A finding of the random search has none. */
  readonly example?: { readonly cell: number; readonly configuration: number; readonly intricacy: number };
  /** Whether it shows only beside other rows of the table that is checked, which may be the ones at fault. */
  readonly isIndirect?: boolean;
}

const union = (a: readonly string[], b: readonly string[]): string[] => [...new Set([...a, ...b])];

function joined(a: Sighting, b: Sighting): Sighting {
  const rank = ({ example }: Sighting): number[] => [
    example?.intricacy ?? 99,
    example?.configuration ?? 0,
    example?.cell ?? 0,
  ];
  const difference =
    rank(a)
      .map((part, i) => part - rank(b)[i])
      .find(Boolean) ?? 0;
  return {
    ...a,
    operations: union(a.operations, b.operations),
    configurations: union(a.configurations, b.configurations),
    count: a.count + b.count,
    example: (difference > 0 ? b : a).example,
    isIndirect: a.isIndirect && b.isIndirect,
  };
}

export function withSighting(sightings: readonly Sighting[], found: Sighting): Sighting[] {
  const index = sightings.findIndex(
    (known) => known.target === found.target && keyOfCause(known) === keyOfCause(found),
  );
  return index < 0 ? [...sightings, found] : sightings.with(index, joined(sightings[index], found));
}

export interface Row extends Sighting {
  /** The root causes that it stands for, as a baseline has them. */
  readonly keys: readonly string[];
}

/** So many families with the same wrong values have a fault in what they share, such as the order of two halves. */
const leastAlike = 3;

/** Whether a fault of two exchanges shows only in configurations where one alone is wrong. */
function followsFromOne({ what, target, family, configurations }: Sighting, all: readonly Sighting[]): boolean {
  if (!what.startsWith(losesFlag)) return false;
  const single = all.filter(
    (other) =>
      other.kind === "value" && other.target === target && other.family === family && !other.what.startsWith(losesFlag),
  );
  return configurations.every((name) => single.some((other) => other.configurations.includes(name)));
}

export function rowsOf(all: readonly Sighting[]): Row[] {
  const isMasked = ({ isIndirect, target }: Sighting): boolean =>
    isIndirect === true && all.some((other) => other.target === target && !other.isIndirect);
  const sightings = all.filter((sighting) => !isMasked(sighting) && !followsFromOne(sighting, all));
  return sightings.flatMap((sighting) => {
    const alike = sightings.filter(
      ({ target, what, kind }) => kind === "value" && target === sighting.target && what === sighting.what,
    );
    if (alike.length < leastAlike) return { ...sighting, keys: [keyOfCause(sighting)] };
    return alike[0] === sighting ? { ...alike.reduce(joined), family: "", keys: alike.map(keyOfCause) } : [];
  });
}

const mostNamed = 6;

/** Such as `atomicrmw umax and umin: computes a wrong value at 8 or 16 bits, by exclusives`. */
export function causeText({ operations, what }: Pick<Sighting, "operations" | "what">): string {
  const names = [
    ...new Set(operations.map((operation) => operation.replace(/ (?:i\d+|ptr|half|b?float|double)$/, ""))),
  ].sort();
  const operators = names.flatMap((name) => name.split(" ")[1] ?? []);
  const updates =
    operators.length > mostNamed ? `atomicrmw (${operators.length} operators)` : `atomicrmw ${operators.join(", ")}`;
  const parts = [...names.filter((name) => !name.includes(" ")), ...(operators.length > 0 ? [updates] : [])];
  return parts.length > 0 ? `${listWithAnd(parts)}: ${what}` : what;
}
