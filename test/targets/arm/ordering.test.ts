import { describe, expect, it } from "vitest";
import { shapesOf } from "../shapes.js";

const registers = {
  start: "ldr r0, =x; movs r1, #1",
  end: "bx lr",
  load: (to, offset) => `ldr ${to}, [r0, #${offset}]`,
  store: (from, offset) => `str ${from}, [r0, #${offset}]`,
  one: "r1",
  first: "r2",
  second: "r3",
};

describe("32-bit Arm", () => {
  it.each([
    ["armv6", "mcr p15, #0, r1, c7, c10, #5", false],
    ["armv6", "mcr p15, 0, r1, c7, c10, 4", false],
    ["armv6", "mcr p15, #0, r1, c7, c5, #4", true],
    ["armv6m", "dmb sy", false],
    ["armv6m", "nop", true],
    ["armeb", "dmb ish", false],
  ])("on %s lets a load pass a store with %s between: %s", (target, between, passes) => {
    expect(shapesOf({ target }, registers).buffersStores(between)).toBe(passes);
  });

  it("refuses any other system register by its numbers", () => {
    expect(() => shapesOf({ target: "armv6" }, registers).buffersStores("mcr p15, #0, r1, c7, c14, #0")).toThrow(
      /system register 15,0,7,14,0/,
    );
  });
});
