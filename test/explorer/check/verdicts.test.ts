import { describe, expect, it } from "vitest";
import { checkLowering, irProgram } from "../../../src/index.js";
import "../../../src/vitest.js";
import { load, report, store, threads } from "../../support/programs.js";

const data = (...names) => `.data\n${names.map((name) => `${name}: .word 0`).join("\n")}`;
const address = (register, name) => `adrp ${register}, ${name}\nadd ${register}, ${register}, :lo12:${name}`;
const onAarch64 = (program, names, ...bodies) =>
  checkLowering(program, {
    target: "aarch64",
    asm: `.text\n${bodies.map((body, i) => `P${i}:\n${body}\nret`).join("\n")}\n${data(...names)}`,
  });

describe("a verdict", () => {
  it("lets a compiler remove a false dependency", () => {
    const copy = (from, to, result) =>
      `${load(result, from, "monotonic")}; %z = xor i32 %${result}, %${result}; %v = add i32 %z, 1; ${store(to, "%v", "monotonic")}; ${report(result)}`;
    const code = (from, to, result) =>
      `${address("x0", from)}\n${address("x1", to)}\n${address("x2", result)}\nldr w3, [x0]\nmov w4, #1\nstr w4, [x1]\nstr w3, [x2]`;
    const program = threads(copy("x", "y", "a"), copy("y", "x", "b"));
    const result = onAarch64(program, ["x", "y", "a", "b"], code("x", "y", "a"), code("y", "x", "b"));
    expect(program).toAllow({ a: 1, b: 1 });
    expect(result.target).toContainEqual({ x: "1", y: "1", a: "1", b: "1" });
    expect(result.verdict).toBe("preserved");
  });

  it("lets undef match any value", () => {
    const program = threads("store i32 1, ptr @x", `%a = load i32, ptr @x; ${report("a")}`);
    expect(
      onAarch64(
        program,
        ["x", "a"],
        `${address("x0", "x")}\nmov w1, #1\nstr w1, [x0]`,
        `${address("x0", "a")}\nmov w1, #77\nstr w1, [x0]`,
      ).verdict,
    ).toBe("preserved");
  });

  it("is inconclusive where the source is undefined", () => {
    const program = threads(
      "store i32 1, ptr @x",
      "%a = load i32, ptr @x; %c = icmp eq i32 %a, 0; br i1 %c, label %e, label %e; e:",
    );
    expect(checkLowering(program, { target: "aarch64" })).toMatchObject({
      verdict: "inconclusive",
      reason: expect.stringMatching(/undefined.*race on x/),
    });
  });

  it("is inconclusive past the limit on states", () => {
    const program = threads(
      ...[1, 2, 3].map((value) => `${store("x", value, "monotonic")}; ${store("y", value, "monotonic")}`),
    );
    expect(checkLowering(program, { target: "aarch64", limits: { states: 30 } })).toMatchObject({
      verdict: "inconclusive",
      reason: expect.stringMatching(/--max-states/),
    });
  });

  it.each([
    ["trap", "mov x0, #0\nstr wzr, [x0]"],
    ["hang", "1: b 1b"],
    ["hang", `${address("x0", "x")}\n1: stxr w1, wzr, [x0]\ncbnz w1, 1b`],
    // Each success is followed by another attempt, and only a spurious failure would not be.
    ["hang", `${address("x0", "x")}\n1: ldxr w2, [x0]\nstxr w1, w2, [x0]\nb 1b`],
  ])("makes a violation of a %s that the source does not have", (kind, code) => {
    expect(onAarch64(threads(store("x", 0, "monotonic")), ["x"], code)).toMatchObject({
      verdict: "violated",
      violations: [{ problem: { kind } }],
    });
  });

  it.each([
    ["udiv i32 7, %a", "aarch64", "preserved"],
    ["udiv i32 7, %a", "x86_64", "inconclusive"],
    ["srem i32 -2147483648, %m", "x86_64", "inconclusive"],
    ["sdiv i32 7, %m", "x86_64", "preserved"],
  ])("on `%s` of 0 and -1 for %s is %s", (division, target, verdict) => {
    const program = threads(`${load("a", "x", "monotonic")}; %m = sub i32 %a, 1; %q = ${division}; ${report("q")}`);
    expect(checkLowering(program, { target }).verdict).toBe(verdict);
  });

  it("does not blame the target for an atomic that lacks its alignment", () => {
    const program = threads("%a = atomicrmw add ptr getelementptr (i8, ptr @x, i32 1), i16 1 monotonic, align 2");
    expect(checkLowering(program, { target: "aarch64" })).toMatchObject({
      verdict: "inconclusive",
      reason: expect.stringContaining("alignment"),
    });
  });

  it("does not mind that the two sides put other things after a global", () => {
    const program =
      irProgram(`@x = global i32 0\n@y = global i32 0\n@end = global ptr getelementptr (i8, ptr @x, i32 4)\n@copy = global ptr null
      define void @P0() {\n%p = load ptr, ptr @end\nstore ptr %p, ptr @copy\nret void\n}`);
    for (const target of ["x86_64", "armv7", "wasm32"]) expect(program).toPreserveSemantics({ target });
  });

  it("keeps the order of an address that comes through csel", () => {
    const program = threads(
      `${store("x", 1, "monotonic")}; ${store("y", 1, "release")}`,
      `${load("a", "y", "acquire")}; ${load("b", "x", "monotonic")}; ${report("a", "b")}`,
    );
    const reader = (choice) =>
      `${address("x0", "y")}\n${address("x1", "x")}\nldr w2, [x0]\neor w3, w2, w2\ncmp w2, #1\ncsel w4, ${choice}, eq\nldr w5, [x1, w4, sxtw]\n${address("x6", "a")}\nstr w2, [x6]\n${address("x6", "b")}\nstr w5, [x6]`;
    const writer = `${address("x0", "x")}\n${address("x1", "y")}\nmov w2, #1\nstr w2, [x0]\nstlr w2, [x1]`;
    expect(onAarch64(program, ["x", "y", "a", "b"], writer, reader("w3, wzr")).verdict).toBe("preserved");
    expect(onAarch64(program, ["x", "y", "a", "b"], writer, reader("wzr, w3")).verdict).toBe("violated");
  });

  it("reports trailing-sync on POWER under c11 and not under llvm", () => {
    const reader = (first, second, a, b) =>
      `${load(a, first, "acquire")}; ${load(b, second, "seq_cst")}; ${report(a, b)}`;
    const iriw = threads(
      store("x", 1, "seq_cst"),
      reader("x", "y", "a", "b"),
      reader("y", "x", "c", "d"),
      store("y", 1, "seq_cst"),
    );
    const options = { target: "ppc64le", lowering: "power-trailing-sync" };
    expect(checkLowering(iriw, { ...options, model: "c11" }).violations).toMatchObject([
      { outcome: { a: "1", b: "0", c: "1", d: "0" } },
    ]);
    expect(iriw).toPreserveSemantics(options);
  });
});
