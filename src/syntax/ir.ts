/** LLVM IR as data. Every front end produces this, and every lowering and the IR machine consume it. */

import type { Span } from "./diagnostic.js";
import type { Shape } from "./shape.js";

/** An `fp128` is only moved, or updated by `atomicrmw`. So is a vector. */
export type FloatFormat = "half" | "bfloat" | "float" | "double" | "fp128";

/** Named structs are resolved, and a typed pointer keeps only its address space. */
export type Type =
  | { readonly kind: "void" }
  | { readonly kind: "int"; readonly bits: number }
  | { readonly kind: "float"; readonly format: FloatFormat }
  | { readonly kind: "pointer"; readonly space: number }
  | { readonly kind: "array"; readonly count: number; readonly element: Type; readonly isVector?: boolean }
  | { readonly kind: "struct"; readonly fields: readonly Type[]; readonly packed: boolean; readonly shape?: Shape };

export const voidType: Type = { kind: "void" };
export const pointerType: Type = { kind: "pointer", space: 0 };
const usualInts = Array.from({ length: 129 }, (_, bits): Type => ({ kind: "int", bits }));
export const isVector = (type: Type): type is Type & { kind: "array" } =>
  type.kind === "array" && type.isVector === true;
export const isQuad = (type: Type): boolean => type.kind === "float" && type.format === "fp128";
export const intType = (bits: number): Type => usualInts[bits] ?? { kind: "int", bits };

/** Names carry no sigil and no quotes. */
export type Operand = { readonly type: Type } & (
  | { readonly kind: "local"; readonly name: string }
  /** The address of a global variable or a function. */
  | { readonly kind: "global"; readonly name: string }
  /** An integer, a float's bits or null, unsigned at the type's width. With an aggregate type, `zeroinitializer`. */
  | { readonly kind: "constant"; readonly bits: bigint }
  /** `undef` or `poison`. */
  | { readonly kind: "undef"; readonly isPoison?: boolean }
  | { readonly kind: "aggregate"; readonly elements: readonly Operand[] }
  | { readonly kind: "expression"; readonly operation: Computation }
);

export const orderings = ["unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"] as const;
export type Ordering = (typeof orderings)[number];

export const acquires = (order: Ordering | undefined): boolean =>
  order === "acquire" || order === "acq_rel" || order === "seq_cst";
export const releases = (order: Ordering | undefined): boolean =>
  order === "release" || order === "acq_rel" || order === "seq_cst";

export const integerUpdates = [
  "xchg",
  "add",
  "sub",
  "and",
  "nand",
  "or",
  "xor",
  "max",
  "min",
  "umax",
  "umin",
  "uinc_wrap",
  "udec_wrap",
  "usub_cond",
  "usub_sat",
] as const;
export const floatUpdates = ["fadd", "fsub", "fmax", "fmin", "fmaximum", "fminimum"] as const;
export type UpdateOperator = (typeof integerUpdates)[number] | (typeof floatUpdates)[number];

export type BinaryOperator =
  | "add"
  | "sub"
  | "mul"
  | "udiv"
  | "sdiv"
  | "urem"
  | "srem"
  | "and"
  | "or"
  | "xor"
  | "shl"
  | "lshr"
  | "ashr"
  | "fadd"
  | "fsub"
  | "fmul"
  | "fdiv";
export type CastOperator =
  | "trunc"
  | "zext"
  | "sext"
  | "bitcast"
  | "ptrtoint"
  | "inttoptr"
  | "addrspacecast"
  | "fptrunc"
  | "fpext"
  | "fptoui"
  | "fptosi"
  | "uitofp"
  | "sitofp";
export type IntPredicate = "eq" | "ne" | "ult" | "ule" | "ugt" | "uge" | "slt" | "sle" | "sgt" | "sge";
export type FloatPredicate =
  | "false"
  | "oeq"
  | "ogt"
  | "oge"
  | "olt"
  | "ole"
  | "one"
  | "ord"
  | "ueq"
  | "ugt"
  | "uge"
  | "ult"
  | "ule"
  | "une"
  | "uno"
  | "true";

/** An operation with no effect. `flags` holds words such as `nsw`, `nuw`, `exact` and `inbounds`. */
export type Computation = { readonly flags?: readonly string[] } & (
  | { readonly op: "binary"; readonly operator: BinaryOperator; readonly left: Operand; readonly right: Operand }
  | { readonly op: "fneg" | "freeze"; readonly value: Operand }
  | { readonly op: "cast"; readonly operator: CastOperator; readonly value: Operand; readonly to: Type }
  | { readonly op: "icmp"; readonly predicate: IntPredicate; readonly left: Operand; readonly right: Operand }
  | { readonly op: "fcmp"; readonly predicate: FloatPredicate; readonly left: Operand; readonly right: Operand }
  | { readonly op: "select"; readonly condition: Operand; readonly ifTrue: Operand; readonly ifFalse: Operand }
  | { readonly op: "extractvalue"; readonly aggregate: Operand; readonly indices: readonly number[] }
  | {
      readonly op: "insertvalue";
      readonly aggregate: Operand;
      readonly value: Operand;
      readonly indices: readonly number[];
    }
  | {
      readonly op: "getelementptr";
      readonly element: Type;
      /** The record that it picks a member of, where `element` does not say. */
      readonly record?: Shape;
      readonly base: Operand;
      readonly indices: readonly Operand[];
    }
);

interface Access {
  readonly address: Operand;
  /** The `syncscope` name; absent for system scope. */
  readonly scope?: string;
  readonly volatile?: boolean;
  /** In bytes; absent means natural. */
  readonly align?: number;
}

/** A load or store with no `order` is not atomic. A `cmpxchg` yields `{ T, i1 }`. */
export type MemoryOperation =
  | (Access & { readonly op: "load"; readonly type: Type; readonly order?: Ordering })
  | (Access & { readonly op: "store"; readonly value: Operand; readonly order?: Ordering })
  | (Access & {
      readonly op: "atomicrmw";
      readonly operator: UpdateOperator;
      readonly value: Operand;
      readonly order: Ordering;
    })
  | (Access & {
      readonly op: "cmpxchg";
      readonly expected: Operand;
      readonly value: Operand;
      readonly order: Ordering;
      readonly failureOrder: Ordering;
      readonly weak?: boolean;
    })
  | { readonly op: "fence"; readonly order: Ordering; readonly scope?: string };

export type Terminator =
  | { readonly op: "jump"; readonly target: string }
  | { readonly op: "br"; readonly condition: Operand; readonly ifTrue: string; readonly ifFalse: string }
  | {
      readonly op: "switch";
      readonly value: Operand;
      readonly otherwise: string;
      readonly cases: readonly { readonly bits: bigint; readonly target: string }[];
    }
  | { readonly op: "ret"; readonly value?: Operand }
  | { readonly op: "unreachable" };

export type Operation =
  | Computation
  | MemoryOperation
  | Terminator
  /** Something legal that this file cannot express. Whoever reaches it refuses it by name. */
  | { readonly op: "unmodelled"; readonly what: string }
  | {
      readonly op: "alloca";
      readonly type: Type;
      readonly count?: Operand;
      readonly align?: number;
      readonly space?: number;
    }
  | {
      readonly op: "phi";
      readonly type: Type;
      readonly incoming: readonly { readonly value: Operand; readonly block: string }[];
    }
  | { readonly op: "call"; readonly type: Type; readonly callee: Operand; readonly arguments: readonly Operand[] }
  | {
      readonly op: "asm";
      readonly type: Type;
      readonly template: string;
      readonly constraints: string;
      readonly arguments: readonly Operand[];
    };

export interface Position {
  readonly file: string;
  readonly line: number;
  /** The folder that a relative `file` is in. */
  readonly directory?: string;
  /** Whether the file is part of a language's standard library. */
  readonly isLibrary?: boolean;
}

export type Instruction = Operation & {
  readonly result?: string;
  /** Where the input has it. Generated programs have no spans. */
  readonly span?: Span;
  /** The source position that debug information gives. */
  readonly debug?: Position;
};

/** The last instruction is the terminator. An unnamed block has the number that LLVM gives it. */
export interface Block {
  readonly label: string;
  readonly instructions: readonly Instruction[];
}

export type Extension = "signext" | "zeroext";

export interface Parameter {
  readonly name: string;
  readonly type: Type;
  readonly extension?: Extension;
  /** The pointee is passed by value, so the callee works on a copy. */
  readonly byval?: Type;
  /** Whether it is `inreg`, which on a GPU puts it in scalar registers. */
  readonly isInRegister?: boolean;
  /** What the caller promises of a pointer. */
  readonly align?: number;
}

export interface IrFunction {
  readonly name: string;
  readonly returns: Type;
  readonly returnExtension?: Extension;
  readonly parameters: readonly Parameter[];
  readonly variadic?: boolean;
  /** `internal` or `private` linkage. */
  readonly internal?: boolean;
  /** Empty for a declaration. */
  readonly blocks: readonly Block[];
  /** Such as `amdgpu_kernel`; absent for the C convention. */
  readonly convention?: string;
  /** String attributes, such as `target-cpu` and `target-features`. */
  readonly attributes?: ReadonlyMap<string, string>;
  readonly span?: Span;
}

export interface GlobalVariable {
  readonly name: string;
  readonly type: Type;
  /** Absent for an external declaration. */
  readonly initial?: Operand;
  readonly space?: number;
  readonly align?: number;
  readonly constant?: boolean;
  readonly threadLocal?: boolean;
  /** `internal` or `private` linkage. */
  readonly internal?: boolean;
  /** The address that `!absolute_symbol` pins it to. */
  readonly pinnedAt?: number;
  /** From debug information: its fields, and the name that it had before it was mangled. */
  readonly shape?: Shape;
  readonly sourceName?: string;
  /** What an outcome has of it, if not the scalars of its type. */
  readonly observedAs?: "fields" | "nothing";
  readonly span?: Span;
}

export interface Module {
  readonly globals: readonly GlobalVariable[];
  readonly functions: readonly IrFunction[];
  /** The functions that run before `main`, in order. */
  readonly constructors?: readonly string[];
  readonly triple?: string;
  readonly dataLayout?: string;
}
