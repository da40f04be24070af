/** Proves that a function computes what its IR does, or finds values on which it may not. */
import { irExecutable } from "../../../semantics/ir/executable.js";
import { irMemorySystem } from "../../../semantics/ir/models.js";
import type { Executable } from "../../../semantics/program/executable.js";
import { type Extent, Plan } from "../../../semantics/program/image.js";
import { and, zext } from "../../../semantics/values/integer.js";
import { constant, evaluate, garbage, type Value } from "../../../semantics/values/value.js";
import { intType } from "../../../syntax/ir.js";
import { alignUp, bitsOf, sizeOf, storeSizeOf, workgroupSpace } from "../../../syntax/layout.js";
import type { Hardware } from "../../../targets/contract/target.js";
import type { Preset, Shape } from "../../harness/actions.js";
import {
  addressOf,
  type Fixture,
  fixtureOf,
  isKernel,
  type Location,
  type Setting,
  zeroed,
} from "../../harness/fixture.js";
import type { Harness } from "../../harness/harness.js";
import { constantValue } from "../../harness/linkage.js";
import type { Access } from "../../harness/probe.js";
import { type Counterexample, lanesOf } from "../../harness/shapes.js";
import type { Trial } from "../../harness/trials.js";
import { all, isAccessedOnce, memoryOf, type Sides, wrongAlone, wrongUnderContention } from "./obligations.js";
import { Script } from "./smt.js";
import type { Solver } from "./solver.js";
import type { Call, Hazard, Trace } from "./trace.js";
import { tracesOf } from "./tracer.js";
import { endOf, Inputs, type Placed, sliceOf } from "./unknowns.js";

/** One thread that calls the function with whatever it finds in memory. */
export function openCall(setting: Setting): Shape {
  const { subject, gpu, nameFor } = setting;
  const cells = (name: string, bits?: number) =>
    subject.parameters.map(({ type }, i) =>
      zeroed(nameFor(`${name}${i}`), bits ? intType(bits) : type, gpu?.globalSpace ?? 0),
    );
  const [values, above] = [cells("argument"), cells("garbage", 64)];
  // The last lane needs the most memory.
  const { globals, isWatched } = fixtureOf(setting, 3);
  const call = {
    op: "call",
    arguments: values.map(addressOf),
    garbage: above.map(addressOf),
    isIndirect: true,
  } as const;
  const threads = [[call]];
  return {
    name: "any call",
    kind: "value",
    symptom: "",
    threads,
    globals: [...globals, ...values, ...above],
    isWatched,
  };
}

type Model = ReadonlyMap<number, bigint>;

/** Both sides of a call with its location at one position in a word. */
export class Lane {
  constructor(
    readonly sides: Sides,
    readonly lane: number,
    private readonly fixture: Fixture,
    private readonly proof: { setting: Setting; target: Executable; values: readonly Value[]; above: readonly Value[] },
  ) {}

  get memorySystem(): string {
    return this.proof.target.memorySystem.name;
  }

  private extentOf({ address, type }: Location): Extent {
    return extentOf(address, type, this.proof.setting, this.proof.target);
  }

  locationOf(access: Access): Extent {
    return this.extentOf(this.fixture.locationOf(access));
  }

  /** What the model leaves open is garbage. */
  valueIn(model: Model, value: Value): bigint {
    const { inputs } = this.sides;
    return evaluate(value, (unknown) => model.get(unknown) ?? garbage(inputs.widthOf(unknown) ?? 8).bits ?? 0n);
  }

  modelOf(access: Access, trial: Trial): Model {
    const { values } = this.proof;
    const { address, size } = this.locationOf(access);
    const model = new Map([[memoryOf(this.sides).load(address, size).read, trial.old]]);
    for (const [i, argument] of this.fixture.argumentsOf(trial, 8 * size).entries())
      if (argument.kind === "constant") model.set(values[i].read, argument.bits);
    return model;
  }

  /** With a trace, other threads store what the model has it read. */
  counterexample(model: Model, access: Access | undefined, contended?: Trace): Counterexample {
    const { fixture, sides, lane } = this;
    const { setting, values, above } = this.proof;
    const memory = memoryOf(sides);
    const { accesses } = setting.probe;
    const locations = [...accesses.flatMap(fixture.neighboursOf), ...accesses.map(fixture.locationOf)];
    const presets = new Map<Location, bigint>();
    const stores: Preset[] = [];
    for (const location of locations) {
      const { address, size } = this.extentOf(location);
      const reads = (contended?.events ?? []).filter(
        (event) => event.kind === "read" && event.address <= address && endOf(event) >= address + size,
      );
      const seen = reads.map((read) => this.valueIn(model, sliceOf(read, address, size, sides.bigEndian)));
      const initial = seen[0] ?? this.valueIn(model, memory.load(address, size));
      presets.set(location, initial);
      for (const [i, bits] of seen.entries()) if (i > 0 && bits !== seen[i - 1]) stores.push([location, bits]);
    }
    const old = (access && [...presets.values()].at(accesses.indexOf(access) - accesses.length)) ?? 0n;
    const numbers = (list: readonly Value[]): bigint[] => list.map((value) => this.valueIn(model, value));
    const trial = { old, value: 0n, expected: 0n, arguments: numbers(values), garbage: numbers(above) };
    return { lane, access, trial, presets: [...presets], stores };
  }
}

function extentOf(
  pointer: Location["address"],
  type: Location["type"],
  { layout }: Setting,
  { image }: Executable,
): Extent {
  const base = pointer.type.kind === "pointer" && pointer.type.space === workgroupSpace ? Plan.workgroups : 0;
  return { address: base + Number(constantValue(pointer, layout, image).bits), size: storeSizeOf(type, layout) };
}

/** The traces of `openCall`'s harness, for each position in a word. Nothing, where either side is beyond a proof. */
export function lanesFor(
  setting: Setting,
  harness: Harness,
  target: Executable,
  hardware: Hardware,
): Lane[] | undefined {
  const { subject, probe, layout, nameFor } = setting;
  const { image } = target;
  if (subject.parameters.some(({ type }) => type.kind === "array" || type.kind === "struct")) return undefined;
  const source = irExecutable(harness.program, [], {
    layout,
    memorySystem: irMemorySystem("sc", "ir"),
    memory: hardware.target.memory,
    addressOf: (name) => image.symbols.get(name)?.address,
  });
  const cellOf = (name: string): number => image.symbols.get(nameFor(name))?.address ?? 0;
  const own = new Set([
    ...harness.results.map(({ name }) => name),
    ...subject.parameters.flatMap((_, i) => [`argument${i}`, `garbage${i}`].map(nameFor)),
  ]);
  const globals = harness.program.module.globals.filter(({ name, constant }) => !own.has(name) && !constant);
  const live = [new Map(), new Map()];
  const isEntered = isKernel(setting);
  const kept = hardware.target.sequences?.kept(hardware) ?? [];
  const lanes: Lane[] = [];
  for (const lane of lanesOf(setting)) {
    const inputs = new Inputs();
    const fixture = fixtureOf(setting, lane);
    const given = fixture.argumentsOf({ old: 0n, value: 0n, expected: 0n }, 128);
    const values = subject.parameters.map(({ type }, i) =>
      probe.roles[i] === "base" || probe.roles[i] === "index"
        ? constantValue(given[i], layout, image)
        : inputs.named(`argument ${i}`, bitsOf(type, layout)),
    );
    const above = values.map((_, i) => inputs.named(`garbage ${i}`, 64));
    const locations = probe.accesses
      .map(fixture.locationOf)
      .map(({ address, type }) => extentOf(address, type, setting, target));
    const variables = globals.flatMap(({ name, type }) => {
      const address = image.symbols.get(name)?.address;
      return address === undefined ? [] : { address, size: sizeOf(type, layout) };
    });
    // A narrow access may be made on its whole word.
    const shared = [...variables, ...locations].map(({ address, size }) => ({
      address: address - (address % 8),
      size: alignUp(size + (address % 8), 8),
    }));

    const callOf = (executable: Executable, isLowered: boolean): Call => ({
      executable,
      inputs,
      shared,
      start: isEntered
        ? (thread) => executable.platform.enter(thread, executable.labels.get(subject.name) ?? -1, values)
        : executable.threads[0].start,
      arguments: values.flatMap((value, i) => [
        { address: cellOf(`argument${i}`), value: zext(value, alignUp(value.width, 8)) },
        { address: cellOf(`garbage${i}`), value: above[i] },
      ]),
      results: isEntered
        ? []
        : harness.results.map((global) => extentOf(addressOf(global), global.type, setting, target)),
      kept: isLowered ? kept : [],
      hasUnknownRegisters: isLowered && hardware.target.sequences !== undefined,
    });
    const inIr = tracesOf(callOf(source, false), live[0]);
    const lowered =
      inIr?.every(({ ending, repeated }) => ending === "exit" && repeated.size === 0) &&
      tracesOf(callOf(target, true), live[1]);
    if (!inIr || !lowered) return undefined;
    const initial: Placed[] = [];
    for (const { address, size } of locations.toSorted((a, b) => b.size - a.size)) {
      if (!initial.some((other) => other.address < address + size && address < endOf(other)))
        initial.push({ address, value: inputs.named(`contents ${address}`, 8 * size) });
    }
    const sides = { source: inIr, target: lowered, inputs, initial, bigEndian: layout.bigEndian };
    lanes.push(new Lane(sides, lane, fixture, { setting, target, values, above }));
  }
  return lanes;
}

export interface Proof {
  readonly isProved: boolean;
  /** To be replayed. Each may be an artefact of what the proof leaves open. */
  readonly counterexamples: readonly Counterexample[];
  readonly hazards: readonly (Hazard & { readonly counterexample: Counterexample })[];
  /** The questions that it could not settle. Two functions with the same ones compute the same. */
  readonly open: string;
}

const mostCounterexamples = 3;

/**
 * `takesShortcuts` saves two kinds of question. It asks first whether the last access stands for the operation, since
 * then some access does. And once the proof has failed, it asks nothing that could only be answered with "never".
 */
export function prove(
  lanes: readonly Lane[],
  atomics: readonly Access[],
  solver: Solver,
  takesShortcuts: boolean,
): Proof {
  const counterexamples: Counterexample[] = [];
  const hazards = new Map<string, Proof["hazards"][number]>();
  const open = new Set<string>();
  let isProved = true;
  for (const lane of lanes) {
    const { sides } = lane;
    const single = atomics.filter((access) => isAccessedOnce(sides, lane.locationOf(access)));
    isProved &&= single.length === atomics.length;
    for (const trace of sides.target) {
      for (const hazard of trace.hazards.filter(({ kind }) => !hazards.has(kind))) {
        const answer = solver.solve(all([hazard.condition, ...trace.guards]));
        const isCertain = answer.kind === "unknown" && hazard.condition.bits === 1n;
        if (answer.kind !== "holds" && !isCertain) continue;
        const counterexample = lane.counterexample(answer.kind === "holds" ? answer.model : new Map(), atomics[0]);
        hazards.set(hazard.kind, { ...hazard, counterexample });
      }
      const refutes = (wrong: Value, access: Access | undefined, contended?: Trace): boolean => {
        const answer = solver.solve(wrong, false);
        if (answer.kind === "holds") counterexamples.push(lane.counterexample(answer.model, access, contended));
        return answer.kind === "holds";
      };
      for (const access of single.length > 0 ? single : [undefined]) {
        if (counterexamples.length >= mostCounterexamples) break;
        const location = access && lane.locationOf(access);
        const isSettled = (claim: Value): boolean => solver.solve(claim, isProved || !takesShortcuts).kind === "never";
        const wrong =
          takesShortcuts && isSettled(wrongUnderContention(sides, trace, location, true))
            ? constant(1, 0)
            : wrongUnderContention(sides, trace, location);
        const claims = trace.ending === "retry" ? [wrong, wrongAlone(sides, trace)] : [wrong];
        const unsettled = claims.filter((claim) => !isSettled(claim));
        if (unsettled.length === 0) continue;
        isProved = false;
        const script = new Script();
        open.add([...unsettled.map((claim) => script.term(claim)), ...script.lines].join());
        if (!refutes(wrongAlone(sides, trace), access ?? atomics[0]))
          refutes(and(wrong, all(trace.guards)), access, trace);
      }
    }
  }
  counterexamples.sort((a, b) => a.stores.length - b.stores.length);
  return { isProved, counterexamples, hazards: [...hazards.values()], open: [...open].join("\n") };
}
