import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { differenceOf, sides } from "../../../bench/differential/difference.js";
import { sketches, sketchesOf, textOf, themes } from "../../../bench/differential/programs.js";
import { reductionNames } from "../../../src/semantics/reductions/switches.js";

const agree = (programs, where, without, numRuns) =>
  fc.assert(
    fc.property(programs, where, (sketch, side) => {
      const difference = differenceOf({ sketch, side, without });
      fc.pre(difference !== "skipped");
      expect(difference, textOf(sketch)).toEqual([]);
    }),
    { seed: 1, numRuns, endOnFailure: true },
  );

describe("the search has the reference explorer's outcomes and problems", () => {
  it.each(Object.keys(themes))("on programs with %s", (theme) => {
    agree(sketchesOf(themes[theme]), fc.constant({ model: "llvm" }), [], 80);
    agree(sketchesOf(themes[theme]), sides, [], 40);
  });

  it.each(reductionNames)("without %s", (name) => agree(sketches, sides, [name], 5));
});
