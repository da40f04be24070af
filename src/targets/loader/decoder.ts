/** Turns the text of an instruction into a closure, by way of an architecture's table of instruction families. */
import type { Thread } from "../../semantics/program/thread.js";
import type { Value } from "../../semantics/values/value.js";
import { parseIntegerIn } from "../../syntax/assembly/expression.js";
import { quoted, splitMnemonic, splitOperands } from "../../syntax/assembly/statements.js";
import { InputError, notModelled } from "../../syntax/diagnostic.js";
import type { Hardware } from "../contract/target.js";

export type Run = (thread: Thread) => void;
export type Source = (thread: Thread) => Value;
export type Sink = (thread: Thread, value: Value) => void;
export type Unary = (a: Value) => Value;
export type Binary = (a: Value, b: Value) => Value;

/** Everything but its text that the meaning of an instruction depends on. */
export interface Processor {
  readonly triple: string;
  /** The width of an address. */
  readonly bits: number;
  readonly bigEndian: boolean;
  readonly features: ReadonlySet<string>;
  /** The widest float that is passed in a floating-point register. */
  readonly floatBits?: number;
  /** As directives chose it: `intel`, `thumb`, or nothing. */
  readonly mode: string;
  /** Whether to follow herd7 where it departs from the architecture. */
  readonly litmus: boolean;
}

export const processorOf = ({ triple, layout, features, floatBits }: Hardware): Processor => ({
  triple,
  bits: 8 * layout.pointerBytes,
  bigEndian: layout.bigEndian,
  features,
  floatBits,
  mode: "",
  litmus: false,
});

/** An instruction that is being decoded. It notes which operands were looked at, so that none goes unnoticed. */
export class Line {
  private used = 0;

  constructor(
    readonly mnemonic: string,
    private readonly operands: readonly string[],
    readonly processor: Processor,
  ) {}

  get count(): number {
    return this.operands.length;
  }

  operand(index: number): string {
    const operand = this.operands[index];
    if (!operand) throw new InputError(undefined, `${quoted(this.mnemonic)} lacks an operand`);
    this.used = Math.max(this.used, index + 1);
    return operand;
  }

  optional(index: number): string | undefined {
    return index < this.count ? this.operand(index) : undefined;
  }

  /** Looks at an operand without accepting it. */
  peek(index: number): string {
    return this.operands[index] ?? "";
  }

  from(index: number): string[] {
    return this.operands.slice(index).map((_, i) => this.operand(index + i));
  }

  /** A plain number, with or without `#`. */
  number(index: number, least: number, most: number): number {
    return parseIntegerIn(this.operand(index).replace(/^#/, ""), least, most);
  }

  /** The meaning that the first matching family gives. */
  decode(families: readonly Family<this>[]): Run | undefined {
    for (const decode of families) {
      const run = decode(this);
      if (!run) continue;
      if (this.used >= this.count) return run;
      throw new InputError(
        undefined,
        `${quoted(this.mnemonic)} cannot take the operand ${quoted(this.operands[this.used])}`,
      );
    }
    return undefined;
  }
}

/** Decodes the instructions that are its own, and leaves the others. */
export type Family<L = Line> = (line: L) => Run | undefined;

/** The mnemonics that match a pattern. `decode` gets the pattern's groups, with "" for one that is absent. */
export function family<L extends Line = Line>(
  pattern: RegExp,
  decode: (line: L, ...groups: string[]) => Run | undefined,
): Family<L> {
  return (line) => {
    const match = pattern.exec(line.mnemonic);
    return match ? decode(line, ...match.slice(1).map((group) => group ?? "")) : undefined;
  };
}

export const entryOf = <T>(table: Readonly<Record<string, T>>, key: string): T | undefined =>
  Object.hasOwn(table, key) ? table[key] : undefined;

/** The mnemonics that are the keys of a table. */
export function tabled<T, L extends Line = Line>(
  table: Readonly<Record<string, T>>,
  decode: (line: L, entry: T) => Run | undefined,
): Family<L> {
  return (line) => (Object.hasOwn(table, line.mnemonic) ? decode(line, table[line.mnemonic]) : undefined);
}

export function unknownInstruction(mnemonic: string): never {
  throw notModelled(`the instruction ${quoted(mnemonic)}`);
}

export function expected(what: string, found: string): never {
  throw new InputError(undefined, `expected ${what}, not ${quoted(found)}`);
}

/** Decodes the usual form: a mnemonic, and operands between commas. */
export function decodeWith(families: readonly Family[], text: string, processor: Processor): Run {
  const [mnemonic, rest] = splitMnemonic(text);
  return new Line(mnemonic, splitOperands(rest), processor).decode(families) ?? unknownInstruction(mnemonic);
}

export function compute(
  result: Sink,
  operation: (a: Value, b: Value, c: Value) => Value,
  a: Source,
  b?: Source,
  c?: Source,
): Run {
  return (thread) => {
    const first = a(thread);
    result(thread, operation(first, b ? b(thread) : first, c ? c(thread) : first));
  };
}

export const move =
  (result: Sink, source: Source): Run =>
  (thread) =>
    result(thread, source(thread));

export const get =
  (register: number): Source =>
  (thread) =>
    thread.get(register);
export const set =
  (register: number): Sink =>
  (thread, value) =>
    thread.set(register, value);

export const fixed =
  (value: Value): Source =>
  () =>
    value;

export const mapped =
  (source: Source, change: Unary): Source =>
  (thread) =>
    change(source(thread));

export const nothing: Run = () => {};

/** An instruction that changes nothing in the models, whatever its operands. */
export function hint(line: Line): Run {
  line.from(0);
  return nothing;
}

export function trapping(line: Line): Run {
  line.from(0);
  return (thread) => thread.trap(`${line.mnemonic} is reached`);
}

const mostCachedLines = 20_000;

/** A closure depends on no file, so one cache serves every program. */
export function cachedDecoder(
  decode: (text: string, processor: Processor) => Run,
  processor: Processor,
): (text: string) => Run {
  const cache = new Map<string, Run>();
  return (text) => {
    let run = cache.get(text);
    if (!run) {
      if (cache.size >= mostCachedLines) cache.clear();
      // A slice of a file would keep the whole file alive.
      const own = [...text].join("");
      run = decode(own, processor);
      cache.set(own, run);
    }
    return run;
  };
}
