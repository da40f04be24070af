import { entryOf, type Run, unknownInstruction } from "../loader/decoder.js";
import { control } from "./control.js";
import { floatingPoint } from "./floating-point.js";
import { integer, untyped } from "./integer.js";
import { memory } from "./memory.js";
import { type Decoders, type Names, PtxLine } from "./operands.js";

const general: Decoders = { ...untyped, ...memory, ...control };

/** One instruction, with single blanks. `calls` decodes `call` and `ret`, where there are functions. */
export function decode(text: string, names: Names, calls: Decoders = {}): Run {
  const [, guard, rest = text] = /^@ ?(!?[\w$%]+) (.*)/.exec(text) ?? [];
  const line = new PtxLine(rest, names);
  const typed = line.types.some(({ kind }) => kind.endsWith("f")) ? floatingPoint : integer;
  const decoder = entryOf(general, line.opcode) ?? entryOf(typed, line.opcode) ?? entryOf(calls, line.opcode);
  const run = line.finished(decoder?.(line) ?? unknownInstruction(rest.split(" ")[0]));
  if (!guard) return run;
  const predicate = line.sourceOf(guard, 1);
  return (thread) => {
    if (thread.branch(predicate(thread))) run(thread);
  };
}
