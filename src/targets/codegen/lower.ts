import { InputError } from "../../syntax/diagnostic.js";
import type { Instruction } from "../../syntax/ir.js";
import type { Program } from "../../syntax/program.js";
import type { Hardware } from "../contract/target.js";
import { printData } from "./data.js";
import { type Generator, generatorFor, Listing } from "./generator.js";
import { type Lowering, standardLowering } from "./lowering.js";
import { type ModuleContext, selectFunction } from "./select-function.js";
import { Templates } from "./template.js";

export interface LowerOptions {
  /** Fills the bits of call arguments that the ABI leaves open with garbage. */
  readonly garbage?: boolean;
}

export interface Lowered {
  readonly text: string;
  /** For each line, the instruction that it comes from. */
  readonly origins: (Instruction | undefined)[];
}

const known = new WeakMap<Lowering, Map<Generator, Templates>>();

function templatesOf(lowering: Lowering, hardware: Hardware, generator: Generator): Templates {
  if (lowering.target !== hardware.target.name) {
    throw new InputError(
      undefined,
      `the lowering ${lowering.name} is for ${lowering.target}, not ${hardware.target.name}`,
    );
  }
  const byGenerator = known.get(lowering) ?? new Map<Generator, Templates>();
  const templates = byGenerator.get(generator) ?? new Templates(lowering, generator);
  known.set(lowering, byGenerator.set(generator, templates));
  return templates;
}

/** Lowers a program to assembly. A function in place of a lowering chooses one for each atomic operation. */
export function lowerProgram(
  program: Program,
  hardware: Hardware,
  lowering: Lowering | ((instruction: Instruction) => Lowering),
  options: LowerOptions = {},
): Lowered {
  const { globals, functions } = program.module;
  const generator = generatorFor(hardware);
  const isMixed = typeof lowering === "function";
  const templates = templatesOf(isMixed ? standardLowering(hardware) : lowering, hardware, generator);
  const context: ModuleContext = {
    hardware,
    generator,
    templates,
    templatesFor: (instruction) => (isMixed ? templatesOf(lowering(instruction), hardware, generator) : templates),
    garbage: options.garbage ?? false,
    optimise: !program.defaults?.flags?.includes("-Om1"),
    globals: new Map(globals.map((global) => [global.name, global])),
    functions: new Map(functions.map((source) => [source.name, source])),
    labels: 0,
  };
  const listing = new Listing();
  const selected = functions.filter(({ blocks }) => blocks.length > 0).map((source) => selectFunction(source, context));
  generator.print(selected, listing);
  printData(globals, generator.data, hardware.layout, listing);
  return { text: `${listing.lines.join("\n")}\n`, origins: listing.origins };
}
