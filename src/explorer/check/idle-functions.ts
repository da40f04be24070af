/** A thread whose name is mistyped leaves a program that still runs, and that is easily preserved. */
import type { Program } from "../../syntax/program.js";
import { namesUsedIn } from "../harness/uses.js";

/** A warning for each function that could be a thread and that nothing runs, where threads are known by their names. */
export function idleFunctionWarnings({ module: { functions, globals }, threads }: Program): string[] {
  if (threads[0] !== "P0") return [];
  const candidates = functions.filter(
    ({ name, blocks, parameters }) =>
      blocks.length > 0 &&
      name !== "main" &&
      !threads.includes(name) &&
      (parameters.length === 0 || /^p_?\d+$/i.test(name)),
  );
  if (candidates.length === 0) return [];
  const used = namesUsedIn([functions.map(({ blocks }) => blocks), globals.map(({ initial }) => initial)], "global");
  return candidates
    .filter(({ name }) => !used.has(name))
    .map(
      ({ name }) => `the function ${name} never runs: nothing calls it, and a thread would be named P${threads.length}`,
    );
}
