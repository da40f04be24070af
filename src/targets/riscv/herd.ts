import { numberedNames } from "../assembly/sequence.js";
import type { HerdSyntax } from "../herd-syntax.js";

export const herd: HerdSyntax = {
  header: "RISCV",
  registers: numberedNames("x", 5, 31),
  normalise: (text) => text.replace(",(", ",0(").replace(/\bfp\b/g, "s0"),
  at: (text, base) => text.replace(/[^,]*$/, `0(${base})`),
  jump: (label) => `j ${label}`,
  copy: (to, from) => `mv ${to},${from}`,
  constant: (to, number) => `li ${to},${number}`,
  add: (to, number) => `addi ${to},${to},${number}`,
  forms: [
    [/^fence(?: iorw,iorw)?$/, "fence rw,rw"],
    [/^fence (?:i?o?)(r?w?),(?:i?o?)(r?w?)$/, "fence $1,$2"],
    [/^fence\.(?:tso|i)$|^j |^b(?:eq|ne|ltu?|geu?) /],
    [/^(?:l[bhw]u?|ld|s[bhwd]|(?:lr|sc|amo(?:swap|add|and|x?or|m(?:ax|in)u?))\.[wd])(?:\.(?:aq|rl|aqrl))? [^%]*$/],
    [/^b(eq|ne|lt|ge)z (\w+),/, "b$1 $2,x0,"],
    [/^bgtz (\w+),/, "blt x0,$1,"],
    [/^blez (\w+),/, "bge x0,$1,"],
    [/^bgt(u?) (\w+),(\w+),/, "blt$1 $3,$2,"],
    [/^ble(u?) (\w+),(\w+),/, "bge$1 $3,$2,"],
    [/^not (.*)/, "xori $1,-1"],
    [/^neg(w?) (\w+),/, "sub$1 $2,x0,"],
    [/^seqz (.*)/, "sltiu $1,1"],
    [/^snez (\w+),/, "sltu $1,x0,"],
    [/^sgt(u?) (\w+),(\w+),(\w+)/, "slt$1 $2,$4,$3"],
    [/^zext\.b (.*)/, "andi $1,255"],
    [/^(?:(?:add|s[lr]l|sra)i?w?|subw?|(?:and|x?or)i?|slti?u?|mv|li|sext\.w) [^%]*$/],
  ],
};
