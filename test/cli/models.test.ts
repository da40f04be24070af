import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { example, fenceline, scratch } from "../support/cli.js";

const { folder, save } = scratch();
const storeBuffering = example("store-buffering.litmus");
const sequential = example("sequential.cat");
mkdirSync(join(folder, "kernel"));
save("kernel/k.def", "READ_ONCE(X) __load{once}(X)");
save("kernel/k.bell", "enum Tags = 'once\ninstructions R[Tags]");
save("kernel/races.cat", "flag ~empty [W \\ IW]; (loc & ext); [Once] as data-race");
save("kernel/k.cat", 'include "races.cat"');
const conf = save("kernel/k.cfg", "macros k.def\nbell k.bell\nmodel k.cat\ngraph columns\n");
const racy = save(
  "racy.litmus",
  "C racy\n{}\nP0(int *x) { *x = 1; }\nP1(int *x) { int r = READ_ONCE(*x); }\nexists (1:r=1)",
);

describe("run under a .cat model", () => {
  it("prints flags as herd7 does, and in JSON", () => {
    expect(fenceline(["run", racy, "--conf", conf]).stdout).toContain(
      "Positive: 1 Negative: 1\nFlag data-race\nCondition",
    );
    expect(fenceline(["run", racy, "--conf", conf, "--json"]).last().flags).toEqual(["data-race"]);
  });

  it("says what a kernel's test needs", () => {
    expect(fenceline(["run", racy])).toMatchObject({ status: 2, stderr: expect.stringContaining("--conf") });
  });

  it("finds includes by -I", () => {
    const model = save("top.cat", 'include "sequential.cat"');
    expect(fenceline(["run", storeBuffering, "--model", model]).stderr).toContain("top.cat:1:1: error: cannot find");
    expect(fenceline(["run", storeBuffering, "--model", model, "-I", example(""), "--json"]).last().verdict).toBe("No");
  });

  it("names the axiom against an outcome, and draws its cycle", () => {
    const graph = join(folder, "why.svg");
    const { stdout } = fenceline([
      "run",
      storeBuffering,
      "--model",
      sequential,
      "--why",
      "0:rax=0 /\\ 1:rax=0",
      "--graph",
      graph,
    ]);
    expect(stdout).toContain("forbidden by interleaving");
    expect(stdout.match(/↓ (po|fr)/g)).toHaveLength(4);
    expect(readFileSync(graph, "utf8")).toContain("interleaving");
  });

  it("judges a program's claims", () => {
    const run = (model) => fenceline(["run", example("message-passing.ll"), "--model", model]).status;
    expect([run("llvm.cat"), run(save("anything.cat", 'include "cos.cat"'))]).toEqual([0, 1]);
  });
});

describe("--target-model", () => {
  const lax = save("lax.cat", 'include "coherence.cat" empty loads-go-back acyclic rf | rmw | (data | ctrl); [W]');
  const check = (target, model) =>
    fenceline(["check", example("message-passing.ll"), "--target", target, "--target-model", model]);

  it("decides a check", () => {
    expect([check("riscv64", "riscv.cat").status, check("riscv64", lax).status]).toEqual([0, 1]);
  });

  it("is refused for a target that is no CPU", () => {
    expect(check("amdgcn", lax)).toMatchObject({ status: 2, stderr: expect.stringContaining("give a CPU") });
  });

  it("goes with a finding, which replays without it", () => {
    const flags = [
      "--target",
      "x86_64",
      "--target-model",
      lax,
      "--runs",
      "2",
      "--seed",
      "1",
      "--out",
      join(folder, "out"),
      "--json",
    ];
    const [{ path }] = fenceline(["explore", ...flags]).last().findings;
    save("lax.cat", "");
    expect(() => execFileSync("sh", [join(path, "replay.sh")])).toThrow(expect.objectContaining({ status: 1 }));
  });
});
