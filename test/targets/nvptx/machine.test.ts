import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { outcomesOf } from "../../../src/explorer/check/behaviour.js";
import { runLitmus } from "../../../src/explorer/litmus/run.js";
import { formatDiagnostic } from "../../../src/syntax/diagnostic.js";
import { readLitmus } from "../../../src/syntax/litmus/read.js";
import { extend, standardLowering } from "../../../src/targets/codegen/lowering.js";
import { hardwareOf } from "../../../src/targets/hardware.js";
import { describeWith, shared } from "../../support/needs.js";
import { byAssembly, byTable, causesOf, generated, llcText, unreducedOutcomes, valuesOf } from "../codegen/checks.js";
import { programOf, programsFor } from "../codegen/programs.js";

const hardware = hardwareOf({ target: "nvptx64" });
const names = ["x", "y", "a", "b"];
const places = {
  block: "(device (block P0 P1))",
  cluster: "(device (cluster (block P0) (block P1)))",
  device: "(device (block P0) (block P1))",
  system: "(system (device P0) (device P1))",
};

/** Runs threads of instructions. They report %r0 in `a`, and %r1 in `b`. */
function run(scopes, ...threads) {
  const source = [
    threads.length > 1 ? `; scopes: ${places[scopes]}` : "",
    ...names.map((name) => `@${name} = addrspace(1) global i32 0`),
    "@s = addrspace(3) global i32 undef",
    ...threads.map((_, i) => `define void @P${i}() { ret void }`),
  ];
  const text = [
    ...names.map((name) => `.global .u32 ${name};`),
    ".shared .u32 s;",
    ...threads.map(
      (body, i) => `.func P${i}() {\n.reg .b32 %r<4>;\n.reg .b64 %rd<2>;\n.reg .pred %p;\n${body}\nret;\n}`,
    ),
  ];
  return byAssembly(programOf(source.join("\n")), hardware, text.join("\n"));
}

const [reportA, reportB] = ["st.u32 [a], %r0;", "st.u32 [b], %r1;"];
const can = ({ target }, a, b) => outcomesOf(target).some((outcome) => outcome.a === `${a}` && outcome.b === `${b}`);

describe("the PTX machine", () => {
  const publish = (scope) => `st.release.${scope}.u32 [y], 1;`;
  const receive = (scope) => `ld.acquire.${scope}.u32 %r0, [y];`;
  const relaxedStore = "st.relaxed.gpu.u32 [y], 1;";
  const relaxedLoad = "ld.relaxed.gpu.u32 %r0, [y];";

  it.each([
    ["block", publish("cta"), receive("cta"), false],
    ["cluster", publish("cta"), receive("sys"), true],
    ["cluster", publish("cluster"), receive("gpu"), false],
    ["device", publish("gpu"), receive("cluster"), true],
    ["device", publish("gpu"), receive("gpu"), false],
    ["system", publish("gpu"), receive("sys"), true],
    ["system", publish("sys"), receive("sys"), false],
    ["device", relaxedStore, receive("gpu"), true],
    ["device", `fence.release.gpu; ${relaxedStore}`, `${relaxedLoad} fence.acquire.gpu;`, false],
    ["device", `fence.acquire.gpu; ${relaxedStore}`, `${relaxedLoad} fence.acq_rel.gpu;`, true],
    ["device", "membar.gl; st.volatile.u32 [y], 1;", "ld.volatile.u32 %r0, [y]; membar.gl;", false],
    ["device", "fence.gpu; st.u32 [y], 1;", "ld.volatile.u32 %r0, [y]; fence.gpu;", true],
    ["device", "atom.release.gpu.exch.b32 %r2, [y], 1;", "atom.acquire.gpu.or.b32 %r0, [y], 0;", false],
    ["device", "atom.exch.b32 %r2, [y], 1;", receive("gpu"), true],
  ])("in one %s misses a message sent by %s to %s: %s", (scopes, writer, reader, misses) => {
    const result = run(scopes, `st.u32 [x], 1; ${writer}`, `${reader} ld.u32 %r1, [x]; ${reportA} ${reportB}`);
    expect(can(result, 1, 0)).toBe(misses);
  });

  it.each([
    ["device", "fence.sc.gpu;", false],
    ["device", "fence.acq_rel.gpu;", true],
    ["device", "fence.sc.cta;", true],
    ["block", "membar.cta;", false],
    ["block", "bar.sync 0;", false],
  ])("in one %s lets a load pass a store with %s between: %s", (scopes, between, passes) => {
    const threads = [
      `st.u32 [x], 1; ${between} ld.u32 %r0, [y]; ${reportA}`,
      `st.u32 [y], 1; ${between} ld.u32 %r1, [x]; ${reportB}`,
    ];
    expect(can(run(scopes, ...threads), 0, 0)).toBe(passes);
  });

  it.each([
    ["device", "atom.add.u32 %r0, [x], 1;", [2]],
    ["system", "atom.add.u32 %r0, [x], 1;", [1, 2]],
    ["system", "red.sys.add.u32 [x], 1;", [2]],
  ])("in one %s sums two of %s to %j", (scopes, add, sums) => {
    expect(valuesOf(run(scopes, add, add), "x")).toEqual(sums);
  });

  it("does not let an atom after a release fence read a store that follows an acquire of its own write", () => {
    const threads = [
      `fence.gpu; atom.exch.b32 %r0, [x], 1; ${reportA}`,
      `ld.acquire.gpu.u32 %r1, [x]; st.u32 [x], 2; ${reportB}`,
    ];
    expect([can(run("block", ...threads), 2, 0), can(run("block", ...threads), 2, 1)]).toEqual([true, false]);
  });

  it("keeps only strong loads coherent", () => {
    const readsBackwards = (load) =>
      can(
        run("device", "st.relaxed.gpu.u32 [x], 1;", `${load} %r0, [x]; ${load} %r1, [x]; ${reportA} ${reportB}`),
        1,
        0,
      );
    expect(["ld.u32", "ld.relaxed.cta.u32", "ld.relaxed.gpu.u32"].map(readsBackwards)).toEqual([true, true, false]);
  });

  it("gives each block its own shared memory, which a generic address reaches too", () => {
    const reader = `cvta.shared.u64 %rd0, s; ld.volatile.u32 %r0, [%rd0]; ${reportA}`;
    const seen = (scopes) => valuesOf(run(scopes, "st.volatile.shared.u32 [s], 1;", reader), "a");
    expect([seen("block"), seen("cluster")]).toEqual([[0, 1], [0]]);
  });

  it("flushes a subnormal that is added in global memory, but not in shared memory", () => {
    const sum = (place, space) =>
      valuesOf(run("", `red${space}.add.f32 [${place}], 0f00000001; ld${space}.u32 %r0, [${place}]; ${reportA}`), "a");
    expect([sum("x", ".global"), sum("s", ".shared")]).toEqual([[0], [1]]);
  });

  it("reports a spin that nothing ends", () => {
    const spin = "again: ld.relaxed.gpu.u32 %r0, [x]; setp.eq.b32 %p, %r0, 0; @%p bra again;";
    expect(["", "st.relaxed.gpu.u32 [x], 1;"].map((other) => causesOf(run("device", other, spin)))).toEqual([
      ["it waits for ever"],
      [],
    ]);
  });

  it.each([
    ["sin.approx.f32 %r0, %r1;", /test.s:10:1: error: the instruction "sin.approx.f32" is not modelled/],
    ["add.rz.f32 %r0, %r1, %r2;", /the qualifier ".rz" of add is not modelled/],
    ["ld.acquire.u32 %r0, [x];", /a scope such as .gpu/],
    ["ld.release.gpu.u32 %r0, [x];", /the qualifier ".release" of ld/],
    ["fence.proxy.alias;", /a proxy fence is not modelled/],
    ["bar.sync 1;", /"bar.sync" is not modelled/],
    ["mov.u32 %r0, %tid.x;", /the special register %tid.x/],
    ["mov.u32 %r9, 0;", /a register that the function declares/],
    ["mov.u64 %r0, 0;", /a register of 64 bits/],
    ["st.u32 [z], 0;", /"z" is not defined/],
    ["bra nowhere;", /a label of this function/],
    ["call.uni malloc, ();", /a call of "malloc" on a GPU/],
    ["{", /no closing "}"/],
  ])("refuses %s", (line, message) => {
    let diagnostic = "";
    try {
      run("", line);
    } catch (error) {
      diagnostic = formatDiagnostic(error);
    }
    expect(diagnostic).toMatch(message);
  });

  it("loses no outcome by its search", () => {
    const careless = extend(standardLowering(hardware), {
      table: { scope: { "agent system": [".cta"] }, loadSemantics: { monotonic: [""] } },
    });
    let compared = 0;
    for (const program of generated(hardware, 5, 25, { types: ["i32"], mostThreads: 3 })) {
      const { target } = byTable(program, hardware, careless);
      const all = unreducedOutcomes(target, 2000);
      if (all && ++compared) expect(new Set(target.exploration.outcomes.keys())).toEqual(all);
    }
    expect(compared).toBeGreaterThan(12);
  });

  it("needs the system's fence.sc where seq_cst accesses of two scopes form one cycle", () => {
    const access = (text, scope) => `${text.replace("@", "ptr addrspace(1) @")} syncscope("${scope}") seq_cst, align 4`;
    const program = programOf(`; scopes: (device (block P0 P1) (block P2))
${["x", "y", "a", "b", "c"].map((name) => `@${name} = addrspace(1) global i32 0`).join("\n")}
define void @P0() {
  ${access("store atomic i32 1, @x", "device")}
  %a = ${access("load atomic i32, @y", "block")}
  store i32 %a, ptr addrspace(1) @a
  ret void
}
define void @P1() {
  ${access("store atomic i32 1, @y", "device")}
  ret void
}
define void @P2() {
  %b = ${access("load atomic i32, @y", "device")}
  %c = ${access("load atomic i32, @x", "device")}
  store i32 %b, ptr addrspace(1) @b
  store i32 %c, ptr addrspace(1) @c
  ret void
}`);
    const published = extend(standardLowering(hardware), {
      table: { load: { seq_cst: ["fence.sc{scope};", "{atomicRead}"] } },
    });
    expect([byTable(program, hardware).verdict, byTable(program, hardware, published).verdict]).toEqual([
      "preserved",
      "violated",
    ]);
  });
});

describeWith(["llc-22"], "llc's PTX", () => {
  it.each(["-O0", "-O2"])("computes what the IR does at %s", (level) => {
    const programs = programsFor({ ...hardware.target, name: "a CPU" });
    for (const [offset, [name, { parts }]] of Object.entries(programs).entries()) {
      // For these llc prints types such as .u24, fails on a thread-local, and divides in a loop of 128 turns.
      if (["control", "memory", "i128 arithmetic"].includes(name)) continue;
      for (const text of parts.filter((_, i) => (i + offset) % 59 === 0 || parts.length === 1)) {
        expect(byAssembly(programOf(text), hardware, llcText(text, hardware, [level])).verdict, text).toBe("preserved");
      }
    }
  });
});

describe("a PTX litmus test", () => {
  const verdictOf = (text) => runLitmus(readLitmus({ file: "test.litmus", text })).verdict;
  const passing = (first, second) => `PTX MP
{ x=0; }
P0@${first} | P1@${second} ;
st.weak x, 1 | LC0: ;
red.release.cluster.sub y, 1 | ld.acquire.cluster r0, y ;
| beq r0, 0, LC0 ;
| ld.weak r1, x ;
exists (P1:r0 == -1 /\\ P1:r1 == 0)`;

  it.each([
    ["cta 0,gpu 0", "cta 0,gpu 0", "No"],
    ["cta 0,gpu 0", "cta 1,gpu 0", "Ok"],
    ["cta 0,gpu 0", "cta 0,gpu 1", "Ok"],
    ["cta 0,cluster 0,gpu 0", "cta 1,cluster 0,gpu 0", "No"],
  ])("places its threads at %s and %s", (first, second, verdict) => {
    expect(verdictOf(passing(first, second))).toBe(verdict);
  });

  it("must place them", () => {
    expect(() => verdictOf(passing("cta 0", "cta 1"))).toThrow(/a place such as/);
  });
});

describeWith(["shared"], "the PTX reference tests", () => {
  it("have their recorded verdicts", () => {
    const read = (file) => readFileSync(join(shared, "litmus-ptx", file), "utf8");
    const expected = read("expected.jsonl")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(expected.length).toBeGreaterThan(30);
    expect(
      expected.map(({ file }) => ({ file, verdict: runLitmus(readLitmus({ file, text: read(file) })).verdict })),
    ).toEqual(expected);
  });
});
