import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";
import { fenceline, scratch } from "../support/cli.js";
import { describeWith } from "../support/needs.js";

const { save } = scratch();
const source = save(
  "store-buffering.c",
  `#include <stdatomic.h>
atomic_int x, y;
int P0_r0, P1_r0;
void P0(void) { atomic_store(&x, 1); P0_r0 = atomic_load(&y); }
void P1(void) { atomic_store(&y, 1); P1_r0 = atomic_load(&x); }
`,
);
const reads = (outcomes) => outcomes.map(({ P0_r0, P1_r0 }) => `${P0_r0} ${P1_r0}`).sort();
const sequential = ["0 1", "1 0", "1 1"];
const levels = ["-O0", "-O0 -g", "-O2", "-O2 -g"];
const compiled = (name, compiler, ...flags) => save(name, execFileSync(compiler, [...flags, "-S", "-o", "-", source]));

for (const clang of ["clang-14", "clang-22"]) {
  describeWith([clang], `the IR that ${clang} writes`, () => {
    it.each(levels)("has the C file's outcomes at %s", (level) => {
      const file = compiled("output.ll", clang, ...level.split(" "), "-emit-llvm");
      expect(reads(fenceline(["run", file, "--json"]).last().outcomes)).toEqual(sequential);
    });
  });
}

for (const command of [["aarch64-linux-gnu-gcc"], ["clang-22", "--target=aarch64-linux-gnu", "-ffreestanding"]]) {
  describeWith([command[0]], `the assembly that ${command[0]} writes`, () => {
    it.each(levels)("has the C file's outcomes at %s", (level) => {
      const file = compiled("output.s", ...command, ...level.split(" "));
      const { verdict, target } = fenceline(["check", source, "--target", "aarch64", "--asm", file, "--json"]).last();
      expect([verdict, reads(target)]).toEqual(["preserved", sequential]);
    });
  });
}
