import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { machineNamed } from "../../src/targets/registry.js";
import { example, fenceline, scratch } from "../support/cli.js";
import { describeWith } from "../support/needs.js";

const { save } = scratch();
const program = readFileSync(example("message-passing.ll"), "utf8");
const outcomesOf = (file, options?) => fenceline(["run", file, "--json"], options).last().outcomes;
const expected = outcomesOf(example("message-passing.ll"));

describe("a program", () => {
  it("is read from the standard input, in any language", () => {
    expect(outcomesOf("-", { input: program })).toEqual(expected);
    expect(outcomesOf("-", { input: "int x; void P0(void) { x = 2; }" })).toEqual([{ x: "2" }]);
    expect(outcomesOf("-", { input: readFileSync(example("store-buffering.litmus")) })).toHaveLength(4);
  });

  it("is read as PowerShell saves it", () => {
    const bytes = Buffer.from(`\ufeff${program.replaceAll("\n", "\r\n")}`, "utf16le");
    expect(outcomesOf(save("little.ll", bytes))).toEqual(expected);
    expect(outcomesOf(save("big.ll", bytes.swap16()))).toEqual(expected);
  });

  it("keeps a name with a quote through its lowering", () => {
    const file = save(
      "quote.ll",
      '@"a\\22b" = global i32 0\ndefine void @P0() {\n store i32 1, ptr @"a\\22b"\n ret void\n}',
    );
    expect(fenceline(["check", file, "--target", "arm64"]).status).toBe(0);
  });
});

describeWith(["llvm-as-22", "llvm-dis-22"], "bitcode", () => {
  const file = () => save("program.bc", execFileSync("llvm-as-22", { input: program }));

  it("has the outcomes of its text", () => expect(outcomesOf(file())).toEqual(expected));

  it("asks for LLVM where there is none", () => {
    const { status, stderr } = fenceline(["run", file()], { env: { PATH: "/nowhere" } });
    expect({ status, stderr }).toEqual({
      status: 2,
      stderr: expect.stringMatching(/llvm-dis, which is not on the PATH/),
    });
  });
});

describe("a target's other name", () => {
  it.each([
    ["arm64", { target: "aarch64" }],
    ["AMD64", { target: "x86_64" }],
    ["x86-64", { target: "x86_64" }],
    ["i386", { target: "i686" }],
    ["armhf", { target: "armv7" }],
    ["ppc64el", { target: "ppc64le" }],
    ["loong64", { target: "loongarch64" }],
    ["aarch64_be", { target: "aarch64", triple: "aarch64_be-linux-gnu" }],
    ["arm64-apple-macosx", { target: "aarch64", triple: "arm64-apple-macosx" }],
  ])("%s is known", (name, machine) => expect(machineNamed(name)).toEqual(machine));
});
