/** `fenceline qualify` */
import { existsSync } from "node:fs";
import { qualify } from "../../library/qualify.js";
import { Exit } from "../exit.js";
import { untilInterrupted } from "../interruption.js";
import { loweringOptionsOf } from "../library-options.js";
import type { Options } from "../options.js";
import { printQualification, qualificationListeners } from "../print/qualification.js";

export async function qualifyCommand(_: string[], options: Options): Promise<Exit> {
  const {
    seed,
    time,
    jobs,
    queue,
    resume,
    allowRefused,
    baseline,
    updateBaseline,
    out = "fenceline-findings",
  } = options;
  const lowering = await loweringOptionsOf(options);
  const asked = {
    ...lowering,
    target: lowering.target?.split(","),
    seed,
    time,
    jobs,
    queue,
    resume,
    allowRefused,
    baseline,
    updateBaseline,
    out,
  };
  const recordedIn = baseline && (updateBaseline || !existsSync(baseline)) ? baseline : undefined;
  const report = await untilInterrupted((signal) => qualify({ ...asked, signal, ...qualificationListeners(options) }));
  printQualification(report, recordedIn, options);
  if (report.findings.some(({ known }) => !known)) return Exit.violation;
  return report.shortfall ? Exit.inconclusive : Exit.ok;
}
