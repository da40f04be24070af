/** What an architecture supplies. Adding one takes its own folder and one line of `registry.ts`. */

import type { CatModel } from "../../semantics/cat/model.js";
import type { Executable } from "../../semantics/program/executable.js";
import type { Dialect } from "../../syntax/c/platform.js";
import type { SourceText } from "../../syntax/diagnostic.js";
import type { Instruction, IrFunction, Module, Type } from "../../syntax/ir.js";
import type { DataLayout } from "../../syntax/layout.js";
import type { Placement, Program } from "../../syntax/program.js";
import type { Configurations } from "./configurations.js";
import type { HerdSyntax } from "./herd-syntax.js";
import type { LitmusDialect } from "./litmus-dialect.js";
import type { Lowering, LoweringChoice } from "./lowering.js";
import type { MachineCode } from "./machine-code.js";
import type { KeptRegister, RegisterFile, SequenceRegisters } from "./registers.js";

/** The machine that a verdict is about. */
export interface Hardware {
  readonly target: Target;
  readonly triple: string;
  readonly cpu: string | undefined;
  /** The features that were asked for, as `--mattr` has them. */
  readonly flags?: string;
  /** LLVM's names, with no sign, and with all that the processor and the other features imply. */
  readonly features: ReadonlySet<string>;
  /** The widest float that is passed in a floating-point register. */
  readonly floatBits: number;
  readonly layout: DataLayout;
  /** Equal for equal machines of one target. */
  readonly key: string;
  /** The user's memory model, which takes the place of the target's own. */
  readonly model?: CatModel;
}

export interface Variable {
  readonly name: string;
  readonly size: number;
}

/** Assembly, or a listing of machine code. */
export interface AssemblyText extends SourceText {
  /** Of a bare sequence: assembly that follows its last instruction. */
  readonly ending?: string;
}

export interface LoadRequest {
  /** Files of assembly, linked together. Each keeps its local labels to itself. */
  readonly sources: readonly AssemblyText[];
  readonly hardware: Hardware;
  /** The functions that are the threads. */
  readonly threads: readonly string[];
  /** The functions that run before `main`, for assembly that does not list them. */
  readonly constructors?: readonly string[];
  readonly placement: readonly Placement[];
  /** Where each variable of workgroup memory lies in it, for assembly that only names them. */
  readonly workgroupOffsets?: readonly (readonly [name: string, offset: number])[];
  /** Variables that the assembly may use without defining them. They get zeroed memory. */
  readonly externals: readonly Variable[];
  /** The source program's own variables, for an excerpt that shows only code. */
  readonly variables?: () => readonly Variable[];
  /** The functions that the source program declares and does not define. Their addresses may be taken. */
  readonly declaredFunctions?: () => readonly string[];
}

/** Loaded assembly. Whoever knows the source program says which memory is observed. */
export interface Loaded extends Omit<Executable, "observed"> {
  /** Variables whose initial values the assembly does not show, as a dump does not. */
  readonly valueless?: readonly string[];
}

export interface LowerOptions {
  /** Fills the bits of call arguments that the ABI leaves open with garbage. */
  readonly garbage?: boolean;
}

export interface Lowered {
  readonly text: string;
  /** For each line, the instruction that it comes from. */
  readonly origins: (Instruction | undefined)[];
}

/** Makes assembly from a program and a table of atomics. */
export interface CodeGenerator {
  readonly lower: (program: Program, hardware: Hardware, lowering: LoweringChoice, options: LowerOptions) => Lowered;
  /** The entries that every table has without giving them. */
  readonly primitives: (hardware: Hardware) => string[];
  /** Refuses a table whose row for a situation is malformed. */
  readonly vet: (hardware: Hardware, lowering: Lowering, entry: string, situation: string) => void;
}

/** For bare sequences of instructions, whose operands are in named registers. */
export interface Sequences {
  readonly registers: (hardware: Hardware) => RegisterFile;
  /** The general and floating-point registers that a function must keep. */
  readonly kept: (hardware: Hardware) => readonly KeptRegister[];
  /** Makes the function `name` run the sequence, which is the first code of the executable. */
  readonly run: (executable: Executable, name: string, roles: SequenceRegisters, hardware: Hardware) => Executable;
}

/** What only a GPU has. Its threads have a placement, its atomics a scope, and each workgroup memory of its own. */
export interface Gpu {
  /** The address space of global variables. */
  readonly globalSpace: number;
  /** The calling convention of a kernel. */
  readonly kernelConvention: string;
  /** The other conventions that a harness can call, and how it makes such a function's assembly follow C's. */
  readonly thunks?: {
    readonly conventions: RegExp;
    /** `used` names the locals that the function uses. */
    readonly add: (
      source: SourceText,
      subject: IrFunction,
      used: ReadonlySet<string>,
      hardware: Hardware,
    ) => SourceText;
  };
  /** Matches the intrinsics that give a thread's index in its workgroup. */
  readonly threadIndex: RegExp;
  /** The first release of LLVM that gives a variable in workgroup memory one address in all threads. */
  readonly workgroupMemorySince: number;
  /** The `syncscope` names of a machine with these features, narrowest first, without the thread's and the system's. */
  readonly scopes: (features: ReadonlySet<string>) => readonly string[];
  /** Whether a machine with these features has no workgroup memory at all. */
  readonly lacksWorkgroupMemory?: (features: ReadonlySet<string>) => boolean;
}

/** What a flag of a C compiler says about the machine. */
export interface FlagMeaning {
  readonly cpu?: string;
  /** As `--mattr` has them. */
  readonly features?: readonly string[];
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
  /** Its name in llc's `-march`, where no triple starts so. */
  readonly march?: string;
  /** The widest atomic that the default machine has as instructions. */
  readonly widestAtomicBits: number;
  /** The width to which a function extends a `signext` or `zeroext` result, where its caller may rely on that. */
  readonly extendsResultsTo?: number;
  /** Whether compilers return a struct or an array through a hidden pointer, as the built-in lowering does not. */
  readonly returnsAggregatesInMemory?: boolean;
  /** The integer or float of the same width in whose place a vector or an `fp128` is passed, if there is one. */
  readonly carrierOf?: (type: Type, hardware: Hardware) => "integer" | "float" | undefined;
  /** Whether C passes an `unsigned` sign-extended. */
  readonly signExtendsUnsigned?: boolean;
  /** `Hardware.floatBits`, where no flag says and not all floats are passed in floating-point registers. */
  readonly floatBits?: (triple: string, features: ReadonlySet<string>) => number;
  /** The first release of LLVM that passes floats so by default. Earlier ones use integer registers. */
  readonly hardFloatSince?: number;
  /** Whether llc takes the machine to have no floating-point unit. It then uses integer registers, whatever the triple says. */
  readonly lacksFloatUnit?: (hardware: Hardware) => boolean;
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
  readonly sequences?: Sequences;
  /** Absent where only assembly is read. */
  readonly machineCode?: (hardware: Hardware) => MachineCode;
  /** Whether a line is one of its instructions, which tells whose assembly a text is. */
  readonly hasInstruction?: (text: string, hardware: Hardware) => boolean;
  /** The names that LLVM, GCC and Debian give it, beside those that start its triples. */
  readonly aliases?: readonly string[];
  readonly gpu?: Gpu;
  readonly c: (triple: string) => Dialect;
  /** Reads those flags of a C compiler that are not of the usual form, `-mcpu=NAME+FEATURE`. */
  readonly readCFlag?: (flag: string) => FlagMeaning | undefined;
  /** The built-in lowerings. The first is the standard one. */
  readonly lowerings: readonly Lowering[];
  /** The code generator that they share. A lowering names only its target, since it is plain data. */
  readonly codegen: CodeGenerator;
  /** The machines and instruction selectors that `qualify` tries. */
  readonly configurations: Configurations;
  readonly litmus?: LitmusDialect;
  readonly herd?: HerdSyntax;
}
