/** What a finished history of the IR does wrong, and which of its bits are left open. */
import { Annotation, has, needsValue } from "../../program/event.js";
import { intersects, overlaid, placeName } from "../../program/fragments.js";
import { type Extent, isUninitialised } from "../../program/image.js";
import type { Fault, Judgement, State } from "../../program/machine.js";
import type { Path } from "../../program/path.js";
import { type OpenBits, openBits, openBitsOf, union } from "../../values/undefined.js";
import { maskOf, type Value } from "../../values/value.js";
import type { Races } from "./model.js";
import type { SubAccess } from "./plan.js";
import type { CommitSteps } from "./steps.js";

export const mayHoldUndef = ({ events, guards }: Path): boolean =>
  guards.some(({ condition }) => condition.mayBeUndefined) ||
  events.some(({ kind, value, address }) => (kind === "write" ? value.mayBeUndefined : isUninitialised(address)));

export function judgeHistory(
  machine: CommitSteps,
  paths: readonly Path[],
  state: State,
  races: Races | undefined,
  isC: boolean,
): Judgement {
  const { partsOf, locations, parts } = machine.plan;
  const known = new Map<SubAccess, OpenBits | undefined>();
  const initial = locations.map((place) => machine.image.openAt(place));
  const uninitialised = parts.filter(
    (part) => !part.writes && initial[part.fragment] && !machine.sourceOf(state, part),
  );
  const spreads =
    (races?.racy.size ?? 0) > 0 ||
    uninitialised.length > 0 ||
    parts.some(({ writes, event }) => writes && event.value.mayBeUndefined);

  /** The open bits of some bytes, as bits of other bytes that overlap them. */
  const moved = (open: OpenBits | undefined, from: Extent, to: Extent): OpenBits | undefined =>
    open && openBits(overlaid(0n, to, open.mask, from, machine.image.bigEndian), open);
  /** A race is judged byte by byte, and the bytes of a fragment go together. */
  const openInPart = (part: SubAccess): OpenBits | undefined => {
    if (known.has(part)) return known.get(part);
    known.set(part, undefined);
    const place = locations[part.fragment];
    const source = part.writes ? undefined : machine.sourceOf(state, part);
    const open: OpenBits | undefined = races?.racy.get(part.node)?.some((write) => intersects(write, place))
      ? { mask: maskOf(8 * place.size), kind: "undef" }
      : part.writes
        ? moved(openIn(part.thread, part.event.value), part.event, place)
        : source
          ? openInPart(source)
          : initial[part.fragment];
    known.set(part, open);
    return open;
  };
  const joined = (all: readonly SubAccess[], whole: Extent): OpenBits | undefined =>
    all.reduce<OpenBits | undefined>(
      (open, part) => union(open, moved(openInPart(part), locations[part.fragment], whole)),
      undefined,
    );
  const read = (thread: number, event: number): OpenBits | undefined =>
    spreads ? joined(partsOf[thread][event], paths[thread].events[event]) : undefined;
  const openIn = (thread: number, value: Value): OpenBits | undefined =>
    spreads || value.mayBeUndefined
      ? openBitsOf(
          value,
          (event) => machine.bitsOf(state, partsOf[thread][event]),
          (event) => read(thread, event),
        )
      : undefined;

  const faults: Fault[] = [...(races?.faults ?? [])];
  const unwritten = ({ thread, event: { index, address } }: SubAccess, use: string): Fault => ({
    kind: "undefined",
    cause: `${placeName(machine.image, address)} is uninitialised when it ${use}`,
    events: [{ thread, index }],
  });
  const isAtFault = ({ thread, event }: SubAccess): boolean =>
    faults.some(({ events }) => events.some((id) => id.thread === thread && id.index === event.index));
  for (const part of isC ? uninitialised : []) {
    const { thread, event } = part;
    const isWhole = (): boolean => read(thread, event.index)?.mask === maskOf(8 * event.size);
    if (has(event, Annotation.atomic)) faults.push(unwritten(part, "is read atomically"));
    else if (needsValue(event, thread) && !isAtFault(part) && isWhole())
      faults.push(unwritten(part, "is read by another thread"));
  }
  let doubt: string | undefined;
  for (const [thread, { guards }] of paths.entries()) {
    const guard = guards.find(({ condition, steers }) => steers && openIn(thread, condition));
    if (!guard) continue;
    const race = races?.between.find(({ events }) =>
      events.some((event) => event.thread === thread && guard.reads.includes(event.index)),
    );
    const blamed = uninitialised.find((part) => part.thread === thread && guard.reads.includes(part.event.index));
    const cause = "undef or poison reaches a branch or an address";
    if (openIn(thread, guard.condition)?.kind === "unspecified")
      doubt = "a branch depends on bits that the target chooses, such as the payload of a NaN";
    else if (race)
      faults.push({ ...race, cause: `${race.cause}, and the undef that is read reaches a branch or an address` });
    else if (blamed) {
      if (!isC || !isAtFault(blamed)) faults.push(unwritten(blamed, "decides a branch or an address"));
    } else faults.push({ kind: "undefined", cause, events: [], thread, instruction: guard.instruction });
  }
  if (!machine.image.setUp && (!spreads || !parts.some(openInPart))) return { faults, doubt };
  const lastWrites = locations.flatMap(({ list }) =>
    state[list - 1] > 0 ? parts[state[list + state[list - 1] - 1]] : [],
  );
  const memory = (address: number, size: number): OpenBits | undefined => {
    const place = { address, size };
    const isWritten = lastWrites.some(({ fragment }) => intersects(locations[fragment], place));
    return isWritten ? joined(lastWrites, place) : machine.image.openAt(place);
  };
  return { faults, doubt, undefinedness: { read, memory } };
}
