/** Data races and misuse of objects. They are judged on complete histories only, since happens-before can grow. */

import { notModelled } from "../../syntax/diagnostic.js";
import type { AxiomContext, Node, Races } from "../machines/commit-order/model.js";
import { Annotation, has, isAccess, isWrite, overlap } from "../program/event.js";
import { placeName } from "../program/fragments.js";
import type { Extent } from "../program/image.js";
import type { Fault } from "../program/machine.js";
import { faultOf, type HappensBefore, lifetimeChecker } from "./lifetimes.js";
import { areInclusive } from "./scopes.js";

interface Conflict {
  readonly a: Node;
  readonly b: Node;
  readonly areAtomic: boolean;
}

export const writes = ({ event }: Node): boolean => isWrite(event) || event.pair >= 0;

/** Nothing where no history of these paths can have a race or misuse the heap. */
export function raceFinder(
  context: AxiomContext,
  members: readonly Node[],
  racesAreUndefined: boolean,
): ((hb: HappensBefore) => Races) | undefined {
  const { image, placement } = context.executable;
  const accesses = members.filter(({ event }) => isAccess(event));
  const conflicts: Conflict[] = [];
  for (let i = 0; i < accesses.length; i++) {
    for (let j = i + 1; j < accesses.length; j++) {
      const a = accesses[i];
      const b = accesses[j];
      if (!overlap(a.event, b.event)) continue;
      const areAtomic = has(a.event, Annotation.atomic) && has(b.event, Annotation.atomic);
      if (areAtomic && (a.event.address !== b.event.address || a.event.size !== b.event.size)) {
        throw notModelled(
          `an overlap of atomics of different sizes at ${placeName(image, b.event.address)}`,
          b.event.instruction.span,
        );
      }
      const mayRace =
        a.thread !== b.thread && (writes(a) || writes(b)) && !(areAtomic && areInclusive(a, b, placement));
      if (mayRace) conflicts.push({ a, b, areAtomic });
    }
  }
  const misuses = lifetimeChecker(context, members);
  if (conflicts.length === 0 && !misuses) return undefined;
  return (hb) => {
    const faults = misuses?.(hb) ?? [];
    const between: Fault[] = [];
    const racy = new Map<number, Extent[]>();
    for (const { a, b, areAtomic } of conflicts) {
      if (hb(a, b) || hb(b, a)) continue;
      const place = placeName(image, Math.max(a.event.address, b.event.address));
      const race = faultOf(
        "race",
        areAtomic ? `atomics whose scopes exclude each other race on ${place}` : `a data race on ${place}`,
        a,
        b,
      );
      between.push(race);
      if (racesAreUndefined || areAtomic) faults.push(race);
      else {
        if (writes(b)) racy.set(a.id, [...(racy.get(a.id) ?? []), b.event]);
        if (writes(a)) racy.set(b.id, [...(racy.get(b.id) ?? []), a.event]);
      }
    }
    return { faults, between, racy };
  };
}
