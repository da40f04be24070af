/** Runs one campaign for the command line: it saves and prints findings as they come. */
import { Batches } from "../explorer/campaign/batches.js";
import type { Finding } from "../explorer/campaign/finding.js";
import { inlineExecutor } from "../explorer/campaign/inline.js";
import { type End, type Executor, type Phase, runCampaign } from "../explorer/campaign/life-cycle.js";
import type { CampaignState } from "../explorer/campaign/state.js";
import type { CheckConfig } from "../explorer/check/config.js";
import { indented, violationText } from "../explorer/check/report.js";
import { CampaignFolder, findingFolder, readFinding } from "../explorer/node/campaign-folder.js";
import { replayCommand, writeFinding } from "../explorer/node/finding-folder.js";
import { translatorOf } from "../explorer/node/translator.js";
import { findingExtras } from "./finding-extras.js";
import type { Options } from "./options.js";
import { count, print, printJson, progress, warn } from "./print/output.js";

export const defaultOut = "fenceline-findings";

export interface Searched {
  readonly state: CampaignState;
  readonly out: string;
  readonly end: End;
}

/** The first Ctrl-C ends the search in good order. A second ends the process. */
export async function untilInterrupted<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const controller = new AbortController();
  const interrupt = (): void => {
    if (controller.signal.aborted) process.exit(130);
    controller.abort();
  };
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, interrupt);
  try {
    return await work(controller.signal);
  } finally {
    for (const signal of ["SIGINT", "SIGTERM"]) process.off(signal, interrupt);
  }
}

async function executorFor(config: CheckConfig, { queue, jobs = 1 }: Options): Promise<Executor> {
  if (queue) return (await import("../explorer/node/queue.js")).queueExecutor(queue, config, jobs, warn);
  const translator = translatorOf(config);
  return jobs > 1
    ? (await import("../explorer/node/pool.js")).poolExecutor(config, jobs)
    : inlineExecutor(config, translator);
}

/** Only the instructions and labels of the functions: a finding's folder has the whole file. */
function codeOf(assembly: string): string {
  const lines = assembly.split("\n").map((line) => line.replace(/\s+(\/\/|#|@|;) .*/, "").trimEnd());
  const isLabel = (line: string): boolean => /^[\w.$]+:$/.test(line);
  const isInstruction = (line = ""): boolean => /^\s*[a-z]/i.test(line) && !isLabel(line.trim());
  const kept = lines.filter((line) => isInstruction(line) || (isLabel(line) && !/^\.L(func_|F[BE])/.test(line)));
  return kept
    .filter((line, i) => isInstruction(line) || isInstruction(kept[i + 1]) || /^P\d+:/.test(line))
    .join("\n")
    .replaceAll("\t", "  ");
}

export function findingText({ program, lowered, violation }: Finding): string {
  const files = lowered.map(
    ({ file, text }) =>
      `${file}:\n${indented(file.endsWith(".ll") ? (text.match(/^define[\s\S]*?^}/gm)?.join("\n") ?? text) : codeOf(text))}`,
  );
  return [`program.ll:\n${indented(program)}`, ...files, violationText(violation)].join("\n\n");
}

export async function search(
  state: CampaignState,
  out: string,
  options: Options,
  signal: AbortSignal,
  endsAtFirstFinding = false,
): Promise<Searched> {
  const { config, generator } = state;
  const executor = await executorFor(config, options);
  try {
    const folder = new CampaignFolder(out, state);
    const showProgress = (phase: Phase): void =>
      progress(
        `${phase}: ${count(state.checked, "program")} checked in ${Math.round(state.seconds)} s, ${count(state.groups.length, "finding")}`,
      );
    const found = new AbortController();
    const end = await runCampaign({
      state,
      executor,
      batches: new Batches(generator, state.batches, folder.earlierPrograms()),
      signal: endsAtFirstFinding ? AbortSignal.any([signal, found.signal]) : signal,
      onPhase: (phase) => (phase === "checking" || phase === "shrinking" ? showProgress(phase) : undefined),
      onBatch: (batch) => folder.add(batch),
      onFinding: async (finding, isNew) => {
        const { cause, operations, violation } = finding;
        const path = findingFolder(out, config, cause);
        writeFinding(path, finding, config, await findingExtras(finding));
        found.abort();
        if (options.json) printJson({ finding: { path, cause, operations, outcome: violation.outcome } });
        else if (!isNew)
          print(`A smaller program, of ${count(operations, "operation")}, shows the same cause: ${path}\n`);
        else
          print(
            `Finding: ${cause} (${count(operations, "operation")})\n\n${findingText(finding)}\n\nSaved in ${path}\nReplay: npx ${replayCommand(finding, path)}\n`,
          );
      },
    });
    folder.save();
    const [first] = state.groups;
    const { writeCampaignGraphs } = await import("../../viz/node/files.js");
    writeCampaignGraphs(out, state, first && readFinding(findingFolder(out, config, first.cause)), options.graph);
    return { state, out, end };
  } finally {
    await executor.close();
  }
}
