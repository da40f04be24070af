/** The entry of a pool's worker. A refusal of the whole job crosses back as data, since an error loses its class. */

import { InputError } from "../../syntax/diagnostic.js";
import { Checker, type Job, type JobResult } from "../campaign/jobs.js";
import type { Tally } from "../campaign/state.js";
import type { CheckConfig } from "../check/config.js";
import { configurationFor, type Filed, filedCrashes } from "../qualify/node/campaign-filing.js";
import { MatrixWorker } from "../qualify/node/matrix-worker.js";
import { translatorOf } from "./translator.js";

export interface Task {
  /** As JSON, which also serves to tell one campaign's from the next. */
  readonly config: string;
  readonly job: Job;
}

export type Answer = JobResult | { readonly refusal: string; readonly help?: string };

/** A worker's whole state is what it needs for the campaign or the matrix that it serves. */
function worker(): (task: Task) => Promise<Answer> {
  let serving:
    | { readonly config: string; readonly read: CheckConfig; checker?: Checker; matrix?: MatrixWorker }
    | undefined;
  return async ({ config, job }) => {
    try {
      if (serving?.config !== config) serving = { config, read: JSON.parse(config) };
      if (job.kind === "part" || job.kind === "filing") {
        serving.matrix ??= new MatrixWorker(serving.read);
        return { results: [], ...(await serving.matrix.perform(job)) };
      }
      serving.checker ??= new Checker(serving.read, translatorOf(serving.read));
      return serving.checker.perform(job);
    } catch (error) {
      if (error instanceof InputError) return { refusal: error.message, help: error.help };
      throw error;
    }
  };
}

export interface CrashTask {
  readonly config: CheckConfig;
  readonly tallies: readonly Tally[];
  readonly deadline: number;
}

export function fileCrashes({ config, tallies, deadline }: CrashTask): Filed[] {
  const configuration = configurationFor(config);
  return configuration ? filedCrashes(configuration, tallies, deadline) : [];
}

// Ctrl-C reaches a worker's process too, but it is the campaign that decides when the job in hand is dropped.
if (process.send) process.on("SIGINT", () => {});

export default worker();
