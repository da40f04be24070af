/**
 * A `freeze` of `undef` may give any number, and a search tries only some. What the source does with those it can do, so
 * they may show that an outcome is allowed. They show that one is forbidden only if no other number would do more.
 */
import { isAccess, isRead, isWrite, overlap } from "../../semantics/program/event.js";
import type { Executable } from "../../semantics/program/executable.js";
import type { Values } from "../../semantics/search/outcome.js";
import { replay } from "../../semantics/search/replay.js";
import { valueIn, type Witness } from "../../semantics/search/run.js";
import { freezeOperator, type Value } from "../../semantics/values/value.js";
import type { Behaviour } from "./behaviour.js";

const mostNumbers = 32;

function numbersIn(witness: Witness): bigint[] {
  const { machine, states } = replay(witness);
  return witness.paths.flatMap(({ events }, thread) =>
    events.filter(isAccess).map(({ value }) => valueIn(machine, states[states.length - 1], thread, value)),
  );
}

/** The source, with each `freeze` tried with the numbers that these runs of the target hold too. */
export function frozenAsIn(
  alarms: readonly { readonly values?: Values; readonly witness: Witness }[],
  executable: Executable,
): Executable {
  const seen = alarms.flatMap(({ values = [], witness }) => [
    ...values.flatMap((bits) => bits ?? []),
    ...numbersIn(witness),
  ]);
  const numbers = [...(executable.frozenValues?.() ?? []), ...[...new Set(seen)].slice(0, mostNumbers)];
  return { ...executable, frozenValues: () => numbers };
}

const comparisons = new Set(["eq", "ult", "slt"]);

/** Whether a frozen value goes into an expression other than through a comparison with a constant. */
function isComputedWith(value: Value, seen: Set<Value>): boolean {
  if (seen.size === seen.add(value).size) return false;
  const isComparison =
    comparisons.has(value.operator?.name ?? "") && value.operands.some(({ bits }) => bits !== undefined);
  return value.operands.some((operand) =>
    operand.operator === freezeOperator ? !isComparison : isComputedWith(operand, seen),
  );
}

/** Whether frozen values are only compared with constants, or copied to where nothing reads them. */
export function onlyCopiesFrozen({ exploration }: Behaviour): boolean {
  const paths = exploration.paths().flat();
  const events = paths.flatMap((path) => path.events);
  const writes = events.filter(isWrite);
  const values = paths.flatMap(({ guards, results }) => [
    ...guards.map(({ condition }) => condition),
    ...results.map(({ value }) => value),
  ]);
  const seen = new Set<Value>();
  return (
    ![...values, ...writes.map(({ value }) => value)].some((value) => isComputedWith(value, seen)) &&
    !writes.some(
      (write) => write.value.operator === freezeOperator && events.some((read) => isRead(read) && overlap(read, write)),
    )
  );
}
