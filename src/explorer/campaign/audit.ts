/** Weakens each barrier or annotation of a lowering in turn, and looks for the program that needs it. */
import { InputError } from "../../syntax/diagnostic.js";
import { weakenings } from "../../targets/codegen/weakenings.js";
import type { Lowering } from "../../targets/contract/lowering.js";
import { hardwareOf } from "../../targets/hardware.js";
import { type CheckConfig, tableTranslator } from "../check/config.js";
import { checkLowered, lowerByTable } from "../check/lowered.js";
import { requestOf } from "../generate/spec-program.js";
import { Batches, type GeneratorConfig } from "./batches.js";
import type { Finding } from "./finding.js";
import { Checker } from "./jobs.js";

export interface Audited {
  readonly description: string;
  /** The programs that the weakening changed, and that were checked with it. */
  tried: number;
  finding?: Finding;
}

export interface Audit {
  readonly config: CheckConfig;
  readonly lowering: Lowering;
  readonly generator: GeneratorConfig;
  /** Asked after each batch, with the number of programs so far. */
  readonly goesOn: (programs: number, results: readonly Audited[]) => boolean;
  readonly runs: number;
}

export interface AuditResult {
  readonly programs: number;
  readonly results: readonly Audited[];
  /** A program that the lowering itself gets wrong. Nothing can be said of its weakenings then. */
  readonly unsound?: Finding;
}

export function audit({ config, lowering, generator, runs, goesOn }: Audit): AuditResult {
  const hardware = hardwareOf(config.machine ?? {});
  const options = { model: config.model, limits: config.limits, hardware };
  const weaker = weakenings(lowering);
  const results = weaker.map(({ description }): Audited => ({ description, tried: 0 }));
  const batches = new Batches(generator);
  let programs = 0;
  while (programs < runs && results.some(({ finding }) => !finding) && goesOn(programs, results)) {
    for (const spec of batches.next(runs - programs)?.specs ?? []) {
      const { program } = requestOf(spec);
      const shrunk = (by: Lowering): Finding | undefined =>
        new Checker(
          { ...config, loweringSource: { kind: "table", lowering: by } },
          tableTranslator(hardware, by),
        ).perform({
          kind: "shrink",
          spec,
        }).finding;
      try {
        const standard = lowerByTable(program, hardware, lowering);
        if (checkLowered(program, standard, options).verdict === "violated")
          return { programs, results, unsound: shrunk(lowering) };
        for (const [i, result] of results.entries()) {
          const lowered = result.finding ? standard : lowerByTable(program, hardware, weaker[i].lowering);
          if (lowered.sources[0].text === standard.sources[0].text) continue;
          result.tried++;
          if (checkLowered(program, lowered, options).verdict === "violated")
            result.finding = shrunk(weaker[i].lowering);
        }
      } catch (error) {
        // A program that the lowering refuses says nothing about its barriers.
        if (!(error instanceof InputError)) throw error;
      }
      programs++;
    }
  }
  return { programs, results };
}
