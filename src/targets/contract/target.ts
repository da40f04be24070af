/** What an architecture supplies. Adding one takes its own folder and one line of `registry.ts`. */
import type { Executable } from "../../semantics/program/executable.js";
import type { SourceText } from "../../syntax/diagnostic.js";
import type { Module } from "../../syntax/ir.js";
import type { DataLayout } from "../../syntax/layout.js";
import type { Placement } from "../../syntax/program.js";
import type { Generator } from "../codegen/generator.js";
import type { Lowering } from "../codegen/lowering.js";
import type { Architecture } from "../loader/architecture.js";
import type { Configurations } from "./configurations.js";
import type { HerdSyntax } from "./herd-syntax.js";
import type { LitmusDialect } from "./litmus-dialect.js";

/** The machine that a verdict is about. */
export interface Hardware {
  readonly target: Target;
  readonly triple: string;
  readonly cpu: string | undefined;
  /** The features that were asked for, as `--mattr` has them. */
  readonly flags?: string;
  /** LLVM's names, with no sign, and with all that the processor and the other features imply. */
  readonly features: ReadonlySet<string>;
  readonly layout: DataLayout;
}

export interface LoadRequest {
  /** Files of assembly, linked together. Each keeps its local labels to itself. */
  readonly sources: readonly SourceText[];
  readonly hardware: Hardware;
  /** The functions that are the threads. */
  readonly threads: readonly string[];
  readonly placement: readonly Placement[];
  /** Variables that the assembly may use without defining them. They get zeroed memory. */
  readonly externals: readonly { readonly name: string; readonly size: number }[];
}

/** Loaded assembly. Whoever knows the source program says which memory is observed. */
export interface Loaded extends Omit<Executable, "observed"> {
  /** Variables whose initial values the assembly does not show, as a dump does not. */
  readonly valueless?: readonly string[];
}

export interface Target {
  /** As `--target` has it. */
  readonly name: string;
  /** The default machine: its triple, its processor, and its features as `--mattr` has them. */
  readonly triple: string;
  readonly cpu?: string;
  readonly features?: string;
  /** Matches the triples that are this target's. */
  readonly triples: RegExp;
  /** The widest atomic that the default machine has as instructions. */
  readonly widestAtomicBits: number;
  /** The width to which a function extends a `signext` or `zeroext` result, where its caller may rely on that. */
  readonly extendsResultsTo?: number;
  /** Whether compilers return a struct or an array through a hidden pointer, as the built-in lowering does not. */
  readonly returnsAggregatesInMemory?: boolean;
  /** Whether C passes an `unsigned` sign-extended. */
  readonly signExtendsUnsigned?: boolean;
  readonly layout: (triple: string) => DataLayout;
  /** The features that a processor, or another feature, brings with it directly. */
  readonly implies: (cpuOrFeature: string) => readonly string[];
  /** Where the globals start, and below which address all is memory, if not as `Plan` has it. */
  readonly memory?: { readonly base: number; readonly open: number };
  /** The flags that this version of llc needs for the target, given those that the user asks for. */
  readonly llcFlags?: (version: number, asked: readonly string[]) => readonly string[];
  /** Refuses a module that this llc would compile wrongly only because of how Fenceline presents it. */
  readonly vetForLlc?: (module: Module, version: number, flags: readonly string[]) => void;
  readonly load: (request: LoadRequest) => Loaded;
  /** What a CPU target tells the shared loader. */
  readonly architecture?: Architecture;
  /** The built-in lowerings. The first is the standard one. */
  readonly lowerings: readonly Lowering[];
  /** Makes the code generator that they share. A lowering names only its target, since it is plain data. */
  readonly generator: (hardware: Hardware) => Generator;
  /** The machines and instruction selectors that `qualify` tries. */
  readonly configurations: Configurations;
  readonly litmus?: LitmusDialect;
  readonly herd?: HerdSyntax;
}
