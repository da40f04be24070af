/** A thread that a program starts with is given no arguments. */
import { InputError } from "./diagnostic.js";
import type { Instruction, IrFunction } from "./ir.js";
import type { Program } from "./program.js";

const mentions = (part: unknown, name: string): boolean =>
  typeof part === "object" &&
  part !== null &&
  (("kind" in part && part.kind === "local" && "name" in part && part.name === name) ||
    Object.entries(part).some(([key, inner]) => key !== "span" && key !== "type" && mentions(inner, name)));

/** Unoptimised code copies each parameter to a local, so only what it does with that counts. */
function isNeeded(name: string, instructions: readonly Instruction[]): boolean {
  return instructions.some((use) => {
    if (use.op === "ret" || !mentions(use, name)) return false;
    if (use.op !== "store" || use.address.kind !== "local" || use.address.name === name) return true;
    const local = use.address.name;
    const isSlot = instructions.some(({ op, result }) => op === "alloca" && result === local);
    const loaded = instructions.flatMap((load) =>
      load.op === "load" && mentions(load, local) ? (load.result ?? []) : [],
    );
    return (
      !isSlot || loaded.some((value) => instructions.some((other) => other.op !== "ret" && mentions(other, value)))
    );
  });
}

const needsPointer = ({ parameters, blocks }: IrFunction): boolean =>
  parameters.some(
    ({ name, type }) =>
      type.kind === "pointer" &&
      isNeeded(
        name,
        blocks.flatMap(({ instructions }) => instructions),
      ),
  );

export function requireNoArguments({ threads, module }: Program): void {
  const needy = module.functions.find(
    (found) => found.name !== "main" && threads.includes(found.name) && needsPointer(found),
  );
  if (!needy) return;
  const span = needy.blocks
    .flatMap(({ instructions }) => instructions)
    .find((own) => own.span && !own.span.source.file.endsWith(".ll"))?.span;
  throw new InputError(span, `${needy.name} takes a pointer, and as a thread it is given none`, {
    help: `write a function with no parameters that calls ${needy.name}, and name that as the thread`,
  });
}
