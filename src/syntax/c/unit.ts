/** The state of the front end, which reads and lowers a file in one pass. */
import type { GlobalVariable, IrFunction, Module, Operand } from "../ir.js";
import { Builder, type OpenBlock } from "./builder.js";
import type { Platform } from "./platform.js";
import type { Cursor, Token } from "./tokens.js";
import type { CType } from "./types.js";

/** What an expression gives. The operand of a place (an lvalue, a struct or a function) is its address. */
export interface Value {
  readonly type: CType;
  readonly operand: Operand;
  readonly isPlace?: boolean;
}

export type Binding =
  { readonly kind: "type"; readonly type: CType } | { readonly kind: "value"; readonly value: Value };

export interface FunctionState {
  readonly name: string;
  readonly returns: CType;
  readonly labels: Map<string, { readonly block: OpenBlock; readonly use: Token; isDefined: boolean }>;
  /** Where `return` goes in a litmus thread, whose registers are still to be reported. */
  readonly exit?: OpenBlock;
}

/** herd7's C, in which parameters name locations and locals are registers. */
export interface LitmusDialect {
  readonly locationOf: (name: string) => Value;
  /** The place of a local of the function that is being read. */
  readonly localOf: (name: string, type: CType, align?: number) => Value;
  /** Called at the start of each thread, for the locals that the initial state lists. */
  readonly declareRegisters: (thread: string) => void;
  /** Called at the end of each thread, with its locals in scope. */
  readonly reportRegisters: (thread: string) => void;
}

export class Unit {
  readonly globals = new Map<string, GlobalVariable>();
  readonly functions = new Map<string, IrFunction>();
  /** The globals that have had an initialiser. */
  readonly initialised = new Set<string>();
  /** The first is the file's. A tag is kept as `struct NAME`. */
  scopes = [new Map<string, Binding>()];
  /** Outside a function, whatever is emitted is thrown away. */
  builder = new Builder();
  function: FunctionState | undefined;

  constructor(
    readonly cursor: Cursor,
    readonly platform: Platform,
    readonly litmus?: LitmusDialect,
  ) {}

  find(name: string): Binding | undefined {
    let binding: Binding | undefined;
    for (let i = this.scopes.length - 1; i >= 0 && !binding; i--) binding = this.scopes[i].get(name);
    return binding;
  }

  get innermost(): Map<string, Binding> {
    return this.scopes[this.scopes.length - 1];
  }

  scoped<T>(read: () => T): T {
    this.scopes.push(new Map());
    const result = read();
    this.scopes.pop();
    return result;
  }

  /** Reads without running, as `sizeof` does. */
  unevaluated<T>(read: () => T): T {
    const { builder } = this;
    this.builder = new Builder();
    const result = this.cursor.nested(read);
    this.builder = builder;
    return result;
  }

  /** Gives the instructions that follow the token's place. */
  at(token: Token): void {
    this.builder.span = this.cursor.spanOf(token);
  }

  freshGlobal(stem: string): string {
    return this.globals.has(stem) ? `${stem}.${this.globals.size}` : stem;
  }

  module(): Module {
    return { globals: [...this.globals.values()], functions: [...this.functions.values()] };
  }
}
