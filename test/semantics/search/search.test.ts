import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { checkLowered, lowerByTable } from "../../../src/explorer/check/lowered.js";
import { SpecArbitrary } from "../../../src/explorer/generate/arbitrary.js";
import { profileOf } from "../../../src/explorer/generate/profile.js";
import { requestOf } from "../../../src/explorer/generate/spec-program.js";
import { exploreExecutable } from "../../../src/semantics/search/exploration.js";
import { replay } from "../../../src/semantics/search/replay.js";
import { resultOfRun } from "../../../src/semantics/search/run.js";
import { defaultLimits } from "../../../src/syntax/limits.js";
import { standardLowering } from "../../../src/targets/codegen/lowering.js";
import { hardwareOf } from "../../../src/targets/hardware.js";
import { targets } from "../../../src/targets/registry.js";

describe.each(targets.map(({ name }) => name))("the search on %s and on the IR", (target) => {
  const hardware = hardwareOf({ target });
  const forBothSides = (numRuns, mostThreads, check) =>
    fc.assert(
      fc.property(new SpecArbitrary(profileOf({ hardware, mostThreads })), ({ spec }) => {
        const { program } = requestOf(spec);
        const comparison = checkLowered(program, lowerByTable(program, hardware, standardLowering(hardware)));
        check(comparison.source);
        check(comparison.target);
      }),
      { seed: 2, numRuns },
    );

  it("gives each outcome an interleaving that replays, step by step, to that outcome", () => {
    forBothSides(60, 4, ({ executable, exploration }) => {
      expect(exploration.outcomes.size).toBeGreaterThan(0);
      for (const { values, witness } of exploration.outcomes.values()) {
        const { machine, states } = replay(witness);
        expect(resultOfRun(executable, witness.paths, machine, states.at(-1)).values).toEqual(values);
        const lines = witness.steps.flatMap((step, i) => machine.describe(states[i], step));
        for (const { thread, event } of lines) expect(witness.paths[thread].events[event]).toBeDefined();
      }
    });
  });

  it("finds with its reductions just what trying every step finds", () => {
    forBothSides(25, 2, ({ executable, exploration }) => {
      const limits = {
        ...defaultLimits,
        states: 500_000,
        without: ["machine-search", "feasibility", "execution-graphs"],
      };
      const { outcomes, isBounded } = exploreExecutable(executable, { limits });
      fc.pre(isBounded);
      expect(new Set(outcomes.keys())).toEqual(new Set(exploration.outcomes.keys()));
    });
  });
});
