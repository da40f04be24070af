/** `fenceline check --each-function` and `fenceline check --op` */
import { checkEachFunction } from "../../explorer/harness/node/functions.js";
import { checkSequence } from "../../explorer/harness/node/operation.js";
import type { Exit } from "../exit.js";
import { baselineOf } from "../known-violations.js";
import { loweringOptionsOf, programAt } from "../library-options.js";
import type { Options } from "../options.js";
import { FunctionPrinter } from "../print/functions.js";
import { print, verdictText, warn } from "../print/output.js";

export async function checkFunctions(file: string, options: Options): Promise<Exit> {
  const printer = new FunctionPrinter(file, await baselineOf(options), options);
  const asked = { ...(await loweringOptionsOf(options)), onWarning: (text: string) => warn(`warning: ${text}`) };
  for (const event of checkEachFunction(programAt(file, options), asked)) printer.show(event);
  return printer.finish();
}

export async function checkOperation(operation: string, options: Options): Promise<Exit> {
  const checked = checkSequence(operation, { ...(await loweringOptionsOf(options)), regs: options.regs });
  const { by: file, machine, result } = checked;
  const printer = new FunctionPrinter(file, await baselineOf(options), options);
  printer.show({ kind: "function", ...checked });
  if (!options.json) print(`${file}: ${verdictText(result.comparison.verdict)} on ${machine}`);
  return printer.finish();
}
