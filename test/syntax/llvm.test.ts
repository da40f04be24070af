import { spawnSync } from "node:child_process";
import { describe, expect, it } from "vitest";
import { expandNaclIntrinsics } from "../../src/syntax/llvm/nacl.js";
import { printModule, printProgram } from "../../src/syntax/llvm/print.js";
import { describeWith } from "../support/needs.js";
import { c, cSample, ir, irSample, refusal } from "./samples.js";

const inFunction = (body) => `@x = global i32 0\ndefine void @P0() {\n${body}\nret void\n}`;
const instructionsOf = (module) => module.functions[0].blocks.flatMap((block) => block.instructions);

describe("the IR reader", () => {
  it("reads threads, claims, scopes, attributes and source lines", () => {
    const { threads, claims, placement, module } = ir(irSample);
    expect([threads, claims[0].kind, placement.length]).toEqual([["P0"], "forbidden", 1]);
    expect(module.functions[0].attributes.get("target-cpu")).toBe("generic");
    expect(module.globals[2].initial.bits).toBe(0x3fc00000n);
    expect(instructionsOf(module)[0]).toMatchObject({
      op: "atomicrmw",
      order: "acq_rel",
      debug: { file: "t.c", line: 7 },
    });
  });

  it("reads back what it prints", () => {
    const printed = printProgram(ir(irSample));
    expect(printProgram(ir(printed))).toBe(printed);
  });

  it("gives the clean result for CRLF, tabs and no final newline", () => {
    const saved = irSample.trimEnd().replaceAll("\n", "\r\n\r\n").replaceAll("  ", "\t");
    expect(printProgram(ir(saved))).toBe(printProgram(ir(irSample)));
  });

  it.each([
    ["%v = load atomic i32, ptr @x release, align 4", "3:30: an atomic load cannot be release"],
    ["fence monotonic", "a fence cannot be monotonic"],
    ["cmpxchg ptr @x, i32 0, i32 1 seq_cst release", "the failure order of a cmpxchg cannot be release"],
    ["store atomic i24 0, ptr @x seq_cst, align 4", "i24 is not"],
    ["atomicrmw fadd ptr @x, i32 1 seq_cst", "needs a floating-point value"],
    ["store i32 %v, ptr @x", "%v is not defined"],
    ["store i32 0, ptr @y", "@y is not defined"],
    ["br label %b\na:", "the block %b is not defined"],
    ["%v = load i8, ptr @x\nstore i32 %v, ptr @x", "%v is i8, but is used as i32"],
    ["%v = add i8 1, 1\n%v = add i8 1, 1", "%v is defined twice"],
    ["a:\nb:", "the block %a has no terminator"],
    ["br label %a\na:\n%v = phi i8 [ 0, %a ]", "%a does not branch to this phi's block"],
    ["br i1 true, label %a, label %b\na:\n%v = add i8 1, 1\nbr label %b\nb:\nstore i8 %v, ptr @x", "does not dominate"],
    ["; allowed: z=1", 'unknown global "z"'],
  ])("refuses %j", (body, message) => {
    expect(refusal(() => ir(inFunction(body)))).toContain(message);
  });

  it("leaves what is not modelled to be refused when it is reached", () => {
    const { module } = ir(inFunction("%v = load <2 x i32>, ptr @x\n%w = extractelement <2 x i32> %v, i32 0"));
    expect(instructionsOf(module)[0]).toMatchObject({ op: "load", type: { kind: "array", count: 2 } });
    expect(instructionsOf(module)[1]).toMatchObject({ op: "unmodelled", what: "the instruction extractelement" });
  });

  it("reads invoke as a call, and drops its landing pad", () => {
    const body =
      "invoke void @P0()\n to label %ok unwind label %pad\npad:\n%e = landingpad i8\n cleanup\nresume i8 %e\nok:";
    expect(instructionsOf(ir(inFunction(body)).module).map(({ op }) => op)).toEqual(["call", "jump", "ret"]);
  });
});

describe("NaCl intrinsics", () => {
  const expand = (call) => printModule(expandNaclIntrinsics(ir(inFunction(call)).module));

  it("become ordinary atomics", () => {
    expect(expand("call i32 @llvm.nacl.atomic.rmw.i32(i32 3, ptr @x, i32 1, i32 5)")).toContain(
      "atomicrmw or ptr @x, i32 1 acq_rel",
    );
  });

  it("have their orders checked", () => {
    expect(refusal(() => expand("call i32 @llvm.nacl.atomic.load.i32(ptr @x, i32 4)"))).toContain(
      "cannot be 4 (release)",
    );
  });
});

describeWith(["llc-14", "llc-22", "clang-14", "clang-22"], "IR and real tools", () => {
  it.each([
    ["llc-14", "-opaque-pointers"],
    ["llc-22", "-O0"],
  ])("%s accepts printed IR", (llc, flag) => {
    for (const program of [ir(irSample), c(cSample)]) {
      const { status, stderr } = spawnSync(llc, [flag, "-o", "-"], { input: printProgram(program), encoding: "utf8" });
      expect([status, stderr]).toEqual([0, ""]);
    }
  });

  it.each([
    ["clang-14", "-O0"],
    ["clang-14", "-O2"],
    ["clang-22", "-O0"],
    ["clang-22", "-O2"],
  ])("reads %s %s -g", (clang, level) => {
    const flags = [level, "-g", "-S", "-emit-llvm", "-xc", "-", "-o", "-"];
    const { threads, module } = ir(spawnSync(clang, flags, { input: cSample, encoding: "utf8" }).stdout);
    expect(threads).toEqual(["P0"]);
    expect(instructionsOf(module).some(({ debug }) => debug?.line > 20)).toBe(true);
  });
});
