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

const byWork = {
  // A folder of tests or one program is done in seconds, so only its hottest functions earn back the time of optimising them.
  tests: ["--interrupt-budget=1000000"],
  // Left alone, the heap now and then grows to four times what is alive, so a longer search would have a higher peak.
  search: ["--heap-growing-percent=50"],
};

type Work = keyof typeof byWork;

export const settingsFor = (work: Work): string[] => [...settings, ...byWork[work]];

/** Only the command does this. The library leaves its host's settings alone. */
export function tuneFor(work: Work): void {
  // V8 would reject the launcher's bytecode, which is loaded first, if it had been saved under these.
  if (process.env.FENCELINE_SAVE_BYTECODE) return;
  for (const setting of settingsFor(work)) setFlagsFromString(setting);
}
