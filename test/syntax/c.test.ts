import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { printC } from "../../src/syntax/c/print.js";
import { defaultLayout } from "../../src/syntax/layout.js";
import { printProgram } from "../../src/syntax/llvm/print.js";
import { describeWith } from "../support/needs.js";
import { c, cSample, ir, refusal } from "./samples.js";

const inThread = (body) => `int x; long n;\nvoid P0(void) { ${body} }`;

describe("the C front end", () => {
  it.each([
    ["__sync_lock_release(&x);", "store atomic i32 0, ptr @x release"],
    ["__atomic_load_n(&x, __ATOMIC_CONSUME);", "load atomic i32, ptr @x acquire"],
    ["__atomic_signal_fence(__ATOMIC_SEQ_CST);", 'fence syncscope("singlethread") seq_cst'],
    ["_InterlockedCompareExchange_rel(&n, 7, 3);", "cmpxchg volatile ptr @n, i32 3, i32 7 release monotonic"],
    ["_InterlockedDecrement_nf(&n);", "atomicrmw sub ptr @n, i32 1 monotonic"],
    ["_interlockedbittestandset_acq(&n, 9);", "i64 1), i8 2 acquire"],
  ])("lowers %s", (body, instruction) => {
    expect(printProgram(c(inThread(body), "aarch64-pc-windows-msvc"))).toContain(instruction);
  });

  it.each([
    ["y = 1;", "2:17: y is not declared"],
    ["__builtin_setjmp(&x);", "the builtin __builtin_setjmp is not modelled"],
    ["__atomic_load_n(&x, __ATOMIC_RELEASE);", "release is not valid for this load"],
    ["__sync_swap(&x);", "takes 2 arguments, not 1"],
    ["struct { int a : 1; } s;", "a bit-field is not modelled"],
    ["goto out;", "the label out is not defined"],
    ["\n#include <setjmp.h>\n", "the header <setjmp.h> is not modelled"],
  ])("refuses %j", (body, message) => {
    expect(refusal(() => c(inThread(body)))).toContain(message);
  });

  it("gives the clean result for CRLF and tabs", () => {
    expect(printProgram(c(cSample.replaceAll("\n", "\r\n").replaceAll("  ", "\t")))).toBe(printProgram(c(cSample)));
  });
});

describe("printing C", () => {
  it("refuses what C cannot say", () => {
    const program = ir(
      "@x = global i8 0\ndefine void @P0() {\nstore atomic i8 1, ptr @x unordered, align 1\nret void\n}",
    );
    expect(refusal(() => printC(program, defaultLayout))).toContain("3:1: the ordering unordered");
  });
});

const driver = `#include <stdio.h>
extern long long out[80]; void P0(void);
int main(void) { P0(); for (int i = 0; i < 80; i++) printf("%d: %lld\\n", i, out[i]); }`;

function runNatively(compiler, file, text) {
  const folder = mkdtempSync(join(tmpdir(), "fenceline-"));
  try {
    writeFileSync(join(folder, file), text);
    writeFileSync(join(folder, "driver.c"), driver);
    execFileSync(compiler, ["-w", "-O1", file, "driver.c", "-lm"], { cwd: folder });
    return execFileSync(join(folder, "a.out"), { encoding: "utf8" });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function everyUpdate() {
  const integers = "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat".split(" ");
  const floats = "xchg fadd fsub fmax fmin fmaximum fminimum".split(" ");
  const slot = (index) => `ptr getelementptr (i64, ptr @out, i64 ${index})`;
  const updates = [
    ...integers.flatMap((operator) => ["i8 -3", "i64 3"].map((value) => [operator, value, "i64 5"])),
    ...floats.flatMap((operator) => ["double -0.5", "double 2.5"].map((value) => [operator, value, "double 1.0"])),
  ].map(
    ([operator, value, old], index) =>
      `store ${old}, ${slot(index)}\natomicrmw ${operator} ${slot(index)}, ${value} acq_rel`,
  );
  return ir(`@out = global [80 x i64] zeroinitializer\ndefine void @P0() {\n${updates.join("\n")}\nret void\n}`);
}

describeWith(["clang-22", "gcc"], "C against native execution", () => {
  it("computes what clang's own front end does, as IR and printed as C", () => {
    const reference = runNatively("clang-22", "t.c", cSample);
    expect(runNatively("clang-22", "t.ll", printProgram(c(cSample)))).toBe(reference);
    expect(runNatively("gcc", "t.c", printC(c(cSample), defaultLayout))).toBe(reference);
  }, 60_000);

  it.each(["gcc", "clang-22"])(
    "prints every atomicrmw so that %s computes what LLVM does",
    (compiler) => {
      const reference = runNatively("clang-22", "t.ll", printProgram(everyUpdate()));
      expect(runNatively(compiler, "t.c", printC(everyUpdate(), defaultLayout))).toBe(reference);
    },
    60_000,
  );
});
