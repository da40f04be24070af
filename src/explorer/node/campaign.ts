/** The door to a campaign: a caller's options become its state, its folder and its executor. */

import { isDeepStrictEqual } from "node:util";
import { InputError } from "../../syntax/diagnostic.js";
import { hardwareOf } from "../../targets/hardware.js";
import { causeOfText, isWithin } from "../campaign/cause.js";
import type { Finding } from "../campaign/finding.js";
import { causesOf } from "../campaign/groups.js";
import { inlineExecutor } from "../campaign/inline.js";
import type { Executor } from "../campaign/jobs.js";
import { type Ended, type Phase, runCampaign } from "../campaign/life-cycle.js";
import { type CampaignReport, campaignReport, type FindingReport } from "../campaign/report.js";
import { type CampaignState, causesFound, initialState } from "../campaign/state.js";
import { type CheckConfig, compilersIn, nameOfLowering, pathOf } from "../check/config.js";
import { configOf } from "../check/node/resolve.js";
import { type CompilerOptions, namesLowering } from "../check/options.js";
import { configurationFor, crashesIn, filedFinding, filesOf } from "../qualify/node/campaign-filing.js";
import { keyOfCause } from "../qualify/root-cause.js";
import { causeText } from "../qualify/rows.js";
import { Baseline } from "./baseline.js";
import { CampaignFolder, findingFolder, readCampaign, savedFinding, tallyFile } from "./campaign-folder.js";
import { markKnown, writeFinding, writeFolder } from "./finding-folder.js";
import { lockFolder } from "./folder-lock.js";
import { generatorConfigFor } from "./generator-config.js";
import { type Probe, probeOnce } from "./tools.js";
import { translatorOf } from "./translator.js";

export interface SearchOptions {
  /** By default a random one. */
  readonly seed?: number;
  /** It stops after this many distinct programs, or `time` seconds. Giving one lifts the other's default. */
  readonly runs?: number;
  readonly time?: number;
  /** Ends it within a few seconds, with all that it has found. */
  readonly signal?: AbortSignal;
}

export interface CampaignProgress {
  readonly phase: Phase;
  readonly checked: number;
  readonly findings: number;
  readonly seconds: number;
}

export interface CampaignOptions extends CompilerOptions, SearchOptions {
  /** Every cycle shape of up to this many memory events, in place of random programs. */
  readonly exhaustive?: number;
  readonly jobs?: number;
  /** The URL of a Redis server that carries the work to `fenceline worker`. */
  readonly queue?: string;
  /** The folder for the findings and the campaign's state. With none, nothing is written. */
  readonly out?: string;
  /** Goes on with the campaign in `out`. */
  readonly resume?: boolean;
  /** Refused programs and crashes of the compiler do not make it inconclusive. */
  readonly allowRefused?: boolean;
  /** A file of known findings. One that does not exist yet records this campaign's. */
  readonly baseline?: string;
  readonly updateBaseline?: boolean;
  readonly onProgress?: (progress: CampaignProgress) => void;
  /** Hears of each new cause, and of each smaller program for a known one, once it is saved in `path`. */
  readonly onFinding?: (finding: Finding & { readonly isNew: boolean; readonly path?: string }) => void;
  /** Hears that a queue has no worker, or that its server is away. */
  readonly onWarning?: (warning: string) => void;
}

/** What draws lies above the explorer, so the caller brings it. */
export interface Pictures {
  /** More files for a finding's folder, by name. */
  readonly ofFinding: (finding: Finding) => Record<string, string>;
  /** Hears each state, once its findings are saved. */
  readonly onState: (state: CampaignState) => void;
  readonly atEnd: (state: CampaignState, first: Finding | undefined) => void;
}

const defaults = { runs: 10_000, seconds: 60 };

export function requireLimits(options: Pick<CampaignOptions, "seed" | "runs" | "time" | "jobs" | "exhaustive">): void {
  const ranges = { seed: [-(2 ** 31), 2 ** 53], runs: [1, 2 ** 53], jobs: [1, 256], exhaustive: [4, 8] };
  for (const [name, [least, most]] of Object.entries(ranges)) {
    const value = options[name as keyof typeof ranges];
    if (value !== undefined && !(Number.isInteger(value) && value >= least && value <= most))
      throw new InputError(undefined, `${name} must be a whole number from ${least} to ${most}`);
  }
  if (options.time !== undefined && !(options.time > 0 && Number.isFinite(options.time)))
    throw new InputError(undefined, "time must be a positive number of seconds");
}

function resumedState(out: string | undefined, asked: CheckConfig | undefined, seed?: number): CampaignState {
  if (out === undefined) throw new InputError(undefined, "resume needs out, the folder of the campaign");
  const state = readCampaign(out);
  const { config, generator } = state;
  const essence = ({ loweringSource, machine, model }: CheckConfig): unknown =>
    JSON.parse(JSON.stringify([loweringSource, machine, model]));
  if ((asked && !isDeepStrictEqual(essence(asked), essence(config))) || (seed ?? generator.seed) !== generator.seed) {
    throw new InputError(
      undefined,
      `the campaign in ${out} is another: ${nameOfLowering(config.loweringSource)} with seed ${generator.seed}`,
      { help: "give --resume alone, or another --out" },
    );
  }
  return state;
}

function stateOf(options: CampaignOptions, toolAt: Probe): CampaignState {
  const { resume, out, seed, runs, time, exhaustive } = options;
  const asked = resume && !namesLowering(options) ? undefined : configOf(options);
  const state =
    asked && !resume
      ? initialState(asked, generatorConfigFor(asked, seed, exhaustive, toolAt))
      : resumedState(out, asked, seed);
  // A resumed campaign keeps its own limits unless new ones are given.
  if (runs !== undefined || time !== undefined) return { ...state, until: { runs, seconds: time } };
  return resume || exhaustive !== undefined ? state : { ...state, until: defaults };
}

/** A compiler never runs on this thread, which must stay free to hear the clock and signals. */
async function executorFor(
  config: CheckConfig,
  { queue, jobs = 1, onWarning }: CampaignOptions,
  toolAt: Probe,
): Promise<Executor> {
  if (queue)
    return (await import("./queue.js")).queueExecutor(queue, config, jobs, (line) => onWarning?.(line), toolAt);
  const translator = translatorOf(config, toolAt);
  if (jobs === 1 && compilersIn(config.loweringSource).length === 0) return inlineExecutor(config, translator);
  return (await import("./pool.js")).poolExecutor(config, jobs);
}

const subjectOf = ({ machine }: CheckConfig): string => (machine ? hardwareOf(machine).target.name : "ir");

/** `found` gets the smallest finding of each cause. */
async function run(
  state: CampaignState,
  options: CampaignOptions,
  pictures: Pick<Pictures, "ofFinding" | "onState">,
  found: Map<string, Finding>,
  toolAt: Probe,
  baseline?: Baseline,
): Promise<Ended> {
  const { out, resume, signal, onProgress, onFinding } = options;
  const { config } = state;
  const executor = await executorFor(config, options, toolAt);
  try {
    const folder = out === undefined ? undefined : new CampaignFolder(out);
    if (!resume) folder?.setEarlierAside();
    const earlier = folder?.open(state);
    pictures.onState(state);
    const ended = await runCampaign({
      state,
      executor,
      signal,
      earlierPrograms: earlier && (() => earlier),
      onPhase: (phase, now) =>
        onProgress?.({ phase, checked: now.checked, findings: causesFound(now).length, seconds: now.seconds }),
      onBatch: (now, batch) => {
        folder?.add(now, batch);
        pictures.onState(now);
      },
      onFinding: (finding, isNew) => {
        const path = out === undefined ? undefined : findingFolder(out, config, finding.cause);
        const configuration = path === undefined ? undefined : configurationFor(config, toolAt);
        const filed = configuration && filesOf(filedFinding(configuration, finding));
        if (path) writeFinding(path, finding, config, { ...pictures.ofFinding(finding), ...filed });
        // The mark is set again at the end, when all that shares the finding's root cause is known.
        markKnown(path, baseline?.has({ subject: subjectOf(config), cause: finding.cause }));
        found.set(finding.cause, finding);
        onFinding?.({ ...finding, isNew, path });
      },
    });
    folder?.save(ended.state);
    return ended;
  } finally {
    await executor.close();
  }
}

async function savedCrashes(
  state: CampaignState,
  { out, signal }: CampaignOptions,
): Promise<CampaignReport["crashes"]> {
  const { config } = state;
  if (crashesIn(state.tallies).length === 0) return [];
  const { fileCrashesInTime } = await import("./crash-filing.js");
  return (await fileCrashesInTime(state, signal)).map((filed) => {
    const { what, count } = filed.sighting;
    const path = out && findingFolder(out, config, what);
    if (path) writeFolder(path, filesOf(filed));
    return { cause: causeText(filed.sighting), count, program: filed.filing.files["program.ll"], path };
  });
}

/** A search that saves nothing, and gives the smallest finding of each cause. */
export async function searchConfig(
  config: CheckConfig,
  options: CampaignOptions,
): Promise<{ state: CampaignState; findings: Finding[] }> {
  const start = { ...initialState(config, generatorConfigFor(config, options.seed)), until: { seconds: options.time } };
  const found = new Map<string, Finding>();
  const { state } = await run(start, options, { ofFinding: () => ({}), onState: () => {} }, found, probeOnce());
  return { state, findings: [...found.values()] };
}

export async function conductCampaign(options: CampaignOptions, pictures: Pictures): Promise<CampaignReport> {
  const { out } = options;
  requireLimits(options);
  const start = Date.now();
  const toolAt = probeOnce();
  let state = stateOf(options, toolAt);
  // A campaign can take hours, so a damaged baseline is refused before it.
  const baseline = options.baseline ? new Baseline(options.baseline, options.updateBaseline) : undefined;
  const unlock = out === undefined ? undefined : await lockFolder(out);
  try {
    // Its last holder may have saved more between the reading and the lock.
    if (options.resume) state = stateOf(options, toolAt);
    const { config } = state;
    const found = new Map<string, Finding>();
    // A compiler that is slow to say what it is uses up the campaign's time.
    for (const compiler of compilersIn(config.loweringSource)) toolAt(pathOf(compiler));
    const seconds = state.seconds + (Date.now() - start) / 1000;
    const ended = await run({ ...state, seconds }, options, pictures, found, toolAt, baseline);
    const report = campaignReport(ended, options.allowRefused);
    const paths = report.findings.map(({ cause }) =>
      out === undefined ? undefined : findingFolder(out, config, cause),
    );
    const shown = report.findings.map(
      ({ cause }, i) => found.get(cause) ?? (paths[i] ? savedFinding(paths[i]) : undefined),
    );
    const subject = subjectOf(config);
    const findings = report.findings.map((group, i): FindingReport => {
      const { cause } = group;
      const { program, lowered, violation } = shown[i] ?? {};
      const matches = (other: string): boolean =>
        (group.root !== undefined && other === keyOfCause(group.root)) ||
        causesOf(group).some((own) => isWithin(causeOfText(other), causeOfText(own)));
      const known = baseline?.accepts({ subject, cause }, matches);
      // Another campaign may meet the same root cause in other operations.
      if (group.root) baseline?.accepts({ subject, cause: keyOfCause(group.root) });
      markKnown(paths[i], known);
      return { path: paths[i], ...group, known, program, lowered, violation };
    });
    baseline?.save();
    const unchecked = report.unchecked.map((tally) => ({ ...tally, path: out && tallyFile(out, config, tally) }));
    const crashes = ended.end === "interrupted" ? [] : await savedCrashes(ended.state, options);
    pictures.atEnd(ended.state, shown.find(Boolean));
    return { ...report, findings, unchecked, crashes };
  } finally {
    unlock?.();
  }
}
