/** Jobs on worker threads. */
import { Tinypool } from "tinypool";
import { InputError } from "../../syntax/diagnostic.js";
import type { JobResult } from "../campaign/jobs.js";
import type { Executor } from "../campaign/life-cycle.js";
import type { Subject } from "../check/config.js";
import type { Answer } from "./campaign-worker.js";

export function searchPool(jobs: number): Tinypool {
  return new Tinypool({
    filename: new URL("./search-worker.js", import.meta.url).href,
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

export function poolExecutor(subject: Subject, jobs: number): Executor {
  const pool = searchPool(jobs);
  const text = JSON.stringify(subject);
  return {
    window: 4 * jobs,
    perform: async (job) => resultOf(await pool.run({ subject: text, job })),
    close: () => pool.destroy(),
  };
}
