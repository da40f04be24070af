/** Holds an object file to its assembly: llc writes both for generated programs, and each must give the same outcomes. */
import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { outcomesOf } from "../src/explorer/check/behaviour.js";
import { checkLowered } from "../src/explorer/check/lowered.js";
import { givenCode } from "../src/explorer/check/node/given-code.js";
import { configOf } from "../src/explorer/check/node/resolve.js";
import { SpecArbitrary } from "../src/explorer/generate/arbitrary.js";
import { requestOf } from "../src/explorer/generate/spec-program.js";
import { llcCommand } from "../src/explorer/node/compilers.js";
import { profileFor } from "../src/explorer/node/generator-config.js";
import { probe } from "../src/explorer/node/tools.js";
import { merged, prefixOf } from "../src/explorer/toolchain/renaming.js";
import { InputError, type SourceText } from "../src/syntax/diagnostic.js";
import { printModule } from "../src/syntax/llvm/print.js";
import type { Program } from "../src/syntax/program.js";
import type { Hardware } from "../src/targets/contract/target.js";
import { hardwareOf } from "../src/targets/hardware.js";
import { targets } from "../src/targets/registry.js";

export const cpuTargets = targets.filter(({ machineCode }) => machineCode).map(({ name }) => name);

const programsInModule = 25;

function answerOf(program: Program, index: number, sources: readonly SourceText[], hardware: Hardware): string {
  try {
    const { verdict, target } = checkLowered(program, { kind: "assembly", hardware, sources, prefix: prefixOf(index) });
    return [verdict, ...outcomesOf(target).map((outcome) => JSON.stringify(outcome))].join(" ");
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return `refused: ${error.message} (${error.span?.source.text.split("\n")[error.span.line - 1]})`;
  }
}

export interface ObjectComparison {
  /** The programs whose assembly has a verdict. */
  compared: number;
  readonly differences: string[];
}

/** `command` is llc with its flags, and `target` a name or a triple. */
export function compareObjects(target: string, command: readonly string[], count: number): ObjectComparison {
  const config = configOf({ target, llc: command });
  const hardware = hardwareOf(config.machine ?? {});
  const [llc, ...flags] = llcCommand(probe(command[0]), command.slice(1), hardware);
  const result: ObjectComparison = { compared: 0, differences: [] };
  const compare = (programs: readonly Program[]): void => {
    const input = printModule(merged(programs.map(({ module }) => module)), hardware.layout);
    let outputs: Uint8Array[];
    try {
      outputs = ["asm", "obj"].map((kind) =>
        execFileSync(llc, [...flags, `-filetype=${kind}`], { input, stdio: "pipe" }),
      );
    } catch {
      // A program that crashes llc has no object.
      if (programs.length > 1) for (const program of programs) compare([program]);
      return;
    }
    const [assembly, object] = outputs.map((bytes) => givenCode(bytes, hardware).sources);
    for (const [i, program] of programs.entries()) {
      const [expected, found] = [assembly, object].map((sources) => answerOf(program, i, sources, hardware));
      if (expected.startsWith("refused")) continue;
      result.compared++;
      if (found !== expected) result.differences.push(`assembly: ${expected}\nobject: ${found}`);
    }
  };
  const arbitrary = new SpecArbitrary(profileFor(config));
  for (let seed = 1; result.compared < count && seed <= count; seed++) {
    const samples = fc.sample(arbitrary, { seed, numRuns: Math.min(programsInModule, count - result.compared) });
    compare(samples.map(({ spec }) => requestOf(spec).program));
  }
  return result;
}

/** Says whether there is no difference. */
export function objectTable(llc: string, only: RegExp): boolean {
  console.log("\n| target | programs | differences |\n| --- | --- | --- |");
  let agrees = true;
  for (const target of cpuTargets.filter((name) => only.test(name))) {
    const results = ["-O0", "-O2"].map((level) => compareObjects(target, [llc, level], 250));
    const differences = results.flatMap((result) => result.differences);
    console.log(`| ${target} | ${results[0].compared + results[1].compared} | ${differences.length} |`);
    for (const difference of differences.slice(0, 3)) console.error(difference);
    agrees &&= differences.length === 0;
  }
  return agrees;
}
