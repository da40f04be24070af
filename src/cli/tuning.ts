/**
 * V8's defaults suit a server that runs for days. Fenceline runs thousands of small programs through much code, and on
 * one core the optimising compiler would take half of the first ten seconds. No setting here changes a result.
 */
import { setFlagsFromString } from "node:v8";

const settings = [
  // V8 takes whatever outlives a few programs for long-lived, and each such object then keeps a dead program alive.
  "--no-allocation-site-pretenuring",
  "--semi-space-growth-factor=16",
  "--max-inlined-bytecode-size-cumulative=100",
];

/** A folder of tests is done in seconds, so only its hottest functions earn back the time of optimising them. */
const forShortWork = "--interrupt-budget=1000000";

export function tuneFor(work: "tests" | "search"): void {
  for (const setting of work === "tests" ? [...settings, forShortWork] : settings) setFlagsFromString(setting);
}
