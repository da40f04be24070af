import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { searchFor } from "../../../bench/search.js";
import { checkLowering, irProgram } from "../../../src/index.js";
import { defaultLimits } from "../../../src/syntax/limits.js";
import { example, fenceline, scratch } from "../../support/cli.js";
import { describeWith, shared } from "../../support/needs.js";
import { every } from "../../support/sample.js";

const { folder } = scratch();
const configOf = (loweringSource, machine) => ({ loweringSource, machine, model: "llvm", limits: defaultLimits });
const llc = (path) => ({ kind: "llc", path, flags: ["-O2"] });

describeWith(["llc-14", "llc-16", "llc-19", "llc-22"], "real code generators", () => {
  it("lose the acquire of a dead exchange up to version 16", () => {
    const statusOf = (path) =>
      fenceline(["check", example("dead-exchange.ll"), "--target", "aarch64", "--llc", path, "--mattr", "+lse"]).status;
    expect(["llc-14", "llc-16", "llc-22"].map(statusOf)).toEqual([1, 1, 0]);
  });

  it.each(["i686", "pentium4"])("get a half back from the library as %s expects it", (mcpu) => {
    const program = irProgram(
      "@x = global half 1.0\ndefine void @P0() {\n%old = atomicrmw fadd ptr @x, half 1.0 monotonic\nret void\n}",
    );
    expect(checkLowering(program, { target: "i686", mcpu, llc: ["llc-22"] })).toMatchObject({
      verdict: "preserved",
      target: [{ x: "16384" }],
    });
  });

  it.each([[undefined], [["llc-22"]]])("call the library as 64-bit Windows expects, with llc = %j", (llc) => {
    const program = irProgram(
      "@x = global i64 5\n@r = global i64 0\ndeclare i64 @__atomic_exchange_8(ptr, i64, i32)\n" +
        "define void @P0() {\n%old = call i64 @__atomic_exchange_8(ptr @x, i64 7, i32 5)\nstore i64 %old, ptr @r\nret void\n}",
    );
    expect(checkLowering(program, { target: "x86_64", triple: "x86_64-pc-windows-msvc", llc })).toMatchObject({
      verdict: "preserved",
      target: [{ x: "7", r: "5" }],
    });
  });

  it.each(
    every(2, [
      ["a 128-bit load after a store", "llc-22", { target: "aarch64", features: "+lse,+lse2" }, /load i128 seq_cst/],
      ["a dead exchange", "llc-16", { target: "aarch64", features: "+lse" }, /atomicrmw .*unused/],
      ["big-endian halves", "llc-22", { triple: "aarch64_be-linux-gnu" }, /i128/],
      [
        "a failing amocas",
        "llc-19",
        { target: "riscv64", features: "+experimental-zacas,+zacas,+no-trailing-seq-cst-fence" },
        /cmpxchg .*seq_cst/,
      ],
    ]),
  )("are caught out unaided: %s", async (_, path, machine, cause) => {
    const { smallest } = await searchFor(configOf(llc(path), machine), 1, { runs: 10_000 });
    expect(smallest.cause).toMatch(cause);
  });
});

describeWith(["opt-14", "opt-22"], "real optimisers", () => {
  const opt = (path) => configOf({ kind: "opt", path, passes: "default<O2>" });

  it("weaken updates in version 14", async () => {
    expect((await searchFor(opt("opt-14"), 1, { runs: 10_000 })).smallest.cause).toMatch(/atomicrmw/);
  });

  it("raise no false alarm in version 22", async () => {
    expect((await searchFor(opt("opt-22"), 1, { runs: 500 })).state).toMatchObject({ checked: 500, groups: [] });
  });
});

describeWith(["clang-22", "aarch64-linux-gnu-gcc"], "C compilers", () => {
  it.each([
    ["--cc", "aarch64-linux-gnu-gcc -O2 -march=armv8.1-a"],
    ["--mix", "aarch64-linux-gnu-gcc -O2 -march=armv8.1-a,clang-22 -O2"],
  ])("are searched through %s", (option, command) => {
    const result = fenceline([
      "explore",
      option,
      command,
      "--runs",
      "100",
      "--seed",
      "1",
      "--json",
      "--out",
      join(folder, option),
    ]);
    expect(result.last()).toMatchObject({ checked: 100, refused: 0, machine: expect.stringMatching(/^aarch64/) });
  });
});

describeWith(["shared", "clang-22"], "lock-free programs as people write them", () => {
  const files = readdirSync(join(shared, "programs")).map((name) => join(shared, "programs", name));

  it.each(files)("%s passes, and its broken form has the fault that it names", (file) => {
    const run = (...flags) => fenceline(["run", file, "--clang", "clang-22", "--json", ...flags]);
    expect(run().last()).toMatchObject({ verdict: "Ok", problems: [] });
    const kind = /broken: (\w+)/.exec(readFileSync(file, "utf8"))[1];
    const problem = run("--cflags=-DBROKEN")
      .last()
      .problems.find((found) => found.kind === kind);
    expect(problem.accesses).toHaveLength(kind === "race" ? 2 : 1);
    for (const { at } of problem.accesses) expect(at).toMatch(/\.c:\d+$/);
  });
});

describeWith(["shared", "clang-22", "llc-22"], "the programs that use builtins", () => {
  const files = readdirSync(join(shared, "systems/builtins")).map((name) => join(shared, "systems/builtins", name));

  it.each(every(3, files))("%s keeps its claims, and is preserved with no compiler and through clang", (file) => {
    expect(fenceline(["run", file]).status).toBe(0);
    for (const flags of [[], ["--clang", "clang-22"], ["--clang", "clang-22", "--llc", "llc-22"]]) {
      expect(fenceline(["check", file, "--json", ...flags]).last()).toMatchObject({
        verdict: "preserved",
        warnings: expect.not.arrayContaining([expect.stringMatching(/not compared/)]),
      });
    }
  });
});
