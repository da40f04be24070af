/** Gives a cycle its types and values. Each write has a value of its own, so that an outcome shows who read from whom. */
import { legalOrderings } from "../../syntax/orderings.js";
import type { Cycle, CycleEvent, JudgingProfile } from "./cycle.js";
import { drawPlace, drawResult, drawSide, drawType, isLoop, mostLoops } from "./details.js";
import { operatorsFor } from "./profile.js";
import type { RandomSource } from "./random-source.js";
import {
  dependencySource,
  operationOf,
  type ScalarType,
  type SpecLocation,
  type SpecOperation,
  type TestSpec,
  widthOf,
} from "./spec.js";
import { afterUpdate, boundary, idempotent, nearMiss, small } from "./values.js";

class Realisation {
  private readonly places: SpecLocation[] = [];
  private readonly steps = new Map<CycleEvent, SpecOperation>();
  /** What each event reads in the intended execution. */
  private readonly seen = new Map<SpecOperation, bigint>();
  private readonly atBoundaries: boolean;
  private loops = 0;

  constructor(
    private readonly random: RandomSource,
    private readonly profile: JudgingProfile,
    private readonly cycle: Cycle,
  ) {
    this.atBoundaries = random.percent(35);
  }

  spec(): TestSpec {
    const { random, profile, cycle } = this;
    const style = random.oneOf(["i32", "i32", "one type", "any types", "any types"]);
    const common =
      style === "i32"
        ? "i32"
        : drawType(random, profile, true, cycle.threads.flat().length - 2 + 2 * (cycle.threads.length - 2));
    const taken: { place: number; lane: number }[] = [];
    for (const [index, chain] of cycle.chains.entries()) {
      const type =
        style === "any types"
          ? drawType(
              random,
              profile,
              chain.some(({ kind }) => kind === "cmpxchg"),
              chain.length + cycle.chains.length - 2,
            )
          : common;
      const isPerWorkgroup = cycle.perWorkgroup?.[index] ?? false;
      const last = taken.at(-1);
      const before = last && this.places[last.place];
      const isNeighbour =
        last &&
        before?.type === type &&
        before.initial.length > 1 &&
        !isPerWorkgroup &&
        !before.isPerWorkgroup &&
        cycle.threads.length === 2 &&
        taken.at(-2)?.place !== last.place &&
        random.percent(25);
      const place = isNeighbour
        ? last.place
        : this.places.push(drawPlace(random, type, this.atBoundaries, isPerWorkgroup)) - 1;
      const lanes = this.places[place].initial.length;
      const lane = isNeighbour ? (last.lane + 1) % lanes : random.below(lanes);
      taken.push({ place, lane });
      this.realise(chain, place, lane);
    }
    const threads = cycle.threads.map((events) =>
      this.withDependency(
        events.map(
          (event) =>
            this.steps.get(event) ??
            operationOf({
              kind: "fence",
              place: -1,
              lane: 0,
              order: event.order,
              scope: event.scope,
              isSecond: drawSide(random, profile),
            }),
        ),
      ),
    );
    return { places: this.places, threads, placement: cycle.placement };
  }

  private realise(chain: readonly CycleEvent[], place: number, lane: number): void {
    const { random, profile } = this;
    const { type, initial } = this.places[place];
    const values = [initial[lane]];
    // Data that happens-before protects need not be atomic.
    const isData = chain.every(({ kind, order }) => order === "monotonic" && (kind === "load" || kind === "store"));
    const weakens =
      isData &&
      random.percent(profile.hasScopes ? 60 : 20) &&
      ["coherence", "happens-before"].includes(profile.brokenBy(this.cycle));
    const dataOrder = weakens && !profile.isC && !profile.hasScopes && random.percent(25) ? "unordered" : undefined;
    for (const event of chain) {
      const { kind, order, writes } = event;
      const current = values[values.length - 1];
      let step = operationOf({
        kind,
        place,
        lane,
        order: weakens ? dataOrder : order,
        scope: weakens ? undefined : event.scope,
        isSecond: drawSide(random, profile),
        result: drawResult(random, event, type, event.isIdempotent ? 55 : writes ? 40 : 0),
      });
      if (kind === "atomicrmw")
        step = operationOf(step, event.isIdempotent ? idempotent(random, type) : this.update(type, values));
      else if (kind !== "load") step = operationOf(step, { value: this.freshValue(type, values) });
      if (kind === "cmpxchg") {
        // The end that the cycle does not take has the weakest order, or the same one, or any.
        const others = legalOrderings[writes ? "failure" : "cmpxchg"];
        const other = random.oneOf([
          others[0],
          others[0],
          others.find((found) => found === order) ?? others[1],
          random.oneOf(others),
        ]);
        const expected = writes ? current : this.freshValue(type, [...values, step.value ?? 0n]);
        step = operationOf(step, {
          expected: writes || random.percent(70) ? expected : nearMiss(random, type, current),
          order: writes ? order : other,
          failureOrder: writes ? other : order,
          weak: random.percent(15) || undefined,
        });
      }
      if (step.operator && isLoop(step.operator)) this.loops++;
      if (writes)
        values.push(step.operator ? afterUpdate(step.operator, type, current, step.value ?? 0n) : (step.value ?? 0n));
      this.steps.set(event, step);
      this.seen.set(step, current);
    }
  }

  private freshValue(type: ScalarType, values: readonly bigint[]): bigint {
    for (let count = 1; ; count++) {
      // A value wider than a word differs in both halves, so that tearing shows.
      const plain =
        widthOf(type) > 32 && type !== "double"
          ? BigInt(count) * (1n + (1n << BigInt(widthOf(type) / 2)))
          : small(type, count);
      const value = this.atBoundaries && count < 4 ? boundary(this.random, type) : plain;
      if (!values.includes(value)) return value;
    }
  }

  private update(type: ScalarType, values: readonly bigint[]): Pick<SpecOperation, "operator" | "value"> {
    const { random } = this;
    for (let tries = random.percent(35) ? 0 : 4; tries > 0; tries--) {
      const operator = random.oneOf(
        operatorsFor(this.profile, type).filter((found) => this.loops < mostLoops || !isLoop(found)),
      );
      const value = tries === 4 ? this.freshValue(type, values) : boundary(random, type);
      if (!values.includes(afterUpdate(operator, type, values[values.length - 1], value))) return { operator, value };
    }
    return { operator: "xchg", value: this.freshValue(type, values) };
  }

  private withDependency(steps: SpecOperation[]): SpecOperation[] {
    const { random } = this;
    const last = steps.length - 1;
    const source = steps[dependencySource({ places: this.places }, steps, last)];
    if (!source || !random.percent(12)) return steps;
    const dependency = random.oneOf(["address", "data", "control", "control"] as const);
    return steps.with(
      last,
      operationOf(steps[last], { dependency, guard: dependency === "control" ? this.seen.get(source) : undefined }),
    );
  }
}

export const specOfCycle = (random: RandomSource, profile: JudgingProfile, cycle: Cycle): TestSpec =>
  new Realisation(random, profile, cycle).spec();
