/** Reads a listing: what objdump, a debugger or a JIT prints for machine code, or bytes alone. */
import { hasDirectives } from "../assembly/statements.js";
import { InputError, type SourceText, type Span } from "../diagnostic.js";
import { type Dump, type DumpedInstruction, type DumpedRelocation, lengthOf } from "./dump.js";
import { inElfTerms } from "./formats.js";
import { type Encoded, encoded, type Located, located } from "./line.js";
import { relocationIn, TableReader, withoutSegment } from "./tables.js";

const sectionHeading = /^Disassembly of section (\S+):\s*$/m;
const functionHeadings = [
  /^Dump of assembler code for function ([^(]+?)(?:\(.*)?:$/,
  /^TEXT (.+?)\(SB\)/,
  /^\S+`([^(]+?)(?:\(.*)?:$/,
];
const labelLine = /^(?:[\da-f]+ <(.*?)(?:\(.*\))?>|([a-z_.$][\w.$@]*)):\s*(?:;.*)?$/i;
/** Comments, prompts, source positions, and the remarks of gdb, V8, HotSpot and RyuJIT. */
const remark =
  /^(?:[;#[]|\/\/|--|```|\$ |\((?:gdb|lldb)\)|(?:Dump|End) of assembler|Address range|\w+\(\):$|\S+:\d*(?: \(discriminator \d+\))?$|\d+\t|align\s+\[0 )/;
/** V8 prints tables after its code. Their rows have addresses too. */
const startsTrailer = /^(?:Protected instructions|Source positions|Safepoints|Deoptimization|RelocInfo|Inlined func)/;
const endsTrailer = /^(?:--- .* ---|Instructions \(size)/;
const likeInstruction = /^(?:lock\s+)?[a-z][\w.]*(?:\s+[^\s,=:;]+(?:\s*,[^;]*)?)?$/i;
const goRelocation = /\[(\d+):(?!\1\])\d+\]R_(\w+)(?::(\S+))?/;

const showsEncoding = (encoding: Encoded | undefined): encoding is Encoded =>
  encoding !== undefined && /\d|^\w\w \w\w/.test(encoding.bytes);

/** Assembly has no addresses and no encodings, though its labels may be numbers. */
export function isListing(text: string): boolean {
  if (hasDirectives(text)) return false;
  if (sectionHeading.test(text)) return true;
  const lines = text.split("\n").flatMap((line) => (line.trim() === "" ? [] : line.trim()));
  const placed = lines.filter((line) => located(line).address !== undefined);
  return (
    placed.some((line) => !/^[\da-f]+:/i.test(line) || /^(?=[a-f]*\d)\w{4,}:/i.test(line)) ||
    lines.some((line) => showsEncoding(encoded(located(line)))) ||
    (placed.length > 1 && placed.length === lines.length && !/\b\d[bf]\s*$/m.test(text))
  );
}

interface Line extends Located {
  readonly whole: string;
  readonly encoding: Encoded | undefined;
  readonly span: Span;
}

/** The lines that belong to no table. */
function linesOf(source: SourceText, tables: TableReader): Line[] {
  const lines: Line[] = [];
  let isInTrailer = false;
  for (const [index, raw] of source.text.split("\n").entries()) {
    const whole = raw.trim();
    const span = { source, line: index + 1, column: raw.indexOf(whole) + 1, length: whole.length };
    isInTrailer = isInTrailer ? !endsTrailer.test(whole) : startsTrailer.test(whole);
    if (tables.take(whole, span) || whole === "" || isInTrailer) continue;
    const place = located(whole);
    lines.push({ ...place, whole, encoding: encoded(place), span });
  }
  // `hexdump -C` ends with the length of the file.
  return lines[0]?.whole.endsWith("|") && /^\w{8}$/.test(lines.at(-1)?.whole ?? "") ? lines.slice(0, -1) : lines;
}

class ListingReader {
  readonly instructions: DumpedInstruction[] = [];
  readonly relocations: DumpedRelocation[] = [];
  section: string | undefined;
  private names: string[] = [];
  private startsFunction = false;
  private followsGap = false;
  /** The lines since the last instruction that are none and have no known form. */
  private strangers: Line[] = [];

  constructor(private readonly showsBytes: boolean) {}

  take(line: Line): void {
    const { whole, address } = line;
    const last = this.instructions.at(-1);
    const heading = sectionHeading.exec(whole);
    const relocation = relocationIn(whole, last?.section ?? "");
    const starting = functionHeadings.map((pattern) => pattern.exec(whole)?.[1]).find(Boolean);
    const label = labelLine.exec(whole);
    const encoding = this.showsBytes && !remark.test(whole.replace(/^\[/, "")) ? line.encoding : undefined;
    if (heading) this.section = withoutSegment(heading[1]);
    else if (relocation && last) {
      last.relocations.push(relocation);
      this.relocations.push(relocation);
    } else if (starting || label) {
      this.names.push(starting ?? label?.[1] ?? label?.[2] ?? "");
      this.startsFunction ||= starting !== undefined;
    } else if (encoding || (address !== undefined && !/^(?:[;#]|$)/.test(line.rest))) this.instruction(line, encoding);
    else if (/^(?:\.{3}|\u2026|\*)$/.test(whole)) this.followsGap = true;
    else if (address === undefined && !remark.test(whole)) this.strangers.push(line);
  }

  /** A line that may be an instruction is never passed over, and nor is any other where one may be missing. */
  requireNoneSkipped(mayHide = false): void {
    const stranger = this.strangers.find(({ whole }) => mayHide || likeInstruction.test(whole));
    this.strangers = [];
    if (!stranger) return;
    throw new InputError(stranger.span, `this line of a listing has no ${this.showsBytes ? "encoding" : "address"}`, {
      help: "take it out if it is no instruction. To try a change, write the whole sequence as assembly",
    });
  }

  private instruction({ address, name, tool, rest, span }: Line, encoding: Encoded | undefined): void {
    const { section = ".text" } = this;
    const last = this.instructions.at(-1);
    const next = last?.section === section ? last.address + lengthOf(last) : undefined;
    const startsHere = this.startsFunction || name !== undefined;
    this.requireNoneSkipped(next !== undefined && address !== next && !startsHere);
    // GNU's objdump goes on to a second line with the bytes of a long instruction.
    if (encoding?.text === "" && last?.text && address === next) {
      last.bytes += ` ${encoding.bytes}`;
      last.lastLine = span.line;
      return;
    }
    const [, , type, symbol] = goRelocation.exec(rest) ?? [];
    this.instructions.push({
      section,
      address: address ?? next ?? 0,
      bytes: encoding?.bytes ?? "",
      order: encoding?.order ?? "memory",
      text: encoding?.text ?? rest,
      names: name === undefined ? this.names : [...this.names, name],
      startsFunction: startsHere,
      followsGap: this.followsGap,
      isForeign: tool !== undefined || address === undefined || encoding?.text === "",
      refusal: type === undefined ? undefined : leftToLinker(span, symbol ?? type),
      relocations: [],
      span,
      lastLine: span.line,
    });
    this.names = [];
    this.startsFunction = this.followsGap = false;
  }
}

const leftToLinker = (span: Span, symbol: string): InputError =>
  new InputError(span, `this refers to ${symbol}, which the listing does not show`, {
    help: "give only the atomic's own instructions. GOARM64=v8.1 leaves out Go's test for LSE",
  });

/** Gives each instruction the relocations that a table lists for its bytes. */
function attach(relocations: readonly DumpedRelocation[], instructions: readonly DumpedInstruction[]): void {
  if (relocations.length === 0) return;
  const byPlace = new Map<string, DumpedInstruction>();
  for (const instruction of instructions) {
    for (let i = 0; i < lengthOf(instruction); i++)
      byPlace.set(`${instruction.section}+${instruction.address + i}`, instruction);
  }
  for (const relocation of relocations)
    byPlace.get(`${relocation.section}+${relocation.offset}`)?.relocations.push(relocation);
}

/** A linker puts the file's header and its tables before any code. */
const lowestPlacedAddress = 0x400;

export function readListing(source: SourceText): Dump {
  const tableReader = new TableReader();
  const lines = linesOf(source, tableReader);
  const tables = tableReader.finish();
  const placed = lines.filter(({ address, whole }) => address !== undefined && !relocationIn(whole, ""));
  const withBytes = lines.filter(({ encoding }) => showsEncoding(encoding));
  const reader = new ListingReader(2 * withBytes.length >= Math.max(1, placed.length));
  for (const line of lines) reader.take(line);
  reader.requireNoneSkipped();
  const { instructions } = reader;
  attach(tables.relocations, instructions);
  const relocations = [...tables.relocations, ...reader.relocations];
  const isProgram = instructions.some(({ section }) => section === ".init" || section === ".plt");
  const isObject = !isProgram && reader.section !== undefined && (instructions[0]?.address ?? 0) < lowestPlacedAddress;
  const kind = relocations.length > 0 || tables.sections ? "relocated" : isObject ? "unrelocated" : "placed";
  return inElfTerms({ ...tables, kind, relocations, instructions });
}
