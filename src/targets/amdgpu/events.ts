/** What the decoder tells the machine about an event, as its `detail`. */

export type Counter = "vmcnt" | "vscnt" | "lgkmcnt";

/**
 * `unit` is a compute unit's own cache: the L1 up to GFX9, and the L0 after it. `array` is the L1 of GFX10 and GFX11,
 * which the units of a workgroup share. Nothing ever invalidates the `scalar` cache.
 */
export type Cache = "unit" | "array" | "scalar";

export interface AccessDetail {
  readonly counter: Counter;
  /** The nearest cache that can answer a load. Without one it reads L2 or LDS. */
  readonly cache?: Cache;
}

export type FenceDetail =
  /** For each counter that it names, how many of the thread's events may still be outstanding. */
  | { readonly kind: "wait"; readonly remaining: Readonly<Partial<Record<Counter, number>>> }
  /** With `refill`, the cache becomes only as fresh as that one. */
  | { readonly kind: "invalidate"; readonly cache: Cache; readonly refill?: Cache }
  | { readonly kind: "barrier" };
