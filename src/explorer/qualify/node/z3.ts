/** Loads Z3, and bounds the time that it takes over a question. */
import { createContext, Script } from "node:vm";
import { Solver } from "../proof/solver.js";

/** Z3's own measure of work, which is the same on every computer. It is a few seconds' worth. */
const mostWork = 10_000_000;

/** It takes half a second, so only what proves calls this. Z3 does not count all of its work, hence the `timeout`, in ms. */
export async function loadSolver(timeout = 60_000): Promise<Solver> {
  const { Z3, em } = await (await import("z3-solver")).init();
  const context = Z3.mk_context(Z3.mk_config());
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
  return new Solver(z3);
}
