import type { CheckConfig, Translator } from "../check/config.js";
import { Checker } from "./jobs.js";
import type { Executor } from "./life-cycle.js";

/** Does each job on this thread. It lets the event loop turn between jobs, so that a cancellation gets in. */
export function inlineExecutor(config: CheckConfig, translator: Translator): Executor {
  const checker = new Checker(config, translator);
  const turn = globalThis.setImmediate ?? setTimeout;
  return {
    window: 1,
    perform: async (job) => {
      await new Promise((resolve) => turn(resolve));
      return checker.perform(job);
    },
    close: async () => {},
  };
}
