/** A campaign's findings and crashes, made fit to be filed. */

import { readIr } from "../../../syntax/llvm/read.js";
import type { Program } from "../../../syntax/program.js";
import { isCrash } from "../../campaign/coverage.js";
import type { Finding } from "../../campaign/finding.js";
import type { Tally } from "../../campaign/state.js";
import { type CheckConfig, pathOf } from "../../check/config.js";
import { CompilerFailure, type Probe, probe } from "../../node/tools.js";
import { atomicsIn, shrunkCrash } from "../crash.js";
import type { Filing } from "../filing/filing.js";
import { issueText } from "../filing/issue.js";
import { causeOfCrash, type RootCause } from "../root-cause.js";
import { causeText, type Sighting } from "../rows.js";
import { compile } from "./compile.js";
import { type Configuration, configurationOf } from "./configurations.js";
import { fileCrash, fileProgram } from "./filing.js";

export interface Filed {
  readonly sighting: Sighting;
  readonly filing: Filing;
}

/** An optimiser and a mix of two lowerings have no one back end to file against. */
export function configurationFor(config: CheckConfig, toolAt: Probe = probe): Configuration | undefined {
  const { loweringSource: by, machine } = config;
  if (!machine || by.kind === "opt" || by.kind === "mix") return undefined;
  return configurationOf(
    { ...config, machine, loweringSource: by },
    by.kind === "table" ? undefined : toolAt(pathOf(by)),
  );
}

const sightingOf = (
  { name, hardware }: Configuration,
  { kind, what, family }: RootCause,
  operations: readonly string[],
  count = 1,
): Sighting => ({
  kind,
  what,
  family,
  target: hardware.target.name,
  operations,
  configurations: [name],
  count,
});

export function filedFinding(configuration: Configuration, finding: Finding): Filed {
  const { root, cause, program } = finding;
  const together = {
    kind: program.includes("@P1(") ? "order" : "value",
    what: `these go wrong side by side: ${cause}`,
    family: "",
  } as const;
  const sighting = sightingOf(configuration, root ?? together, root ? [root.operation] : []);
  return { sighting, filing: fileProgram(configuration, finding, sighting.kind) };
}

export const crashesIn = (tallies: readonly Tally[]): Tally[] => tallies.filter(({ cause }) => isCrash(cause));

/** One for each cause among a campaign's refusals that is a crash, with its program shrunk until the `deadline`. */
export function filedCrashes(
  configuration: Configuration,
  tallies: readonly Tally[],
  deadline = Number.POSITIVE_INFINITY,
): Filed[] {
  const causeOf = (program: Program): string | undefined => {
    try {
      compile(configuration, program);
    } catch (error) {
      if (error instanceof CompilerFailure && error.kind === "crash") return causeOfCrash(error.message).what;
    }
    return undefined;
  };
  const filed = new Map<string, Filed>();
  for (const { program: text, count } of crashesIn(tallies)) {
    const start = readIr({ file: "program.ll", text });
    const what = causeOf(start);
    const known = what === undefined ? undefined : filed.get(what);
    if (what === undefined) continue;
    if (known) {
      filed.set(what, { ...known, sighting: { ...known.sighting, count: known.sighting.count + count } });
      continue;
    }
    const program = shrunkCrash(start, (other) => Date.now() < deadline && causeOf(other) === what);
    const sighting = sightingOf(configuration, { kind: "crash", what, family: "" }, atomicsIn(program), count);
    filed.set(what, { sighting, filing: fileCrash(configuration, program) });
  }
  return [...filed.values()];
}

export const filesOf = ({ sighting, filing }: Filed): Record<string, string> => ({
  ...filing.files,
  "issue.md": issueText(`[${sighting.target}] ${causeText(sighting)}`, filing, sighting),
});
