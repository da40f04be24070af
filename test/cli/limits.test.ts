import { describe, expect, it } from "vitest";
import { fenceline, scratch } from "../support/cli.js";

const { save } = scratch();
const repeated = (count, line) => Array.from({ length: count }, (_, i) => line(i)).join("\n");
const smallHeap = { env: { ...process.env, NODE_OPTIONS: "--max-old-space-size=1024" } };

describe("a program past a limit is inconclusive, under a 1 GiB heap", () => {
  it.each([
    [
      "runs for ever",
      "int n; void P0(void) { for (unsigned long i = 0;; i++) n = 0; } void P1(void) {}",
      /instructions/,
    ],
    ["recurses for ever", "void P0(void) { P0(); }", /calls nest/],
    ["stores for ever", "_Atomic int x; void P0(void) { for (;;) x = 1, x = 2; } void P1(void) {}", /--max-events/],
    [
      "builds a very deep value",
      "_Atomic int x; void P0(void) { unsigned v = x; for (int i = 0; i < 12000; i++) v = 3 * v + 1; x = v; }",
      /nested too deeply/,
    ],
    [
      "has too many outcomes",
      `_Atomic int ${repeated(24, (i) => `x${i},`)} y; int r[24];\nvoid P0(void) { ${repeated(24, (i) => `r[${i}] = __c11_atomic_load(&x${i}, 0);`)} }\nvoid P1(void) { ${repeated(24, (i) => `__c11_atomic_store(&x${i}, 1, 0);`)} }`,
      /--max-states/,
    ],
  ])("if it %s", (_, text, reason) => {
    const result = fenceline(
      ["check", save("big.c", text), "--target", "x86_64", "--max-states", "1000000", "--json"],
      smallHeap,
    );
    expect(result.last()).toMatchObject({ verdict: "inconclusive", reason: expect.stringMatching(reason) });
    expect(result.status).toBe(3);
  });
});
