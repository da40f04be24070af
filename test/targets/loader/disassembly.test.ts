import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { exploreExecutable } from "../../../src/semantics/search/exploration.js";
import { describeWith } from "../../support/needs.js";
import { load, refusal, run } from "./machine.js";

const dump = `
a.o:     file format elf64-x86-64

SYMBOL TABLE:
0000000000000000 l    d  .bss\t0000000000000000 .bss
0000000000000004 l     O .bss\t0000000000000004 y
0000000000000000 g     F .text\t0000000000000013 P0
0000000000000000 g     O .bss\t0000000000000004 x

Disassembly of section .text:

0000000000000000 <P0>:
   0:\tc7 05 00 00 00 00 07 \tmovl   $0x7,0x0(%rip)        # a <P0+0xa>
   7:\t00 00 00 
\t\t\t2: R_X86_64_PC32\tx-0x8
   a:\tf0 83 05 00 00 00 00 \tlock addl $0x2,0x0(%rip)        # 12 <P0+0x12>
  11:\t02 
\t\t\td: R_X86_64_PC32\t.bss-0x1
  12:\tc3                   \tret
`;
const threads = ["P0"];

describe("a dump", () => {
  it("reaches variables by name and by their place in a section", () => {
    expect(run("x86_64", dump, ["x", "y"], { threads }).outcomes).toEqual(["7 2"]);
    expect(run("x86_64", dump.replaceAll("\n", "\r\n"), ["x", "y"], { threads }).outcomes).toEqual(["7 2"]);
  });

  it("is refused without its relocations, with the command that prints them", () => {
    const unrelocated = dump.replace(/.*R_X86.*\n/g, "");
    expect(refusal("x86_64", unrelocated, { threads })).toMatch(/^a.s:13:4: .*has no relocations/);
    expect(() => run("x86_64", unrelocated, [], { threads })).toThrow(
      expect.objectContaining({ help: expect.stringContaining("objdump -drt") }),
    );
  });

  it("is refused where it needs constants that it does not show", () => {
    expect(refusal("x86_64", dump.replace(".bss-0x1", ".rodata-0x1"), { threads })).toMatch(
      /does not show the contents of .rodata/,
    );
  });

  it("names the variables whose initial values it lacks", () => {
    expect(
      load("x86_64", dump.replace(".bss\t0000000000000004 x", ".data\t0000000000000004 x"), { threads }).valueless,
    ).toEqual(["x"]);
  });
});

const program = `
int x = 3; static int y; int z[4]; int r; static _Thread_local int own;
static __attribute__((noinline)) int next(int a) { return a + y++; }
__attribute__((noinline)) void store(int i, int v) { z[i] = v; }
void P0(void) {
  __atomic_store_n(&z[3], 9, __ATOMIC_SEQ_CST);
  while (__atomic_fetch_add(&y, 1, __ATOMIC_SEQ_CST) < 3) own++;
  store(y - 3, 5);
  __builtin_memset(z, 1, y);
  *(volatile int *)&z[2] = 0;
  int (*volatile call)(int) = next;
  r = call(x) + own;
}`;

const gnu = (prefix) => `${prefix}objdump --special-syms`;
const toolchains = [
  ["x86_64", "gcc", gnu("")],
  ["x86_64", "gcc -fno-pic", gnu("")],
  ["x86_64", "gcc -fno-pic", `${gnu("")} -Mintel --no-show-raw-insn`],
  ["x86_64", "clang-22 -fno-pic", "llvm-objdump-22"],
  ["x86_64", "clang-22", "llvm-objdump-22 -Mintel"],
  ["i686", "gcc -m32", gnu("")],
  ["i686", "clang-22 -m32 -fno-pic", "llvm-objdump-22"],
  ["i686", "clang-22 -m32", "llvm-objdump-22 -Mintel"],
  ["aarch64", "aarch64-linux-gnu-gcc", gnu("aarch64-linux-gnu-")],
  ["aarch64", "clang-22 --target=aarch64-linux-gnu", "llvm-objdump-22"],
  ["riscv64", "riscv64-linux-gnu-gcc", gnu("riscv64-linux-gnu-")],
  ["riscv64", "clang-22 --target=riscv64-linux-gnu -mno-relax -fno-pic", "llvm-objdump-22"],
  ["riscv64", "clang-22 --target=riscv64-linux-gnu -mno-relax", "llvm-objdump-22"],
  // Without optimisation, GCC keeps addresses in .toc, which a dump does not show.
  ["ppc64le", "powerpc64le-linux-gnu-gcc -O1", gnu("powerpc64le-linux-gnu-")],
  ["ppc64le", "clang-22 --target=powerpc64le-linux-gnu", "llvm-objdump-22"],
  ["armv7", "arm-linux-gnueabihf-gcc", gnu("arm-linux-gnueabihf-")],
  ["armv7", "clang-22 --target=armv7-linux-gnueabihf", "llvm-objdump-22"],
  ["armv7", "clang-22 --target=armv7-linux-gnueabihf -fno-pic -mthumb", "llvm-objdump-22"],
];

const folder = mkdtempSync(join(tmpdir(), "fenceline-"));
afterAll(() => rmSync(folder, { recursive: true }));

function output(command) {
  const [name, ...words] = command.split(" ");
  return execFileSync(name, words, { cwd: folder, stdio: "pipe" }).toString();
}

for (const [target, compiler, dumper] of toolchains) {
  describeWith(
    [compiler, dumper].map((command) => command.split(" ")[0]),
    `${dumper} after ${compiler}`,
    () => {
      it.each(["-O0", "-O2"])("computes what the program says, at %s", (level) => {
        writeFileSync(join(folder, "a.c"), program);
        output(`${compiler.replace(/ |$/, ` ${level} `).trim()} -c a.c`);
        const loaded = load(target, output(`${dumper} -drt a.o`), { threads });
        const { image } = loaded;
        expect(loaded.valueless).toEqual(["x"]);
        image.store(image.symbols.get("x").address, 4, 3n);
        const z = [0, 4, 8, 12].map((offset) => ({ address: image.symbols.get("z").address + offset, size: 4 }));
        const { outcomes, problems } = exploreExecutable({ ...loaded, observed: [image.symbols.get("r"), ...z] });
        expect(problems.map(({ cause }) => cause)).toEqual([]);
        expect([...outcomes.values()].map(({ values }) => values)).toEqual([[10n, 0x01010101n, 5n, 0n, 9n]]);
      });
    },
  );
}
