import { describe, expect, it } from "vitest";
import { outcomesOf } from "../../../src/explorer/check/behaviour.js";
import { interleavingOf } from "../../../src/explorer/check/interleaving.js";
import { Plan } from "../../../src/semantics/program/image.js";
import { exploreExecutable } from "../../../src/semantics/search/exploration.js";
import { constant } from "../../../src/semantics/values/value.js";
import { extend, standardLowering } from "../../../src/targets/codegen/lowering.js";
import { hardwareOf } from "../../../src/targets/hardware.js";
import { describeWith } from "../../support/needs.js";
import { every } from "../../support/sample.js";
import {
  byAssembly,
  byTable,
  causesOf,
  generated,
  llcText,
  referenceProgram,
  referencePrograms,
  unreducedOutcomes,
  valuesOf,
} from "../codegen/checks.js";
import { programOf, programsFor } from "../codegen/programs.js";

const gpu = (cpu, features, triple) => hardwareOf({ target: "amdgcn", cpu, features, triple });
const names = ["x", "y", "a", "b"];
const apart = "(agent (workgroup (wavefront P0)) (workgroup (wavefront P1)))";
const twoAgents = "(system (agent P0) (agent P1))";
const together = "(agent (workgroup (wavefront P0) (wavefront P1)))";

/** Runs threads of instructions, parted by `|`. The globals' addresses are in s[10:11] to s[16:17], v0 is 0 and v1 is 1. */
function run(hardware, scopes, ...threads) {
  const source = [
    scopes ? `; scopes: ${scopes}` : "",
    ...names.map((name) => `@${name} = addrspace(1) global i32 0`),
    ...threads.map((_, i) => `define void @P${i}() { ret void }`),
  ];
  const start = names.map((name, i) => `s_mov_b64 s[${10 + 2 * i}:${11 + 2 * i}], ${name}@abs32@lo`).join("|");
  const functions = threads.map(
    (body, i) => `P${i}:|${start}|v_mov_b32 v0, 0|v_mov_b32 v1, 1|${body}|s_setpc_b64 s[30:31]`,
  );
  const data = names.map((name) => `${name}:|.long 0`);
  return byAssembly(
    programOf(source.join("\n")),
    hardware,
    [...functions, ".data", ...data].join("|").replaceAll("|", "\n"),
  );
}

const base = (name) => `s[${10 + 2 * names.indexOf(name)}:${11 + 2 * names.indexOf(name)}]`;
const store = (name, from = "v1") => `global_store_dword v0, ${from}, ${base(name)}`;
const load = (to, name, bits = "") => `global_load_dword ${to}, v0, ${base(name)} ${bits}`;
const vm = "s_waitcnt vmcnt(0)";
const report = `s_waitcnt vmcnt(0) lgkmcnt(0)|${store("a", "v2")}|${store("b", "v3")}`;
const can = ({ target }, a, b) => outcomesOf(target).some((outcome) => outcome.a === `${a}` && outcome.b === `${b}`);

describe("the AMDGPU machine", () => {
  const gfx9 = gpu("gfx900");
  const missesData = (hardware, scopes, release, bits, acquire) =>
    can(
      run(
        hardware,
        scopes,
        `${store("x")}|${release}|${store("y")}`,
        `${load("v2", "y", bits)}|${acquire}|${load("v3", "x")}|${report}`,
      ),
      1,
      0,
    );

  it("needs a wait on each side and an invalidation between workgroups", () => {
    expect(missesData(gfx9, apart, vm, "glc", `${vm}|buffer_wbinvl1_vol`)).toBe(false);
    expect(missesData(gfx9, apart, "", "glc", `${vm}|buffer_wbinvl1_vol`)).toBe(true);
    expect(missesData(gfx9, apart, vm, "glc", "buffer_wbinvl1_vol")).toBe(true);
    expect(missesData(gfx9, apart, vm, "glc", vm)).toBe(true);
  });

  it.each([
    ["gfx900", apart, "glc", "", false],
    ["gfx900", apart, "", "", true],
    ["gfx900", apart, "", "buffer_wbinvl1_vol", false],
    ["gfx900", together, "", "", false],
    ["gfx1030", apart, "glc", "", true],
    ["gfx1030", apart, "glc", "buffer_gl1_inv", false],
    ["gfx1030", apart, "", "buffer_gl0_inv", true],
    ["gfx1030", apart, "", "buffer_gl1_inv", true],
    ["gfx1030", apart, "", "buffer_gl0_inv|buffer_gl1_inv", false],
    ["gfx1030", together, "", "", true],
    ["gfx1030", together, "glc", "", false],
  ])("lets a spin on a stale cache hang: %s, %s, %j, %j", (cpu, scopes, bits, refresh, hangs) => {
    const spin = `spin:|${load("v2", "x", bits)}|${vm}|${refresh}|v_cmp_eq_u32 ${cpu === "gfx900" ? "vcc" : "vcc_lo"}, 0, v2|s_cbranch_vccnz spin`;
    expect(causesOf(run(gpu(cpu), scopes, store("x"), spin))).toEqual(hangs ? ["it waits for ever"] : []);
  });

  it("needs none of them in one workgroup of GFX9", () => {
    expect(missesData(gfx9, together, "", "", "")).toBe(false);
  });

  it("counts stores apart on GFX10, and refills L0 from L1", () => {
    const [gfx10, vs] = [gpu("gfx1030"), "s_waitcnt_vscnt null, 0x0"];
    expect(missesData(gfx10, apart, vs, "glc dlc", `${vm}|buffer_gl1_inv|buffer_gl0_inv`)).toBe(false);
    expect(missesData(gfx10, apart, vm, "glc dlc", `${vm}|buffer_gl1_inv|buffer_gl0_inv`)).toBe(true);
    expect(missesData(gfx10, apart, vs, "glc dlc", `${vm}|buffer_gl0_inv|buffer_gl1_inv`)).toBe(true);
    expect(missesData(gfx10, together, vs, "glc", vm)).toBe(true);
    expect(missesData(gpu("gfx1030", "+cumode"), together, vs, "", "")).toBe(false);
  });

  it("needs a write-back, and a wait for it, between the L2 caches of gfx942", () => {
    const misses = (release, invalidate, scopes = apart) =>
      missesData(gpu("gfx942"), scopes, release, "sc1", `${vm}|${invalidate}`);
    expect(misses(`buffer_wbl2 sc1|${vm}`, "buffer_inv sc1")).toBe(false);
    expect(misses(vm, "buffer_inv sc1")).toBe(true);
    expect(misses(`${vm}|buffer_wbl2 sc1`, "buffer_inv sc1")).toBe(true);
    expect(misses(`buffer_wbl2 sc1|${vm}`, "buffer_inv sc0")).toBe(true);
    expect(misses(`buffer_wbl2 sc1|${vm}`, "buffer_inv sc0 sc1", twoAgents)).toBe(true);
    expect(misses(`buffer_wbl2 sc0 sc1|${vm}`, "buffer_inv sc1", twoAgents)).toBe(true);
    expect(misses(`buffer_wbl2 sc0 sc1|${vm}`, "buffer_inv sc0 sc1", twoAgents)).toBe(false);
  });

  it("controls gfx90a's L2 only between agents, and refills L1 from it", () => {
    const misses = (scopes, release, invalidate) =>
      missesData(gpu("gfx90a"), scopes, release, "glc", `${vm}|${invalidate}`);
    expect(misses(apart, vm, "buffer_wbinvl1_vol")).toBe(false);
    expect(misses(twoAgents, `buffer_wbl2|${vm}`, "buffer_invl2|buffer_wbinvl1_vol")).toBe(false);
    expect(misses(twoAgents, vm, "buffer_invl2|buffer_wbinvl1_vol")).toBe(true);
    expect(misses(twoAgents, `buffer_wbl2|${vm}`, "buffer_wbinvl1_vol|buffer_invl2")).toBe(true);
  });

  it("parts a workgroup in tgsplit mode, which has no LDS", () => {
    const split = gpu("gfx90a", "+tgsplit");
    expect(missesData(split, together, "", "", "")).toBe(true);
    expect(() => run(split, "", "ds_write_b32 v0, v1")).toThrow(/LDS in tgsplit mode/);
  });

  describe("on GFX12", () => {
    const [loads, stores] = ["s_wait_loadcnt 0x0", "s_wait_storecnt 0x0"];
    const report = `s_wait_loadcnt_dscnt 0x0|${store("a", "v2")}|${store("b", "v3")}`;

    it.each([
      [apart, stores, "DEV", false],
      [apart, loads, "DEV", true],
      [apart, stores, "SE", true],
      [together, stores, "SE", false],
      [together, stores, "CU", true],
      [twoAgents, stores, "SYS", true],
      [twoAgents, `global_wb scope:SCOPE_SYS|${stores}`, "DEV", true],
      [twoAgents, `global_wb scope:SCOPE_SYS|${stores}`, "SYS", false],
    ])("passes a message in %s by %s and an invalidation at %s", (scopes, release, scope, misses) => {
      const reader = `${load("v2", "y", "scope:SCOPE_SYS")}|${loads}|global_inv scope:SCOPE_${scope}|${load("v3", "x")}`;
      const result = run(gpu("gfx1200"), scopes, `${store("x")}|${release}|${store("y")}`, `${reader}|${report}`);
      expect(can(result, 1, 0)).toBe(misses);
    });

    it.each([
      ["DEV", [2]],
      ["SE", [1, 2]],
    ])("loses an update only if its scope is too narrow: %s", (scope, sums) => {
      const add = `global_atomic_add_u32 v0, v1, ${base("x")} scope:SCOPE_${scope}`;
      expect(valuesOf(run(gpu("gfx1200"), apart, add, add), "x")).toEqual(sums);
    });

    it("counts LDS apart from scalar loads, and splits the barrier", () => {
      const barrier = "s_barrier_signal -1|s_barrier_wait -1";
      const reader = `${barrier}|ds_load_b32 v2, v0|v_mov_b32 v3, 0|${report}`;
      const seen = (wait) =>
        valuesOf(run(gpu("gfx1200"), together, `ds_store_b32 v0, v1|${wait}|${barrier}`, reader), "a");
      expect([seen("s_wait_dscnt 0x0"), seen("s_wait_kmcnt 0x0")]).toEqual([[1], [0, 1]]);
    });
  });

  it("shows that a workgroup's acquire can pass the invalidation of an acq_rel update", () => {
    const programWith = (scope) =>
      programOf(`; scopes: (agent (workgroup P0) (workgroup P1 P2))
${["x", "y", "a", "b", "c"].map((name) => `@${name} = addrspace(1) global i32 0`).join("\n")}
define void @P0() {
  store i32 1, ptr addrspace(1) @x
  store atomic i32 1, ptr addrspace(1) @y release, align 4
  ret void
}
define void @P1() {
  %a = atomicrmw xchg ptr addrspace(1) @y, i32 7 acq_rel
  store i32 %a, ptr addrspace(1) @a
  ret void
}
define void @P2() {
  %b = load atomic i32, ptr addrspace(1) @y monotonic, align 4
  fence syncscope("${scope}") acquire
  %c = load i32, ptr addrspace(1) @x
  store i32 %b, ptr addrspace(1) @b
  store i32 %c, ptr addrspace(1) @c
  ret void
}`);
    const verdicts = ["agent", "workgroup"].map((scope) => byTable(programWith(scope), gfx9).verdict);
    expect(verdicts).toEqual(["preserved", "violated"]);
  });

  it("orders no memory at a barrier", () => {
    const lds = (wait) =>
      valuesOf(
        run(
          gfx9,
          together,
          `ds_write_b32 v0, v1|${wait}|s_barrier`,
          `s_barrier|ds_read_b32 v2, v0|v_mov_b32 v3, 0|${report}`,
        ),
        "a",
      );
    expect([lds("s_waitcnt lgkmcnt(0)"), lds("")]).toEqual([[1], [0, 1]]);
  });

  it("gives each workgroup its own LDS", () => {
    expect(
      valuesOf(run(gfx9, apart, "ds_write_b32 v0, v1", `ds_read_b32 v2, v0|v_mov_b32 v3, 0|${report}`), "a"),
    ).toEqual([0]);
  });

  it("reports a register that is used before its wait, and counts accesses to private memory", () => {
    const causesAfter = (count) =>
      causesOf(
        run(
          gfx9,
          "",
          `${load("v2", "x")}|buffer_store_dword v1, off, s[0:3], s32|s_waitcnt vmcnt(${count})|${store("a", "v2")}`,
        ),
      );
    expect([causesAfter(1), causesAfter(2)]).toEqual([[], [expect.stringMatching(/uses v2 before an s_waitcnt/)]]);
  });

  it("takes the operands of a compare-and-swap in each generation's order", () => {
    const swap = (cpu, line, read) =>
      valuesOf(run(gpu(cpu), "", `${line}|${read} v2, v0|s_waitcnt lgkmcnt(0)|${store("a", "v2")}`), "a");
    expect(swap("gfx900", "ds_cmpst_rtn_b32 v4, v0, v0, v1", "ds_read_b32")).toEqual([1]);
    expect(swap("gfx1100", "ds_cmpstore_rtn_b32 v4, v0, v0, v1", "ds_load_b32")).toEqual([0]);
  });

  it("reads both halves of a dual instruction before it writes", () => {
    expect(
      can(
        run(
          gpu("gfx1100"),
          "",
          `v_mov_b32 v2, 5|v_mov_b32 v3, 6|v_dual_mov_b32 v2, v3 :: v_dual_mov_b32 v3, v2|${report}`,
        ),
        6,
        5,
      ),
    ).toBe(true);
  });

  it("checks LDS against m0 before GFX9", () => {
    expect(causesOf(run(gpu("gfx803"), "", "ds_write_b32 v0, v1"))).toEqual([expect.stringMatching(/limit in m0/)]);
  });

  it.each([
    ["gfx900", "v_sin_f32 v2, v1", /instruction "v_sin_f32" is not modelled/],
    ["gfx900", "ds_add_u32 v0, v1 gds", /modifier "gds"/],
    ["gfx900", "ds_add_u64 v0, v1", /register of 64 bits/],
    ["gfx900", "ds_write_b32 v0, v1 offset:65536", /from 0 to 65535/],
    ["gfx900", "buffer_gl0_inv", /is not modelled/],
    ["gfx900", "s_waitcnt storecnt(0)", /a count such as/],
    ["gfx942", "buffer_wbinvl1_vol", /is not modelled/],
    ["gfx942", "global_load_dword v2, v[0:1], off glc", /modifier "glc"/],
    ["gfx1200", "global_inv scope:SCOPE_WAVE", /a scope such as/],
    ["gfx1200", "s_waitcnt vmcnt(0)", /use s_wait_loadcnt|on GFX12/],
    ["gfx1250", "s_nop 0", /this AMDGPU processor is not modelled/],
  ])("on %s refuses %s", (cpu, line, message) => {
    expect(() => run(gpu(cpu), "", line)).toThrow(message);
  });

  it.each(every(2, [["gfx900"], ["gfx90a"], ["gfx942"], ["gfx1030"], ["gfx1100", "+cumode"], ["gfx1200"]]))(
    "loses no outcome by its reductions on %s, and replays each",
    (cpu, features) => {
      const hardware = gpu(cpu, features);
      const standard = standardLowering(hardware);
      const careless = extend(standard, {
        table: {
          before: { "workgroup agent": [] },
          policy: { "agent system": [""] },
          after: { system: ["{invalidate}"] },
        },
      });
      let compared = 0;
      for (const [index, program] of generated(hardware, 5, 40, { types: ["i8", "i32"], mostThreads: 3 }).entries()) {
        const { target } = byTable(program, hardware, index % 2 ? careless : standard);
        const all = unreducedOutcomes(target, 3000);
        if (all && ++compared) expect(new Set(target.exploration.outcomes.keys())).toEqual(all);
        for (const { witness } of [...target.outcomes.values()].slice(0, 3))
          expect(interleavingOf(witness).length).toBeGreaterThan(0);
      }
      expect(compared).toBeGreaterThan(20);
    },
  );
});

describeWith(["llc-22"], "llc's AMDGPU assembly", () => {
  it.each(
    every(2, [
      ["gfx900", "-O2"],
      ["gfx1030", "-O0"],
      ["gfx1100", "-O2"],
      ["gfx803", "-O2"],
      ["gfx90a", "-O0"],
      ["gfx1200", "-O2"],
    ]),
  )("computes what the IR does on %s at %s", (cpu, level) => {
    const hardware = gpu(cpu);
    const programs = Object.values(programsFor(hardware.target));
    for (const part of programs.flatMap(({ parts }, offset) =>
      parts.filter((_, i) => parts.length === 1 || (i + 4 * offset) % 59 === 0),
    )) {
      // A load of constant memory that is volatile is not folded.
      const text = part.replace(/(%[ab] = load)/g, "$1 volatile");
      // llc 22 crashes on usub_sat, and on GFX8 it reads the aperture for a wide flat update through a null pointer.
      if (!/usub_/.test(text) && !(cpu === "gfx803" && /(atomicrmw|cmpxchg) .*i64/.test(text)))
        expect(byAssembly(programOf(text), hardware, llcText(text, hardware, [level])).verdict, text).toBe("preserved");
    }
  });

  const kernel = `@result = addrspace(1) global i64 0
define amdgpu_kernel void @add(ptr addrspace(3) %cells, ptr addrspace(1) %out, i32 %n) {
  %cell = getelementptr i64, ptr addrspace(3) %cells, i32 5
  %wide = sext i32 %n to i64
  %first = atomicrmw add ptr addrspace(3) %cell, i64 %wide seq_cst
  %seen = atomicrmw xchg ptr addrspace(3) %cell, i64 7 seq_cst
  store i64 %seen, ptr addrspace(1) %out
  ret void
}`;

  it.each([
    ["gfx900"],
    ["gfx90a"],
    ["gfx942"],
    ["gfx1100"],
    ["gfx1200"],
    ["gfx600", "amdgcn--"],
    ["gfx700", "amdgcn--"],
    ["gfx803", "amdgcn--"],
  ])("starts a kernel with its arguments on %s %s", (cpu, triple) => {
    const hardware = gpu(cpu, undefined, triple);
    const placement = [{ wavefront: 0, workgroup: 0, agent: 0 }];
    const loaded = hardware.target.load({
      sources: [{ file: "kernel.s", text: llcText(kernel, hardware) }],
      hardware,
      threads: [],
      placement,
      externals: [],
    });
    const result = loaded.image.symbols.get("result");
    const values = [constant(32, 16), constant(64, result.address), constant(32, 300)];
    const threads = [
      { name: "add", start: (thread) => loaded.platform.enter(thread, loaded.labels.get("add"), values) },
    ];
    const { outcomes } = exploreExecutable({
      ...loaded,
      threads,
      observed: [result, { address: Plan.workgroups + 56, size: 8 }],
    });
    expect([...outcomes.values()].map(({ values }) => values)).toEqual([[300n, 7n]]);
  });
});

describeWith(["llc-22", "shared"], "AMDGPU's reference programs", () => {
  it("are preserved by the built-in lowerings and by llc", () => {
    for (const { name, text, program, hardware, flags } of referencePrograms("systems/amdgpu")) {
      const compiled = ["-O2", "-O0"].map((level) =>
        byAssembly(program, hardware, llcText(text, hardware, [level, ...flags])),
      );
      expect(
        [byTable(program, hardware), ...compiled].map(({ verdict }) => verdict),
        name,
      ).toEqual(Array(3).fill("preserved"));
    }
  });

  /** Each change is made in one thread, after the wait with which every function starts. */
  it.each([
    ["mp-workgroup-lds-data", "P0", / lgkmcnt\(0\)/, " expcnt(0)"],
    ["mp-workgroup-lds-flag", "P0", /s_waitcnt_vscnt.*/, ""],
    ["mp-workgroup-lds-flag", "P1", /buffer_gl0_inv/, ""],
    ["mp-system", "P0", /vmcnt\(0\)/, "expcnt(0)"],
    ["mp-system", "P1", /buffer_wbinvl1_vol/, ""],
    ["mp-agent", "P0", /s_waitcnt_vscnt.*/, ""],
    ["mp-agent", "P1", /buffer_gl0_inv/, ""],
    ["mp-agent", "P1", /buffer_gl1_inv/, ""],
    ["sb-agent", "P0", /vmcnt\(0\)/, "expcnt(0)"],
    ["sb-agent", "P1", /vmcnt\(0\)/, "expcnt(0)"],
    ["sb-system", "P0", /(?<=global_store[\s\S]*)s_waitcnt_vscnt.*/, ""],
    ["sb-system", "P1", / glc/, ""],
  ])("show in %s that %s needs %s", (name, thread, pattern, replacement) => {
    const { text, program, hardware } = referenceProgram(`systems/amdgpu/${name}.ll`);
    const assembly = llcText(text, hardware).replaceAll(/[ \t]+/g, " ");
    const start = assembly.indexOf("\n", assembly.indexOf("s_waitcnt", assembly.indexOf(`\n${thread}:`)));
    const { violations } = byAssembly(
      program,
      hardware,
      assembly.slice(0, start) + assembly.slice(start).replace(pattern, replacement),
    );
    expect(violations.filter(({ values }) => values).length).toBeGreaterThan(0);
  });
});

describeWith(["llc-16", "llc-19", "shared"], "LLVM's own faults", () => {
  it.each([
    ["mp-agent", "llc-16"],
    ["chain-workgroup-agent", "llc-19"],
  ])("show in %s through %s", (name, llc) => {
    const { text, program, hardware } = referenceProgram(`systems/amdgpu/${name}.ll`);
    const { violations } = byAssembly(program, hardware, llcText(text, hardware, [], llc));
    expect(violations.map(({ problem }) => problem)).toEqual([undefined]);
  });
});
