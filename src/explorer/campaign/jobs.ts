/** The work of a campaign. A job and its result are plain data, so any thread or machine can do it. */
import { InputError } from "../../syntax/diagnostic.js";
import type { Program } from "../../syntax/program.js";
import type { Comparison } from "../check/compare.js";
import type { CheckConfig, Translator } from "../check/config.js";
import { checkInStages, type Lowered } from "../check/lowered.js";
import { inLockstep, type Stages } from "../check/stages.js";
import { simplerSpecs } from "../generate/shrink.js";
import { operationCount, type TestSpec } from "../generate/spec.js";
import { requestOf } from "../generate/spec-program.js";
import { causeOf, causeOfText, causeText, fenced, isWithin, operationsOf, shapeOf } from "./cause.js";
import { type Finding, findingOf, programText } from "./finding.js";

export type Job =
  | { readonly kind: "check"; readonly specs: readonly TestSpec[] }
  | { readonly kind: "shrink"; readonly spec: TestSpec; readonly known?: readonly string[] };

/** A program of a batch that was not simply preserved. */
export interface ProgramResult {
  readonly index: number;
  readonly kind: "violated" | "refused" | "inconclusive" | "undefined";
  readonly cause: string;
  /** For one that was refused or cut short, its IR. */
  readonly program?: string;
}

export interface JobResult {
  readonly results: readonly ProgramResult[];
  /** Of a shrink. */
  readonly finding?: Finding;
}

type Attempt =
  | { readonly lowered: Lowered; readonly comparison: Comparison; readonly error?: undefined }
  | { readonly comparison?: undefined; readonly error: InputError };

/** A compiler gets this many of a round's candidates at once, since most rounds end early. */
const candidatesAtOnce = 48;
const programsInLockstep = 8;

export class Checker {
  constructor(
    private readonly config: CheckConfig,
    private readonly translator: Translator,
  ) {}

  perform(job: Job): JobResult {
    return job.kind === "check"
      ? { results: this.check(job.specs) }
      : { results: [], finding: this.shrink(job.spec, job.known ?? []) };
  }

  /** Lowers them together, and explores each few only when they are asked for. */
  private *attempts(specs: readonly TestSpec[], together = 1): Generator<Attempt> {
    const requests = specs.map(requestOf);
    const works = this.translator.lower(requests).map((lower, i) => this.attempt(requests[i].program, lower));
    for (let start = 0; start < works.length; start += together)
      yield* inLockstep(works.slice(start, start + together));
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

  private check(specs: readonly TestSpec[]): ProgramResult[] {
    const results: ProgramResult[] = [];
    let index = -1;
    for (const { comparison, error } of this.attempts(specs, programsInLockstep)) {
      index++;
      if (comparison?.verdict === "preserved") continue;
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
      results.push({ index, kind, cause: error?.message.replace(/\bp\d+_/g, "") ?? comparison?.reason ?? "", program });
    }
    return results;
  }

  /** The property is "some outcome is a violation". Undefined and inconclusive pass, so a shrink cannot slide into a race. */
  private firstViolation(
    specs: readonly TestSpec[],
  ): { spec: TestSpec; lowered: Lowered; comparison: Comparison } | undefined {
    const size = this.translator.prefersBatches ? candidatesAtOnce : 1;
    for (let start = 0; start < specs.length; start += size) {
      let index = start;
      for (const attempt of this.attempts(specs.slice(start, start + size))) {
        if (!attempt.error && attempt.comparison.verdict === "violated") return { spec: specs[index], ...attempt };
        index++;
      }
    }
    return undefined;
  }

  /** A shrink may not bring in the operations of a `known` cause, or it would slide from a new fault to that one. */
  private shrink(start: TestSpec, known: readonly string[]): Finding | undefined {
    const avoided = known.map(causeOfText).filter((cause) => !isWithin(shapeOf(cause), operationsOf(start)));
    const slides = (spec: TestSpec): boolean => avoided.some((cause) => isWithin(cause, operationsOf(spec)));
    // A fault that shows only beside other programs in one module is kept as it was found.
    let smallest = this.firstViolation([start]) ?? this.firstViolation([start, start]);
    const tried = new Set<string>();
    for (let next = smallest; next; ) {
      smallest = next;
      const candidates = [...simplerSpecs(next.spec)].filter(({ key, spec }) => !tried.has(key) && !slides(spec));
      next = this.firstViolation(candidates.map(({ spec }) => spec));
      for (const { key, spec } of candidates) {
        tried.add(key);
        if (spec === next?.spec) break;
      }
    }
    if (!smallest) return undefined;
    const { spec, lowered, comparison } = this.firstViolation([smallest.spec]) ?? smallest;
    const cures = [...this.attempts(spec.threads.map((_, thread) => fenced(spec, thread)))];
    const blamed = cures.flatMap((attempt, thread) => (attempt.comparison?.verdict === "preserved" ? [thread] : []));
    return findingOf(this.config, causeText(causeOf(spec, blamed)), operationCount(spec), lowered, comparison);
  }
}
