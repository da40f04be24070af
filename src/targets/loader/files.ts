/** Reads one file for the loader, whether it is assembly or a listing of machine code. */
import { assemble } from "../../syntax/assembly/assembler.js";
import type { ObjectFile } from "../../syntax/assembly/object-file.js";
import { readAssembly } from "../../syntax/assembly/read.js";
import { readStatements, type Statement } from "../../syntax/assembly/statements.js";
import { InputError, type SourceText, spanAt } from "../../syntax/diagnostic.js";
import type { Dump } from "../../syntax/listing/dump.js";
import { isListing, readListing } from "../../syntax/listing/read.js";
import type { AssemblyText, LoadRequest } from "../contract/target.js";
import type { Architecture } from "./architecture.js";
import { statementsOfDump } from "./disassembly.js";

function requireFormat({ format }: Dump, source: SourceText, { hardware }: LoadRequest, formats: RegExp): void {
  if (format === undefined || format === "binary") return;
  const { layout, target } = hardware;
  const otherWidth = layout.pointerBytes === 8 ? /^elf32|i386/ : /64/;
  const otherOrder = layout.bigEndian ? /little|le$/ : /big|powerpc$/;
  if (formats.test(format) && !otherWidth.test(format) && !otherOrder.test(format)) return;
  throw new InputError(
    spanAt(source, source.text.indexOf(format), format.length),
    `${format} is no format of ${target.name}`,
    {
      help: "give the --target or the --triple that it was built for",
    },
  );
}

/** A sequence runs from the first instruction, which in a whole program is never the one that is meant. */
function requireOneFunction({ instructions, symbols }: Dump): void {
  const functions = new Set(symbols.flatMap(({ name, flags }) => (flags.includes("F") ? name : [])));
  const [, second] = instructions.filter(
    ({ startsFunction, names, section }, i) =>
      startsFunction || names.some((name) => functions.has(name)) || section !== instructions[i - 1]?.section,
  );
  if (!second) return;
  throw new InputError(second.span, "--op takes one sequence, and a second function starts here", {
    help: "give one function's lines: objdump --disassemble=NAME or go tool objdump -s NAME prints them",
  });
}

export function readFile(source: AssemblyText, request: LoadRequest, architecture: Architecture): ObjectFile {
  const { syntax, initialMode, rewrite = (statements) => statements } = architecture;
  const { triple, layout } = request.hardware;
  const mode = initialMode?.(source.text, triple) ?? "";
  const { file, ending } = source;
  const ended = (statements: readonly Statement[], isDump: boolean): readonly Statement[] =>
    rewrite(ending ? [...statements, ...readStatements({ file, text: ending }, syntax)] : statements, isDump);
  if (!architecture.dump || !isListing(source.text))
    return readAssembly(source, syntax, triple, mode, (read) => ended(read, false));
  const dump = readListing(source);
  requireFormat(dump, source, request, architecture.dump.formats);
  if (ending) requireOneFunction(dump);
  const { statements, valueless } = statementsOfDump(dump, {
    syntax: architecture.dump,
    mode,
    bigEndian: layout.bigEndian,
    variables: [...request.externals, ...(request.variables?.() ?? [])],
  });
  const { sections, symbols, machineDirectives } = assemble(ended(statements, true), syntax, mode);
  return {
    sections,
    symbols,
    machineDirectives,
    valueless,
    leavesOut: dump.symbols.length === 0 ? () => true : undefined,
  };
}
