/** `fenceline explore` */
import { existsSync } from "node:fs";
import { namesLowering } from "../../explorer/check/options.js";
import { explore } from "../../library/campaigns.js";
import { InputError } from "../../syntax/diagnostic.js";
import { Exit } from "../exit.js";
import { untilInterrupted } from "../interruption.js";
import { loweringOptionsOf } from "../library-options.js";
import type { Options } from "../options.js";
import { campaignListeners, printCampaign } from "../print/campaign.js";
import { tour } from "./tour.js";

export async function exploreCommand(_: string[], options: Options): Promise<Exit> {
  const { seed, runs, time, exhaustive, jobs, queue, resume, allowRefused, baseline, updateBaseline, graph } = options;
  const search = { seed, runs, time, exhaustive, jobs, queue, resume, allowRefused, baseline, updateBaseline, graph };
  const asked = { ...(await loweringOptionsOf(options)), ...search, out: options.out ?? "fenceline-findings" };
  if (!namesLowering(asked) && !resume) {
    const stray = (["mattr", "mcpu", "exhaustive", "queue", "baseline", "passes"] as const).find(
      (name) => options[name] !== undefined,
    );
    if (!stray) return untilInterrupted((signal) => tour({ ...asked, signal }, options));
    throw new InputError(undefined, `--${stray} needs something to search`, {
      help: "add --target, --lowering or a compiler",
    });
  }
  const recordedIn = baseline && (updateBaseline || !existsSync(baseline)) ? baseline : undefined;
  const report = await untilInterrupted((signal) => explore({ ...asked, signal, ...campaignListeners(options) }));
  printCampaign(report, recordedIn, options);
  if (report.findings.some(({ known }) => !known)) return Exit.violation;
  return report.shortfall ? Exit.inconclusive : Exit.ok;
}
