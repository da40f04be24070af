import { spawnSync } from "node:child_process";
import { devNull } from "node:os";
import { describe, expect, it } from "vitest";
import { lowerProgram } from "../../../src/targets/codegen/lower.js";
import { standardLowering } from "../../../src/targets/codegen/lowering.js";
import { hardwareOf } from "../../../src/targets/hardware.js";
import { targets } from "../../../src/targets/registry.js";
import { describeWith } from "../../support/needs.js";
import { every } from "../../support/sample.js";
import { byAssembly, byTable, generated, hardwareFor, llcText } from "./checks.js";
import { programOf, programsFor } from "./programs.js";

const bigEndian = { triple: "aarch64_be-linux-gnu" };
/** These differ from another target in little but their byte order. */
const twins = ["mips", "mips64el", "armeb", "armv6"];
const subjects = targets.flatMap((target) =>
  target.lowerings.flatMap((lowering, index) =>
    (target.name === "aarch64" && index < 2 ? [{}, bigEndian] : [{}]).map((machine) => ({
      name: `${lowering.name} on ${machine.triple ?? target.name}`,
      lowering,
      hardware: hardwareFor(lowering, machine),
      // The other lowerings differ from the standard one only in their atomics.
      programs: Object.entries(programsFor(target)).filter(([name]) => index === 0 || /atomics/.test(name)),
      stride: index === 0 && !twins.includes(target.name) ? 17 : index < 3 ? 41 : 89,
    })),
  ),
);

describe.each(subjects)("$name", ({ lowering, hardware, programs, stride }) => {
  it("computes what the IR does, for every operation at the edges of its range", () => {
    for (const [offset, [name, { parts }]] of programs.entries()) {
      for (const text of parts.filter((_, i) => parts.length < 20 || i === 0 || (i + offset) % stride === 0)) {
        expect(byTable(programOf(text), hardware, lowering).verdict, `${name}:\n${text}`).toBe("preserved");
      }
    }
  });

  it("preserves generated programs", () => {
    const verdicts = generated(hardware, 7, 12, { mostThreads: 2 }).map(
      (program) => byTable(program, hardware, lowering).verdict,
    );
    expect(new Set(verdicts)).toEqual(new Set(["preserved"]));
  });
});

describeWith(["llvm-mc-22"], "a real assembler", () => {
  // LLVM has no assembler for PTX.
  it.each(
    every(
      3,
      subjects.filter(({ lowering }) => lowering.target !== "nvptx64"),
    ),
  )("accepts what $name gives", ({ lowering, hardware, programs }) => {
    const { triple, cpu, flags, target } = hardware;
    const features = [flags, target.name === "armv7" && "+vfp3"].filter(Boolean).join();
    const command = [`-triple=${triple}`, `-mcpu=${cpu ?? ""}`, `-mattr=${features}`, "-filetype=obj", "-o", devNull];
    for (const [name, { whole }] of programs) {
      const { text } = lowerProgram(programOf(whole), hardware, lowering);
      expect(spawnSync("llvm-mc-22", command, { input: text, encoding: "utf8" }).stderr.slice(0, 400), name).toBe("");
    }
  });
});

describeWith(["llc-22"], "a call to a function that llc compiled", () => {
  const parameters =
    "i8 signext %a, i64 %b, float %c, i16 zeroext %d, double %e, i32 %f, i8 %g, i32 %h, i32 %i, i64 %j, i32 %k, ptr %p";
  const callee = `define i64 @callee(${parameters}) {
  %a1 = sext i8 %a to i64
  %c1 = bitcast float %c to i32
  %c2 = zext i32 %c1 to i64
  %d1 = zext i16 %d to i64
  %e1 = bitcast double %e to i64
  %f1 = sext i32 %f to i64
  %g1 = zext i8 %g to i64
  %k1 = zext i32 %k to i64
  ${["%a1", "%c2", "%d1", "%e1", "%f1", "%g1", "%j", "%k1"].map((value, i) => `%s${i} = add i64 ${i ? `%s${i - 1}` : "%b"}, ${value}`).join("\n")}
  store i32 %i, ptr %p
  ret i64 %s7
}`;
  const caller = `@x = global i32 0
@r = global i64 0
define void @P0() {
  %r = call i64 @callee(i8 signext -3, i64 81985529216486895, float 1.5, i16 zeroext -2, double -2.5, i32 -7, i8 -1, i32 8, i32 9, i64 -10, i32 -11, ptr @x)
  store i64 %r, ptr @r
  ret void
}`;
  const declared = programOf(`${caller}\ndeclare i64 @callee(${parameters})`);
  const machines = [
    ...targets.map(({ name }) => ({ target: name })),
    bigEndian,
    { target: "riscv64", features: "+d" },
    { target: "riscv32", features: "+d" },
    ...["gfx942", "gfx1100", "gfx1200"].map((cpu) => ({ target: "amdgcn", cpu })),
  ];

  it.each(machines)("follows the ABI of %o, with garbage in the bits that it leaves open", (machine) => {
    const hardware = hardwareOf(machine);
    const { text } = lowerProgram(declared, hardware, standardLowering(hardware), { garbage: true });
    expect(byAssembly(programOf(`${caller}\n${callee}`), hardware, text, llcText(callee, hardware)).verdict).toBe(
      "preserved",
    );
  });

  it("shows a callee that trusts those bits", () => {
    const hardware = hardwareOf({ target: "aarch64" });
    const trusting = llcText(callee.replace("i8 %g,", "i8 zeroext %g,"), hardware).replace(
      /and\t(\w+), (\w+), #0xff$/m,
      "mov\t$1, $2",
    );
    const verdictWith = (garbage) =>
      byAssembly(
        programOf(`${caller}\n${callee}`.replace("i8 -1", "i8 1")),
        hardware,
        lowerProgram(
          programOf(`${caller.replace("i8 -1", "i8 1")}\ndeclare i64 @callee(${parameters})`),
          hardware,
          standardLowering(hardware),
          { garbage },
        ).text,
        trusting,
      ).verdict;
    expect([verdictWith(false), verdictWith(true)]).toEqual(["preserved", "violated"]);
  });
});
