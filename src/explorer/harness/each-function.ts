/** Checks the functions of a file one by one, each among threads that a table lowers. */

import { operandValue } from "../../semantics/ir/computations.js";
import { cellsOf, pointerTo } from "../../semantics/ir/globals.js";
import { scalarsOf } from "../../semantics/ir/memory-operations.js";
import type { IrModel } from "../../semantics/ir/models.js";
import type { Executable } from "../../semantics/program/executable.js";
import { Plan } from "../../semantics/program/image.js";
import { isDump } from "../../syntax/assembly/dump.js";
import { InputError, lineOf, notModelled, type SourceText } from "../../syntax/diagnostic.js";
import { type GlobalVariable, type Instruction, type IrFunction, intType, type Module } from "../../syntax/ir.js";
import { sizeOf, workgroupSpace } from "../../syntax/layout.js";
import type { Limits } from "../../syntax/limits.js";
import { printInstruction } from "../../syntax/llvm/print.js";
import type { Program } from "../../syntax/program.js";
import { lowerProgram } from "../../targets/codegen/lower.js";
import type { Lowering } from "../../targets/contract/lowering.js";
import type { Hardware } from "../../targets/contract/target.js";
import { sourceBehaviour, targetBehaviour } from "../check/behaviour.js";
import { type Comparison, compare } from "../check/compare.js";
import { type Assembly, loadAssembly, pinned } from "../check/lowered.js";
import { type Harness, harnessOf } from "./harness.js";
import { probesOf, unreachedBy } from "./probe.js";
import { shapesOf } from "./shapes.js";
import { isKernel, number, zeroed } from "./stage.js";
import { partFor } from "./uses.js";

export interface FunctionsRequest {
  readonly program: Program;
  readonly hardware: Hardware;
  /** Lowers the threads round each function. */
  readonly partner: Lowering;
  /** Gives the assembly of the program, or of a part of it if it refuses the whole. */
  readonly lower: (program: Program) => readonly SourceText[];
  /** A function as its caller must see it, where the assembly does not follow the IR's attributes. */
  readonly signatureOf?: (subject: IrFunction) => IrFunction;
  /** Changes the loaded assembly before it runs. */
  readonly adapt?: (executable: Executable) => Executable;
  readonly model: IrModel;
  readonly limits: Limits;
}

export interface FunctionVerdict {
  readonly name: string;
  /** The harness that decides: one that is violated, else one that is inconclusive, else the first. */
  readonly harness: Harness;
  readonly comparison: Comparison;
  readonly lowered: Assembly;
  /** How many harnesses were run. */
  readonly count: number;
}

export type FunctionResult = FunctionVerdict | { readonly name: string; readonly error: InputError };

/** These move an argument to where the built-in lowerings would not put it. */
const passingAttributes =
  /\b(sret|inreg|byval|byref|inalloca|preallocated|nest|swift(?:self|error|async))\b(?!\s*[,)])/;

function requireCallable(subject: IrFunction, { target }: Hardware): void {
  const { convention = "ccc", variadic, returns, span } = subject;
  if (target.returnsAggregatesInMemory && (returns.kind === "struct" || returns.kind === "array"))
    throw notModelled(`a call with an aggregate result on ${target.name}`, span);
  if (convention !== "ccc" && !isKernel({ subject, gpu: target.gpu }))
    throw notModelled(`a call by the convention ${convention}`, span);
  const attribute = span && passingAttributes.exec(lineOf(span).replace(/[%@][\w.]+|;.*/g, "%"))?.[1];
  if (variadic || attribute) throw notModelled(`a call with ${attribute ?? "variadic"} arguments`, span);
}

/** One thread calls the function, and the target starts it as work-item 0. */
function asFirstWorkItem(module: Module, { target: { gpu } }: Hardware): Module {
  const functions = module.functions.map((found): IrFunction => {
    if (!gpu?.threadIndex.test(found.name)) return found;
    return { ...found, blocks: [{ label: "entry", instructions: [{ op: "ret", value: number(found.returns, 0n) }] }] };
  });
  return { ...module, functions };
}

function attempt<Result>(action: () => Result): Result | InputError {
  try {
    return action();
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
}

/** A function's harnesses, and for each the names that its threads have in the assembly. */
interface Prepared {
  readonly subject: IrFunction;
  /** The atomics that have no harnesses. */
  readonly unreached: readonly Instruction[];
  readonly harnesses: readonly { readonly harness: Harness; readonly entries: readonly string[] }[];
}

/** A thread's code has the addresses of workgroup memory in it. */
const keyOf = ({ blocks }: IrFunction, { globals }: Harness): string =>
  JSON.stringify([blocks, globals.flatMap(({ pinnedAt }) => pinnedAt ?? [])], (_, value) =>
    typeof value === "bigint" ? value.toString() : value,
  );

/** Some functions of one assembly, whose harnesses are linked with it once. Equal threads are lowered once. */
class Batch {
  private readonly module: Module;
  private readonly taken: ReadonlySet<string>;
  private readonly entries = new Map<string, string>();
  private readonly globals = new Map<string, GlobalVariable>();
  private readonly sources: SourceText[] = [];

  constructor(
    private readonly request: FunctionsRequest,
    private readonly compiled: readonly SourceText[],
  ) {
    const { module } = pinned(request.program, request.hardware);
    this.taken = new Set([...module.globals, ...module.functions].map(({ name }) => name));
    // The harness defines the variables that the file only declares.
    const globals = module.globals.map((global) => {
      if (global.initial || global.space === workgroupSpace) return global;
      const defined = { ...global, initial: number(global.type, 0n) };
      this.globals.set(global.name, defined);
      return defined;
    });
    this.module = { ...module, globals };
  }

  *check(subjects: readonly IrFunction[]): Generator<FunctionResult> {
    const prepared = subjects.map((subject) => attempt(() => this.prepare(subject)));
    const data = this.lowered("harness-data.s", { globals: [...this.globals.values()], functions: [] });
    const assembly: Assembly = {
      kind: "assembly",
      hardware: this.request.hardware,
      sources: [...this.compiled, ...this.sources, data],
    };
    for (const [i, { name }] of subjects.entries()) {
      const ready = prepared[i];
      const result = ready instanceof InputError ? ready : attempt(() => this.judge(ready, assembly));
      yield result instanceof InputError ? { name, error: result } : result;
    }
  }

  /** An underscore keeps a name apart from the file's own, and from registers and keywords of the assembly. */
  private readonly nameFor = (wish: string): string =>
    this.taken.has(wish) || /^([a-z]{1,3}|[a-z]{1,3}\d+)$/.test(wish) ? this.nameFor(`${wish}_`) : wish;

  private lowered(file: string, module: Module): SourceText {
    const { hardware, partner } = this.request;
    return {
      file,
      text: lowerProgram({ module, threads: [], language: "ir" }, hardware, partner, { garbage: true }).text,
    };
  }

  private prepare(definition: IrFunction): Prepared {
    const { hardware, limits, signatureOf } = this.request;
    const { layout, target } = hardware;
    requireCallable(definition, hardware);
    const subject = signatureOf?.(definition) ?? definition;
    const module = asFirstWorkItem(partFor(this.module, [subject.name]), hardware);
    const probes = probesOf(module, subject, layout, limits);
    const added = new Map<string, IrFunction>();
    const entryOf = (caller: IrFunction, harness: Harness): string => {
      const key = keyOf(caller, harness);
      const name = this.entries.get(key) ?? added.get(key)?.name;
      if (name !== undefined) return name;
      const fresh = this.nameFor(`harness${this.entries.size + added.size}`);
      added.set(key, { ...caller, name: fresh });
      return fresh;
    };
    const harnesses = probes.flatMap((probe) => {
      const setting = { subject, probe, layout, gpu: hardware.target.gpu, nameFor: this.nameFor };
      return shapesOf(setting, target.memory !== undefined).map((shape) => {
        const harness = harnessOf(shape, setting, module, target.extendsResultsTo ?? 0);
        const entries = harness.callers.map((caller, i) =>
          i === 0 && isKernel(setting) ? subject.name : entryOf(caller, harness),
        );
        return { harness, entries };
      });
    });
    const globals = new Map(harnesses.flatMap(({ harness }) => harness.globals).map((found) => [found.name, found]));
    this.sources.push(
      this.lowered("harness.s", {
        globals: [...module.globals, ...globals.values()].map((global) => ({ ...global, initial: undefined })),
        functions: [{ ...subject, blocks: [] }, ...added.values()],
      }),
    );
    for (const [key, { name }] of added) this.entries.set(key, name);
    // Harnesses give one name different types, so its memory is as large as the largest.
    for (const { name, type, space = 0, align = 1 } of harnesses.flatMap(({ harness }) => harness.globals)) {
      const count = Math.max(...[type, this.globals.get(name)?.type ?? type].map((found) => sizeOf(found, layout)));
      const bytes = { kind: "array", count, element: intType(8) } as const;
      const strictest = Math.max(64, align, this.globals.get(name)?.align ?? 1);
      if (space !== workgroupSpace) this.globals.set(name, { ...zeroed(name, bytes, space), align: strictest });
    }
    return { subject, unreached: unreachedBy(probes), harnesses };
  }

  private judge({ subject, unreached, harnesses }: Prepared, lowered: Assembly): FunctionVerdict {
    let deciding: Pick<FunctionVerdict, "harness" | "comparison"> | undefined;
    let firstUndefined: typeof deciding;
    let count = 0;
    for (const { harness, entries } of harnesses) {
      const comparison = this.compared(subject, harness, entries, lowered);
      // The IR promises nothing where, say, a scope leaves the partner out. Such a harness has nothing to show.
      if (comparison.source.exploration.problems.some(({ isUndefined }) => isUndefined)) {
        firstUndefined ??= { harness, comparison };
        continue;
      }
      count++;
      if (comparison.verdict === "violated") return { name: subject.name, harness, comparison, lowered, count };
      if (!deciding || (deciding.comparison.verdict === "preserved" && comparison.verdict === "inconclusive"))
        deciding = { harness, comparison };
    }
    deciding ??= firstUndefined;
    if (!deciding) throw new Error("a function has no harness");
    if (deciding.comparison.verdict === "preserved" && unreached.length > 0) {
      const reason = `it does not reach ${printInstruction(unreached[0], lowered.hardware.layout)}`;
      deciding = { ...deciding, comparison: { ...deciding.comparison, verdict: "inconclusive", reason } };
    }
    return { name: subject.name, ...deciding, lowered, count };
  }

  private compared(subject: IrFunction, harness: Harness, entries: readonly string[], lowered: Assembly): Comparison {
    const { hardware, model, limits, adapt } = this.request;
    const { program, shape } = harness;
    const options = { hardware, model, limits };
    const cells = cellsOf(program, hardware.layout).filter(({ global, offset }) =>
      shape.isWatched(global.name, offset),
    );
    // A dump needs the initial values of the whole file's globals.
    const module = { ...program.module, globals: [...this.module.globals, ...harness.globals] };
    const loaded = loadAssembly({ ...program, module, threads: entries }, lowered, cells);
    const { image, platform, labels } = loaded;
    const threads = loaded.threads.map((thread, i) => ({ ...thread, name: program.threads[i] }));
    const [call] = shape.threads[0];
    if (isKernel({ subject, gpu: hardware.target.gpu }) && call.op === "call") {
      const global = (name: string): number => pointerTo(name, image);
      const environment = {
        layout: hardware.layout,
        global,
        local: unreachableLocal,
        workgroupBase: () => Plan.workgroups,
      };
      const values = call.arguments
        .flatMap((argument) =>
          argument.type.kind === "array"
            ? scalarsOf(argument.type, hardware.layout).map(({ type }) => number(type, 0n))
            : [argument],
        )
        .map((argument) => operandValue(argument, environment));
      threads[0] = { ...threads[0], start: (thread) => platform.enter(thread, labels.get(subject.name) ?? -1, values) };
    }
    const executable = adapt?.({ ...loaded, threads }) ?? { ...loaded, threads };
    const source = sourceBehaviour(program, options, cells, (name) => image.symbols.get(name)?.address);
    return compare(source, targetBehaviour(source, executable, options), options);
  }
}

function unreachableLocal(): never {
  throw new Error("a harness passes only constants");
}

/** The harness is a file of its own, so it can reach only what the assembly exports. */
function exporting([first, ...rest]: readonly SourceText[], { globals, functions }: Module): SourceText[] {
  const hidden = [...globals, ...functions].filter(({ name, internal }) => internal && /^\w+$/.test(name));
  const directives = isDump(first.text) ? [] : hidden.map(({ name }) => `\n.globl ${name}`);
  return [{ ...first, text: first.text + directives.join("") }, ...rest];
}

/** Each batch reads the assembly again, and each harness copies its batch's symbols. This balances the two. */
const mostBatches = 8;
const smallestBatch = 16;

/** One function that the compiler cannot take must not cost the others, so a part that it refuses is halved. */
function* checkPart(
  request: FunctionsRequest,
  part: Program,
  subjects: readonly IrFunction[],
): Generator<FunctionResult> {
  const sources = attempt(() => exporting(request.lower(part), part.module));
  if (sources instanceof InputError) {
    if (subjects.length === 1) yield { name: subjects[0].name, error: sources };
    const middle = Math.ceil(subjects.length / 2);
    for (const half of subjects.length > 1 ? [subjects.slice(0, middle), subjects.slice(middle)] : []) {
      const names = half.map(({ name }) => name);
      yield* checkPart(request, { ...part, source: undefined, module: partFor(part.module, names) }, half);
    }
    return;
  }
  const size = Math.max(smallestBatch, Math.ceil(subjects.length / mostBatches));
  for (let start = 0; start < subjects.length; start += size)
    yield* new Batch({ ...request, program: part }, sources).check(subjects.slice(start, start + size));
}

export function definitionsOf({ module, source }: Program): IrFunction[] {
  const definitions = module.functions.filter(({ blocks }) => blocks.length > 0);
  if (definitions.length === 0) throw new InputError(undefined, `${source?.file} defines no function`);
  return definitions;
}

export const checkFunctions = (
  request: FunctionsRequest,
  subjects: readonly IrFunction[] = definitionsOf(request.program),
): Generator<FunctionResult> => checkPart(request, request.program, subjects);
