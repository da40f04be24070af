/** What a verdict should mention although no outcome shows it. */

import { irMemorySystem } from "../../semantics/ir/models.js";
import { Annotation, has, isAccess } from "../../semantics/program/event.js";
import { placeName } from "../../semantics/program/fragments.js";
import type { Limits } from "../../syntax/limits.js";
import { behaviourOf, outcomeOf } from "./behaviour.js";
import type { Comparison } from "./compare.js";
import { idleFunctionWarnings } from "./idle-functions.js";
import { outcomeText } from "./report.js";

/** A call of `__atomic_*` may take a lock, which an inline atomic on the same location does not see. */
function mixedWithLibrary({ target }: Comparison): string[] {
  if (!target.exploration.notes.some((note) => note.startsWith("__atomic_"))) return [];
  const accesses = target.exploration
    .paths()
    .flatMap((paths) => paths.flatMap(({ events }) => events.filter(isAccess)));
  const isCall = (text: string): boolean => text.includes("__atomic_");
  const throughCalls = new Set(
    accesses.filter(({ instruction }) => isCall(instruction.text())).map(({ address }) => address),
  );
  const inline = accesses.filter(
    (event) =>
      throughCalls.has(event.address) &&
      !isCall(event.instruction.text()) &&
      (event.pair >= 0 || has(event, Annotation.acquire) || has(event, Annotation.release)),
  );
  return [...new Set(inline.map(({ address }) => placeName(target.executable.image, address)))].map(
    (name) => `${name} is reached both by inline atomics and through a library call, which may take a lock`,
  );
}

function missingInterleaving({ verdict, source, target }: Comparison, limits: Limits | undefined): string[] {
  const { program, executable } = source;
  const mayFailSpuriously = program.module.functions.some(({ blocks }) =>
    blocks.some(({ instructions }) =>
      instructions.some((instruction) => instruction.op === "cmpxchg" && instruction.weak),
    ),
  );
  if (
    verdict !== "preserved" ||
    mayFailSpuriously ||
    program.placement ||
    source.outcomes.size === target.outcomes.size
  )
    return [];
  const interleaved = behaviourOf(
    source,
    { ...executable, memorySystem: irMemorySystem("sc", program.language) },
    { limits },
  );
  const missing = [...interleaved.outcomes].find(
    ([key, { values }]) => !target.outcomes.has(key) && !values.meanings && !source.usesAddresses,
  );
  return missing
    ? [`the target lacks a sequentially consistent outcome: ${outcomeText(outcomeOf(interleaved, missing[1].values))}`]
    : [];
}

export function warningsOf(
  comparison: Comparison,
  { model, limits }: { readonly model: string; readonly limits?: Limits },
): string[] {
  const isStrict = comparison.verdict === "violated" && (model === "rc11" || model === "sc");
  return [
    ...idleFunctionWarnings(comparison.source.program),
    ...comparison.target.exploration.notes,
    ...mixedWithLibrary(comparison),
    ...missingInterleaving(comparison, limits),
    ...(isStrict
      ? [
          `${model} forbids ${model === "sc" ? "every reordering" : "load buffering"}, which sound lowerings allow, so an alarm is expected; compilers answer to the model llvm`,
        ]
      : []),
  ];
}
