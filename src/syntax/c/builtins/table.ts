import { gnuBuiltins } from "./gnu.js";
import { msvcBuiltins } from "./msvc.js";
import type { Builtin } from "./operations.js";

export const builtins: ReadonlyMap<string, Builtin> = new Map([...gnuBuiltins(), ...msvcBuiltins()]);
