import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { specificationOf } from "../../../src/explorer/cat/node/specifications.js";
import { secondOpinionOn } from "../../../src/explorer/cat/second-opinion.js";
import { behaviourOf } from "../../../src/explorer/check/behaviour.js";
import { checkProgram } from "../../../src/explorer/check/node/request.js";
import { checkLowering, cyclePrograms, defineLowering, freeFormPrograms } from "../../../src/index.js";
import { CatModel } from "../../../src/semantics/cat/model.js";
import { isAccess, overlap } from "../../../src/semantics/program/event.js";
import { defaultLimits } from "../../../src/syntax/limits.js";
import { load, report, store, threads } from "../../support/programs.js";

const numRuns = Number(process.env.FENCELINE_RUNS ?? 20);
const limits = { ...defaultLimits, states: 300_000 };

const accessesOf = ({ exploration }) =>
  exploration
    .paths()
    .flat()
    .flatMap(({ events }) => events.filter(isAccess));
const hasOneSize = (accesses) =>
  accesses.every((a) => accesses.every((b) => !overlap(a, b) || (a.address === b.address && a.size === b.size)));
const keysOf = ({ outcomes }) => [...outcomes.keys()].sort();

function underFile(behaviour) {
  const { executable } = behaviour;
  const memorySystem = specificationOf(executable.memorySystem.specification).inPlaceOf(executable.memorySystem);
  const stated = behaviourOf(behaviour, { ...executable, memorySystem }, { limits });
  fc.pre(!behaviour.exploration.cut && !stated.exploration.cut && hasOneSize(accessesOf(behaviour)));
  return stated;
}

const holds = (options, check) =>
  fc.assert(
    fc.property(fc.oneof(cyclePrograms(options), freeFormPrograms(options)), (program) =>
      check(checkProgram(program, options).comparison),
    ),
    { numRuns, seed: 1, endOnFailure: true },
  );

describe("a machine and its file", () => {
  it.each([
    ["x86_64", ""],
    ["aarch64", ""],
    ["aarch64", "+lse,+rcpc"],
    ["riscv64", ""],
    ["riscv64", "+zacas,+zalasr"],
    ["riscv64", "+ztso"],
    ["ppc64le", ""],
    ["armv7", ""],
    ["loongarch64", ""],
    ["loongarch64", "+ld-seq-sa"],
    ["mips64", ""],
    ["s390x", ""],
  ])("have the same outcomes on %s %s", (target, mattr) => {
    holds({ target, mattr, limits }, ({ target: machine }) => {
      expect(keysOf(underFile(machine))).toEqual(keysOf(machine));
    });
  });

  it("have the same outcomes in the IR, where no read is racy", () => {
    holds({ target: "x86_64", limits }, ({ source }) => {
      const stated = underFile(source);
      fc.pre(!stated.exploration.flags.includes("data-race"));
      expect(keysOf(stated)).toEqual(keysOf(source));
    });
  });
});

describe("a second opinion", () => {
  const lowering = defineLowering({
    target: "aarch64",
    table: { load: { acquire: ["ldr{size} {result}, [{address}]"] } },
  });
  const program = threads(
    `${store("x", 1, "monotonic")}; ${store("y", 1, "release")}`,
    `${load("a", "y", "acquire")}; ${load("b", "x", "monotonic")}; ${report("a", "b")}`,
  );
  const modelOf = (text) => new CatModel({ model: { file: "other.cat", text }, included: {}, variants: [] });
  const opinionWith = (file, text) => () =>
    secondOpinionOn(checkProgram(program, { lowering }).comparison, (asked) =>
      asked.file === file ? modelOf(text) : specificationOf(asked),
    );

  it("names the files that agree with a violation", () => {
    expect(checkLowering(program, { lowering }).secondOpinion).toEqual({
      allowedBy: "aarch64.cat",
      forbiddenBy: "llvm.cat",
    });
  });

  it("is not asked where there is none", () => {
    expect(checkLowering(program, { target: "aarch64" }).secondOpinion).toBeUndefined();
  });

  it("takes a disagreement for a fault of the tool", () => {
    expect(opinionWith("aarch64.cat", 'include "cos.cat" acyclic po | rf | co | fr')).toThrow(
      "a run that aarch64.cat forbids",
    );
    expect(opinionWith("llvm.cat", 'include "cos.cat"')).toThrow("llvm.cat allows");
  });
});
