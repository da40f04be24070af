/** `fenceline explore` with nothing named: every built-in lowering, and then one that is broken on purpose. */
import { randomInt } from "node:crypto";
import { join } from "node:path";
import type { CampaignReport } from "../../explorer/campaign/report.js";
import { type ExploreOptions, explore } from "../../library/campaigns.js";
import { defineLowering } from "../../targets/codegen/user-lowering.js";
import type { Lowering } from "../../targets/contract/lowering.js";
import { targets } from "../../targets/registry.js";
import { Exit, exitOfVerdict, worstOf } from "../exit.js";
import type { Options } from "../options.js";
import { campaignListeners, findingFields } from "../print/campaign.js";
import { count, print, printJson, verdictText } from "../print/output.js";

const defaultRunsEach = 300;
/** On a slow machine each lowering gets fewer programs, and the tour still ends within a minute. */
const defaultSeconds = 30;
/** What a lowering gets when the time is already spent. */
const lateRuns = 2;

const broken = (): Lowering =>
  defineLowering({
    name: "x86_64-BROKEN-on-purpose",
    description: "a seq_cst store is a plain mov",
    target: "x86_64",
    table: { store: { seq_cst: ["mov{size} {value:imm}, {place}"] } },
  });

const nextSteps = `That fault was planted. To check a real compiler, or a lowering of your own:
  npm run explore -- --target aarch64 --llc llc-16 --mattr +lse
  npm run explore -- --target riscv64 --cc "riscv64-linux-gnu-gcc -O2"
  npm run explore -- --lowering my-jit.lowering
Outside this checkout, write npx fenceline explore in place of npm run explore --.`;

type Tour = ExploreOptions & Required<Pick<ExploreOptions, "out" | "signal">>;

/** It ends at its first finding. */
function showPlanted(
  lowering: Lowering,
  common: ExploreOptions,
  { out, signal, graph }: Tour,
): Promise<CampaignReport> {
  const found = new AbortController();
  const onFinding: ExploreOptions["onFinding"] = (finding) => {
    found.abort();
    common.onFinding?.(finding);
  };
  return explore({
    ...common,
    lowering,
    out,
    graph,
    runs: 20_000,
    signal: AbortSignal.any([signal, found.signal]),
    onFinding,
  });
}

export async function tour(asked: Tour, options: Options): Promise<Exit> {
  const { seed = randomInt(2 ** 31), out, signal, model, limits, allowRefused } = asked;
  const common = { seed, signal, model, limits, allowRefused, ...campaignListeners(options) };
  const start = Date.now();
  const say = options.json ? (): void => {} : print;
  const lowerings = targets.flatMap((target) => target.lowerings);
  const hasLimit = asked.runs || asked.time;
  const runs = hasLimit ? asked.runs && Math.ceil(asked.runs / lowerings.length) : defaultRunsEach;
  const seconds = hasLimit ? asked.time : defaultSeconds;
  const isCut = (report: CampaignReport): boolean =>
    !signal.aborted &&
    report.checked + report.refused + report.inconclusive + report.undefined < (runs ?? defaultRunsEach);
  say(`Searching the built-in lowerings, with seed ${seed}.`);
  const reports: CampaignReport[] = [];
  const cuts: boolean[] = [];
  let exit: Exit = Exit.ok;
  for (const [i, lowering] of lowerings.entries()) {
    // What one lowering leaves of its share, or takes beyond it, goes to the rest.
    const time = seconds && (seconds - (Date.now() - start) / 1000) / (lowerings.length - i);
    const isLate = time !== undefined && time <= 0;
    const folder = join(out, "built-in", `${lowering.target}-${lowering.name}`);
    const report = await explore({
      ...common,
      lowering,
      out: folder,
      runs: isLate ? Math.min(runs ?? lateRuns, lateRuns) : runs,
      time: isLate ? undefined : time,
    });
    const { verdict, reason, machine, checked } = report;
    const note = reason ?? (isCut(report) && "the clock cut it short");
    reports.push(report);
    cuts.push(isCut(report));
    exit = worstOf(exit, exitOfVerdict[verdict]);
    say(
      `  ${lowering.name.padEnd(22)} ${machine.padEnd(46)} ${verdictText(verdict)} in ${count(checked, "program")}${note ? ` (${note})` : ""}`,
    );
    if (signal.aborted) break;
  }
  const planted = broken();
  if (signal.aborted) exit = worstOf(exit, Exit.inconclusive);
  else say(`\nNow a lowering that is BROKEN ON PURPOSE, to show a finding: on x86-64, ${planted.description}.\n`);
  const shown = signal.aborted ? undefined : await showPlanted(planted, common, asked);
  if (shown) say(nextSteps);
  if (options.json) {
    const all = shown ? [...reports, shown] : reports;
    printJson({
      verdict: exit === Exit.ok ? "preserved" : exit === Exit.violation ? "violated" : "inconclusive",
      checked: all.reduce((sum, { checked }) => sum + checked, 0),
      refused: all.reduce((sum, { refused }) => sum + refused, 0),
      seconds: (Date.now() - start) / 1000,
      findings: all.flatMap((report) =>
        report.findings.map((finding) => ({ ...findingFields(finding), planted: report === shown })),
      ),
      seed,
      cut: cuts.includes(true) || undefined,
      lowerings: reports.map(({ checked }, i) => ({
        name: lowerings[i].name,
        target: lowerings[i].target,
        checked,
        cut: cuts[i] || undefined,
      })),
    });
  }
  return exit;
}
