import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { compareObjects, cpuTargets } from "../../../bench/objects.js";
import { givenCode } from "../../../src/explorer/check/node/given-code.js";
import { checkLowering, checkOperation, cProgram, irProgram } from "../../../src/index.js";
import { readListing } from "../../../src/syntax/listing/read.js";
import { hardwareOf } from "../../../src/targets/hardware.js";
import { scratch } from "../../support/cli.js";
import { describeWith } from "../../support/needs.js";
import { every } from "../../support/sample.js";

const { folder, save } = scratch();
const failing = (message) => expect.objectContaining({ message: expect.stringMatching(message) });

const acquire = irProgram(`@x = global i32 7
@r = global i32 0
define void @P0() {
  %v = load atomic i32, ptr @x acquire, align 4
  store i32 %v, ptr @r
  ret void
}`);
const body = ["adrp x0, x", "add x0, x0, :lo12:x", "ldar w1, [x0]", "adrp x0, r", "str w1, [x0, :lo12:r]", "ret"];
const verdictOf = (asm, target = "aarch64") => checkLowering(acquire, { target, asm }).verdict;

describe("pasted assembly", () => {
  it.each([
    ["with no data", `P0:\n${body.join("\n")}`],
    ["with demangled names, and data among the code", `P0():\n${body.join("\n")}\nx:\n .word 7\nr:\n .zero 4`],
    ["between Markdown's fences", `\`\`\`asm\nP0:\n${body.join("\n")}\n\`\`\``],
    ["with a JIT's comments", `; listing\nP0:  ;; offset=0\n${body.join(" ; a remark\n")}`],
    ["with GCC 15's strings", `.text\nP0:\n${body.join("\n")}\n.data\nx: .base64 "BwAAAA=="\nr: .zero 4`],
  ])("is read %s", (_, asm) => expect(verdictOf(asm)).toBe("preserved"));

  it("keeps the initial values that it shows", () => {
    expect(verdictOf(`P0:\n${body.join("\n")}\nx:\n .word 8\nr:\n .zero 4`)).toBe("violated");
  });

  it.each([
    ["P0:\nDump of our code\nret", /looks like a sentence/],
    ["dump", /plain words/],
    ["P0:\nLDARW (R0), R1", /Go's assembler/],
    ["P0:\nmovl x(%rip), %eax\nmovl %eax, r(%rip)\nret", /assembly for x86_64.*, not aarch64/],
    ["P0:\n0x1000 <+0>:\tb\t0x2000 <g+4>", /goes to 0x2000, which the listing does not show/],
    ["P0:\n0x1000 <+0>:\tnop\n...\n0x1010 <+16>:\tret", /followed by something/],
    ["P0:\n0x1000 <+0>:\tbl\t0x1000 <P0>", /its own address/],
  ])("is refused for what it is: %j", (asm, message) => expect(() => verdictOf(asm)).toThrow(failing(message)));
});

describe("a sequence without encodings", () => {
  const exchange = { regs: "address=x17,value=w2,result=w0,scratch=w16" };
  it.each([
    ["gdb's", "0x580 <+0>:\tldaxr\tw0, [x17]\n0x584 <+4>:\tstxr\tw16, w2, [x17]\n0x588 <+8>:\tcbnz\tw16, 0x580 <f>"],
    ["Cranelift's", "; block0: ; offset 0x0\n;   nop\n;   ldaxr w0, [x17]\n;   stxr w16, w2, [x17]\n;   cbnz w16, #4"],
  ])("follows its branches: %s", async (_, asm) => {
    expect((await checkOperation("atomicrmw xchg acquire i32", { ...exchange, asm })).verdict).toBe("preserved");
  });

  it.each([
    ["rcx+rbx", "(%rcx,%rbx)", "preserved"],
    ["rcx+rbx*4-0x10", "-16(%rcx,%rbx,4)", "preserved"],
    ["rcx+rbx", "(%rcx)", "violated"],
    ["rcx+ebx", "(%rcx,%rbx)", "violated"],
  ])("has its address in %s, and uses %s", async (address, operand, verdict) => {
    const options = { regs: `address=${address},result=eax`, asm: `movl ${operand}, %eax` };
    expect((await checkOperation("load monotonic i32", options)).verdict).toBe(verdict);
  });
});

describeWith(["llvm-objdump-22"], "the bytes of a listing", () => {
  const decoded = (target, text) =>
    readListing(givenCode(text, hardwareOf({ target })).sources[0]).instructions.map((line) => line.text);

  it.each([
    ["aarch64", "  a.go:5\t\t0xbac\t\t\tb8e18002\t\t?", ["swpal w1, w2, [x0]"]],
    ["aarch64", "01 fc\ndf 88", ["ldar w1, [x0]"]],
    ["aarch64", "88dffc01", ["ldar w1, [x0]"]],
    ["aarch64", "01fcdf88", ["ldar w1, [x0]"]],
    ["aarch64", "L:\n  D503201F    nop\n  35000010    cbnz w16, L", ["nop", "cbnz w16, 0x0"]],
    ["x86_64", "0x1814f533b6dc    1c  f00fb117   lock cmpxchgl [rdi],rdx", ["lock cmpxchgl %edx, (%rdi)"]],
    ["armv7", "0x14 <+4>: 0xe8502f00   ldrex r2, [r0]\n0x18 <+8>: 0x4770   bx lr", ["ldrex r2, [r0]", "bx lr"]],
    ["riscv64", "1049a:\t06b5272f \tamoadd.w.aqrl\ta4,a1,(a0)", ["amoadd.w.aqrl a4, a1, (a0)"]],
    ["ppc64le", "ac 04 20 7c", ["lwsync"]],
    ["ppc64", "7c 20 04 ac", ["lwsync"]],
    ["s390x", "eb 20 10 00 00 f8", ["laa %r2, %r0, 0(%r1)"]],
  ])("are read for %s: %j", (target, text, expected) => expect(decoded(target, text)).toEqual(expected));

  it("are refused where their order is in doubt", () => {
    expect(() => decoded("aarch64", "91000091")).toThrow(failing(/in doubt/));
  });

  it("decide the verdict, whatever the text beside them says", async () => {
    const verdicts = ["88dffc01", "b9400001"].map(async (word) => {
      const asm = `0x400580 <+0>:\t${word}\tldar\tw1, [x0]`;
      return (await checkOperation("load acquire i32", { target: "arm64", regs: "address=x0,result=w1", asm })).verdict;
    });
    expect(await Promise.all(verdicts)).toEqual(["preserved", "violated"]);
  });

  it("are refused where they wait for a linker, or end in the middle", () => {
    const unlinked = "TEXT P0(SB) a.go\n  a.go:3\t0x7d3\t9000001b\tADRP 0(PC), R27\t[0:8]R_ADDRARM64:runtime.flag";
    expect(() => verdictOf(unlinked)).toThrow(failing(/refers to runtime.flag/));
    expect(() => verdictOf("P0:\n01 fc df")).toThrow(failing(/no instruction with the encoding 01 fc df/));
  });
});

const source = `int data, flag, P1_r0, P1_r1, table[4] = {1, 2, 3, 4}, *entry = &table[2];
static int count = 7;
void P0(void) { __atomic_store_n(&data, *entry + count++, __ATOMIC_RELAXED); __atomic_store_n(&flag, 1, ORDER); }
void P1(void) { P1_r0 = __atomic_load_n(&flag, __ATOMIC_ACQUIRE); P1_r1 = __atomic_load_n(&data, __ATOMIC_RELAXED); }
`;
const passing = cProgram(source.replace("ORDER", "__ATOMIC_RELEASE"));

function built(command, order = "RELEASE", more = "") {
  const [compiler, ...flags] = command.split(" ");
  const file = save("a.c", source.replace("ORDER", `__ATOMIC_${order}`) + more);
  execFileSync(compiler, [...flags, "-O2", file, "-o", "a.out"], { cwd: folder });
  return readFileSync(`${folder}/a.out`);
}

describeWith(["clang-22", "llvm-objdump-22"], "clang's output", () => {
  it.each([
    "arm64-apple-macosx",
    "x86_64-apple-macosx",
    "x86_64-pc-windows-msvc",
    "aarch64-pc-windows-msvc",
    "i686-pc-windows-msvc",
    "mips-linux-gnu",
  ])("is read as assembly and as an object for %s", (target) => {
    const verdicts = ["-S", "-c"].map(
      (flag) => checkLowering(passing, { target, asm: built(`clang-22 --target=${target} ${flag}`) }).verdict,
    );
    expect(verdicts).toEqual(["preserved", "preserved"]);
  });

  it("is violated where the object is wrong, and refused where it is another target's", () => {
    const asm = built("clang-22 --target=aarch64-linux-gnu -c", "RELAXED");
    expect(checkLowering(passing, { target: "aarch64", asm }).verdict).toBe("violated");
    expect(() => checkLowering(passing, { target: "riscv64", asm })).toThrow(failing(/no format of riscv64/));
    expect(() => checkLowering(passing, { target: "aarch64", asm: asm.subarray(0, 200) })).toThrow(
      failing(/cannot read/),
    );
  });
});

for (const [target, prefix, flags] of [
  ["x86_64", "", "-d"],
  ["aarch64", "aarch64-linux-gnu-", "-dt"],
  ["riscv64", "riscv64-linux-gnu-", "-dt"],
  ["armv7", "arm-linux-gnueabihf-", "-dt"],
]) {
  describeWith([`${prefix}gcc`, "llvm-objdump-22"], `a linked program for ${target}`, () => {
    it("is read as it is, and as objdump prints it", () => {
      const program = built(`${prefix}gcc`, "RELEASE", "int main(void) {}");
      const dump = execFileSync(`${prefix}objdump`, [flags, "a.out"], { cwd: folder });
      expect([program, dump].map((asm) => checkLowering(passing, { target, asm }).verdict)).toEqual([
        "preserved",
        "preserved",
      ]);
    });
  });
}

describeWith(["llc-22", "llvm-objdump-22"], "an object file", () => {
  it.each(every(2, cpuTargets))("has the outcomes of its assembly on %s", (target) => {
    expect(compareObjects(target, ["llc-22", "-O2"], 6)).toEqual({ compared: 6, differences: [] });
  });
});
