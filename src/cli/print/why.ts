/** `fenceline run --why OUTCOME` */

import { interleavingOf, placeOf, textOf } from "../../explorer/check/interleaving.js";
import { interleavingText, outcomeText } from "../../explorer/check/report.js";
import type { EdgeKind } from "../../explorer/explain/execution.js";
import type { ExploredProgram } from "../../explorer/explain/explored-program.js";
import { readQuestion, why } from "../../explorer/explain/why.js";

import type { Limits } from "../../syntax/limits.js";

export { exploredBehaviour, exploredLitmus } from "../../explorer/explain/explored-program.js";

export { observing } from "../../explorer/explain/why.js";

const edgeMeanings: Readonly<Record<EdgeKind, string>> = {
  po: "program order: it comes earlier in its thread than",
  rf: "reads-from: it is read by",
  co: "coherence order: it is overwritten by",
  fr: "from-read: it reads a value older than that of",
  rmw: "read-modify-write: it is one atomic update with",
  addr: "address dependency: it decides the address of",
  data: "data dependency: it decides the value of",
  ctrl: "control dependency: it decides a branch before",
  kept: "the machine keeps it before",
};

export interface WhyReport {
  readonly text: string;
  /** The `why` field of the JSON line. */
  readonly data: object;
}

export function whyReport(side: ExploredProgram, question: string, limits: Limits): WhyReport {
  const answer = why(side, readQuestion(question, limits), limits);
  const { kind, sentence, explanation } = answer;
  const outcome = answer.kind === "allowed" ? answer.outcome : undefined;
  const rule = answer.kind === "forbidden" ? answer.rule : undefined;
  const steps = outcome && explanation && interleavingOf(explanation.execution.witness);
  const cycle = explanation?.cycle?.map(({ kind: edge, from }) => {
    const { thread, event, place, value } = explanation.execution.events[from];
    const { instruction } = event;
    return {
      thread,
      action: event.kind,
      place,
      value,
      instruction: textOf(instruction),
      at: placeOf(instruction),
      edge,
    };
  });
  const links = cycle?.map(
    ({ thread, action, place, value, instruction, at, edge }) =>
      `  P${thread} ${action}s ${place} = ${value}: ${instruction}${at ? `  (${at})` : ""}\n    ↓ ${edge}, ${edgeMeanings[edge]}`,
  );
  const lines = [
    `why ${question}: ${kind}${rule ? ` by ${rule.name}` : ""}${outcome ? `, as in ${outcomeText(outcome)}` : ""}`,
    sentence,
    ...(steps ? [interleavingText(steps)] : links ? [...links, "  (back to the first)"] : []),
    ...(rule ? [`The rule: ${rule.says} (${rule.source}).`] : []),
  ];
  return { text: `${lines.join("\n")}\n`, data: { question, answer: kind, sentence, outcome, rule, cycle, steps } };
}
