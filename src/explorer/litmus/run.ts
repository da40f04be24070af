/** Runs a litmus test of any architecture, or in C. */
import type { LitmusTest } from "../../syntax/litmus/test.js";
import { loadAssemblyTest } from "./load-assembly.js";
import { loadCTest } from "./load-c.js";
import { kernelLoader } from "./load-kernel.js";
import { hasKernelDialect } from "./loaded.js";
import { type LitmusOptions, type LitmusResult, resultOfLitmus } from "./result.js";

export function runLitmus(test: LitmusTest, options: LitmusOptions = {}): LitmusResult {
  if (test.architecture !== "C") return resultOfLitmus(test, loadAssemblyTest, options);
  return resultOfLitmus(test, hasKernelDialect(options.model) ? kernelLoader(options.model) : loadCTest, options);
}
