import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";
import { describeWith } from "../../support/needs.js";
import { run } from "./machine.js";

/** Each line of P0 needs something else of the loader, and stores its own part of the result. */
const program = `
struct pair { long a[2]; }; struct mixed { int a[7]; char c; }; struct big { int a[40]; };
struct pair p1, p2 = {{1, 2}}; struct mixed m1, m2 = {{1, 2, 3, 4, 5, 6, 7}, 8}; struct big b1, b2 = {{[39] = 9}};
_Thread_local int shared_own = 3; static _Thread_local long own = 4;
volatile int two = 2; volatile long long wide = 1ll << 40; volatile float half = 0.5f; static int table[8];
int copied, cleared, local, stacked, switched, called, divided, floated, summed;
#define APART __attribute__((noinline))
APART int pick(const int *p) { return p[two]; }
APART void copy(void) { p1 = p2; m1 = m2; b1 = b2; }
APART void clear(void) { p2 = (struct pair){0}; m2 = (struct mixed){0}; }
APART int choose(int k) {
  switch (k) { case 0: return two; case 1: table[1] = 5; break; case 2: return two * 21; case 3: return pick(table);
    case 4: table[0] ^= 3; break; case 5: return two << 3; case 6: table[3] -= two; }
  return 0;
}
APART void fill(int *p, int n) { for (int i = 0; i < 8; i++) p[i] = i + n; }
int (*volatile pointer)(const int *) = pick;
void P0(void) {
  copy(); copied = p1.a[1] + m1.a[6] + m1.c + b1.a[39];
  clear(); cleared = 1 + p2.a[1] + m2.a[3] + m2.c;
  own += two; local = shared_own++ + own; local += shared_own;
  int array[16] = {1, 2, 3}; stacked = pick(array);
  switched = choose(two) + choose(two + 3);
  called = pointer(array + 13) + pointer(array);
  divided = 45 / two + 45u % two + (int)(wide / two >> 36) + (int)(wide % (two + 5));
  floated = (int)(half * 9 + (double)wide / 1e11) + (half < two);
  fill(table, two); int sum = 0; for (int i = 0; i < 8; i++) sum += table[i]; summed = sum;
}`;
const expected = {
  copied: 26,
  cleared: 1,
  local: 13,
  stacked: 3,
  switched: 58,
  called: 3,
  divided: 33,
  floated: 16,
  summed: 44,
};

const clang = (triple, flags = "") => `clang-22 --target=${triple} ${flags}`.trim();
const compilers = [
  ["x86_64", "gcc", "-fcf-protection"],
  ["x86_64", "gcc -masm=intel", "-fcf-protection"],
  ["x86_64", clang("x86_64-linux-gnu"), "-fcf-protection"],
  ["i686", "gcc -m32", "-fcf-protection"],
  ["i686", clang("i686-linux-gnu"), "-fcf-protection"],
  ["aarch64", "aarch64-linux-gnu-gcc", "-mbranch-protection=standard"],
  ["aarch64", clang("aarch64-linux-gnu"), "-mbranch-protection=standard"],
  ["riscv64", "riscv64-linux-gnu-gcc"],
  ["riscv64", clang("riscv64-linux-gnu")],
  ["riscv32", clang("riscv32-linux-gnu", "-march=rv32ima -mabi=ilp32")],
  ["ppc64le", "powerpc64le-linux-gnu-gcc"],
  ["ppc64le", clang("powerpc64le-linux-gnu")],
  ["ppc64", clang("powerpc64-linux-gnu", "-mcpu=pwr7 -mabi=elfv1")],
  ["armv7", "arm-linux-gnueabihf-gcc"],
  ["armv7", "arm-linux-gnueabihf-gcc -marm"],
  ["armv7", clang("armv7-linux-gnueabihf")],
  ["armv7", clang("armv7-linux-gnueabihf", "-mthumb")],
];

for (const [target, compiler, hardening = "-g"] of compilers) {
  describeWith([compiler.split(" ")[0]], compiler, () => {
    it.each(["-O0 -g", "-O2", "-Os -fno-pic", `-O2 -fPIC -fno-plt -fstack-protector-all ${hardening}`])(
      "gives code that computes what the C says, with %s",
      (flags) => {
        const [command, ...words] = `${compiler} ${flags} -w -S -xc - -o -`.split(" ");
        const assembly = execFileSync(command, words, { input: program, stdio: "pipe" }).toString();
        expect(run(target, assembly, Object.keys(expected), { threads: ["P0"] })).toEqual({
          outcomes: [Object.values(expected).join(" ")],
          problems: [],
          cut: undefined,
        });
      },
    );
  });
}
