import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { example, fenceline, program, scratch } from "../support/cli.js";
import { load, report, store, threads } from "../support/programs.js";

const { folder, save } = scratch();
const passing = example("message-passing.ll");
const text = readFileSync(passing, "utf8");

describe("run", () => {
  it("lists outcomes and checks claims", () => {
    const result = fenceline(["run", passing, "--json"]);
    expect(result.last()).toMatchObject({ verdict: "Ok", problems: [], claims: [{ holds: true }, { holds: true }] });
    expect(result.last().outcomes).toHaveLength(3);
    expect(result.status).toBe(0);
  });

  it("exits with 1 and shows the run where a claim fails", () => {
    const result = fenceline(["run", save("relaxed.ll", text.replace("acquire", "monotonic"))]);
    expect(result.stdout).toMatch(/forbidden: .* FAILS[\s\S]*reads data = 0/);
    expect(result.status).toBe(1);
  });

  it("exits with 3 where a limit cuts the search", () => {
    expect(fenceline(["run", passing, "--max-states", "3"])).toMatchObject({
      status: 3,
      stdout: expect.stringMatching(/inconclusive/),
    });
    expect(fenceline(["run", example("store-buffering.litmus"), "--max-states", "3"])).toMatchObject({
      status: 3,
      stdout: "",
    });
  });

  it("runs the functions that --threads names", () => {
    const file = save("named.c", "_Atomic int n; void add(void) { n++; }");
    expect(fenceline(["run", file, "--threads", "add,add,add", "--json"]).last().outcomes).toEqual([{ n: "3" }]);
  });

  it("reads a file as Windows saves it", () => {
    const saved = save("windows.ll", `\uFEFF${text.trimEnd().replaceAll("\n", "\r\n").replaceAll("  ", "\t")}`);
    expect(fenceline(["run", saved, "--json"]).last().outcomes).toEqual(
      fenceline(["run", passing, "--json"]).last().outcomes,
    );
  });
});

describe("check", () => {
  const lowered = fenceline(["lower", passing, "--target", "aarch64"]).stdout;

  it("preserves what lower printed, and reports it once a barrier is gone", () => {
    expect(fenceline(["check", passing, "--target", "aarch64", "--asm", save("good.s", lowered)]).status).toBe(0);
    const result = fenceline([
      "check",
      passing,
      "--target",
      "aarch64",
      "--asm",
      save("bad.s", lowered.replace("ldar", "ldr")),
      "--json",
    ]);
    expect(result.last()).toMatchObject({
      verdict: "violated",
      violations: [{ outcome: { P1_r0: "1", P1_r1: "0" }, steps: { length: 4 } }],
    });
    expect(result.status).toBe(1);
  });

  it("compares IR with IR", () => {
    expect(
      fenceline(["check", passing, "--against", save("stronger.ll", text.replace("acquire", "seq_cst"))]).status,
    ).toBe(0);
    expect(
      fenceline(["check", passing, "--against", save("weaker.ll", text.replace("release", "monotonic"))]).status,
    ).toBe(1);
  });

  it("tries every mix of two lowerings", () => {
    const side = (own, other, result) =>
      `${store(own, 1, "seq_cst")}; ${load(result, other, "seq_cst")}; ${report(result)}`;
    const file = save("sb.ll", threads(side("x", "y", "a"), side("y", "x", "b")).text);
    expect(fenceline(["check", file, "--target", "riscv64", "--mix", "riscv-a6,riscv-a7"]).status).toBe(1);
    expect(fenceline(["check", file, "--target", "riscv64", "--mix", "riscv-a6-trailing,riscv-a7"]).status).toBe(0);
  });

  it("takes a lowering from a TypeScript module", () => {
    const module =
      'const target: string = "aarch64";\nexport default { target, table: { load: { acquire: ["ldr{size} {result}, [{address}]"] } } };';
    expect(fenceline(["check", passing, "--lowering", save("mine.ts", module)]).status).toBe(1);
  });

  it("names its machine, and warns where an attribute overrides a flag", () => {
    const file = save(
      "attribute.ll",
      `${text.replaceAll("() {", "() #0 {")}attributes #0 = { "target-features"="-lse" }`,
    );
    const result = fenceline(["check", file, "--target", "aarch64", "--mattr", "+lse", "--json"]).last();
    expect(result).toMatchObject({
      machine: expect.stringMatching(/^aarch64-linux-gnu/),
      warnings: [expect.stringMatching(/overrides \+lse/)],
    });
  });
});

describe("bad usage", () => {
  it.each([
    [["check", passing, "--target", "arch64"], /did you mean aarch64/],
    [["check", passing, "--target", "aarch64", "--lowering", "aarch64-les"], /did you mean aarch64-lse/],
    [["check", passing, "--traget", "aarch64"], /Did you mean --target/],
    [["run", passing, "--model", "rc12"], /did you mean rc11/],
    [["chek"], /Did you mean check/],
    [["check", passing], /no target is given/],
    [["check", passing, "--target", "aarch64", "--llc", "llc-99"], /apt-get install llvm-99/],
    [
      ["explore", "--target", "aarch64", "--cc", "aarch64-none-gcc", "--out", folder],
      /apt-get install gcc-aarch64-none/,
    ],
    [["explore", "--runs", "ten"], /whole number/],
    [["run", join(folder, "absent.ll")], /cannot read .*absent\.ll: no such file/],
    [["run", passing, "--max-file-size", "100"], /larger than the limit/],
    [["run", passing, "--max-threads", "1"], /2 threads are past the limit of 1/],
  ])("%j exits with 2 and says why", (args, message) => {
    const { status, stderr } = fenceline(args);
    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(/\n\s+at /);
    expect(status).toBe(2);
  });
});

describe("the process", () => {
  it.each(["run", "lower", "check", "explore", "audit", "view", "worker"])(
    "has an example in the help of %s",
    (command) => {
      expect(fenceline([command, "--help"])).toMatchObject({
        status: 0,
        stdout: expect.stringMatching(`Examples:\n  fenceline ${command}`),
      });
    },
  );

  it("exits with 70, and gives no verdict, on a fault of its own", () => {
    const fault = save("fault.mjs", 'BigInt.asIntN = () => { throw new TypeError("planted"); };');
    const result = fenceline(["check", passing, "--target", "aarch64"], {
      env: { ...process.env, NODE_OPTIONS: `--import=${fault}` },
    });
    expect(result).toMatchObject({
      status: 70,
      stdout: "",
      stderr: expect.stringMatching(/internal error: TypeError: planted/),
    });
  });

  it("is quiet when its pipe closes", () => {
    const list = save("@many", `${example("store-buffering.litmus")}\n`.repeat(3000));
    const result = spawnSync("sh", ["-c", '"$0" "$1" run "$2" | head -n 1', process.execPath, program, list], {
      encoding: "utf8",
    });
    expect(result).toMatchObject({ stdout: "Test SB Allowed\n", stderr: "" });
  });

  it("writes no colour and no progress into a pipe", () => {
    const { stdout, stderr } = fenceline([
      "explore",
      "--target",
      "x86_64",
      "--runs",
      "20",
      "--out",
      join(folder, "plain"),
    ]);
    expect(stdout + stderr).not.toContain("\u001b");
    expect(stdout).toMatch(/^preserved/m);
  });
});
