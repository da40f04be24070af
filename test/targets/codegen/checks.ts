/** Ways to lower and check a program, for the tests of lowerings and of the wasm and AMDGPU targets. */

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sample } from "fast-check";
import { outcomesOf } from "../../../src/explorer/check/behaviour.js";
import { checkLowered, lowerByTable } from "../../../src/explorer/check/lowered.js";
import { SpecArbitrary } from "../../../src/explorer/generate/arbitrary.js";
import { profileOf } from "../../../src/explorer/generate/profile.js";
import { requestOf } from "../../../src/explorer/generate/spec-program.js";
import { runLlc } from "../../../src/explorer/node/compilers.js";
import { probe } from "../../../src/explorer/node/tools.js";
import { keyOf } from "../../../src/semantics/search/outcome.js";
import { resultOfRun } from "../../../src/semantics/search/run.js";
import { defaultLimits } from "../../../src/syntax/limits.js";
import { expandNaclIntrinsics } from "../../../src/syntax/llvm/nacl.js";
import { standardLowering } from "../../../src/targets/codegen/lowering.js";
import { hardwareOf, machineOfLowering } from "../../../src/targets/hardware.js";
import { shared } from "../../support/needs.js";
import { programOf } from "./programs.js";

export const hardwareFor = (lowering, machine = {}) => hardwareOf(machineOfLowering(lowering, machine));

/** On PTX, reading a constant is an access too. */
const limits = { ...defaultLimits, events: 1024 };

export const byTable = (program, hardware, lowering = standardLowering(hardware)) =>
  checkLowered(program, lowerByTable(program, hardware, lowering), { limits });

export const byAssembly = (program, hardware, ...texts) =>
  checkLowered(
    program,
    { kind: "assembly", hardware, sources: texts.map((text) => ({ file: "test.s", text })) },
    { limits },
  );

export const llcText = (text, hardware, flags = [], llc = "llc-22") => runLlc(probe(llc), flags, hardware, text).text;

/** The values that one global can end with in the target, in ascending order. */
export const valuesOf = ({ target }, name) =>
  [...new Set(outcomesOf(target).map((outcome) => Number(outcome[name])))].sort((a, b) => a - b);

export const causesOf = ({ target }) => target.exploration.problems.map(({ cause }) => cause);

export function generated(hardware, seed, numRuns, options = {}) {
  const arbitrary = new SpecArbitrary({ ...profileOf({ hardware }), ...options });
  return sample(arbitrary, { seed, numRuns }).map(({ spec }) => requestOf(spec).program);
}

/** A reference program, with the machine and llc's other flags that its comments name. */
export function referenceProgram(path) {
  const text = readFileSync(join(shared, path), "utf8");
  const read = programOf(text);
  const program = { ...read, module: expandNaclIntrinsics(read.module) };
  const { target, triple, flags = "" } = program.defaults;
  const [cpu, features] = ["mcpu", "mattr"].map((name) => new RegExp(`-${name}=(\\S+)`).exec(flags)?.[1]);
  const rest = flags.split(" ").filter((flag) => !/^-(mcpu|mattr|O)/.test(flag));
  return { text, program, hardware: hardwareOf({ target, triple, cpu, features }), flags: rest };
}

export const referencePrograms = (folder) =>
  readdirSync(join(shared, folder)).map((name) => ({ name, ...referenceProgram(join(folder, name)) }));

/** The outcomes of a behaviour, found again with every enabled step and no reduction. Nothing if that is too many states. */
export function unreducedOutcomes({ executable, exploration }, mostStates = 5000) {
  const outcomes = new Set();
  let states = 0;
  const choices = exploration
    .paths()
    .reduce((all, paths) => all.flatMap((chosen) => paths.map((path) => [...chosen, path])), [[]]);
  for (const paths of choices) {
    const machine = executable.memorySystem.machine(paths, executable);
    const seen = new Map([["", machine.initial()]]);
    for (const state of seen.values()) {
      if (++states > mostStates) return undefined;
      const values = machine.finished(state) && resultOfRun(executable, paths, machine, state).values;
      if (values) outcomes.add(keyOf(values));
      for (const next of machine.enabled(state).map((step) => machine.next(state, step)))
        if (next) seen.set(next.join(), next);
    }
  }
  return outcomes;
}
