/** What a caller may ask for. The library takes these as they are, and the command makes them from its flags. */

import { type IrModel, irModelNamed } from "../../semantics/ir/models.js";
import type { Progress, Watch } from "../../semantics/search/findings.js";
import type { ModelFiles } from "../../syntax/cat/model-files.js";
import { InputError, type SourceText } from "../../syntax/diagnostic.js";
import { defaultLimits, type Limits } from "../../syntax/limits.js";
import type { Program } from "../../syntax/program.js";
import type { Lowering } from "../../targets/contract/lowering.js";
import { joinFeatures, type MachineChoice, overriding } from "../../targets/hardware.js";
import { machineNamed } from "../../targets/registry.js";
import { machineOfCFlags, readLlcFlags } from "../toolchain/flags.js";

/** A concurrent program. Its threads are the functions `P0`, `P1` and so on, or `main`. */
export interface ProgramText {
  readonly language: "ir" | "c";
  /** What messages call it. */
  readonly file: string;
  readonly text: string;
  /** The functions to run as threads, in place of the usual ones. */
  readonly threads?: readonly string[];
  /** Whether `file` is its path. A C compiler then gets the file by name, so that its includes are found. */
  readonly isOnDisk?: boolean;
  /** Files of the program whose texts are not what is on disk. */
  readonly edited?: readonly SourceText[];
}

/** The languages in which a race is undefined are all "c", and are told apart by a file's name. */
export const dialectOf = ({ file = "" }: Partial<SourceText>): "c" | "c++" | "rust" =>
  /\.rs$/i.test(file) ? "rust" : /\.(cpp|cc|cxx|c\+\+)$/i.test(file) ? "c++" : "c";

export const isCText = (source: SourceText | undefined): source is ProgramText =>
  source !== undefined && "language" in source && source.language === "c";

export interface MachineOptions {
  /** As `--target`. By default the program's own `target:` comment. */
  readonly target?: string;
  readonly triple?: string;
  readonly mcpu?: string;
  readonly mattr?: string;
  /** Leaves out the target's default processor and features, as a RUN line does. */
  readonly exactMachine?: boolean;
  /** By default `llvm`. */
  readonly model?: IrModel;
  /** From `loadModel`. It takes the place of the target's own memory model. */
  readonly targetModel?: ModelFiles;
  readonly limits?: Partial<Limits>;
  /** The path of a clang that reads C in place of the built-in front end. */
  readonly clang?: string;
  /** The path of a rustc, which reads Rust. */
  readonly rustc?: string;
  /** Flags for reading C, C++ or Rust, such as `["-DNDEBUG"]`. */
  readonly cflags?: readonly string[];
  /** Seconds after which a compiler counts as hung; by default 30. */
  readonly timeout?: number;
}

/** How `run` searches one program. */
export interface RunOptions extends Pick<Watch, "windsDownAfter"> {
  readonly onProgress?: (progress: Progress, program: Program) => void;
  readonly jobs?: number;
  readonly reusesHeap?: boolean;
}

/** One of the three. */
export interface CodeGeneratorOptions {
  /** The name of a built-in lowering, or one from `defineLowering` or `loadLowering`. */
  readonly lowering?: string | Lowering;
  /** The command of an llc, such as `["llc-22", "-O0"]`. */
  readonly llc?: readonly string[];
  /** The command of a C compiler, such as `["aarch64-linux-gnu-gcc", "-O2"]`. */
  readonly cc?: readonly string[];
}

/** At most one source of lowering. With none, the target's standard lowering is checked. */
export interface CompilerOptions extends MachineOptions, CodeGeneratorOptions {
  /** Flags for every llc, in place of those in the program's `flags:` comment. */
  readonly llcFlags?: readonly string[];
  /** Each operation is lowered by either of these. */
  readonly mix?: readonly [CodeGeneratorOptions, CodeGeneratorOptions];
  /** The path of LLVM's optimiser, whose IR is compared with the source. */
  readonly opt?: string;
  /** For `opt`; by default `default<O2>`. */
  readonly passes?: string;
}

/** A file as text, or as it lies on a disk. */
export type CodeFile = SourceText | { readonly file: string; readonly bytes: Uint8Array };

export interface LoweringOptions extends CompilerOptions {
  /** Code that is already lowered: assembly or a listing, the bytes of an object file, or several files to link. */
  readonly asm?: string | Uint8Array | readonly CodeFile[];
  /** IR that claims to mean the same, such as an optimiser's output. */
  readonly against?: ProgramText;
}

const sourceNames = ["lowering", "llc", "cc", "asm", "mix", "opt", "against"] as const;

export const sourcesNamedIn = (options: LoweringOptions): string[] =>
  sourceNames.filter((name) => options[name] !== undefined);

/** Whether there is anything to search. */
export const namesLowering = (options: CompilerOptions): boolean =>
  namesTarget(options) || sourcesNamedIn(options).length > 0;

export function requireOneSource(options: LoweringOptions): void {
  const named = sourcesNamedIn(options);
  if (named.length > 1)
    throw new InputError(undefined, `give only one of ${named.slice(0, -1).join(", ")} and ${named.at(-1)}`);
}

export const settingsOf = ({ model, limits }: MachineOptions): { model: IrModel; limits: Limits } => ({
  model: irModelNamed(model),
  limits: { ...defaultLimits, ...limits },
});

export const namesTarget = ({ target, triple }: Pick<MachineChoice, "target" | "triple">): boolean =>
  target !== undefined || triple !== undefined;

/** The machine that the options alone describe. */
export function machineOfOptions(options: CompilerOptions): MachineChoice {
  const { cflags = [], cc = [], llcFlags = [], llc = [] } = options;
  const inFlags = overriding(machineOfCFlags([...cflags, ...cc]), readLlcFlags([...llcFlags, ...llc]).machine);
  const { target, triple: implied } = machineNamed(options.target);
  const { triple = inFlags.triple ?? implied, mcpu: cpu = inFlags.cpu } = options;
  return {
    target,
    triple,
    cpu,
    features: joinFeatures(inFlags.features, options.mattr),
    isExact: options.exactMachine,
    floatBits: inFlags.floatBits,
    model: options.targetModel,
  };
}
