/** The work of a campaign. A job and its result are plain data, so any thread or machine can do it. */
import { InputError } from "../../syntax/diagnostic.js";
import type { Program } from "../../syntax/program.js";
import type { Comparison } from "../check/compare.js";
import { checkInStages, type Lowered } from "../check/lowered.js";
import type { Subject, Translator } from "../check/config.js";
import { inLockstep, type Stages } from "../check/stages.js";
import { simplerSketches } from "../generate/shrink.js";
import { operationCount, type Sketch } from "../generate/spec.js";
import { requestOf } from "../generate/spec-program.js";
import { causeOf, causeOfText, causeText, fenced, isWithin, operationsOf, shapeOf } from "./cause.js";
import { type Finding, findingOf, programText } from "./finding.js";

export type Job =
  | { readonly kind: "check"; readonly sketches: readonly Sketch[] }
  | { readonly kind: "shrink"; readonly sketch: Sketch; readonly known?: readonly string[] };

/** A program of a batch that was not simply preserved. */
export interface Remark {
  readonly index: number;
  readonly kind: "violated" | "refused" | "inconclusive" | "undefined";
  readonly cause: string;
  /** For one that was refused or cut short, its IR. */
  readonly program?: string;
}

export interface JobResult {
  readonly remarks: readonly Remark[];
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
    private readonly subject: Subject,
    private readonly translator: Translator,
  ) {}

  perform(job: Job): JobResult {
    return job.kind === "check"
      ? { remarks: this.check(job.sketches) }
      : { remarks: [], finding: this.shrink(job.sketch, job.known ?? []) };
  }

  /** Lowers them together, and explores each few only when they are asked for. */
  private *attempts(sketches: readonly Sketch[], together = 1): Generator<Attempt> {
    const requests = sketches.map(requestOf);
    const works = this.translator.lower(requests).map((lower, i) => this.attempt(requests[i].program, lower));
    for (let start = 0; start < works.length; start += together)
      yield* inLockstep(works.slice(start, start + together));
  }

  private *attempt(program: Program, lower: () => Lowered): Stages<Attempt> {
    const { model, limits } = this.subject;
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
      throw new Error(`${error}, while checking\n${programText(program, this.subject)}`, { cause: error });
    }
  }

  private check(sketches: readonly Sketch[]): Remark[] {
    const remarks: Remark[] = [];
    let index = -1;
    for (const { comparison, error } of this.attempts(sketches, programsInLockstep)) {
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
          ? programText(requestOf(sketches[index]).program, this.subject)
          : undefined;
      remarks.push({ index, kind, cause: error?.message.replace(/\bp\d+_/g, "") ?? comparison?.reason ?? "", program });
    }
    return remarks;
  }

  /** The property is "some outcome is a violation". Undefined and inconclusive pass, so a shrink cannot slide into a race. */
  private firstViolation(
    sketches: readonly Sketch[],
  ): { sketch: Sketch; lowered: Lowered; comparison: Comparison } | undefined {
    const size = this.translator.prefersBatches ? candidatesAtOnce : 1;
    for (let start = 0; start < sketches.length; start += size) {
      let index = start;
      for (const attempt of this.attempts(sketches.slice(start, start + size))) {
        if (!attempt.error && attempt.comparison.verdict === "violated") return { sketch: sketches[index], ...attempt };
        index++;
      }
    }
    return undefined;
  }

  /** A shrink may not bring in the operations of a `known` cause, or it would slide from a new fault to that one. */
  private shrink(start: Sketch, known: readonly string[]): Finding | undefined {
    const avoided = known.map(causeOfText).filter((cause) => !isWithin(shapeOf(cause), operationsOf(start)));
    const slides = (sketch: Sketch): boolean => avoided.some((cause) => isWithin(cause, operationsOf(sketch)));
    // A fault that shows only beside other programs in one module is kept as it was found.
    let smallest = this.firstViolation([start]) ?? this.firstViolation([start, start]);
    const tried = new Set<string>();
    for (let next = smallest; next; ) {
      smallest = next;
      const candidates = [...simplerSketches(next.sketch)].filter(
        ({ key, sketch }) => !tried.has(key) && !slides(sketch),
      );
      next = this.firstViolation(candidates.map(({ sketch }) => sketch));
      for (const { key, sketch } of candidates) {
        tried.add(key);
        if (sketch === next?.sketch) break;
      }
    }
    if (!smallest) return undefined;
    const { sketch, lowered, comparison } = this.firstViolation([smallest.sketch]) ?? smallest;
    const cures = [...this.attempts(sketch.threads.map((_, thread) => fenced(sketch, thread)))];
    const blamed = cures.flatMap((attempt, thread) => (attempt.comparison?.verdict === "preserved" ? [thread] : []));
    return findingOf(this.subject, causeText(causeOf(sketch, blamed)), operationCount(sketch), lowered, comparison);
  }
}
