/** Runs a litmus test of any architecture, or in C. */
import type { LitmusTest } from "../../syntax/litmus/test.js";
import { assemblySubject } from "./assembly-subject.js";
import { cSubject } from "./c-subject.js";
import { type LitmusOptions, type LitmusResult, resultOfLitmus } from "./result.js";

export const runLitmus = (test: LitmusTest, options: LitmusOptions = {}): LitmusResult =>
  resultOfLitmus(test, test.architecture === "C" ? cSubject : assemblySubject, options);
