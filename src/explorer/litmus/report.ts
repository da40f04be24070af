/** herd7's text output. */
import { printProposition } from "../../syntax/litmus/proposition.js";
import type { LitmusResult, LitmusState } from "./result.js";

const kinds = { exists: "Allowed", "~exists": "Forbidden", forall: "Required" } as const;

/** Ascending, item by item, numbers before addresses. */
function compareStates(a: LitmusState, b: LitmusState): number {
  for (let i = 0; i < a.values.length; i++) {
    const left = a.values[i];
    const right = b.values[i];
    if (left === right) continue;
    const x = Number(left);
    const y = Number(right);
    if (Number.isNaN(x) !== Number.isNaN(y)) return Number.isNaN(x) ? 1 : -1;
    return x - y || (left < right ? -1 : 1);
  }
  return 0;
}

export function stateLines({ items, states }: LitmusResult): string[] {
  const labels = items.map(({ name, rank, isArray }) =>
    rank || isArray || name.endsWith("]") ? `${name}=` : `[${name}]=`,
  );
  return states
    .toSorted(compareStates)
    .map(({ values }) => values.map((value, i) => `${labels[i]}${value};`).join(" "));
}

/** Where herd7 counts executions, this counts states: a search that merges states cannot tell executions apart. */
export function herdReport(result: LitmusResult, seconds: number): string {
  const { test, states, loaded, verdict, exploration } = result;
  const satisfying = states.filter((state) => state.satisfies).length;
  const counts = [satisfying, states.length - satisfying];
  const [positive, negative] = test.quantifier === "~exists" ? counts.toReversed() : counts;
  const condition = printProposition(test.condition, (name) => loaded.items.get(name)?.name ?? name);
  const hash = test.info.get("Hash");
  return [
    `Test ${test.name} ${kinds[test.quantifier]}`,
    `States ${states.length}`,
    ...stateLines(result),
    (exploration.cut ? "Loop " : "") + verdict,
    "Witnesses",
    `Positive: ${positive} Negative: ${negative}`,
    ...(exploration.flags ?? []).map((flag) => `Flag ${flag}`),
    ...(verdict === "Undef" ? ["Flag *undef*"] : []),
    `Condition ${test.quantifier} (${condition})`,
    `Observation ${test.name} ${result.observation} ${counts.join(" ")}`,
    `Time ${test.name} ${seconds.toFixed(2)}`,
    ...(hash ? [`Hash=${hash}`] : []),
    "\n",
  ].join("\n");
}
