/** `fenceline lower --op` */
import { indented, outcomeText, violationReport } from "../../explorer/check/report.js";
import type { Barrier, ExplainedSequence } from "../../explorer/harness/node/barriers.js";
import { threadsText } from "../../explorer/harness/report.js";
import type { Options } from "../options.js";
import { makerText } from "./maker.js";
import { print } from "./output.js";

function barrierText({ instruction, weaker, fault }: Barrier): string {
  const change = weaker ? `With \`${weaker}\` in its place` : "Without it";
  if (!fault)
    return `\`${instruction}\`: ${change.toLowerCase()}, no harness of one operation goes wrong. fenceline audit searches larger programs.`;
  const { outcome, problem } = violationReport(fault.comparison.target, fault.comparison.violations[0]);
  const ending = problem ? `meet this: ${problem.cause}` : `end with ${outcomeText(outcome)}`;
  return `\`${instruction}\` is needed. ${change}, the operation ${fault.symptom}, and this program can ${ending}\n${indented(threadsText(fault))}`;
}

export function printSequence(operation: string, sequence: ExplainedSequence, options: Options): void {
  const { by, machine, listing, barriers } = sequence;
  print(`${operation.trim()}, by ${makerText(by, options)} on ${machine}:\n${listing.join("\n")}`);
  for (const barrier of barriers) print(`\n${barrierText(barrier)}`);
  if (barriers.length === 0) print("\nIt has no barrier, and no instruction with a weaker form.");
}
