/** How an architecture says which accesses wait for which, and the rules that all architectures share. */
import { type Event, isRead, isWrite, overlap, pairOf } from "../../program/event.js";
import type { Rule } from "../../program/machine.js";
import { bitOf } from "../../values/value.js";

export interface PathView {
  readonly events: readonly Event[];
  /** For a read, the thread's last earlier store to each of its bytes. */
  readonly lastStores: (read: Event) => readonly Event[];
}

/**
 * How far a read must have got. A read that is bound to an unfinished store of its own thread is *done* at once, but
 * it is *performed*, *resolved* and *settled* only as that store's own inputs arrive. Only AArch64 tells them apart.
 */
export type Stage = "done" | "performed" | "resolved" | "settled";

export interface OrderingRule extends Rule {
  readonly orders: (earlier: Event, later: Event, path: PathView) => boolean;
  /** What a later read waits for; by default `performed`. A write waits for `settled`, unless this is `done`. */
  readonly stage?: Stage;
}

export interface GlobalOrderModel {
  readonly name: string;
  readonly rules: readonly OrderingRule[];
  /** Whether an update reads and writes in one step. */
  readonly updatesInOneStep: boolean;
  readonly hasStages?: boolean;
  /** Whether a thread's own store between an exclusive pair lets other threads write there too. */
  readonly ownStoreLiftsLock?: boolean;
  /** Two overlapping reads that no rule orders may swap if they see the same write. These may even if they do not. */
  readonly letsReadsSwap?: (earlier: Event, later: Event) => boolean;
  /** Whether the stores that a load passes are shown as a store buffer. */
  readonly showsStoreBuffer?: boolean;
}

export const isIn = (event: Event, mask: bigint): boolean => mask !== 0n && (mask & bitOf(event.index)) !== 0n;

export function isAnyBetween(
  earlier: Event,
  later: Event,
  { events }: PathView,
  test: (event: Event) => boolean,
): boolean {
  for (let i = earlier.index + 1; i < later.index; i++) if (test(events[i])) return true;
  return false;
}

/** Whether a barrier between two accesses covers their pair. */
export function isFenced(earlier: Event, later: Event, { events }: PathView, pair = pairOf(earlier, later)): boolean {
  for (let i = earlier.index + 1; i < later.index; i++) if ((events[i].barrier?.orders ?? 0) & pair) return true;
  return false;
}

/** The dependency rules, which RVWMO (rules 1 and 8 to 13) and Arm's model (`lwfs`, `dob`, `pob`, `aob`) share. */
export const dependencyRules = (source: string): OrderingRule[] => [
  {
    name: "overlapping-address",
    source,
    says: "a store waits for earlier accesses to the same bytes",
    stage: "done",
    orders: (earlier, later) => isWrite(later) && overlap(earlier, later),
  },
  {
    name: "paired-read",
    source,
    says: "the store of an atomic or of an exclusive pair waits for its load",
    orders: (earlier, later) => isRead(earlier) && earlier.pair === later.index,
  },
  {
    name: "address-dependency",
    source,
    says: "an access waits for the accesses that decide its address",
    stage: "resolved",
    orders: (earlier, later) =>
      isIn(earlier, later.addressDependencies) || (isWrite(later) && isIn(earlier, later.addressPick)),
  },
  {
    name: "data-dependency",
    source,
    says: "a store waits for the accesses that decide its value",
    orders: (earlier, later) => isIn(earlier, later.dataDependencies) || isIn(earlier, later.dataPick),
  },
  {
    name: "control-dependency",
    source,
    says: "a store waits for the accesses that decide an earlier branch",
    // Stores only: a later load may run ahead of the branch.
    orders: (earlier, later) =>
      isWrite(later) && (isIn(earlier, later.controlDependencies) || isIn(earlier, later.controlPick)),
  },
  {
    name: "earlier-address",
    source,
    says: "a store waits for the accesses that decide an earlier address",
    orders: (earlier, later) =>
      isWrite(later) && (isIn(earlier, later.earlierAddressDependencies) || isIn(earlier, later.earlierAddressPick)),
  },
];
