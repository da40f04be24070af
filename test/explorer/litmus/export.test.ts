import { spawnSync } from "node:child_process";
import { describe, expect, it } from "vitest";
import { example, fenceline, scratch } from "../../support/cli.js";

const { save } = scratch();
const targets = ["x86_64", "i686", "aarch64", "riscv64", "ppc64le", "ppc64", "armv7"];
const messagePassing = example("message-passing.ll");

const exported = (file, target, ...flags) =>
  fenceline(["lower", file, "--target", target, "--format", "litmus", ...flags]);
const testOf = (...words) => save("test.litmus", exported(...words).stdout);
const ran = (test) => fenceline(["run", test, "--json"]).last();

function withoutBarriers() {
  const { stdout } = fenceline(["lower", messagePassing, "--target", "armv7"]);
  return ["--asm", save("weak.s", stdout.replace(/dmb\s+ish/g, ""))];
}

describe("lower --format litmus", () => {
  it.each(targets)("asks on %s for the outcome that the program forbids", (target) => {
    const { verdict, outcomes } = ran(testOf(messagePassing, target));
    expect(verdict).toBe("No");
    expect(outcomes.map(({ P1_r0, P1_r1 }) => `${P1_r0} ${P1_r1}`).sort()).toEqual(["0 0", "0 42", "1 42"]);
  });

  it("keeps a lowering's fault", () => {
    expect(ran(testOf(messagePassing, "armv7", ...withoutBarriers())).verdict).toBe("Ok");
  });

  const halves = save(
    "halves.ll",
    `@x = global i32 0, align 4
     define void @P0() {\nstore atomic i16 1, ptr @x monotonic, align 4\nret void\n}
     define void @P1() {\n%old = atomicrmw add ptr getelementptr (i8, ptr @x, i32 2), i16 2 monotonic\nret void\n}`,
  );

  it("keeps a retry loop, and marks mixed sizes", () => {
    expect(exported(halves, "aarch64").stdout).toContain("Variant=mixed");
    expect(ran(testOf(halves, "aarch64")).outcomes).toEqual([{ x: "131073" }]);
  });

  const withAssembly = (target, text) => [
    save("one.ll", "@x = global i64 5\n@r = global i64 0\ndefine void @P0() {\nret void\n}"),
    target,
    "--asm",
    save("one.s", `.data\n.globl x, r\nx: .quad 5\nr: .quad 0\n.text\n.globl P0\nP0:\n${text}\nret\n`),
  ];

  it("writes sete as a branch", () => {
    const text = "xorl %eax, %eax\ncmpq $5, x(%rip)\nsete %al\nmovq %rax, r(%rip)";
    expect(ran(testOf(...withAssembly("x86_64", text))).outcomes).toEqual([{ r: "1", x: "5" }]);
  });

  it("refuses a RISC-V update that herd7 would not cut to the narrowest size", () => {
    const text = "lla a0, x\nli a1, 1\nsh a1, 2(a0)\namoadd.d zero, a1, (a0)";
    expect(exported(...withAssembly("riscv64", text)).stderr).toContain("updates among narrower accesses");
  });

  it("keeps an immediate within what herd7 reads", () => {
    const masked = (mask) =>
      exported(
        ...withAssembly("aarch64", `adrp x1, x\nldr x0, [x1, :lo12:x]\neor x0, x0, #${mask}\nstr x0, [x1, :lo12:x]`),
      );
    expect(masked("0xfffffffffffffffe").stdout).toContain("#-2");
    expect(masked("0x7fffffffffffffff").stderr).toContain("herd7 has no instruction");
  });

  it.each([
    ["armv7", /herd7 has no instruction for "strh/],
    ["wasm32", /herd7 has no model of wasm32/],
  ])("refuses by name what herd7 lacks on %s", (target, message) => {
    expect(exported(halves, target)).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
  });
});

// HERD7 is the path of herd7 7.58, which is built from source.
if (process.env.HERD7) {
  describe("herd7 on exported tests", () => {
    const observed = (test) => /Observation \S+ (\w+)/.exec(spawnSync(process.env.HERD7, [test]).stdout)?.[1];

    it.each(targets)("agrees on %s", (target) => {
      expect(observed(testOf(messagePassing, target))).toBe("Never");
    });

    it("confirms a fault", () => {
      expect(observed(testOf(messagePassing, "armv7", ...withoutBarriers()))).toBe("Sometimes");
    });
  });
}
