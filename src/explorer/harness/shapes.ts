/** The threads that would expose a wrong value, lost atomicity or a wrong order in a function. */
import { acquires, type MemoryOperation, releases } from "../../syntax/ir.js";
import { workgroupSpace } from "../../syntax/layout.js";
import type { CycleEvent } from "../generate/cycle.js";
import { type Action, type Preset, type Purpose, type Shape, Vocabulary } from "./actions.js";
import type { Pivot, PivotCycle } from "./cycles.js";
import { fixtureOf, type Location, type Setting } from "./fixture.js";
import type { Access } from "./probe.js";
import { fillingTrial, otherPattern, pattern, type Trial, valueTrials, type Way, waysOf } from "./trials.js";

/** The position within a word that the harnesses for order use. */
const usualLane = 1;

const wordsFor = (setting: Setting, access: Access | undefined, lane = usualLane, isLow = false): Vocabulary =>
  new Vocabulary(setting, fixtureOf(setting, lane, isLow), access?.operation.scope);

const anyTrial: Trial = { old: 0n, value: 1n, expected: 0n };
const wrongValue = (access?: Access): Purpose => ({ kind: "value", symptom: "computes a wrong value", access });
const hex = (value: bigint): string => `0x${value.toString(16)}`;

export function firstCall(setting: Setting): Shape {
  const words = wordsFor(setting, undefined, 0);
  return words.shape("one call", wrongValue(setting.probe.accesses[0]), [[words.call(anyTrial, 128)]]);
}

/** The positions that a location can have within a word. */
export function lanesOf({ probe }: Setting): number[] {
  const sizes = probe.accesses.flatMap(({ origin, size }) => (origin.kind === "parameter" ? size : []));
  return [1, 0, 2, 3].slice(0, 4 / Math.min(4, ...sizes));
}

/** Only the final values of globals are an outcome by themselves. */
const readBack = (words: Vocabulary, access: Access, isLow = false): Action[] =>
  access.origin.kind === "absolute" || isLow ? [words.load(words.fixture.locationOf(access))] : [];

function oneCall(name: string, words: Vocabulary, access: Access, trial: Trial, isLow = false): Shape {
  const { fixture, setting } = words;
  const bits = 8 * access.size;
  const inputs = setting.probe.accesses.filter((other) => other !== access && other.operation.op === "load");
  const presets: Preset[] = [
    ...fixture.neighboursOf(access).map((location): Preset => [location, pattern(bits) >> 1n]),
    ...inputs.map((input): Preset => [fixture.locationOf(input), BigInt.asUintN(8 * input.size, trial.value)]),
    [fixture.locationOf(access), trial.old],
  ];
  return words.shape(name, wrongValue(access), [[words.call(trial, bits), ...readBack(words, access, isLow)]], presets);
}

/** Single calls on chosen values, where there is no proof. */
export function sampleShapes(setting: Setting, access: Access): Shape[] {
  const lanes = lanesOf(setting);
  const trials = valueTrials(access);
  return [...trials, ...lanes.slice(1).map(() => trials[0])].map((trial, i) => {
    const lane = lanes[i < trials.length ? i % lanes.length : i - trials.length + 1];
    return oneCall(`one call on ${hex(trial.old)}`, wordsFor(setting, access, lane), access, trial);
  });
}

/** A base that wraps round when its offset is added, where a machine adds offsets otherwise. */
export function wrapShapes(setting: Setting): Shape[] {
  const { subject, probe, hasLowMemory } = setting;
  const [access] = probe.accesses;
  const promisesNoWrap = subject.blocks.some(({ instructions }) =>
    instructions.some((found) => "flags" in found && found.flags?.some((flag) => /^(inbounds|nuw|nusw)$/.test(flag))),
  );
  const mayWrap = access?.origin.kind === "parameter" && access.offset > 0 && !promisesNoWrap;
  if (!mayWrap || !(hasLowMemory || access.space === workgroupSpace)) return [];
  const shape = oneCall(
    "an address that wraps round",
    wordsFor(setting, access, 0, true),
    access,
    valueTrials(access)[0],
    true,
  );
  return [{ ...shape, symptom: "folds an offset that may wrap round" }];
}

/** What a solver found: the contents of the locations, the arguments, and what other threads store meanwhile. */
export interface Counterexample {
  readonly lane: number;
  readonly trial: Trial;
  readonly access: Access | undefined;
  readonly presets: readonly Preset[];
  readonly stores: readonly Preset[];
}

export function counterexampleShape(setting: Setting, { lane, trial, access, presets, stores }: Counterexample): Shape {
  const words = wordsFor(setting, access, lane);
  const call = [words.call(trial, 128), ...(access ? readBack(words, access) : [])];
  if (stores.length === 0) return words.shape(`one call on ${hex(trial.old)}`, wrongValue(access), [call], presets);
  const rival = stores.map(([location, bits]) => words.exchange(location, bits));
  const purpose: Purpose = { kind: "value", symptom: "is not atomic", access };
  return words.shape(`a rival that changes ${hex(trial.old)}`, purpose, [call, rival], presets);
}

export function atomicityShapes(setting: Setting, access: Access): Shape[] {
  const words = wordsFor(setting, access);
  const { operation, writes } = access;
  const bits = 8 * access.size;
  const x = words.fixture.locationOf(access);
  const filling = fillingTrial(access);
  const f = words.call(filling, bits);
  const [{ trial, others }] = waysOf(access);
  const g = words.call(trial, bits);
  const [neighbour] = words.fixture.neighboursOf(access);
  const isUpdate = writes && operation.op !== "store";
  const purpose: Purpose = { kind: "value", symptom: "is not atomic", access };
  const rivals = (contents: readonly bigint[]): Action[] => contents.map((content) => words.exchange(x, content));
  return [
    words.shape("a rival store", purpose, [[f], [words.store(x, filling.old), ...(writes ? [words.load(x)] : [])]]),
    isUpdate && words.shape("a rival exchange", purpose, [[f], rivals([filling.old])]),
    isUpdate && words.shape("two rival exchanges", purpose, [[g], rivals(others)], [[x, trial.old]]),
    writes &&
      neighbour &&
      words.shape("a store to the neighbouring bytes", { ...purpose, symptom: "overwrites its neighbours" }, [
        [f],
        [words.store(neighbour, otherPattern(bits))],
      ]),
    !writes &&
      operation.order !== "unordered" &&
      words.shape("two calls that read", { kind: "order", symptom: "is not coherent", access }, [
        [g, g],
        [words.store(x, trial.old)],
      ]),
  ].filter((shape) => typeof shape === "object");
}

/** Such as `W data; call ‖ R.acquire it; R data`. */
function nameOf({ threads, pivot }: PivotCycle, places: readonly string[]): string {
  const letters = { load: "R", store: "W", atomicrmw: "X", cmpxchg: "C", fence: "F" };
  const textOf = (event: CycleEvent): string => {
    const order = event.order === "monotonic" ? "" : `.${event.order}`;
    return event === pivot ? "call" : `${letters[event.kind]}${order} ${places[event.chain] ?? ""}`.trim();
  };
  return threads.map((events) => events.map(textOf).join("; ")).join(" ‖ ");
}

/** The location of each chain of a cycle. */
function locationsOf(words: Vocabulary, { pivot }: PivotCycle, access: Access | undefined): Location[] {
  const x = access ? words.fixture.locationOf(access) : words.flag;
  return pivot.chain === 1 ? [words.data, x] : [x, words.data];
}

export const whenItFails = " when it fails";

/** Each write gets a value of its own, and the one that the operation reads from gets what makes it end as wanted. */
function cycleShape(words: Vocabulary, cycle: PivotCycle, call: Action, pivot?: { access: Access; way: Way }): Shape {
  const { chain } = cycle.pivot;
  const locations = locationsOf(words, cycle, pivot?.access);
  const values = new Map<CycleEvent, bigint>();
  for (const events of cycle.chains) for (const [i, event] of events.entries()) values.set(event, BigInt(i + 1));
  const presets: Preset[] = [];
  if (pivot) {
    const { trial, others } = pivot.way;
    const events = cycle.chains[chain];
    const source = events.slice(0, events.indexOf(cycle.pivot)).findLast(({ writes }) => writes);
    const unused = [...others];
    presets.push([locations[chain], source ? (unused.shift() ?? 0n) : trial.old]);
    for (const event of events.filter((other) => other.writes && other !== cycle.pivot))
      values.set(event, event === source ? trial.old : (unused.shift() ?? 0n));
  }
  const actionOf = (event: CycleEvent): Action => {
    const { kind, order = "monotonic" } = event;
    const [location, value] = [locations[event.chain], values.get(event) ?? 0n];
    if (event === cycle.pivot) return call;
    if (kind === "fence") return words.fence(order);
    if (kind === "load") return words.load(location, order);
    return kind === "store" ? words.store(location, value, order) : words.exchange(location, value, order);
  };
  const names = locations.map((location) => (location === words.data ? "data" : pivot ? "it" : "flag"));
  const ending = { fails: "failing", keeps: "changing nothing", reads: "", changes: "" }[pivot?.way.ending ?? "reads"];
  const symptom = ending === "failing" ? cycle.symptom + whenItFails : cycle.symptom;
  const first = Math.max(
    0,
    cycle.threads.findIndex((events) => events.includes(cycle.chains[chain]?.[0])),
  );
  const name = [nameOf(cycle, names), ending].filter(Boolean).join(", ");
  const threads = cycle.threads.map((events) => events.map(actionOf));
  return words.shape(name, { kind: "order", symptom, access: pivot?.access }, threads, presets, first);
}

/**
 * On a GPU an atomic passes the caches that a release writes back and an acquire invalidates, so only plain data
 * needs those. Each cycle that passes a message is therefore tried with plain data too.
 */
function cycleShapes(
  words: Vocabulary,
  cycles: readonly PivotCycle[],
  call: Action,
  pivot?: { access: Access; way: Way },
): Shape[] {
  return cycles.flatMap((cycle) => {
    const shape = cycleShape(words, cycle, call, pivot);
    const ends = cycle.threads.map((events) => [events[0], events[events.length - 1]]);
    const [write] = ends.find(([first]) => first.kind === "store") ?? [];
    const [, read] = ends.find(([, last]) => last.kind === "load" && last.chain === write?.chain) ?? [];
    const data = [write, read].filter((event) => event?.order === "monotonic" && event !== cycle.pivot);
    const isMessage = ends.length === 2 && data.length === 2 && !cycle.symptom.includes("seq_cst");
    if (!words.setting.gpu || !isMessage || !write || write.chain === cycle.pivot.chain) return [shape];
    const { address } = locationsOf(words, cycle, pivot?.access)[write.chain];
    const plain = (action: Action): Action =>
      (action.op === "load" || action.op === "store") && action.address === address
        ? { ...action, order: undefined, scope: undefined }
        : action;
    const threads = shape.threads.map((actions) => actions.map(plain));
    return [shape, { ...shape, name: `${shape.name}, with plain data`, threads }];
  });
}

type CycleSource = (pivot: Pivot) => readonly PivotCycle[];

/** Whether the order of the operation and a rival's write shows only in what the rival reads. */
export const isHidden = ({ subject }: Setting, { operation }: Access, { ending }: Way): boolean =>
  ending === "keeps" || (operation.op === "cmpxchg" && subject.returns.kind === "void");

export function orderShapes(setting: Setting, access: Access, way: Way, cyclesFor: CycleSource): Shape[] {
  const words = wordsFor(setting, access);
  const { operation } = access;
  const writes = way.ending === "changes" || way.ending === "keeps";
  const order = (operation.op === "cmpxchg" && !writes ? operation.failureOrder : operation.order) ?? "unordered";
  if (order === "unordered") return [];
  const call = words.call(way.trial, 8 * access.size);
  const cycles = cyclesFor({ kind: operation.op, writes, order, needsExchanges: isHidden(setting, access, way) });
  const shapes = cycleShapes(words, cycles, call, { access, way });
  if (way.ending !== "keeps") return shapes;
  // An update that can change nothing may show in no value. Whichever of it and a rival comes first still releases.
  const { data, flag } = words;
  const x = words.fixture.locationOf(access);
  const fenced = [
    ...(releases(order) ? [] : [words.fence("release")]),
    call,
    ...(acquires(order) ? [] : [words.fence("acquire")]),
  ];
  const threads = [
    [words.store(data, 1n), ...fenced, words.load(flag)],
    [words.store(flag, 1n), words.exchange(x, way.others[0], "acq_rel"), words.load(data)],
  ];
  const purpose: Purpose = { kind: "order", symptom: "neither releases nor acquires", access };
  const name = "W data; call; R flag ‖ W flag; X.acq_rel it; R data, changing nothing";
  return [...shapes, words.shape(name, purpose, threads, [[x, way.trial.old]])];
}

export function fenceShapes(
  setting: Setting,
  { order, scope }: MemoryOperation & { op: "fence" },
  cyclesFor: CycleSource,
): Shape[] {
  const words = new Vocabulary(setting, fixtureOf(setting, usualLane), scope);
  const { data, flag } = words;
  const call = words.call(anyTrial, 128);
  const cycles = cyclesFor({ kind: "fence", writes: false, order, needsExchanges: false });
  // A function that waits at a barrier needs a partner that calls it too.
  const meeting = words.shape("two threads that call", { kind: "order", symptom: "does not synchronise with itself" }, [
    [words.store(data, 1n), call, words.load(flag)],
    [words.store(flag, 1n), call, words.load(data)],
  ]);
  return [...cycleShapes(words, cycles, call), meeting];
}

/** How many of the function's other accesses, on each side of one, are checked for their order with it. */
const reach = 3;

/** For two accesses of the function itself, a thread that can tell if the later one took effect first. */
export function ownOrderShapes(setting: Setting): Shape[] {
  const { accesses, fences } = setting.probe;
  return accesses.flatMap((earlier, i) =>
    accesses.slice(i + 1, i + 1 + reach).flatMap((later) => {
      const access = [later, earlier].find(({ operation }) => operation.order);
      if (!access && fences.length === 0) return [];
      const words = wordsFor(setting, access);
      const [{ trial }] = waysOf(access ?? later);
      const against = (other: Access): Action => {
        const location = words.fixture.locationOf(other);
        if (other.operation.op === "store") return words.load(location, "seq_cst");
        const [content] = waysOf(other)[0].others;
        return other.writes ? words.exchange(location, content, "seq_cst") : words.store(location, content, "seq_cst");
      };
      const purpose: Purpose = { kind: "order", symptom: "reorders its own accesses", access };
      const threads = [[words.call(trial, 8 * (access ?? later).size)], [against(later), against(earlier)]];
      const presets: Preset[] = access ? [[words.fixture.locationOf(access), trial.old]] : [];
      return words.shape(`its own accesses ${i + 1} and ${accesses.indexOf(later) + 1}`, purpose, threads, presets);
    }),
  );
}
