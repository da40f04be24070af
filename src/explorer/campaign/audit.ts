/** Weakens each barrier or annotation of a lowering in turn, and looks for the program that needs it. */
import { InputError } from "../../syntax/diagnostic.js";
import { weakenings } from "../../targets/codegen/weakenings.js";
import type { Lowering } from "../../targets/contract/lowering.js";
import { hardwareOf } from "../../targets/hardware.js";
import type { Outcome } from "../check/behaviour.js";
import type { Verdict } from "../check/compare.js";
import { type CheckConfig, tableTranslator } from "../check/config.js";
import { checkLowered, lowerByTable } from "../check/lowered.js";
import type { TestSpec } from "../generate/spec.js";
import { requestOf } from "../generate/spec-program.js";
import { Batches, type GeneratorConfig } from "./batches.js";
import type { Finding } from "./finding.js";
import { nextTurn } from "./inline.js";
import { Checker } from "./jobs.js";

export interface WeakeningReport {
  readonly weakening: string;
  /** Whether a program shows that the weakening is wrong. */
  readonly needed: boolean;
  /** The programs that the weakening changed, and that were checked with it. */
  readonly tried: number;
  readonly operations?: number;
  readonly program?: string;
  readonly outcome?: Outcome;
  readonly violation?: Finding["violation"];
}

export interface AuditReport {
  /** `violated`: the lowering is wrong as it stands, and nothing can be said of its weakenings. */
  readonly verdict: Verdict;
  /** Why it is inconclusive. */
  readonly reason?: string;
  readonly lowering: string;
  readonly weakenings: readonly WeakeningReport[];
  /** For `violated`, the program that shows it. */
  readonly finding?: Finding;
  readonly checked: number;
  readonly seed: number;
  readonly seconds: number;
}

export interface Audit {
  readonly config: CheckConfig;
  readonly lowering: Lowering;
  readonly generator: GeneratorConfig;
  readonly until: { readonly runs?: number; readonly seconds?: number };
  readonly signal?: AbortSignal;
  readonly onProgress?: (checked: number, weakenings: readonly WeakeningReport[]) => void;
}

export async function runAudit({
  config,
  lowering,
  generator,
  until,
  signal,
  onProgress,
}: Audit): Promise<AuditReport> {
  const start = Date.now();
  const { runs = Number.POSITIVE_INFINITY, seconds = Number.POSITIVE_INFINITY } = until;
  const hardware = hardwareOf(config.machine ?? {});
  const options = { model: config.model, limits: config.limits, hardware };
  const weaker = weakenings(lowering);
  const reports = weaker.map(
    ({ description }): WeakeningReport => ({ weakening: description, needed: false, tried: 0 }),
  );
  const batches = new Batches(generator);
  let checked = 0;
  const ended = (verdict: Verdict, rest?: Pick<AuditReport, "reason" | "finding">): AuditReport => ({
    verdict,
    lowering: lowering.name,
    weakenings: verdict === "violated" ? [] : reports,
    checked,
    seed: generator.seed,
    seconds: (Date.now() - start) / 1000,
    ...rest,
  });
  const shrunk = (spec: TestSpec, by: Lowering): Finding | undefined =>
    new Checker({ ...config, loweringSource: { kind: "table", lowering: by } }, tableTranslator(hardware, by)).perform({
      kind: "shrink",
      spec,
    }).finding;

  /** Whether the lowering itself keeps the program's meaning. */
  const tryWeakenings = (spec: TestSpec): boolean => {
    const { program } = requestOf(spec);
    const standard = lowerByTable(program, hardware, lowering);
    const { verdict, source } = checkLowered(program, standard, options);
    if (verdict === "violated") return false;
    for (const [i, { weakening, needed, tried }] of reports.entries()) {
      const lowered = needed ? standard : lowerByTable(program, hardware, weaker[i].lowering);
      if (lowered.sources[0].text === standard.sources[0].text) continue;
      const isWrong = checkLowered(program, lowered, options, source).verdict === "violated";
      const { operations, program: text, violation } = (isWrong && shrunk(spec, weaker[i].lowering)) || {};
      const shown = { operations, program: text, outcome: violation?.outcome, violation };
      reports[i] = { weakening, needed: violation !== undefined, tried: tried + 1, ...shown };
    }
    return true;
  };

  const isOpen = (): boolean => reports.some(({ needed }) => !needed);
  while (checked < runs && isOpen()) {
    onProgress?.(checked, [...reports]);
    for (const spec of batches.next(runs - checked)?.specs ?? []) {
      await nextTurn();
      if (signal?.aborted && isOpen()) return ended("inconclusive", { reason: "it was interrupted" });
      if (Date.now() - start >= 1000 * seconds && isOpen())
        return ended("inconclusive", {
          reason: `the clock cut it short after ${seconds} s; give --runs alone, or more --time`,
        });
      try {
        if (!tryWeakenings(spec)) return ended("violated", { finding: shrunk(spec, lowering) });
      } catch (error) {
        // A program that the lowering refuses says nothing about its barriers.
        if (!(error instanceof InputError)) throw error;
      }
      checked++;
    }
  }
  return ended("preserved");
}
