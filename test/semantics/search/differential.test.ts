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

  it.each(["aarch64", "ppc64"])("where a read's source follows from a write that its thread owes, on %s", (target) => {
    const load = (place) => `r = atomic_load_explicit(&${place}, memory_order_relaxed);`;
    const store = (place, value) => `atomic_store_explicit(&${place}, ${value}, memory_order_relaxed);`;
    const threads = [
      [load("y") + store("x", "1")],
      [
        `${load("x")} if (r) s = 1; ${store("x", "1 - (r & 1)")}`,
        load("x") + store("y", "r"),
        load("x") + store("y", "1 - (r & 1)"),
      ],
    ];
    const sketch = { threads, start: "left running", hasTwin: false, hasSetUp: false, language: "c" };
    expect(differenceOf({ sketch, side: { target }, without: [] })).toEqual([]);
  });

  it.each(reductionNames)("without %s", (name) => agree(sketches, sides, [name], 5));
});
