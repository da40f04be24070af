/** The generator as a fast-check arbitrary, with shrinking that works on the program itself. */

import { Arbitrary, type Random, Stream, Value } from "fast-check";
import { type Canonical, canonical } from "./canonical.js";
import { type JudgingProfile, withJudge } from "./cycle.js";
import { specOfCycle } from "./cycle-spec.js";
import { drawCycle } from "./directed.js";
import { drawFreeForm, drawValues } from "./free-form.js";
import type { Profile } from "./profile.js";
import { RandomSource } from "./random-source.js";
import { scopesOf } from "./scoping.js";
import { simplerSpecs } from "./shrink.js";
import type { TestSpec } from "./spec.js";

const families = {
  cycle: (random: RandomSource, profile: JudgingProfile): TestSpec =>
    specOfCycle(random, profile, drawCycle(random, profile)),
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

export class SpecArbitrary extends Arbitrary<Canonical> {
  private readonly profile: JudgingProfile;

  constructor(
    profile: Profile,
    private readonly family?: Family,
  ) {
    super();
    this.profile = withJudge(profile);
  }

  generate(generator: Random): Value<Canonical> {
    const random = new RandomSource(generator);
    return new Value(canonical(families[this.family ?? random.oneOf(mixture)](random, this.profile)), undefined);
  }

  canShrinkWithoutContext(value: unknown): value is Canonical {
    return typeof value === "object" && value !== null && "spec" in value && "key" in value;
  }

  shrink({ spec }: Canonical): Stream<Value<Canonical>> {
    return new Stream(simplerSpecs(spec, scopesOf(this.profile))).map((simpler) => new Value(simpler, undefined));
  }
}
