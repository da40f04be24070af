/** The entry of a worker thread. A refusal of the whole job crosses back as data, since an error loses its class. */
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

let latest: { readonly config: string; readonly checker: Checker } | undefined;

export default function perform({ config, job }: Task): Answer {
  try {
    if (latest?.config !== config) {
      const read: CheckConfig = JSON.parse(config);
      latest = { config, checker: new Checker(read, translatorOf(read)) };
    }
    return latest.checker.perform(job);
  } catch (error) {
    if (error instanceof InputError) return { refusal: error.message, help: error.help };
    throw error;
  }
}
