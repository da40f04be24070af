/** Reads a file of assembly for any object format: ELF, Apple's Mach-O, or Windows' COFF. */
import type { SourceText } from "../diagnostic.js";
import { type AssemblySyntax, assemble, type ObjectFormat } from "./assembler.js";
import { withDataSections, withPlainNames } from "./filtered.js";
import type { ObjectFile } from "./object-file.js";
import { withoutSurroundings } from "./pasted.js";
import { hasDirectives, readStatements, type Statement } from "./statements.js";

const machOSigns = /\.(?:section\s+__[A-Z]+,|subsections_via_symbols|build_version|zerofill\s)|@(?:GOT)?PAGE/;

/** The text decides before the triple does, since a table writes for ELF whatever the system. */
function formatOf(text: string, triple: string): ObjectFormat {
  if (machOSigns.test(text)) return "mach-o";
  if (/-(?:windows|win32|mingw|cygwin|uefi)/.test(triple) || text.includes(".endef")) return "coff";
  return /-apple-|-(?:darwin|macos)/.test(triple) && !/:lo12:|^\s*\.size\s/m.test(text) ? "mach-o" : "elf";
}

/** Apple's systems and 32-bit Windows put an underscore before each name of the source. */
function hasUnderscores({ symbols }: ObjectFile, format: ObjectFormat, triple: string): boolean {
  if (format !== "mach-o" && !(format === "coff" && /^i\d86/.test(triple))) return false;
  return [...symbols].every(([name, { binding, definition }]) => !binding || !definition || /^[lL]?_|^\.|@/.test(name));
}

export function readAssembly(
  given: SourceText,
  syntax: AssemblySyntax,
  triple: string,
  mode?: string,
  rewrite: (statements: readonly Statement[]) => readonly Statement[] = (statements) => statements,
): ObjectFile {
  const isExcerpt = !hasDirectives(given.text);
  const source = withPlainNames(isExcerpt ? withoutSurroundings(given) : given);
  const format = formatOf(source.text, triple);
  const comment = syntax.comment ?? (format === "mach-o" ? ";" : undefined);
  const statements = withDataSections(rewrite(readStatements(source, { comment })), syntax.wordBytes);
  const file = assemble(statements, syntax, mode, format);
  const { sections, symbols, machineDirectives } = file;
  const prefix = hasUnderscores(file, format, triple) ? "_" : "";
  // Where the directives are hidden, any name may be one that the file exports.
  if (!statements.some(({ kind, text }) => kind === "directive" && /^\.(?:globa?l|weak)\b/i.test(text)))
    for (const [name, symbol] of symbols) if (symbol.definition && !name.startsWith(".L")) symbol.binding ??= "global";
  // Data with no name may be a variable that the code reaches from an anchor.
  const leavesOut = (name: string): boolean =>
    sections.every(({ size }) => size === 0) || source.text.split(/[^\w.$]+/).includes(prefix + name);
  return { sections, symbols, machineDirectives, prefix, leavesOut: isExcerpt ? leavesOut : undefined };
}
