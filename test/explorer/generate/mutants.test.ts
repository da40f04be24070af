import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { clashes, mutants } from "../../../bench/mutants.js";
import { searchFor, subjectOf } from "../../../bench/search.js";
import { reopen } from "../../../src/explorer/campaign/finding.js";
import { SketchArbitrary } from "../../../src/explorer/generate/arbitrary.js";
import { canonical } from "../../../src/explorer/generate/canonical.js";
import { profileOf } from "../../../src/explorer/generate/profile.js";
import { simplerSketches } from "../../../src/explorer/generate/shrink.js";
import { operationCount } from "../../../src/explorer/generate/spec.js";

const cases = [
  ...mutants.map((mutant) => ({ ...mutant, subject: subjectOf([mutant.lowering], mutant.model) })),
  ...clashes.map((clash) => ({
    ...clash,
    name: clash.lowerings.map(({ name }) => name).join(" with "),
    subject: subjectOf(clash.lowerings),
  })),
];

describe("the search", () => {
  it.each(cases.filter(({ sound }) => !sound))(
    "finds $name, in no more operations than its witness",
    async ({ subject, witnessSize }) => {
      const { smallest } = await searchFor(subject, 1, { runs: 20_000 }, witnessSize);
      expect(smallest.operations).toBeLessThanOrEqual(witnessSize);
      expect(reopen(smallest).comparison.verdict).toBe("violated");
    },
  );

  it.each(cases.filter(({ sound }) => sound))("does not report $name", async ({ subject }) => {
    expect((await searchFor(subject, 1, { runs: 250 })).ledger).toMatchObject({ checked: 250, groups: [] });
  });
});

describe("sketches", () => {
  const sketches = new SketchArbitrary(profileOf());

  it("have one key, however their threads and places are numbered", () => {
    fc.assert(
      fc.property(sketches, ({ sketch: { places, threads }, key }) => {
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
      fc.property(sketches, ({ sketch, key }) => {
        expect(sketch.threads.length).toBeLessThanOrEqual(4);
        expect(operationCount(sketch)).toBeLessThanOrEqual(8);
        for (const simpler of simplerSketches(sketch)) {
          expect(simpler.key).not.toBe(key);
          expect(operationCount(simpler.sketch)).toBeLessThanOrEqual(operationCount(sketch));
        }
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  it("shrink to an end along any route", () => {
    fc.assert(
      fc.property(fc.noShrink(sketches), fc.infiniteStream(fc.nat()), (start, choices) => {
        const met = new Set([start.key]);
        for (let next = [...simplerSketches(start.sketch)]; next.length > 0; ) {
          // The last candidates are the gentlest, and so the likeliest to go round in a circle.
          const { sketch, key } = next.at(-1 - (choices.next().value % Math.min(next.length, 6)));
          expect(met.has(key)).toBe(false);
          met.add(key);
          next = [...simplerSketches(sketch)];
        }
      }),
      { seed: 1, numRuns: 150 },
    );
  });
});
