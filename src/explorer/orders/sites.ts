/** The places in a program's text where a memory order is written or implied, and how to write another there. */
import type { SourceText } from "../../syntax/diagnostic.js";
import { spanFinder } from "../../syntax/line-index.js";

export type Dialect = "c" | "c++" | "rust" | "ir";
/** `none` is a fence that is gone. */
export type Order = "none" | "relaxed" | "acquire" | "release" | "acq_rel" | "seq_cst";
type Kind = "load" | "store" | "update" | "fence";

/** The weakest first. */
export const ordersFor: Readonly<Record<Kind, readonly Order[]>> = {
  load: ["relaxed", "acquire", "seq_cst"],
  store: ["relaxed", "release", "seq_cst"],
  update: ["relaxed", "acquire", "release", "acq_rel", "seq_cst"],
  fence: ["none", "acquire", "release", "acq_rel", "seq_cst"],
};

interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

export interface Site {
  readonly source: SourceText;
  readonly line: number;
  readonly kind: Kind;
  readonly order: Order;
  /** Whether it is the order of a compare-exchange that fails. */
  readonly isFailure: boolean;
  /** The changes to the text, given the order of each site. The two sites of one call may give the same changes. */
  readonly edits: (orderOf: (site: Site) => Order) => Edit[];
}

const inC = /(?<=\bmemory_order_|\bmemory_order::|\b__ATOMIC_)(?:relaxed|consume|acquire|release|acq_rel|seq_cst)\b/gi;
const inRust = /\b(?:Relaxed|Acquire|Release|AcqRel|SeqCst)\b/g;
const inIr = /(?<![%@.\w])(?:monotonic|acquire|release|acq_rel|seq_cst)\b(?!:)/g;
const operations = "load|store|exchange|fetch_(?:add|sub|and|or|xor)|compare_exchange_(?:weak|strong)";
const impliedInC = new RegExp(`\\batomic_(?:${operations}|flag_test_and_set|flag_clear)(?=\\s*\\()`, "g");
const impliedInCxx = new RegExp(`(?<=\\.|->)(?:${operations}|test_and_set)(?=\\s*\\()`, "g");

function orderNamed(word: string): Order {
  const name = word.replace(/(?<=[a-z])(?=[A-Z])/, "_").toLowerCase();
  return name === "monotonic" ? "relaxed" : name === "consume" ? "acquire" : (name as Order);
}

export const nameIn = (dialect: Dialect, order: Order): string =>
  dialect === "ir" && order === "relaxed" ? "monotonic" : order;

function spelt(order: Order, like: string, dialect: Dialect, isQualified: boolean): string {
  const name = nameIn(dialect, order === "none" ? "relaxed" : order);
  if (dialect !== "rust") return like === like.toUpperCase() ? name.toUpperCase() : name;
  return (
    (isQualified ? "" : "core::sync::atomic::Ordering::") +
    name.replace(/(?:^|_)(.)/g, (_, first) => first.toUpperCase())
  );
}

/** The text with blanks for its comments, its strings and Rust's imports. */
function codeOf(text: string, dialect: Dialect): string {
  const notCode =
    dialect === "ir" ? /;.*|"[^"]*"/g : /\/\/.*|\/\*[\s\S]*?\*\/|"(?:[^"\\\n]|\\.)*"|^\s*(?:pub )?use [^;]*;/gm;
  return text.replace(notCode, (found) => found.replace(/./g, " "));
}

/** The offset of the bracket that matches, going one way from inside a pair. */
function bracketFrom(code: string, from: number, step: 1 | -1): number {
  const [opens, closes] = step === 1 ? "()" : ")(";
  let at = from;
  for (let depth = 0; at >= 0 && at < code.length && (depth > 0 || code[at] !== closes); at += step)
    depth += code[at] === opens ? 1 : code[at] === closes ? -1 : 0;
  return at;
}

/** An order that a macro or a variable holds may be any operation's, so it counts as an update's. */
function kindOf(callee: string, isFailure: boolean): Kind {
  if (/fence/.test(callee)) return "fence";
  if (isFailure || /(^|_)(load|wait|test)(_|$)(?!and)/.test(callee)) return "load";
  return /(^|_)(store|clear)(_|$)/.test(callee) ? "store" : "update";
}

/** The lines of a statement that has them to itself, if it has. */
function linesOf(code: string, from: number, to: number, dialect: Dialect): Edit | undefined {
  const [start, end] = [code.lastIndexOf("\n", from) + 1, code.indexOf("\n", to) + 1];
  const isAlone =
    dialect === "ir" ||
    (/^\s*[\w:]+\s*\([^()]*\);\s*$/.test(code.slice(start, end)) && /[;{}]\s*$/.test(code.slice(0, start)));
  return isAlone && end > 0 ? { start, end, text: "" } : undefined;
}

function writtenSites(source: SourceText, code: string, dialect: Dialect): Site[] {
  const spanAt = spanFinder(source);
  const calls = new Set<number>();
  return [...code.matchAll(dialect === "ir" ? inIr : dialect === "rust" ? inRust : inC)].flatMap(
    ({ 0: word, index: start }) => {
      const end = start + word.length;
      const call = dialect === "ir" ? code.lastIndexOf("\n", start) : bracketFrom(code, start, -1);
      const head =
        dialect === "ir"
          ? /\b(load|store|fence|cmpxchg|atomicrmw)\b/.exec(code.slice(call, start))
          : /(\w+)\s*$/.exec(code.slice(Math.max(0, call - 80), call));
      const callee = call < 0 ? "" : (head?.[1] ?? "");
      const isFailure = calls.size === calls.add(call).size && /cmpxchg|compare_exchange|fetch_update/.test(callee);
      if (
        /signal_fence|compiler_fence|^(if|switch|case)$/.test(callee) ||
        code.slice(call, start).includes('syncscope("singlethread')
      )
        return [];
      const kind = kindOf(callee, isFailure);
      const order = kind === "fence" && orderNamed(word) === "relaxed" ? "none" : orderNamed(word);
      const removal = (): Edit | undefined =>
        linesOf(code, start, end, dialect) ??
        (dialect === "rust" ? { start: call - callee.length, end: call, text: "drop" } : undefined);
      const site: Site = {
        source,
        line: spanAt(start).line,
        kind,
        order,
        isFailure,
        edits: (orderOf) => [
          (orderOf(site) === "none" && removal()) || {
            start,
            end,
            text: spelt(orderOf(site), word, dialect, code[start - 1] === ":"),
          },
        ],
      };
      return site;
    },
  );
}

/** The calls that are seq_cst because they name no order. */
function impliedSites(source: SourceText, code: string, pattern: RegExp, prefix: string): Site[] {
  const spanAt = spanFinder(source);
  return [...code.matchAll(pattern)].flatMap(({ 0: callee, index }) => {
    const open = code.indexOf("(", index);
    const close = bracketFrom(code, open + 1, 1);
    const given = code.slice(open + 1, close);
    if (/order/i.test(given)) return [];
    const edits: Site["edits"] = (orderOf) => [
      { start: index, end: open, text: callee + (pattern === impliedInC ? "_explicit" : "") },
      {
        start: close,
        end: close,
        text: (given.trim() ? ", " : "") + sites.map((site) => prefix + orderOf(site)).join(", "),
      },
    ];
    const sites = (callee.includes("compare") ? [false, true] : [false]).map(
      (isFailure): Site => ({
        source,
        line: spanAt(index).line,
        kind: kindOf(callee, isFailure),
        order: "seq_cst",
        isFailure,
        edits,
      }),
    );
    return sites;
  });
}

export function sitesOf(source: SourceText, dialect: Dialect): Site[] {
  const code = codeOf(source.text, dialect);
  const prefix = dialect === "c" ? "memory_order_" : "std::memory_order_";
  const implied = dialect === "c" ? [impliedInC] : dialect === "c++" ? [impliedInC, impliedInCxx] : [];
  const sites = [
    ...writtenSites(source, code, dialect),
    ...implied.flatMap((pattern) => impliedSites(source, code, pattern, prefix)),
  ];
  return sites.sort((a, b) => a.line - b.line);
}

/** The files in which some site has another order than it had, as they then are. */
export function rewritten(orders: ReadonlyMap<Site, Order>): SourceText[] {
  const orderOf = (site: Site): Order => orders.get(site) ?? site.order;
  const changed = [...orders.keys()].filter((site) => orderOf(site) !== site.order);
  return [...new Set(changed.map(({ source }) => source))].map((source) => {
    const edits = changed.filter((site) => site.source === source).flatMap((site) => site.edits(orderOf));
    const distinct = [...new Map(edits.map((edit) => [edit.start, edit])).values()].sort((a, b) => b.start - a.start);
    return {
      file: source.file,
      text: distinct.reduce((text, edit) => text.slice(0, edit.start) + edit.text + text.slice(edit.end), source.text),
    };
  });
}
