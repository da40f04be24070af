/** What an architecture supplies so that herd7's litmus tests run on its machine. */
import type { MemorySystem } from "../../semantics/program/machine.js";
import type { Thread } from "../../semantics/program/thread.js";
import type { Value } from "../../semantics/values/value.js";

export interface LitmusRegister {
  /** For `thread.get` and `thread.set`, which take values of the dialect's `registerBits`. */
  readonly number: number;
  /** As herd7 prints it. */
  readonly name: string;
  /** Its place in a printed state. */
  readonly rank: number;
}

export interface LitmusDialect {
  /** The first word of a test. */
  readonly headers: readonly string[];
  readonly registerBits: number;
  readonly bigEndian: boolean;
  /** A register of a state or a condition. No instruction reads or writes a zero register's number. */
  readonly register: (name: string) => LitmusRegister | undefined;
  /** The printed names of the registers that symbolic ones may become, best first. */
  readonly freeRegisters: readonly string[];
  /**
   * One cell, without its label, and with its symbolic registers replaced. It finds labels in `executable.labels` and
   * locations in `image.symbols`. Its errors have no place.
   */
  readonly decode: (text: string) => (thread: Thread) => void;
  /** The locations that a cell names, where they do not stand in brackets. */
  readonly locationsIn?: (text: string) => readonly string[];
  /** Zero, at the register's width. */
  readonly initialRegister: (register: number) => Value;
  /** Refuses a model that is not one of the architecture's. */
  readonly memorySystem: (model?: string) => MemorySystem;
}

/** Replaces `%v`, and AArch64's `W%v` and `X%v`, by the registers that `assigned` gives to names such as `%v`. */
export function replaceSymbolicRegisters(cell: string, assigned: ReadonlyMap<string, string>): string {
  return cell.replace(/(\b[WX])?(%\w+)/gi, (whole, view: string | undefined, symbolic: string) => {
    const name = assigned.get(symbolic);
    return name === undefined ? whole : view ? view + name.slice(1) : name;
  });
}
