import { expect, it } from "vitest";
import { checkLowering, irProgram } from "../../../src/index.js";

/** What rax holds after these instructions, which start with 7 in rcx and all ones in rax. QEMU has no APX to ask. */
function resultOf(code) {
  const program = irProgram("@x = global i64 0\ndefine void @P0() {\nret void\n}");
  const text = `movq $-1, %rax; movq $7, %rcx; ${code}; movq %rax, x(%rip); ret`.replaceAll("; ", "\n");
  return checkLowering(program, { target: "x86_64", asm: `.text\nP0:\n${text}\n.data\nx: .quad 0\n` }).target[0].x;
}

it.each([
  ["subl $2, %ecx, %eax", 5],
  ["subb $8, %cl, %al", 255],
  ["shll $2, %ecx, %eax", 28],
  ["shlb %dl, %al; shlb $1, %cl, %al", 14],
  ["negq %rcx, %r31; movq %r31, %rax", -7],
  ["xorl %ecx, %ecx, %eax; addq %rcx, %rax", 7],
  ["cmpl $7, %ecx; {nf} addl $1, %ecx; setzue %al", 1],
  ["movl $3, %edx; cmpl $7, %ecx; cmovel %edx, %ecx, %eax", 3],
  ["movl $3, %edx; cmpl $7, %ecx; cmovnel %edx, %ecx, %eax", 7],
  ["cmpl $7, %ecx; ccmpel {dfv=zf} $8, %ecx; setzue %al", 0],
  ["cmpl $6, %ecx; ccmpel {dfv=zf} $8, %ecx; setzue %al", 1],
  ["pushp %rcx; pushp %rax; pop2p %rax, %rdx", 7],
])("%s gives %i", (code, result) => {
  expect(resultOf(code)).toBe(String(result));
});
