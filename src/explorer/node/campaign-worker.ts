/** The entry of a pool's worker. A refusal of the whole job crosses back as data, since an error loses its class. */
import { InputError } from "../../syntax/diagnostic.js";
import { Checker, type Job, type JobResult } from "../campaign/jobs.js";
import type { CheckConfig } from "../check/config.js";
import { translatorOf } from "./translator.js";

export interface Task {
  /** As JSON, which also serves to tell one campaign's from the next. */
  readonly config: string;
  readonly job: Job;
}

export type Answer = JobResult | { readonly refusal: string; readonly help?: string };

/** A worker's whole state is the checker of the campaign that it serves. */
function worker(): (task: Task) => Answer {
  let serving: { readonly config: string; readonly checker: Checker } | undefined;
  return ({ config, job }) => {
    try {
      if (serving?.config !== config) {
        const read: CheckConfig = JSON.parse(config);
        serving = { config, checker: new Checker(read, translatorOf(read)) };
      }
      return serving.checker.perform(job);
    } catch (error) {
      if (error instanceof InputError) return { refusal: error.message, help: error.help };
      throw error;
    }
  };
}

// Ctrl-C reaches a worker's process too, but it is the campaign that decides when the job in hand is dropped.
if (process.send) process.on("SIGINT", () => {});

export default worker();
