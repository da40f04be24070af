/** Programs as the library's users write them: as text, or as lists of operations. */

import { readProgramFile } from "../explorer/check/node/input.js";
import type { MachineOptions, ProgramText as Program } from "../explorer/check/options.js";
import type { Ordering, UpdateOperator } from "../syntax/ir.js";
import { defaultLimits } from "../syntax/limits.js";

export type { Program };

export type ProgramOptions = Partial<Pick<Program, "file" | "threads">>;

/** fast-check prints a counterexample by its own `toString`. */
const printable = (program: Program): Program =>
  Object.defineProperty(program, "toString", { value: () => `\n${program.text}` });

/** A program in LLVM IR. */
export const irProgram = (text: string, { file = "program.ll", threads }: ProgramOptions = {}): Program =>
  printable({ language: "ir", file, text, threads });

/** A program in C. */
export const cProgram = (text: string, { file = "program.c", threads }: ProgramOptions = {}): Program =>
  printable({ language: "c", file, text, threads });

/** The program in a `.ll` or `.c` file. */
export const loadProgram = (
  file: string,
  { threads, limits }: Pick<Program, "threads"> & Pick<MachineOptions, "limits"> = {},
): Program => printable(readProgramFile(file, { ...defaultLimits, ...limits }, threads));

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
