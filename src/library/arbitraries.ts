import type { Arbitrary } from "fast-check";
import { programText } from "../explorer/campaign/finding.js";
import { configOf } from "../explorer/check/node/resolve.js";
import { type LoweringOptions, machineOfOptions, namesTarget, settingsOf } from "../explorer/check/options.js";
import { type Family, SpecArbitrary } from "../explorer/generate/arbitrary.js";
import { profileOf } from "../explorer/generate/profile.js";
import { requestOf } from "../explorer/generate/spec-program.js";
import { profileFor } from "../explorer/node/generator-config.js";
import { probe } from "../explorer/node/tools.js";
import { irProgram, type Program } from "./program.js";

/** The options that the programs will be checked with. They decide which widths, operators and scopes are drawn. */
export interface ArbitraryOptions extends LoweringOptions {
  /** From 2 to 4, which is the default. */
  readonly maxThreads?: number;
}

function arbitraryOf(options: ArbitraryOptions, family?: Family): Arbitrary<Program> {
  const { lowering, llc, cc, mix, opt, maxThreads = 4 } = options;
  const config = namesTarget(machineOfOptions(options)) || lowering || cc || mix || opt ? configOf(options) : undefined;
  const profile = config
    ? profileFor(config)
    : profileOf({ model: settingsOf(options).model, llvmVersion: llc && probe(llc[0]).llvmVersion });
  const mostThreads = Math.max(2, Math.min(maxThreads, profile.mostThreads));
  return new SpecArbitrary({ ...profile, mostThreads }, family).map(({ spec }) =>
    irProgram(programText(requestOf(spec).program, { machine: config?.machine })),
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
