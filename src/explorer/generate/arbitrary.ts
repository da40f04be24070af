/** The generator as a fast-check arbitrary, with shrinking that works on the program itself. */
import { Arbitrary, type Random, Stream, Value } from "fast-check";
import { type Canonical, canonical } from "./canonical.js";
import { sketchOfCycle } from "./cycle-spec.js";
import { Dice } from "./random-source.js";
import { drawCycle } from "./directed.js";
import { drawFreeForm, drawValues } from "./free-form.js";
import type { Profile } from "./profile.js";
import { simplerSketches } from "./shrink.js";
import type { Sketch } from "./spec.js";

const families = {
  cycle: (dice: Dice, profile: Profile): Sketch => sketchOfCycle(dice, profile, drawCycle(dice, profile)),
  values: drawValues,
  free: drawFreeForm,
};

export type Family = keyof typeof families;

/** Free-form programs seldom close a cycle, so they are the smallest share. */
const mixture: readonly Family[] = [
  "cycle",
  "cycle",
  "cycle",
  "cycle",
  "cycle",
  "cycle",
  "values",
  "values",
  "values",
  "free",
];

export class SketchArbitrary extends Arbitrary<Canonical> {
  constructor(
    private readonly profile: Profile,
    private readonly family?: Family,
  ) {
    super();
  }

  generate(random: Random): Value<Canonical> {
    const dice = new Dice(random);
    return new Value(canonical(families[this.family ?? dice.oneOf(mixture)](dice, this.profile)), undefined);
  }

  canShrinkWithoutContext(value: unknown): value is Canonical {
    return typeof value === "object" && value !== null && "sketch" in value && "key" in value;
  }

  shrink({ sketch }: Canonical): Stream<Value<Canonical>> {
    return new Stream(simplerSketches(sketch)).map((simpler) => new Value(simpler, undefined));
  }
}
