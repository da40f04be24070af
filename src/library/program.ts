/** Programs as the library's users write them: as text, or as lists of operations. */

import { readC } from "../syntax/c/read.js";
import type { Ordering, UpdateOperator } from "../syntax/ir.js";
import type { Limits } from "../syntax/limits.js";
import { expandNaclIntrinsics } from "../syntax/llvm/nacl.js";
import { readIr } from "../syntax/llvm/read.js";
import type { Program as ReadProgram } from "../syntax/program.js";
import type { Hardware } from "../targets/contract/target.js";
import { cPlatformOf } from "../targets/hardware.js";

/** A concurrent program. Its threads are the functions `P0`, `P1` and so on, or `main`. */
export interface Program {
  readonly language: "ir" | "c";
  /** What messages call it. */
  readonly file: string;
  readonly text: string;
  /** The functions to run as threads, in place of the usual ones. */
  readonly threads?: readonly string[];
}

export type ProgramOptions = Partial<Pick<Program, "file" | "threads">>;

function programOf(
  language: Program["language"],
  text: string,
  { file = language === "c" ? "program.c" : "program.ll", threads }: ProgramOptions,
): Program {
  // fast-check prints a counterexample by its own `toString`.
  return Object.defineProperty({ language, file, text, threads }, "toString", { value: () => `\n${text}` });
}

/** A program in LLVM IR. */
export const irProgram = (text: string, options: ProgramOptions = {}): Program => programOf("ir", text, options);

/** A program in C, for the built-in front end. */
export const cProgram = (text: string, options: ProgramOptions = {}): Program => programOf("c", text, options);

export function readProgram(
  { language, file, text, threads }: Program,
  hardware: Hardware | undefined,
  limits: Limits,
): ReadProgram {
  if (language === "ir") {
    const program = readIr({ file, text }, { threads, limits });
    return { ...program, module: expandNaclIntrinsics(program.module) };
  }
  // With no source, a C compiler is given the program as it was read, and not a file of that name.
  return {
    ...readC({ file, text }, { threads, limits, ...cPlatformOf(hardware) }),
    source: undefined,
  };
}

type Integer = number | bigint;

/** One atomic operation. A result is observed as `P<thread>_r<n>`, numbered in the thread's order, unless it is `unused`. */
export type Operation =
  | { readonly load: string; readonly order: Exclude<Ordering, "release" | "acq_rel"> }
  | { readonly store: string; readonly value: Integer; readonly order: Exclude<Ordering, "acquire" | "acq_rel"> }
  | {
      readonly update: string;
      readonly operator: Exclude<UpdateOperator, `f${string}`>;
      readonly value: Integer;
      readonly order: Exclude<Ordering, "unordered">;
      readonly unused?: boolean;
    }
  | {
      readonly compareExchange: string;
      readonly expected: Integer;
      readonly value: Integer;
      readonly order: Exclude<Ordering, "unordered">;
      readonly failureOrder: "monotonic" | "acquire" | "seq_cst";
      readonly weak?: boolean;
      readonly unused?: boolean;
    }
  | { readonly fence: Exclude<Ordering, "unordered" | "monotonic"> };

export interface BuildOptions {
  /** The locations that do not start at zero. */
  readonly initial?: Readonly<Record<string, Integer>>;
  /** The width of every location; by default 32. */
  readonly bits?: 8 | 16 | 32 | 64 | 128;
}

/** A program of straight threads. */
export function buildProgram(
  threads: readonly (readonly Operation[])[],
  { initial = {}, bits = 32 }: BuildOptions = {},
): Program {
  const type = `i${bits}`;
  const align = `align ${bits / 8}`;
  const locations = new Set(Object.keys(initial));
  const results: string[] = [];
  const symbol = (name: string): string =>
    /^[a-z_]\w*$/i.test(name)
      ? `@${name}`
      : `@"${name.replace(/["\\\n]/g, (character) => `\\${character.charCodeAt(0).toString(16).padStart(2, "0")}`)}"`;
  const at = (name: string): string => `ptr ${symbol(locations.add(name) && name)}`;
  const statement = (operation: Operation, result: string): string => {
    if ("fence" in operation) return `fence ${operation.fence}`;
    if ("load" in operation)
      return `${result} = load atomic ${type}, ${at(operation.load)} ${operation.order}, ${align}`;
    const { value, order } = operation;
    if ("store" in operation) return `store atomic ${type} ${value}, ${at(operation.store)} ${order}, ${align}`;
    if ("update" in operation)
      return `${result} = atomicrmw ${operation.operator} ${at(operation.update)}, ${type} ${value} ${order}, ${align}`;
    const { compareExchange, weak, expected, failureOrder } = operation;
    const exchange = `cmpxchg ${weak ? "weak " : ""}${at(compareExchange)}, ${type} ${expected}, ${type} ${value} ${order} ${failureOrder}, ${align}`;
    return `${result}.pair = ${exchange}\n  ${result} = extractvalue { ${type}, i1 } ${result}.pair, 0`;
  };
  const functions = threads.map((operations, thread) => {
    const reports = operations
      .flatMap((operation, i) =>
        "fence" in operation || "store" in operation || ("unused" in operation && operation.unused) ? [] : [i],
      )
      .map((i, n) => `store ${type} %v${i}, ptr @${results[results.push(`P${thread}_r${n}`) - 1]}, ${align}`);
    const lines = [...operations.map((operation, i) => statement(operation, `%v${i}`)), ...reports, "ret void"];
    return `define void @P${thread}() {\n${lines.map((line) => `  ${line}\n`).join("")}}\n`;
  });
  const globals = [...locations, ...results].map(
    (name) =>
      `${symbol(name)} = dso_local global ${type} ${Object.hasOwn(initial, name) ? initial[name] : 0}, ${align}\n`,
  );
  return irProgram([globals.join(""), ...functions].join("\n"));
}
