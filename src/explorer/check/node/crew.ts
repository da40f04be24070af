/** Worker threads that help with one program's search. */
import { Worker } from "node:worker_threads";
import type { Brief, Crew } from "../../../semantics/search/graph/sharing.js";
import type { Input } from "./input.js";

export interface HelperTask extends Pick<Input, "program" | "model" | "limits" | "machine"> {
  readonly reusesHeap: boolean | undefined;
  readonly brief: Brief;
}

export const crewFor = (
  { program, model, limits, machine, reusesHeap }: Omit<HelperTask, "brief">,
  jobs: number,
): Crew => ({
  helpers: jobs - 1,
  hire: (brief) => {
    const workerData: HelperTask = { program, model, limits, machine, reusesHeap, brief };
    const workers = Array.from({ length: jobs - 1 }, () =>
      // The leader does whatever a helper leaves undone, so one that fails costs only time.
      new Worker(new URL("search-worker.js", import.meta.url), { workerData }).on("error", () => {}),
    );
    return () => {
      for (const worker of workers) worker.terminate();
    };
  },
});
