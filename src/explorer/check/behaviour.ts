/** All that a program can do on one machine, in the names of its globals. */

import type { CatModel } from "../../semantics/cat/model.js";
import { cVocabulary } from "../../semantics/cat/vocabulary.js";
import { irExecutable } from "../../semantics/ir/executable.js";
import { type AddressOf, type Cell, cellsOf } from "../../semantics/ir/globals.js";
import { type IrModel, irMemorySystem } from "../../semantics/ir/models.js";
import { usesAddresses } from "../../semantics/ir/uses.js";
import type { Executable } from "../../semantics/program/executable.js";
import type { MemorySystem } from "../../semantics/program/machine.js";
import { exploreExecutable } from "../../semantics/search/exploration.js";
import type { Exploration, ExplorationOptions, Watch } from "../../semantics/search/findings.js";
import type { Values } from "../../semantics/search/outcome.js";
import { keyOf } from "../../semantics/search/outcome.js";
import type { Witness } from "../../semantics/search/run.js";
import { holds, type Proposition, type Term } from "../../syntax/condition.js";
import { InputError, spanAt } from "../../syntax/diagnostic.js";
import { type DataLayout, defaultLayout } from "../../syntax/layout.js";
import type { Limits } from "../../syntax/limits.js";
import type { Program } from "../../syntax/program.js";
import type { Hardware } from "../../targets/contract/target.js";
import { labelOf } from "../diagnose/terms.js";
import { type Named, offsetText, pointeeOf } from "./addresses.js";
import { type Compared, covers, nanFormatOf, openAt } from "./matching.js";

/** The final value of each global, as a decimal string, an address such as `x+8`, `undef` or `nan`. */
export type Outcome = Readonly<Record<string, string>>;

export interface Reached {
  readonly values: Values;
  readonly witness: Witness;
}

export interface Behaviour extends Named {
  readonly cells: readonly Cell[];
  readonly exploration: Exploration;
  /** By a key. Two outcomes with one key are the same, even in two behaviours with the same cells. */
  readonly outcomes: ReadonlyMap<string, Reached>;
}

export interface SourceOptions extends Watch {
  readonly model?: IrModel | CatModel;
  readonly limits?: Limits;
  readonly reusesHeap?: boolean;
  /** Gives the data layout; with none it is that of a 64-bit little-endian machine. */
  readonly hardware?: Hardware;
}

export const layoutOf = ({ hardware }: SourceOptions): DataLayout => hardware?.layout ?? defaultLayout;

export const systemOf = ({ model = "llvm" }: SourceOptions, language: Program["language"]): MemorySystem =>
  typeof model === "string" ? irMemorySystem(model, language) : model.systemFor(cVocabulary);

function cellText(cell: Cell, values: Values, i: number, side: Named): string {
  const meaning = values.meanings?.[i];
  const value = values[i] ?? 0n;
  switch (meaning?.kind) {
    case "open":
      return nanFormatOf(meaning, cell.bits) ? "nan" : "undef";
    case "heap":
      return offsetText(meaning.block === 0 ? "heap" : `heap#${meaning.block + 1}`, meaning.offset);
    case "stack": {
      const addresses = new Set(values.filter((_, j) => values.meanings?.[j]?.kind === "stack"));
      const ordinal = [...addresses].indexOf(value);
      return ordinal === 0 ? "stack" : `stack#${ordinal + 1}`;
    }
    case "thread":
      return String(meaning.thread);
    default:
      return (
        pointeeOf(cell, value, side) ?? (cell.bits === 1 ? value & 1n : BigInt.asIntN(cell.bits, value)).toString()
      );
  }
}

export const textsOf = (behaviour: Named & Pick<Behaviour, "cells">, values: Values): string[] =>
  behaviour.cells.map((cell, i) => cellText(cell, values, i, behaviour));

export const outcomeOf = (behaviour: Behaviour, values: Values): Outcome =>
  Object.fromEntries(textsOf(behaviour, values).map((text, i) => [behaviour.cells[i].name, text]));

export function outcomesOf(behaviour: Behaviour): Outcome[] {
  const order = ({ values: a }: Reached, { values: b }: Reached): number => {
    const at = a.findIndex((value, i) => value !== b[i]);
    return at < 0 ? 0 : (a[at] ?? -1n) < (b[at] ?? -1n) ? -1 : 1;
  };
  const all = [...behaviour.outcomes.values()].sort(order);
  const outcomes = all.map(({ values }) => outcomeOf(behaviour, values));
  // Two outcomes that leave other bits open are printed alike.
  const mayRepeat = all.some(({ values }) => values.meanings);
  return mayRepeat ? [...new Map(outcomes.map((outcome) => [JSON.stringify(outcome), outcome])).values()] : outcomes;
}

/** A key with no address in it, and no number of a thread, since the two sides choose those for themselves. */
function commonKey(side: Compared, values: Values): string {
  const texts = side.cells.map((cell, i) => {
    const meaning = values.meanings?.[i];
    if (meaning?.kind === "thread") return `thread ${side.exploration.lineages[meaning.thread]}`;
    if (meaning?.kind === "stack")
      return `stack ${side.exploration.lineages[meaning.thread]} ${values[i]} ${meaning.local?.born}`;
    if (meaning) return keyOf(Object.assign([undefined], { meanings: [meaning] }));
    return (cell.isPointer && pointeeOf(cell, values[i] ?? 0n, side)) || BigInt.asUintN(cell.bits, values[i] ?? 0n);
  });
  return texts.join();
}

/** Runs an executable that stands for the same program as `like`, or the program itself. */
export function behaviourOf(
  like: Pick<Behaviour, "program" | "cells" | "usesAddresses">,
  executable: Executable,
  options: ExplorationOptions,
): Behaviour {
  const { program, cells, usesAddresses } = like;
  const exploration = exploreExecutable(executable, options);
  const behaviour = {
    program,
    cells,
    usesAddresses,
    executable: exploration.executable,
    exploration,
    outcomes: exploration.outcomes,
  };
  const isNumeric = !usesAddresses && cells.every(({ bits, size }) => bits === 8 * size);
  if (!isNumeric || exploration.threads.length > executable.threads.length)
    behaviour.outcomes = new Map(
      [...exploration.outcomes.values()].map((reached) => [commonKey(behaviour, reached.values), reached]),
    );
  return behaviour;
}

export function requireThreads(program: Program): void {
  if (program.threads.length > 0) return;
  throw new InputError(program.source && spanAt(program.source, 0), "the program has no threads", {
    help: "name them P0, P1 and so on, or give --threads; for a file of single functions use check --each-function",
  });
}

/** Runs a program on the IR machine. */
export function sourceBehaviour(
  program: Program,
  options: SourceOptions = {},
  cells?: readonly Cell[],
  addressOf?: AddressOf,
): Behaviour {
  requireThreads(program);
  const layout = layoutOf(options);
  const observed = cells ?? cellsOf(program, layout);
  const memorySystem = systemOf(options, program.language);
  const executable = irExecutable(program, observed, {
    layout,
    memorySystem,
    memory: options.hardware?.target.memory,
    reusesHeap: options.reusesHeap,
    addressOf,
  });
  return behaviourOf({ program, cells: observed, usesAddresses: usesAddresses(program.module) }, executable, options);
}

/** Whether an outcome satisfies a claim. A value with open bits equals each number that it could be. */
export function satisfiesClaim(proposition: Proposition, behaviour: Behaviour, values: Values): boolean {
  const { cells } = behaviour;
  const indexOf = (name: string): number => {
    const index = cells.findIndex((cell) => cell.name === name || labelOf(cell) === name);
    if (index < 0)
      throw new InputError(undefined, `${name} is no part of an outcome`, {
        help: `it has ${cells
          .slice(0, 12)
          .map((cell) => cell.name)
          .join(", ")}`,
      });
    return index;
  };
  const equals = (name: string, term: Term): boolean => {
    if (term.kind === "array")
      return term.elements.every((value, i) => equals(`${name}[${i}]`, { kind: "number", value }));
    const index = indexOf(name);
    const { bits } = cells[index];
    const own = openAt(values, index);
    if (term.kind === "number") return covers(own, { bits: BigInt.asUintN(bits, term.value), mask: 0n }, bits);
    if (term.kind !== "name")
      return own.mask !== 0n || cellText(cells[index], values, index, behaviour) === offsetText(term.name, term.offset);
    const other = openAt(values, indexOf(term.name));
    return ((own.bits ^ other.bits) & ~(own.mask | other.mask)) === 0n;
  };
  return holds(proposition, equals);
}
