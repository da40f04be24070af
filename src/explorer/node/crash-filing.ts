/** Shrinks a campaign's crashes once it has ended. That runs the compiler, so a process does it, which can be ended. */

import { once } from "node:events";
import { longestTimer } from "../campaign/life-cycle.js";
import type { CampaignState } from "../campaign/state.js";
import { crashesIn, type Filed } from "../qualify/node/campaign-filing.js";
import type { CrashTask } from "./campaign-worker.js";
import { workerPool } from "./pool.js";

/** After a campaign's time is up, crashes are shrunk for the first of these, and waited for until the second. */
const [shrinkingSeconds, waitingSeconds] = [2, 5];

/** Gives none if it is interrupted or late. They are then still among the campaign's refused programs. */
export async function fileCrashesInTime(state: CampaignState, signal: AbortSignal | undefined): Promise<Filed[]> {
  const tallies = crashesIn(state.tallies);
  if (signal?.aborted) return [];
  const left = Math.max(0, (state.until.seconds ?? Number.POSITIVE_INFINITY) - state.seconds);
  const task: CrashTask = { config: state.config, tallies, deadline: Date.now() + 1000 * (left + shrinkingSeconds) };
  const late = AbortSignal.timeout(Math.min(Math.ceil(1000 * (left + waitingSeconds)), longestTimer));
  const pool = workerPool(1, true);
  const stopped = [late, ...(signal ? [signal] : [])].map(async (end) => once(end, "abort").then((): Filed[] => []));
  try {
    return await Promise.race([pool.run(task, { name: "fileCrashes" }), ...stopped]);
  } finally {
    await pool.destroy();
  }
}
