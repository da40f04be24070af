import { describe, expect, it } from "vitest";
import { shapesOf } from "../shapes.js";

const { outcomes, buffersStores, missesMessage, buffersLoads } = shapesOf(
  { target: "s390x", cpu: "z13" },
  {
    start: "larl %r1, x; lghi %r5, 1",
    end: "br %r14",
    load: (to, offset) => `l ${to}, ${offset}(%r1)`,
    store: (from, offset) => `st ${from}, ${offset}(%r1)`,
    one: "%r5",
    first: "%r2",
    second: "%r3",
  },
);

describe("z/Architecture", () => {
  it.each([
    ["nopr", true],
    ["bcr 15, 0", false],
    ["bcr 14, 0", false],
    ["cs %r5, %r5, 8(%r1)", false],
    ["laa %r4, %r5, 8(%r1)", false],
  ])("lets a load pass a store with %s between: %s", (between, passes) => {
    expect(buffersStores(between)).toBe(passes);
  });

  it("keeps every other order", () => {
    expect([missesMessage("", ""), buffersLoads("")]).toEqual([false, false]);
  });

  it("does not forward a store to its own processor's load", () => {
    const thread = (own, other, out) => [
      `st %r5, ${own}(%r1); l %r2, ${own}(%r1); l %r2, ${other}(%r1); st %r2, ${out}(%r1)`,
    ];
    expect(outcomes([thread(0, 16, 32), thread(16, 0, 48)])).not.toContain("0 0");
  });

  it("interlocks asi only with the facility", () => {
    const ends = (cpu) => outcomes([["asi 0(%r1), 1"], ["asi 0(%r1), 1"]], ["x"], { cpu }).length;
    expect([ends("z10"), ends("z196")]).toEqual([2, 1]);
  });

  it("stores and loads a quadword whole", () => {
    const reader = "lpq %r2, 0(%r1); stg %r2, 32(%r1); stg %r3, 48(%r1)";
    const writer = "lghi %r2, 0; lghi %r3, 0; lghi %r4, 1; cdsg %r2, %r4, 0(%r1)";
    expect(outcomes([[writer], [reader]])).toHaveLength(2);
  });
});
