/** `fenceline check --each-function` and `fenceline check --op` */
import { checkEachFunction } from "../../explorer/harness/node/functions.js";
import { checkSequence } from "../../explorer/harness/node/operation.js";
import { newSession, renewed } from "../../explorer/harness/node/session.js";
import { inputsAt } from "../../explorer/node/files.js";
import { InputError } from "../../syntax/diagnostic.js";
import type { Exit } from "../exit.js";
import { baselineOf } from "../known-violations.js";
import { loweringOptionsOf, programAt } from "../library-options.js";
import type { Options } from "../options.js";
import { FunctionPrinter } from "../print/functions.js";
import { drained, print, verdictText, warn } from "../print/output.js";

async function printerFor(options: Options): Promise<FunctionPrinter> {
  const { graph } = options;
  const graphs = graph ? new (await import("../../../viz/node/function-graphs.js")).FunctionGraphs(graph) : undefined;
  return new FunctionPrinter(await baselineOf(options), options, graphs);
}

export async function checkFunctions(paths: readonly string[], options: Options): Promise<Exit> {
  const files = paths.flatMap((path) => inputsAt(path).filter((file) => file === path || !/\.litmus$/i.test(file)));
  if (files.length === 0) throw new InputError(undefined, `there is no .ll or .c file in ${paths.join(", ")}`);
  if (files.length > 1 && options.asm)
    throw new InputError(undefined, `--asm is the assembly of one file, and there are ${files.length}`);
  const isOneFile = paths.length === 1 && files[0] === paths[0];
  const printer = await printerFor(options);
  const asked = { ...(await loweringOptionsOf(options)), onWarning: (text: string) => warn(`warning: ${text}`) };
  let session = await newSession();
  for (const file of files) {
    session = await renewed(session);
    try {
      for (const event of checkEachFunction(programAt(file, options), asked, session)) printer.show(file, event);
    } catch (error) {
      if (!(error instanceof InputError) || isOneFile) throw error;
      printer.show(file, { kind: "refused", error });
    }
    await drained();
  }
  if (!isOneFile) printer.summarise(files.length);
  return printer.finish();
}

export async function checkOperation(operation: string, options: Options): Promise<Exit> {
  const checked = await checkSequence(operation, { ...(await loweringOptionsOf(options)), regs: options.regs });
  const { by: file, machine, result } = checked;
  const printer = await printerFor(options);
  printer.show(file, { kind: "function", ...checked });
  if (!options.json) print(`${file}: ${verdictText(result.verdict)} on ${machine}`);
  return printer.finish();
}
