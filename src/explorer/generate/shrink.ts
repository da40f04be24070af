/**
 * The specs that are one step simpler than a given one, boldest first. Each is smaller by one fixed measure: fewer
 * operations, then fewer threads, then fewer places, then less of everything else.
 */
import { acquires, type Ordering, releases, type UpdateOperator } from "../../syntax/ir.js";
import { legalOrderings } from "../../syntax/orderings.js";
import { type Canonical, canonical } from "./canonical.js";
import { narrowestScope, type Scopes, scopesOf } from "./scoping.js";
import {
  isFloat,
  operationOf,
  reads,
  type ScalarType,
  type SpecLocation,
  type SpecOperation,
  type TestSpec,
  widthOf,
} from "./spec.js";
import { afterUpdate, small } from "./values.js";

const withThread = (spec: TestSpec, thread: number, steps: readonly SpecOperation[]): TestSpec => ({
  ...spec,
  threads: spec.threads.with(thread, steps),
});
const withEachStep = (spec: TestSpec, change: (step: SpecOperation) => SpecOperation): TestSpec => ({
  ...spec,
  threads: spec.threads.map((steps) => steps.map(change)),
});
const withPlace = (spec: TestSpec, place: number, changes: Partial<SpecLocation>): TestSpec => ({
  ...spec,
  places: spec.places.with(place, { ...spec.places[place], ...changes }),
});

function* withChangedStep(
  spec: TestSpec,
  changesOf: (step: SpecOperation, type: ScalarType | undefined) => Iterable<Partial<SpecOperation> | false>,
): Generator<TestSpec> {
  for (const [thread, steps] of spec.threads.entries()) {
    for (const [i, step] of steps.entries()) {
      for (const changes of changesOf(step, spec.places[step.place]?.type))
        if (changes) yield withThread(spec, thread, steps.with(i, operationOf(step, changes)));
    }
  }
}

function merged(spec: TestSpec, from: number, into: number): TestSpec | undefined {
  const [a, b] = [spec.places[from], spec.places[into]];
  const fits = a && b && from !== into && a.type === b.type && a.initial.length === b.initial.length;
  return fits
    ? withEachStep(spec, (step) => (step.place === from ? operationOf(step, { place: into }) : step))
    : undefined;
}

function* fewerThreads(spec: TestSpec): Generator<TestSpec | undefined> {
  const { threads } = spec;
  if (threads.length > 1) for (const thread of threads.keys()) yield withThread(spec, thread, []);
  if (threads.length < 3) return;
  for (const [a, first] of threads.entries()) {
    // A thread that only hands something on can go, if its two locations become one.
    const [entry, exit] = [first[0].place, first[first.length - 1].place];
    yield merged(withThread(spec, a, []), entry, exit);
    yield merged(withThread(spec, a, []), exit, entry);
    for (const [b, second] of threads.entries()) {
      if (a === b || exit !== second[0].place) continue;
      yield withThread(withThread(spec, a, []), b, [...first.slice(0, -1), ...second.slice(1)]);
      yield withThread(withThread(spec, a, []), b, [...first, ...second.slice(1)]);
    }
  }
}

function strengthened(step: SpecOperation, by: Ordering): SpecOperation {
  if (!step.order || step.kind === "fence") return step;
  const join = (order: Ordering, legal: readonly Ordering[]): Ordering => {
    const [acquire, release] = [acquires(order) || acquires(by), releases(order) || releases(by)];
    const wanted: Ordering[] =
      order === "seq_cst" || by === "seq_cst"
        ? ["seq_cst"]
        : [acquire && release ? "acq_rel" : order, acquire ? "acquire" : order, release ? "release" : order];
    return legal.findLast((found) => wanted.includes(found)) ?? order;
  };
  return operationOf(step, {
    order: join(step.order, legalOrderings[step.kind]),
    failureOrder: step.failureOrder && join(step.failureOrder, legalOrderings.failure),
  });
}

function* fewerOperations(spec: TestSpec): Generator<TestSpec> {
  for (const [thread, steps] of spec.threads.entries()) {
    for (const [i, { kind, order = "monotonic" }] of steps.entries()) {
      const rest = steps.toSpliced(i, 1);
      if (rest.length > 0) yield withThread(spec, thread, rest);
      if (kind !== "fence") continue;
      // The accesses beside a fence can often do its work.
      const by = (position: number): Ordering =>
        order === "seq_cst"
          ? order
          : position < i
            ? acquires(order)
              ? "acquire"
              : "monotonic"
            : releases(order)
              ? "release"
              : "monotonic";
      yield withThread(
        spec,
        thread,
        rest.map((step, position) => strengthened(step, by(position))),
      );
      if (order === "seq_cst") yield withEachStep(withThread(spec, thread, rest), (step) => strengthened(step, order));
    }
  }
}

/** The values of a location, in a type of another width or as small numbers. Equal values stay equal. */
function retyped(spec: TestSpec, place: number, type: ScalarType, renumbers: boolean): TestSpec {
  const { initial, type: before } = spec.places[place];
  const steps = spec.threads.flat().filter((step) => step.place === place);
  const values = [
    ...new Set([initial[steps[0].lane], ...steps.flatMap(({ value, expected }) => [value, expected])]),
  ].filter((value) => value !== undefined);
  const convert = (value: bigint): bigint =>
    renumbers
      ? small(type, values.indexOf(value))
      : BigInt.asUintN(widthOf(type), BigInt.asIntN(widthOf(before), value));
  const change = (step: SpecOperation, i: number, own: readonly SpecOperation[]): SpecOperation => {
    const isGuarded =
      step.guard !== undefined &&
      values.includes(step.guard) &&
      own.slice(0, i).some((earlier) => earlier.place === place);
    const guarded = isGuarded ? operationOf(step, { guard: convert(step.guard ?? 0n) }) : step;
    if (step.place !== place) return guarded;
    const operator =
      step.operator && isFloat(before) && !isFloat(type) ? (step.operator === "xchg" ? "xchg" : "add") : step.operator;
    const isExtended = step.result === "sext" || step.result === "zext";
    const [value, expected] = [step.value, step.expected].map((bits) =>
      bits === undefined ? undefined : convert(bits),
    );
    return operationOf(guarded, {
      operator,
      value,
      expected,
      result: isExtended && widthOf(type) >= 64 ? undefined : step.result,
    });
  };
  const next = withPlace(spec, place, {
    type,
    initial: initial.map((bits) => (values.includes(bits) || !renumbers ? convert(bits) : small(type, 9))),
  });
  return { ...next, threads: next.threads.map((own) => own.map(change)) };
}

const isSmall = (type: ScalarType, bits: bigint): boolean =>
  isFloat(type) ? [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].some((value) => small(type, value) === bits) : bits < 10n;

function* simplerPlaces(spec: TestSpec): Generator<TestSpec | undefined> {
  for (const [place, { type, initial, isPerWorkgroup }] of spec.places.entries()) {
    const steps = spec.threads.flat().filter((step) => step.place === place);
    for (let other = 0; other < place; other++) yield merged(spec, place, other);
    if (initial.length > 1)
      yield withEachStep(withPlace(spec, place, { initial: [initial[steps[0].lane]] }), (step) =>
        step.place === place ? operationOf(step, { lane: 0 }) : step,
      );
    if (type !== "i32") yield retyped(spec, place, "i32", true);
    if (type !== "i32" && !isFloat(type)) yield retyped(spec, place, "i32", false);
    // Where the width matters, one of each class stands for the others.
    if (type === "i8" && initial.length === 1) yield retyped(spec, place, "i16", false);
    if (type === "half" || type === "double") yield retyped(spec, place, "float", true);
    const hasLarge = [...initial, ...steps.flatMap(({ value, expected }) => [value ?? 0n, expected ?? 0n])].some(
      (bits) => !isSmall(type, bits),
    );
    if (hasLarge && steps.length < 5) yield retyped(spec, place, type, true);
    for (const [lane, bits] of initial.entries())
      if (!isSmall(type, bits)) yield withPlace(spec, place, { initial: initial.with(lane, 0n) });
    if (isPerWorkgroup) yield withPlace(spec, place, { isPerWorkgroup: undefined });
  }
}

const asLoad = (step: SpecOperation, order: Ordering | undefined): Partial<SpecOperation> => ({
  kind: "load",
  order: order === "release" ? "monotonic" : order === "acq_rel" ? "acquire" : order,
  result: step.result === "sext" || step.result === "zext" ? step.result : undefined,
  ...{
    operator: undefined,
    value: undefined,
    expected: undefined,
    failureOrder: undefined,
    weak: undefined,
    opaque: undefined,
  },
});

function* simplerOperation(
  spec: TestSpec,
  step: SpecOperation,
  type: ScalarType | undefined,
): Generator<Partial<SpecOperation> | false> {
  const { kind, order, operator, value = 0n } = step;
  if (type && (kind === "atomicrmw" || kind === "cmpxchg")) {
    const stored = operator ? afterUpdate(operator, type, spec.places[step.place].initial[step.lane], value) : value;
    const plain = { expected: undefined, failureOrder: undefined, weak: undefined };
    for (const loadOrder of new Set([step.failureOrder ?? order, order])) yield asLoad(step, loadOrder);
    for (const bits of new Set([stored, small(type, 7)])) {
      yield {
        ...plain,
        kind: "store",
        operator: undefined,
        result: undefined,
        value: bits,
        order: order === "acquire" ? "monotonic" : order === "acq_rel" ? "release" : order,
      };
      yield operator !== "xchg" && {
        ...plain,
        kind: "atomicrmw",
        operator: "xchg",
        value: bits,
        result: step.result === "flag" ? undefined : step.result,
      };
    }
    const simplest: readonly UpdateOperator[] = isFloat(type) ? ["fadd"] : ["add", "umin"];
    for (const simpler of operator && operator !== "xchg" ? simplest : []) {
      if (simpler === operator) break;
      yield { operator: simpler };
      yield { operator: simpler, value: small(type, -7) };
    }
  }
  for (const field of ["dependency", "offset", "opaque", "weak", "isSecond"] as const)
    yield step[field] !== undefined && { [field]: undefined, guard: field === "dependency" ? undefined : step.guard };
  yield reads(step) && step.result !== undefined && { result: undefined };
}

const weakerOrders: Readonly<Record<Ordering, readonly Ordering[]>> = {
  seq_cst: ["monotonic", "acquire", "release", "acq_rel"],
  acq_rel: ["monotonic", "acquire", "release"],
  acquire: ["monotonic"],
  release: ["monotonic"],
  monotonic: [],
  unordered: [],
};

function* weakerOrder({ kind, order, failureOrder }: SpecOperation): Generator<Partial<SpecOperation> | false> {
  for (const weaker of order ? weakerOrders[order] : [])
    yield legalOrderings[kind].includes(weaker) && { order: weaker };
  for (const weaker of failureOrder ? weakerOrders[failureOrder] : [])
    yield legalOrderings.failure.includes(weaker) && { failureOrder: weaker };
}

function* narrowerScope(
  { placement }: TestSpec,
  { scope, order }: SpecOperation,
  scopes: Scopes,
): Generator<Partial<SpecOperation> | false> {
  if (!placement || !order) return;
  if (scope?.endsWith("one-as")) yield { scope: scope.slice(0, -"-one-as".length) || undefined };
  const all = scopes[narrowestScope(placement, [...placement.keys()], scopes)];
  yield scopes.indexOf(scope) > scopes.indexOf(all) && { scope: all };
}

function* smallerValue(
  { value, expected }: SpecOperation,
  type: ScalarType | undefined,
): Generator<Partial<SpecOperation> | false> {
  if (!type) return;
  for (const bits of [1, 2].map((number) => small(type, number))) {
    yield value !== undefined && !isSmall(type, value) && { value: bits };
    yield expected !== undefined && !isSmall(type, expected) && { expected: bits };
  }
}

function* candidates(spec: TestSpec, scopes: Scopes): Generator<TestSpec | undefined> {
  yield* fewerThreads(spec);
  yield* fewerOperations(spec);
  yield* simplerPlaces(spec);
  yield* withChangedStep(spec, (step, type) => simplerOperation(spec, step, type));
  yield* withChangedStep(spec, weakerOrder);
  yield* withChangedStep(spec, (step) => narrowerScope(spec, step, scopes));
  yield* withChangedStep(spec, smallerValue);
}

export function* simplerSpecs(spec: TestSpec, scopes: Scopes = scopesOf({})): Generator<Canonical> {
  const seen = new Set([canonical(spec).key]);
  for (const candidate of candidates(spec, scopes)) {
    const found = candidate && canonical(candidate);
    if (!found || seen.has(found.key)) continue;
    seen.add(found.key);
    yield found;
  }
}
