import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { clashes, mutants } from "../../../bench/mutants.js";
import { configOf, searchFor } from "../../../bench/search.js";
import { reopen } from "../../../src/explorer/campaign/finding.js";
import { SpecArbitrary } from "../../../src/explorer/generate/arbitrary.js";
import { canonical } from "../../../src/explorer/generate/canonical.js";
import { profileOf } from "../../../src/explorer/generate/profile.js";
import { simplerSpecs } from "../../../src/explorer/generate/shrink.js";
import { operationCount } from "../../../src/explorer/generate/spec.js";
import { every } from "../../support/sample.js";

const cases = [
  ...mutants.map((mutant) => ({ ...mutant, config: configOf([mutant.lowering], mutant.model) })),
  ...clashes.map((clash) => ({
    ...clash,
    name: clash.lowerings.map(({ name }) => name).join(" with "),
    config: configOf(clash.lowerings),
  })),
];

describe("the search", () => {
  it.each(
    every(
      2,
      cases.filter(({ sound }) => !sound),
    ),
  )("finds $name, in no more operations than its witness", async ({ config, witnessSize }) => {
    const { smallest } = await searchFor(config, 1, { runs: 20_000 }, witnessSize);
    expect(smallest.operations).toBeLessThanOrEqual(witnessSize);
    expect(reopen(smallest).comparison.verdict).toBe("violated");
  });

  it.each(
    every(
      2,
      cases.filter(({ sound }) => sound),
    ),
  )("does not report $name", async ({ config }) => {
    expect((await searchFor(config, 1, { runs: 250 })).state).toMatchObject({ checked: 250, groups: [] });
  });
});

describe("specs", () => {
  const specs = new SpecArbitrary(profileOf());

  it("have one key, however their threads and places are numbered", () => {
    fc.assert(
      fc.property(specs, ({ spec: { places, threads }, key }) => {
        const flipped = threads.map((steps) =>
          steps.map((step) => ({ ...step, place: step.place < 0 ? -1 : places.length - 1 - step.place })),
        );
        expect(canonical({ places: places.toReversed(), threads: flipped }).key).toBe(key);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it("have 1 to 4 threads and at most 8 operations, and never grow as they shrink", () => {
    fc.assert(
      fc.property(specs, ({ spec, key }) => {
        expect(spec.threads.length).toBeLessThanOrEqual(4);
        expect(operationCount(spec)).toBeLessThanOrEqual(8);
        for (const simpler of simplerSpecs(spec)) {
          expect(simpler.key).not.toBe(key);
          expect(operationCount(simpler.spec)).toBeLessThanOrEqual(operationCount(spec));
        }
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  it("shrink to an end along any route", () => {
    fc.assert(
      fc.property(fc.noShrink(specs), fc.infiniteStream(fc.nat()), (start, choices) => {
        const met = new Set([start.key]);
        for (let next = [...simplerSpecs(start.spec)]; next.length > 0; ) {
          // The last candidates are the gentlest, and so the likeliest to go round in a circle.
          const { spec, key } = next.at(-1 - (choices.next().value % Math.min(next.length, 6)));
          expect(met.has(key)).toBe(false);
          met.add(key);
          next = [...simplerSpecs(spec)];
        }
      }),
      { seed: 1, numRuns: 150 },
    );
  });
});
