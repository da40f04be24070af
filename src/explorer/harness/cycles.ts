/**
 * The minimal cycles that the IR forbids and that rest on one operation: up to three threads and five accesses on two
 * locations, with the operation at each place where it fits.
 */
import type { IrModel } from "../../semantics/ir/models.js";
import { acquires, type Ordering, releases } from "../../syntax/ir.js";
import { type Cycle, type CycleEvent, cycleOf, type Edge, edges, judge, rolesOf } from "../generate/cycle.js";

/** The operation, as it ends. */
export interface Pivot extends Pick<CycleEvent, "kind" | "writes"> {
  readonly order: Ordering;
  /** Whether the other threads access its location by exchanges, which show whether it came before or after them. */
  readonly needsExchanges: boolean;
}

export interface PivotCycle extends Cycle {
  /** It is in the first thread. */
  readonly pivot: CycleEvent;
  /** What the operation fails to do if the cycle closes. */
  readonly symptom: string;
}

/** The edges round a thread of one access. Any other two make one edge. */
const relays: readonly (readonly Edge[])[] = [[], ["fr", "rf"], ["co", "rf"], ["rf", "rf"]];

function* rings(): Generator<Cycle> {
  for (const relay of relays) {
    for (const last of edges) {
      for (const ring of relay.length > 0 ? [[...relay, last]] : edges.map((first) => [first, last])) {
        const roles = rolesOf(ring, ring.length > 2 ? [false, true, false] : [false, false]);
        const kinds = { read: "load", write: "store", both: "atomicrmw" } as const;
        const events = roles.map(
          ({ chain, access }): CycleEvent => ({
            kind: kinds[access],
            chain,
            writes: access !== "read",
            order: "monotonic",
          }),
        );
        yield cycleOf(roles, events);
      }
    }
  }
}

const reads = ({ kind }: CycleEvent): boolean => kind !== "store" && kind !== "fence";
const fenceOf = (order: Ordering): CycleEvent => ({ kind: "fence", chain: -1, writes: false, order });

/** One way to order a thread. Those of one `strength` are alternatives, and each orders more than all of a lower one. */
interface Style {
  readonly strength: number;
  readonly orders: readonly Ordering[];
  readonly fence?: Ordering;
}

function partnerStyles([a, b]: readonly CycleEvent[]): Style[] {
  const [first, second] = [reads(a) ? "acquire" : "monotonic", b?.writes ? "release" : "monotonic"] as const;
  if (!b) return (["monotonic", "seq_cst"] as const).map((order, strength) => ({ strength, orders: [order] }));
  return [
    { strength: 0, orders: [first, "monotonic"] },
    { strength: 1, orders: ["monotonic", second] },
    { strength: 2, orders: [first, second] },
    { strength: 3, orders: ["seq_cst", "seq_cst"] },
    { strength: 3, orders: ["monotonic", "monotonic"], fence: "seq_cst" },
  ];
}

/** The access beside the operation orders nothing by itself, and a fence only lends the operation an order. */
function ownStyles(thread: readonly CycleEvent[], pivot: CycleEvent, order: Ordering): Style[] {
  const orders = (other: Ordering): Ordering[] => thread.map((event) => (event === pivot ? order : other));
  if (thread.length === 1) return [{ strength: 0, orders: [order] }];
  if (pivot.kind === "fence") return [{ strength: 0, orders: orders("monotonic") }];
  const fence = thread[0] === pivot ? "acquire" : "release";
  return [
    { strength: 0, orders: orders("monotonic") },
    ...((fence === "acquire" ? acquires : releases)(order)
      ? []
      : [{ strength: 1, orders: orders("monotonic"), fence } as const]),
    ...(order === "seq_cst" ? [{ strength: 1, orders: orders("seq_cst") }] : []),
  ];
}

/** A copy with each event changed. */
function mapped(
  { threads, chains }: Cycle,
  change: (event: CycleEvent, thread: number, index: number) => CycleEvent,
): Cycle {
  const copies = new Map(
    threads.flatMap((events, thread) => events.map((event, i) => [event, change(event, thread, i)])),
  );
  const copy = (events: CycleEvent[]): CycleEvent[] => events.map((event) => copies.get(event) ?? event);
  return { threads: threads.map(copy), chains: chains.map(copy) };
}

function styled(cycle: Cycle, styles: readonly Style[]): Cycle {
  const result = mapped(cycle, (event, thread, i) => ({ ...event, order: styles[thread].orders[i] }));
  for (const [thread, { fence }] of styles.entries()) if (fence) result.threads[thread].splice(1, 0, fenceOf(fence));
  return result;
}

/** The ring with the operation at each place, in a thread that is made the first. */
function* placements(ring: Cycle, { kind, writes, order, needsExchanges }: Pivot): Generator<[Cycle, number]> {
  for (const [thread, events] of ring.threads.entries()) {
    const turned = { ...ring, threads: [events, ...ring.threads.toSpliced(thread, 1)] };
    if (kind === "fence") {
      if (events.length === 2)
        yield [{ ...ring, threads: turned.threads.with(0, events.toSpliced(1, 0, fenceOf(order))) }, 1];
      continue;
    }
    for (const [index, place] of events.entries()) {
      const fits = (writes || !place.writes) && (kind !== "store" || !reads(place));
      if (!fits || (events.length === 1 && place.kind !== "atomicrmw")) continue;
      const changed = (event: CycleEvent): CycleEvent => {
        if (event === place) return { ...event, kind, writes };
        const isExchange = needsExchanges && event.chain === place.chain && (writes || event.writes);
        return isExchange ? { ...event, kind: "atomicrmw", writes: true } : event;
      };
      yield [mapped(turned, changed), index];
    }
  }
}

function symptomOf({ threads: [own] }: Cycle, pivot: CycleEvent, isSequential: boolean): string {
  if (own.length === 1) return "breaks a release sequence";
  const [first, last] = [own[0], own[own.length - 1]];
  if (pivot.kind === "fence") {
    const names = [first, last].map(({ writes }) => (writes ? "store" : "load"));
    return `lets a later ${names[1]} pass an earlier ${names[0]}`;
  }
  if (!isSequential) return first === pivot ? "does not acquire" : "does not release";
  return first === pivot ? "lets a later seq_cst access pass it" : "passes an earlier seq_cst access";
}

function keyOf({ threads, chains }: Cycle, pivot: CycleEvent): string {
  const own = threads[0][0].chain;
  const textOf = (event: CycleEvent): string =>
    [event === pivot, event.kind, event.order, event.chain === own, chains[event.chain]?.indexOf(event)].join();
  return threads
    .map((events) => events.map(textOf).join(" "))
    .sort()
    .join("|");
}

function generate(wanted: Pivot, model: IrModel): PivotCycle[] {
  const found = new Map<string, PivotCycle>();
  for (const ring of rings()) {
    for (const [cycle, index] of placements(ring, wanted)) {
      const [own, ...partners] = cycle.threads;
      const choices = [ownStyles(own, own[index], wanted.order), ...partners.map(partnerStyles)].reduce<Style[][]>(
        (lists, styles) => lists.flatMap((list) => styles.map((style) => [...list, style])),
        [[]],
      );
      const forbidden = choices.filter((styles) => judge(styled(cycle, styles), model) !== "");
      const isBelow = (a: Style[], b: Style[]): boolean =>
        a !== b && a.every((style, i) => style === b[i] || style.strength < b[i].strength);
      for (const styles of forbidden.filter((styles) => !forbidden.some((other) => isBelow(other, styles)))) {
        const result = styled(cycle, styles);
        const pivot = result.threads[0][index + (styles[0].fence ? index : 0)];
        pivot.order = "acq_rel";
        const isSequential = wanted.order === "seq_cst" && judge(result, model) === "";
        pivot.order = wanted.order;
        found.set(keyOf(result, pivot), { ...result, pivot, symptom: symptomOf(result, pivot, isSequential) });
      }
    }
  }
  // One fault closes many cycles. The first that it closes names it, so their order is the same for every operation.
  const rank = ({ symptom, threads }: PivotCycle): string =>
    `${+symptom.includes("seq_cst")} ${threads.length} ${symptom.replace("release", "a")} ${threads.flat().length}`;
  return [...found.values()].sort((a, b) => (rank(a) < rank(b) ? -1 : +(rank(a) > rank(b))));
}

/** Generates the cycles for each kind of operation once. */
export class CycleCatalogue {
  private readonly generated = new Map<string, readonly PivotCycle[]>();

  cyclesFor(pivot: Pivot, model: IrModel): readonly PivotCycle[] {
    const key = JSON.stringify([pivot, model]);
    const cycles = this.generated.get(key) ?? generate(pivot, model);
    this.generated.set(key, cycles);
    return cycles;
  }
}
