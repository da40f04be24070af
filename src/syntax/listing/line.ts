/** One line of a listing. Tools differ in what they put round it, but all print an address, then bytes, then text. */
import { addressOf, type ByteOrder, lengthOf } from "./dump.js";

export interface Located {
  readonly address?: number;
  /** The function that starts here. */
  readonly name?: string;
  readonly tool?: "go" | "v8";
  readonly rest: string;
}

const prefixes: readonly (readonly [RegExp, Located["tool"]?])[] = [
  [/^\S*:-?\d+\s+0x([\da-f]+)\s+/, "go"],
  // The address is followed by its distance from the start of the code.
  [/^(?:0x|(?=[\da-f]{16} ))([\da-f]+)\s+[\da-f]+ {2}(?=(?:[\da-f]{2})+\s|constant|jump table|slots)/i, "v8"],
  // gdb, lldb, HotSpot, Capstone and QEMU.
  [/^(?:(?:=>|->|\*)\s*)?(?:\S+\[)?0x([\da-f]+)\]?(?:\s*<(.*?)>)?:\s*/i],
  [/^0x([\da-f]{3,})\s+(?=[a-z]|[\da-f]{2}(?:[\da-f]{2})*\s+[a-z]|(?:[\da-f]{2} )+\s*[a-z])/i],
  // objdump, dumpbin and xxd.
  [/^([\da-f]{1,16}):\s+/i],
  // RyuJIT's numbered instructions, WinDbg, and `hexdump -C`.
  [/^IN[\da-f]{4}: ([\da-f]{6})\s+/i],
  [/^([\da-f]{8}`[\da-f]{8})\s+/i],
  [/^([\da-f]{8}) {2}(?=.*\|.*\|$)/i],
];

export function located(line: string): Located {
  for (const [pattern, tool] of prefixes) {
    const [whole, digits, name] = pattern.exec(line) ?? [];
    if (whole === undefined) continue;
    const starts = /^([^+]+)(?:\+0)?$/.exec(name ?? "")?.[1];
    return { address: addressOf(digits.replace("`", "")), name: starts, tool, rest: line.slice(whole.length) };
  }
  return { rest: line };
}

export interface Encoded {
  readonly bytes: string;
  readonly order: ByteOrder;
  readonly text: string;
}

const group = /^(?:0x)?(?:[\da-f]{2})+$/i;

/** Bytes and nothing else, between any of the marks that a hex dump, an array or a string has. */
function bareBytes(rest: string): Encoded | undefined {
  const written = rest
    .replace(/\s*(?:#|;|\/\/).*|\s+\|.{1,16}\|$/, "")
    .replace(/^\w[\w *]*(?:\[\w*\])? = |\bb(?=["'])|[[\]{}"']/g, " ");
  const words = written
    .replaceAll("\\x", " ")
    .split(/[\s,|]+/)
    .filter(Boolean)
    .map((word) => word.replace(/^0x(?=[\da-f]$)/i, "0x0"));
  // An instruction can be spelt with these digits too, as `fadd d2, d0, d1` and `decb 0x0` are.
  const hasOperands = written.includes(",") && /\w\s+\w/.test(written);
  const hasMnemonic = words.some(
    (word, i) => /^[a-f]{4}$/i.test(word) && (words[i + 1]?.startsWith("0x") || words[0].length !== 4),
  );
  if (words.length === 0 || !words.every((word) => group.test(word)) || hasOperands || hasMnemonic) return undefined;
  const groups = words.map((word) => word.replace(/^0x/i, ""));
  const widest = groups.reduce((most, { length }) => Math.max(most, length), 0);
  const isNumbers = /^0x/i.test(words[0]);
  const isInOrder = widest === 2 || (!isNumbers && (widest > 8 || widest === 6 || written.includes("|")));
  return { bytes: groups.join(" "), order: isInOrder ? "memory" : isNumbers ? "units" : "unknown", text: "" };
}

const inColumn = /^((?:0x)?(?:[\da-f]{2})+(?: (?:0x)?(?:[\da-f]{2})+)*)(?: ?\t| {2})\s*(\S.*)$/i;
/** A long encoding fills its column. */
const beforeText = /^((?:[\da-f]{2})+(?: [\da-f]{2})*) (?![\da-f]{2}\b)([a-z].*)$/i;

/** The encoding that starts a line, if it looks like one. A mnemonic such as `fadd` does too. */
export function encoded({ rest, tool }: Located): Encoded | undefined {
  const bare = tool ? undefined : bareBytes(rest);
  if (bare) return bare;
  const [, written, text] = inColumn.exec(rest) ?? beforeText.exec(rest) ?? [];
  if (written === undefined) return undefined;
  const bytes = written.replace(/0x/gi, "");
  const length = lengthOf({ bytes });
  // xxd prints a character for each byte.
  if (text.length === length && /^\w{4} /.test(`${bytes} `) && /[^\w ]|^.{5}/.test(text) && !/^[a-z]\w+\s/.test(text))
    return { bytes, order: "memory", text: "" };
  return { bytes, order: tool === "go" && length % 4 !== 0 ? "memory" : "units", text };
}
