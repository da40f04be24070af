import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { optionsOfRunLines } from "../../../src/explorer/toolchain/run-lines.js";
import { example, fenceline, scratch } from "../../support/cli.js";
import { describeWith, shared } from "../../support/needs.js";
import { every } from "../../support/sample.js";

const { folder, save } = scratch();
const atomics = example("atomics.ll");
const each = (file, ...flags) => fenceline(["check", file, "--each-function", "--json", ...flags]);
const verdicts = (result) =>
  Object.fromEntries(result.lines().map((line) => [line.function, line.verdict ?? line.error]));
const spoilt = (result) => result.lines().flatMap((line) => (line.verdict === "preserved" ? [] : [line.function]));

/** The built-in lowering of a file, with one change to one function. */
function changed(file, target, name, from, to) {
  const [before, after] = fenceline(["lower", file, "--target", target]).stdout.split(`\n${name}:`);
  expect(after).toMatch(from);
  return save("changed.s", `${before}\n${name}:${after.replace(from, to)}`);
}

describe("check --each-function", () => {
  it.each(every(2, ["i686", "x86_64", "aarch64", "riscv32", "wasm32", "ppc64", "amdgcn", "armv7"]))(
    "finds the built-in lowering of %s preserved",
    (target) => {
      const result = each(atomics, "--target", target);
      expect(Object.values(verdicts(result))).toEqual(Array(6).fill("preserved"));
      expect(result.status).toBe(0);
    },
  );

  it.each([
    ["a barrier after a load", "armv7", "acquire", /dmb\s+ish/, ""],
    ["a barrier before a store", "ppc64le", "publish", /lwsync/, ""],
    ["the order of reads before a release", "ppc64le", "publish", /lwsync/, "eieio"],
    ["a fence's order of a write before a read", "riscv64", "barrier", /rw,\s*rw/, "rw, w"],
    ["a lock prefix", "x86_64", "count", /lock/, ""],
    ["a store's width", "aarch64", "publish", /stlrh/, "stlr"],
    ["an acquire in a cmpxchg", "aarch64", "try_lock", /ldaxr/, "ldxr"],
  ])("names only the function that has lost %s", (_, target, name, from, to) => {
    const kept = new RegExp(`@(${name}|barrier|publish)\\(`);
    const whole = readFileSync(atomics, "utf8");
    const file = save(
      "few.ll",
      whole.replace(/^define.*?^}/gms, (text) => (kept.test(text) ? text : "")),
    );
    const result = each(file, "--target", target, "--asm", changed(file, target, name, from, to));
    expect(spoilt(result)).toEqual([name]);
    expect(result.status).toBe(1);
  });

  it("blames the function, and not the harness's thread that gets a stale value", () => {
    const file = save(
      "release.ll",
      'define void @f(ptr addrspace(1) %p) {\n  store atomic i32 1, ptr addrspace(1) %p syncscope("agent") release, align 4\n  ret void\n}\n',
    );
    const machine = ["--target", "amdgcn", "--mcpu", "gfx942"];
    const right = fenceline(["lower", file, ...machine]).stdout;
    const wrong = save("early.s", right.replace(/(buffer_wbl2.*\n).*s_waitcnt.*\n/, "$1"));
    expect(fenceline(["check", file, "--each-function", ...machine, "--asm", wrong]).stdout).toMatch(
      /To blame: .*early\.s:/,
    );
  });

  it("passes garbage above a narrow argument, and holds a result to its extension", () => {
    const file = save(
      "narrow.ll",
      `define void @open(ptr %p, i8 %v) {\n%w = zext i8 %v to i32\nstore atomic i32 %w, ptr %p monotonic, align 4\nret void\n}
       define void @closed(ptr %p, i8 zeroext %v) {\n%w = zext i8 %v to i32\nstore atomic i32 %w, ptr %p monotonic, align 4\nret void\n}
       define signext i8 @signed(ptr %p) {\n%v = load atomic i8, ptr %p monotonic, align 1\nret i8 %v\n}`,
    );
    const bodies = { open: "str w1, [x0]", closed: "str w1, [x0]", signed: "ldrb w0, [x0]" };
    const text = Object.entries(bodies).map(([name, body]) => `.globl ${name}\n${name}: ${body}\nret\n`);
    expect(spoilt(each(file, "--target", "aarch64", "--asm", save("narrow.s", text.join(""))))).toEqual([
      "open",
      "signed",
    ]);
  });

  it("sees an offset folded into a wasm address that may wrap", () => {
    const load = (name, flags) =>
      `define i32 @${name}(ptr %p) {\n%q = getelementptr ${flags} i32, ptr %p, i32 6\n%v = load atomic i32, ptr %q seq_cst, align 4\nret i32 %v\n}\n`;
    const folded = (name) =>
      `.globl ${name}\n${name}:\n.functype ${name} (i32) -> (i32)\nlocal.get 0\ni32.atomic.load 24\nend_function\n`;
    const file = save("wrap.ll", load("bounded", "inbounds") + load("wrapping", ""));
    const result = each(file, "--target", "wasm32", "--asm", save("wrap.s", folded("bounded") + folded("wrapping")));
    expect(spoilt(result)).toEqual(["wrapping"]);
  });

  it("refuses a function by name, and goes on", () => {
    const odd = "declare void @unknown(...)\ndefine void @odd() {\ncall void (...) @unknown()\nret void\n}\n";
    const result = each(save("odd.ll", odd + readFileSync(atomics, "utf8")), "--target", "x86_64");
    expect(verdicts(result)).toMatchObject({ odd: expect.stringContaining("unknown"), barrier: "preserved" });
    expect(result.status).toBe(2);
  });

  it("checks each llc RUN line where no target is given", () => {
    const machines = new Set(
      each(atomics)
        .lines()
        .map(({ machine }) => machine),
    );
    expect([...machines]).toEqual(["aarch64-linux-gnu +lse", "riscv64-linux-gnu +a"]);
  });

  it("takes from a RUN line only what llc needs", () => {
    const runs = optionsOfRunLines(
      [
        "llc -march=x86-64 -O0 -verify-machineinstrs %s -o - 2>&1 | FileCheck %s --check-prefixes=A,B",
        "llc -march=x86-64 -O0 < %s > %t",
        "llc -mtriple aarch64 -global-isel -stop-after=irtranslator < %s",
        "not llc -mtriple=riscv32 < %s",
        "opt -S %s | llc",
        "llc -mtriple=thumbv7 -thread-model single < %s",
      ],
      {},
      (warning) => expect(warning).toContain("-thread-model single"),
    );
    expect(runs.map(({ triple, llcFlags }) => [triple, llcFlags])).toEqual([["x86_64", ["-O0"]]]);
  });
});

describe("check --baseline", () => {
  it("fails only on a function that it has not recorded", () => {
    const baseline = ["--target", "armv7", "--baseline", join(folder, "functions.json"), "--asm"];
    const without = (name) => each(atomics, ...baseline, changed(atomics, "armv7", name, /dmb\s+ish/, ""));
    expect(without("acquire").status).toBe(0);
    const again = without("acquire");
    expect([again.status, again.lines()[0].verdict, again.lines()[0].known]).toEqual([0, "violated", true]);
    expect(without("publish").status).toBe(1);
  });

  it("does the same for a program", () => {
    const file = example("message-passing.ll");
    const baseline = join(folder, "program.json");
    const check = (...flags) =>
      fenceline(["check", file, "--target", "armv7", "--baseline", baseline, ...flags]).status;
    const broken = ["--asm", changed(file, "armv7", "P0", /dmb\s+ish/, "")];
    expect([check(), check(...broken), check(...broken, "--update-baseline"), check(...broken)]).toEqual([0, 1, 0, 0]);
  });
});

describeWith(["llc-22", "aarch64-linux-gnu-gcc"], "check --each-function through compilers", () => {
  it("finds llc and GCC preserved", () => {
    expect(spoilt(each(atomics, "--llc", "llc-22"))).toEqual([]);
    expect(spoilt(each(atomics, "--cc", "aarch64-linux-gnu-gcc -O2"))).toEqual([]);
  });
});

describeWith(["llc-22", "shared"], "check --each-function on kernels", () => {
  it("gives each a verdict", () => {
    const result = each(join(shared, "functions", "amdgpu-lds64.ll"), "--llc", "llc-22");
    expect([result.lines().length, spoilt(result)]).toEqual([48, []]);
  });
});

describe("a function's addresses", () => {
  it("may be indexed, far apart, or made from integers", () => {
    const load = (name, address) =>
      `%${name}.at = ${address}\n%${name} = load atomic i16, ptr %${name}.at acquire, align 2`;
    const file = save(
      "addresses.ll",
      `@table = global [4 x i16] zeroinitializer
       define i16 @indexed(i32 %i) {\n${load("v", "getelementptr i16, ptr @table, i32 %i")}\nret i16 %v\n}
       define i16 @summed(i64 %base, i64 %offset) {\n%sum = add i64 %base, %offset\n${load("v", "inttoptr i64 %sum to ptr")}\nret i16 %v\n}
       define i16 @apart(ptr %p) {\n${load("v", "getelementptr i16, ptr %p, i32 4095")}\n${load("w", "getelementptr i16, ptr %p, i32 -128")}\nret i16 %w\n}`,
    );
    const result = each(file, "--target", "aarch64");
    expect([result.lines().length, spoilt(result)]).toEqual([3, []]);
  });
});

describeWith(["riscv64-linux-gnu-gcc"], "a file of C functions", () => {
  it("gets an unsigned argument sign-extended on RISC-V", () => {
    const file = save(
      "swap.c",
      "#include <stdatomic.h>\n_Bool swap(_Atomic unsigned *p, unsigned old, unsigned new) { return atomic_compare_exchange_strong_explicit(p, &old, new, 0, 0); }",
    );
    expect(verdicts(each(file, "--cc", "riscv64-linux-gnu-gcc -O2"))).toEqual({ swap: "preserved" });
  });
});

describe("a harness passes only addresses that the function may be given", () => {
  const loading = (name, parameter, address, type = "i32, ptr %q acquire, align 4") =>
    `define i32 @${name}(${parameter}) {\n${address}\n%v = load atomic ${type}\nret i32 %v\n}\n`;
  const file = save(
    "claims.ll",
    loading("far", "ptr %p", "%q = getelementptr i8, ptr %p, i64 700000000000") +
      loading("skewed", "ptr %p", "store i8 1, ptr %p\n%q = getelementptr i8, ptr %p, i64 3") +
      loading("clashing", "ptr %p", "store i32 1, ptr %p, align 4\n%q = getelementptr i8, ptr %p, i64 6") +
      loading("masked", "i64 %p", "%m = and i64 %p, -256\n%q = inttoptr i64 %m to ptr") +
      loading("scaled", "i64 %p", "%m = shl i64 %p, 2\n%q = inttoptr i64 %m to ptr") +
      loading("fixed", "", "%q = inttoptr i64 4098 to ptr"),
  );

  it("and refuses the function where there is none", () => {
    expect(verdicts(each(file, "--target", "aarch64"))).toEqual({
      far: "preserved",
      skewed: "preserved",
      clashing: expect.stringContaining("all the alignments"),
      masked: "preserved",
      scaled: expect.stringContaining("not a parameter plus an offset"),
      fixed: expect.stringContaining("lacks the alignment"),
    });
    const weakened = changed(file, "aarch64", "masked", /ldar/, "ldr");
    expect(verdicts(each(file, "--target", "aarch64", "--asm", weakened)).masked).toBe("violated");
    expect(verdicts(each(file, "--target", "wasm32")).fixed).toContain("lacks the alignment");
  });

  it("with the alignment that a parameter promises", () => {
    const ir = "define i8 @first(ptr align 4 %p) {\n%v = load atomic i8, ptr %p monotonic, align 1\nret i8 %v\n}";
    const whole = save("word.s", ".globl first\nfirst: and x0, x0, #-4\nldrb w0, [x0]\nret\n");
    const check = (text) => spoilt(each(save("word.ll", text), "--target", "aarch64", "--asm", whole));
    expect([check(ir), check(ir.replace("align 4", ""))]).toEqual([[], ["first"]]);
  });
});

describeWith(["llc-22"], "the machines of a test file", () => {
  const llc = (text) => each(save("machines.ll", text), "--llc", "llc-22");
  const update = (name, attributes = "") =>
    `define i32 @${name}(ptr %p, i32 %v) ${attributes} {\n%r = atomicrmw add ptr %p, i32 %v seq_cst\nret i32 %r\n}\n`;
  const runs = (...flags) => flags.map((line) => `; RUN: llc ${line} < %s\n`).join("");

  it("follow each function's own attributes", () => {
    const wide = (name, attributes) =>
      `define i128 @${name}(ptr %p) ${attributes} {\n%v = load atomic i128, ptr %p monotonic, align 16\nret i128 %v\n}\n`;
    const result = llc(
      runs("-mtriple=aarch64") + wide("old", '"target-features"="+neon"') + wide("new", '"target-features"="+lse2"'),
    );
    expect(result.lines().map(({ machine, verdict }) => [machine, verdict])).toEqual([
      ["aarch64 +neon", "preserved"],
      ["aarch64 +lse2", "preserved"],
    ]);
  });

  it("give 32-bit Armv8 partners that use lda and stl", () => {
    expect(verdicts(llc(runs("-mtriple=thumbv8-none-linux-gnu") + update("add")))).toEqual({ add: "preserved" });
  });

  it("are each checked once, or refused in one line", () => {
    const lines = runs(
      "-mtriple=riscv64 -mattr=+a,+m",
      "-mtriple=riscv64 -mattr=+m,+a",
      "-mtriple=arm64-apple-ios",
      "-mtriple=x86_64-linux-gnux32",
    );
    expect(
      llc(lines + update("add"))
        .lines()
        .map(({ verdict, error }) => verdict ?? error),
    ).toEqual(["preserved", "preserved", expect.stringContaining("gnux32")]);
  });

  it("start a kernel as its operating system does", () => {
    const systems = ["amdgcn", "amdgcn-amd-amdpal", "amdgcn-mesa-mesa3d", "amdgcn-amd-amdhsa"];
    const result =
      llc(`${runs(...systems.flatMap((triple) => every(2, [2, 0]).map((level) => `-mtriple=${triple} -mcpu=fiji -O${level}`)))}
      declare i32 @llvm.amdgcn.workitem.id.x()
      define amdgpu_kernel void @kernel(ptr %p, [3 x i32], i64 %v) {
        %id = call i32 @llvm.amdgcn.workitem.id.x()
        %q = getelementptr i64, ptr %p, i32 %id
        %r = atomicrmw xor ptr %q, i64 %v monotonic
        ret void
      }`);
    expect(result.lines().map(({ verdict, error }) => verdict ?? error)).toEqual(every(2, Array(8).fill("preserved")));
  });

  it("let a GFX6 buffer's base be a negative offset", () => {
    const text =
      "define i64 @back(ptr addrspace(1) %p) {\n%q = getelementptr i8, ptr addrspace(1) %p, i64 -2048\n%v = load i64, ptr addrspace(1) %q\nret i64 %v\n}";
    expect(verdicts(llc(runs("-mtriple=amdgcn -mcpu=tahiti") + text))).toEqual({ back: "preserved" });
  });

  it("refuse a pair that wasm returns through memory", () => {
    const text =
      "define { i8, i1 } @pair(ptr %p) {\n%r = cmpxchg ptr %p, i8 0, i8 1 monotonic monotonic\nret { i8, i1 } %r\n}";
    expect(verdicts(llc(runs("-mtriple=wasm32") + text)).pair).toContain("aggregate result");
  });

  it("refuse a half where it is passed as a float", () => {
    const text = "define void @put(ptr addrspace(3) %p, half %v) {\nstore half %v, ptr addrspace(3) %p\nret void\n}";
    expect(verdicts(llc(runs("-mtriple=amdgcn -mcpu=hawaii") + text)).put).toContain("16-bit float");
  });
});

describe("an atomic behind a test of an argument", () => {
  const guarded = (name, test) =>
    `define void @${name}(ptr %p, i32 %n) {\n%go = icmp ${test}\nbr i1 %go, label %yes, label %no
     yes:\nstore atomic i32 1, ptr %p release, align 4\nret void\nno:\nret void\n}\n`;
  const file = save("guarded.ll", guarded("long", "ugt i32 %n, 8") + guarded("magic", "eq i32 %n, 12345"));

  it("gets its harnesses, or makes the verdict inconclusive", () => {
    const broken = changed(file, "armv7", "long", /dmb\s+ish/, "");
    expect(verdicts(each(file, "--target", "armv7"))).toEqual({ long: "preserved", magic: "inconclusive" });
    expect(verdicts(each(file, "--target", "armv7", "--asm", broken)).long).toBe("violated");
  });
});

it("gives a function of many atomics a verdict in few states", () => {
  const stores = Array.from(
    { length: 12 },
    (_, i) => `%q${i} = getelementptr i32, ptr %p, i32 ${i}\nstore atomic i32 1, ptr %q${i} monotonic, align 4\n`,
  );
  const file = save("many.ll", `define void @many(ptr %p) {\n${stores.join("")}ret void\n}`);
  expect(verdicts(each(file, "--target", "x86_64", "--max-states", "20000"))).toEqual({ many: "preserved" });
});

it("refuses at once a function with too many paths", () => {
  const exchanges = Array.from({ length: 7 }, (_, i) => `%r${i} = cmpxchg ptr %p, i32 ${i}, i32 9 acquire acquire\n`);
  const file = save("paths.ll", `define void @paths(ptr %p) {\n${exchanges.join("")}ret void\n}`);
  expect(verdicts(each(file, "--target", "x86_64")).paths).toContain("6 cmpxchg");
});
