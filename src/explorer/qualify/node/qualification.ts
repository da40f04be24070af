/** Runs a qualification: each target's matrix, then the random search. */

import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { InputError } from "../../../syntax/diagnostic.js";
import type { Finding } from "../../campaign/finding.js";
import type { Executor } from "../../campaign/jobs.js";
import { nameOfLowering } from "../../check/config.js";
import { listWithAnd } from "../../explain/explanation.js";
import { Baseline } from "../../node/baseline.js";
import { type CampaignOptions, type Pictures, requireLimits } from "../../node/campaign.js";
import { onFile, writeAtomically } from "../../node/files.js";
import { markKnown, writeFinding, writeFolder } from "../../node/finding-folder.js";
import { lockFolder } from "../../node/folder-lock.js";
import { poolExecutor } from "../../node/pool.js";
import { writeStored } from "../../node/stored.js";
import type { Filing } from "../filing/filing.js";
import { noCounts, partOf, partSize, sumOf, withUnchecked } from "../jobs.js";
import { type QualifyFinding, type QualifyReport, qualifyReport } from "../report.js";
import { keyOfCause } from "../root-cause.js";
import { causeText, type Row, rowsOf, type Sighting, withSighting } from "../rows.js";
import type { QualificationState } from "../state.js";
import { sumOfTiles } from "../tiles.js";
import { filesOf } from "./campaign-filing.js";
import type { Configuration } from "./configurations.js";
import { countCells } from "./part.js";
import { type PlanOptions, plansOf, type TargetPlan, untriedIn } from "./plan.js";
import { searchSlice, slicesOf } from "./random-search.js";
import { digest, folderName, readQualification } from "./state.js";

export interface QualifyProgress {
  readonly target: string;
  readonly phase: "matrix" | "search";
  /** Cells of all targets. */
  readonly done: number;
  readonly total: number;
  readonly findings: number;
  readonly seconds: number;
}

export interface QualifyOptions
  extends PlanOptions,
    Pick<
      CampaignOptions,
      "seed" | "signal" | "queue" | "out" | "resume" | "allowRefused" | "baseline" | "updateBaseline" | "onWarning"
    > {
  /** Seconds for all of it. By default the matrix takes what it needs, and the random search 15 for each target. */
  readonly time?: number;
  /** By default one for each core. */
  readonly jobs?: number;
  readonly onProgress?: (progress: QualifyProgress) => void;
  /** Hears of each new root cause, once it is saved. More operations and configurations may join it later. */
  readonly onFinding?: (finding: QualifyFinding) => void;
}

const searchSeconds = 15;
/** A campaign needs a moment to start its workers. */
const leastSlice = 2;

/** What draws lies above the explorer, so the caller brings it. */
export interface QualificationPictures extends Pick<Pictures, "ofFinding"> {
  readonly onState: (state: QualificationState, isRunning: boolean) => void;
}

interface Filed {
  readonly filing: Filing;
  readonly finding?: Finding;
  readonly configuration: Configuration;
}

class Qualification {
  private readonly start = Date.now();
  private readonly signal: AbortSignal;
  private readonly earlierSeconds: number;
  private readonly total: number;
  /** For each folder that this run has written, what is in it. */
  private readonly written = new Map<string, { readonly example: string; readonly filed: Filed }>();

  constructor(
    private state: QualificationState,
    private readonly plans: readonly TargetPlan[],
    private readonly options: QualifyOptions,
    private readonly pictures: QualificationPictures,
    private readonly baseline: Baseline | undefined,
  ) {
    const { signal, time } = options;
    this.earlierSeconds = state.seconds;
    this.total = plans.reduce((sum, plan) => sum + countCells(plan.cells, plan.configurations), 0);
    const timeUp = time === undefined ? undefined : AbortSignal.timeout(Math.min(Math.ceil(1000 * time), 2 ** 31 - 1));
    const controller = new AbortController();
    for (const source of [signal, timeUp]) source?.addEventListener("abort", () => controller.abort());
    if (signal?.aborted) controller.abort();
    this.signal = controller.signal;
  }

  private get elapsed(): number {
    return (Date.now() - this.start) / 1000;
  }

  private pathOf(row: Sighting): string | undefined {
    const { out } = this.options;
    return out === undefined ? undefined : join(out, folderName(row));
  }

  private findingOf(row: Row): QualifyFinding {
    const { kind, target, operations, configurations, count } = row;
    return { path: this.pathOf(row), kind, cause: causeText(row), target, operations, configurations, count };
  }

  private update(change: Partial<QualificationState>, target: string, phase: QualifyProgress["phase"]): void {
    const { out, onProgress } = this.options;
    const seconds = this.earlierSeconds + this.elapsed;
    this.state = { ...this.state, ...change, seconds };
    if (out !== undefined) writeStored(join(out, "qualification.json"), this.state);
    this.pictures.onState(this.state, true);
    const { counts, sightings } = this.state;
    onProgress?.({
      target,
      phase,
      done: counts.functions,
      total: this.total,
      findings: rowsOf(sightings).length,
      seconds,
    });
  }

  private write(row: Row, filed: Filed): void {
    const path = this.pathOf(row);
    const { filing, finding, configuration } = filed;
    const files = filesOf({ sighting: row, filing });
    const example = JSON.stringify(row.example);
    const earlier = this.written.get(folderName(row));
    if (path && earlier?.example === example) writeAtomically(join(path, "issue.md"), files["issue.md"]);
    else if (path && finding)
      writeFinding(path, finding, configuration.config, {
        ...this.pictures.ofFinding({ ...finding, cause: causeText(row) }),
        ...files,
      });
    else if (path) writeFolder(path, files);
    markKnown(
      path,
      row.keys.every((cause) => this.baseline?.has({ subject: row.target, cause })),
    );
    this.written.set(folderName(row), { example, filed });
    if (!earlier) this.options.onFinding?.(this.findingOf(row));
  }

  /** Gives each row of the matrix a folder. With `isFinal`, that of its plainest cell. */
  private async file(
    { target, fixed, configurations }: TargetPlan,
    executor: Executor,
    sightings: QualificationState["sightings"],
    isFinal: boolean,
  ): Promise<void> {
    for (const row of rowsOf(sightings).filter((found) => found.target === target)) {
      const { example } = row;
      const known = this.written.get(folderName(row));
      if (!example) continue;
      if (known && (!isFinal || known.example === JSON.stringify(example))) {
        this.write({ ...row, example: JSON.parse(known.example) }, known.filed);
        continue;
      }
      const { filing, finding } = await executor.perform({ kind: "filing", fixed, ...example, key: keyOfCause(row) });
      if (filing) this.write(row, { filing, finding, configuration: configurations[example.configuration] });
    }
  }

  private async checkMatrix(plan: TargetPlan): Promise<void> {
    const { target, config, fixed, cells } = plan;
    const { queue, jobs = availableParallelism(), onWarning } = this.options;
    const parts = Array.from({ length: Math.ceil(cells.length / partSize) }, (_, part) => part);
    const left = parts.filter((part) => !this.state.done.includes(`${target} ${part}`));
    if (left.length === 0 || this.signal.aborted) return;
    this.update({}, target, "matrix");
    const workers = Math.min(jobs, left.length);
    const executor = queue
      ? await (await import("../../node/queue.js")).queueExecutor(queue, config, jobs, (line) => onWarning?.(line))
      : poolExecutor(config, workers, true);
    let turn = Promise.resolve();
    const work = async (): Promise<void> => {
      for (let part = left.shift(); part !== undefined; part = left.shift()) {
        const { part: result } = await executor.perform({ kind: "part", fixed, part });
        // A part counts as done only once its findings are saved, and one part at a time.
        turn = turn.then(async () => {
          const { sightings, counts, unchecked, done, tiles = {} } = this.state;
          if (!result || this.signal.aborted) return;
          const own = partOf(cells, part);
          if (result.counts.functions !== countCells(own, plan.configurations))
            throw new InputError(undefined, "a worker's compiler has another matrix");
          const seen = result.sightings.reduce(withSighting, [...sightings]);
          await this.file(plan, executor, seen, false);
          const change = {
            sightings: seen,
            counts: sumOf(counts, result.counts),
            tiles: sumOfTiles(tiles, [...untriedIn(plan, -1, part), ...result.fates]),
            unchecked: result.unchecked.reduce(withUnchecked, [...unchecked]),
          };
          this.update({ ...change, done: [...done, `${target} ${part}`] }, target, "matrix");
        });
        await turn;
      }
    };
    const all = Promise.all(Array.from({ length: queue ? executor.window : workers }, work)).then(() =>
      this.file(plan, executor, this.state.sightings, true),
    );
    try {
      await Promise.race([all, this.signal.aborted || once(this.signal, "abort")]);
    } catch (error) {
      // Ctrl-C reaches the workers too.
      if (!this.signal.aborted) throw error;
    } finally {
      left.length = 0;
      all.catch(() => {});
      await executor.close();
    }
  }

  private async search(): Promise<void> {
    const { time, jobs = availableParallelism(), seed = 1, queue, onWarning } = this.options;
    const slices = this.plans.flatMap((plan) =>
      slicesOf(plan).map((configuration, _, own) => ({ plan, configuration, share: searchSeconds / own.length })),
    );
    const left = slices.filter(({ configuration }) => !this.state.done.includes(configuration.name));
    for (const [i, { plan, configuration, share }] of left.entries()) {
      const seconds = time === undefined ? share : Math.max(leastSlice, (time - this.elapsed) / (left.length - i));
      if (this.signal.aborted || (time !== undefined && this.elapsed + leastSlice > time)) return;
      this.update({}, plan.target, "search");
      const asked = { time: seconds, jobs, seed, queue, onWarning, signal: this.signal };
      const { checked, found } = await searchSlice(configuration, asked, this.state.sightings);
      let { sightings } = this.state;
      for (const { sighting, ...filed } of found) {
        sightings = withSighting(sightings, sighting);
        const row = rowsOf(sightings).find(
          ({ target, keys }) => target === sighting.target && keys.includes(keyOfCause(sighting)),
        );
        const path = row && this.pathOf(row);
        if (
          row &&
          !row.example &&
          !this.written.has(folderName(row)) &&
          !(this.options.resume && path && existsSync(path))
        )
          this.write(row, { ...filed, configuration });
      }
      const done = this.options.signal?.aborted ? this.state.done : [...this.state.done, configuration.name];
      this.update({ sightings, done, programs: this.state.programs + checked }, plan.target, "search");
    }
  }

  async run(): Promise<QualifyReport> {
    const { options, plans, baseline } = this;
    for (const plan of plans) await this.checkMatrix(plan);
    await this.search();
    const rows = rowsOf(this.state.sightings);
    // A row that has since joined another leaves no folder of its own.
    for (const sighting of this.state.sightings) {
      const path = this.pathOf(sighting);
      if (path && !rows.some((row) => this.pathOf(row) === path))
        onFile(path, "write", () => rmSync(path, { recursive: true, force: true }));
    }
    const findings = rows.map((row) => {
      const accepted = row.keys.map((cause) => baseline?.accepts({ subject: row.target, cause }));
      const known = baseline && accepted.every(Boolean);
      markKnown(this.pathOf(row), known);
      return { ...this.findingOf(row), known };
    });
    baseline?.save();
    this.pictures.onState(this.state, false);
    const { counts, programs, unchecked } = this.state;
    return qualifyReport({
      counts,
      programs,
      unchecked,
      findings,
      targets: plans.map(({ target }) => target),
      configurations: plans.reduce((sum, { configurations }) => sum + configurations.length, 0),
      total: this.total,
      seconds: this.earlierSeconds + this.elapsed,
      isInterrupted: options.signal?.aborted ?? false,
      allowsRefused: options.allowRefused ?? false,
    });
  }
}

function stateOf(plans: readonly TargetPlan[], { out, resume }: QualifyOptions): QualificationState {
  const essence = plans.map(({ config, cells, configurations }) => [
    config,
    cells.length,
    configurations.map(({ name, tool }) => [name, tool?.banner.match(/\d+\.\d.*/)]),
  ]);
  const subject = digest(JSON.stringify(essence));
  if (!resume) {
    const makers = new Set(plans.map(({ config }) => nameOfLowering(config.loweringSource).replace(/ -O2$/, "")));
    const names = plans.map(({ target }) => target);
    const by =
      plans[0].config.loweringSource.kind === "table"
        ? `the table${makers.size > 1 ? "s" : ` ${[...makers]}`}`
        : [...makers][0];
    const title = `Qualification of ${by} on ${names.length > 3 ? `${names.length} targets` : listWithAnd(names)}`;
    const tiles = sumOfTiles(
      {},
      plans.flatMap((plan) => untriedIn(plan, 1)),
    );
    return {
      version: 1,
      subject,
      title,
      done: [],
      counts: noCounts,
      programs: 0,
      seconds: 0,
      sightings: [],
      unchecked: [],
      tiles,
    };
  }
  if (out === undefined) throw new InputError(undefined, "resume needs out, the folder of the qualification");
  const state = readQualification(out);
  if (state.subject === subject) return state;
  throw new InputError(undefined, `the qualification in ${out} is of another compiler, or of other targets`, {
    help: "give --resume with the options that it started with, or another --out",
  });
}

export async function conductQualification(
  options: QualifyOptions,
  pictures: QualificationPictures,
): Promise<QualifyReport> {
  requireLimits(options);
  const plans = plansOf(options);
  const baseline = options.baseline ? new Baseline(options.baseline, options.updateBaseline) : undefined;
  const unlock = options.out === undefined ? undefined : await lockFolder(options.out);
  try {
    return await new Qualification(stateOf(plans, options), plans, options, pictures, baseline).run();
  } finally {
    unlock?.();
  }
}
