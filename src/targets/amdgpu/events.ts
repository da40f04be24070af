/** What the decoder tells the machine about an event, as its `detail`. */

/** GFX12 has the last four in place of the first three. */
export type Counter = "vmcnt" | "vscnt" | "lgkmcnt" | "loadcnt" | "storecnt" | "dscnt" | "kmcnt";

/**
 * Nearest first, by who shares one: a compute unit, the units of a workgroup, an agent, and all. `memory` counts as a
 * cache where it can lag behind a write-back cache.
 */
export const cacheLevels = ["unit", "array", "agent", "memory"] as const;
export type Cache = (typeof cacheLevels)[number];

export interface AccessDetail {
  readonly counter: Counter;
  /**
   * The nearest cache that can answer a load or do an update. Without one it sees the last value. Nothing ever
   * invalidates the `scalar` cache.
   */
  readonly cache?: Cache | "scalar";
  /** The furthest cache that it goes through for certain. Without one it goes through all. */
  readonly reaches?: Cache;
}

export type FenceDetail =
  /** For each counter that it names, how many of the thread's events may still be outstanding. */
  | { readonly kind: "wait"; readonly remaining: Readonly<Partial<Record<Counter, number>>> }
  /** With `refill`, the caches become only as fresh as that one. */
  | { readonly kind: "invalidate"; readonly caches: readonly Cache[]; readonly refill?: Cache }
  | { readonly kind: "write-back"; readonly reaches: Cache; readonly counter: Counter }
  /** GFX12 parts the arrival at a barrier from the wait for the others. */
  | { readonly kind: "barrier"; readonly arrives: boolean; readonly waits: boolean };
