import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { outcomesOf } from "../../../src/explorer/check/behaviour.js";
import { interleavingOf } from "../../../src/explorer/check/interleaving.js";
import { extend, standardLowering } from "../../../src/targets/codegen/lowering.js";
import { hardwareOf } from "../../../src/targets/hardware.js";
import { describeWith, shared } from "../../support/needs.js";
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

const hardware = hardwareOf({ target: "wasm32" });
const names = ["x", "y", "a", "b"];

/** Runs threads of instructions, parted by `;`, on four zeroed 64-bit globals. */
function run(...threads) {
  const source = [
    ...names.map((name) => `@${name} = global i64 0`),
    ...threads.map((_, i) => `define void @P${i}() { ret void }`),
  ];
  const functions = threads.map(
    (body, i) => `P${i}:\n.functype P${i} () -> ()\n.local i32\n${body.replaceAll(";", "\n")}\nend_function`,
  );
  const data = names.map((name) => `.p2align 3\n${name}:\n.int64 0\n.size ${name}, 8`);
  return byAssembly(programOf(source.join("\n")), hardware, [...functions, ".data", ...data].join("\n"));
}

const store = (place, value, how = "i32.atomic.store") =>
  `i32.const 0; ${how.slice(0, 3)}.const ${value}; ${how} ${place}`;
const load = (place, result, how = "i32.atomic.load") =>
  `i32.const 0; i32.const 0; ${how} ${place}; ${how.slice(0, 3)}.store ${result}`;
const can = ({ target }, a, b) => outcomesOf(target).some((outcome) => outcome.a === `${a}` && outcome.b === `${b}`);

describe("wasm's memory model", () => {
  const passing = (write, read) =>
    run(
      `${store("x", 1, "i32.store")}; ${store("y", 1, write)}`,
      `${load("y", "a", read)}; ${load("x", "b", "i32.load")}`,
    );

  it("synchronises only atomics of one range", () => {
    expect(can(passing("i32.atomic.store", "i32.atomic.load"), 1, 0)).toBe(false);
    expect(can(passing("i32.store", "i32.atomic.load"), 1, 0)).toBe(true);
    expect(can(passing("i32.atomic.store", "i32.load"), 1, 0)).toBe(true);
    expect(can(passing("i32.atomic.store", "i32.atomic.load8_u"), 1, 0)).toBe(true);
  });

  it("interleaves atomics, and gives a fence no effect", () => {
    const buffering = (write, between, read) =>
      run(
        `${store("x", 1, write)}; ${between}; ${load("y", "a", read)}`,
        `${store("y", 1, write)}; ${between}; ${load("x", "b", read)}`,
      );
    expect(can(buffering("i32.atomic.store", "nop", "i32.atomic.load"), 0, 0)).toBe(false);
    expect(can(buffering("i32.store", "atomic.fence", "i32.load"), 0, 0)).toBe(true);
  });

  it("gives plain accesses no coherence, and lets them read later writes", () => {
    expect(can(run(store("x", 1), `${load("x", "a", "i32.load")}; ${load("x", "b", "i32.load")}`), 1, 0)).toBe(true);
    const buffering = run(
      `${load("x", "a", "i32.load")}; ${store("y", 1, "i32.store")}`,
      `${load("y", "b", "i32.load")}; ${store("x", 1, "i32.store")}`,
    );
    expect(can(buffering, 1, 1)).toBe(true);
  });

  it("keeps plain reads after two seqcst writes from seeing the earlier one: rule 3 (c)", () => {
    const reader = `${store("x", 2)}; block; i32.const 0; i32.atomic.load y; i32.eqz; br_if 0; ${load("x", "a", "i32.load")}; ${load("x", "b", "i32.load")}; end_block`;
    const result = run(`${store("x", 1)}; ${store("y", 1)}`, reader);
    expect([can(result, 2, 1), can(result, 1, 1), can(result, 2, 2)]).toEqual([false, true, true]);
  });

  it("tears a plain 8-byte read byte by byte, but never mixes two tear-free writes", () => {
    expect(valuesOf(run(store("x", 0x101, "i64.atomic.store"), load("x", "a", "i64.load")), "a")).toEqual([
      0, 1, 0x100, 0x101,
    ]);
    const racing = (how) =>
      valuesOf(run(store("x", 0x101, how), store("x", 0x202, how), load("x", "a", how.replace("store", "load"))), "a");
    expect(racing("i64.store")).toContain(0x201);
    expect(racing("i32.store")).not.toContain(0x201);
  });

  it("loses no outcome by its reductions, and replays each", () => {
    const base = standardLowering(hardware);
    const plainLoads = extend(base, {
      table: { load: { "monotonic acquire": ["{address}", "{type}.load{narrow}{unsigned} 0", "{result:set}"] } },
    });
    let compared = 0;
    for (const program of generated(hardware, 3, 50, { types: ["i8", "i32"] })) {
      const { target } = byTable(program, hardware, plainLoads);
      const all = unreducedOutcomes(target);
      if (all && ++compared) expect(new Set(target.exploration.outcomes.keys())).toEqual(all);
      for (const { witness } of [...target.outcomes.values()].slice(0, 3))
        expect(interleavingOf(witness).length).toBeGreaterThan(0);
    }
    expect(compared).toBeGreaterThan(35);
  });
});

describe("wasm's instructions", () => {
  it("cut the expected value of a narrow cmpxchg, and zero-extend its result", () => {
    const result = run(
      `${store("x", 255)}; i32.const 0; i32.const 0; i64.const -1; i64.const 258; i64.atomic.rmw8.cmpxchg_u x; i64.store a`,
    );
    expect([valuesOf(result, "x"), valuesOf(result, "a")]).toEqual([[2], [255]]);
  });

  it.each([
    ["i32.const 2; i32.atomic.load x; drop", /misaligned/],
    ["i32.const x+16; i32.load 4294967280; drop", /not memory/],
    ["i32.const 1; i32.const 0; i32.div_u; drop", /divides by zero/],
    ["unreachable", /unreachable/],
  ])("trap at %s", (body, cause) => {
    expect(causesOf(run(body))).toEqual([expect.stringMatching(cause)]);
  });

  it("check alignment on the effective address, and only for atomics", () => {
    expect(causesOf(run("i32.const 2; i32.atomic.load x+2; drop; i32.const 1; i32.load x:p2align=0; drop"))).toEqual(
      [],
    );
  });

  it.each([
    ["i32.const 0; i32.const 0; i64.const -1; memory.atomic.wait32 x; drop", /waiting and waking/],
    ["v128.const 0, 0; drop", /instruction "v128.const" is not modelled/],
    ["i32.const 0; i32.atomic.load8_s x; drop", /is not modelled/],
    ["i32.const 0; i32.atomic.load x:p2align=0; drop", /natural alignment/],
    ["i32.add", /too few operands/],
    ["i32.const 1; i64.const 1; i32.add; drop", /needs 32 bits/],
    ["i32.const 1", /leaves 1 values/],
    ["br 3", /no block or loop at depth 3/],
    ["block; end_loop", /ends no loop/],
    ["local.get 5; drop", /no local 5/],
    ["call missing", /no .functype declares/],
  ])("refuse %s, with its place", (body, message) => {
    expect(() => run(body)).toThrow(
      expect.objectContaining({ message: expect.stringMatching(message), span: expect.anything() }),
    );
  });
});

const forms = [
  ["-O2"],
  ["-O0"],
  ["-O2", "-wasm-keep-registers"],
  ["-O2", "-wasm-keep-registers", "-wasm-disable-explicit-locals"],
];

describeWith(["llc-22"], "llc's wasm assembly", () => {
  it.each(
    every(
      2,
      forms.map((flags) => [flags]),
    ),
  )("computes what the IR does with %j", (flags) => {
    const { control, memory, double, "i64 arithmetic": wide, "i8 atomics": narrow } = programsFor(hardware.target);
    for (const text of [
      control.parts[0],
      ...memory.parts,
      double.parts[0],
      wide.parts[0],
      ...narrow.parts.filter((_, i) => i % 17 === 0),
    ]) {
      expect(byAssembly(programOf(text), hardware, llcText(text, hardware, flags)).verdict, text).toBe("preserved");
    }
  });
});

describeWith(["llc-22", "shared"], "wasm's reference programs", () => {
  it("are preserved by the built-in lowering, and by llc in each form", () => {
    for (const { name, text, program } of referencePrograms("systems/wasm")) {
      const results = [
        byTable(program, hardware),
        ...forms.map((flags) => byAssembly(program, hardware, llcText(text, hardware, flags))),
      ];
      expect(
        results.map(({ verdict }) => verdict),
        name,
      ).toEqual(results.map(() => "preserved"));
    }
  });

  it("show an atomic load that was folded into a plain one", () => {
    const folder = "bugs/wasm32-folded-load";
    const { program } = referenceProgram(`${folder}/program.ll`);
    const verdicts = ["bad.s", "good.s"].map(
      (name) => byAssembly(program, hardware, readFileSync(join(shared, folder, name), "utf8")).verdict,
    );
    expect(verdicts).toEqual(["violated", "preserved"]);
  });
});
