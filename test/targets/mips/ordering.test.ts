import { describe, expect, it } from "vitest";
import { shapesOf } from "../shapes.js";

const { outcomes, buffersStores, missesMessage, buffersLoads } = shapesOf(
  { target: "mipsel" },
  {
    start: "lui $16, %hi(x); addiu $16, $16, %lo(x); li $5, 1",
    end: "jr $ra; nop",
    load: (to, offset) => `lw ${to}, ${offset}($16)`,
    store: (from, offset) => `sw ${from}, ${offset}($16)`,
    one: "$5",
    first: "$6",
    second: "$7",
  },
);

describe("MIPS", () => {
  it.each([
    ["nop", true],
    ["sync", false],
    ["sync 16", false],
    ["sync 17", true],
    ["sync 18", true],
    ["ll $8, 8($16); sc $8, 8($16)", true],
  ])("lets a load pass a store with %s between: %s", (between, passes) => {
    expect(buffersStores(between)).toBe(passes);
  });

  it.each([
    ["sync_release", "sync_acquire", false],
    ["sync_wmb", "sync_rmb", false],
    ["sync_rmb", "sync_rmb", true],
    ["sync_wmb", "sync_wmb", true],
  ])("misses a message released by %s and acquired by %s: %s", (release, acquire, misses) => {
    expect(missesMessage(release, acquire)).toBe(misses);
  });

  it("keeps a store after a load only by a kind that names both", () => {
    expect(["sync_rmb", "sync_wmb", "sync_acquire", "sync_release"].map(buffersLoads)).toEqual([
      true,
      true,
      false,
      false,
    ]);
  });

  it.each([
    [".set noreorder; b past; sw $5, 32($16); past: .set reorder", "1"],
    ["b past; sw $5, 32($16); past:", "0"],
    [".set noreorder; beql $5, $0, past; sw $5, 32($16); past: .set reorder", "0"],
    [".set noreorder; move $8, $5; bnez $8, past; move $8, $0; sw $5, 32($16); past: .set reorder", "0"],
  ])("runs the delay slot of %s as the assembler and the processor have it", (body, stored) => {
    expect(outcomes([[body]], ["a"])).toEqual([stored]);
  });
});
