import type { HerdSyntax } from "../contract/herd-syntax.js";
import { numberedNames } from "../loader/sequence.js";

const legacy = ["ax", "bx", "cx", "dx", "si", "di"];
const isRegister = (name: string): boolean => /^(?:[re](?:[a-d]x|[sd]i)|r\d+)$/.test(name);

/** Both read AT&T syntax, in which the memory operand is the one that is no register and no immediate. */
const common = {
  namesLocations: true,
  largestImmediate: 0x7fff_ffffn,
  at: (text: string, base: string): string =>
    text.replace(
      /(?<=[ ,])(?:[^ ,%$(][^ ,(]*(?:\([^)]*\))?|\([^)]*\))(?=,|$)/,
      `(${isRegister(base) ? "%" : ""}${base})`,
    ),
  jump: (label: string): string => `jmp ${label}`,
};

export const herd64: HerdSyntax = {
  ...common,
  header: "X86_64",
  registers: [...legacy.map((name) => `r${name}`), ...numberedNames("r", 8, 15)],
  copy: (to, from) => `movq %${from},%${to}`,
  constant: (to, number) => `movq $${number},%${to}`,
  add: (to, number) => `addq $${number},%${to}`,
  forms: [
    [/^[mls]fence$|^j(?:mp|n?e) /],
    [/^lock cmpxchg([bwlq]) (%\w+),(.*)/, "lock cmpxchg$1 $3,$2"],
    [/^test([bwlq]) (%\w+),\2$/, "cmp$1 $$0,$2"],
    [/^(lock )?sub([bwlq]) \$(\d+),/, "$1add$2 $$-$3,"],
    [/^not([bwlq]) /, "xor$1 $$-1,"],
    [/^movzbl (\(\w+\)),%e([a-d])x$/, "movl $$0,%e$2x", "movb $1,%$2l"],
    [/^movzwl (\(\w+\)),%e(\w\w)$/, "movl $$0,%e$2", "movw $1,%$2"],
    [/^movzbl %(?!([a-d])l,%e\1x)(\w+l),%e([a-d])x$/, "movl $$0,%e$3x", "movb %$2,%$3l"],
    [/^movzbl %([a-d])l,%e\1x$/, "and $$255,%e$1x"],
    [/^movzwl %(\w\w),%e\1$/, "and $$65535,%e$1"],
    [/^andl (\$\d+|%\w+),(%\w+)$/, "and $1,$2"],
    [/^neg([bwlq]) (%\w+)$/, "xor$1 $$-1,$2", "inc$1 $2"],
    [/^leal (-?\d+)\(%r([a-d]x|[sd]i)\),(%\w+)$/, "movl %e$2,$3", "addl $$$1,$3"],
    [/^leaq (-?\d+)\((%r(?!ip)\w+)\),(%\w+)$/, "movq $2,$3", "addq $$$1,$3"],
    // A branch orders nothing on x86.
    [/^set(n?e) (%\w+)$/, "movb $$1,$2", "j$1 {skip}", "movb $$0,$2", "{skip}:"],
    [/^cmove([wlq]) (%.*)/, "jne {skip}", "mov$1 $2", "{skip}:"],
    [/^cmovne([wlq]) (%.*)/, "je {skip}", "mov$1 $2", "{skip}:"],
    [/^(?:lock )?xchg([bwlq]) (%\w+),(\(.*)/, "xchg$1 $3,$2"],
    [/^lock or([bwlq]) \$0,/, "lock add$1 $$0,"],
    [/^(?:lock )?(?:add|xor|inc|dec)[bwlq] |^(?:mov|or|cmp)[bwlq] (?!.*%xmm)/],
  ],
};

export const herd32: HerdSyntax = {
  ...common,
  header: "X86",
  registers: legacy.map((name) => `E${name.toUpperCase()}`),
  copy: (to, from) => `movl %${from},%${to}`,
  constant: (to, number) => `movl $${number},%${to}`,
  add: (to, number) => `addl $${number},%${to}`,
  finish: (text) => text.replace(/(?<![[\w])[a-z]+\b/g, (word) => word.toUpperCase()),
  // This dialect has Intel's order of operands.
  forms: [
    [/^[mls]fence$|^j(?:mp|n?e) /],
    [/^testl %(\w+),%\1$/, "cmp $1,$$0"],
    [/^(lock )?subl \$(\d+),\((\w+)\)$/, "$1add [$3],$$-$2"],
    [/^(lock )?(inc|dec)l \((\w+)\)$/, "$1$2 [$3]"],
    [/^(inc|dec)l %(\w+)$/, "$1 $2"],
    [/^lock orl \$0,\((\w+)\)$/, "lock add [$1],$$0"],
    [/^subl \$(\d+),%(\w+)$/, "add $2,$$-$1"],
    [/^(lock (?!or))?(mov|add|x?or|cmp|xchg)l %?(\$-?\d+|e\w\w),\((\w+)\)$/, "$1$2 [$4],$3"],
    [/^(mov|add|x?or|cmp)l %?(\$-?\d+|e\w\w),%(e\w\w)$/, "$1 $3,$2"],
    [/^(mov|add|x?or|cmp)l \((\w+)\),%(e\w\w)$/, "$1 $3,[$2]"],
  ],
};
