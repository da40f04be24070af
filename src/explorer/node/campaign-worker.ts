/** The entry of a worker thread. A refusal of the whole job crosses back as data, since an error loses its class. */
import { InputError } from "../../syntax/diagnostic.js";
import { Checker, type Job, type JobResult } from "../campaign/jobs.js";
import type { Subject } from "../check/config.js";
import { translatorOf } from "./translator.js";

export interface Task {
  /** As JSON, which also serves to tell one campaign's from the next. */
  readonly subject: string;
  readonly job: Job;
}

export type Answer = JobResult | { readonly refusal: string; readonly help?: string };

let latest: { readonly subject: string; readonly checker: Checker } | undefined;

export default function perform({ subject, job }: Task): Answer {
  try {
    if (latest?.subject !== subject) {
      const read: Subject = JSON.parse(subject);
      latest = { subject, checker: new Checker(read, translatorOf(read)) };
    }
    return latest.checker.perform(job);
  } catch (error) {
    if (error instanceof InputError) return { refusal: error.message, help: error.help };
    throw error;
  }
}
