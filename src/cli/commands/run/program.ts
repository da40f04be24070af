/** `fenceline run` on a program: its outcomes, its problems and its claims. */

import { type Behaviour, outcomeOf, outcomesOf } from "../../../explorer/check/behaviour.js";
import { type JudgedClaim, judgeRun } from "../../../explorer/check/claims.js";
import { idleFunctionWarnings } from "../../../explorer/check/idle-functions.js";
import { interleavingOf } from "../../../explorer/check/interleaving.js";
import { runCompiled, runProgram } from "../../../explorer/check/node/request.js";
import {
  indented,
  interleavingText,
  labelled,
  outcomeText,
  problemsOf,
  problemText,
} from "../../../explorer/check/report.js";
import type { FileBytes } from "../../../explorer/node/files.js";
import { wordsOf } from "../../../explorer/toolchain/words.js";
import type { CatModel } from "../../../semantics/cat/model.js";
import { nameOfHardware } from "../../../targets/hardware.js";
import { Exit } from "../../exit.js";
import { machineOptionsOf, programAt } from "../../library-options.js";
import type { Options } from "../../options.js";
import { count } from "../../print/output.js";
import { SearchProgress } from "../../print/search-progress.js";
import { type FileResult, jsonLine } from "./file-result.js";

function claimText({ kind, text, holds, counterexample }: JudgedClaim, behaviour: Behaviour): string {
  const heading = `${kind}: ${text}: ${holds === undefined ? "undecided" : holds ? "holds" : "FAILS"}`;
  if (!counterexample) return heading;
  const outcome = outcomeText(labelled(behaviour)(outcomeOf(behaviour, counterexample.values)));
  return `${heading}\n${indented(`${outcome}\n${interleavingText(interleavingOf(counterexample.witness))}`)}`;
}

export async function runProgramFile(
  given: string | FileBytes,
  options: Options,
  model?: CatModel,
): Promise<FileResult> {
  const file = typeof given === "string" ? given : given.file;
  const asked = machineOptionsOf(model ? { ...options, model: undefined } : options);
  const progress = new SearchProgress(!options.json);
  const how = {
    windsDownAfter: () => !options.allProblems,
    reusesHeap: options.reuseHeap,
    ...(model && { model }),
    ...(options.isOneFile && { jobs: options.jobs, onProgress: progress.show }),
  };
  const [source, cc] = [programAt(given, options), wordsOf(options.cc)];
  const { behaviour, hardware, limits } =
    cc.length > 0 ? runCompiled(source, { ...asked, cc }, cc, how) : runProgram(source, asked, how);
  const { program } = behaviour;
  const { graph, why: question = "" } = options;
  const asking = options.why === undefined ? undefined : await import("../../print/why.js");
  const why = asking?.whyReport(asking.exploredBehaviour(behaviour), question, limits);
  const { cut, notes, flags } = behaviour.exploration;
  const outcomes = outcomesOf(behaviour);
  const problems = problemsOf(behaviour);
  const { verdict, claims } = judgeRun(behaviour);
  const fails = verdict !== "Ok";
  const code = fails ? Exit.violation : cut ? Exit.inconclusive : Exit.ok;
  if (graph)
    (await import("../../../../viz/node/files.js")).writeGraph(graph, {
      behaviour,
      hardware,
      limits,
      model,
      why: question,
    });
  if (options.json) {
    const judged = claims.map(({ kind, text, holds }) => ({ kind, text, holds }));
    return {
      output: jsonLine({
        file,
        outcomes,
        verdict,
        problems,
        claims: judged,
        flags,
        notes: notes.length > 0 ? notes : undefined,
        cut: cut ? true : undefined,
        reason: cut,
        why: why?.data,
      }),
      messages: [],
      code,
    };
  }
  const under =
    cc.length > 0 && hardware
      ? `on ${nameOfHardware(hardware)}, where races are not judged`
      : `under ${behaviour.executable.memorySystem.name}`;
  const texts = [...new Set(outcomes.map(labelled(behaviour)).map(outcomeText))];
  const lines = [
    ...(verdict === "Undef" && program.language === "c"
      ? [`${file} is undefined ${under}`]
      : [`${file}: ${count(texts.length, "outcome")} ${under}`, ...texts.map((text) => `  ${text}`)]),
    ...progress.unprinted(problems.map(problemText)),
    ...claims.map((claim) => claimText(claim, behaviour)),
    ...idleFunctionWarnings(program).map((warning) => `warning: ${warning}`),
    ...(flags ?? []).map((flag) => `flag: ${flag}`),
    ...notes.map((note) => `note: ${note}`),
    ...(cut && fails ? [`note: there may be more, since ${cut}`] : []),
    cut && !fails ? `inconclusive: ${cut}` : verdict,
  ];
  return { output: `${lines.join("\n")}\n${why ? `\n${why.text}` : ""}`, messages: [], code };
}
