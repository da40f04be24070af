import type { HerdSyntax } from "../contract/herd-syntax.js";
import { numberedNames } from "../loader/sequence.js";

export const herd: HerdSyntax = {
  header: "RISCV",
  registers: numberedNames("x", 5, 31),
  keepsUpdatesWhole: true,
  normalise: (text) => text.replace(",(", ",0(").replace(/\bfp\b/g, "s0"),
  at: (text, base) => text.replace(/[^,]*$/, `0(${base})`),
  jump: (label) => `j ${label}`,
  copy: (to, from) => `mv ${to},${from}`,
  constant: (to, number) => `li ${to},${number}`,
  add: (to, number) => `addi ${to},${to},${number}`,
  forms: [
    [/^fence(?: iorw,iorw)?$/, "fence rw,rw"],
    [/^fence (?:i?o?)(r?w?),(?:i?o?)(r?w?)$/, "fence $1,$2"],
    [/^fence\.(?:tso|i)$|^j |^b(?:eq|ne|lt|ge) /],
    [/^(?:l[bhw]u?|ld|s[bhwd]|(?:lr|sc|amo(?:swap|add|and|x?or|max|min))\.[wd])(?:\.(?:aq|rl|aqrl))? [^%]*$/],
    [/^b(eq|ne|lt|ge)z (\w+),/, "b$1 $2,x0,"],
    [/^bgtz (\w+),/, "blt x0,$1,"],
    [/^blez (\w+),/, "bge x0,$1,"],
    [/^bgt (\w+),(\w+),/, "blt $2,$1,"],
    [/^ble (\w+),(\w+),/, "bge $2,$1,"],
    [/^not (.*)/, "xori $1,-1"],
    [/^neg(w?) (\w+),/, "sub$1 $2,x0,"],
    // herd7 compares only signed numbers. A word that is not zero is positive once it is zero-extended.
    [/^snez (\w+),(\w+)$/, "slli $1,$2,32", "srli $1,$1,32", "slt $1,x0,$1"],
    [/^seqz (\w+),(\w+)$/, "slli $1,$2,32", "srli $1,$1,32", "slti $1,$1,1"],
    [/^srliw (\w+),(\w+),([1-9]\d*)$/, "slli $1,$2,32", "srli $1,$1,32", "srli $1,$1,$3"],
    // The signed ones give the same wherever the two operands have one sign.
    [/^(slti?|b(?:lt|ge)|amom(?:ax|in))u\b/, "$1"],
    [/^bgtu (\w+),(\w+),/, "blt $2,$1,"],
    [/^bleu (\w+),(\w+),/, "bge $2,$1,"],
    [/^sgt (\w+),(\w+),(\w+)/, "slt $1,$3,$2"],
    [/^zext\.b (.*)/, "andi $1,255"],
    [/^(?:(?:add|sll)i?w?|srli|subw?|(?:and|x?or|slt)i?|mv|li|sext\.w) [^%]*$/],
  ],
};
