import { expect, it } from "vitest";
import { checkEachFunction } from "../../../src/explorer/harness/node/functions.js";
import { newSession } from "../../../src/explorer/harness/node/session.js";
import { irProgram } from "../../../src/index.js";
import { scratch } from "../../support/cli.js";
import { describeWith } from "../../support/needs.js";
import { every } from "../../support/sample.js";

const { save } = scratch();
const session = await newSession();

/** With `edit`, llc's output goes through that command of sed. */
function verdictOf(flags, text, edit) {
  const llc = [edit ? save("edited-llc", `#!/bin/sh\nllc-22 "$@" | sed -E '${edit}'`, 0o755) : "llc-22"];
  const [{ result }] = checkEachFunction(irProgram(`; RUN: llc ${flags} < %s\n${text}`), { llc }, session);
  return result.error?.message ?? result.verdict;
}

const update = (operator, type, convention = "", pointer = "ptr", attribute = "") =>
  `define ${convention} ${type} @f(${pointer} ${attribute} %p, i32 %unused, ${type} %v) {
     %old = atomicrmw ${operator} ${pointer} %p, ${type} %v monotonic
     ret ${type} %old
   }`;
const shader = (convention, operator, type) => update(operator, type, convention, "ptr addrspace(1)", "inreg");
const pal = "-mtriple=amdgcn-amd-amdpal -mcpu=gfx1030";

describeWith(["llc-22"], "a compiler's own tests", () => {
  it.each(
    every(2, [
      ["a vector of floats", "-mtriple=aarch64 -mattr=+lse", update("fadd", "<2 x float>"), "s/fadd/fsub/"],
      ["a vector of 128 bits", "-mtriple=x86_64 -mattr=+cx16", update("fsub", "<2 x double>"), "s/subpd/subsd/"],
      [
        "a vector on a GPU",
        "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900",
        update("fadd", "<2 x half>"),
        "s/v_pk_add/v_pk_mul/",
      ],
      ["an fp128 in a vector register", "-mtriple=aarch64", update("fadd", "fp128"), "s/__addtf3/__subtf3/"],
      [
        "an fp128 in two registers",
        "-mtriple=riscv64 -mattr=+a,+zacas",
        update("xchg", "fp128"),
        "s/mv\\t([a-z0-9]+), a3/mv \\1, a2/",
      ],
      ["a pixel shader", pal, shader("amdgpu_ps", "xchg", "float"), "s/atomic_swap/atomic_or/"],
      [
        "a shader with a scalar result",
        pal,
        shader("amdgpu_cs", "add", "i32"),
        "s/v_readfirstlane_b32 s0/v_readfirstlane_b32 s1/",
      ],
      ["the graphics convention", pal, shader("amdgpu_gfx", "xchg", "i32"), "s/atomic_swap/atomic_or/"],
      ["soft floats", "-mtriple=riscv32 -mattr=+a,+f -target-abi=ilp32", update("xchg", "float"), "s/amoswap/amoor/"],
      ["soft floats on Arm", "-mtriple=armv7-linux-gnueabi", update("xchg", "float"), "s/strex(.*)r2,/strex\\1r0,/"],
      ["APX", "-mtriple=x86_64 -mcpu=diamondrapids", update("nand", "i32"), "s/andl/orl/"],
      ["AVX-512's masks", "-mtriple=x86_64 -mcpu=diamondrapids", update("fmax", "half"), "s/vmaxsh/vminsh/"],
      [
        "a constant address",
        "-mtriple=aarch64",
        "define i32 @f() {\n%v = load atomic i32, ptr inttoptr (i64 4096 to ptr) acquire, align 4\nret i32 %v\n}",
        "s/ldar/ldr/",
      ],
      [
        "a call of a declared function",
        "-mtriple=x86_64",
        "declare void @use(i32)\ndefine void @f(ptr %p) {\n%v = load atomic i32, ptr %p acquire, align 4\ncall void @use(i32 %v)\nret void\n}",
        "s/movl\\t\\(/movzbl (/",
      ],
    ]),
  )("may have %s", (_, flags, text, edit) => {
    expect([verdictOf(flags, text), verdictOf(flags, text, edit)]).toEqual(["preserved", "violated"]);
  });

  it("are refused where the way to pass a vector is not known", () => {
    expect(verdictOf("-mtriple=riscv64 -mattr=+a", update("fadd", "<2 x float>"))).toContain("passing <2 x float>");
  });

  it("may have a kernel with a variable in workgroup memory", () => {
    const text = `@x = addrspace(3) global i32 poison, align 4
      define amdgpu_kernel void @f() {
        %old = atomicrmw add ptr addrspace(3) @x, i32 1 monotonic
        ret void
      }`;
    expect(verdictOf("-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900", text)).toBe("preserved");
  });

  it("may name their parameters as a harness names its variables", () => {
    const text = `define i32 @f(ptr %data, ptr %flag) {
        %v = load i32, ptr %data
        store atomic i32 1, ptr %flag release, align 4
        ret i32 %v
      }`;
    expect(verdictOf("-mtriple=aarch64", text)).toBe("preserved");
  });

  it("may count a kernel's resources by an expression", () => {
    const text = `declare void @elsewhere()
      define amdgpu_kernel void @f(ptr addrspace(1) %p, i32 %mode) {
        %old = atomicrmw add ptr addrspace(1) %p, i32 1 monotonic
        %rare = icmp eq i32 %mode, 123456
        br i1 %rare, label %far, label %done
      far:
        call void @elsewhere()
        br label %done
      done:
        ret void
      }`;
    expect(verdictOf("-mtriple=amdgcn-- -mcpu=gfx900", text)).toBe("preserved");
  });
});
