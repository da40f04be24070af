/** Loads Z3, and bounds the time that it takes over a question. */
import { createContext, Script } from "node:vm";
import type { Z3 } from "../proof/solver.js";

/** Z3's own measure of work, which is the same on every computer. It is a few seconds' worth. */
const mostWork = 10_000_000;

/** Z3 does not count all of its work, so a question is also stopped after `timeout` milliseconds. */
export async function loadZ3(timeout = 60_000): Promise<Z3> {
  const { Z3: api, em } = await (await import("z3-solver")).init();
  const context = api.mk_context(api.mk_config());
  // The package's own binding starts a thread for each question, which costs more than most answers.
  const evaluate = (script: string): string =>
    em.ccall("Z3_eval_smtlib2_string", "string", ["number", "string"], [context, script]);
  evaluate(`(set-option :rlimit ${mostWork})`);
  // Only `vm` can stop a call that does not return.
  const [call, scope] = [new Script("evaluate(script)"), createContext({ evaluate })];
  const z3 = {
    isLost: false,
    run(script: string): string {
      try {
        return z3.isLost ? "" : call.runInContext(Object.assign(scope, { script }), { timeout });
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
        z3.isLost = true;
        return "";
      }
    },
  };
  return z3;
}

/** Each instance takes half a second to load and is never freed, so all checks share one. Import this only to prove. */
export const sharedZ3: Promise<Z3> = loadZ3();
