/** One file of assembly as an assembler sees it: sections and symbols, with no addresses and nothing decoded. */
import type { InputError, Span } from "../diagnostic.js";
import type { Data } from "./data-directives.js";
import type { Expression } from "./expression.js";

export interface CodeLine {
  /** `end`: the end of a function. `data`: what follows is no instruction, or nothing follows. */
  readonly kind: "instruction" | "end" | "data";
  /** What to decode: numbered labels have unique names here. */
  readonly text: string;
  /** What to show. */
  readonly written: string;
  readonly span: Span;
  /** What the latest of the syntax's `modes` directives chose. */
  readonly mode: string;
  readonly debug?: { readonly file: string; readonly line: number };
  /** Of a `data` line: its first item among the section's data. */
  readonly firstDatum?: number;
  readonly refusal?: InputError;
}

interface Datum extends Data {
  readonly offset: number;
  readonly span: Span;
}

/** Code and data are kept apart: a literal pool is data of a `code` section. */
export interface Section {
  readonly name: string;
  /** `ignored`: debug information, unwinding tables and notes. */
  readonly kind: "code" | "data" | "constant" | "thread-local" | "ignored";
  readonly code: CodeLine[];
  /** Zeros are left out. */
  readonly data: Datum[];
  size: number;
  align: number;
  /** The statement that last added data. */
  span?: Span;
}

export type Definition =
  | { readonly kind: "code"; readonly section: Section; readonly index: number }
  | { readonly kind: "data"; readonly section: Section; readonly offset: number }
  /** `dot` is what `.` meant. */
  | { readonly kind: "expression"; readonly value: Expression; readonly dot: Definition; readonly span: Span };

export interface AssemblySymbol {
  definition?: Definition;
  /** A `weak` or common symbol yields to another file's. */
  binding?: "local" | "global" | "weak";
  isFunction?: boolean;
  /** POWER's ELFv2: where a direct call enters, past the code that sets up the TOC pointer. */
  localEntry?: Definition;
  size?: number;
  span?: Span;
}

export interface ObjectFile {
  readonly sections: readonly Section[];
  readonly symbols: ReadonlyMap<string, AssemblySymbol>;
  /** Directives such as `.arch`, whole. */
  readonly machineDirectives: readonly string[];
  /** Of a dump: the variables whose initial values it does not show. */
  readonly valueless?: readonly string[];
  /** Of an excerpt: whether a variable of the source program that it does not define has merely been left out. */
  readonly leavesOut?: (name: string) => boolean;
  /** What it puts before each name of the source. */
  readonly prefix?: string;
}

/** What other files, and the source, call a name of this file. A private one gets ELF's prefix. */
export function outerName({ prefix }: ObjectFile, name: string): string {
  if (!prefix) return name;
  return name.startsWith(prefix) ? name.slice(prefix.length) : name.replace(/^(?:[lL]_|(?=L[A-Z]|[lL]tmp))/, ".L");
}
