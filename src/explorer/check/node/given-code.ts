/** The door for `asm`: whatever a code generator printed or wrote becomes text that the loader reads. */
import { withoutSurroundings } from "../../../syntax/assembly/pasted.js";
import { hasDirectives } from "../../../syntax/assembly/statements.js";
import { InputError, listWithOr, notModelled, type SourceText, spanAt } from "../../../syntax/diagnostic.js";
import { knownForms, refuseOtherForms } from "../../../syntax/listing/other-forms.js";
import { isListing } from "../../../syntax/listing/read.js";
import type { MachineCode } from "../../../targets/contract/machine-code.js";
import type { Hardware } from "../../../targets/contract/target.js";
import { hardwareOf } from "../../../targets/hardware.js";
import { targets } from "../../../targets/registry.js";
import { disassembleListing, disassembleObject } from "../../node/disassembler.js";
import { decoded } from "../../node/files.js";
import { type BinaryKind, binaryKindOf, isBigEndianElf, isLinked } from "../../toolchain/binaries.js";
import type { CodeFile, LoweringOptions } from "../options.js";

const otherBinaries: Readonly<Record<Exclude<BinaryKind, "object">, readonly [what: string, help: string]>> = {
  bitcode: ["LLVM's bitcode", "give it as the program, compare with it by --against, or give what llc makes of it"],
  archive: ["an archive", "give one of its objects, which ar x takes out; for Go's, what go tool objdump prints"],
  universal: ["a universal binary", "give one architecture's part, which lipo -thin takes out"],
  windows: ["a Windows program", "give the object file, or a debugger's listing of one function"],
  wasm: ["a WebAssembly module", "give the assembly that its compiler writes with -S"],
};

function machineCodeOf(file: string, hardware: Hardware): MachineCode {
  const code = hardware.target.machineCode?.(hardware);
  if (code) return code;
  throw notModelled(`machine code for ${hardware.target.name}, as in ${file},`, undefined, "give the assembly");
}

const sampledLines = 24;

/** Another target's assembly would be refused by its first instruction, which does not say what is wrong. */
function refuseOtherTargets({ file, text }: SourceText, hardware: Hardware): void {
  const lines = [...text.matchAll(/^[ \t]*([a-z][\w.]*[ \t]+[^\n:;=]*?)[ \t\r]*(?:(?:# |\/\/|@ |;).*)?$/gim)].slice(
    0,
    sampledLines,
  );
  const known = (machine: Hardware): number =>
    lines.filter(([, line]) => machine.target.hasInstruction?.(line, machine)).length;
  if (!lines.some(([line]) => line.includes(",")) || 2 * known(hardware) >= lines.length) return;
  const others = targets.map(({ name }) => name).filter((target) => known(hardwareOf({ target })) > 0.8 * lines.length);
  if (others.length === 0) return;
  throw new InputError(
    spanAt({ file, text }, lines[0].index + lines[0][0].indexOf(lines[0][1]), lines[0][1].length),
    `this looks like assembly for ${listWithOr(others)}, not ${hardware.target.name}`,
    { help: `give --target ${others[0]}` },
  );
}

/** Words alone, of which no line is an instruction, are no assembly. */
function refuseWords(source: SourceText, hardware: Hardware): void {
  const lines = source.text.split("\n").flatMap((line) => line.trim() || []);
  const isWords = (line: string): boolean =>
    /^[a-z][^,:;#/[(%$@]*$/i.test(line) && !hardware.target.hasInstruction?.(line, hardware);
  if (lines.length === 0 || !lines.every(isWords)) return;
  throw new InputError(
    spanAt(source, source.text.indexOf(lines[0]), lines[0].length),
    `this looks like plain words, or like instructions of which none is modelled for ${hardware.target.name}`,
    { help: knownForms },
  );
}

function readText(source: SourceText, hardware: Hardware): SourceText {
  if (!hardware.target.machineCode && hasDirectives(source.text)) return source;
  refuseOtherForms(source);
  if (isListing(source.text)) return disassembleListing(source, machineCodeOf(source.file, hardware));
  if (hardware.target.hasInstruction) {
    const bare = withoutSurroundings(source);
    refuseOtherTargets(bare, hardware);
    refuseWords(bare, hardware);
  }
  return source;
}

function readCode(given: CodeFile, hardware: Hardware): SourceText {
  if ("text" in given) return readText(given, hardware);
  const { file, bytes } = given;
  const kind = binaryKindOf(bytes);
  if (!kind) return readText(decoded(file, bytes), hardware);
  if (kind !== "object") {
    const [what, help] = otherBinaries[kind];
    throw new InputError(undefined, `${file} is ${what}, not an object file`, { help });
  }
  const code = machineCodeOf(file, hardware);
  if (isBigEndianElf(bytes) !== hardware.layout.bigEndian) {
    throw new InputError(undefined, `${file} has another byte order than ${hardware.triple}`, {
      help: "give the --target or the --triple that it was built for",
    });
  }
  return disassembleObject(file, bytes, isLinked(bytes), code);
}

/** The files of `asm`, and what a verdict calls them. */
export function givenCode(
  asm: NonNullable<LoweringOptions["asm"]>,
  hardware: Hardware,
): { sources: readonly SourceText[]; by: string } {
  if (typeof asm === "string")
    return { sources: [readText({ file: "lowered.s", text: asm }, hardware)], by: "the given assembly" };
  if (asm instanceof Uint8Array)
    return { sources: [readCode({ file: "lowered.o", bytes: asm }, hardware)], by: "the given code" };
  if (asm.length === 0) throw new InputError(undefined, "asm has no file");
  return { sources: asm.map((file) => readCode(file, hardware)), by: asm.map(({ file }) => file).join(" and ") };
}
