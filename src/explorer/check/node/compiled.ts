/** Runs what a compiler makes of a file on the target's machine alone, for code that has no meaning in the IR. */
import { cellsOf } from "../../../semantics/ir/globals.js";
import { callbackNames } from "../../../semantics/runtime/callbacks.js";
import { InputError, type SourceText } from "../../../syntax/diagnostic.js";
import { programOf } from "../../../syntax/header.js";
import { type GlobalVariable, type IrFunction, intType, type Module, voidType } from "../../../syntax/ir.js";
import type { Program } from "../../../syntax/program.js";
import { zeroOf } from "../../../syntax/typing.js";
import type { Hardware } from "../../../targets/contract/target.js";
import { runC } from "../../node/compilers.js";
import { probe } from "../../node/tools.js";
import { type Behaviour, behaviourOf, requireThreads } from "../behaviour.js";
import { loadAssembly } from "../lowered.js";
import { dialectOf, type RunOptions } from "../options.js";
import { readByFrontEnd } from "./front-ends.js";
import type { Reading } from "./input.js";

/** The variables and functions that assembly shows. A variable has the type that the source gives it, where that is known. */
function outlineOf(assembly: SourceText, hardware: Hardware, known: Module | undefined): Module {
  const { image, labels } = hardware.target.load({
    sources: [assembly],
    hardware,
    threads: [],
    placement: [],
    externals: [],
  });
  const globals = [...image.symbols].flatMap(([name, extent]): GlobalVariable | [] => {
    if (labels.has(name) || extent.size === 0 || /^[._]|^std(out|err)$/.test(name) || image.isConstant(extent))
      return [];
    const unit = extent.size === 8 ? 8 : ([4, 2].find((bytes) => extent.size % bytes === 0) ?? 1);
    const element = intType(8 * unit);
    const type = unit === extent.size ? element : ({ kind: "array", count: extent.size / unit, element } as const);
    const own = known?.globals.find((global) => global.name === name && !global.internal);
    return own ?? { name, type, initial: zeroOf(type) };
  });
  const stub = (name: string, blocks: IrFunction["blocks"]): IrFunction => ({
    name,
    returns: voidType,
    parameters: [],
    blocks,
  });
  const called = callbackNames.filter((name) => assembly.text.includes(name) && !labels.has(name));
  const defined = [...labels.keys()].map((name) =>
    stub(name, [{ label: "entry", instructions: [{ op: "unmodelled", what: name }] }]),
  );
  return { globals, functions: [...defined, ...called.map((name) => stub(name, []))] };
}

function typesOf(reading: Reading): Program | undefined {
  try {
    return dialectOf(reading.source) === "c" ? readByFrontEnd(reading) : undefined;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

export function compiledBehaviour(
  reading: Reading,
  hardware: Hardware,
  [cc, ...flags]: readonly string[],
  { windsDownAfter, onProgress }: RunOptions,
): Behaviour {
  const { source, limits, timeout } = reading;
  const assembly = runC(probe(cc), [...flags, ...reading.flags], hardware, source, timeout);
  const module = outlineOf(assembly, hardware, typesOf(reading)?.module);
  const program = programOf(source, "c", module, { threads: source.threads, limits });
  requireThreads(program);
  const cells = cellsOf(program, hardware.layout);
  const executable = loadAssembly(program, { kind: "assembly", hardware, sources: [assembly] }, cells);
  return behaviourOf({ program, cells, usesAddresses: true }, executable, {
    limits,
    windsDownAfter,
    onProgress: onProgress && ((progress) => onProgress(progress, program)),
  });
}
