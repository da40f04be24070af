import fc from "fast-check";
import { expect, it } from "vitest";
import { checkLowering, irProgram } from "../../../src/index.js";

/** It has the outcomes of a spin on `flag`, but no loop, so that the reference knows them all. */
const program = irProgram(`@flag = global i32 0
@data = global i32 0
@seen = global i32 0
define void @P0() {
  store atomic i32 1, ptr @data monotonic, align 4
  store atomic i32 1, ptr @flag release, align 4
  ret void
}
define void @P1() {
  %flag = load atomic i32, ptr @flag acquire, align 4
  %data = load atomic i32, ptr @data monotonic, align 4
  %isSet = icmp ne i32 %flag, 0
  %seen = select i1 %isSet, i32 %data, i32 1
  store i32 %seen, ptr @seen
  ret void
}`);

const addresses = ["flag", "data", "seen"].map((name, i) => `adrp x${i}, ${name}; add x${i}, x${i}, :lo12:${name}`);
const assemblyOf = ([jumpIn, top, load]) => `.text
P0: ${addresses.join("; ")}; mov w3, #1; str w3, [x1]; stlr w3, [x0]; ret
P1: ${addresses.join("; ")}; mov w3, #0; mov w4, #0
  ${jumpIn}
.Ltop: ${top}
.Lentry: ${load} w3, [x0]
.Ltest: cbz w3, .Ltop
.Ldone: ldr w4, [x1]; str w4, [x2]; ret
.Lfar: b .Ltest
.data
flag: .word 0
data: .word 0
seen: .word 0
`;

it("finds the reference's violations in a loop that is entered below its top, whatever ways go round the entry", () => {
  const of = (...texts) => fc.constantFrom(...texts);
  const ways = ["b .Ltest", "b .Lfar", "b .Ldone"].flatMap((jump) => [
    `ldar w3, [x0]; ${jump}`,
    `ldr w3, [x0]; ${jump}`,
  ]);
  const loops = fc.tuple(
    of("b .Lentry", "cbz w4, .Lentry", "cbnz w4, .Lentry"),
    of("nop", "ldr w4, [x1]", "ldar w3, [x0]; cbnz w3, .Ldone", "ldar w3, [x0]; cbz w3, .Ltop", ...ways),
    of("ldar", "ldar", "ldr"),
  );
  const verdicts = new Set();
  const agree = (loop) => {
    const [search, reference] = [false, true].map(
      (noReductions) =>
        checkLowering(program, {
          target: "aarch64",
          asm: assemblyOf(loop),
          limits: noReductions ? { noReductions, unroll: 2 } : {},
        }).verdict,
    );
    // The reference unrolls a spin up to its limit, so it can show a violation, but not that there is none.
    expect(search).toBe(reference === "violated" ? "violated" : "preserved");
    verdicts.add(search);
  };
  fc.assert(fc.property(loops, agree), { seed: 1, numRuns: 40 });
  expect(verdicts).toEqual(new Set(["preserved", "violated"]));
});
