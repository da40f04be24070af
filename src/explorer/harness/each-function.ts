/** Checks the functions of a file one by one, each among threads that a table lowers. */
import { InputError, notModelled, type SourceText } from "../../syntax/diagnostic.js";
import type { IrFunction, Module } from "../../syntax/ir.js";
import { isListing } from "../../syntax/listing/read.js";
import type { Program } from "../../syntax/program.js";
import { pinned } from "../check/lowered.js";
import { needsThunk, requireCallable, signatureInBits } from "./abi.js";
import { Examination, type ExaminationOptions, type Examined } from "./examination.js";
import { Linkage } from "./linkage.js";
import { surroundingsOf } from "./surroundings.js";
import { namesUsedIn, partsOf } from "./uses.js";

export interface FunctionsRequest extends ExaminationOptions {
  readonly program: Program;
  /** Gives the assembly of the program, or of a part of it if it refuses the whole. */
  readonly lower: (program: Program) => readonly SourceText[];
  /** Whether `lower` gives the same assembly for every part. */
  readonly isFixed?: boolean;
  /** A function as its caller must see it, where the assembly does not follow the IR's attributes. */
  readonly signatureOf?: (subject: IrFunction) => IrFunction;
}

export type FunctionResult = Examined | { readonly name: string; readonly error: InputError };

function attempt<Result>(action: () => Result): Result | InputError {
  try {
    return action();
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
}

/** The harness is a file of its own, so it can reach only what the assembly exports. */
function exporting([first, ...rest]: readonly SourceText[], { globals, functions }: Module): SourceText[] {
  const hidden = [...globals, ...functions].filter(({ name, internal }) => internal && /^\w+$/.test(name));
  const directives = isListing(first.text) ? [] : hidden.map(({ name }) => `\n.globl ${name}`);
  return [{ ...first, text: first.text + directives.join("") }, ...rest];
}

/** The proofs of this many functions are linked at once. */
const batchSize = 64;

function* checkAssembly(
  request: FunctionsRequest,
  subjects: readonly IrFunction[],
  sources: readonly SourceText[],
): Generator<FunctionResult, InputError | undefined> {
  const { hardware, signatureOf } = request;
  const { module } = pinned(request.program, hardware);
  const taken = new Set([...module.globals, ...module.functions].map(({ name }) => name));
  // An underscore keeps a name apart from the file's own, and from registers and keywords of the assembly.
  const nameFor = (wish: string): string =>
    taken.has(wish) || /^[a-z]{1,3}\d*$/.test(wish) ? nameFor(`${wish}_`) : wish;
  const surroundings = surroundingsOf(module, hardware, nameFor);
  const partOf = partsOf(surroundings.module);
  const compiled = [...sources];
  const refusals = subjects.map((definition) =>
    attempt(() => {
      requireCallable(definition, hardware);
      const thunks = needsThunk(definition, hardware) && hardware.target.gpu?.thunks;
      if (thunks && module.functions.some(({ blocks }) => namesUsedIn(blocks, "global").has(definition.name)))
        throw notModelled(`a call within the file by the convention ${definition.convention}`, definition.span);
      if (thunks) compiled[0] = thunks.add(compiled[0], definition, namesUsedIn(definition.blocks, "local"), hardware);
    }),
  );
  const unreadable = attempt(() => new Linkage(request, compiled, surroundings, nameFor).vet());
  if (unreadable) return unreadable;
  for (let start = 0; start < subjects.length; start += batchSize) {
    const batch = new Linkage(request, compiled, surroundings, nameFor);
    const examinations = subjects.slice(start, start + batchSize).map(
      (definition, i) =>
        refusals[start + i] ??
        attempt(() => {
          return new Examination(
            signatureInBits(signatureOf?.(definition) ?? definition, hardware),
            partOf([definition.name]),
            request,
            batch,
            nameFor,
          );
        }),
    );
    for (const [i, ready] of examinations.entries()) {
      const result = ready instanceof InputError ? ready : attempt(() => ready.run());
      yield result instanceof InputError ? { name: subjects[start + i].name, error: result } : result;
    }
  }
  return undefined;
}

/** One function that the compiler cannot take, or whose assembly cannot be read, must not cost the others. So its part is halved. */
function* checkPart(
  request: FunctionsRequest,
  part: Program,
  subjects: readonly IrFunction[],
): Generator<FunctionResult> {
  const sources = attempt(() => exporting(request.lower(part), part.module));
  const error =
    sources instanceof InputError ? sources : yield* checkAssembly({ ...request, program: part }, subjects, sources);
  if (!error) return;
  if (subjects.length === 1 || request.isFixed) {
    for (const { name } of subjects) yield { name, error };
    return;
  }
  const middle = Math.ceil(subjects.length / 2);
  for (const half of [subjects.slice(0, middle), subjects.slice(middle)]) {
    const module = partsOf(part.module)(half.map(({ name }) => name));
    yield* checkPart(request, { ...part, source: undefined, module }, half);
  }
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
