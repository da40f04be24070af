/** Runs compiled C on a real or emulated processor, and the same assembly on the modelled one. */
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { exploreExecutable } from "../../../src/semantics/search/exploration.js";
import { formatDiagnostic, InputError } from "../../../src/syntax/diagnostic.js";
import { hardwareOf } from "../../../src/targets/hardware.js";
import { bytesPerFunction, generateC } from "./generated-c.js";

/** For each architecture: an entry point that calls `all`, writes `size` bytes of `out` to stdout, and exits. */
const entryPoints = {
  x86_64: (size) =>
    `call all; mov $1,%eax; mov $1,%edi; lea out(%rip),%rsi; mov $${size},%edx; syscall; mov $60,%eax; xor %edi,%edi; syscall`,
  i686: (size) =>
    `call all; mov $4,%eax; mov $1,%ebx; mov $out,%ecx; mov $${size},%edx; int $0x80; mov $1,%eax; xor %ebx,%ebx; int $0x80`,
  aarch64: (size) => `bl all; mov x0,1; ldr x1,=out; ldr x2,=${size}; mov x8,64; svc 0; mov x0,0; mov x8,93; svc 0`,
  riscv: (size) =>
    `lla gp,__global_pointer$; call all; li a0,1; lla a1,out; li a2,${size}; li a7,64; ecall; li a0,0; li a7,93; ecall`,
  power: (size) =>
    `lis 2,.TOC.@ha; addi 2,2,.TOC.@l; stdu 1,-128(1); bl all; nop; li 3,1; lis 4,out@ha; addi 4,4,out@l; lis 5,${size}@ha; addi 5,5,${size}@l; li 0,4; sc; li 3,0; li 0,1; sc`,
  loongarch: (size) =>
    `bl all; li.d $a0,1; la.local $a1,out; li.d $a2,${size}; li.d $a7,64; syscall 0; li.d $a0,0; li.d $a7,93; syscall 0`,
  o32: (size) =>
    `.option pic0; la $25,all; jalr $25; li $4,1; la $5,out; li $6,${size}; li $2,4004; syscall; li $4,0; li $2,4001; syscall`,
  n64: (size) =>
    `bal here; here: .cpsetup $31,$16,here; dla $25,all; jalr $25; li $4,1; dla $5,out; li $6,${size}; li $2,5001; syscall; li $4,0; li $2,5058; syscall`,
  s390x: (size) =>
    `aghi %r15,-160; brasl %r14,all; lghi %r2,1; larl %r3,out; lgfi %r4,${size}; svc 4; lghi %r2,0; svc 1`,
  ppc32: (size) =>
    `stwu 1,-64(1); bl all; li 3,1; lis 4,out@ha; addi 4,4,out@l; lis 5,${size}@ha; addi 5,5,${size}@l; li 0,4; sc; li 3,0; li 0,1; sc`,
  thumb: (size) => `bl all; movs r0,#1; ldr r1,=out; ldr r2,=${size}; movs r7,#4; svc 0; movs r0,#0; movs r7,#1; svc 0`,
  arm: (size) => `bl all; mov r0,#1; ldr r1,=out; ldr r2,=${size}; mov r7,#4; svc 0; mov r0,#0; mov r7,#1; svc 0`,
};

const preambles = {
  thumb: ".syntax unified; .thumb; .type _start, %function",
  power: ".abiversion 2",
  riscv: ".option norelax",
};
/** What libgcc wants of the C library. Nothing calls these, since no constructor runs and nothing divides by zero. */
const stubs = "raise: __getauxval:";

const architectures = {
  x86_64: { triple: "x86_64-linux-gnu", emulator: "qemu-x86_64", entry: "x86_64", wordBits: 64, atomicBits: 128 },
  i686: { triple: "i686-linux-gnu", emulator: "qemu-i386", entry: "i686", wordBits: 32, atomicBits: 64 },
  aarch64: { triple: "aarch64-linux-gnu", emulator: "qemu-aarch64", entry: "aarch64", wordBits: 64, atomicBits: 128 },
  aarch64_be: {
    triple: "aarch64_be-linux-gnu",
    emulator: "qemu-aarch64_be",
    entry: "aarch64",
    wordBits: 64,
    atomicBits: 128,
  },
  riscv64: { triple: "riscv64-linux-gnu", emulator: "qemu-riscv64", entry: "riscv", wordBits: 64, atomicBits: 64 },
  riscv32: { triple: "riscv32-linux-gnu", emulator: "qemu-riscv32", entry: "riscv", wordBits: 32, atomicBits: 32 },
  // Under Debian 12's qemu a loop round stqcx. never ends.
  ppc64le: { triple: "powerpc64le-linux-gnu", emulator: "qemu-ppc64le", entry: "power", wordBits: 64, atomicBits: 64 },
  ppc64: { triple: "powerpc64-linux-gnu", emulator: "qemu-ppc64", entry: "power", wordBits: 64, atomicBits: 64 },
  loongarch64: {
    triple: "loongarch64-linux-gnu",
    emulator: "qemu-loongarch64",
    entry: "loongarch",
    wordBits: 64,
    atomicBits: 64,
  },
  mips: { triple: "mips-linux-gnu", emulator: "qemu-mips", entry: "o32", wordBits: 32, atomicBits: 32 },
  mipsel: { triple: "mipsel-linux-gnu", emulator: "qemu-mipsel", entry: "o32", wordBits: 32, atomicBits: 32 },
  mips64: { triple: "mips64-linux-gnuabi64", emulator: "qemu-mips64", entry: "n64", wordBits: 64, atomicBits: 64 },
  mips64el: {
    triple: "mips64el-linux-gnuabi64",
    emulator: "qemu-mips64el",
    entry: "n64",
    wordBits: 64,
    atomicBits: 64,
  },
  s390x: { triple: "s390x-linux-gnu", emulator: "qemu-s390x", entry: "s390x", wordBits: 64, atomicBits: 64 },
  ppc32: { triple: "powerpc-linux-gnu", emulator: "qemu-ppc", entry: "ppc32", wordBits: 32, atomicBits: 32 },
  armeb: { triple: "armebv7-linux-gnueabihf", emulator: "qemu-armeb", entry: "arm", wordBits: 32, atomicBits: 64 },
  armv6: { triple: "armv6k-linux-gnueabihf", emulator: "qemu-arm", entry: "arm", wordBits: 32, atomicBits: 64 },
  // Its updates are calls, and Debian has no library of them for this processor.
  armv6m: { triple: "thumbv6m-none-eabi", emulator: "qemu-arm", entry: "thumb", wordBits: 32, atomicBits: 0 },
  armv7: { triple: "armv7-linux-gnueabihf", emulator: "qemu-arm", entry: "arm", wordBits: 32, atomicBits: 64 },
};

function withClang(name, flags) {
  const compiler = `clang-22 --target=${architectures[name].triple} ${flags}`;
  return {
    ...architectures[name],
    compiler,
    linking: "-fuse-ld=lld-22",
    needs: ["clang-22", "ld.lld-22"],
    hasMinMax: true,
  };
}

/** For a machine whose compiled code calls helpers, such as those for division, which GCC's libraries have. */
const withLibrary = (machine, gcc) => ({ ...machine, libraries: gcc, needs: [...machine.needs, gcc] });

const withGcc = (name, compiler) => ({
  ...architectures[name],
  compiler,
  linking: "-latomic -lgcc",
  needs: [compiler.split(" ")[0]],
  atomicBits: Math.min(architectures[name].atomicBits, 64),
});

export const machines = {
  x86_64: withClang("x86_64", "-mcx16"),
  "x86_64 with AVX in Intel syntax": withClang("x86_64", "-march=x86-64-v3 -masm=intel"),
  i686: withClang("i686", "-march=pentium4"),
  aarch64: withClang("aarch64", "-mno-outline-atomics"),
  "big-endian aarch64 with LSE": withClang("aarch64_be", "-march=armv8.4-a"),
  riscv64: withClang("riscv64", "-march=rv64gc -mno-relax"),
  riscv32: withClang("riscv32", "-march=rv32gc_zba_zbb_zbs -mno-relax"),
  ppc64le: withClang("ppc64le", "-mcpu=pwr8"),
  // The linker knows only ELFv2.
  ppc64: withClang("ppc64", "-mcpu=pwr7 -mabi=elfv2"),
  "ppc64le on POWER9": withClang("ppc64le", "-mcpu=pwr9"),
  armv7: withClang("armv7", "-march=armv7ve"),
  "armv7 in Thumb-2": withClang("armv7", "-march=armv7ve -mthumb"),
  // Debian 12's qemu has neither LSX nor version 1.1.
  loongarch64: withClang("loongarch64", "-mno-lsx"),
  mipsel: withClang("mipsel", "-march=mips32r2"),
  "mips release 6": { ...withClang("mips", "-march=mips32r6"), cpu: "mips32r6" },
  mips64: withClang("mips64", "-march=mips64r2"),
  "mips64el release 6": { ...withClang("mips64el", "-march=mips64r6"), cpu: "mips64r6" },
  "mipsel through GCC": withGcc("mipsel", "mipsel-linux-gnu-gcc"),
  "mips64 through GCC": withGcc("mips64", "mips64-linux-gnuabi64-gcc"),
  s390x: withLibrary(withClang("s390x", "-march=z10"), "s390x-linux-gnu-gcc"),
  "s390x on the zEC12": withLibrary(withClang("s390x", "-march=zEC12"), "s390x-linux-gnu-gcc"),
  "s390x on the z15": withClang("s390x", "-march=z15"),
  "s390x through GCC": withGcc("s390x", "s390x-linux-gnu-gcc"),
  ppc32: withLibrary(withClang("ppc32", ""), "powerpc-linux-gnu-gcc"),
  "ppc32 through GCC": withGcc("ppc32", "powerpc-linux-gnu-gcc"),
  armeb: withClang("armeb", "-march=armv7ve"),
  armv6: withLibrary(withClang("armv6", ""), "arm-linux-gnueabihf-gcc"),
  armv6m: withLibrary(withClang("armv6m", ""), "arm-linux-gnueabihf-gcc"),
  "x86_64 through GCC": withGcc("x86_64", "gcc"),
  "aarch64 through GCC": withGcc("aarch64", "aarch64-linux-gnu-gcc"),
  "riscv64 through GCC": withGcc("riscv64", "riscv64-linux-gnu-gcc"),
  "ppc64le through GCC": withGcc("ppc64le", "powerpc64le-linux-gnu-gcc"),
  "armv7 through GCC": withGcc("armv7", "arm-linux-gnueabihf-gcc"),
};

function output(command, words, input) {
  const [program, ...flags] = command.split(" ");
  return execFileSync(program, [...flags, ...words], { input, stdio: "pipe", maxBuffer: 1 << 28, timeout: 20_000 });
}

function reallyRun({ compiler, linking, libraries, emulator, entry }, assembly, size) {
  const folder = mkdtempSync(join(tmpdir(), "fenceline-"));
  try {
    const [program, start, executable] = ["program.s", "start.s", "program"].map((name) => join(folder, name));
    writeFileSync(program, assembly);
    writeFileSync(
      start,
      `${preambles[entry] ?? ""}\n.globl _start, __start, raise, __getauxval\n_start: __start: ${entryPoints[entry](size)}\n${stubs}\n`,
    );
    output(compiler.replace(" -masm=intel", ""), [
      "-w",
      "-nostdlib",
      "-static",
      program,
      start,
      ...linking.split(" "),
      ...(libraries
        ? ["libatomic.a", "libgcc.a"].map((name) => `${output(libraries, [`-print-file-name=${name}`])}`.trim())
        : []),
      "-o",
      executable,
    ]);
    return output(emulator, [executable]);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function modelledBytes(hardware, source, index) {
  const loaded = hardware.target.load({
    sources: [source],
    hardware,
    threads: [`f${index}`],
    placement: [],
    externals: [],
  });
  const start = loaded.image.symbols.get("out").address + index * bytesPerFunction;
  const observed = [0, 8, 16, 24].map((offset) => ({ address: start + offset, size: 8 }));
  const { outcomes, problems, cut } = exploreExecutable({ ...loaded, observed });
  const hex = (word) => {
    const bytes = Buffer.from(word.toString(16).padStart(16, "0"), "hex");
    return (hardware.layout.bigEndian ? bytes : bytes.reverse()).toString("hex");
  };
  return [
    ...[...outcomes.values()].map(({ values }) => values.map(hex).join("")),
    ...problems.map(({ cause }) => cause),
    ...(cut ? [cut] : []),
  ].join(" or ");
}

/** The generated functions that end differently on the two processors.  */
export function disagreements(machine, { level, count, seed }) {
  const { text, functions } = generateC(machine, count, seed);
  const flags = [level, "-w", "-ffp-contract=off", "-fno-strict-aliasing", "-S", "-xc", "-", "-o", "-"];
  const assembly = output(machine.compiler, flags, text).toString();
  const real = reallyRun(machine, assembly, count * bytesPerFunction);
  const hardware = hardwareOf({ triple: machine.triple, cpu: machine.cpu });
  const source = { file: "program.s", text: assembly };
  return functions.flatMap((code, i) => {
    const expected = real.subarray(i * bytesPerFunction, (i + 1) * bytesPerFunction).toString("hex");
    try {
      const modelled = modelledBytes(hardware, source, i);
      return modelled === expected ? [] : [{ code, expected, modelled }];
    } catch (error) {
      if (error instanceof InputError) return [{ code, expected, modelled: formatDiagnostic(error) }];
      throw error;
    }
  });
}
