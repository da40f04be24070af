/** Runs a litmus test of any architecture, or in C. */
import type { LitmusTest } from "../../syntax/litmus/test.js";
import { loadAssemblyTest } from "./load-assembly.js";
import { loadCTest } from "./load-c.js";
import { type LitmusOptions, type LitmusResult, resultOfLitmus } from "./result.js";

export const runLitmus = (test: LitmusTest, options: LitmusOptions = {}): LitmusResult =>
  resultOfLitmus(test, test.architecture === "C" ? loadCTest : loadAssemblyTest, options);
