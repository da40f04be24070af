import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { differenceOf, sides } from "../../../bench/differential/difference.js";
import { relays, sketches, sketchesOf, textOf, themes } from "../../../bench/differential/programs.js";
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

  it("on programs that pass values round", () => agree(relays, sides, ["syntactic-dependencies"], 120));

  it.each(reductionNames)("without %s", (name) => agree(sketches, sides, [name], 5));
});

const load = (place, order = "relaxed") => `atomic_load_explicit(&${place}, memory_order_${order})`;
const store = (place, value, order = "relaxed") => `atomic_store_explicit(&${place}, ${value}, memory_order_${order});`;
const swap = "atomic_compare_exchange_strong_explicit(&top, &p, 0, memory_order_release, memory_order_relaxed)";
const publish = [`data = 0; ${store("x", 1, "release")}`];

/** Shapes that fewer than one generated program in a thousand has. */
const rare = {
  "a read's source follows from a write that its thread owes": {
    side: { target: "aarch64" },
    start: "left running",
    threads: [
      [`r = ${load("y")}; ${store("x", 1)}`],
      [
        `r = ${load("x")}; if (r) s = 1; ${store("x", "1 - (r & 1)")}`,
        `r = ${load("x")}; ${store("y", "r")}`,
        `r = ${load("x")}; ${store("y", "1 - (r & 1)")}`,
      ],
    ],
  },
  "a conditional write is like one before its condition": {
    threads: [
      [`s = ${load("x")}; ${store("x", 2)} r = ${load("x")}; ${store("y", "r == 1")}`],
      [`${store("x", 1)} r = ${load("y")}; if (r) ${store("x", 1)}`],
    ],
  },
  "only a release could stand in for a relaxed write": {
    threads: [
      [`r = ${load("y")}; if (r) ${store("x", 1)} else ${store("x", 1, "release")}`],
      [`r = ${load("x", "acquire")}; ${store("y", "r")}`],
    ],
  },
  "a thread may overwrite the initial value that it reads": {
    threads: [
      [`r = ${load("y")}; ${store("x", "r")}`],
      [`if (!${load("x")}) ${store("y", 1)} if (${load("y")} != 1) ${store("y", 2)}`],
      [store("y", `1 - (${load("x")} & 1)`)],
    ],
  },
  "only a later read of its own place could ground a write": {
    threads: [
      [`if (${load("y")}) ${store("x", 1)} ${store("y", 1)}`],
      [`s = ${load("x")}; if (s) ${store("y", 2)} if (${load("y")} == 1) ${store("y", 2)}`],
    ],
  },
  "a write is certain only by a read of another path": {
    threads: [
      [`if (${load("y")}) ${store("x", 1)} else ${store("y", 1)}`],
      [`if (!${load("x")}) ${store("y", 1)} else { s = 1; ${store("y", `${load("y")} + 1`)} }`],
    ],
  },
  "one promise shows the need for another, and is then not needed itself": {
    threads: [
      [`r = ${load("x")}; ${store("y", "r")} ${store("y", 2)}`],
      [`s = ${load("y")}; ${store("y", 1)} r = ${load("y")}; ${store("x", "1 - (r & 1)")}`],
    ],
  },
  "each of three promises shows the need for the next": {
    threads: [
      [`r = ${load("x")}; ${store("last", "r")} ${store("y", 2)}`],
      [`s = ${load("last")}; r = ${load("y")}; ${store("pair[0]", "r")}`],
      [`s = ${load("last")}; r = ${load("pair[0]")}; ${store("x", "r")}`],
    ],
  },
  "a release fence lies only on the path that is not taken": {
    threads: [
      [`r = ${load("y")}; if (!r) atomic_thread_fence(memory_order_release); ${store("x", 1)}`],
      [`r = ${load("x", "acquire")}; ${store("y", "r")}`],
    ],
  },
  "a relaxed write stands in for a release": {
    threads: [
      [`r = ${load("y", "acquire")}; if (r) ${store("x", 1, "release")} else ${store("x", 1)}`],
      [`r = ${load("x")}; ${store("y", "r")}`],
    ],
  },
  "a read gets from another thread what it could get from its own": {
    threads: [
      [`if (${load("x")}) ${store("y", 2)}`],
      [store("y", 0)],
      [`s = ${load("y")}; ${store("y", "s")} if (!${load("y")}) ${store("x", 1)}`],
    ],
  },
  "twins race at an instruction that is also at fault alone": {
    start: "joined",
    hasTwin: true,
    language: "c",
    threads: [
      [`p = calloc(1, sizeof(int)); ${store("top", "p")}`],
      [`p = ${load("top")}; do { if (p) *p = 0; } while (p && !${swap}); free(p);`],
    ],
  },
  "a spin races with a write of the value that is there": {
    threads: [[`while (${load("x", "acquire")} != 1) s = data; ${store("pair[r & 1]", 0)}`], publish],
  },
  "a spin's second turn passes on what its first has raced for": {
    threads: [[`while (${load("x", "acquire")} != 1) { r = s; s = data; } s = 0;`], publish],
  },
};

it.each(Object.entries(rare))("the search and the reference agree where %s", (_, found) => {
  const { side = { model: "llvm" }, ...rest } = found;
  const sketch = { start: "together", hasTwin: false, hasSetUp: false, language: "ir", ...rest };
  for (const without of [[], ["syntactic-dependencies"]]) expect(differenceOf({ sketch, side, without })).toEqual([]);
});
