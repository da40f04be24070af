import { describe, expect, it } from "vitest";
import { refusal } from "./machine.js";

const frames = {
  aarch64: ["adr x0, x", "ret"],
  armv7: ["ldr r0, =x", "bx lr"],
  ppc64le: ["lis 4, x@ha; addi 4, 4, x@l", "blr"],
  riscv64: ["lla a0, x", "ret"],
  x86_64: ["nop", "ret"],
};
const answerTo = (target, code) =>
  refusal(target, `P0: ${frames[target][0]}\n${code}\n${frames[target][1]}\n.data\n.p2align 4\nx: .zero 32\n`);

describe("an instruction that its manual leaves unpredictable", () => {
  it.each([
    ["aarch64", "ldxr w2, [x0]; stxr w3, w3, [x0]", "its status register is also its data"],
    ["aarch64", "ldxr x2, [x0]; stlxr w0, x2, [x0]", "its status register is also its address"],
    ["aarch64", "ldxp x2, x3, [x0]; stxp w3, x2, x3, [x0]", "its status register is also its data"],
    ["aarch64", "ldxp x2, x2, [x0]", "it loads one register twice"],
    ["aarch64", "ldp x2, x2, [x0]", "it loads one register twice"],
    ["aarch64", "swpp x2, x2, [x0]", "it loads one register twice"],
    ["aarch64", "ldr x0, [x0], #8", "it writes its address back"],
    ["aarch64", "stp x1, x0, [x0, #16]!", "it writes its address back"],
    ["aarch64", "ldxr x2, [x0]; stxr w3, w2, [x0]", "its size is not that of the reservation"],
    ["aarch64", "ldxr x2, [x0]; add x0, x0, 8; stxr w3, x2, [x0]", "its address is not that of the reservation"],
    ["armv7", "ldrex r2, [r0]; strex r2, r2, [r0]", "its status register is also its data"],
    ["armv7", "ldrexd r2, r3, [r0]; strexd r3, r2, r3, [r0]", "its status register is also its data"],
    ["armv7", "ldrex r2, [r0]; strexeq r0, r2, [r0]", "its status register is also its address"],
    ["armv7", "ldrexd r1, r2, [r0]", "its pair is not an even register and the next"],
    ["armv7", ".thumb; ldrexd r2, r2, [r0]", "it loads one register twice"],
    ["armv7", "ldrex pc, [r0]", "it transfers the program counter"],
    ["armv7", "ldr r0, [r0, #4]!", "it writes its address back"],
    ["armv7", "ldm r0!, {r0, r1}", "it writes its address back"],
    ["armv7", "ldrd r2, r3, [r0, r3]", "it loads its index register"],
    ["armv7", "umull r2, r2, r0, r1", "both halves go to one register"],
    ["ppc64le", "lwzu 4, 4(4)", "it updates the register that it loads"],
    ["ppc64le", "stdu 3, 8(0)", "it updates r0"],
    ["ppc64le", "lqarx 4, 0, 4", "it loads a register of its own address"],
    ["ppc64le", "lq 4, 0(4)", "it loads a register of its own address"],
    ["ppc64le", "ldarx 3, 0, 4; stwcx. 3, 0, 4", "its size is not that of the reservation"],
    ["riscv64", "lr.d a1, (a0); sc.w a2, a1, (a0)", "its size is not that of the reservation"],
    ["x86_64", "bswap %ax", "its register has 16 bits"],
  ])("is refused with its line on %s: %s", (target, code, cause) => {
    expect(answerTo(target, code)).toMatch(new RegExp(`^a.s:2:\\d+: error: "\\S+" is unpredictable when ${cause}`));
  });

  it.each([
    ["aarch64", "casp x1, x2, x4, x5, [x0]", "an even register and the next"],
    ["aarch64", "ldxr x1, [x0, #8]", "an address with no offset"],
  ])("is refused, like one with no encoding, on %s: %s", (target, code, wanted) => {
    expect(answerTo(target, code)).toContain(`expected ${wanted}`);
  });

  it.each([
    ["aarch64", "ldxr x2, [x0]; stxr wzr, x2, [x0]; str xzr, [sp, #-16]!; ldr d0, [x0], #8; stp x2, x2, [x0]"],
    ["armv7", "stm r0!, {r0, r1}; ldrd r0, r1, [r0]"],
    ["ppc64le", "stdu 1, -32(1); ldarx 4, 0, 4"],
  ])("is told from its look-alikes on %s", (target, code) => {
    expect(answerTo(target, code)).toBe("accepted");
  });
});
