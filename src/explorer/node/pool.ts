/** Jobs on other threads or processes. */
import { Tinypool } from "tinypool";
import { InputError } from "../../syntax/diagnostic.js";
import type { Executor, JobResult } from "../campaign/jobs.js";
import { type CheckConfig, compilersIn } from "../check/config.js";
import type { Answer } from "./campaign-worker.js";
import { bundled } from "./files.js";
import { settingsFor } from "./tuning.js";

/** A thread that waits for a compiler cannot be ended, but a process can, and its compiler ends with it. */
export function workerPool(jobs: number, runsCompilers: boolean): Tinypool {
  const runtime = runsCompilers
    ? ({
        runtime: "child_process",
        serialization: "advanced",
        execArgv: settingsFor("search"),
        env: process.env as Record<string, string>,
      } as const)
    : // A young generation of this size seldom fills.
      { resourceLimits: { maxYoungGenerationSizeMb: 96 } };
  // The next job is already with the worker when it ends one.
  return new Tinypool({
    filename: bundled("campaign-worker.js").href,
    minThreads: jobs,
    maxThreads: jobs,
    concurrentTasksPerWorker: 2,
    ...runtime,
  });
}

export function resultOf(answer: Answer): JobResult {
  if ("refusal" in answer) throw new InputError(undefined, answer.refusal, { help: answer.help });
  return answer;
}

/** From a process, an error comes back as a plain object. */
function rethrow(thrown: unknown): never {
  throw thrown instanceof Error
    ? thrown
    : Object.assign(new Error(String(thrown)), typeof thrown === "object" && thrown);
}

/** With `hasLongJobs`, even a table's jobs are done by processes, which can be ended in mid-proof. */
export function poolExecutor(config: CheckConfig, jobs: number, hasLongJobs = false): Executor {
  const pool = workerPool(jobs, hasLongJobs || compilersIn(config.loweringSource).length > 0);
  const text = JSON.stringify(config);
  return {
    // One worker gets nothing ahead, where it would hold up a shrink.
    window: jobs === 1 ? 1 : 4 * jobs,
    perform: async (job) => resultOf(await pool.run({ config: text, job }).catch(rethrow)),
    close: () => pool.destroy(),
  };
}
