import { describe, expect, it } from "vitest";
import { checkEachFunction } from "../../../src/explorer/harness/node/functions.js";
import { newSession } from "../../../src/explorer/harness/node/session.js";
import { irProgram } from "../../../src/index.js";

const session = await newSession();

function symptomOf(target, signature, body, code) {
  const program = irProgram(`define ${signature} {\n${body.replaceAll("; ", "\n")}\n}`);
  const asm = `.text\n.globl f\nf:\n${code.replaceAll("; ", "\n")}\n`;
  const [{ result }] = checkEachFunction(program, { target, asm }, session);
  return result.error?.message ?? result.faults[0]?.symptom;
}

describe("the generated harnesses", () => {
  it.each([
    [
      "an idempotent update that is gone",
      "x86_64",
      "void @f(ptr %p)",
      "%v = atomicrmw or ptr %p, i32 0 acq_rel; ret void",
      "ret",
      /release|acquire/,
    ],
    [
      "an update that skips a store which changes nothing",
      "x86_64",
      "i32 @f(ptr %p, i32 %v)",
      "%old = atomicrmw umax ptr %p, i32 %v acq_rel; ret i32 %old",
      "movl (%rdi), %eax; 1: cmpl %esi, %eax; jae 2f; lock cmpxchgl %esi, (%rdi); jne 1b; 2: ret",
      /release/,
    ],
    [
      "a seq_cst load that is the first of two",
      "armv7",
      "i32 @f(ptr %p)",
      "%v = load atomic i32, ptr %p seq_cst, align 4; ret i32 %v",
      "dmb ish; ldr r0, [r0]; cmp r0, r0; beq 1f; 1: isb; bx lr",
      /lets a later seq_cst access pass/,
    ],
    [
      "a failure that only the flag shows",
      "aarch64",
      "i1 @f(ptr %p, i32 %e, i32 %v)",
      "%r = cmpxchg ptr %p, i32 %e, i32 %v acquire acquire; %ok = extractvalue { i32, i1 } %r, 1; ret i1 %ok",
      "1: ldxr w3, [x0]; cmp w3, w1; b.ne 2f; stxr w4, w2, [x0]; cbnz w4, 1b; dmb ish; 2: cset w0, eq; ret",
      /does not acquire when it fails/,
    ],
    [
      "a function's own load that sinks below its release",
      "aarch64",
      "i32 @f(ptr %data, ptr %lock)",
      "%v = load atomic i32, ptr %data monotonic, align 4; store atomic i32 0, ptr %lock release, align 4; ret i32 %v",
      "stlr wzr, [x1]; ldr w0, [x0]; ret",
      /reorders its own accesses/,
    ],
  ])("show %s", (_, target, signature, body, code, symptom) => {
    expect(symptomOf(target, signature, body, code)).toMatch(symptom);
  });

  it("are more for a stronger order, and each has the operation once", () => {
    const cycles = ["monotonic", "seq_cst"].map((order) =>
      session.cycles.cyclesFor({ kind: "load", writes: false, order, needsExchanges: false }, "llvm"),
    );
    expect(cycles[1].length).toBeGreaterThan(cycles[0].length);
    for (const { threads, pivot } of cycles.flat())
      expect(threads.flat().filter((event) => event === pivot)).toHaveLength(1);
  });
});
