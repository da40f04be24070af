/** The calls that programs written for model checkers make, as SV-COMP, GenMC and Dat3M have them. */
import { isZero, not } from "../values/integer.js";
import { int, type Routine, routine } from "./routine.js";

const error: Routine = { parameters: [], run: (thread) => thread.trap("it reaches an error", "assertion") };
/** A hint about a loop says nothing that the search needs. */
const hint: Routine = { parameters: [], run: () => undefined };

export const verifierRoutines: Readonly<Record<string, Routine>> = {
  __VERIFIER_assume: {
    parameters: ["i32"],
    run: (thread, [condition]) => {
      thread.assume(not(isZero(condition)));
      thread.dependOn(condition);
      return undefined;
    },
  },
  __VERIFIER_nondet_bool: routine([], (thread) => int(thread.choose(2))),
  __VERIFIER_error: error,
  reach_error: error,
  __VERIFIER_loop_bound: hint,
  __VERIFIER_loop_begin: hint,
  __VERIFIER_spin_start: hint,
  __VERIFIER_spin_end: hint,
};
