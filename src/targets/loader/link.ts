/** Gives the sections and symbols of several files their addresses, and fills in their data. */
import { codeAddress, type Extent, type Image, storeBytes } from "../../semantics/program/image.js";
import { type Environment, type Expression, evaluateExpression } from "../../syntax/assembly/expression.js";
import {
  type AssemblySymbol,
  type Definition,
  type ObjectFile,
  outerName,
  type Section,
} from "../../syntax/assembly/object-file.js";
import { quoted } from "../../syntax/assembly/statements.js";
import { InputError, notModelled } from "../../syntax/diagnostic.js";
import { alignUp } from "../../syntax/layout.js";
import { defaultLimits } from "../../syntax/limits.js";

export interface RelocationContext {
  /** The address of the instruction or datum. */
  readonly place: bigint;
  /** The address of the global offset table, which is POWER's TOC pointer too. */
  readonly table: bigint;
  /** The address of an entry of that table which holds these words. */
  readonly entry: (...words: bigint[]) => bigint;
}

/** By the operator's name in lower case. A thread-local symbol's value is its offset from the thread pointer. */
export type Relocations = Readonly<Record<string, (value: bigint, context: RelocationContext) => bigint>>;

export const unchanged: Relocations[string] = (value) => value;
export const entryAddress: Relocations[string] = (value, { entry }) => entry(value);
export const entryOffset: Relocations[string] = (value, { entry, table }) => entry(value) - table;
export const fromTable: Relocations[string] = (value, { table }) => value - table;

export interface LinkOptions {
  readonly pointerBytes: number;
  readonly relocations: Relocations;
  /** Variables that get zeroed memory unless a file defines them. */
  readonly externals: readonly { readonly name: string; readonly size: number }[];
  /** Whether any text uses the global offset table. */
  readonly hasOffsetTable: boolean;
  /** The address of a name that no file defines. */
  readonly undefinedSymbol: (name: string) => bigint | undefined;
}

/** The thread control block lies below this offset, with x86's stack guard in it. */
const firstThreadLocal = 128;
const mostThreadLocalBytes = 128 * 1024;
const entryWords = 2;
const spareEntries = 256;

function notDefined(name: string): InputError {
  const help = /^\.LANCHOR|MergedGlobals/.test(name)
    ? "in Compiler Explorer, turn the filters of directives and labels off"
    : undefined;
  return new InputError(undefined, `${quoted(name)} is not defined`, { help });
}

export class Link {
  /** The index of a section's first instruction. Sections follow each other in the order of the files. */
  readonly firstInstruction = new Map<Section, number>();
  private readonly starts = new Map<Section, number>();
  private readonly exported = new Map<string, { readonly file: ObjectFile; readonly symbol: AssemblySymbol }>();
  private readonly values = new Map<Definition, bigint>();
  private readonly entries = new Map<string, number>();
  private readonly externals = new Map<string, Extent>();
  readonly table: Extent = { address: 0, size: 0 };
  private depth = 0;

  constructor(
    readonly files: readonly ObjectFile[],
    readonly image: Image,
    private readonly options: LinkOptions,
  ) {
    for (const file of files) this.export(file);
    this.placeSections();
    for (const { name, size } of options.externals) {
      this.externals.set(name, { address: image.allocate(size).start, size });
    }
    if (options.hasOffsetTable) {
      const names = files.reduce((count, file) => count + file.symbols.size, options.externals.length);
      const size = (names + spareEntries) * entryWords * options.pointerBytes;
      this.table = { address: image.allocate(size, 16, true).start, size };
    }
    for (const file of files) for (const section of file.sections) this.fill(file, section);
    this.nameSymbols();
  }

  private export(file: ObjectFile): void {
    for (const [written, symbol] of file.symbols) {
      const name = outerName(file, written);
      // A caller that adds `.globl` to a file knows only the source's name.
      if (file.symbols.get(name)?.binding === "global") symbol.binding ??= "global";
      if (!symbol.definition || !symbol.binding || symbol.binding === "local") continue;
      const earlier = this.exported.get(name)?.symbol;
      if (earlier?.binding === "global" && symbol.binding === "global" && symbol.definition.kind !== "code") {
        throw new InputError(symbol.span, `${quoted(name)} is defined in ${earlier.span?.source.file} too`);
      }
      if (!earlier || (earlier.binding === "weak" && symbol.binding === "global"))
        this.exported.set(name, { file, symbol });
    }
  }

  private placeSections(): void {
    let instructions = 0;
    let threadLocals = 0;
    for (const file of this.files) {
      for (const section of file.sections) {
        this.firstInstruction.set(section, instructions);
        instructions += section.code.length;
        if (section.kind === "thread-local") {
          threadLocals = alignUp(firstThreadLocal + threadLocals, section.align) - firstThreadLocal;
          this.starts.set(section, firstThreadLocal + threadLocals);
          threadLocals += section.size;
        } else if (section.kind === "data" || section.size > 0) {
          try {
            this.starts.set(section, this.image.allocate(section.size, section.align, section.kind !== "data").start);
          } catch (error) {
            throw error instanceof InputError ? error.at(section.span) : error;
          }
        }
      }
    }
    if (threadLocals > mostThreadLocalBytes)
      throw notModelled(
        `more than ${mostThreadLocalBytes >> 10} KiB of thread-locals`,
        this.files.flatMap((file) => file.sections).find(({ kind }) => kind === "thread-local")?.span,
      );
    if (threadLocals > 0) this.image.threadLocals = { offset: firstThreadLocal, bytes: new Uint8Array(threadLocals) };
  }

  private fill(file: ObjectFile, section: Section): void {
    if (section.data.length === 0) return;
    const { image } = this;
    const start = this.starts.get(section) ?? 0;
    const isThreadLocal = section.kind === "thread-local";
    const bytes = (isThreadLocal ? image.threadLocals : image.regionAt(start, 1))?.bytes ?? new Uint8Array();
    const base = isThreadLocal ? start - firstThreadLocal : 0;
    for (const { offset, size, count, value, span } of section.data) {
      try {
        const bits = this.evaluate(file, value, start + offset, image);
        for (let i = 0; i < count; i++) storeBytes(bytes, base + offset + i * size, size, bits, image.bigEndian);
      } catch (error) {
        throw error instanceof InputError ? error.at(span) : error;
      }
    }
  }

  /** A variable with no `.size` reaches to the next one. Names that the assembler keeps to itself come last. */
  private nameSymbols(): void {
    const { symbols } = this.image;
    const temporary: [string, Extent][] = [];
    for (const file of this.files) {
      const ends = new Map<Section, { readonly offset: number; readonly end: number }>();
      const named = file.prefix
        ? [...file.symbols].map(([name, symbol]) => [outerName(file, name), symbol] as const)
        : [...file.symbols];
      const defined = named.filter(([name, { size }]) => size !== undefined || !name.startsWith(".L"));
      const sizes = new Map<AssemblySymbol, number>();
      const offsetOf = ({ definition }: AssemblySymbol): number =>
        definition?.kind === "data" ? definition.offset : 0;
      if (defined.some(([, { definition, size }]) => definition?.kind === "data" && size === undefined)) {
        for (const [, symbol] of defined.toSorted((a, b) => offsetOf(b[1]) - offsetOf(a[1]))) {
          if (symbol.definition?.kind !== "data") continue;
          const { section, offset } = symbol.definition;
          const next = ends.get(section) ?? { offset: section.size, end: section.size };
          const end = next.offset === offset ? next.end : next.offset;
          ends.set(section, { offset, end });
          sizes.set(symbol, symbol.isFunction ? 0 : end - offset);
        }
      }
      for (const [name, symbol] of defined) {
        const { definition } = symbol;
        if (!definition || (this.exported.get(name)?.symbol ?? symbol) !== symbol || symbols.has(name)) continue;
        if (
          definition.kind === "data" &&
          (definition.section.kind === "thread-local" || definition.section.kind === "ignored")
        )
          continue;
        if (definition.kind === "expression" && definition.value.kind === "number") continue;
        const size = definition.kind === "code" ? 0 : (symbol.size ?? sizes.get(symbol) ?? 0);
        const extent = { address: Number(this.valueOf(file, definition)), size };
        if (name.startsWith(".L")) temporary.push([name, extent]);
        else symbols.set(name, extent);
      }
    }
    for (const [name, extent] of [...this.externals, ...temporary]) symbols.set(name, extent);
  }

  private valueOf(file: ObjectFile, definition: Definition): bigint {
    if (definition.kind === "code") {
      return BigInt(codeAddress((this.firstInstruction.get(definition.section) ?? 0) + definition.index));
    }
    if (definition.kind === "data") return BigInt((this.starts.get(definition.section) ?? 0) + definition.offset);
    let value = this.values.get(definition);
    if (value !== undefined) return value;
    if (this.depth > defaultLimits.nesting / 10)
      throw new InputError(definition.span, "this symbol is defined by way of itself, or of too many others");
    this.depth++;
    try {
      value = this.evaluate(file, definition.value, Number(this.valueOf(file, definition.dot)), this.image);
    } catch (error) {
      throw error instanceof InputError ? error.at(definition.span) : error;
    } finally {
      this.depth--;
    }
    this.values.set(definition, value);
    return value;
  }

  /** The addresses of the functions that run before `main`. */
  constructors(): number[] {
    const { pointerBytes } = this.options;
    return [...this.starts].flatMap(([{ name, size }, start]) =>
      Array.from({ length: name === ".init_array" ? size / pointerBytes : 0 }, (_, i) =>
        Number(this.image.load(start + i * pointerBytes, pointerBytes)),
      ),
    );
  }

  /** What a name means in one file, if a file defines it or it is external. */
  lookUp(file: ObjectFile, name: string): bigint | undefined {
    const own = file.symbols.get(name);
    if (own?.definition && own.binding !== "weak") return this.valueOf(file, own.definition);
    const other = this.exported.get(outerName(file, name));
    if (other?.symbol.definition) return this.valueOf(other.file, other.symbol.definition);
    if (name === "_GLOBAL_OFFSET_TABLE_" || name === ".TOC.") return BigInt(this.table.address);
    const external = this.externals.get(outerName(file, name));
    return external && BigInt(external.address);
  }

  /** Where a direct call or jump to a name goes. */
  destination(file: ObjectFile, name: string): bigint | undefined {
    const own = file.symbols.get(name);
    const localEntry = (own?.definition && own.binding !== "weak" ? own : this.exported.get(name)?.symbol)?.localEntry;
    return localEntry ? this.valueOf(file, localEntry) : this.lookUp(file, name);
  }

  /** Entries of the offset table are made when they are first asked for, in the `image` of whoever asks. */
  evaluate(file: ObjectFile, expression: Expression, place: number, image: Image): bigint {
    if (expression.kind === "number") return expression.value;
    const { relocations, undefinedSymbol } = this.options;
    const environment: Environment = {
      symbol: (name) => {
        const value =
          name === "." || name === "$"
            ? BigInt(place)
            : (this.lookUp(file, name) ?? undefinedSymbol(outerName(file, name)));
        if (value === undefined) throw notDefined(name);
        return value;
      },
      relocation: (name, value) => {
        if (!Object.hasOwn(relocations, name)) throw notModelled(`the relocation ${quoted(name)}`);
        const entry = (...words: bigint[]): bigint => this.entry(words, image);
        return relocations[name](value, { place: BigInt(place), table: BigInt(this.table.address), entry });
      },
    };
    return evaluateExpression(expression, environment);
  }

  private entry(words: readonly bigint[], image: Image): bigint {
    const { pointerBytes } = this.options;
    const key = words.join();
    const offset = this.entries.get(key) ?? this.entries.size * entryWords * pointerBytes;
    if (offset >= this.table.size) throw notModelled("a global offset table with so many entries");
    this.entries.set(key, offset);
    for (const [i, word] of words.entries())
      image.store(this.table.address + offset + i * pointerBytes, pointerBytes, word);
    return BigInt(this.table.address + offset);
  }
}
