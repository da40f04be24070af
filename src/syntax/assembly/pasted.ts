/** Undoes what surrounds instructions in a report or a JIT's log. Lines keep their numbers. */
import type { SourceText } from "../diagnostic.js";

const blank = (text: string): string => text.replace(/[^\n]/g, "");

/**
 * Cranelift's tests put `;` before each line of the code that they expect. A branch there gives the offset of its
 * destination, which is known at each block, and by counting on AArch64.
 */
function fromCranelift(text: string): string {
  const start = Math.max(0, text.search(/^; (?:Disassembled:|block\d+:(?![\s\S]*^; Disassembled:))/m));
  const isCounted = /[ ,]#\d/.test(text);
  const branch = isCounted ? /^((?:b|b\.\w+|[ct]bn?z)\s(?:.*, )?)#(\w+)$/ : /^(j[a-z]+ )(0x\w+|\d)$/;
  const labelled = new Set<number>();
  let offset: number | undefined;
  const lines = text
    .slice(start)
    .split("\n")
    .map((line) => {
      const [, code = "", comment = ""] = /^\s*;\s*(?!Disassembled:)([^;]*?)\s*(;.*)?$/.exec(line.trimEnd()) ?? [];
      const given = /offset (0x\w+)/.exec(comment)?.[1];
      if (given) offset = Number(given);
      if (code === "" || code.endsWith(":") || offset === undefined) return code;
      const label = labelled.has(offset) ? "" : `.Loffset${offset}: `;
      labelled.add(offset);
      if (isCounted) offset += 4;
      const isAbsolute = isCounted || text.includes("%");
      return label + (isAbsolute ? code.replace(branch, (_, head, to) => `${head}.Loffset${Number(to)}`) : code);
    });
  return blank(text.slice(0, start)) + lines.join("\n");
}

export function withoutSurroundings(source: SourceText): SourceText {
  if (!/^\s*(?:;|```)|\s;; /m.test(source.text)) return source;
  const text = source.text.replace(/^\s*```.*/gm, blank);
  if (/^; block\d+:/m.test(text) || !/^[ \t]*[^;\s]/m.test(text)) return { ...source, text: fromCranelift(text) };
  if (!/^[ \t]*;|\s;; /m.test(text)) return { ...source, text };
  // Where a line starts with `;`, that is the sign of a comment, as it is for RyuJIT, whose own words go too.
  const plain = text
    .replace(/("(?:[^"\\\n]|\\.)*"|(?:#\s|\/\/).*)|(?<!\S);.*/g, "$1")
    .replace(/\b[gb]word ptr/g, "         ")
    .replace(/^[ \t]*align\s+\[.*/gm, "");
  return { ...source, text: plain };
}
