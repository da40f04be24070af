/** Data races and misuse of the heap. They are judged on complete histories only, since happens-before can grow. */
import { notModelled } from "../../syntax/diagnostic.js";
import type { AxiomContext, Node, Races } from "../machines/commit-order/model.js";
import { Annotation, has, isAccess, isWrite, overlap } from "../program/event.js";
import { contains, placeName } from "../program/fragments.js";
import { type Extent, isOnHeap } from "../program/image.js";
import type { Fault } from "../program/machine.js";
import { areInclusive } from "./scopes.js";

type HappensBefore = (a: Node, b: Node) => boolean;

interface Conflict {
  readonly a: Node;
  readonly b: Node;
  readonly areAtomic: boolean;
}

export const writes = ({ event }: Node): boolean => isWrite(event) || event.pair >= 0;
const faultOf = (kind: Fault["kind"], cause: string, ...nodes: Node[]): Fault => ({
  kind,
  cause,
  events: nodes.map(({ thread, event }) => ({ thread, index: event.index })),
});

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
  const heapFaults = heapChecker(context, members);
  if (conflicts.length === 0 && !heapFaults) return undefined;
  return (hb) => {
    const faults = heapFaults?.(hb) ?? [];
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

function heapChecker({ paths }: AxiomContext, members: readonly Node[]): ((hb: HappensBefore) => Fault[]) | undefined {
  const uses = members.filter(({ event }) => isAccess(event) && isOnHeap(event.address));
  const frees = members.filter(({ event }) => event.kind === "free");
  if (uses.length === 0 && frees.length === 0) return undefined;
  const blocks = paths.flatMap((path) => path.blocks);
  const certain = uses
    .filter(({ event }) => !blocks.some((block) => contains(block, event)))
    .map((use) => faultOf("trap", "an access outside any allocated block", use));
  const mustPrecede: [Node, Node][] = [];
  for (const free of frees) {
    const block = blocks.find(({ address }) => address === free.event.address);
    const first = frees.find(({ event }) => event.address === free.event.address) ?? free;
    if (!block) certain.push(faultOf("trap", "free of memory that malloc did not return", free));
    else if (first !== free) certain.push(faultOf("trap", "a block is freed twice", free, first));
    else for (const use of uses) if (contains(block, use.event)) mustPrecede.push([use, free]);
  }
  if (certain.length === 0 && mustPrecede.length === 0) return undefined;
  return (hb) => [
    ...certain,
    ...mustPrecede
      .filter(([use, free]) => !hb(use, free))
      .map(([use, free]) => faultOf("trap", "a use after free", use, free)),
  ];
}
