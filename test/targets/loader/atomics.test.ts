import { describe, expect, it } from "vitest";
import { run } from "./machine.js";

const data = ".data\n.p2align 4\nx: .zero 16\ny: .zero 16\na: .zero 16\nb: .zero 16\n";

/** Threads in which registers already hold the addresses of x, y, a and b, and the number 1. */
const preludes = {
  x86_64: ["mov $1, %ecx", "ret"],
  i686: ["mov $1, %ecx", "ret"],
  aarch64: ["adr x10, x; adr x11, y; adr x12, a; adr x13, b; mov x1, #1", "ret"],
  riscv64: ["lla s2, x; lla s3, y; lla s4, a; lla s5, b; li a1, 1", "ret"],
  ppc64le: ["lis 20, x@ha; addi 20, 20, x@l; addi 21, 20, 16; addi 22, 20, 32; addi 23, 20, 48; li 9, 1", "blr"],
  armv7: ["ldr r4, =x; ldr r5, =y; ldr r6, =a; ldr r7, =b; mov r1, #1", "bx lr"],
};

function explore(machine, threads, observed = ["a", "b"]) {
  const [first, last] = preludes[machine.target ?? machine];
  const code = threads.map((body, i) => `P${i}: ${first}\n${body}\n${last}\n`).join("");
  return run(machine, `${machine.directive ?? ""}\n${code}${data}`, observed);
}

const outcomes = (...given) => explore(...given).outcomes;
const halves = (low, high) => `${(BigInt(high) << 64n) | BigInt(low)}`;

/** Whether two threads that each store, run `between` and load the other's location can both read zero. */
function buffersStores(machine, thread) {
  const names = {
    aarch64: ["x10", "x11", "x12", "x13"],
    riscv64: ["s2", "s3", "s4", "s5"],
    ppc64le: [20, 21, 22, 23],
    armv7: ["r4", "r5", "r6", "r7"],
  };
  const [x, y, a, b] = names[machine.target ?? machine] ?? ["x", "y", "a", "b"];
  return outcomes(machine, [thread(x, y, a), thread(y, x, b)]).includes("0 0");
}

describe("x86", () => {
  it.each([
    ["nop", true],
    ["sfence", true],
    ["lfence", true],
    ["mfence", false],
    ["lock orl $0, -8(%rsp)", false],
    ["lock; cmpxchgl %ecx, -8(%rsp)", false],
  ])("lets a load pass a store with %s between: %s", (between, passes) => {
    expect(
      buffersStores(
        "x86_64",
        (mine, other, out) => `movl %ecx, ${mine}; ${between}; movl ${other}, %eax; movl %eax, ${out}`,
      ),
    ).toBe(passes);
  });

  it("loses an update only without lock", () => {
    expect(outcomes("x86_64", ["incl x", "incl x"], ["x"])).toEqual(["1", "2"]);
    expect(outcomes("x86_64", ["lock incl x", "lock\nincl x"], ["x"])).toEqual(["2"]);
  });

  it("keeps the upper half of rax when a 32-bit cmpxchg succeeds, and clears it when one fails", () => {
    const thread = (low) => [`movabs $0x50000000${low}, %rax; lock cmpxchgl %ecx, x; movq %rax, a`];
    expect(outcomes("x86_64", thread(0), ["a", "x"])).toEqual([`${0x500000000} 1`]);
    expect(outcomes("x86_64", thread(3), ["a", "x"])).toEqual(["0 0"]);
  });

  it("moves 16 bytes at once only with AVX and an aligned form", () => {
    const copies = (machine, move) =>
      outcomes(machine, [`pcmpeqd %xmm0, %xmm0; ${move} %xmm0, x`, `${move} x, %xmm0; ${move} %xmm0, a`], ["a"]).length;
    expect(copies("x86_64", "movaps")).toBe(4);
    expect(copies({ target: "x86_64", cpu: "haswell" }, "movaps")).toBe(2);
    expect(copies("x86_64", "vmovdqa")).toBe(2);
    expect(copies("x86_64", "vmovdqu")).toBe(4);
  });

  it("moves 8 bytes at once through the x87 stack on i686, bit for bit", () => {
    const writer = "pushl $0x7ff00001; pushl $1; fildll (%esp); fistpll x; addl $8, %esp";
    expect(outcomes("i686", [writer, "movq x, %xmm0; movq %xmm0, a"], ["a"])).toEqual(["0", `${0x7ff0000100000001n}`]);
  });

  it("traps on a misaligned cmpxchg16b", () => {
    expect(explore("x86_64", ["lock cmpxchg16b x+8"]).problems).toEqual(["trap: a misaligned access of 16 bytes"]);
  });
});

describe("AArch64", () => {
  it.each([
    ["ldar w0,", false],
    ["ldapr w0,", true],
    ["ldapur w0,", true],
  ])("lets %s pass stlr: %s", (loads, passes) => {
    expect(
      buffersStores("aarch64", (mine, other, out) => `stlr w1, [${mine}]; ${loads} [${other}]; str w0, [${out}]`),
    ).toBe(passes);
  });

  it.each([
    ["dmb ish", false],
    ["dmb #11", false],
    ["dmb ishst", true],
    ["dsb st", false],
    ["dmb nsh", true],
  ])("lets a load pass a store with %s between: %s", (between, passes) => {
    expect(
      buffersStores(
        "aarch64",
        (mine, other, out) => `str w1, [${mine}]; ${between}; ldr w0, [${other}]; str w0, [${out}]`,
      ),
    ).toBe(passes);
  });

  it("does not acquire into the zero register", () => {
    const reader = (result) => `mov w2, #2; swpa w2, ${result}, [x11]; ldr w0, [x10]; str w0, [x12]`;
    const sees = (result) =>
      outcomes("aarch64", ["str w1, [x10]; stlr w1, [x11]", reader(result)], ["y", "a"]).includes("2 0");
    expect([sees("w3"), sees("wzr")]).toEqual([false, true]);
  });

  it.each([
    [{}, "stp", "ldp", 4],
    [{ features: "+lse2" }, "stp", "ldp", 2],
    [{ cpu: "neoverse-v1" }, "stp", "ldp", 2],
    [{ directive: ".arch armv8.4-a" }, "stp", "ldp", 2],
    [{ features: "+rcpc3" }, "stilp", "ldiapp", 2],
    [{ features: "+lse2" }, "stp", "ldxp", 4],
  ])("on %j, %s and %s give %i values", (machine, stores, loads, count) => {
    const threads = [`${stores} x1, x1, [x10]`, `${loads} x2, x3, [x10]; stp x2, x3, [x12]`];
    expect(outcomes({ target: "aarch64", ...machine }, threads, ["a"])).toHaveLength(count);
  });

  it("has the atomics of LSE128 and LSFE", () => {
    const wide =
      "mov x2, #6; mov x3, #12; swpp x2, x3, [x10]; mov x2, #2; mov x3, #4; ldclrpal x2, x3, [x10]; stp x2, x3, [x12]";
    expect(outcomes("aarch64", [wide], ["x", "a"])).toEqual([`${halves(4, 8)} ${halves(6, 12)}`]);
    expect(
      outcomes("aarch64", ["fmov s0, #1.5; stfadd s0, [x10]", "fmov s0, #0.5; ldfaddal s0, s1, [x10]"], ["x"]),
    ).toEqual([`${0x40000000}`]);
  });

  it("runs both bodies of an outline atomic", () => {
    const thread = (mine, other, out) =>
      `mov x19, x30; mov w0, #1; mov x1, ${mine}; bl __aarch64_swp4_ORDER; ldr w0, [${other}]; str w0, [${out}]; mov x30, x19`;
    const passes = (machine, order) => buffersStores(machine, (...names) => thread(...names).replace("ORDER", order));
    // swpal is a full barrier, and a loop of ldaxr and stlxr is not.
    expect(passes({ target: "aarch64", features: "+lse" }, "acq_rel")).toBe(false);
    expect(passes("aarch64", "acq_rel")).toBe(true);
  });

  it("traps on a misaligned exclusive", () => {
    expect(explore("aarch64", ["add x0, x10, #2; ldxr w0, [x0]"]).problems).toEqual([
      "trap: a misaligned access of 4 bytes",
    ]);
  });
});

describe("RISC-V", () => {
  it.each([
    ["sw a1, (M); fence.tso; lw a0, (O)", true],
    ["sw a1, (M); fence rw, rw; lw a0, (O)", false],
    ["sw.rl a1, (M); lw.aq a0, (O)", false],
    ["amoswap.b.aqrl zero, a1, (M); lb a0, (O)", false],
    ["sw a1, (M); li a0, 7; amocas.w.aqrl a0, a1, (O)", true],
  ])("buffers the store in %s: %s", (code, passes) => {
    expect(
      buffersStores("riscv64", (mine, other, out) => `${code.replace("M", mine).replace("O", other)}; sw a0, (${out})`),
    ).toBe(passes);
  });

  it("is Ztso where the file says so", () => {
    const threads = ["sw a1, (s2); sw a1, (s3)", "lw a2, (s3); lw a3, (s2); sw a2, (s4); sw a3, (s5)"];
    expect(outcomes("riscv64", threads)).toContain("1 0");
    expect(outcomes({ target: "riscv64", directive: '.attribute 5, "rv64i2p1_a2p1_ztso1p0"' }, threads)).not.toContain(
      "1 0",
    );
  });

  it("swaps a pair of registers with amocas.q", () => {
    expect(outcomes("riscv64", ["li a2, 0; li a3, 0; li a4, 5; li a5, 6; amocas.q a2, a4, (s2)"], ["x"])).toEqual([
      halves(5, 6),
    ]);
  });
});

describe("POWER", () => {
  it.each([
    ["lwsync", true],
    ["sync 1", true],
    ["sync", false],
    ["hwsync", false],
  ])("lets a load pass a store with %s between: %s", (between, passes) => {
    expect(
      buffersStores(
        "ppc64le",
        (mine, other, out) => `stw 9, 0(${mine}); ${between}; lwz 3, 0(${other}); stw 3, 0(${out})`,
      ),
    ).toBe(passes);
  });

  it("has the more significant half of a quadword in the even register", () => {
    const add = "1: lqarx 4, 0, 20; addi 4, 4, 2; addi 5, 5, 1; stqcx. 4, 0, 20; bne- 1b";
    expect(outcomes("ppc64le", [add, add], ["x"])).toEqual([halves(2, 4)]);
  });

  it("acquires by a branch on stwcx. and isync", () => {
    const reader = (barrier) =>
      `1: lwarx 3, 0, 21; stwcx. 22, 0, 21; bne 1b; ${barrier}; lwz 4, 0(20); stw 3, 0(22); stw 4, 0(23)`;
    const isStale = (barrier) =>
      outcomes("ppc64le", ["stw 9, 0(20); lwsync; stw 9, 0(21)", reader(barrier)]).includes("1 0");
    expect([isStale("isync"), isStale("nop")]).toEqual([false, true]);
  });
});

describe("ARMv7", () => {
  it.each([
    ["str r1, [M]; dmb ishst; ldr r0, [O]", true],
    ["str r1, [M]; dmb ish; ldr r0, [O]", false],
    ["stl r1, [M]; lda r0, [O]", false],
  ])("buffers the store in %s: %s", (code, passes) => {
    expect(
      buffersStores("armv7", (mine, other, out) => `${code.replace("M", mine).replace("O", other)}; str r0, [${out}]`),
    ).toBe(passes);
  });

  it("tears ldrd unless the processor has LPAE", () => {
    const threads = ["mov r0, r1; strd r0, r1, [r4]", "ldrd r2, r3, [r4]; strd r2, r3, [r6]"];
    expect(outcomes("armv7", threads, ["a"])).toHaveLength(4);
    expect(outcomes({ target: "armv7", cpu: "cortex-a15" }, threads, ["a"])).toHaveLength(2);
  });

  it("passes a dependency through a conditional move", () => {
    const thread = (from, to, out) =>
      `ldr r0, [${from}]; mov r2, #1; cmp r0, #7; it eq; moveq r2, #2; str r2, [${to}]; str r0, [${out}]`;
    expect(outcomes("armv7", [thread("r4", "r5", "r6"), thread("r5", "r4", "r7")])).not.toContain("1 1");
  });
});

describe("a call to the library", () => {
  it("leaves garbage in the registers that a callee may change, and keeps the others", () => {
    const code =
      "push %rbx; mov $5, %ebx; mov $5, %r8d; lea x, %rdi; mov $2, %esi; mov $5, %edx; call __atomic_fetch_add_4; mov %rbx, a; mov %r8, b; pop %rbx";
    const [x, kept, lost] = outcomes("x86_64", [code], ["x", "a", "b"])[0].split(" ");
    expect([x, kept]).toEqual(["2", "5"]);
    expect(lost).not.toBe("5");
  });

  it("may be a tail call, with its arguments on the stack", () => {
    const code = "push $5; push $1; push $2; push $x; call wrapper; add $16, %esp; ret\nwrapper: jmp __atomic_store_8";
    expect(outcomes("i686", [code], ["x"])).toEqual([`${0x100000002}`]);
  });

  it("gives quotient and remainder from the Arm ABI's divisions", () => {
    const code =
      "push {lr}; mov r0, #17; mov r1, #0; mov r2, #5; mov r3, #0; bl __aeabi_uldivmod; str r0, [r6]; str r2, [r7]; pop {lr}";
    expect(outcomes("armv7", [code])).toEqual(["3 2"]);
  });
});

describe("a loop", () => {
  it.each([
    ["x86_64", "movl %ecx, x", "1: pause; cmpl $0, x; je 1b"],
    ["aarch64", "str w1, [x10]", "ldr w0, [x10]; cbz w0, .-4"],
    [
      "aarch64",
      "str w1, [x10]",
      "adr x2, 1f; adr x3, 2f; 1: ldr w0, [x10]; cmp w0, #0; csel x4, x2, x3, eq; br x4; 2:",
    ],
    ["riscv64", "sw a1, (s2)", "j 2f; 1: pause; 2: lw a0, (s2); beqz a0, 1b"],
    ["armv7", "str r1, [r4]", "spin: ldr r0, [r4]; cmp r0, #0; beq spin"],
  ])("that waits needs no bound on %s", (target, writer, spinner) => {
    expect(explore(target, [writer, spinner], ["x"])).toEqual({ outcomes: ["1"], problems: [], cut: undefined });
  });
});
