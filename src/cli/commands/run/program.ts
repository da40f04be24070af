/** `fenceline run` on a `.ll` or `.c` file: its outcomes, its problems and its claims. */

import { type Behaviour, outcomeOf, outcomesOf, satisfiesClaim } from "../../../explorer/check/behaviour.js";
import { idleFunctionWarnings } from "../../../explorer/check/idle-functions.js";
import { interleavingOf } from "../../../explorer/check/interleaving.js";
import { runProgram } from "../../../explorer/check/node/request.js";
import { indented, interleavingText, outcomeText, problemsOf, problemText } from "../../../explorer/check/report.js";
import type { FileBytes } from "../../../explorer/node/files.js";
import type { CatModel } from "../../../semantics/cat/model.js";
import { InputError } from "../../../syntax/diagnostic.js";
import type { Claim } from "../../../syntax/program.js";
import { Exit } from "../../exit.js";
import { machineOptionsOf, programAt } from "../../library-options.js";
import type { Options } from "../../options.js";
import { count } from "../../print/output.js";
import { type FileResult, jsonLine } from "./file-result.js";

interface JudgedClaim extends Pick<Claim, "kind" | "text"> {
  /** Absent where the search was cut short before it could tell. */
  readonly holds?: boolean;
  readonly counterexample?: string;
}

function judge({ kind, text, proposition, span }: Claim, behaviour: Behaviour): JudgedClaim {
  try {
    const found = [...behaviour.outcomes.values()].find(({ values }) => satisfiesClaim(proposition, behaviour, values));
    const holds = !found && behaviour.exploration.cut ? undefined : (kind === "allowed") === (found !== undefined);
    const counterexample =
      found && !holds
        ? `${outcomeText(outcomeOf(behaviour, found.values))}\n${interleavingText(interleavingOf(found.witness))}`
        : undefined;
    return { kind, text, holds, counterexample };
  } catch (error) {
    throw error instanceof InputError ? error.at(span) : error;
  }
}

export async function runProgramFile(
  given: string | FileBytes,
  options: Options,
  model?: CatModel,
): Promise<FileResult> {
  const file = typeof given === "string" ? given : given.file;
  const asked = machineOptionsOf(model ? { ...options, model: undefined } : options);
  const { behaviour, hardware, limits } = runProgram(programAt(given, options), asked, {
    windsDownAfter: () => !options.allProblems,
    ...(model && { model }),
  });
  const { program } = behaviour;
  const { graph, why: question = "" } = options;
  const asking = options.why === undefined ? undefined : await import("../../print/why.js");
  const why = asking?.whyReport(asking.exploredBehaviour(behaviour), question, limits);
  const { cut, notes, flags } = behaviour.exploration;
  const outcomes = outcomesOf(behaviour);
  const problems = problemsOf(behaviour);
  const claims = (program.claims ?? []).map((claim) => judge(claim, behaviour));
  const fails = problems.length > 0 || claims.some(({ holds }) => holds === false);
  const verdict = behaviour.exploration.problems.some(({ isUndefined }) => isUndefined) ? "Undef" : fails ? "No" : "Ok";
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
        cut: cut ? true : undefined,
        reason: cut,
        why: why?.data,
      }),
      messages: [],
      code,
    };
  }
  const lines = [
    `${file}: ${count(outcomes.length, "outcome")} under ${behaviour.executable.memorySystem.name}`,
    ...outcomes.map((outcome) => `  ${outcomeText(outcome)}`),
    ...problems.map(problemText),
    ...claims.map(
      ({ kind, text, holds, counterexample }) =>
        `${kind}: ${text}: ${holds === undefined ? "undecided" : holds ? "holds" : "FAILS"}${counterexample ? `\n${indented(counterexample)}` : ""}`,
    ),
    ...idleFunctionWarnings(program).map((warning) => `warning: ${warning}`),
    ...(flags ?? []).map((flag) => `flag: ${flag}`),
    ...notes.map((note) => `note: ${note}`),
    ...(cut && fails ? [`note: there may be more, since ${cut}`] : []),
    cut && !fails ? `inconclusive: ${cut}` : verdict,
  ];
  return { output: `${lines.join("\n")}\n${why ? `\n${why.text}` : ""}`, messages: [], code };
}
