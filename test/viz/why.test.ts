import { describe, expect, it } from "vitest";
import { example, fenceline, scratch } from "../support/cli.js";
import { load, messagePassing, program, store, storeBuffering } from "./cases.js";

const { save } = scratch();
const why = (name, text, question, ...flags) =>
  fenceline(["run", save(name, text), "--why", question, "--json", ...flags]).last().why;

const copy = (from, to, result) => [
  ...load(from, "monotonic", result),
  `store atomic i32 %${result}, ptr @${to} monotonic, align 4`,
];
const add = ["%old = atomicrmw add ptr @x, i32 1 monotonic, align 4"];
const loadBuffering = program(
  ["x", "y", "a", "b"],
  [
    [...load("x", "monotonic", "a"), store("y", "monotonic")],
    [...load("y", "monotonic", "b"), store("x", "monotonic")],
  ],
);

describe("run --why", () => {
  it("gives a witness of an outcome that can happen", () => {
    const answer = why("sb.ll", storeBuffering("monotonic"), "a=0 /\\ b=0");
    expect(answer).toMatchObject({ answer: "allowed", outcome: { a: "0", b: "0" } });
    expect(answer.steps).toHaveLength(4);
  });

  it.each([
    ["seq-cst", storeBuffering(), "a=0 b=0"],
    ["coherence", messagePassing, "a=1, b=0"],
    ["atomicity", program(["x"], [add, add]), "x=1"],
    ["per-location-coherence", program(["x"], [[store("x", "monotonic"), store("x", "monotonic", 2)]]), "x=1"],
    ["no-thin-air", program(["x", "y", "a", "b"], [copy("x", "y", "a"), copy("y", "x", "b")]), "a=42"],
    ["no-load-buffering", loadBuffering, "a=1 b=1", "rc11"],
    ["sequential-consistency", storeBuffering("monotonic"), "a=0 b=0", "sc"],
  ])("names the rule %s", (name, text, question, model = "llvm") => {
    expect(why("rule.ll", text, question, "--model", model)).toMatchObject({ answer: "forbidden", rule: { name } });
  });

  it("says when no history gives the values", () => {
    expect(why("mp.ll", messagePassing, "a=7").answer).toBe("impossible");
  });

  it("never calls an outcome forbidden after a search that was cut short", () => {
    expect(why("mp.ll", messagePassing, "a=1 b=0", "--max-states", "3").answer).toBe("inconclusive");
  });

  it("reads C", () => {
    const text = "_Atomic int x; int r;\nvoid P0(void) { x = 1; r = x; }\n";
    expect(why("own.c", text, "r=0").rule.name).toBe("per-location-coherence");
  });

  it("names a machine's own rule for a litmus test, which need not observe the names", () => {
    const text = `X86_64 SB+mfences\n{ }\n P0 | P1 ;\n movl $1,(x) | movl $1,(y) ;\n mfence | mfence ;\n movl (y),%eax | movl (x),%eax ;\nexists (0:rax=0)\n`;
    const answer = why("sb.litmus", text, "0:rax=0; 1:rax=0; [x]=1;");
    expect(answer.rule.name).toBe("mfence");
    expect(answer.cycle.map(({ edge }) => edge).sort()).toEqual(["fr", "fr", "po", "po"]);
  });

  it("prints its answer after the outcomes", () => {
    const { status, stdout } = fenceline(["run", example("store-buffering.litmus"), "--why", "0:rax=0 /\\ 1:rax=0"]);
    expect(status).toBe(0);
    expect(stdout).toMatch(/States 4[\s\S]*why .*: allowed[\s\S]*in its store buffer/);
  });

  it.each([
    ["a=0 /\\ a=1 /\\ nothing=1", /nothing is no part of an outcome/],
    ["a=", /--why:1:3: error/],
  ])("refuses %s", (question, message) => {
    const { status, stderr } = fenceline(["run", save("mp.ll", messagePassing), "--why", question]);
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
  });
});
