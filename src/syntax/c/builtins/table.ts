import { gnuBuiltins } from "./gnu.js";
import { msvcBuiltins } from "./msvc.js";
import type { Builtin } from "./operations.js";

let table: ReadonlyMap<string, Builtin> | undefined;

/** The table is made on first use, to keep start-up short. */
export function findBuiltin(name: string): Builtin | undefined {
  table ??= new Map([...gnuBuiltins(), ...msvcBuiltins()]);
  return table.get(name);
}
