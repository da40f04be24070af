/** Turns a model's ordering rules into what each access of a path waits for. It is done once for each path. */
import { Annotation, type Event, has, isAccess, isRead, isWrite, overlap } from "../../program/event.js";
import type { KeptOrder } from "../../program/machine.js";
import type { Path } from "../../program/path.js";
import { empty, plus } from "../../program/short-list.js";
import { bitOf, indicesIn } from "../../values/value.js";
import type { GlobalOrderModel, OrderingRule, PathView, Stage } from "./rules.js";

class View implements PathView {
  private readonly stores: (readonly Event[] | undefined)[] = [];

  constructor(readonly events: readonly Event[]) {}

  lastStores(read: Event): readonly Event[] {
    const known = this.stores[read.index];
    if (known) return known;
    let found: readonly Event[] = empty;
    let uncovered = 2 ** read.size - 1;
    for (let i = read.index - 1; i >= 0 && uncovered !== 0; i--) {
      const store = this.events[i];
      if (!isWrite(store) || !overlap(store, read)) continue;
      const low = Math.max(0, store.address - read.address);
      const bytes = 2 ** Math.min(read.size, store.address + store.size - read.address) - 2 ** low;
      if (uncovered & bytes) found = plus(found, store);
      uncovered &= ~bytes;
    }
    this.stores[read.index] = found;
    return found;
  }
}

/** For each stage, the events that must be done for a read to have reached it. */
type Stages = Readonly<Record<Stage, bigint>>;

function stagesOf(read: Event, view: PathView, earlier: readonly (Stages | undefined)[]): Stages | undefined {
  const stores = view.lastStores(read);
  if (stores.length === 0) return undefined;
  const all = (stage: Stage, mask: bigint): bigint =>
    indicesIn(mask).reduce((sum, index) => sum | (earlier[index]?.[stage] ?? bitOf(index)), 0n);
  const done = bitOf(read.index);
  let [performed, resolved, settled] = [done, done, done];
  for (const store of stores) {
    const inputs = store.addressDependencies | store.dataDependencies;
    // The sum that `ldadd` stores comes from its own read. What `swp` and `cas` store does not.
    const ownRead = has(store, Annotation.update) ? store.value.needs & bitOf(store.pair) & ~store.dataPick : 0n;
    performed |= all("resolved", inputs);
    resolved |= all("resolved", inputs | ownRead);
    settled |= all("settled", inputs | store.value.needs | store.addressPick | store.dataPick);
  }
  return { done, performed, resolved, settled };
}

/** For each event, the indices of those that it waits for, the latest first. */
export function waitsOf({ events }: Path, model: GlobalOrderModel): (readonly number[])[] {
  const view = new View(events);
  const stages: (Stages | undefined)[] = [];
  return events.map((later) => {
    if (model.hasStages && isRead(later)) stages[later.index] = stagesOf(later, view, stages);
    return isAccess(later) ? awaitedBy(later, model.rules, view, stages) : empty;
  });
}

/** The events that one access waits for by a rule that names them. With stages it may wait for more. */
export const directWaitsOf = (events: readonly Event[], later: Event, model: GlobalOrderModel): readonly number[] =>
  awaitedBy(later, model.rules, new View(events), empty);

function awaitedBy(
  later: Event,
  rules: readonly OrderingRule[],
  view: View,
  stages: readonly (Stages | undefined)[],
): readonly number[] {
  let waits: readonly number[] = empty;
  let indirect: bigint | undefined;
  for (let i = later.index - 1; i >= 0; i--) {
    const earlier = view.events[i];
    if (!isAccess(earlier)) continue;
    const staged = i < stages.length ? stages[i] : undefined;
    let isOrdered = false;
    for (let j = 0; j < rules.length && (staged || !isOrdered); j++) {
      const rule = rules[j];
      if (!rule.orders(earlier, later, view)) continue;
      isOrdered = true;
      if (staged)
        indirect =
          (indirect ?? 0n) | staged[isWrite(later) && rule.stage !== "done" ? "settled" : (rule.stage ?? "performed")];
    }
    if (isOrdered) waits = plus(waits, i);
  }
  if (indirect !== undefined)
    for (const index of indicesIn(indirect)) if (!waits.includes(index)) waits = plus(waits, index);
  return waits;
}

export function keptOrdersOf(path: Path, thread: number, model: GlobalOrderModel): KeptOrder[] {
  const view = new View(path.events);
  const accesses = path.events.filter(isAccess);
  return accesses.flatMap((later, position) =>
    accesses.slice(0, position).flatMap((earlier) => {
      const rule = model.rules.find((candidate) => candidate.orders(earlier, later, view));
      return rule ? [{ thread, earlier: earlier.index, later: later.index, rule: rule.name, says: rule.says }] : [];
    }),
  );
}
