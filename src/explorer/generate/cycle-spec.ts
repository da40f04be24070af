/** Gives a cycle its types and values. Each write has a value of its own, so that an outcome shows who read from whom. */
import { legalOrderings } from "../../syntax/orderings.js";
import { brokenBy, type Cycle, type Link } from "./cycle.js";
import { drawPlace, drawResult, drawSide, drawType, isLoop, mostLoops } from "./details.js";
import type { Dice } from "./random-source.js";
import { operatorsFor, type Profile } from "./profile.js";
import { dependencySource, type Place, type ScalarType, type Sketch, type Step, stepOf, widthOf } from "./spec.js";
import { afterUpdate, boundary, idempotent, nearMiss, small } from "./values.js";

class Realisation {
  private readonly places: Place[] = [];
  private readonly steps = new Map<Link, Step>();
  /** What each link reads in the intended execution. */
  private readonly seen = new Map<Step, bigint>();
  private readonly atBoundaries: boolean;
  private loops = 0;

  constructor(
    private readonly dice: Dice,
    private readonly profile: Profile,
    private readonly cycle: Cycle,
  ) {
    this.atBoundaries = dice.percent(35);
  }

  sketch(): Sketch {
    const { dice, profile, cycle } = this;
    const style = dice.oneOf(["i32", "i32", "one type", "any types", "any types"]);
    const common =
      style === "i32"
        ? "i32"
        : drawType(dice, profile, true, cycle.threads.flat().length - 2 + 2 * (cycle.threads.length - 2));
    const taken: { place: number; lane: number }[] = [];
    for (const [index, chain] of cycle.chains.entries()) {
      const type =
        style === "any types"
          ? drawType(
              dice,
              profile,
              chain.some(({ kind }) => kind === "cmpxchg"),
              chain.length + cycle.chains.length - 2,
            )
          : common;
      const isLds = cycle.lds?.[index] ?? false;
      const last = taken.at(-1);
      const before = last && this.places[last.place];
      const isNeighbour =
        last &&
        before?.type === type &&
        before.initial.length > 1 &&
        !isLds &&
        !before.isLds &&
        cycle.threads.length === 2 &&
        taken.at(-2)?.place !== last.place &&
        dice.percent(25);
      const place = isNeighbour ? last.place : this.places.push(drawPlace(dice, type, this.atBoundaries, isLds)) - 1;
      const lanes = this.places[place].initial.length;
      const lane = isNeighbour ? (last.lane + 1) % lanes : dice.below(lanes);
      taken.push({ place, lane });
      this.realise(chain, place, lane);
    }
    const threads = cycle.threads.map((links) =>
      this.withDependency(
        links.map(
          (link) =>
            this.steps.get(link) ??
            stepOf({
              kind: "fence",
              place: -1,
              lane: 0,
              order: link.order,
              scope: link.scope,
              isSecond: drawSide(dice, profile),
            }),
        ),
      ),
    );
    return { places: this.places, threads, placement: cycle.placement };
  }

  private realise(chain: readonly Link[], place: number, lane: number): void {
    const { dice, profile } = this;
    const { type, initial } = this.places[place];
    const values = [initial[lane]];
    // Data that happens-before protects need not be atomic.
    const isData = chain.every(({ kind, order }) => order === "monotonic" && (kind === "load" || kind === "store"));
    const weakens =
      isData &&
      dice.percent(profile.hasScopes ? 60 : 20) &&
      ["coherence", "happens-before"].includes(brokenBy(this.cycle, profile.model));
    const dataOrder = weakens && !profile.isC && !profile.hasScopes && dice.percent(25) ? "unordered" : undefined;
    for (const link of chain) {
      const { kind, order, writes } = link;
      const current = values[values.length - 1];
      let step = stepOf({
        kind,
        place,
        lane,
        order: weakens ? dataOrder : order,
        scope: weakens ? undefined : link.scope,
        isSecond: drawSide(dice, profile),
        result: drawResult(dice, link, type, link.isIdempotent ? 55 : writes ? 40 : 0),
      });
      if (kind === "atomicrmw")
        step = stepOf(step, link.isIdempotent ? idempotent(dice, type) : this.update(type, values));
      else if (kind !== "load") step = stepOf(step, { value: this.freshValue(type, values) });
      if (kind === "cmpxchg") {
        // The end that the cycle does not take has the weakest order, or the same one, or any.
        const others = legalOrderings[writes ? "failure" : "cmpxchg"];
        const other = dice.oneOf([
          others[0],
          others[0],
          others.find((found) => found === order) ?? others[1],
          dice.oneOf(others),
        ]);
        const expected = writes ? current : this.freshValue(type, [...values, step.value ?? 0n]);
        step = stepOf(step, {
          expected: writes || dice.percent(70) ? expected : nearMiss(dice, type, current),
          order: writes ? order : other,
          failureOrder: writes ? other : order,
          weak: dice.percent(15) || undefined,
        });
      }
      if (step.operator && isLoop(step.operator)) this.loops++;
      if (writes)
        values.push(step.operator ? afterUpdate(step.operator, type, current, step.value ?? 0n) : (step.value ?? 0n));
      this.steps.set(link, step);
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
      const value = this.atBoundaries && count < 4 ? boundary(this.dice, type) : plain;
      if (!values.includes(value)) return value;
    }
  }

  private update(type: ScalarType, values: readonly bigint[]): Pick<Step, "operator" | "value"> {
    const { dice } = this;
    for (let tries = dice.percent(35) ? 0 : 4; tries > 0; tries--) {
      const operator = dice.oneOf(
        operatorsFor(this.profile, type).filter((found) => this.loops < mostLoops || !isLoop(found)),
      );
      const value = tries === 4 ? this.freshValue(type, values) : boundary(dice, type);
      if (!values.includes(afterUpdate(operator, type, values[values.length - 1], value))) return { operator, value };
    }
    return { operator: "xchg", value: this.freshValue(type, values) };
  }

  private withDependency(steps: Step[]): Step[] {
    const { dice } = this;
    const last = steps.length - 1;
    const source = steps[dependencySource({ places: this.places }, steps, last)];
    if (!source || !dice.percent(12)) return steps;
    const dependency = dice.oneOf(["address", "data", "control", "control"] as const);
    return steps.with(
      last,
      stepOf(steps[last], { dependency, guard: dependency === "control" ? this.seen.get(source) : undefined }),
    );
  }
}

export const sketchOfCycle = (dice: Dice, profile: Profile, cycle: Cycle): Sketch =>
  new Realisation(dice, profile, cycle).sketch();
