/** Turns a dump back into the assembly that it came from: addresses become labels, and relocations become operands. */
import type { Dump, DumpedInstruction, DumpedRelocation, DumpedSymbol } from "../../syntax/assembly/dump.js";
import { quoted, type Statement } from "../../syntax/assembly/statements.js";
import { InputError, notModelled, type Span } from "../../syntax/diagnostic.js";

/** A relocation, and what its instruction needs to be written with it. */
export interface Relocated extends DumpedRelocation {
  readonly instruction: DumpedInstruction;
  /** The mode in which the instruction is read, such as `intel`. */
  readonly mode: string;
  /** Whether the symbol table has the symbol, and only once. */
  readonly isListed: boolean;
  /** The address of the next instruction. */
  readonly end: number;
  /** The symbol with the addend and `more`, as an expression. */
  readonly target: (more?: number) => string;
  /** The label of an address in the instruction's own section. */
  readonly label: (address: number) => string;
}

export interface Surroundings {
  /** The label of an address in the instruction's own section. */
  readonly label: (address: number) => string;
  readonly at: (address: number) => DumpedInstruction | undefined;
  /** The nearest instructions before or after it, nearest first. */
  readonly neighbours: (direction: "before" | "after") => DumpedInstruction[];
}

export interface DumpSyntax {
  /** Matches what starts objdump's comment on an instruction. */
  readonly comment: RegExp;
  /** Matches an instruction that refers to a symbol, and so means nothing without its relocation. */
  readonly needsRelocation: RegExp;
  /** The instruction with the relocation as an operand, or nothing if that is not modelled. */
  readonly relocate: (text: string, relocation: Relocated) => string | undefined;
  /** Changes to an instruction, given with its comment, and directives that must come before it. */
  readonly prepare?: (instruction: DumpedInstruction, surroundings: Surroundings) => readonly string[];
}

const reach = 64;
const command = "objdump -drt --special-syms FILE.o";
const unusable = (span: Span, cause: string): InputError =>
  new InputError(span, cause, { help: `dump the object file before it is linked, with ${command}` });

const labelOf = (section: string, address: number): string =>
  `.L${section.replace(/\W/g, "_")}_${address.toString(16)}`;
const asSymbol = (name: string): string => (/^[a-z_.][\w.$]*$/i.test(name) ? name : `"${name}"`);
const holdsVariables = (section: string): boolean => /^(?:\.(?:[st]?bss|s?data(?!\.rel\.ro))|\*COM\*)/.test(section);

/** Puts an operand in place of the last one, which for a branch is its destination. */
export function withLastOperand(text: string, operand: string): string {
  return text.slice(0, Math.max(text.lastIndexOf(","), text.lastIndexOf(" ")) + 1) + operand;
}

class Reassembly {
  readonly statements: Statement[] = [];
  private readonly symbols: ReadonlyMap<string, DumpedSymbol>;
  private readonly counts = new Map<string, number>();
  private readonly byLabel: ReadonlyMap<string, DumpedInstruction>;
  private readonly codeSections: ReadonlySet<string>;

  constructor(
    private readonly dump: Dump,
    private readonly syntax: DumpSyntax,
    private readonly mode: string,
  ) {
    this.symbols = new Map(dump.symbols.map((symbol) => [symbol.name, symbol]));
    for (const { name } of dump.symbols) this.counts.set(name, (this.counts.get(name) ?? 0) + 1);
    this.byLabel = new Map(dump.instructions.map((line) => [labelOf(line.section, line.address), line]));
    this.codeSections = new Set(dump.instructions.map(({ section }) => section));
  }

  private add(span: Span, ...texts: string[]): void {
    for (const text of texts)
      this.statements.push({ ...span, kind: text[0] === "." ? "directive" : "instruction", text });
  }

  private define(span: Span, name: string): void {
    this.statements.push({ ...span, kind: "label", text: name });
  }

  private declare({ name, flags, span }: DumpedSymbol): void {
    if (flags.includes("w")) this.add(span, `.weak ${asSymbol(name)}`);
    else if (flags.includes("g")) this.add(span, `.globl ${asSymbol(name)}`);
  }

  /** The variables lie as they do in the object. A dump does not show what they hold. */
  data(): void {
    const sections = new Map<string, { size: number; readonly span: Span }>();
    for (const symbol of this.symbols.values()) {
      const { name, section, value, size, span } = symbol;
      if (!holdsVariables(section) || name[0] === "$") continue;
      if (section === "*COM*") {
        this.add(span, `.comm ${asSymbol(name)}, ${Math.max(value, size)}`);
        continue;
      }
      sections.set(section, { size: Math.max(sections.get(section)?.size ?? 0, value + size), span });
      if (name === section) continue;
      this.add(span, `.set ${asSymbol(name)}, ${asSymbol(section)} + ${value}`);
      if (size > 0) this.add(span, `.size ${asSymbol(name)}, ${size}`);
      this.declare(symbol);
    }
    for (const [name, { size, span }] of sections) {
      this.add(span, `.section ${name}`, ".balign 64");
      this.define(span, name);
      this.add(span, `.size ${asSymbol(name)}, 0`, `.zero ${size}`);
    }
  }

  private target({ symbol: name, addend }: DumpedRelocation, more: number, span: Span): string {
    const symbol = this.symbols.get(name);
    const section = symbol?.section ?? name;
    const offset = addend + more;
    if ((this.counts.get(name) ?? 0) > 1 && name.startsWith(".L")) {
      throw new InputError(
        span,
        `the dump has several symbols named ${quoted(name)}, and does not say which one this is`,
        {
          help: "compile with -mno-relax, or give the compiler's assembly instead",
        },
      );
    }
    if (this.codeSections.has(section) && (offset !== 0 || name[0] === "."))
      return labelOf(section, (symbol?.value ?? 0) + offset);
    if (!symbol && name[0] === "." && name !== ".TOC." && !/^\.(?:l?rodata|toc|data\.rel)/.test(name)) {
      throw unusable(span, `the dump's symbol table lacks ${quoted(name)}`);
    }
    if (section[0] === "." && name !== ".TOC." && !holdsVariables(section) && !this.codeSections.has(section)) {
      throw new InputError(span, `a dump does not show the contents of ${section}, which this instruction needs`, {
        help: "give the compiler's assembly instead, which -S writes",
      });
    }
    return asSymbol(name) + (offset === 0 ? "" : offset > 0 ? `+${offset}` : offset);
  }

  private instruction(instruction: DumpedInstruction, index: number, isRelocated: boolean): void {
    const { syntax } = this;
    const { instructions } = this.dump;
    const next = instructions.at(index + 1);
    const { section, span, address, bytes } = instruction;
    const end = bytes ? address + bytes.replaceAll(" ", "").length / 2 : (next?.address ?? address);
    const label = (at: number): string => labelOf(section, at);
    const prepared = syntax.prepare?.(instruction, {
      label,
      at: (place) => this.byLabel.get(label(place)),
      neighbours: (direction) =>
        direction === "after"
          ? instructions.slice(index + 1, index + reach)
          : instructions.slice(Math.max(0, index - reach), index).reverse(),
    }) ?? [instruction.text];
    const bare = (written: string): string => written.split(syntax.comment, 1)[0].replace(/\s+/g, " ").trim();
    let text = bare(prepared.at(-1) ?? "");
    if (!isRelocated && syntax.needsRelocation.test(bare(instruction.text)))
      throw unusable(span, "this refers to a symbol, but the dump has no relocations");
    text = text.replace(/(?<=[ ,])(?:0x)?([\da-f]+) <.*>$/i, (_, digits: string) => label(Number.parseInt(digits, 16)));
    for (const relocation of instruction.relocations) {
      const target = (more = 0): string => this.target(relocation, more, span);
      const relocated = syntax.relocate(text, {
        ...relocation,
        mode: this.mode,
        isListed: this.counts.get(relocation.symbol) === 1,
        instruction,
        end,
        target,
        label,
      });
      if (relocated === undefined) throw notModelled(`the relocation ${relocation.type} of ${quoted(text)}`, span);
      text = relocated;
    }
    this.add(span, ...prepared.slice(0, -1), text || "(no instruction)");
  }

  code(): void {
    const { instructions, symbols } = this.dump;
    const isRelocated = instructions.some(({ relocations }) => relocations.length > 0);
    const starting = new Map<string, DumpedSymbol[]>();
    const localEntries = new Map<string, string>();
    for (const symbol of symbols) {
      const { name, section, value, localEntry } = symbol;
      starting.set(labelOf(section, value), [...(starting.get(labelOf(section, value)) ?? []).slice(0, 64), symbol]);
      if (localEntry > 0) localEntries.set(labelOf(section, value + localEntry), name);
    }
    const firstOwn = this.statements.length;
    for (const [i, instruction] of instructions.entries()) {
      const { section, address, span } = instruction;
      const here = labelOf(section, address);
      if (section !== instructions[i - 1]?.section) this.add(span, `.section ${section}, "ax"`);
      const names = new Set(
        [...instruction.names, ...(starting.get(here) ?? []).map(({ name }) => name)].filter((name) =>
          /^[^.$]/.test(name),
        ),
      );
      if ([...names].some((name) => this.symbols.get(name)?.flags.includes("F")))
        this.add(span, `.size ${here}, .-${here}`);
      for (const name of names) {
        const symbol = this.symbols.get(name);
        if (symbol) this.declare(symbol);
        if (symbol?.flags.includes("F")) this.add(span, `.type ${asSymbol(name)}, @function`);
        this.define(span, name);
      }
      if (localEntries.has(here)) this.add(span, `.localentry ${asSymbol(localEntries.get(here) ?? "")}, 1`);
      this.define(span, here);
      try {
        this.instruction(instruction, i, isRelocated);
      } catch (error) {
        throw error instanceof InputError ? error.at(span) : error;
      }
    }
    this.dropUnusedLabels(firstOwn);
  }

  /** A label between a prefix and its instruction would part them, and LLVM prints `lock` on a line of its own. */
  private dropUnusedLabels(first: number): void {
    const code = this.statements.splice(first);
    const used = new Set(code.flatMap(({ kind, text }) => (kind === "label" ? [] : (text.match(/\.L\w+/g) ?? []))));
    for (const statement of code) {
      if (statement.kind !== "label" || !statement.text.startsWith(".L") || used.has(statement.text))
        this.statements.push(statement);
    }
  }
}

export function statementsOfDump(dump: Dump, syntax: DumpSyntax, mode = ""): Statement[] {
  const reassembly = new Reassembly(dump, syntax, mode);
  reassembly.data();
  reassembly.code();
  return reassembly.statements;
}

/** The variables whose initial values the dump does not show. */
export const variablesWithoutValues = ({ symbols }: Dump): string[] =>
  symbols
    .filter(
      ({ section, size, flags }) =>
        /^\.s?data/.test(section) && holdsVariables(section) && size > 0 && !flags.includes("d"),
    )
    .map(({ name }) => name);
