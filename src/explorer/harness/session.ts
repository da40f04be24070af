/** What the checks of many functions share. */
import type { Solver } from "../qualify/proof/solver.js";
import type { CycleCatalogue } from "./cycles.js";

export interface Session {
  /** Without one, values are sampled and no answer is shared. */
  readonly solver?: Solver;
  /**
   * For each set of harnesses that has been run, the place of the first that was violated, or -1 if all were preserved.
   * Without it, each function runs all of its harnesses.
   */
  readonly memo?: Map<string, number>;
  readonly cycles: CycleCatalogue;
}
