/** A C litmus test on the IR machine. */
import { cVocabulary } from "../../semantics/cat/vocabulary.js";
import { irExecutable } from "../../semantics/ir/executable.js";
import { cellsOf } from "../../semantics/ir/globals.js";
import { irMemorySystem, irModelNamed } from "../../semantics/ir/models.js";
import { programOfLitmus } from "../../syntax/c/litmus.js";
import { InputError } from "../../syntax/diagnostic.js";
import { defaultLayout } from "../../syntax/layout.js";
import { isRegisterName } from "../../syntax/litmus/proposition.js";
import { refuseKernelCode } from "../../syntax/litmus/scope.js";
import { defaultLitmusType, type LitmusTest } from "../../syntax/litmus/test.js";
import { type Item, type LoadedLitmus, type LoadOptions, observedNames, splitElement, unrollOf } from "./loaded.js";

export function loadCTest(test: LitmusTest, options: LoadOptions): LoadedLitmus {
  refuseKernelCode(test);
  const names = observedNames(test);
  const program = programOfLitmus(test, names);
  const isPartOf = (cell: string, name: string): boolean => cell.startsWith(name) && (cell[name.length] ?? "[") === "[";
  const cells = cellsOf(program, defaultLayout).filter(
    ({ name: cell }) => names.includes(cell) || (cell.endsWith("]") && names.some((name) => isPartOf(cell, name))),
  );
  const cellNames = cells.map(({ name }) => name);
  const items = new Map<string, Item>();
  for (const name of names) {
    const own = cellNames.indexOf(name);
    const positions =
      own >= 0 ? [own] : cellNames.flatMap((cell, position) => (isPartOf(cell, name) ? [position] : []));
    if (positions.length === 0) throw new InputError(test.conditionSpan, `the test has no ${name}`);
    const [thread, local] = isRegisterName(name) ? name.split(":") : [];
    const declared = local
      ? test.registers.find((register) => register.thread === Number(thread) && register.name === local)
      : test.memory.find((location) => location.name === splitElement(name).location);
    const { bits, signed } = declared?.type ?? defaultLitmusType;
    const isArray = cells[positions[0]].name !== name;
    items.set(name, {
      name,
      positions,
      isArray,
      bits: bits === "pointer" ? 32 : bits,
      signed,
      rank: local ? [Number(thread), 0] : undefined,
    });
  }
  const { model } = options;
  const memorySystem =
    typeof model === "object" ? model.systemFor(cVocabulary) : irMemorySystem(irModelNamed(model), "c", "syntactic");
  const executable = irExecutable(program, cells, { layout: defaultLayout, memorySystem });
  return {
    executable: { litmus: { unroll: unrollOf(test, options.unroll), countsCertainJumps: true }, ...executable },
    items,
  };
}
