/** What makes a module a concurrent program: its threads, and the comments that `.ll` and `.c` files share. */
import { namesIn } from "./condition.js";
import { InputError, notModelled, type SourceText } from "./diagnostic.js";
import type { Module } from "./ir.js";
import { defaultLimits, type Limits } from "./limits.js";
import { spanFinder } from "./line-index.js";
import { readProposition } from "./litmus/proposition.js";
import { Scanner } from "./litmus/scanner.js";
import { checkThreadCount } from "./past-limit.js";
import type { Claim, Defaults, Program } from "./program.js";
import { printScopes, readScopes } from "./scopes.js";
import { unknownName } from "./unknown-name.js";

export interface ReadOptions {
  /** The functions that are the threads, in place of `P0`, `P1` and so on. */
  readonly threads?: readonly string[];
  readonly limits?: Limits;
}

type Language = Program["language"];

interface Directive {
  readonly key: string;
  readonly value: string;
  readonly start: number;
}

/** A default has a line to itself, since `int f; // flags: ...` means something else. A claim may follow code. */
const directivePatterns: Readonly<Record<Language, RegExp>> = {
  ir: /(?:^[ \t\uFEFF]*;+[ \t]*(target|triple|flags|RUN)|;[ \t]*(scopes|forbidden|allowed)):[ \t]*(.*)/gm,
  c: /(?:^[ \t\uFEFF]*(?:\/\/+|\/?\*+)[ \t]*(target|triple|flags|RUN)|(?:\/\/|\/\*|^[ \t]*\*)[ \t]*(scopes|forbidden|allowed)):[ \t]*(.*)/gm,
};

function directivesOf(source: SourceText, language: Language): Directive[] {
  return [...source.text.matchAll(directivePatterns[language])].map((found) => ({
    key: found[1] ?? found[2],
    value: (language === "c" ? found[3].split("*/")[0] : found[3]).trimEnd(),
    start: found.index + found[0].length - found[3].length,
  }));
}

function defaultsOf(directives: readonly Directive[]): Defaults {
  const first = (key: string): string | undefined => directives.find((found) => found.key === key)?.value || undefined;
  const runLines: string[] = [];
  for (const { key, value } of directives) {
    if (key !== "RUN") continue;
    const continued = runLines.at(-1)?.endsWith("\\") ? runLines.pop() : undefined;
    runLines.push(continued === undefined ? value : `${continued.slice(0, -1).trimEnd()} ${value}`);
  }
  return {
    target: first("target"),
    triple: first("triple"),
    flags: first("flags"),
    runLines: runLines.length > 0 ? runLines : undefined,
  };
}

/** The defaults alone. A C file needs its target before it can be read. */
export const readDefaults = (source: SourceText, language: Language): Defaults =>
  defaultsOf(directivesOf(source, language));

export function threadsOf(module: Module, { threads: named, limits = defaultLimits }: ReadOptions): readonly string[] {
  const defined = new Map(module.functions.filter(({ blocks }) => blocks.length > 0).map((f) => [f.name, f]));
  const threads = [...(named ?? [])];
  for (const name of threads) if (!defined.has(name)) throw unknownName("function", name, [...defined.keys()]);
  if (threads.length === 0) {
    while (defined.has(`P${threads.length}`)) threads.push(`P${threads.length}`);
    if (threads.length === 0 && defined.has("main")) return ["main"];
    for (const { name, span } of defined.values()) {
      if (/^P[1-9]\d*$/.test(name) && Number(name.slice(1)) > threads.length) {
        throw new InputError(span, `there is a thread ${name}, but no P${threads.length}`);
      }
    }
  }
  checkThreadCount(threads.length, limits, defined.get(threads[limits.threads])?.span);
  return threads;
}

function readClaim(scanner: Scanner, kind: Claim["kind"], text: string, globals: ReadonlySet<string>): Claim {
  const span = scanner.spanAt(scanner.position, text.length);
  const proposition = readProposition(scanner);
  if (!scanner.atEnd()) throw scanner.expected("the end of the claim");
  for (const name of namesIn(proposition)) {
    const isKnown = [name, name.split("[")[0], name.split(/[[.]/)[0]].some((global) => globals.has(global));
    if (!isKnown) throw unknownName("global", name, [...globals], span);
  }
  return { kind, proposition, text, span };
}

export function programOf(source: SourceText, language: Language, module: Module, options: ReadOptions): Program {
  const threads = threadsOf(module, options);
  if (module.constructors?.length && threads.join() !== "main")
    throw notModelled(
      "a constructor of a global (@llvm.global_ctors) in a program with no main",
      spanFinder(source)(0),
    );
  const directives = directivesOf(source, language);
  const spanAt = spanFinder(source);
  const scan = ({ start, value }: Directive): Scanner =>
    new Scanner(source, options.limits ?? defaultLimits, start, start + value.length, spanAt);
  const globals = new Set(module.globals.map(({ name, sourceName }) => sourceName ?? name));
  const claims = directives.flatMap((found) =>
    found.key === "forbidden" || found.key === "allowed"
      ? [readClaim(scan(found), found.key, found.value, globals)]
      : [],
  );
  const [scopes, again] = directives.filter(({ key }) => key === "scopes");
  if (again) throw new InputError(spanAt(again.start, again.value.length), "the threads are already placed");
  const placement = scopes && readScopes(scan(scopes), threads);
  return { module, threads, language, source, placement, claims, defaults: defaultsOf(directives) };
}

/** The comments that `programOf` reads, each after the language's comment marker. */
export function printHeader({ defaults = {}, placement, claims = [] }: Program, marker: string): string {
  const entries = [
    ...(defaults.runLines ?? []).map((line) => ["RUN", line]),
    ["target", defaults.target],
    ["triple", defaults.triple],
    ["flags", defaults.flags],
    ["scopes", placement && printScopes(placement)],
    ...claims.map(({ kind, text }) => [kind, text]),
  ];
  return entries.map(([key, value]) => (value ? `${marker} ${key}: ${value}\n` : "")).join("");
}
