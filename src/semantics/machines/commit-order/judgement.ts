/** What a finished history of the IR does wrong, and which of its values are `undef`. */
import { intersects } from "../../program/fragments.js";
import type { Fault, Judgement, State } from "../../program/machine.js";
import type { Path } from "../../program/path.js";
import { isUndefined } from "../../values/undefined.js";
import type { Value } from "../../values/value.js";
import type { Races } from "./model.js";
import type { SubAccess } from "./plan.js";
import type { CommitSteps } from "./steps.js";

export const mayHoldUndef = ({ events, guards }: Path): boolean =>
  guards.some(({ condition }) => condition.mayBeUndefined) || events.some(({ value }) => value.mayBeUndefined);

export function judgeHistory(
  machine: CommitSteps,
  paths: readonly Path[],
  state: State,
  races: Races | undefined,
): Judgement {
  const { partsOf, locations, parts } = machine.plan;
  const known = new Map<SubAccess, boolean>();
  const hasRacy = (races?.racy.size ?? 0) > 0;
  const spreads = hasRacy || parts.some(({ event }) => event.value.mayBeUndefined);

  const isUndefPart = (part: SubAccess): boolean => {
    const before = known.get(part);
    if (before !== undefined) return before;
    known.set(part, false);
    const source = part.writes ? undefined : machine.sourceOf(state, part);
    const verdict =
      races?.racy.has(part.node) ||
      (part.writes ? isUndef(part.thread, part.event.value) : source !== undefined && isUndefPart(source));
    known.set(part, verdict);
    return verdict;
  };
  const read = (thread: number, event: number): boolean => spreads && partsOf[thread][event].some(isUndefPart);
  const isUndef = (thread: number, value: Value): boolean =>
    (spreads || value.mayBeUndefined) &&
    isUndefined(
      value,
      (event) => machine.bitsOf(state, partsOf[thread][event]),
      (event) => read(thread, event),
    );

  const faults: Fault[] = [...(races?.faults ?? [])];
  for (const [thread, { guards }] of paths.entries()) {
    const guard = guards.find(({ condition, steers }) => steers && isUndef(thread, condition));
    if (!guard) continue;
    const race = races?.between.find(({ events }) =>
      events.some((event) => event.thread === thread && guard.reads.includes(event.index)),
    );
    const cause = "undef or poison reaches a branch or an address";
    if (race)
      faults.push({ ...race, cause: `${race.cause}, and the undef that is read reaches a branch or an address` });
    else faults.push({ kind: "undefined", cause, events: [], thread, instruction: guard.instruction });
  }
  if (!spreads || !parts.some(isUndefPart)) return { faults };
  const memory = (address: number, size: number): boolean =>
    locations.some((location) => {
      const count = state[location.list - 1];
      return (
        count > 0 && intersects(location, { address, size }) && isUndefPart(parts[state[location.list + count - 1]])
      );
    });
  return { faults, undefinedness: { read, memory } };
}
