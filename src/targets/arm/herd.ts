import type { HerdSyntax } from "../contract/herd-syntax.js";
import { numberedNames } from "../loader/sequence.js";

const aliases: Readonly<Record<string, string>> = { sb: "r9", sl: "r10", fp: "r11", ip: "r12" };

export const herd: HerdSyntax = {
  header: "ARM",
  registers: [...numberedNames("R", 0, 12), "LR"],
  normalise: (text) =>
    text
      .replace(/^(\w+)\.[wn] /, "$1 ")
      .replace(/\b(?:sb|sl|fp|ip)\b/g, (name) => aliases[name])
      .replace(/^((?:add|sub|and|orr|eor)s?) (\w+),([^,]+)$/, "$1 $2,$2,$3")
      .replace(/,#0\]/, "]"),
  at: (text, base) => text.replace(/\[.*\]$/, `[${base}]`),
  jump: (label) => `b ${label}`,
  copy: (to, from) => `mov ${to},${from}`,
  constant: (to, number) => `mov ${to},#${number}`,
  add: (to, number) => `add ${to},${to},#${number}`,
  forms: [
    [/^d[ms]b(?: (?:sy|st|[ino]sh(?:st)?))?$|^b(?:eq|ne)? |^cbn?z /],
    [/^isb/, "isb"],
    [/^(?:(?:ld|st)r(?:eq|ne)?|ldrex|strex|lda(?:ex)?|stl(?:ex)?) [\w,]+\[\w+(?:,[a-z]\w+)?\]$/],
    [
      /^(?:add|sub)s? \w+,\w+,#?-?\w+$|^(?:ands?|orr) \w+,\w+,#\d+$|^eors? \w+,\w+,\w+$|^(?:cmp|mov(?:eq|ne)?) \w+,#?-?\w+$/,
    ],
    [/^movw(eq|ne)? (\w+,#\d+)$/, "mov$1 $2"],
    [/^movs (\w+),(#\d+)$/, "mov $1,$2", "cmp $1,#0"],
    [/^cmn (\w+),#(\d+)$/, "cmp $1,#-$2"],
  ],
};
