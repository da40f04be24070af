import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { graphOf } from "../../viz/graph.js";
import { viewModelOf } from "../../viz/view-model.js";
import { example, fenceline, scratch } from "../support/cli.js";
import { describeWith, shared } from "../support/needs.js";
import { load, lowered, messagePassing, program, ran, spoilt, store, storeBuffering, violations } from "./cases.js";

const graph = (explored) => graphOf(viewModelOf(explored));
const blamed = ({ execution }) =>
  execution.events.filter(({ isBlamed }) => isBlamed).map(({ instruction }) => instruction);
const cycleOf = ({ execution }) =>
  execution.edges
    .filter(({ isOnCycle }) => isOnCycle)
    .map(({ kind }) => kind)
    .sort()
    .join(" ");

describe("a violation with a cycle", () => {
  it.each([
    ["store buffering on x86", "fr fr po po", "seq-cst", /^movl %eax, [xy]/],
    ["message passing on AArch64", "fr po po rf", "coherence", /^ldr /],
    ["IRIW on POWER", "fr fr po po rf rf", "seq-cst", /^lwsync$/],
    ["a retry loop on RISC-V", "fr po po rf", "coherence", /^lr\.w /],
    ["message passing on AMDGPU", "fr po po rf", "coherence", /^global_load/],
  ])("%s has the cycle %s, which breaks %s", (name, cycle, rule, culprit) => {
    const found = graph(violations[name]());
    expect([cycleOf(found), found.rule.name]).toEqual([cycle, rule]);
    expect(blamed(found)).toEqual([expect.stringMatching(culprit)]);
  });

  it("is put into one sentence, and only the edge that is not kept is marked", () => {
    const { sentence, execution } = graph(violations["message passing on AArch64"]());
    expect(sentence).toBe(
      "P0 writes x = 1 and then writes y = 1, while P1 sees y = 1 and then still reads the old x = 0: a cycle that the IR forbids.",
    );
    const unkept = execution.edges.filter(({ isUnkept }) => isUnkept);
    expect(unkept.map(({ from, to }) => [execution.events[from].operation, execution.events[to].operation])).toEqual([
      ["load acquire", "load monotonic"],
    ]);
  });

  it("blames the store where the release is lost", () => {
    const found = graph(spoilt(messagePassing, "aarch64", "stlr", "str"));
    expect(found.execution.events.filter(({ isBlamed }) => isBlamed)).toMatchObject([{ operation: "store release" }]);
  });

  it("shows a write inside an update that is not atomic", () => {
    const add = ["%old = atomicrmw add ptr @x, i32 1 monotonic, align 4"];
    const found = graph(spoilt(program(["x"], [add, add]), "x86_64", /lock;?\s+/g));
    expect(found.sentence).toMatch(/^P\d writes x = 1 in the middle of P\d's atomic update/);
    expect([cycleOf(found), found.rule.name]).toEqual(["co fr rmw", "atomicity"]);
  });

  it("names an update that has no instruction", () => {
    const update = "%u = atomicrmw or ptr @s, i32 0 acq_rel, align 4";
    const text = storeBuffering("monotonic")
      .replace(/^ {2}%[ab] = load/gm, `  ${update}\n$&`)
      .replace("\n", "\n@s = global i32 0\n");
    expect(graph(spoilt(text, "x86_64", /^\s*lock.*$/gm)).blame).toMatch(/atomicrmw or .* has no instruction/);
  });
});

describe("a violation with no cycle", () => {
  it("that is a wrong value says what the IR gives", () => {
    const found = graph(spoilt(program(["x"], [[store("x", "monotonic", 5)]]), "riscv64", /, 5$/m, ", 6"));
    expect(found.sentence).toMatch(/ends with x = 6, where the IR gives only 5\.$/);
    expect(blamed(found)).toEqual([expect.stringMatching(/^sw /)]);
  });

  it("is not laid to a cycle that the IR allows", () => {
    const viewModel = viewModelOf(spoilt(storeBuffering("monotonic"), "x86_64", "$1", "$7"));
    const row = viewModel.rows.find(({ label }) => label === "x=7 y=1 a=0 b=0");
    const { sentence, cycle } = viewModel.explain(viewModel.sides[1], row.witnesses[1], row.label);
    expect([sentence, cycle]).toEqual([expect.stringContaining("wrong value"), undefined]);
  });

  it("that is a tear blames both halves", () => {
    const text = program(["x", "a"], [[store("x", "monotonic", 65537)], load("x", "monotonic", "a")]);
    const found = graph(spoilt(text, "riscv64", /sw (\w+), 0\((\w+)\)/, "sh $1, 0($2)\n sh $1, 2($2)"));
    expect(found.sentence).toMatch(/^P0's 32-bit atomic store is torn/);
    expect(blamed(found)).toHaveLength(2);
  });

  it("that is a tear within one access blames the one that is plain", () => {
    const text = program(["x", "a"], [[store("x", "monotonic", 65537)], load("x", "monotonic", "a")]);
    const found = graph(spoilt(text, "wasm32", "atomic.load", "load"));
    expect([found.sentence, ...blamed(found)]).toEqual([
      expect.stringContaining("is torn"),
      expect.stringMatching(/^i32\.load/),
    ]);
  });

  it("that is a hang says so", () => {
    const found = graph(spoilt(program(["x"], [[store("x", "monotonic")]]), "aarch64", "ret", "1: b 1b"));
    expect([found.ending, found.sentence]).toEqual(["hang in P0", expect.stringMatching(/^P0 never ends/)]);
  });
});

describe("origins", () => {
  const tied = ({ origins, source, lowered: assembly }, pattern) =>
    origins
      .filter(([line]) => pattern.test(assembly.text.split("\n")[line - 1]))
      .map(([, line]) => source.text.split("\n")[line - 1].trim());

  it("come from the table", () => {
    expect(tied(graph(lowered(messagePassing, "riscv64")), /fence rw, w/)).toEqual([store("y", "release")]);
  });

  it("are matched in a compiler's assembly, with barriers, retry loops and results", () => {
    const found = graph(violations["a retry loop on RISC-V"]());
    expect(tied(found, /fence rw, w/)).toEqual([store("y", "release")]);
    expect(tied(found, /lr\.w|not |sc\.w/)).toEqual(Array(3).fill(expect.stringContaining("atomicrmw nand")));
    expect(tied(found, /, b$/)).toEqual(["store i32 %b, ptr @b, align 4"]);
  });
});

describe("a step that passes an earlier access", () => {
  it("says which", () => {
    const { steps } = graph(violations["message passing on AArch64"]()).interleaving;
    expect(steps.flatMap(({ lines }) => lines).filter(({ passes }) => passes)).toMatchObject([
      { effect: "reads x = 0 from memory", passes: "read of y" },
    ]);
  });
});

describe("a run that needs no reordering", () => {
  it("is shown with the threads taking turns", () => {
    const { interleaving, sentence } = graph(ran(storeBuffering(), { why: "a=0 b=1" }));
    expect(sentence).toMatch(/no reordering/);
    expect(interleaving.steps.map(({ lines }) => `P${lines[0].thread} ${lines[0].action}`)).toEqual([
      "P0 write",
      "P0 read",
      "P1 write",
      "P1 read",
    ]);
  });
});

describeWith(["shared"], "real bugs", () => {
  const { folder } = scratch();
  const bugs = join(shared, "bugs");

  it("each have a sentence and an instruction to blame", () => {
    for (const name of readdirSync(bugs).filter((entry) => !/README|not-bugs/.test(entry))) {
      const file = join(folder, `${name}.json`);
      fenceline(["check", join(bugs, name, "program.ll"), "--asm", join(bugs, name, "bad.s"), "--graph", file]);
      const found = JSON.parse(readFileSync(file, "utf8"));
      expect(found.sentence, name).toMatch(/a cycle that the IR forbids|is torn|wrong value/);
      expect(blamed(found).length, name).toBeGreaterThan(0);
    }
  });
});

describe("a program that starts threads", () => {
  const picture = join(scratch().folder, "lock.dot");

  it("names the cells by which they start and end", () => {
    fenceline(["run", example("spin-lock.c"), "--graph", picture]);
    expect(readFileSync(picture, "utf8")).toMatch(/starts P1/);
  });
});
