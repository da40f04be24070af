/** The sequence for one operation, and for each of its barriers a program that goes wrong without it. */
import { InputError, type SourceText } from "../../../syntax/diagnostic.js";
import { standardLowering } from "../../../targets/codegen/lowering.js";
import { weakenings, weakerLines } from "../../../targets/codegen/weakenings.js";
import { hardwareOf, nameOfHardware } from "../../../targets/hardware.js";
import { nameOfLowering } from "../../check/config.js";
import { lowerByTable } from "../../check/lowered.js";
import { configOf } from "../../check/node/resolve.js";
import type { CompilerOptions } from "../../check/options.js";
import { translatorOf } from "../../node/translator.js";
import { type Cell, functionOf } from "../../qualify/cell.js";
import { conventionOf, examine, partnerOf, programOf } from "../../qualify/examine.js";
import { functionsIn, listingOf } from "../../qualify/sequences.js";
import type { Fault } from "../examination.js";
import { failureOrderOf, readOperation } from "../operation.js";
import { newSession } from "./session.js";

export interface Barrier {
  /** The instruction, and what stands in its place in the program that needs it, if anything does. */
  readonly instruction: string;
  readonly weaker?: string;
  /** Absent where no harness goes wrong without it. */
  readonly fault?: Fault;
}

export interface ExplainedSequence {
  readonly by: string;
  readonly machine: string;
  readonly listing: readonly string[];
  readonly barriers: readonly Barrier[];
}

const name = "operation";

function linesOf({ text }: SourceText): string[] {
  const found = functionsIn(text, new RegExp(`^(?:\\.L\\.|_)?(${name}):`)).get(name);
  return found ? listingOf(found).slice(1) : [];
}

export async function explainSequence(text: string, options: CompilerOptions): Promise<ExplainedSequence> {
  const operation = readOperation(text);
  const { kind, operator, orders, type, isWeak: weak } = operation;
  const config = configOf(options);
  const { loweringSource: by, model, limits } = config;
  if (by.kind === "opt" || by.kind === "mix")
    throw new InputError(undefined, "--op needs a table, llc or a C compiler");
  const hardware = hardwareOf(config.machine ?? {});
  const failureOrder = kind === "cmpxchg" ? failureOrderOf(operation) : undefined;
  const cell = { kind, operator, order: orders[0], failureOrder, weak, type } as Cell;
  const subject = functionOf(cell, name, conventionOf({ by, hardware }));
  const program = programOf([subject]);
  const lowered = translatorOf(config).lower([{ program }])[0]();
  const [assembly] = lowered.kind === "assembly" ? lowered.sources : [];
  const listing = linesOf(assembly);
  const partner = by.kind === "table" ? by.lowering : partnerOf({ by, hardware });
  const lines = assembly.text.split("\n");
  // A table is weakened in its rows. A compiler's code has no rows, so the standard table says what can be weaker.
  const mutants: SourceText[] =
    by.kind === "table"
      ? weakenings(by.lowering).map(({ lowering }) => lowerByTable(program, hardware, lowering).sources[0])
      : lines.flatMap((line, i) =>
          [...weakerLines(standardLowering(hardware), line.trim().replace(/\s+/g, " "))].map((weaker) => ({
            ...assembly,
            text: lines.with(i, weaker).join("\n"),
          })),
        );
  const examiner = { by, hardware, partner, model, limits, ...(await newSession()) };
  const barriers = new Map<number, Barrier>();
  // Taking a barrier away comes before putting a weaker one in its place.
  for (const mutant of mutants.sort((a, b) => linesOf(a).length - linesOf(b).length)) {
    const changed = linesOf(mutant);
    const index = listing.findIndex((line, i) => line !== changed[i]);
    if (index < 0 || barriers.get(index)?.fault) continue;
    const [result] = examine(examiner, [subject], mutant);
    if ("error" in result) throw result.error;
    const weaker = changed.length < listing.length ? undefined : changed[index].trim();
    const [fault] = result.faults;
    if (fault || !barriers.has(index)) barriers.set(index, { instruction: listing[index].trim(), weaker, fault });
  }
  const inOrder = [...barriers].sort(([a], [b]) => a - b).map(([, barrier]) => barrier);
  return { by: nameOfLowering(by), machine: nameOfHardware(hardware), listing, barriers: inOrder };
}
