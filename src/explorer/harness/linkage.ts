/** Links harnesses, whose threads a table lowers, with the assembly of the functions that they call. */
import { operandValue } from "../../semantics/ir/computations.js";
import { type Cell, cellsOf, pointerTo, supplyInitialValues } from "../../semantics/ir/globals.js";
import { scalarsOf } from "../../semantics/ir/memory-operations.js";
import type { IrModel } from "../../semantics/ir/models.js";
import type { Executable } from "../../semantics/program/executable.js";
import { type Image, Plan } from "../../semantics/program/image.js";
import type { Value } from "../../semantics/values/value.js";
import type { SourceText } from "../../syntax/diagnostic.js";
import { type GlobalVariable, type IrFunction, intType, type Module, type Operand } from "../../syntax/ir.js";
import { type DataLayout, sizeOf, workgroupSpace } from "../../syntax/layout.js";
import type { Limits } from "../../syntax/limits.js";
import { lowerProgram } from "../../targets/codegen/lower.js";
import type { Lowering } from "../../targets/contract/lowering.js";
import type { Hardware } from "../../targets/contract/target.js";
import { behaviourOf, sourceBehaviour } from "../check/behaviour.js";
import { type Comparison, compare } from "../check/compare.js";
import { type Assembly, harnessFile, loadAssembly } from "../check/lowered.js";
import { isKernel, number, zeroed } from "./fixture.js";
import { type Harness, isCall } from "./harness.js";
import type { Surroundings } from "./surroundings.js";

export interface LinkOptions {
  readonly hardware: Hardware;
  /** Lowers the threads round each function. */
  readonly partner: Lowering;
  /** Changes the loaded assembly before it runs. */
  readonly adapt?: (executable: Executable) => Executable;
  readonly model: IrModel;
  readonly limits: Limits;
}

export function constantValue(operand: Operand, layout: DataLayout, image: Image): Value {
  const local = (): never => {
    throw new Error("a harness passes only constants");
  };
  return operandValue(operand, {
    layout,
    local,
    global: (name) => pointerTo(name, image),
    workgroupBase: () => Plan.workgroups,
  });
}

/** A thread's code has the addresses of workgroup memory in it. */
const keyOf = ({ blocks }: IrFunction, { globals }: Harness): string =>
  JSON.stringify([blocks, globals.flatMap(({ pinnedAt }) => pinnedAt ?? [])], (_, value) =>
    typeof value === "bigint" ? value.toString() : value,
  );

/** Harnesses are added first, and then run. Equal threads are lowered once. */
export class Linkage {
  private readonly names = new Map<string, string>();
  private readonly entries = new Map<Harness, readonly string[]>();
  private readonly globals = new Map<string, GlobalVariable>();
  private readonly sources: SourceText[] = [];
  private linked: Assembly | undefined;

  constructor(
    private readonly options: LinkOptions,
    private readonly compiled: readonly SourceText[],
    private readonly surroundings: Surroundings,
    private readonly nameFor: (wish: string) => string,
  ) {}

  /** An empty one, for the same assembly. */
  sibling(): Linkage {
    return new Linkage(this.options, this.compiled, this.surroundings, this.nameFor);
  }

  private lowered(module: Module): SourceText {
    const { hardware, partner } = this.options;
    const { text } = lowerProgram({ module, threads: [], language: "ir" }, hardware, partner, { garbage: true });
    return { file: harnessFile, text };
  }

  /** `module` is the part of the file that the function needs. */
  add(subject: IrFunction, module: Module, harnesses: readonly Harness[]): void {
    const { layout, target } = this.options.hardware;
    const added = new Map<string, IrFunction>();
    for (const harness of harnesses) {
      const entries = harness.callers.map((caller, i) => {
        if (isKernel({ subject, gpu: target.gpu }) && harness.shape.threads[i].some(isCall)) return subject.name;
        const key = keyOf(caller, harness);
        const name =
          this.names.get(key) ?? added.get(key)?.name ?? this.nameFor(`harness${this.names.size + added.size}`);
        if (!this.names.has(key)) added.set(key, { ...caller, name });
        return name;
      });
      this.entries.set(harness, entries);
    }
    const own = harnesses.flatMap(({ globals }) => globals);
    const declared = new Map(
      [...module.globals, ...own].map((global) => [global.name, { ...global, initial: undefined }]),
    );
    this.sources.push(
      this.lowered({ globals: [...declared.values()], functions: [{ ...subject, blocks: [] }, ...added.values()] }),
    );
    for (const [key, { name }] of added) this.names.set(key, name);
    // Harnesses give one name different types, so its memory is as large as the largest.
    for (const { name, type, space = 0, align = 1, pinnedAt } of own) {
      const known = this.globals.get(name);
      const count = Math.max(sizeOf(type, layout), known ? sizeOf(known.type, layout) : 16);
      const bytes = { kind: "array", count, element: intType(8) } as const;
      if (pinnedAt === undefined)
        this.globals.set(name, { ...zeroed(name, bytes, space), align: Math.max(64, align, known?.align ?? 1) });
    }
  }

  get assembly(): Assembly {
    const { globals, functions } = this.surroundings.added;
    this.linked ??= {
      kind: "assembly",
      hardware: this.options.hardware,
      sources: [
        ...this.compiled,
        ...this.sources,
        this.lowered({ globals: [...globals, ...this.globals.values()], functions }),
      ],
    };
    return this.linked;
  }

  /** Throws if the assembly cannot be read at all. */
  vet(): void {
    loadAssembly({ module: this.surroundings.module, threads: [], language: "ir" }, this.assembly, []);
  }

  /** The target's side of a harness. */
  load(subject: IrFunction, harness: Harness, cells: readonly Cell[]): Executable {
    const { hardware, adapt } = this.options;
    const { layout, target } = hardware;
    const { program, shape, globals } = harness;
    const isFixed = ({ space, pinnedAt }: GlobalVariable): boolean =>
      pinnedAt !== undefined && space !== workgroupSpace;
    // A dump needs the initial values of the whole file's globals.
    const module = { ...program.module, globals: [...this.surroundings.module.globals, ...globals] };
    const loaded = loadAssembly({ ...program, module, threads: this.entries.get(harness) ?? [] }, this.assembly, cells);
    const { image, platform, labels } = loaded;
    for (const { name, type, pinnedAt = 0 } of globals.filter(isFixed)) {
      const size = sizeOf(type, layout);
      image.symbols.set(name, { address: image.place(pinnedAt, size).start, size });
    }
    const preset = globals.filter(({ initial }) => initial?.kind === "aggregate").map(({ name }) => name);
    supplyInitialValues(preset, module, layout, image);
    const threads = loaded.threads.map((thread, i): Executable["threads"][number] => {
      const call = shape.threads[i].find(isCall);
      const name = program.threads[i];
      if (!call || call.isIndirect || !isKernel({ subject, gpu: target.gpu })) return { ...thread, name };
      const values = call.arguments
        .flatMap((argument) =>
          argument.type.kind === "array"
            ? scalarsOf(argument.type, layout).map(({ type }) => number(type, 0n))
            : [argument],
        )
        .map((argument) => constantValue(argument, layout, image));
      return { name, start: (running) => platform.enter(running, labels.get(subject.name) ?? -1, values) };
    });
    return adapt?.({ ...loaded, threads }) ?? { ...loaded, threads };
  }

  /** A function with many paths is quicker in the search over execution graphs, which follows only those that are taken. */
  compare(subject: IrFunction, harness: Harness, hasManyPaths: boolean): Comparison {
    const { hardware, model, limits } = this.options;
    const { program, shape } = harness;
    const options = { hardware, model, limits };
    const cells = cellsOf(program, hardware.layout).filter(
      ({ global, offset }) =>
        shape.isWatched(global.name, offset) && (global.pinnedAt === undefined || global.space === workgroupSpace),
    );
    const executable = this.load(subject, harness, cells);
    const source = sourceBehaviour(program, options, cells, (name) => executable.image.symbols.get(name)?.address);
    const without = [...(limits.without ?? []), "syntactic-dependencies"];
    const target = behaviourOf(source, executable, hasManyPaths ? { limits: { ...limits, without } } : options);
    return compare(source, target, options);
  }
}
