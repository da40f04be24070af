import type { HerdSyntax } from "../contract/herd-syntax.js";
import { numberedNames } from "../loader/sequence.js";

export const herd: HerdSyntax = {
  header: "AArch64",
  registers: numberedNames("X", 0, 30),
  normalise: (text) =>
    text
      .replace(/^b(?=(?:eq|ne|[cv][sc]|hs|lo|mi|pl|hi|ls|[gl][et]) )/, "b.")
      .replace(/(?<=^b\.|,)hs\b/, "cs")
      .replace(/(?<=^b\.|,)lo\b(?!\d)/, "cc")
      .replace(/(?<=,|, |(?:[la]s[lr]|xt[bhwx]) )(?=-?\d)/g, "#")
      .replace(/(?<=#)\d{19,}/, (digits) => BigInt.asIntN(64, BigInt(digits)).toString())
      .replace(/,#0\]/, "]"),
  at: (text, base) => text.replace(/\[.*\]$/, `[${base}]`),
  jump: (label) => `b ${label}`,
  copy: (to, from) => `mov ${to},${from}`,
  constant: (to, number) => `mov ${to},#${number}`,
  add: (to, number) => `add ${to},${to},#${number}`,
  forms: [
    [/^(?:dmb|dsb) \w+$|^isb$|^b(?:\.\w\w)? |^[ct]bn?z /],
    // herd7 cannot end a reservation, and needs not: a store-conditional may always fail.
    [/^clrex/, "nop"],
    [/^(?:ld(?:a?x|a|ap)?r[bh]?|ldrs[bhw]|st(?:l?x|l)?r[bh]?|ld(?:a?x)?p|st(?:l?x)?p) [wx]/],
    [/^(ld|st)(?:ur|(ap|l)ur)(s?[bhw]?) ([wx]\w+,\[\w+\])$/, "$1$2r$3 $4"],
    [/^(?:cas|swp|(?:ld|st)(?:add|clr|eor|set|[su]m(?:ax|in)))a?l?[bh]? [wx]/],
    [/^cmn ([wx])(\w+,.*)/, "adds $1zr,$1$2"],
    [/^sxtb ([wx])(\w+),w(\w+)$/, "sbfm $1$2,$1$3,#0,#7"],
    [/^sxth ([wx])(\w+),w(\w+)$/, "sbfm $1$2,$1$3,#0,#15"],
    [/^uxtb (w\w+,w\w+)$/, "and $1,#255"],
    [/^uxth (w\w+,w\w+)$/, "and $1,#65535"],
    [/^(?:(?:add|sub|and|bic|neg)s?|eo[rn]|or[rn]|mov|mvn|cmp|tst|[la]sr|lsl|mul|madd|msub|sxtw) [wx][^:]*$/],
    [/^(?:cs(?:el|et|etm|inc|inv|neg)|cinc) [wx]/],
  ],
};
