/** The library's litmus tests. */
import type { Outcome } from "../explorer/check/behaviour.js";
import type { LitmusResult } from "../explorer/litmus/result.js";
import { runLitmus as run } from "../explorer/litmus/run.js";
import { CatModel } from "../semantics/cat/model.js";
import type { ModelFiles } from "../syntax/cat/model-files.js";
import { defaultLimits, type Limits } from "../syntax/limits.js";
import { readLitmus } from "../syntax/litmus/read.js";

export interface LitmusOptions {
  /** What messages call the test. */
  readonly file?: string;
  /** A model of the IR for a test in C, and otherwise a variant of the architecture, such as `ztso`; or one from `loadModel`. */
  readonly model?: string | ModelFiles;
  /** Here `unroll` is by default 2, as herd7's is. */
  readonly limits?: Partial<Limits>;
}

export interface LitmusReport {
  readonly name: string;
  readonly outcomes: readonly Outcome[];
  /** herd7's, unless a limit ended the search. */
  readonly verdict: LitmusResult["verdict"] | "inconclusive";
  /** How often the condition holds. */
  readonly observation?: LitmusResult["observation"];
  /** Those that a `.cat` model raised. */
  readonly flags?: readonly string[];
  /** Where a loop or the search was cut short, why. Outcomes may then be missing. */
  readonly cut?: string;
}

/** Runs a litmus test in herd7's format. */
export function runLitmus(
  text: string,
  { file = "test.litmus", model, limits: given }: LitmusOptions = {},
): LitmusReport {
  const limits = { ...defaultLimits, ...given };
  const result = run(readLitmus({ file, text }, limits), {
    model: typeof model === "object" ? new CatModel(model) : model,
    unroll: given?.unroll,
    limits,
  });
  const { test, items, states, exploration } = result;
  return {
    name: test.name,
    outcomes: states.map(({ values }) => Object.fromEntries(items.map(({ name }, i) => [name, values[i]]))),
    verdict: exploration.isBounded ? result.verdict : "inconclusive",
    observation: exploration.isBounded ? result.observation : undefined,
    flags: exploration.flags,
    cut: exploration.cut,
  };
}
