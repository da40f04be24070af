/** The one route for machine code: its bytes go to LLVM's disassembler, and the loader reads what that prints. */
import { InputError, type SourceText } from "../../syntax/diagnostic.js";
import { addressOf, bytesOf, type DumpedInstruction } from "../../syntax/listing/dump.js";
import { readListing } from "../../syntax/listing/read.js";
import type { MachineCode } from "../../targets/contract/machine-code.js";
import { elfOf } from "../toolchain/elf.js";
import { llvmTool } from "./llvm-tools.js";

/** A line of a listing with its bytes in the order of memory. */
interface Piece {
  readonly line: DumpedInstruction;
  readonly bytes: readonly number[];
  readonly triple: string;
}

interface Decoded {
  readonly address: number;
  readonly encoding: string;
  readonly text: string;
}

type Objdump = ReturnType<typeof llvmTool>;

/** `areNumbers` settles the lines that do not say in which order their bytes are. */
function piecesOf(lines: readonly DumpedInstruction[], code: MachineCode, areNumbers: boolean): Piece[] {
  const isInUnits = ({ order }: DumpedInstruction): boolean => order === "units" || (order === "unknown" && areNumbers);
  const groups = lines.map((line) => (isInUnits(line) ? line.bytes.split(" ") : (line.bytes.match(/\w\w/g) ?? [])));
  const encodings = code.encodings?.(groups) ?? groups.map((units) => ({ units, triple: code.triple }));
  return encodings.map(({ units, triple }, i) => ({
    line: lines[i],
    triple,
    bytes: units.flatMap((unit) => (code.byteOrder === "little" ? bytesOf(unit).reverse() : bytesOf(unit))),
  }));
}

/** Pieces that follow each other in memory are read together, since a tool may have cut an instruction in two. */
function runsOf(pieces: readonly Piece[]): Piece[][] {
  const runs: Piece[][] = [];
  for (const [i, piece] of pieces.entries()) {
    const before = pieces[i - 1];
    const isNext = before && before.line.address + before.bytes.length === piece.line.address;
    const goesOn = isNext && before.triple === piece.triple && before.line.section === piece.line.section;
    if (goesOn && piece.line.names.length === 0) runs[runs.length - 1].push(piece);
    else runs.push([piece]);
  }
  return runs;
}

function decodedIn(output: string): Decoded[] {
  return [...output.matchAll(/^ *([\da-f]+): ([\da-f ]+?) *\t(.*)$/gm)].map(([, address, encoding, text]) => ({
    address: addressOf(address),
    encoding,
    text: text.replace(/ <\.text[^>]*>/g, "").replace(/\s+/g, " "),
  }));
}

/** For each line, the instructions that start in its bytes. */
function decode(pieces: readonly Piece[], code: MachineCode, objdump: Objdump): Map<DumpedInstruction, Decoded[]> {
  const decoded = new Map(pieces.map(({ line }) => [line, [] as Decoded[]]));
  for (const triple of new Set(pieces.map((piece) => piece.triple))) {
    const runs = runsOf(pieces).filter(([first]) => first.triple === triple);
    const file = elfOf(runs.map((run) => ({ address: run[0].line.address, bytes: run.flatMap(({ bytes }) => bytes) })));
    const output = objdump(["-dz", `--triple=${triple}`, ...code.flags], file);
    for (const [i, section] of output.split("Disassembly of section").slice(1).entries()) {
      let next = 0;
      for (const instruction of decodedIn(section)) {
        while (runs[i][next]?.line.address <= instruction.address) next++;
        decoded.get(runs[i][next - 1].line)?.push(instruction);
      }
    }
  }
  return decoded;
}

const isUnknown = ({ text }: Decoded): boolean => text.startsWith("<unknown>");

/** `88dffc01` may be an instruction as its manual shows it, or four bytes of memory. Often only one is an instruction. */
function decodeInEitherOrder(
  lines: readonly DumpedInstruction[],
  code: MachineCode,
  objdump: Objdump,
): Map<DumpedInstruction, Decoded[]> {
  const inMemory = decode(piecesOf(lines, code, false), code, objdump);
  const doubtful = lines.find(({ order, text }) => order === "unknown" || (order === "units" && text === ""));
  if (doubtful && code.byteOrder === "stream" && doubtful.order === "units") {
    throw new InputError(doubtful.span, "these numbers do not say in which order their bytes lie", {
      help: "write each byte apart, in the order of memory",
    });
  }
  const open = lines.find(({ order }) => order === "unknown");
  if (!open || code.byteOrder !== "little") return inMemory;
  const readings = [inMemory, decode(piecesOf(lines, code, true), code, objdump)];
  const whole = readings.filter((reading) => ![...reading.values()].flat().some(isUnknown));
  if (whole.length === 1) return whole[0];
  const [asBytes, asNumber] = readings.map((reading) => reading.get(open)?.[0]?.text);
  throw new InputError(
    open.span,
    `the order of these bytes is in doubt: in memory they start with "${asBytes}", and as a number with "${asNumber}"`,
    {
      help: "write each byte apart, in the order of memory, or put 0x before each instruction's number",
    },
  );
}

/** The names that the listing gives to addresses carry over, and so does a label that a branch goes to. */
function withNames(text: string, { text: original }: DumpedInstruction, labels: ReadonlyMap<string, number>): string {
  const [, digits, name] = /\b(?:0x)?([\da-f]+) <([^+].*?)>/.exec(original) ?? [];
  const label = labels.get(/([\w.$]+)\s*(?:;.*)?$/.exec(original)?.[1] ?? "");
  const [, head, address, tail] = /^(.* )0x([\da-f]+)(\s*(?:@.*)?)$/.exec(text) ?? [];
  if (head && label !== undefined) return `${head}0x${label.toString(16)}${tail}`;
  return head && name && addressOf(address) === addressOf(digits) ? `${head}0x${address} <${name}>${tail}` : text;
}

/** x86's prefix, which LLVM prints apart, stays on the line of its instruction. */
function linesFor(line: DumpedInstruction, decoded: readonly Decoded[], labels: ReadonlyMap<string, number>): string[] {
  const joined: Decoded[] = [];
  for (const next of decoded) {
    const last = joined.at(-1);
    if (last?.text.trim() !== "lock") joined.push(next);
    else joined.splice(-1, 1, { ...last, encoding: `${last.encoding} ${next.encoding}`, text: `lock ${next.text}` });
  }
  return joined.map(({ address, encoding, text }, i) => {
    const name = i === 0 && line.startsFunction && line.names.length > 0 ? ` <${line.names.at(-1)}>` : "";
    return `0x${address.toString(16)}${name}:\t${encoding}\t${withNames(text.trim(), line, labels)}`;
  });
}

const isUndecoded = /^(?:<unknown>|\.(?:inst|insn|[24]byte)\b|\.(?:long|word)\s.*undefined)/i;

/** The listing with LLVM's reading in place of each line that has an encoding. Lines keep their numbers if they can. */
export function disassembleListing(source: SourceText, code: MachineCode): SourceText {
  const { instructions, kind } = readListing(source);
  // An object's relocations are worked into the text that objdump printed, unless it did not know the instruction.
  const lines = instructions.filter(
    ({ bytes, text, refusal }) =>
      bytes !== "" &&
      !refusal &&
      (isUndecoded.test(text) || (kind === "placed" && !/^\.(?:word|short|byte)\s/.test(text))),
  );
  if (lines.length === 0) return source;
  const decoded = decodeInEitherOrder(lines, code, llvmTool("llvm-objdump", source.file));
  const labels = new Map(instructions.flatMap(({ names, address }) => names.map((name) => [name, address] as const)));
  const texts = source.text.split("\n");
  let keepsLines = true;
  for (const [line, found] of decoded) {
    const written = linesFor(line, found, labels);
    texts.fill("", line.span.line, line.lastLine)[line.span.line - 1] = written.join("\n");
    keepsLines &&= written.length <= 1;
  }
  return { file: keepsLines ? source.file : `${source.file} (disassembled)`, text: texts.join("\n") };
}

/** RISC-V's and LoongArch's local labels all have one name, so each is given its index in the symbol table. */
function withNumberedLabels(tables: string, file: string, bytes: Uint8Array): string {
  const label = /\.L0 (?=$|[+-])/gm;
  const [symbols, relocations = ""] = tables.split(/(?=^RELOCATION RECORDS)([\s\S]*)/m);
  if (!relocations.match(label)) return tables;
  const entries = llvmTool("llvm-readelf", file)(["-rW"], bytes).matchAll(/^\w+ +(\w+) R_.* \.L0 /gm);
  const indexes = [...entries].map(([, info]) => addressOf(info.slice(0, info.length === 16 ? 8 : 6)));
  const [head, rows] = symbols.split("SYMBOL TABLE:");
  const numbered = rows.split("\n").map((row, index) => row.replace(label, () => `.L0$${index}`));
  return `${head}SYMBOL TABLE:${numbered.join("\n")}${relocations.replace(label, () => `.L0$${indexes.shift()}`)}`;
}

/** The dump of an object file, with the contents of its data, or of a linked program, whose data is the source's. */
export function disassembleObject(file: string, bytes: Uint8Array, isLinked: boolean, code: MachineCode): SourceText {
  const objdump = llvmTool("llvm-objdump", file);
  // The last heading says that no relocation is left out.
  const tables = isLinked
    ? objdump(["-t"], bytes)
    : `${withNumberedLabels(objdump(["-htrs"], bytes), file, bytes)}\nRELOCATION RECORDS FOR []:\n`;
  return { file: `${file} (disassembled)`, text: tables + objdump(["-dz", ...code.flags], bytes) };
}
