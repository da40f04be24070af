/** `fenceline check` */
import { checkReport, indented, outcomeText, problemText, violationText } from "../../explorer/check/report.js";
import { warningsOf } from "../../explorer/check/warnings.js";
import { InputError } from "../../syntax/diagnostic.js";
import { nameOfHardware } from "../../targets/hardware.js";
import { checkInput } from "../check-input.js";
import type { Exit } from "../exit.js";
import { readInput } from "../input.js";
import { baselineOf, exitOf, isKnown, saveBaseline } from "../known-violations.js";
import { limitsOf, type Options } from "../options.js";
import { count, print, printJson, verdictText } from "../print/output.js";

const mostShown = 3;

export async function check([file]: string[], options: Options): Promise<Exit> {
  if (options.op !== undefined) {
    if (file) throw new InputError(undefined, `--op stands for the program, so ${file} is one too many`);
    return (await import("../check-operation.js")).checkOperation(options.op, options);
  }
  if (options.regs !== undefined) throw new InputError(undefined, "--regs needs --op");
  if (!file)
    throw new InputError(undefined, "there is no file to check", { help: "give a .ll or .c file, or --op with --asm" });
  if (options.eachFunction) return (await import("../check-functions.js")).checkEachFunction(file, options);
  const baseline = baselineOf(options);
  const input = readInput(file, options);
  const { comparison, lowered, by, notes } = await checkInput(input, options);
  const report = checkReport(comparison);
  const warnings = [
    ...input.warnings,
    ...notes,
    ...warningsOf(comparison, { model: comparison.source.executable.memorySystem.name, limits: limitsOf(options) }),
  ];
  const machine = lowered.kind === "assembly" ? nameOfHardware(lowered.hardware) : "the IR machine";
  if (options.graph)
    (await import("../graph.js")).writeCheckGraph(options.graph, comparison, lowered, by, limitsOf(options));
  const known = isKnown(baseline, `${file} ${machine}`, report);
  if (options.json) printJson({ file, ...report, known: baseline && known, machine, lowering: by, warnings });
  else {
    for (const problem of report.problems) print(`The source has a problem of its own, a ${problemText(problem)}\n`);
    for (const violation of report.violations.slice(0, mostShown)) print(`${violationText(violation)}\n`);
    const others = report.violations.slice(mostShown).map(({ outcome }) => outcomeText(outcome));
    if (others.length > 0) print(`It can also end with:\n${indented(others.join("\n"))}\n`);
    for (const warning of warnings) print(`warning: ${warning}`);
    const sizes = `${count(report.source.length, "outcome")} in the source, ${report.target.length} in the target`;
    print(
      `${file}: ${verdictText(report.verdict)} by ${by} on ${machine} (${known ? "known" : (report.reason ?? sizes)})`,
    );
  }
  saveBaseline(baseline, options);
  return exitOf(report, known);
}
