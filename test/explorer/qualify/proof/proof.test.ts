import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { checkEachFunction } from "../../../../src/explorer/harness/node/functions.js";
import { newSession } from "../../../../src/explorer/harness/node/session.js";
import { irProgram } from "../../../../src/index.js";

const session = await newSession();

/** `f(ptr, TYPE)`, an update that returns the old value, against its instructions. */
function examined(target, update, type, code) {
  const program = irProgram(`define ${type} @f(ptr %p, ${type} %v) {
    %old = atomicrmw ${update} ptr %p, ${type} %v monotonic
    ret ${type} %old
  }`);
  const asm = `.text\n.globl f\nf:\n${code.replaceAll("; ", "\n")}\n`;
  const [{ result }] = checkEachFunction(program, { target, asm }, session);
  if (result.error) throw result.error;
  return result;
}
const faultsOf = (...given) => examined(...given).faults.map(({ kind, symptom }) => `${kind}: ${symptom}`);

const maximum = (retry) =>
  `movl (%rdi), %eax; 1: movl %esi, %ecx; cmpl %esi, %eax; cmovgl %eax, %ecx; 2: lock cmpxchgl %ecx, (%rdi); jne ${retry}; ret`;
const exclusive = (inside) =>
  `1: ldxr w2, [x0]; add w3, w2, w1; ${inside}; stxr w4, w3, [x0]; cbnz w4, 1b; mov w0, w2; ret`;
const byteLoad = (shift) =>
  `andi a2, a0, -4; slli a0, a0, 3; andi a0, a0, ${shift}; andi a1, a1, 255; sll a1, a1, a0; amoor.w a1, a1, (a2); srl a0, a1, a0; ret`;

describe("a proof of values", () => {
  it.each([
    ["one instruction", "x86_64", "add", "i32", "movl %esi, %eax; lock xaddl %eax, (%rdi); ret"],
    ["a compare-and-swap loop", "x86_64", "max", "i32", maximum("1b")],
    ["an exclusive loop", "aarch64", "add", "i32", exclusive("nop")],
    ["a byte within its word", "riscv64", "or", "i8", byteLoad(24)],
  ])("holds for %s", (_, ...given) => {
    expect(examined(...given)).toMatchObject({ verdict: "preserved", isProved: true });
  });

  it.each([
    [
      "one operand",
      "x86_64",
      "add",
      "i32",
      "cmpl $0x5eed1234, %esi; jne 1f; incl %esi; 1: movl %esi, %eax; lock xaddl %eax, (%rdi); ret",
    ],
    ["one content of memory", "aarch64", "add", "i32", exclusive("mov w5, #0x7ab1; cmp w2, w5; csel w3, w1, w3, eq")],
    ["garbage above the operand", "riscv64", "or", "i8", byteLoad(24).replace("andi a1, a1, 255; ", "")],
    ["a position in the word", "riscv64", "or", "i8", byteLoad(8)],
  ])("finds a fault that needs %s, and replays it", (_, ...given) => {
    const { faults, isProved } = examined(...given);
    expect([isProved, faults[0].kind, faults[0].comparison.verdict]).toEqual([false, "value", "violated"]);
  });

  it("finds a fault that only a retry has", () => {
    expect(faultsOf("x86_64", "max", "i32", maximum("2b"))).toEqual(["value: is not atomic"]);
  });

  it("is not claimed where a float's operator is computed in another way", () => {
    const code =
      "1: ldxr w2, [x0]; fmov s1, w2; fneg s2, s0; fadd s2, s1, s2; fmov w3, s2; stxr w4, w3, [x0]; cbnz w4, 1b; fmov s0, w2; ret";
    expect(examined("aarch64", "fsub", "float", code)).toMatchObject({ verdict: "preserved", isProved: false });
  });
});

it("gives the same answers without its shortcuts, and without those of earlier functions", () => {
  const of = (...texts) => fc.constantFrom(...texts);
  const parts = fc.tuple(
    of("monotonic", "acquire", "release", "acq_rel"),
    of("", "", "ldr w6, [x0]"),
    of("ldadd w1", "ldadda w1", "ldaddl w1", "ldaddal w1", "ldaddal w1", "ldeoral w1", "ldaddal wzr"),
    of("", "", "ldr w6, [x0]", "ldr w2, [x0]", "dmb ishld"),
  );
  const agree = ([order, before, update, after]) => {
    const program = irProgram(`define i32 @f(ptr %p, i32 %v) {
      %old = atomicrmw add ptr %p, i32 %v ${order}
      ret i32 %old
    }`);
    const asm = `.text\n.globl f\nf:\n${before}\n${update}, w2, [x0]\n${after}\nmov w0, w2\nret\n`;
    const [quick, plain] = [false, true].map((noReductions) => {
      const options = { target: "aarch64", mattr: "+lse", asm, limits: { noReductions } };
      const [{ result }] = checkEachFunction(program, options, session);
      return { isProved: result.isProved, faults: result.faults.map(({ kind }) => kind) };
    });
    expect(quick).toEqual(plain);
  };
  fc.assert(fc.property(parts, agree), { seed: 1, numRuns: 20, endOnFailure: true });
});

describe("what no outcome shows", () => {
  it("does not include POWER's r2, which PC-relative code may use", () => {
    const code = ".localentry f, 1; 1: ldarx 2, 0, 3; add 5, 2, 4; stdcx. 5, 0, 3; bne 0, 1b; mr 3, 2; blr";
    expect(faultsOf("ppc64le", "add", "i64", code)).toEqual([]);
  });

  it.each([
    ["mov x21, #0", "abi: does not restore x21"],
    ["fmov d9, x1", "abi: does not restore"],
    ["str w3, [sp, #-16]", "progress: has a store between a load-reserve and its store-conditional"],
  ])("is found in %s", (inside, fault) => {
    expect(faultsOf("aarch64", "add", "i32", exclusive(inside))).toEqual([expect.stringContaining(fault)]);
  });
});
