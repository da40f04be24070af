/**
 * Which search a program gets. A small one with no pointers is quickest over paths, whose machines merge equal states.
 * Any other goes to the search over execution graphs, in which a thread advances as its reads get their sources.
 *
 * Argument. Either search is complete by itself, so the choice costs only time. `search/graph/search.ts` has the
 * argument for the second. With the switch off, every program is searched over paths.
 */
import type { Executable } from "../program/executable.js";
import type { Reductions } from "./switches.js";

/** A search over paths that takes more states than this makes way. */
export const statesOverPaths = 60_000;

/** A litmus test has herd7's rules for loops and dependencies, which only the search over paths knows. */
export const hasGraphSearch = ({ memorySystem, litmus }: Executable, reductions: Reductions): boolean =>
  reductions["execution-graphs"] && memorySystem.graphRules !== undefined && litmus === undefined;
