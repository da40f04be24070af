/** Runs litmus tests for `fenceline run`. A group goes through each stage together, for the reason in `stages.ts`. */

import { hasKernelDialect, type LitmusLoader, type LoadOptions } from "../../../explorer/litmus/loaded.js";
import { herdReport } from "../../../explorer/litmus/report.js";
import { type LitmusResult, resultOfLitmus } from "../../../explorer/litmus/result.js";
import { readSource } from "../../../explorer/node/files.js";
import type { CatModel } from "../../../semantics/cat/model.js";
import { readLitmus } from "../../../syntax/litmus/read.js";
import type { LitmusTest } from "../../../syntax/litmus/test.js";
import { Exit } from "../../exit.js";
import { limitsOf, type Options } from "../../options.js";
import { type FileResult, failureOf, jsonLine } from "./file-result.js";

/** The targets and the C front end are each loaded only if a test needs them. */
async function loaderFor(
  tests: readonly (LitmusTest | undefined)[],
  model: LoadOptions["model"],
): Promise<LitmusLoader> {
  const has = (isC: boolean): boolean => tests.some((test) => test && (test.architecture === "C") === isC);
  const inC =
    has(true) &&
    (hasKernelDialect(model)
      ? (await import("../../../explorer/litmus/load-kernel.js")).kernelLoader(model)
      : (await import("../../../explorer/litmus/load-c.js")).loadCTest);
  const inAssembly = has(false) && (await import("../../../explorer/litmus/load-assembly.js")).loadAssemblyTest;
  return (test, options) => ((test.architecture === "C" ? inC : inAssembly) as LitmusLoader)(test, options);
}

function shown(
  file: string,
  result: LitmusResult,
  seconds: number,
  options: Options,
  why?: { text: string; data: unknown },
): FileResult {
  const { cut, isBounded, flags } = result.exploration;
  if (!isBounded) {
    const output = options.json ? jsonLine({ file, error: `inconclusive: ${cut}`, inconclusive: true }) : "";
    return { output, messages: [`${file}: inconclusive: ${cut}`], code: Exit.inconclusive };
  }
  const messages = cut && !options.json ? [`Warning: File "${file}": ${cut}, so outcomes may be missing`] : [];
  if (!options.json) return { output: herdReport(result, seconds) + (why?.text ?? ""), messages, code: Exit.ok };
  const { test, items, states, verdict, observation } = result;
  const names = items.map(({ name }) => `${JSON.stringify(name)}:"`);
  // Values are digits, braces and identifiers, which need no escapes; thousands of small objects would be slow.
  const outcomes = states.map(({ values }) => `{${values.map((value, i) => `${names[i]}${value}"`).join()}}`).join();
  const rest = JSON.stringify({
    verdict,
    observation,
    name: test.name,
    flags,
    cut: cut ? true : undefined,
    why: why?.data,
  });
  return {
    output: `{"file":${JSON.stringify(file)},"outcomes":[${outcomes}],${rest.slice(1)}\n`,
    messages,
    code: Exit.ok,
  };
}

/** For each file, a function that explores it. So a slow test does not hold back the results before it. */
export async function prepareLitmusFiles(
  files: readonly string[],
  options: Options,
  catModel?: CatModel,
  read: typeof readSource = readSource,
): Promise<(() => FileResult)[]> {
  const limits = limitsOf(options);
  const { unroll, graph, why: question = "" } = options;
  const model = catModel ?? options.model;
  const asking = options.why === undefined ? undefined : await import("../../print/why.js");
  const drawing = graph ? await import("../../../../viz/node/files.js") : undefined;
  const failures: (FileResult | undefined)[] = [];
  const attempt = <Input, Output>(
    i: number,
    input: Input | undefined,
    work: (input: Input) => Output,
  ): Output | undefined => {
    try {
      return input === undefined ? undefined : work(input);
    } catch (error) {
      failures[i] = failureOf(files[i], error, options);
      return undefined;
    }
  };
  const stage = <Input, Output>(
    inputs: readonly (Input | undefined)[],
    work: (input: Input) => Output,
  ): (Output | undefined)[] => inputs.map((input, i) => attempt(i, input, work));

  const sources = stage(files, (file) => read(file, limits));
  const tests = stage(sources, (source) => {
    const test = readLitmus(source, limits);
    return asking?.observing(test, question, limits) ?? test;
  });
  const load = await loaderFor(tests, model);
  const settings = { model, unroll, limits };
  const ready = stage(tests, (test) => ({ test, loaded: load(test, settings) }));
  return files.map((file, i) => () => {
    const done = attempt(i, ready[i], ({ test, loaded }) => {
      const start = Date.now();
      const result = resultOfLitmus(test, load, settings, loaded);
      const why = asking?.whyReport(asking.exploredLitmus(result), question, limits);
      if (graph) drawing?.writeGraph(graph, { litmus: result, model, unroll, limits, why: question });
      return shown(file, result, (Date.now() - start) / 1000, options, why);
    });
    return done ?? (failures[i] as FileResult);
  });
}
