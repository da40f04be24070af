import type { Platform, ThreadStart } from "../semantics/program/executable.js";
import { quoted } from "../syntax/assembly/statements.js";
import { InputError, spanAt } from "../syntax/diagnostic.js";
import type { LoadRequest } from "./contract/target.js";

/** The requested threads, each entering its function with no arguments. `help` says how the target writes a function. */
export function threadStarts(
  request: LoadRequest,
  labels: ReadonlyMap<string, number>,
  enter: Platform["enter"],
  help?: string,
): ThreadStart[] {
  return request.threads.map((name) => {
    const entry = labels.get(name);
    if (entry !== undefined) return { name, start: (thread) => enter(thread, entry, []) };
    throw new InputError(spanAt(request.sources[0], 0), `the assembly defines no function ${quoted(name)}`, { help });
  });
}
