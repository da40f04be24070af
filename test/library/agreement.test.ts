import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { lowerText } from "../../src/explorer/check/node/request.js";
import {
  audit,
  checkFunctions,
  checkLowering,
  checkOperation,
  cProgram,
  explore,
  irProgram,
  loadLowering,
  loadProgram,
  programs,
  runLitmus,
} from "../../src/index.js";
import { twoFaults } from "../support/campaigns.js";
import { example, fenceline, scratch } from "../support/cli.js";
import { describeWith } from "../support/needs.js";

const { folder, save } = scratch();
const brokenFile = save("broken.lowering", twoFaults);
const broken = await loadLowering(brokenFile);
const target = "aarch64";
const asJson = (value) => JSON.parse(JSON.stringify(value));

function expectAgreement(program, flags, options) {
  const { file, ...printed } = fenceline(["check", program.file, "--target", target, ...flags, "--json"]).last();
  expect(asJson(checkLowering(program, { target, ...options }))).toEqual(printed);
  return printed;
}

/** `sourceOf` gives the command's flags and the library's options for a program. */
const agreeOn = (name, sourceOf) =>
  it(`agree on ${name}`, () => {
    fc.assert(
      fc.property(programs({ target, maxThreads: 2, ...(name === "a C compiler" && sourceOf()[1]) }), ({ text }) => {
        const program = irProgram(text, { file: save("program.ll", text) });
        expectAgreement(program, ...sourceOf(program));
      }),
      { seed: 13, numRuns: 3 },
    );
  });

describe("the command and the library", () => {
  agreeOn("the standard table", () => [[], {}]);
  agreeOn("a table by name", () => [["--lowering", "aarch64-lse"], { lowering: "aarch64-lse" }]);
  agreeOn("a user's table", () => [["--lowering", brokenFile], { lowering: broken }]);
  agreeOn("a mix", () => [
    ["--mix", `aarch64,${brokenFile}`],
    { mix: [{ lowering: "aarch64" }, { lowering: broken }] },
  ]);
  agreeOn("given assembly", (program) => {
    const text = lowerText(program, { lowering: broken });
    const file = save("lowered.s", text);
    return [["--asm", file], { asm: [{ file, text }] }];
  });
  agreeOn("other IR", ({ text }) => {
    const file = save("weaker.ll", text.replace(/(load atomic .*) (acquire|seq_cst)/g, "$1 monotonic"));
    return [["--against", file], { against: loadProgram(file) }];
  });

  it("agree on single functions", async () => {
    const file = example("atomics.ll");
    const printed = fenceline([
      "check",
      file,
      "--each-function",
      "--lowering",
      brokenFile,
      "--target",
      target,
      "--json",
    ]).lines();
    const reports = await checkFunctions(loadProgram(file), { lowering: broken, target });
    expect(asJson(reports).map((report) => ({ file, ...report }))).toEqual(printed);
  });

  it("agree on one operation", async () => {
    const [operation, regs] = ["load acquire i32", "address=x1,result=w0"];
    const asm = [{ file: save("load.s", "ldr w0, [x1]\n"), text: "ldr w0, [x1]\n" }];
    const { file, ...printed } = fenceline([
      "check",
      "--op",
      operation,
      "--regs",
      regs,
      "--asm",
      asm[0].file,
      "--json",
    ]).last();
    expect(asJson(await checkOperation(operation, { regs, asm }))).toEqual(printed);
    expect(printed.verdict).toBe("violated");
  });

  it("agree on a litmus test", () => {
    const { file, ...printed } = fenceline(["run", example("store-buffering.litmus"), "--json"]).last();
    expect(runLitmus(readFileSync(file, "utf8"))).toMatchObject(printed);
  });

  it("agree on a campaign", async () => {
    const flags = ["--lowering", brokenFile, "--seed", "5", "--runs", "64", "--json", "--out", `${folder}/out`];
    const { seconds, findings, ...printed } = fenceline(["explore", ...flags]).last();
    expect(await explore({ lowering: broken, seed: 5, runs: 64 })).toMatchObject({
      ...printed,
      findings: findings.map(({ path, ...rest }) => ({ ...rest, program: readFileSync(`${path}/program.ll`, "utf8") })),
    });
    expect(printed.verdict).toBe("violated");
  });

  it("agree on an audit", async () => {
    const printed = fenceline(["audit", "--target", "x86_64", "--seed", "1", "--runs", "40", "--json"]).lines();
    expect((await audit({ target: "x86_64", seed: 1, runs: 40 })).weakenings).toMatchObject(printed.slice(0, -1));
  });
});

describeWith(["llc-22", "opt-22", "clang-22"], "the command and the library, with real compilers", () => {
  agreeOn("llc", () => [["--llc", "llc-22", "-O", "1"], { llc: ["llc-22", "-O1"] }]);
  agreeOn("a C compiler", () => [["--cc", "clang-22 -O2"], { cc: ["clang-22", "-O2"] }]);
  agreeOn("the optimiser", () => [["--opt", "opt-22"], { opt: "opt-22" }]);

  const text = `#include <stdatomic.h>
static int unread;
atomic_int x;
void P0(void) { unread = 1; atomic_store(&x, 1); }
`;
  const program = cProgram(text, { file: save("static.c", text) });
  const cc = ["clang-22", "-O2"];

  it("agree on C with a static that the compiler deletes", () => {
    const asm = lowerText(program, { target, cc });
    expect(asm).not.toContain("unread");
    const file = save("static.s", asm);
    expect(expectAgreement(program, ["--asm", file], { asm: [{ file, text: asm }] }).verdict).toBe("preserved");
    expect(expectAgreement(program, ["--cc", cc.join(" ")], { cc }).verdict).toBe("preserved");
    const options = { clang: "clang-22", llc: ["llc-22"], cflags: ["-O2"] };
    expectAgreement(program, ["--clang", "clang-22", "--llc", "llc-22", "--cflags=-O2"], options);
  });

  it("gives a compiler the program as it was read, where the text is not that compiler's C", () => {
    const report = checkLowering(cProgram("long x; void P0(void) { _InterlockedIncrement(&x); }"), { target, cc });
    expect(report).toMatchObject({ verdict: "preserved", warnings: [expect.stringMatching(/as it was read/)] });
  });
});
