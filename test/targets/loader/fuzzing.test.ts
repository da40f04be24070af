import fc from "fast-check";
import { expect, it } from "vitest";
import { exploreExecutable } from "../../../src/semantics/search/exploration.js";
import { InputError } from "../../../src/syntax/diagnostic.js";
import { defaultLimits } from "../../../src/syntax/limits.js";
import { load } from "./machine.js";

const numRuns = Number(process.env.FENCELINE_FUZZ_RUNS ?? 500);
const limits = { ...defaultLimits, states: 2000, events: 24, unroll: 2 };

const x86 = {
  mnemonics:
    "mov movl movq movzbl movsx movslq lea add sbbq xor cmp neg shl shld sar rol imul mul div bt btsl bsf bswap xchg xadd cmpxchg cmpxchg8b cmpxchg16b lock rep movsb stos push pop call jne sete cmovl ret cltq movaps vmovdqu movd movss movhps addsd vaddps cmpltss ucomisd cvtsi2sd cvttss2si cvtdq2pd pxor paddd psrlq psrldq punpcklbw shufps pshufd pextrw pinsrq pmovzxbq vpbroadcastb blendvps ptest vcvtps2ph andn mulx rorx fld fildll fistp fstps fstpt faddp fsub fxch fucomi",
  operands:
    "%eax %rax %al %ah %cx %r8d %xmm0 %ymm1 %st(1) $1 $x (%esp) x x(%rip) 4(%esp,%ecx,2) %fs:0 *%eax 1f eax cl xmm1 ymm0 [x] 3 st(0)"
      .split(" ")
      .concat("byte ptr [esp]", "qword ptr [x]"),
};
const riscv = {
  mnemonics:
    "lw ld lbu sw sd lw.aq lr.w sc.d amoadd.b amocas.d amocas.q fence add addiw slli sll.uw mulh divw pack rev8 sext.w zext.w clzw li lla lui auipc beq bnez jal jalr jr call flw fsd fadd.s fmv.x.d fmv.w.x fcvt.l.d fcvt.s.lu feq.h",
  operands: "a0 a1 zero sp ra fa0 f3 1 -2048 x (sp) 4(sp) %lo(x)(a0) %hi(x) rw rtz 1f".split(" "),
};
const vocabularies = {
  x86_64: x86,
  i686: x86,
  aarch64: {
    mnemonics:
      "ldr ldrsb ldrsw str strh ldp ldpsw stp ldar stlr ldxr stxr ldxp stlxp ldaddal swpb swpp cas casp ldfadd stfmax ld1 st1 ld1r mov movk mvn add subs cmp adc lsl ror rev16 rev32 rev64 sxtw uxtb madd smull ubfx bfi sbfm bfc extr csel cset ccmp b b.eq cbz tbnz ret dmb adrp fmov fadd fneg fcmp fcvt scvtf fcvtzs movi dup umov and bsl cnt addv ext shl shll cmeq",
    operands:
      "w0 x1 x2 xzr sp b0 h1 s0 d1 q2 v0.16b v1.2s v0.d[1] {v0.2d} #1 #40 #1.5 [sp] [sp,#-16]! [sp,w1,sxtw] eq ish x :lo12:x 1f sxtb"
        .split(" ")
        .concat("lsl #3"),
  },
  riscv64: riscv,
  riscv32: riscv,
  ppc64: {
    mnemonics:
      "lwz lha ldu ldx stw stq lq lwarx stdcx. lhbrx sync add addi addis li andi. subfic addze mulhw rlwinm rlwimi rldicl rldimi sldi extrwi insrdi srawi cmpw cmpli isel b bne bc bdnz blr mtlr mfocrf mtcrf crxor setb tdnei lfs stfd lxvd2x stvx fadds fcmpu xxpermdi xxspltw vsldoi vspltisb vexts mtvsrd mfvsrwz",
    operands: "0 1 3 4 31 64 -1 r5 cr7 f1 v2 8(1) x@l(3) x@toc@ha 4*cr1+eq 1f".split(" "),
  },
  armv7: {
    mnemonics:
      "ldr ldrd ldrsb strd strne ldrex strexd lda push pop ldm stmdb mov movs movt moveq add adcs rsb and lsls rrx cmp mul umull mla sxtab ubfx bfi usat pkhbt b bne bl bx cbz tbb it dmb mrc vldr vpush vld1.32 vst1.8 vmov vmov.f64 vmov.i64 vmov.32 vdup.8 vadd.f64 vadd.i64 vorr vcmp.f32 vcvt.f64.s32 vcvt.s32.u32",
    operands:
      "r0 r1 sp sp! lr pc s1 d0 d1[1] q1 #1 #33 #1.5 [sp] [sp,#-4]! [sp,-r1] [pc,r0] {r0-r2} {d0,d1} {d0[1]} {s0,q1} x =x rrx ish 1f"
        .split(" ")
        .concat("lsl #2"),
  },
};

/** Bad input must end as an error with a place, and any other input as a result. */
function survives(target, text) {
  try {
    exploreExecutable({ ...load(target, text, { threads: ["P0"] }), observed: [] }, { limits });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    expect(error.span?.line, error.message).toBeGreaterThan(0);
  }
}

for (const [target, { mnemonics, operands }] of Object.entries(vocabularies)) {
  it(`survives instructions with any operands on ${target}`, () => {
    const line = fc.tuple(
      fc.constantFrom(...mnemonics.split(" ")),
      fc.array(fc.constantFrom(...operands), { maxLength: 5 }),
      fc.nat(3),
    );
    const property = fc.property(line, ([mnemonic, chosen, repeats]) => {
      const all = repeats === 0 ? chosen.map(() => chosen[0]) : chosen;
      survives(target, `P0: ${mnemonic} ${all.join(", ")}\n1:\n.data\nx: .zero 32`);
    });
    fc.assert(property, { seed: 1, numRuns });
  });
}

const samples = {
  assembly:
    '.section .rodata,"a",@progbits\n.p2align 3\n.LC0: .quad x+4, 1f-.\n.asciz "a\\n"\n.text\n.globl P0\n.type P0,@function\nP0: movq x@GOTPCREL(%rip), %rax # c\n1: lock; addl $1, (%rax) /* d */\nret\n.size P0, .-P0\n.comm x,8,8\ny = x+4\n.section .tbss\nt: .zero 4\n',
  dump: "SYMBOL TABLE:\n00000000 g     F .text\t0000000b P0\n00000000 g     O .bss\t00000004 x\nDisassembly of section .text:\n00000000 <P0>:\n 0:\tff 05 00 00 00 00 \tincl 0x0(%rip) # 6 <P0+0x6>\n\t2: R_X86_64_PC32\tx-0x4\n 6:\t74 00 \tje 8 <P0+0x8>\n 8:\tc3 \tret\n",
};

it.each(Object.keys(samples))("survives damage to a file of %s", (kind) => {
  const sample = samples[kind];
  const piece = fc.oneof(
    fc.constantFrom(..."\"'\\(),:;@#%.-*/<\n\0 9".split(""), "99999999999", "/*", ""),
    fc.string({ unit: "binary", maxLength: 3 }),
  );
  const edits = fc.array(fc.tuple(fc.nat(sample.length), fc.nat(6), piece), { minLength: 1, maxLength: 3 });
  const property = fc.property(fc.noBias(edits), (chosen) => {
    survives(
      "x86_64",
      chosen.reduce((text, [at, length, inserted]) => text.slice(0, at) + inserted + text.slice(at + length), sample),
    );
  });
  fc.assert(property, { seed: 1, numRuns });
});
