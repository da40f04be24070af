import type { Arbitrary } from "fast-check";
import { programText } from "../explorer/campaign/finding.js";
import { type Family, SpecArbitrary } from "../explorer/generate/arbitrary.js";
import { profileOf } from "../explorer/generate/profile.js";
import { requestOf } from "../explorer/generate/spec-program.js";
import { llvmVersionOf } from "../explorer/node/tools.js";
import { hardwareOf } from "../targets/hardware.js";
import { type LoweringOptions, machineOf } from "./checks.js";
import { irProgram, type Program } from "./program.js";

/** The options that the programs will be checked with. They decide which widths, operators and scopes are drawn. */
export interface ArbitraryOptions extends LoweringOptions {
  /** From 2 to 4, which is the default. */
  readonly maxThreads?: number;
}

function arbitraryOf(options: ArbitraryOptions, family?: Family): Arbitrary<Program> {
  const machine = machineOf(options);
  const { model, llc, cc, maxThreads = 4 } = options;
  const hardware = machine && hardwareOf(machine);
  const profile = profileOf({
    hardware,
    model,
    llvmVersion: llc && llvmVersionOf(llc[0]),
    isC: cc !== undefined,
    mostThreads: Math.max(2, maxThreads),
  });
  return new SpecArbitrary(profile, family).map(({ spec }) =>
    irProgram(programText(requestOf(spec).program, { machine })),
  );
}

/** The mixture that `fenceline explore` draws from. Each shrinks to a locally minimal program. */
export const programs = (options: ArbitraryOptions = {}): Arbitrary<Program> => arbitraryOf(options);

/** Programs built round a cycle that the IR only just forbids. They expose missing barriers. */
export const cyclePrograms = (options: ArbitraryOptions = {}): Arbitrary<Program> => arbitraryOf(options, "cycle");

/** One to three operations on one location, at boundary values. They expose wrong values, lost updates and tearing. */
export const valuePrograms = (options: ArbitraryOptions = {}): Arbitrary<Program> => arbitraryOf(options, "values");

/** Threads of any operations. */
export const freeFormPrograms = (options: ArbitraryOptions = {}): Arbitrary<Program> => arbitraryOf(options, "free");
