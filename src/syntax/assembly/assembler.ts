/** Carries out the directives of a file of assembly, which sorts its statements into sections. */
import { InputError, notModelled, type Span } from "../diagnostic.js";
import { alignUp } from "../layout.js";
import { type Data, dataOf, mostBytes } from "./data-directives.js";
import { parseExpression, parseIntegerIn } from "./expression.js";
import type { AssemblySymbol, CodeLine, Definition, ObjectFile, Section } from "./object-file.js";
import { type Punctuation, quoted, type Statement, splitMnemonic, splitOperands, unquoted } from "./statements.js";

export interface AssemblySyntax extends Punctuation {
  /** The size of `.word`. */
  readonly wordBytes: number;
  /** Whether `.align` counts bytes and is no power of two. */
  readonly alignsInBytes?: boolean;
  /** The architecture's own directives that change nothing that runs. These patterns see the whole statement. */
  readonly harmless?: RegExp;
  /** Directives that stay among the instructions, for the decoder. */
  readonly instructions?: RegExp;
  /** Statements that are part of the instruction after them, as `lock` is in `lock; incl x`. */
  readonly prefixes?: RegExp;
  /** Directives that choose how the instructions after them are read, each with a name for its mode. */
  readonly modes?: readonly (readonly [RegExp, string])[];
}

export type ObjectFormat = "elf" | "mach-o" | "coff";

const harmless =
  /^\.(?:cfi_\w+|ident|addrsig|addrsig_sym|hidden|protected|internal|cg_profile|loc_mark_labels|gnu_attribute|no_dead_strip|end|def|scl|endef|seh_\w+|cv_\w+|safeseh|linkonce|build_version|\w+_version_min|subsections_via_symbols|loh|(?:end_)?data_region|alt_entry|weak_reference|weak_def_can_be_hidden|linker_option|reference)$/;
const machineDirective = /^\.(?:arch|arch_extension|cpu|attribute|option|machine|fpu)$/;

const sectionKinds: readonly (readonly [RegExp, Section["kind"]])[] = [
  [
    /^\.(?:z?debug|note|comment|mdebug|eh_frame|gcc_except|llvm|ARM\.|stack_sizes|gnu\.lto|GCC\.|custom_section|drectve|[xp]data|sxdata)|^__(?:DWARF|LD|LLVM),|,__(?:eh_frame|gcc_except_tab)/,
    "ignored",
  ],
  [/^\.(?:text|init$|fini$)|,__text|^__TEXT,__Static/, "code"],
  [/^\.t(?:data|bss|ls\$)|,__thread_/, "thread-local"],
  [/^\.(?:[sl]?rodata|data\.rel\.ro|rdata|toc|got|opd)|^__TEXT,|,__const/, "constant"],
];

export function kindOfSection(name: string, flags: string): Section["kind"] {
  const known = sectionKinds.find(([pattern]) => pattern.test(name));
  if (known) return known[1];
  if (flags.includes("x")) return "code";
  if (flags.includes("T")) return "thread-local";
  return flags.includes("a") && !flags.includes("w") ? "constant" : "data";
}

class Assembler implements ObjectFile {
  readonly sections: Section[] = [];
  readonly symbols = new Map<string, AssemblySymbol>();
  readonly machineDirectives: string[] = [];
  private readonly sectionsByName = new Map<string, Section>();
  private section = this.sectionNamed(".text");
  private previous = this.section;
  private readonly pushed: Section[] = [];
  /** Labels of a code section that name data if data comes next. */
  private undecided: AssemblySymbol[] = [];
  /** How often each numbered label has been defined. */
  private readonly numbered = new Map<string, number>();
  private readonly files = new Map<string, string>();
  private debug: CodeLine["debug"];

  constructor(
    private readonly syntax: AssemblySyntax,
    private mode: string,
    private readonly format: ObjectFormat,
  ) {}

  assemble(statements: readonly Statement[]): void {
    for (const { kind, text } of statements)
      if (kind === "label" && text[0] <= "9" && text[0] >= "0") this.numbered.set(text, 0);
    for (const statement of statements) {
      try {
        if (statement.kind === "label") this.label(statement);
        else if (statement.kind === "directive") this.directive(statement);
        else this.instruction(statement);
      } catch (error) {
        throw error instanceof InputError ? error.at(statement) : error;
      }
    }
    for (const section of this.sections) {
      const last = section.code.at(-1)?.span ?? statements.at(-1);
      if (section.kind === "code" && last) section.code.push(this.marker("data", last));
    }
  }

  private sectionNamed(name: string, flags = ""): Section {
    let section = this.sectionsByName.get(name);
    if (!section) {
      if (/^\.(?:preinit_array|init_array\.|ctors|CRT\$XC)|,__mod_init_func/.test(name))
        throw notModelled(`a constructor (section ${name})`);
      section = { name, kind: kindOfSection(name, flags), code: [], data: [], size: 0, align: 1, span: undefined };
      this.sectionsByName.set(name, section);
      this.sections.push(section);
    }
    return section;
  }

  private enter(section: Section): void {
    this.previous = this.section;
    this.section = section;
    this.undecided = [];
  }

  private symbol(name: string): AssemblySymbol {
    if (name === "") throw new InputError(undefined, "expected the name of a symbol");
    let symbol = this.symbols.get(name);
    if (!symbol) {
      symbol = { definition: undefined, binding: undefined, isFunction: false, size: undefined, span: undefined };
      this.symbols.set(name, symbol);
    }
    return symbol;
  }

  private here(section = this.section): Definition {
    return section.kind === "code"
      ? { kind: "code", section, index: section.code.length }
      : { kind: "data", section, offset: section.size };
  }

  private define(name: string, definition: Definition, span: Span): AssemblySymbol {
    const symbol = this.symbol(name);
    if (symbol.span) throw new InputError(span, `${quoted(name)} is already defined, on line ${symbol.span.line}`);
    symbol.definition = definition;
    symbol.span = span;
    return symbol;
  }

  private label(statement: Statement): void {
    const count = this.numbered.get(statement.text);
    if (count !== undefined) this.numbered.set(statement.text, count + 1);
    const name = count === undefined ? statement.text : `.L${statement.text}$${count + 1}`;
    const symbol = this.define(name, this.here(), statement);
    if (this.section.kind === "code") this.undecided.push(symbol);
  }

  /** Gives `1b` and `1f` the names of the labels that they mean. */
  private renumbered(text: string): string {
    if (this.numbered.size === 0) return text;
    return text.replace(/(?<![\w.$])(\d+)([bf])\b/gi, (whole, digits: string, direction: string) => {
      const count = this.numbered.get(digits);
      return count === undefined ? whole : `.L${digits}$${count + (direction.toLowerCase() === "f" ? 1 : 0)}`;
    });
  }

  private instruction(span: Statement): void {
    const { section, mode, debug } = this;
    if (section.kind !== "code") {
      throw new InputError(span, `${quoted(span.text)} is in section ${section.name}, which holds no code`, {
        help: "put .text before the instructions",
      });
    }
    const last = section.code.at(-1);
    const isPrefixed = last && this.undecided.length === 0 && this.syntax.prefixes?.test(last.text);
    const written = isPrefixed ? `${section.code.pop()?.written} ${span.text}` : span.text;
    section.code.push({
      kind: "instruction",
      text: this.renumbered(written),
      written,
      span,
      mode,
      debug,
      refusal: span.refusal,
    });
    if (this.undecided.length > 0) this.undecided = [];
  }

  private marker(kind: "end" | "data", span: Span, firstDatum?: number): CodeLine {
    return { kind, text: "", written: "", span, mode: this.mode, firstDatum };
  }

  private emit(items: readonly Data[], span: Span): void {
    const { section } = this;
    if (section.kind === "code") {
      for (const symbol of this.undecided) symbol.definition = { kind: "data", section, offset: section.size };
      this.undecided = [];
      if (section.code.at(-1)?.kind !== "data") section.code.push(this.marker("data", span, section.data.length));
    }
    for (const { size, count, value } of items) {
      if (value.kind !== "number" || value.value !== 0n)
        section.data.push({ size, count, value, offset: section.size, span });
      section.size += size * count;
    }
    section.span = span;
  }

  private align(section: Section, bytes: number): void {
    if (bytes & (bytes - 1)) throw new InputError(undefined, `an alignment of ${bytes} is no power of two`);
    section.align = Math.max(section.align, bytes);
    section.size = alignUp(section.size, Math.max(1, bytes));
  }

  /** `isPower` tells that the alignment is given as a power of two. */
  private common(operands: readonly string[], isLocal: boolean, isPower: boolean, span: Span): void {
    const name = unquoted(operands[0] ?? "");
    const section = this.sectionNamed(".bss.common");
    const size = parseIntegerIn(operands[1] ?? "", 0, mostBytes);
    const given = operands[2] ? parseIntegerIn(operands[2], 0, isPower ? 16 : 1 << 16) : undefined;
    this.align(section, given === undefined ? Math.min(16, size & -size) : isPower ? 1 << given : given);
    const symbol = this.define(name, this.here(section), span);
    symbol.size = size;
    if (!isLocal && symbol.binding !== "local") symbol.binding = "weak";
    section.size += size;
    section.span = span;
  }

  private size(name: string, text: string, span: Span): void {
    const symbol = this.symbol(name);
    const size = parseExpression(text);
    if (size.kind === "number") symbol.size = parseIntegerIn(text, 0, mostBytes);
    else if (this.section.kind === "code") {
      this.section.code.push(this.marker("end", span));
      this.undecided = [];
      this.debug = undefined;
    } else if (symbol.definition?.kind === "data" && /^\.\s*-/.test(text)) {
      symbol.size = this.section.size - symbol.definition.offset;
    }
  }

  private directive(statement: Statement): void {
    const [directive, rest] = splitMnemonic(statement.text);
    if (harmless.test(directive)) return;
    const { syntax } = this;
    if (syntax.instructions?.test(statement.text)) {
      if (this.section.kind === "code") {
        this.instruction(statement);
        return;
      }
    }
    const operands = splitOperands(rest.includes('"') ? rest : this.renumbered(rest));
    if (this.sectionDirective(directive, operands) || this.symbolDirective(directive, operands, statement)) return;
    if (directive === ".file" || directive === ".loc") this.position(directive, rest);
    else if (this.section.kind === "ignored") return;
    else if (/^\.(?:p2|b)?align[wl]?$/.test(directive)) {
      const inBytes =
        directive.startsWith(".balign") || (directive === ".align" && syntax.alignsInBytes && this.format !== "mach-o");
      const amount = parseIntegerIn(operands[0] ?? "2", 0, inBytes ? 1 << 16 : 16);
      this.align(this.section, inBytes ? amount : 1 << amount);
    } else if (machineDirective.test(directive)) this.machineDirectives.push(statement.text);
    else {
      const data = dataOf(directive, operands, syntax.wordBytes);
      const mode = data ? undefined : syntax.modes?.find(([pattern]) => pattern.test(statement.text));
      if (data) this.emit(data, statement);
      else if (mode) this.mode = mode[1];
      else if (!syntax.harmless?.test(statement.text)) throw notModelled(`the directive ${quoted(directive)}`);
    }
  }

  private position(directive: string, rest: string): void {
    const [file, line] = rest.split(/\s+/, 2);
    if (directive === ".file") this.files.set(file, unquoted(rest.match(/"[^"]*"/g)?.at(-1) ?? ""));
    else {
      const name = this.files.get(file);
      this.debug = name && Number(line) > 0 ? { file: name, line: Number(line) } : undefined;
    }
  }

  private sectionDirective(directive: string, operands: readonly string[]): boolean {
    switch (directive) {
      case ".text":
      case ".data":
      case ".bss":
      case ".rodata":
        if (operands.length > 0) throw notModelled("a numbered subsection");
        this.enter(this.sectionNamed(directive));
        return true;
      case ".const":
      case ".cstring":
        this.enter(this.sectionNamed(".rodata"));
        return true;
      case ".pushsection":
      case ".section":
        if (!operands[0]) throw new InputError(undefined, "expected the name of a section");
        if (directive === ".pushsection") this.pushed.push(this.section);
        // Mach-O names a segment and then a section.
        if (/^__[A-Z_]+$/.test(operands[0]))
          this.enter(this.sectionNamed(operands.slice(0, 2).join(), operands.includes("pure_instructions") ? "x" : ""));
        else this.enter(this.sectionNamed(unquoted(operands[0]), operands[1]));
        return true;
      case ".popsection":
      case ".previous":
        this.enter((directive === ".popsection" ? this.pushed.pop() : undefined) ?? this.previous);
        return true;
      default:
        return false;
    }
  }

  private symbolDirective(directive: string, operands: readonly string[], span: Span): boolean {
    const name = unquoted(operands[0] ?? "");
    switch (directive) {
      case ".globl":
      case ".global":
      case ".weak":
      case ".local":
      case ".private_extern":
      case ".weak_definition":
      case ".extern": {
        const binding = directive.startsWith(".weak") ? "weak" : directive === ".local" ? "local" : "global";
        for (const operand of operands) this.symbol(unquoted(operand)).binding = binding;
        return true;
      }
      case ".type":
        if (/func/i.test(operands[1] ?? "")) this.symbol(name).isFunction = true;
        return true;
      case ".localentry":
        this.symbol(name).localEntry = this.here();
        return true;
      case ".size":
        this.size(name, operands[1] ?? "", span);
        return true;
      case ".comm":
      case ".lcomm":
        this.common(
          operands,
          directive === ".lcomm",
          this.format === "mach-o" || (this.format === "coff" && directive === ".comm"),
          span,
        );
        return true;
      case ".zerofill":
        if (operands.length > 2) this.common(operands.slice(2), true, true, span);
        return true;
      case ".tbss":
        this.define(name, this.here(this.sectionNamed(".tbss")), span);
        return true;
      case ".set":
      case ".equ":
      case ".equiv":
      case ".thumb_set":
        this.define(
          name,
          { kind: "expression", value: parseExpression(operands[1] ?? ""), dot: this.here(), span },
          span,
        );
        return true;
      default:
        return false;
    }
  }
}

/** `mode` is the mode before any directive chooses one. */
export function assemble(
  statements: readonly Statement[],
  syntax: AssemblySyntax,
  mode = "",
  format: ObjectFormat = "elf",
): ObjectFile {
  const assembler = new Assembler(syntax, mode, format);
  assembler.assemble(statements);
  return assembler;
}
