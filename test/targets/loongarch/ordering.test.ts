import { describe, expect, it } from "vitest";
import { shapesOf } from "../shapes.js";

const { outcomes, buffersStores, missesMessage, buffersLoads, readsBackwards } = shapesOf(
  { target: "loongarch64" },
  {
    start: "la.local $s0, x; addi.d $s1, $s0, 8; li.w $a1, 1",
    end: "ret",
    load: (to, offset) => `ld.w ${to}, $s0, ${offset}`,
    store: (from, offset) => `st.w ${from}, $s0, ${offset}`,
    one: "$a1",
    first: "$a2",
    second: "$a3",
  },
);

describe("LoongArch", () => {
  it.each([
    ["nop", true],
    ["dbar 0", false],
    ["dbar 16", false],
    ["dbar 20", true],
    ["dbar 18", true],
    ["dbar 25", false],
    ["dbar 0x700", true],
    ["amadd.w $zero, $a1, $s1", true],
    ["amadd_db.w $zero, $a1, $s1", false],
    ["ll.w $t0, $s1, 0", false],
    ["llacq.w $t0, $s1", true],
  ])("lets a load pass a store with %s between: %s", (between, passes) => {
    expect(buffersStores(between)).toBe(passes);
  });

  it.each([
    ["dbar 18", "dbar 20", false],
    ["dbar 26", "dbar 21", false],
    ["dbar 22", "dbar 21", true],
    ["dbar 26", "dbar 22", true],
    ["dbar 26", "dbar 0x700", true],
  ])("misses a message released by %s and acquired by %s: %s", (release, acquire, misses) => {
    expect(missesMessage(release, acquire)).toBe(misses);
  });

  it("keeps a store after a load only by a hint that names both", () => {
    expect(["nop", "dbar 21", "dbar 22"].map(buffersLoads)).toEqual([true, true, false]);
  });

  it("swaps two loads of one address, unless a barrier or ld-seq-sa forbids it", () => {
    expect([
      readsBackwards("nop"),
      readsBackwards("dbar 0x700"),
      readsBackwards("nop", { features: "+ld-seq-sa" }),
    ]).toEqual([true, false, false]);
  });

  // Debian 12's QEMU has none of version 1.1, so these are from the manual.
  it.each([
    ["li.w $t1, -1; amswap.b $a2, $t1, $s0; amadd.h $a3, $a1, $s0", "256 0 255"],
    ["li.w $t1, -1; amswap.h $a2, $t1, $s0; amadd_db.b $a3, $a1, $s0", "65280 0 4294967295"],
    ["move $a2, $zero; amcas.b $a2, $a1, $s0; move $a3, $zero; li.w $t1, 7; amcas_db.w $a3, $t1, $s0", "1 0 1"],
  ])("computes %s", (body, expected) => {
    const report = "st.w $a2, $s0, 32; st.w $a3, $s0, 48";
    expect(outcomes([[body, report]], ["x", "a", "b"])).toEqual([expected]);
  });

  it("stores both halves by sc.q only if nothing has changed either", () => {
    const copy =
      "again: ll.d $t0, $s0, 0; dbar 21; ld.d $t1, $s0, 8; addi.d $t0, $t1, 4; sc.q $t0, $t1, $s0; beqz $t0, again";
    const ends = outcomes([[copy], ["st.d $a1, $s0, 8"]], ["x"], { features: "+scq" });
    expect(ends).toEqual([`${(1n << 64n) + 4n}`, `${(1n << 64n) + 5n}`]);
  });
});
