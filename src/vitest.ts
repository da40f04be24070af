/** Matchers for vitest. Importing this module adds them to `expect`. */
import { expect } from "vitest";
import type { LoweringOptions, MachineOptions } from "./explorer/check/options.js";
import { matchers, type Wanted } from "./library/matchers.js";

expect.extend(matchers);

declare module "vitest" {
  // biome-ignore lint/suspicious/noExplicitAny: the type parameter must be vitest's own
  interface Matchers<T = any> {
    /** Every outcome of the lowered program is an outcome of its source. */
    toPreserveSemantics(options?: LoweringOptions): T;
    /** Some run of the program ends so: `"P0_r0=0 /\\ x=2"`, or `{ P0_r0: 0, x: 2 }`. */
    toAllow(outcome: Wanted, options?: MachineOptions): T;
    /** No run of the program ends so, and none races, hangs, traps or fails an assertion. */
    toForbid(outcome: Wanted, options?: MachineOptions): T;
  }
}
