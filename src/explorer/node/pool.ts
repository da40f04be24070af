/** Jobs on worker threads. */
import { Tinypool } from "tinypool";
import { InputError } from "../../syntax/diagnostic.js";
import type { JobResult } from "../campaign/jobs.js";
import type { Executor } from "../campaign/life-cycle.js";
import type { CheckConfig } from "../check/config.js";
import type { Answer } from "./campaign-worker.js";

export function workerPool(jobs: number): Tinypool {
  return new Tinypool({
    filename: new URL("./campaign-worker.js", import.meta.url).href,
    minThreads: jobs,
    maxThreads: jobs,
    // The next job is already with the worker when it ends one, and a young generation of this size seldom fills.
    concurrentTasksPerWorker: 2,
    resourceLimits: { maxYoungGenerationSizeMb: 96 },
  });
}

export function resultOf(answer: Answer): JobResult {
  if ("refusal" in answer) throw new InputError(undefined, answer.refusal, { help: answer.help });
  return answer;
}

export function poolExecutor(config: CheckConfig, jobs: number): Executor {
  const pool = workerPool(jobs);
  const text = JSON.stringify(config);
  return {
    window: 4 * jobs,
    perform: async (job) => resultOf(await pool.run({ config: text, job })),
    close: () => pool.destroy(),
  };
}
