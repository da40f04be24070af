/** Reads the tables that GNU's or LLVM's objdump prints: sections, symbols, relocations and contents. */
import type { Span } from "../diagnostic.js";
import {
  addressOf,
  bytesOf,
  type DumpedRelocation,
  type DumpedSection,
  type DumpedSymbol,
  type Tables,
} from "./dump.js";

const sectionLine = /^\d+\s+(?:(\S+)\s+)?([\da-f]{8,16})\s+([\da-f]{8,16})\b/;
const symbolLine =
  /^([\da-f]{8,16}) (.{7}) (\S+)(?:\t([\da-f]+))?\s+(?:0x([\da-f]+) )?(?:\.(?:hidden|protected|internal) )?(.*)$/i;
const coffSymbolLine = /^\[\s*\d+\]\(sec\s+(-?\d+)\).*\(ty\s+(\w+)\)\(scl\s+(\w+)\).* 0x([\da-f]+) (.*)$/;
const relocationLine = /^([\da-f]+):?\s+((?:R_|IMAGE_REL_|\w+_RELOC_)[\w/]+)(?:\s+(.+?)\s*(?:([+-])0x([\da-f]+))?)?$/i;
const contentsLine = /^[\da-f]{4,16} ([\da-f ]{2,35})/;

export function relocationIn(line: string, section: string): DumpedRelocation | undefined {
  const [, offset, written, symbol = "", sign, digits = "0"] = relocationLine.exec(line) ?? [];
  if (written === undefined) return undefined;
  const amount = Number(BigInt.asIntN(64, BigInt(`0x${digits}`)));
  // A relocation of 64-bit MIPS has up to three types.
  const type = written
    .toUpperCase()
    .replaceAll("/R_MIPS_NONE", "")
    .replace(/\bR_(?:X86_64|386|AARCH64|RISCV|PPC(?:64)?|ARM|LARCH|MIPS|390)_/g, "");
  return { section, type, offset: addressOf(offset), symbol, addend: sign === "-" ? -amount : amount };
}

/** Takes the lines of a listing one at a time, and keeps those that belong to a table. */
export class TableReader {
  private readonly tables: Tables = { symbols: [], relocations: [] };
  /** By the index that the file gives them. */
  private readonly headers: DumpedSection[] = [];
  private hasRecords = false;
  private readonly filled = new Set<DumpedSection>();
  private readRow: ((line: string, span: Span) => void) | undefined;

  /** Says whether the line is a table's. */
  take(line: string, span: Span): boolean {
    const format = /^\S.*:\s+file format (.*)$/.exec(line)?.[1];
    if (format) this.tables.format = format;
    if (line === "" || line.startsWith("Disassembly of section")) this.readRow = undefined;
    else if (!format && !this.startsTable(line)) {
      this.readRow?.(line, span);
      return this.readRow !== undefined;
    }
    return format !== undefined || this.readRow !== undefined;
  }

  finish(): Tables {
    const isWhole = this.hasRecords && this.filled.size > 0;
    return { ...this.tables, sections: isWhole ? this.headers : undefined };
  }

  private startsTable(line: string): boolean {
    const [, relocated, shown] = /^(?:RELOCATION RECORDS FOR \[(.*)\]|Contents of section (.*)):/.exec(line) ?? [];
    if (line === "Sections:") this.readRow = this.section;
    else if (line === "SYMBOL TABLE:") this.readRow = this.symbol;
    else if (relocated !== undefined) {
      this.hasRecords = true;
      this.readRow = (row): void => {
        const relocation = relocationIn(row, relocated);
        if (relocation) this.tables.relocations.push(relocation);
      };
    } else if (shown !== undefined) {
      // Sections may share a name, and empty ones are not shown.
      const name = withoutSegment(shown);
      const section = this.headers.find((found) => found.name === name && found.size > 0 && !this.filled.has(found));
      if (section) this.filled.add(section);
      this.readRow = (row): void => void section?.bytes.push(...bytesOf(contentsLine.exec(row)?.[1] ?? ""));
    } else return false;
    return true;
  }

  private section(line: string, span: Span): void {
    const [, name = "", size, address] = sectionLine.exec(line) ?? [];
    if (size) this.headers.push({ name, size: addressOf(size), address: addressOf(address), bytes: [], span });
  }

  private symbol(line: string, span: Span): void {
    const symbol = elfSymbol(line, span) ?? this.coffSymbol(line, span);
    if (symbol) this.tables.symbols.push(symbol);
  }

  private coffSymbol(line: string, span: Span): DumpedSymbol | undefined {
    const [, index, type, storage, digits, name] = coffSymbolLine.exec(line) ?? [];
    if (name === undefined || Number(index) < 0) return undefined;
    const value = addressOf(digits);
    const section = this.headers[Number(index) - 1]?.name ?? (Number(index) === 0 && value > 0 ? "*COM*" : "*UND*");
    const flags = (storage === "2" ? "g" : "") + (type === "20" ? "F" : "") + (name === section ? "d" : "");
    return { name, section, value, flags, span };
  }
}

/** Mach-O's `__DATA,__data` is `__data` in the other tables. */
export const withoutSegment = (section: string): string => section.slice(section.indexOf(",") + 1);

function elfSymbol(line: string, span: Span): DumpedSymbol | undefined {
  const [, value, flags, section, size, other = "0", name] = symbolLine.exec(line) ?? [];
  if (name === undefined) return undefined;
  return {
    name,
    section: withoutSegment(section),
    value: addressOf(value),
    size: size === undefined ? undefined : addressOf(size),
    flags,
    localEntry: addressOf(other) >= 0x40 ? 1 << (addressOf(other) >> 5) : undefined,
    span,
  };
}
