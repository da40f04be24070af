/** Compiles many cells in one call. One that the compiler cannot take costs the others nothing. */
import { printC } from "../../../syntax/c/print.js";
import { InputError, type SourceText } from "../../../syntax/diagnostic.js";
import { printModule } from "../../../syntax/llvm/print.js";
import type { Program } from "../../../syntax/program.js";
import { lowerByTable, pinned } from "../../check/lowered.js";
import { CompilerFailure, runToolVerbosely } from "../../node/tools.js";
import type { CellFunction } from "../cell.js";
import { affectedBy, programOf } from "../examine.js";
import type { Configuration } from "./configurations.js";

/** What the compiler reads. */
export function inputOf({ config, hardware }: Configuration, program: Program): string {
  const ready = pinned(program, hardware);
  return config.loweringSource.kind === "cc"
    ? printC(ready, hardware.layout)
    : printModule(ready.module, hardware.layout);
}

export function compile(configuration: Configuration, program: Program): SourceText & { readonly messages: string } {
  const { config, hardware, command = [] } = configuration;
  const by = config.loweringSource;
  if (by.kind === "table") return { ...lowerByTable(program, hardware, by.lowering).sources[0], messages: "" };
  const { output, messages } = runToolVerbosely(command, inputOf(configuration, program), config.timeout);
  return { file: "lowered.s", text: output, messages };
}

export type Compiled =
  | {
      readonly functions: readonly CellFunction[];
      readonly assembly: SourceText;
      readonly gaps: number;
      readonly error?: undefined;
    }
  | { readonly functions: readonly CellFunction[]; readonly error: InputError };

/** The functions of the matrix are named so, which is also how a compiler's message names the one that it fails on. */
export const nameOfCell = (index: number): string => `p${index}_f`;

const familyOf = ({ cell }: CellFunction): string => [affectedBy(cell), cell.operand, cell.space].join();

/**
 * A family is the cells of one operation, type and operand. Where one of them and the family's last fail alike, those
 * between the two are taken to fail so too.
 */
export function* compileCells(configuration: Configuration, all: readonly CellFunction[]): Generator<Compiled> {
  const attempt = (functions: readonly CellFunction[]): Compiled => {
    try {
      const { messages, ...assembly } = compile(configuration, programOf(functions));
      return { functions, assembly, gaps: new Set(messages.match(/fallback path for \w+/g)).size };
    } catch (error) {
      if (error instanceof InputError) return { functions, error };
      throw error;
    }
  };
  const culpritOf = ({ functions, error }: Compiled): CellFunction | undefined =>
    error instanceof CompilerFailure && error.culprit !== undefined
      ? functions.find(({ definition }) => definition.name === nameOfCell(error.culprit ?? -1))
      : undefined;
  const pending = [all];
  for (let functions = pending.pop(); functions; functions = pending.pop()) {
    if (functions.length === 0) continue;
    const compiled = attempt(functions);
    const culprit = culpritOf(compiled);
    if (!compiled.error || functions.length === 1) yield compiled;
    else if (!culprit) pending.push(functions.slice(functions.length >> 1), functions.slice(0, functions.length >> 1));
    else {
      const later = functions.slice(functions.indexOf(culprit));
      const family = later.filter((found) => familyOf(found) === familyOf(culprit));
      const isWhole = family.length > 2 && attempt(family.slice(-1)).error?.message === compiled.error.message;
      const failing = isWhole ? family : [culprit];
      yield { functions: failing, error: compiled.error };
      // Those that it has passed go last, so that the next failure comes early.
      pending.push([
        ...later.filter((found) => !failing.includes(found)),
        ...functions.slice(0, functions.indexOf(culprit)),
      ]);
    }
  }
}
