import { describe, expect, it } from "vitest";
import { programOfLitmus } from "../../src/syntax/c/litmus.js";
import { printProposition } from "../../src/syntax/litmus/proposition.js";
import { printProgram } from "../../src/syntax/llvm/print.js";
import { cLitmusSample, litmus, litmusSample, refusal } from "./samples.js";

describe("the litmus reader", () => {
  it.each([litmusSample, litmusSample.trimEnd().replaceAll("\n", "\r\n")])("reads every section (%#)", (text) => {
    const test = litmus(text);
    expect(test).toMatchObject({ architecture: "AArch64", name: "MP", locations: ["t[1]"], quantifier: "~exists" });
    expect(test.memory[0]).toMatchObject({ name: "x", type: { bits: 64, signed: false }, value: { value: 16n } });
    expect(test.threads[1]).toMatchObject([
      { labels: ["L"], text: "LDR W0,[%r]" },
      { labels: ["End"], text: "" },
    ]);
    expect(printProposition(test.condition)).toBe("1:X0=1 /\\ ([x]=-1 \\/ not ([y]=2)) /\\ t={1,2}");
  });

  it("binds => more tightly than /\\", () => {
    expect(litmus("ARM t {} P0; exists a=1 /\\ b=1 => c=1").condition.operands[1].kind).toBe("implies");
  });

  it.each([
    ["MIPS t {} P0;", "the architecture MIPS is not modelled"],
    ["AArch64 t\nVariant=vmsa\n{} P0;", "virtual memory"],
    ["AArch64 t { 0:X1=x:red; } P0;", "memory tagging"],
    ["AArch64 t { 0:X1=P0:L; } P0;", "instruction fetch"],
    ["AArch64 t { 0:V0=1; } P0;", "vector"],
    ["ARM t { int x; x=2; } P0;", "x appears twice"],
    ["ARM t {} P0 | P1; DMB;", "one cell for each of 2 threads"],
    ["ARM t {} P0; exists 1:R0=0", "names a thread that the test does not have"],
  ])("refuses %j", (text, message) => {
    expect(refusal(() => litmus(text))).toContain(message);
  });
});

describe("a C litmus test", () => {
  it("keeps false dependencies, and makes each observed register a global", () => {
    const text = printProgram(programOfLitmus(litmus(cLitmusSample), ["0:r0", "0:r9"]));
    expect(text).toMatch(/cmpxchg weak ptr @x, .* release acquire/);
    expect(text).toContain("xor i32");
    expect(text.match(/store .*@"0:r0"/g)).toHaveLength(1);
    expect(text).toContain('@"0:r9" = dso_local global i32 0');
  });
});
