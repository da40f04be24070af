/** The end of `fenceline explore`: what was covered, what was found, and the exit code. */
import { causeOfText, isWithin } from "../../explorer/campaign/cause.js";
import { type Coverage, coverageOf } from "../../explorer/campaign/coverage.js";
import { type CampaignState, countOf } from "../../explorer/campaign/state.js";
import type { Verdict } from "../../explorer/check/compare.js";
import { nameOfLowering } from "../../explorer/check/config.js";
import { exhaustiveScope } from "../../explorer/generate/exhaustive.js";
import { Baseline } from "../../explorer/node/baseline.js";
import { findingFolder, tallyFile } from "../../explorer/node/campaign-folder.js";
import { hardwareOf, nameOfHardware } from "../../targets/hardware.js";
import { Exit } from "../exit.js";
import type { Options } from "../options.js";
import type { Searched } from "../search.js";
import { count, print, printJson, verdictText } from "./output.js";

export const findingsOf = ({
  state,
  out,
}: Searched): { path: string; operations: number; cause: string; count: number }[] =>
  state.groups.map((group) => ({ path: findingFolder(out, state.config, group.cause), ...group }));

export const machineOf = ({ config: { machine } }: CampaignState): string =>
  machine ? nameOfHardware(hardwareOf(machine)) : "the IR machine";

const mostUncoveredShown = 8;

/** Folds the list by operation: `atomicrmw nand: release i8, acquire i128`. */
function coverageLines({ covered, uncovered, pairs }: Coverage): string[] {
  const total = Object.keys(covered).length + uncovered.length;
  const byOperation = new Map<string, string[]>();
  for (const name of uncovered) {
    const [, operation, rest] = /^((?:atomicrmw )?\S+) (.*)/.exec(name) ?? [];
    byOperation.set(operation, [...(byOperation.get(operation) ?? []), rest]);
  }
  const missing = [...byOperation].map(
    ([operation, rest]) =>
      `  not covered, ${operation}: ${rest.slice(0, 5).join(", ")}${rest.length > 5 ? ` and ${rest.length - 5} more` : ""}`,
  );
  return [
    `Coverage: ${total - uncovered.length} of ${total} combinations of operation, order and width; ${pairs.covered} of ${pairs.possible} pairs of neighbouring operations`,
    ...missing.slice(0, mostUncoveredShown),
    ...(missing.length > mostUncoveredShown
      ? [`  and some of ${missing.length - mostUncoveredShown} more operations; --json lists them all`]
      : []),
  ];
}

export function verdictOf({ state, end }: Searched, allowsRefused = false): { verdict: Verdict; reason?: string } {
  if (state.groups.length > 0) return { verdict: "violated" };
  const reasons = [
    end === "cancelled" && "it was interrupted; go on with --resume",
    state.generator.exhaustive !== undefined && end !== "exhausted" && "it ended before every cycle was checked",
    countOf(state, "inconclusive") > 0 && "a limit cut the search of some programs short",
    countOf(state, "refused") > 0 && !allowsRefused && "some programs were refused; --allow-refused accepts that",
    state.checked === 0 && "no program was checked",
  ];
  const reason = reasons.find((found) => found !== false);
  return reason ? { verdict: "inconclusive", reason } : { verdict: "preserved" };
}

export function summarise(searched: Searched, options: Options): Exit {
  const { state, out, end } = searched;
  const { config, generator, checked, seconds } = state;
  const baseline = options.baseline ? new Baseline(options.baseline, options.updateBaseline) : undefined;
  const target = config.machine ? hardwareOf(config.machine).target.name : "ir";
  const findings = findingsOf(searched).map((finding) => ({
    ...finding,
    known: baseline?.accepts({ subject: target, cause: finding.cause }, (known) =>
      isWithin(causeOfText(known), causeOfText(finding.cause)),
    ),
  }));
  baseline?.save();
  const { verdict, reason } = verdictOf(searched, options.allowRefused);
  const coverage = coverageOf(state.coverage, generator.profile);
  const tallies = state.tallies.map((tally) => ({
    kind: tally.kind,
    cause: tally.cause,
    count: tally.count,
    path: tallyFile(out, config, tally),
  }));
  const refused = countOf(state, "refused");
  const proved =
    generator.exhaustive !== undefined && end === "exhausted" && state.checked === state.programs
      ? exhaustiveScope(generator.exhaustive, generator.profile)
      : undefined;
  if (options.json) {
    const counts = {
      checked,
      refused,
      inconclusive: countOf(state, "inconclusive"),
      undefined: state.undefined,
      seconds,
    };
    printJson({
      verdict,
      reason,
      ...counts,
      findings,
      seed: generator.seed,
      lowering: nameOfLowering(config.loweringSource),
      machine: machineOf(state),
      unchecked: tallies,
      exhaustive: proved,
      coverage,
    });
  } else {
    for (const line of proved ? [`Covered: ${proved}.`] : coverageLines(coverage)) print(line);
    for (const { kind, cause, count: times, path } of tallies)
      print(`${count(times, "program")} ${kind}: ${cause} (${path})`);
    if (state.undefined > 0) print(`${count(state.undefined, "program")} left out, whose source is undefined`);
    for (const { cause, count: times, operations, path, known } of findings)
      print(
        `${known ? "Known" : "Finding"}: ${cause} (${count(times, "program")}, the smallest of ${count(operations, "operation")}): ${path}`,
      );
    if (baseline?.records) print(`The findings are recorded in ${baseline.file}.`);
    print(
      `${verdictText(verdict)} by ${nameOfLowering(config.loweringSource)} on ${machineOf(state)}: ${count(checked, "program")} in ${seconds.toFixed(1)} s, seed ${generator.seed}${reason ? ` (${reason})` : ""}`,
    );
  }
  if (findings.some(({ known }) => !known)) return Exit.violation;
  return verdictOf({ ...searched, state: { ...state, groups: [] } }, options.allowRefused).reason
    ? Exit.inconclusive
    : Exit.ok;
}
