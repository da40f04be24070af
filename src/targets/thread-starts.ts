import type { ThreadStart } from "../semantics/program/executable.js";
import type { Platform } from "../semantics/program/thread.js";
import { enterFirst } from "../semantics/runtime/exits.js";
import { quoted } from "../syntax/assembly/statements.js";
import { InputError, notModelled, spanAt } from "../syntax/diagnostic.js";
import type { LoadRequest } from "./contract/target.js";

/** The requested threads, each entering its function with no arguments. `help` says how the target writes a function, and `listed` has the constructors that the assembly lists. */
export function threadStarts(
  request: LoadRequest,
  labels: ReadonlyMap<string, number>,
  enter: Platform["enter"],
  help?: string,
  listed: readonly number[] = [],
): ThreadStart[] {
  const constructors =
    listed.length > 0 ? listed : (request.constructors ?? []).flatMap((name) => labels.get(name) ?? []);
  return request.threads.map((name) => {
    const entry = labels.get(name);
    if (constructors.length > 0 && request.threads.join() !== "main")
      throw notModelled("a constructor (section .init_array) in a program with no main", spanAt(request.sources[0], 0));
    const calls =
      constructors.length > 0 && [...constructors, entry ?? -1].map((first) => ({ entry: first, values: [] }));
    if (entry !== undefined && calls) return { name, start: (thread) => enterFirst(thread, calls) };
    if (entry !== undefined) return { name, start: (thread) => enter(thread, entry, []) };
    throw new InputError(spanAt(request.sources[0], 0), `the assembly defines no function ${quoted(name)}`, { help });
  });
}
