import { describe, expect, it } from "vitest";
import { formatDiagnostic } from "../../../src/syntax/diagnostic.js";
import { lowerProgram } from "../../../src/targets/codegen/lower.js";
import { extend, findLowering, standardLowering } from "../../../src/targets/codegen/lowering.js";
import { defineLowering, readLowering } from "../../../src/targets/codegen/user-lowering.js";
import { weakenings } from "../../../src/targets/codegen/weakenings.js";
import { hardwareOf } from "../../../src/targets/hardware.js";
import { findTarget, targets } from "../../../src/targets/registry.js";
import { describeWith } from "../../support/needs.js";
import { byTable, hardwareFor, referencePrograms } from "./checks.js";
import { programOf } from "./programs.js";

const builtIn = (target, name = target) => findLowering(findTarget(target), name);
const thread = (body, header = "") =>
  programOf(
    `${header}\n@x = global i64 0, align 16\n@r = global i32 0\ndefine void @P0() {\nentry:\n${body}\nret void\n}`,
  );

/** The mnemonics of the first instruction's own lines, without those that only make its operands. */
function mnemonics(lowering, body) {
  const program = thread(body);
  const { text, origins } = lowerProgram(program, hardwareFor(lowering), lowering);
  const [first] = program.module.functions[0].blocks[0].instructions;
  const own = text.split("\n").filter((line, i) => origins[i] === first && line.startsWith("\t"));
  return own
    .map((line) => line.trim().replace(/^((?:lock |dmb |fence \w+, )?\S+).*/, "$1"))
    .filter((word) => !/^(adrp|add|mov|lla|li)$/.test(word))
    .join("; ");
}

const acquire = "%v = load atomic i32, ptr @x acquire, align 4";

describe("a table", () => {
  it.each([
    ["aarch64", "aarch64", acquire, "ldar"],
    ["aarch64", "aarch64-rcpc", acquire, "ldapr"],
    ["aarch64", "aarch64-lse", "%v = atomicrmw xchg ptr @x, i8 1 release", "swplb"],
    ["aarch64", "aarch64-lse", "%v = cmpxchg ptr @x, i32 0, i32 1 release acquire", "casal"],
    ["aarch64", "aarch64", 'fence syncscope("singlethread") seq_cst', ""],
    ["riscv64", "riscv-a6", "%v = load atomic i64, ptr @x seq_cst, align 8", "fence rw, rw; ld; fence r, rw"],
    ["riscv32", "riscv-a7", "store atomic i16 1, ptr @x seq_cst, align 2", "sh.rl"],
    ["riscv32", "riscv-a6", "%v = load atomic i64, ptr @x seq_cst, align 8", "call"],
    ["x86_64", "x86_64", "%v = atomicrmw or ptr @x, i32 1 seq_cst", "lock orl"],
    ["x86_64", "subzero", "%v = atomicrmw or ptr @x, i32 1 monotonic", "movl; movl; orl; lock cmpxchgl; jne"],
    ["x86_64", "subzero", "store atomic i32 1, ptr @x monotonic, align 4", "movl; mfence"],
  ])("on %s, %s lowers `%s` to `%s`", (target, name, body, expected) => {
    expect(mnemonics(builtIn(target, name), body)).toBe(expected);
  });

  it("prefers a row for a width to one for an operator, that to one for an order, and the later of equals", () => {
    const changed = extend(builtIn("aarch64", "aarch64-lse"), {
      table: {
        atomicrmw: {
          i8: ["byte"],
          "xchg acquire": ["exchange"],
          "acquire release": ["order"],
          "add unused": ["unused"],
        },
      },
    });
    const rows = ["xchg ptr @x, i8 1", "xchg ptr @x, i32 1", "or ptr @x, i32 1", "add ptr @x, i32 1"];
    expect(rows.map((row) => mnemonics(changed, `%v = atomicrmw ${row} acquire`))).toEqual([
      "byte",
      "exchange",
      "order",
      "unused",
    ]);
  });

  it("keeps values out of the registers that a row names", () => {
    const spoiling = extend(builtIn("aarch64"), {
      table: { fence: { seq_cst: ["mov x0, #9", "mov w1, #9", "mov x2, #9", "dmb ish"] } },
    });
    const program = thread(`${acquire}\nfence seq_cst\nstore i32 %v, ptr @r`);
    expect(byTable(program, hardwareFor(spoiling), spoiling).verdict).toBe("preserved");
  });

  it("survives JSON", () => {
    for (const lowering of targets.flatMap(({ lowerings }) => lowerings))
      expect(JSON.parse(JSON.stringify(lowering))).toStrictEqual(lowering);
  });

  it("can be chosen for each operation", () => {
    const [a6, a7] = [builtIn("riscv64"), builtIn("riscv64", "riscv-a7")];
    const program = thread(`store atomic i32 1, ptr @x seq_cst, align 4\n${acquire}`);
    const { text } = lowerProgram(program, hardwareFor(a7), ({ op }) => (op === "store" ? a6 : a7));
    expect(text).toMatch(/fence rw, w\n\tsw .*lw\.aq/s);
  });

  it("is the standard one for AMDGPU's generation and mode", () => {
    const machines = [{}, { cpu: "gfx1030" }, { cpu: "gfx1100", features: "+cumode" }, { cpu: "tonga" }];
    expect(machines.map((machine) => standardLowering(hardwareOf({ target: "amdgcn", ...machine })).name)).toEqual([
      "gfx9",
      "gfx10-wgp",
      "gfx11-cu",
      "gfx8",
    ]);
  });

  it("refuses what it cannot lower, at its place", () => {
    const lower = (body) => () => lowerProgram(thread(body), hardwareOf({ target: "aarch64" }), builtIn("aarch64"));
    expect(lower("%v = load atomic i64, ptr @x acquire, align 4")).toThrow(
      expect.objectContaining({
        message: expect.stringMatching(/natural alignment/),
        span: expect.objectContaining({ line: 6 }),
      }),
    );
    expect(lower('call void asm sideeffect "svc #0", ""()')).toThrow(/inline assembly "svc #0"/);
  });
});

describe("weakenings", () => {
  it("take each barrier and annotation away in turn", () => {
    const all = weakenings(builtIn("armv7")).filter(({ description }) => description.startsWith("store seq_cst"));
    const body = "store atomic i32 1, ptr @x seq_cst, align 4";
    expect(all.map(({ lowering }) => mnemonics(lowering, body).replace("movw; movt; ", ""))).toEqual([
      "str; dmb ish",
      "dmb ishst; str; dmb ish",
      "dmb ish; str",
      "dmb ish; str; dmb ishst",
    ]);
  });

  it("exist for every built-in lowering, each with a description of its own", () => {
    for (const lowering of targets.flatMap(({ lowerings }) => lowerings)) {
      const descriptions = weakenings(lowering).map(({ description }) => description);
      expect(descriptions.length, lowering.name).toBeGreaterThan(1);
      expect(new Set(descriptions).size, lowering.name).toBe(descriptions.length);
    }
  });
});

describe("a user's lowering", () => {
  const head = "fenceline-lowering 1\ntarget: aarch64\n";
  const read = (text) => readLowering({ file: "jit.lowering", text });
  const file = `# Acquire by a barrier.\n${head}name: jit\nextends: aarch64-lse\n\nload acquire:\n  ldr{size} {result}, [{address}]  // plain\n  dmb ishld\n\nfence release:\n`;

  it("is the same from a file, however it is saved, and from an object", () => {
    const table = { load: { acquire: ["ldr{size} {result}, [{address}]", "dmb ishld"] }, fence: { release: [] } };
    const fromObject = defineLowering({ name: "jit", target: "aarch64", extends: "aarch64-lse", table });
    expect(read(file)).toEqual(fromObject);
    expect(read(file.replaceAll("\n", "\r\n").replaceAll("\n  ", "\n\t").trimEnd())).toEqual(fromObject);
    expect([mnemonics(fromObject, acquire), fromObject.features]).toEqual(["ldr; dmb ishld", "+lse"]);
  });

  it.each([
    ["", /1:1: error: a lowering file starts with/],
    ["fenceline-lowering 2", /version 2/],
    ["fenceline-lowering 1\n", /names no target/],
    [`${head}extends: aarch64-les`, /3:1: .*did you mean aarch64-lse/s],
    [`${head}extend: aarch64`, /3:1: .*did you mean extends/s],
    [`${head}laod acquire:`, /3:1: .*did you mean load/s],
    [`${head}load aquire:`, /3:1: .*did you mean acquire/s],
    [`${head}load acquire:\n  ldr {reslt}, [{address}]`, /4:7: .*did you mean result/s],
    [`${head}load acquire:\n  ldr {result:33}, [{address}]`, /3:1: error: unknown view/],
    [`${head}load acquire:\n  @registers result=sp`, /sp is not a register that can hold/],
    [`${head}load acquire:\nldr {result}, [{address}]`, /4:1: .*indent its instructions/s],
    [`${head}load acquire: ldr`, /on the lines below/],
    [`${head}  dmb ish`, /follows no row/],
    [`${head}fence acquire:\nfence acquire:`, /4:1: .*already given, on line 3/],
    [`${head}fence acquire:\n  {again}\nagain:\n  {again}`, /includes itself/],
  ])("says what is wrong with %j", (text, message) => {
    let diagnostic = "";
    try {
      read(text);
    } catch (error) {
      diagnostic = formatDiagnostic(error);
    }
    expect(diagnostic).toMatch(message);
  });

  it("refuses a row that is no list of lines", () => {
    expect(() => defineLowering({ target: "aarch64", table: { load: { acquire: "ldr" } } })).toThrow(/list of strings/);
  });
});

describe("Subzero", () => {
  const subzero = builtIn("i686", "subzero");
  const textOf = (body, header) => lowerProgram(thread(body, header), hardwareFor(subzero), subzero).text;
  const tryLock = (test) => `%both = cmpxchg ptr @x, i32 0, i32 1 seq_cst seq_cst
%old = extractvalue { i32, i1 } %both, 0
%won = icmp ${test}
br i1 %won, label %inside, label %done
inside:
store i32 5, ptr @x
br label %done
done:
%v = phi i32 [0, %entry], [1, %inside]
store i32 %v, ptr @r`;

  it("branches on the flags of a cmpxchg, with the copies for phis between", () => {
    for (const test of ["eq i32 %old, 0", "eq i32 0, %old"])
      expect(textOf(tryLock(test))).toMatch(/lock cmpxchgl .*\n\tmovl \$0, .*\n\tjne /);
  });

  it("compares again for another test, and at -Om1", () => {
    for (const text of [
      textOf(tryLock("ne i32 %old, 0")),
      textOf(tryLock("eq i32 %old, 1")),
      textOf(tryLock("eq i32 %old, 0"), "; flags: -Om1"),
    ]) {
      expect(text).toMatch(/\tcmpl /);
    }
  });

  it("folds a load into its only user, unless that would split it", () => {
    expect(textOf(`${acquire}\n%s = add i32 %v, 10\nstore i32 %s, ptr @r`)).toMatch(/addl x, /);
    expect(textOf("%v = load atomic i64, ptr @x acquire, align 8\n%s = add i64 %v, 10\nstore i64 %s, ptr @x")).toMatch(
      /movq x, %xmm0/,
    );
  });
});

describeWith(["shared"], "Subzero's reference programs", () => {
  it("are preserved", () => {
    for (const { name, program, hardware } of referencePrograms("systems/subzero")) {
      expect(byTable(program, hardware, findLowering(hardware.target, "subzero")).verdict, name).toBe("preserved");
    }
  });
});
