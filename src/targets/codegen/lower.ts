import { InputError } from "../../syntax/diagnostic.js";
import type { Program } from "../../syntax/program.js";
import type { Lowering, LoweringChoice } from "../contract/lowering.js";
import type { CodeGenerator, Hardware, Lowered, LowerOptions } from "../contract/target.js";
import type { Generator } from "./builder.js";
import { printData } from "./data.js";
import { standardLowering } from "./lowering.js";
import { type ModuleContext, selectFunction } from "./select-function.js";
import { Listing } from "./steps.js";
import { Templates } from "./template.js";

interface Backend {
  readonly generator: Generator;
  readonly templates: WeakMap<Lowering, Templates>;
}

/** The shared code generator, for one target. It compiles each table once for each machine. */
export class TableCodegen implements CodeGenerator {
  private readonly backends = new Map<string, Backend>();

  constructor(private readonly generatorOf: (hardware: Hardware) => Generator) {}

  primitives(hardware: Hardware): string[] {
    return Object.keys(this.backend(hardware).generator.primitives);
  }

  vet(hardware: Hardware, lowering: Lowering, entry: string, situation: string): void {
    this.templates(lowering, hardware).find(entry, situation);
  }

  lower(program: Program, hardware: Hardware, lowering: LoweringChoice, options: LowerOptions): Lowered {
    const { globals, functions } = program.module;
    const { generator } = this.backend(hardware);
    const isMixed = typeof lowering === "function";
    const templates = this.templates(isMixed ? standardLowering(hardware) : lowering, hardware);
    const context: ModuleContext = {
      hardware,
      generator,
      templates,
      templatesFor: (instruction) => (isMixed ? this.templates(lowering(instruction), hardware) : templates),
      garbage: options.garbage ?? false,
      optimise: !program.defaults?.flags?.includes("-Om1"),
      globals: new Map(globals.map((global) => [global.name, global])),
      functions: new Map(functions.map((source) => [source.name, source])),
      labels: 0,
    };
    const listing = new Listing();
    const selected = functions
      .filter(({ blocks }) => blocks.length > 0)
      .map((source) => selectFunction(source, context));
    generator.print(selected, listing, { globals, hardware });
    if (generator.data) printData(globals, generator.data, hardware.layout, listing);
    return { text: `${listing.lines.join("\n")}\n`, origins: listing.origins };
  }

  private backend(hardware: Hardware): Backend {
    const backend = this.backends.get(hardware.key) ?? {
      generator: this.generatorOf(hardware),
      templates: new WeakMap(),
    };
    this.backends.set(hardware.key, backend);
    return backend;
  }

  private templates(lowering: Lowering, hardware: Hardware): Templates {
    const { name } = hardware.target;
    if (lowering.target !== name)
      throw new InputError(undefined, `the lowering ${lowering.name} is for ${lowering.target}, not ${name}`);
    const backend = this.backend(hardware);
    const templates =
      backend.templates.get(lowering) ?? new Templates(lowering, backend.generator, hardware.layout.bigEndian);
    backend.templates.set(lowering, templates);
    return templates;
  }
}

export const lowerProgram = (
  program: Program,
  hardware: Hardware,
  lowering: LoweringChoice,
  options: LowerOptions = {},
): Lowered => hardware.target.codegen.lower(program, hardware, lowering, options);
