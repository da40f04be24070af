/** What is being checked: a machine, and a way to get programs onto it. It is plain data, fit to save or send. */
import type { IrModel } from "../../semantics/ir/models.js";
import { InputError } from "../../syntax/diagnostic.js";
import type { Instruction } from "../../syntax/ir.js";
import type { Limits } from "../../syntax/limits.js";
import type { Program } from "../../syntax/program.js";
import type { Lowering } from "../../targets/contract/lowering.js";
import type { Hardware } from "../../targets/contract/target.js";
import type { MachineChoice } from "../../targets/hardware.js";
import { type Lowered, lowerByTable } from "./lowered.js";

export type CodeGenerator =
  | { readonly kind: "table"; readonly lowering: Lowering }
  | { readonly kind: "llc"; readonly path: string; readonly flags: readonly string[] }
  | { readonly kind: "cc"; readonly command: readonly string[] };

export type LoweringSource =
  | CodeGenerator
  | { readonly kind: "opt"; readonly path: string; readonly passes: string }
  | { readonly kind: "mix"; readonly sides: readonly [CodeGenerator, CodeGenerator] };

export type Compiler = Exclude<LoweringSource, { kind: "table" | "mix" }>;

/** The two sides of a mix, or the one source. */
export const partsOf = (source: LoweringSource): readonly Exclude<LoweringSource, { kind: "mix" }>[] =>
  source.kind === "mix" ? source.sides : [source];

export const compilersIn = (source: LoweringSource): Compiler[] =>
  partsOf(source).filter((part) => part.kind !== "table");

export const pathOf = (compiler: Compiler): string => (compiler.kind === "cc" ? compiler.command[0] : compiler.path);

export interface CheckConfig {
  /** An optimiser needs none. */
  readonly machine?: MachineChoice;
  readonly loweringSource: LoweringSource;
  readonly model: IrModel;
  readonly limits: Limits;
  /** Seconds after which a compiler counts as hung. */
  readonly timeout?: number;
}

/** A program to lower. In a mix, `isSecond` tells which operations the second lowering gets. */
export interface LoweringRequest {
  readonly program: Program;
  readonly isSecond?: (instruction: Instruction) => boolean;
}

/** Hears of a crash that no part of the module shows alone. `module` is its IR. */
export type ModuleCrashListener = (cause: string, module: string) => void;

export interface Translator {
  readonly hardware: Hardware | undefined;
  /** Whether it is much cheaper to lower many programs in one call. */
  readonly prefersBatches: boolean;
  /** Throws an `InputError` for a program that it refuses, when that program's turn comes. */
  readonly lower: (requests: readonly LoweringRequest[], onModuleCrash?: ModuleCrashListener) => (() => Lowered)[];
}

/** A translator throws this when its compiler is of no more use. It ends a campaign, where a refusal costs one program. */
export class CompilerGivenUp extends InputError {}

export const refusal =
  (error: InputError): (() => never) =>
  () => {
    throw error;
  };

export function tableTranslator(hardware: Hardware, first: Lowering, second?: Lowering): Translator {
  return {
    hardware,
    prefersBatches: false,
    lower: (requests) =>
      requests.map(
        ({ program, isSecond }) =>
          () =>
            lowerByTable(
              program,
              hardware,
              second && isSecond ? (instruction) => (isSecond(instruction) ? second : first) : first,
            ),
      ),
  };
}

export function nameOfLowering(loweringSource: LoweringSource): string {
  switch (loweringSource.kind) {
    case "table":
      return loweringSource.lowering.name;
    case "llc":
      return [loweringSource.path, ...loweringSource.flags].join(" ");
    case "cc":
      return loweringSource.command.join(" ");
    case "opt":
      return `${loweringSource.path} -passes=${loweringSource.passes}`;
    case "mix":
      return loweringSource.sides.map(nameOfLowering).join(" mixed with ");
  }
}
