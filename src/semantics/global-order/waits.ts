/** Turns a model's ordering rules into what each access of a path waits for. It is done once for each path. */
import { type Event, has, isAccess, isRead, isWrite, Mark, overlap } from "../event.js";
import type { KeptOrder } from "../machine.js";
import type { Path } from "../path.js";
import { bitOf, indicesIn } from "../value.js";
import type { GlobalOrderModel, PathView, Stage } from "./rules.js";

function viewOf({ events }: Path): PathView {
  const stores: (Event[] | undefined)[] = [];
  const find = (read: Event): Event[] => {
    const found: Event[] = [];
    let uncovered = 2 ** read.size - 1;
    for (let i = read.index - 1; i >= 0 && uncovered !== 0; i--) {
      const store = events[i];
      if (!isWrite(store) || !overlap(store, read)) continue;
      const low = Math.max(0, store.address - read.address);
      const bytes = 2 ** Math.min(read.size, store.address + store.size - read.address) - 2 ** low;
      if (uncovered & bytes) found.push(store);
      uncovered &= ~bytes;
    }
    return found;
  };
  return {
    events,
    lastStores: (read) => {
      stores[read.index] ??= find(read);
      return stores[read.index] ?? [];
    },
  };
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
    const inputs = store.addressTaint | store.dataTaint;
    // The sum that `ldadd` stores comes from its own read. What `swp` and `cas` store does not.
    const ownRead = has(store, Mark.update) ? store.value.needs & bitOf(store.pair) & ~store.dataPick : 0n;
    performed |= all("resolved", inputs);
    resolved |= all("resolved", inputs | ownRead);
    settled |= all("settled", inputs | store.value.needs | store.addressPick | store.dataPick);
  }
  return { done, performed, resolved, settled };
}

/** For each event, the indices of those that it waits for, the latest first. */
export function waitsOf(path: Path, model: GlobalOrderModel): number[][] {
  const view = viewOf(path);
  const { events } = path;
  const stages: (Stages | undefined)[] = [];
  return events.map((later) => {
    const waits: number[] = [];
    if (!isAccess(later)) return waits;
    if (model.hasStages && isRead(later)) stages[later.index] = stagesOf(later, view, stages);
    let indirect = 0n;
    for (let i = later.index - 1; i >= 0; i--) {
      if (!isAccess(events[i])) continue;
      const staged = stages[i];
      for (const rule of model.rules) {
        if (!rule.orders(events[i], later, view)) continue;
        if (waits.at(-1) !== i) waits.push(i);
        if (!staged) break;
        indirect |= staged[isWrite(later) && rule.stage !== "done" ? "settled" : (rule.stage ?? "performed")];
      }
    }
    for (const index of indicesIn(indirect)) if (!waits.includes(index)) waits.push(index);
    return waits;
  });
}

export function keptOrdersOf(path: Path, thread: number, model: GlobalOrderModel): KeptOrder[] {
  const view = viewOf(path);
  const accesses = path.events.filter(isAccess);
  return accesses.flatMap((later, position) =>
    accesses.slice(0, position).flatMap((earlier) => {
      const rule = model.rules.find((candidate) => candidate.orders(earlier, later, view));
      return rule ? [{ thread, earlier: earlier.index, later: later.index, rule: rule.name, says: rule.says }] : [];
    }),
  );
}
