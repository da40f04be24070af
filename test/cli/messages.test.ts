import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { example, fenceline, scratch } from "../support/cli.js";
import { describeWith } from "../support/needs.js";

const { save } = scratch();
const passing = example("message-passing.ll");
const slips = /\{[a-z]+\}|by-second|\ba [aeio]\w/;

describe("lower --op", () => {
  it("shows a sequence, and for each barrier a program that needs it", () => {
    const { status, stdout } = fenceline(["lower", "--op", "store seq_cst i32", "--target", "armv7"]);
    expect(status).toBe(0);
    expect(stdout).toMatch(/by the built-in table armv7 .*\n {2}dmb ish\n {2}str .*\n {2}dmb ish\n/);
    expect(stdout.match(/is needed\. Without it/g)).toHaveLength(2);
    expect(stdout).not.toMatch(slips);
  });

  it("refuses what is not an operation", () => {
    const { status, stderr } = fenceline(["lower", "--op", "stow seq_cst i32", "--target", "armv7"]);
    expect(status).toBe(2);
    expect(stderr).toContain("stow");
  });
});

describe("check", () => {
  it("says that a built-in table made the code", () => {
    expect(fenceline(["check", passing, "--target", "riscv64"]).stdout).toContain("preserved by the built-in table");
  });

  it("warns of a thread whose name is mistyped", () => {
    const mistyped = save("mistyped.ll", readFileSync(passing, "utf8").replace("@P1(", "@p1("));
    const { stdout, stderr } = fenceline(["check", mistyped, "--target", "x86_64"]);
    expect(stdout + stderr).toContain("the function p1 never runs");
  });
});

describeWith(["llc-16"], "a violation", () => {
  it("ends with the rule, the instruction to blame, its operation and the compiler", () => {
    const { stdout } = fenceline(["check", example("dead-exchange.ll"), "--llc", "llc-16"]);
    expect(stdout).toMatch(
      /^Nothing keeps P1's read of y .* before its read of x .*\nTo blame: `swp .*atomicrmw xchg/m,
    );
    expect(stdout).toContain("violated by the compiler llc-16");
    expect(stdout).not.toMatch(slips);
  });
});
