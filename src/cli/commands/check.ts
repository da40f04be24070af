/** `fenceline check` */
import { checkProgram } from "../../explorer/check/node/request.js";
import { loweringReport } from "../../explorer/check/pipeline.js";
import { InputError } from "../../syntax/diagnostic.js";
import type { Exit } from "../exit.js";
import { baselineOf, exitOf, isKnown, saveBaseline } from "../known-violations.js";
import { loweringOptionsOf, programAt } from "../library-options.js";
import type { Options } from "../options.js";
import { printCheck } from "../print/check.js";

export async function check(paths: string[], options: Options): Promise<Exit> {
  const [file] = paths;
  (await import("../../explorer/node/tuning.js")).tuneFor("tests");
  if (options.op !== undefined) {
    if (file) throw new InputError(undefined, `--op stands for the program, so ${file} is one too many`);
    return (await import("./check-functions.js")).checkOperation(options.op, options);
  }
  if (options.regs !== undefined) throw new InputError(undefined, "--regs needs --op");
  if (!file)
    throw new InputError(undefined, "there is no file to check", { help: "give a .ll or .c file, or --op with --asm" });
  if (options.eachFunction) return (await import("./check-functions.js")).checkFunctions(paths, options);
  if (paths.length > 1)
    throw new InputError(undefined, `check takes one program, and ${paths[1]} is a second`, {
      help: "only --each-function takes several",
    });
  const baseline = await baselineOf(options);
  const program = programAt(file, options);
  const checked = checkProgram(program, await loweringOptionsOf(options));
  const report = loweringReport(checked);
  if (options.graph) (await import("../../../viz/node/files.js")).writeGraph(options.graph, checked);
  const known = baseline && isKnown(baseline, `${file} ${report.machine}`, report);
  await printCheck(program.file, checked, report, known, options);
  saveBaseline(baseline, options);
  return exitOf(report, known);
}
