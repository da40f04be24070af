import { describe, expect, it } from "vitest";
import { hardwareOf } from "../../../src/targets/hardware.js";
import { load, refusal, run } from "./machine.js";

function bytesOf(target, text, name, size) {
  const { image } = load(target, text);
  const { address } = image.symbols.get(name);
  return Array.from({ length: size }, (_, i) => Number(image.load(address + i, 1)));
}

describe("data", () => {
  it("lies as the directives put it, with its neighbours", () => {
    const text = '.data\nx: .byte 1, -1\n.p2align 2\ny: .short 0x0102\n.ascii "a\\n\\101"\n.zero 2, 7\n.asciz ";#"';
    expect(bytesOf("x86_64", text, "x", 14)).toEqual([1, 255, 0, 0, 2, 1, 97, 10, 65, 7, 7, 59, 35, 0]);
    expect(load("x86_64", text).image.symbols.get("x").size).toBe(4);
  });

  it("has the machine's byte order and word size", () => {
    expect(bytesOf({ triple: "aarch64_be-linux-gnu" }, ".data\nx: .word 0x01020304", "x", 4)).toEqual([1, 2, 3, 4]);
    expect(bytesOf("x86_64", ".data\nx: .word 0x0102, 3", "x", 4)).toEqual([2, 1, 3, 0]);
  });

  it("computes expressions with the assembler's precedence", () => {
    expect(bytesOf("riscv64", ".data\nx: .byte 1+2*3, 1+1<<2, 010, 0b11, 'a', ~0&5, end-x\nend:", "x", 7)).toEqual([
      7, 5, 8, 3, 97, 5, 7,
    ]);
  });

  it("has symbols that are defined by expression", () => {
    const { symbols } = load(
      "riscv64",
      ".data\n.Lmerged: .zero 8\nx = .Lmerged+4\n.size x, 4\n.set y, .Lmerged\n.size y, 2",
    ).image;
    expect(symbols.get("x")).toEqual({ address: symbols.get("y").address + 4, size: 4 });
  });

  it("gives each thread its own thread-locals", () => {
    const thread = (name, out) => `${name}: incl %fs:t@tpoff; movl %fs:t@tpoff, %eax; movl %eax, ${out}(%rip); ret`;
    const text = `${thread("P0", "a")}\n${thread("P1", "b")}\n.comm a,4\n.comm b,4\n.section .tdata,"awT"\nt: .long 5`;
    expect(run("x86_64", text, ["a", "b"]).outcomes).toEqual(["6 6"]);
  });

  it("is not shared between two loads of one file", () => {
    const hardware = hardwareOf({ target: "x86_64" });
    const request = {
      sources: [{ file: "a.s", text: `${"nop\n".repeat(2000)}.data\nx: .long 1` }],
      hardware,
      threads: [],
      placement: [],
      externals: [],
    };
    const { image } = hardware.target.load(request);
    const { address } = image.symbols.get("x");
    image.store(address, 4, 2n);
    expect(hardware.target.load(request).image.load(address, 4)).toBe(1n);
  });
});

describe("several files", () => {
  const file = (thread, value) =>
    `.globl ${thread}\n${thread}: movl .Lvalue(%rip), %eax\nlock addl %eax, x(%rip)\nret\n.data\n.Lvalue: .long ${value}\n`;

  it("share global symbols and keep local ones", () => {
    expect(run("x86_64", [`${file("P0", 1)}.globl x\nx: .long 0`, file("P1", 10)], ["x"]).outcomes).toEqual(["11"]);
  });

  it("may not both define a variable", () => {
    expect(
      refusal(
        "x86_64",
        [0, 1].map((i) => `${file(`P${i}`, 1)}.globl x\nx: .long 0`),
      ),
    ).toBe('b.s:8:1: error: "x" is defined in a.s too');
  });

  it("get memory for external variables, through the offset table too", () => {
    const text = "P0: movq x@GOTPCREL(%rip), %rax\nmovl $3, (%rax)\nret";
    expect(run("x86_64", text, ["x"], { externals: [{ name: "x", size: 4 }] }).outcomes).toEqual(["3"]);
  });
});

describe("a file as people save it", () => {
  const programs = {
    x86_64: ["#", "P0:\nmovl $2, %ecx\n1:\nlock xaddl %ecx, x(%rip)\ncmpl $2, %ecx\njb 1b\nret"],
    i686: ["#", "P0:\nmov ecx, 2\nlock add dword ptr [x], ecx\nret"],
    aarch64: [
      "//",
      "P0:\nadrp x0, x\nadd x0, x0, :lo12:x\n1:\nldaxr w1, [x0]\nadd w1, w1, #1, lsl #0\nadd w1, w1, #1\nstlxr w2, w1, [x0]\ncbnz w2, 1b\ndmb ish\nret",
    ],
    riscv64: ["#", "P0:\nlla a0, x\nli a1, 2\namoadd.w.aqrl zero, a1, (a0)\nfence rw, rw\nret"],
    ppc64le: [
      "#",
      "P0:\nlis r3, x@ha\nlwz r4, x@l(r3)\naddi r4, r4, 2\ncmpwi cr7, r4, 0\nbeqlr cr7\nstw r4, x@l(r3)\nblr",
    ],
    armv7: [
      "@",
      "P0:\npush {r4, lr}\nldr r0, =x\nldr r1, [r0]\ncmp r1, #0\naddne r1, r1, #2\nstr r1, [r0]\ndmb ish\npop {r4, pc}",
    ],
  };
  const variants = {
    clean: (text) => text,
    CRLF: (text) => text.replaceAll("\n", "\r\n"),
    "tabs and blank lines": (text) => text.replaceAll(" ", "\t").replaceAll("\n", " \n\n\t"),
    "upper case": (text) => text.toUpperCase().replace(/\bX\b/g, "x"),
    "line comments": (text, sign) => text.replaceAll("\n", ` ${sign} it's "odd; ret\n`),
    "block comments": (text) => text.replaceAll("\n", " /* a\n b */\n").replaceAll(",", "/* , */,"),
    "one line": (text) => text.replaceAll("\n", "; "),
  };

  for (const [target, [sign, code]] of Object.entries(programs)) {
    it.each(Object.keys(variants))(`gives the same result on ${target}: %s`, (variant) => {
      const text = variants[variant](`.text\n${code}\n.data\nx:\n.long 5`, sign);
      expect(run(target, text, ["x"])).toEqual({ outcomes: ["7"], problems: [], cut: undefined });
    });
  }
});

describe("what is not understood", () => {
  it.each([
    ["x86_64", "P0:\n  cpuid\n  ret", 'a.s:2:3: error: the instruction "cpuid" is not modelled'],
    ["x86_64", "P0: ret\n.macro m", 'a.s:2:1: error: the directive ".macro" is not modelled'],
    ["x86_64", "P0: call fork", 'a.s:1:5: error: "fork", which the assembly does not define, is not modelled'],
    ["x86_64", "P0: movl y(%rip), %eax", 'a.s:1:5: error: "y" is not defined'],
    ["x86_64", "P0: lock movl %eax, (%rsp)", 'a.s:1:5: error: "movl %eax, (%rsp)" cannot have the prefix lock'],
    ["x86_64", "P0: lock addl %eax, %ebx", 'a.s:1:5: error: "addl %eax, %ebx" cannot have the prefix lock'],
    ["x86_64", "P0: movntdq %xmm0, (%rsp)", 'a.s:1:5: error: the instruction "movntdq" is not modelled'],
    [
      "x86_64",
      "P0: nop\n.byte 0x0f, 0xae, 0xf0\nret",
      "a.s:2:1: error: control goes on from here into something that is no instruction",
    ],
    ["aarch64", "P0: add w0, x1, w2", 'a.s:1:5: error: expected a register of 32 bits, not "x1"'],
    ["aarch64", "P0: ldar w0", 'a.s:1:5: error: "ldar" lacks an operand'],
    ["aarch64", "P0: .inst 0xd5033bbf", 'a.s:1:5: error: the instruction ".inst" is not modelled'],
    ["riscv64", "P0: mv a0, a1, a2", 'a.s:1:5: error: "mv" cannot take the operand "a2"'],
    ["riscv32", "P0: ld a0, 0(sp)", 'a.s:1:5: error: expected an instruction of RV32, not "ld"'],
    ["armv7", "P0: bx lr\nP0: bx lr", 'a.s:2:1: error: "P0" is already defined, on line 1'],
    [
      "armv7",
      "P0: bx lr\na = b\nb = a",
      "a.s:3:1: error: this symbol is defined by way of itself, or of too many others",
    ],
    ["ppc64", "P0: blr /* open", "a.s:1:9: error: this comment is never closed"],
  ])("is refused with its place on %s: %j", (target, text, message) => {
    expect(refusal(target, text)).toBe(message);
  });

  it("does not matter where it is never reached", () => {
    expect(refusal("x86_64", "P0: ret\nother: cpuid\ncall fork")).toBe("accepted");
  });
});
