import type { CheckConfig, Translator } from "../check/config.js";
import { Checker, type Executor } from "./jobs.js";

/** Lets the event loop turn, so that a timer or a signal gets in. */
export const nextTurn = (): Promise<unknown> =>
  new Promise((resolve) => (globalThis.setImmediate ?? setTimeout)(resolve));

/** Does each job on this thread. */
export function inlineExecutor(config: CheckConfig, translator: Translator): Executor {
  const checker = new Checker(config, translator);
  return {
    window: 1,
    perform: async (job) => {
      await nextTurn();
      return checker.perform(job);
    },
    close: async () => {},
  };
}
