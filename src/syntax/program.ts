import type { Proposition } from "./condition.js";
import type { SourceText, Span } from "./diagnostic.js";
import type { Instruction, Module } from "./ir.js";
import { workgroupSpace } from "./layout.js";

/** Where a GPU thread runs. Two threads share a unit when they have the same number for it. */
export interface Placement {
  readonly wavefront: number;
  readonly workgroup: number;
  /** Without one, its workgroup is a cluster by itself. */
  readonly cluster?: number;
  readonly agent: number;
}

export function shareUnit(a: Placement, b: Placement, unit: keyof Placement): boolean {
  return a[unit] === b[unit] && (a[unit] !== undefined || a.workgroup === b.workgroup);
}

/** A `forbidden:` or `allowed:` comment. */
export interface Claim {
  readonly kind: "forbidden" | "allowed";
  readonly proposition: Proposition;
  readonly text: string;
  readonly span?: Span;
}

/** The `target:`, `triple:` and `flags:` comments, and the `RUN:` lines of a lit test. */
export interface Defaults {
  readonly target?: string;
  readonly triple?: string;
  readonly flags?: string;
  readonly runLines?: readonly string[];
}

/** A concurrent program: a module and the functions that are its threads. */
export interface Program {
  readonly module: Module;
  /** `P0`, `P1` and so on, or `main` alone. Empty for a file of functions with no threads. */
  readonly threads: readonly string[];
  /** A data race is undefined in C, while in IR a racy read gives `undef`. */
  readonly language: "ir" | "c";
  /** The text that it was read from; generated programs have none. */
  readonly source?: SourceText;
  /** One for each thread, from a `scopes:` comment. */
  readonly placement?: readonly Placement[];
  readonly claims?: readonly Claim[];
  readonly defaults?: Defaults;
  /** Of C that the built-in front end has read: the macros that `-D` gave it. */
  readonly defines?: readonly string[];
}

export const instructionsOf = ({ module }: Program): Instruction[] =>
  module.functions.flatMap(({ blocks }) => blocks.flatMap(({ instructions }) => instructions));

/** With no `scopes:` comment each thread is a wavefront; they share a workgroup only if the program has workgroup memory. */
export function placementOf(program: Program): readonly Placement[] {
  if (program.placement) return program.placement;
  const sharesMemory = program.module.globals.some((global) => global.space === workgroupSpace);
  return program.threads.map((_, thread) => ({ wavefront: thread, workgroup: sharesMemory ? 0 : thread, agent: 0 }));
}
