import type { HerdSyntax } from "../contract/herd-syntax.js";
import { numberedNames } from "../loader/sequence.js";

/** Assembly writes a register as a bare number. This tells how many of an instruction's first operands are registers. */
function registerCount(mnemonic: string): number {
  if (/^(?:b|.*sync)/.test(mnemonic)) return 0;
  if (/^(?:lis?|cmp\w*i|l[bhw][za]|ld|st[bhwd])$/.test(mnemonic)) return 1;
  return /(?:is?|rlwinm|rldic\w*)\.?$/.test(mnemonic) ? 2 : 3;
}

/** herd7 branches on field 0 alone, so every comparison goes there. */
function normalise(text: string): string {
  const [written, rest = ""] = text.replace(/%?\bc?r(?=\d)/g, "").split(" ");
  const mnemonic = written.replace(/[+-]$|^p(?=l[bhwd]|st[bhwd])/g, "");
  const operands = rest.split(",");
  if (operands.length === (mnemonic.startsWith("cmp") ? 3 : /^b/.test(mnemonic) ? 2 : 0)) operands.shift();
  const named = operands.map((operand, i) =>
    i < registerCount(mnemonic) ? `r${operand}` : operand.replace(/\((?=\d+\)$)/, "(r"),
  );
  // A conditional return gets a label like any other branch.
  return /^b\w\wlr$/.test(mnemonic) ? `${mnemonic.slice(0, 3)} 0` : `${mnemonic} ${named.join()}`.trim();
}

export const herd: HerdSyntax = {
  header: "PPC",
  registers: [...numberedNames("r", 3, 31), "r0"],
  normalise,
  at: (text, base) =>
    /^\w+(?:arx|cx\.) /.test(text)
      ? text.replace(/,.*/, `,r0,${base}`)
      : text.replace(/^(\w+?)x? (\w+),.*/, `$1 $2,0(${base})`),
  jump: (label) => `b ${label}`,
  copy: (to, from) => `mr ${to},${from}`,
  constant: (to, number) => `li ${to},${number}`,
  add: (to, number) => `addi ${to},${to},${number}`,
  forms: [
    [/^(?:(?:[lh]w|i)?sync|eieio)$|^b(?:eq|ne|[lg][te])? /],
    [/^(?:l[bhw]z|lwa|ld|st[bhwd])x? [^@]*$|^(?:lwarx|stwcx\.) r\d+,r\d+,r\d+$/],
    [/^cmpl?[wd](i?) /, "cmpw$1 "],
    [/^clrlwi (\w+,\w+),(\d+)$/, "rlwinm $1,0,$2,31"],
    [/^not (\w+),(\w+)$/, "mulli $1,$2,-1", "addi $1,$1,-1"],
    [/^nand (\w+),(.*)/, "and $1,$2", "mulli $1,$1,-1", "addi $1,$1,-1"],
    [/^neg (.*)/, "mulli $1,-1"],
    [/^(?:(?:add|subf?|and|x?or|mullw)\.?|addis?|andi\.|x?ori|mulli|li|mr|extsw|clrldi|rlwinm|rlwimi) [^@]*$/],
  ],
};
