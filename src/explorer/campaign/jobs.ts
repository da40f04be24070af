/** The work of a campaign. A job and its result are plain data, so any thread or machine can do it. */

import { InputError } from "../../syntax/diagnostic.js";
import type { Program } from "../../syntax/program.js";
import { hardwareOf } from "../../targets/hardware.js";
import type { Comparison } from "../check/compare.js";
import { type CheckConfig, CompilerGivenUp, type ModuleCrashListener, type Translator } from "../check/config.js";
import { checkInStages, type Lowered } from "../check/lowered.js";
import { inLockstep, type Stages } from "../check/stages.js";
import { SpecArbitrary } from "../generate/arbitrary.js";
import { canonical } from "../generate/canonical.js";
import { profileOf } from "../generate/profile.js";
import { operationCount, type TestSpec } from "../generate/spec.js";
import { requestOf } from "../generate/spec-program.js";
import { Attributor, cellsIn } from "../qualify/attribution.js";
import type { MatrixJob, MatrixResult } from "../qualify/jobs.js";
import { refusalCause } from "../qualify/refusal.js";
import { causeOf, causeOfText, causeText, fenced, isWithin, operationsOf, shapeOf } from "./cause.js";
import { type Finding, findingOf, programText } from "./finding.js";
import { shrunk } from "./shrinking.js";

export type Job =
  | MatrixJob
  | { readonly kind: "check"; readonly specs: readonly TestSpec[] }
  | { readonly kind: "shrink"; readonly spec: TestSpec; readonly known?: readonly string[] };

/** A program of a batch that was not simply preserved. */
export interface ProgramResult {
  /** For a crash that only the programs together show, -1. */
  readonly index: number;
  readonly kind: "violated" | "refused" | "inconclusive" | "undefined";
  readonly cause: string;
  /** For one that was refused or cut short, its IR. */
  readonly program?: string;
}

export interface JobResult extends MatrixResult {
  readonly results: readonly ProgramResult[];
  /** Of a shrink, the smallest program. Of a check, its first alarm as it stands, in case there is no time to shrink it. */
  readonly finding?: Finding;
  /** Why the job was not done, and no other will be. */
  readonly halt?: string;
}

/** Whatever does the jobs: this thread, a pool, or a queue. */
export interface Executor {
  /** How many jobs to keep under way. */
  readonly window: number;
  readonly perform: (job: Job) => Promise<JobResult>;
  /** Drops the jobs that are under way. */
  readonly close: () => Promise<void>;
}

interface Alarm {
  readonly spec: TestSpec;
  readonly lowered: Lowered;
  readonly comparison: Comparison;
}

type Attempt =
  | { readonly lowered: Lowered; readonly comparison: Comparison; readonly error?: undefined }
  | { readonly comparison?: undefined; readonly error: InputError };

/** A compiler gets this many of a round's candidates at once, since most rounds end early. */
const candidatesAtOnce = 48;
const programsInLockstep = 8;

export class Checker {
  private readonly attributor: Attributor;

  constructor(
    private readonly config: CheckConfig,
    private readonly translator: Translator,
  ) {
    this.attributor = new Attributor(config, translator);
  }

  perform(job: Job): JobResult {
    if (job.kind === "part" || job.kind === "filing") throw new Error("a matrix's jobs need a worker");
    try {
      return job.kind === "check"
        ? this.check(job.specs)
        : { results: [], finding: this.shrink(job.spec, job.known ?? []) };
    } catch (error) {
      if (error instanceof CompilerGivenUp) return { results: [], halt: error.message };
      throw error;
    }
  }

  /** Lowers them together. Each is explored only when its work is run. */
  private works(specs: readonly TestSpec[], onModuleCrash?: ModuleCrashListener): Stages<Attempt>[] {
    const requests = specs.map(requestOf);
    return this.translator.lower(requests, onModuleCrash).map((lower, i) => this.attempt(requests[i].program, lower));
  }

  private *attempts(specs: readonly TestSpec[], together = 1, onModuleCrash?: ModuleCrashListener): Generator<Attempt> {
    const works = this.works(specs, onModuleCrash);
    for (let start = 0; start < works.length; start += together)
      yield* inLockstep(works.slice(start, start + together));
  }

  /** One line of assembly that cannot be read spoils its whole file. The programs of such a file are tried again in halves. */
  private *separateAttempts(specs: readonly TestSpec[], onModuleCrash?: ModuleCrashListener): Generator<Attempt> {
    const attempts = this.attempts(specs, programsInLockstep, onModuleCrash);
    const spoilt: { readonly spec: TestSpec; readonly attempt: Attempt }[] = [];
    const retried = (): Attempt[] => {
      const run = spoilt.splice(0);
      const halves = [run.slice(0, run.length >> 1), run.slice(run.length >> 1)];
      if (run.length < 2) return run.map(({ attempt }) => attempt);
      return halves.flatMap((half) => [...this.separateAttempts(half.map(({ spec }) => spec))]);
    };
    let index = 0;
    for (const attempt of attempts) {
      const [span, earlier] = [attempt.error?.span, spoilt[0]?.attempt.error?.span];
      if (span?.line !== earlier?.line || span?.source.text !== earlier?.source.text) yield* retried();
      if (span && this.translator.prefersBatches) spoilt.push({ spec: specs[index], attempt });
      else yield attempt;
      index++;
    }
    yield* retried();
  }

  private *attempt(program: Program, lower: () => Lowered): Stages<Attempt> {
    const { model, limits } = this.config;
    try {
      const lowered = lower();
      yield;
      const comparison = yield* checkInStages(
        program,
        lowered,
        { model, limits, hardware: this.translator.hardware },
        true,
      );
      return { lowered, comparison };
    } catch (error) {
      if (error instanceof InputError) return { error };
      throw new Error(`${error}, while checking\n${programText(program, this.config)}`, { cause: error });
    }
  }

  private check(specs: readonly TestSpec[]): JobResult {
    let finding: Finding | undefined;
    const results: ProgramResult[] = [];
    const onModuleCrash: ModuleCrashListener = (cause, program) =>
      results.push({ index: -1, kind: "refused", cause, program });
    let index = -1;
    for (const attempt of this.separateAttempts(specs, onModuleCrash)) {
      const { comparison, error } = attempt;
      index++;
      if (comparison?.verdict === "preserved") continue;
      if (!attempt.error && attempt.comparison.verdict === "violated")
        finding ??= this.findingOf({ spec: specs[index], ...attempt }, []);
      const isUndefined = comparison?.source.exploration.problems.some((problem) => problem.isUndefined);
      const kind = !comparison
        ? "refused"
        : comparison.verdict === "violated"
          ? "violated"
          : isUndefined
            ? "undefined"
            : "inconclusive";
      const program =
        kind === "refused" || kind === "inconclusive"
          ? programText(requestOf(specs[index]).program, this.config)
          : undefined;
      results.push({ index, kind, cause: error ? refusalCause(error) : (comparison?.reason ?? ""), program });
    }
    return { results, finding };
  }

  /** The property is "some outcome is a violation". Undefined and inconclusive pass, so a shrink cannot slide into a race. */
  private judge(specs: readonly TestSpec[]): (() => Alarm | undefined)[] {
    return this.works(specs).map((work, i) => () => {
      const [attempt] = inLockstep([work]);
      return !attempt.error && attempt.comparison.verdict === "violated" ? { spec: specs[i], ...attempt } : undefined;
    });
  }

  private findingOf({ spec, lowered, comparison }: Alarm, blamed: readonly number[]): Finding {
    return findingOf(this.config, causeText(causeOf(spec, blamed)), operationCount(spec), lowered, comparison);
  }

  /** A shrink may not bring in the operations of a `known` cause, or it would slide from a new fault to that one. */
  private shrink(start: TestSpec, known: readonly string[]): Finding | undefined {
    const avoided = known.map(causeOfText).filter((cause) => !isWithin(shapeOf(cause), operationsOf(start)));
    const slides = (spec: TestSpec): boolean => avoided.some((cause) => isWithin(cause, operationsOf(spec)));
    // A fault that shows only beside other programs in one module is kept as it was found.
    const first =
      this.judge([start])[0]() ??
      this.judge([start, start]).reduce<Alarm | undefined>((found, next) => found ?? next(), undefined);
    if (!first) return undefined;
    // Shrinking draws nothing, so it needs of a profile only the machine's scopes.
    const { machine } = this.config;
    const specs = new SpecArbitrary(profileOf({ hardware: machine && hardwareOf(machine) })).filter(
      ({ spec }) => !slides(spec),
    );
    const smallest = shrunk(specs, { spec: start, key: canonical(start).key }, first, {
      atOnce: this.translator.prefersBatches ? candidatesAtOnce : 1,
      judge: (candidates) => this.judge(candidates.map(({ spec }) => spec)),
    });
    const { spec } = smallest;
    const cures = [...this.attempts(spec.threads.map((_, thread) => fenced(spec, thread)))];
    const blamed = cures.flatMap((attempt, thread) => (attempt.comparison?.verdict === "preserved" ? [thread] : []));
    const root = this.attributor.attribute(cellsIn(spec, blamed));
    return { ...this.findingOf(this.judge([spec])[0]() ?? smallest, blamed), root };
  }
}
