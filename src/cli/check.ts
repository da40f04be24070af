/** `fenceline check` */
import { checkReport, indented, outcomeText, problemText, violationText } from "../explorer/report.js";
import { warningsOf } from "../explorer/warnings.js";
import { InputError } from "../syntax/diagnostic.js";
import { nameOfHardware } from "../targets/hardware.js";
import { checkInput } from "./check-input.js";
import { type Exit, exitOfVerdict } from "./exit.js";
import { readInput } from "./input.js";
import { limitsOf, type Options } from "./options.js";
import { count, print, printJson, verdictText } from "./output.js";

const mostShown = 3;

export async function check([file]: string[], options: Options): Promise<Exit> {
  if (!file)
    throw new InputError(undefined, "there is no file to check", { help: "give a .ll or .c file, or --op with --asm" });
  const input = readInput(file, options);
  const { comparison, lowered, by, notes } = await checkInput(input, options);
  const report = checkReport(comparison);
  const warnings = [
    ...input.warnings,
    ...notes,
    ...warningsOf(comparison, { model: comparison.source.executable.memorySystem.name, limits: limitsOf(options) }),
  ];
  const machine = lowered.kind === "assembly" ? nameOfHardware(lowered.hardware) : "the IR machine";
  if (options.graph) (await import("./graph.js")).writeCheckGraph(options.graph, comparison, lowered, by);
  if (options.json) printJson({ file, ...report, machine, lowering: by, warnings });
  else {
    for (const problem of report.problems) print(`The source has a problem of its own, a ${problemText(problem)}\n`);
    for (const violation of report.violations.slice(0, mostShown)) print(`${violationText(violation)}\n`);
    const others = report.violations.slice(mostShown).map(({ outcome }) => outcomeText(outcome));
    if (others.length > 0) print(`It can also end with:\n${indented(others.join("\n"))}\n`);
    for (const warning of warnings) print(`warning: ${warning}`);
    const sizes = `${count(report.source.length, "outcome")} in the source, ${report.target.length} in the target`;
    print(`${file}: ${verdictText(report.verdict)} by ${by} on ${machine} (${report.reason ?? sizes})`);
  }
  return exitOfVerdict[report.verdict];
}
