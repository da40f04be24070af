import { describe, expect, it } from "vitest";
import { fenceline, scratch } from "../../support/cli.js";

const { save } = scratch();

function check(op, text, regs, ...flags) {
  const file = save("sequence.s", text.replaceAll("; ", "\n"));
  return fenceline(["check", "--op", op, "--asm", file, "--regs", regs, "--json", ...flags]);
}

const exchange = "1: ldaxr w0, [x17]; stxr w16, w2, [x17]; cbnz w16, 1b";
const roles = "address=x17,value=w2,result=w0";
const compare = "1: lr.w.aqrl a3, (a0); bne a3, a1, 2f; sc.w.rl a4, a2, (a0); bnez a4, 1b; 2:";

describe("check --op", () => {
  it.each([
    ["atomicrmw xchg acquire i32", exchange, `${roles},scratch=w16`],
    ["atomicrmw add seq_cst i64", "lock xaddq %rsi, (%rdi); ret", "address=rdi,value=rsi,result=rsi"],
    [
      "cmpxchg seq_cst i32",
      "lock cmpxchgl %edx, (%rdi); sete %cl",
      "address=rdi,expected=eax,value=edx,result=eax,success=cl",
    ],
    ["cmpxchg seq_cst i64", "lock cmpxchg8b (%esi)", "address=esi,expected=edx:eax,value=ecx:ebx,result=edx:eax"],
    ["cmpxchg seq_cst i32", compare, "address=a0,expected=a1,value=a2,result=a3,scratch=a4", "--target", "riscv64"],
    ["store release i16", "lwsync; sth 4, 0(3)", "address=r3,value=r4", "--target", "ppc64"],
    ["load acquire i64", "ldrexd r2, r3, [r0]; clrex; dmb ish; bx lr", "address=r0,result=r3:r2", "--target", "armv7"],
    ["store release float", "stlr w1, [x0]", "address=x0,value=w1"],
    ["fence seq_cst", "fence rw, rw", "", "--target", "riscv32"],
  ])("accepts a right %s", (op, text, regs, ...flags) => {
    const result = check(op, text, regs, ...flags);
    expect(result.stderr).toBe("");
    expect([result.last().verdict, result.status]).toEqual(["preserved", 0]);
  });

  it.each([
    ["order", "atomicrmw xchg acq_rel i32", exchange, `${roles},scratch=w16`],
    ["width", "atomicrmw xchg acquire i16", exchange, `${roles},scratch=w16`],
    [
      "success flag",
      "cmpxchg seq_cst i32",
      "lock cmpxchgl %edx, (%rdi); setne %cl",
      "address=rdi,expected=eax,value=edx,result=eax,success=cl",
    ],
    ["atomicity", "load monotonic i64", "movl (%esi), %eax; movl 4(%esi), %edx", "address=esi,result=edx:eax"],
  ])("reports a wrong %s", (_, op, text, regs) => {
    expect(check(op, text, regs).status).toBe(1);
  });

  it("reads a file whose lines end in carriage returns", () => {
    const text = `// An exchange.\r${exchange.replaceAll("; ", "\r")}`;
    expect(check("atomicrmw xchg acquire i32", text, `${roles},scratch=w16`).status).toBe(0);
  });

  it.each([
    ["x16", exchange, roles],
    ["x17", `${exchange}; add x17, x17, #4`, `${roles},scratch=w16`],
  ])("reports that %s is clobbered", (register, text, regs) => {
    const [{ problem }] = check("atomicrmw xchg acquire i32", text, regs).last().violations;
    expect(problem.cause).toContain(`clobbers ${register}`);
  });

  it.each([
    ["load acquire", "address=x0,result=w0", "no type"],
    ["load release i32", "address=x0,result=w0", "cannot be release"],
    ["store release i32", "address=x0", "holds the value"],
    ["store release i64", "address=x0,value=w1", "cannot hold the value"],
    ["store release i32", "address=a0,value=a1", "add --target riscv64, riscv32"],
  ])("refuses %s with %s", (op, regs, message) => {
    const { status, stderr, stdout } = check(op, "nop", regs);
    expect([status, stderr + stdout]).toEqual([2, expect.stringContaining(message)]);
  });
});
