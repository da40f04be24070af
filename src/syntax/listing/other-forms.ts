/** Text that is given as assembly and is something else. Each gets a message that says what to give instead. */
import { hasDirectives } from "../assembly/statements.js";
import { InputError, type SourceText, spanAt } from "../diagnostic.js";

export const knownForms = "give assembly in GNU syntax, an object file, a listing with encodings, or hexadecimal bytes";
const goListing = "build it, and give what go tool objdump -s FUNCTION prints";
const objectFile = "give the object file that it assembles to";

const forms: readonly (readonly [RegExp, string, string])[] = [
  [/^\s*0x[\da-f]{4} \d{5} \(.*:\d+\)/m, "the output of Go's compiler with -S", goListing],
  [/^TEXT\s+\S+\(SB\)\s*,|^#include "(?:textflag|go_asm)\.h"/m, "the source of Go's assembler", goListing],
  [/^\S+\s+(?:PROC|SEGMENT)\b|^\s*AREA\s+\|/m, "the syntax of MASM or armasm, as MSVC writes it", objectFile],
  [/^\s*(?:(?:section|segment)\s+\.\w+|\[?bits\s+(?:32|64)|global\s+\w+\s*$)/im, "NASM's syntax", objectFile],
  [/^(?:define .*@|target triple =|; ModuleID)/m, "LLVM IR", "compare IR with --against, or give what llc makes of it"],
  [/^\s*\((?:module|func)\b/m, "WebAssembly's text format", "give what a compiler or an engine makes of it"],
  [
    /^function [%u]\S*\(.*\{\s*$(?![\s\S]*^; block\d)/m,
    "Cranelift's IR",
    "give what clif-util compile -D prints for it",
  ],
  [
    /^#include\s*<(?!asm|linux)|^(?:static |pub )?(?:void|int|long|fn|func) [\w*]+ ?\(.*\{/m,
    "source code",
    "give what its compiler makes of it; --cc compiles C",
  ],
  [/^\s*<(?:!doctype|html|\?xml)/im, "a web page", "save the assembly as plain text"],
  [/^\s*[[{]\s*(?:\{\s*)?"\w+"\s*:/, "JSON", knownForms],
  [/^(?:diff --git |@@ -\d)/m, "a patch", "give the code as it is after the patch"],
  [
    /^\d{7}(?: [\da-f]{2,6})+\s*$/m,
    "the output of od or hexdump",
    "give that of xxd or hexdump -C, or the bytes alone",
  ],
  [/\0|\ufffd.*\ufffd/, "binary data that is no object file", "for raw machine code, give what xxd -p prints for it"],
  [
    /^\S.*:\s+file format \S+(?![\s\S]*Disassembly of)/m,
    "a dump with no code",
    "give the object file, or add objdump's -d",
  ],
];

/** Refuses a text that has no directive of GNU's assembler and bears the marks of something else. */
export function refuseOtherForms(source: SourceText): void {
  if (hasDirectives(source.text)) return;
  for (const [pattern, form, help] of forms) {
    const match = pattern.exec(source.text);
    if (!match) continue;
    const [marks] = match;
    const span = spanAt(source, match.index + marks.length - marks.trimStart().length, marks.trim().length);
    throw new InputError(span, `this looks like ${form}, which is not read`, { help });
  }
}

/** What a statement looks like, if no instruction of any target is written so. */
export function formOfStatement(text: string): string | undefined {
  if (/^(?:0x[\da-f]+|\d)/i.test(text)) return "a line of a listing in a form that is not known";
  if (/^REX\.W |^[a-z]+[lq] (?:r[a-ds][xip]|r\d+),[r[]/.test(text)) return "V8's own notation without its encoding";
  if (/^[$>%] |^\(\w+\) /.test(text)) return "a command after a prompt";
  if (/^[A-Z]+\s.*\((?:R\d+|[A-D]X|[SD]I|S[BP]|FP)\)(?:,|$)/.test(text)) return "the syntax of Go's assembler";
  const isSentence = /^\S+ [a-z]{2,} [^,[\]]*$/i.test(text) && !/^(?:lock|rep\w*|\w+ (?:short|near))\b/i.test(text);
  return isSentence || /[:.?!]$|^[^a-z{.]|^[A-Z][a-z]+ [^,]*$|^\w+ = /.test(text.replace(/\]!$|, ?\.$/, ""))
    ? "a sentence or a heading"
    : undefined;
}
