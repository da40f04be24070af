/** Runs one file for `fenceline run`. Whatever goes wrong with it stays its own result. */
import { herdReport } from "../explorer/litmus/report.js";
import { resultOfLitmus } from "../explorer/litmus/result.js";
import type { SubjectMaker } from "../explorer/litmus/subject.js";
import { readSource } from "../explorer/node/files.js";
import { formatDiagnostic, InputError } from "../syntax/diagnostic.js";
import { readLitmus } from "../syntax/litmus/read.js";
import { Exit } from "./exit.js";
import { limitsOf, type Options } from "./options.js";

export interface FileResult {
  readonly output: string;
  /** For standard error. */
  readonly messages: readonly string[];
  readonly code: Exit;
}

export const jsonLine = (value: unknown): string => `${JSON.stringify(value)}\n`;

/** The targets and the C front end are each loaded when a test first needs them. */
let inC: SubjectMaker | undefined;
let inAssembly: SubjectMaker | undefined;

async function runLitmusFile(file: string, options: Options): Promise<FileResult> {
  const limits = limitsOf(options);
  const { model, unroll, graph, why: question = "" } = options;
  const read = readLitmus(readSource(file, limits), limits);
  const asking = options.why === undefined ? undefined : await import("./why.js");
  const isC = read.architecture === "C";
  let subjectOf = isC ? inC : inAssembly;
  if (!subjectOf && isC) subjectOf = inC = (await import("../explorer/litmus/c-subject.js")).cSubject;
  if (!subjectOf) subjectOf = inAssembly = (await import("../explorer/litmus/assembly-subject.js")).assemblySubject;
  const start = Date.now();
  const result = resultOfLitmus(asking?.observing(read, question, limits) ?? read, subjectOf, {
    model,
    unroll,
    limits,
  });
  const why = asking?.whyReport(asking.sideOfLitmus(result), question, limits);
  if (graph) (await import("./graph.js")).writeGraph(graph, { litmus: result, model, unroll, limits, why: question });
  const { cut, isBounded } = result.exploration;
  if (!isBounded) {
    const output = options.json ? jsonLine({ file, error: `inconclusive: ${cut}`, inconclusive: true }) : "";
    return { output, messages: [`${file}: inconclusive: ${cut}`], code: Exit.inconclusive };
  }
  const messages = cut && !options.json ? [`Warning: File "${file}": ${cut}, so outcomes may be missing`] : [];
  if (!options.json)
    return { output: herdReport(result, (Date.now() - start) / 1000) + (why?.text ?? ""), messages, code: Exit.ok };
  const { test, items, states, verdict, observation } = result;
  const names = items.map(({ name }) => `${JSON.stringify(name)}:"`);
  // Values are digits, braces and identifiers, which need no escapes; thousands of small objects would be slow.
  const outcomes = states.map(({ values }) => `{${values.map((value, i) => `${names[i]}${value}"`).join()}}`).join();
  const rest = JSON.stringify({ verdict, observation, name: test.name, cut: cut ? true : undefined, why: why?.data });
  return {
    output: `{"file":${JSON.stringify(file)},"outcomes":[${outcomes}],${rest.slice(1)}\n`,
    messages,
    code: Exit.ok,
  };
}

export async function runFile(file: string, options: Options): Promise<FileResult> {
  try {
    return await (/\.(ll|c)$/i.test(file)
      ? (await import("./run-program.js")).runProgramFile(file, options)
      : runLitmusFile(file, options));
  } catch (error) {
    const isInput = error instanceof InputError;
    const message = isInput
      ? formatDiagnostic(error)
      : `internal error: ${process.env.FENCELINE_DEBUG ? (error as Error).stack : error}`;
    const placed = (isInput && error.span) || message.includes(file) ? message : `${file}: ${message}`;
    return {
      output: options.json ? jsonLine({ file, error: placed.split("\n")[0] }) : "",
      messages: [placed],
      code: isInput ? Exit.badInput : Exit.fault,
    };
  }
}
