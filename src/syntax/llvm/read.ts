/** Reads and verifies textual LLVM IR. Anything may be used before it is defined, so the file is indexed first. */

import { notModelled, type SourceText } from "../diagnostic.js";
import { programOf, type ReadOptions } from "../header.js";
import { type GlobalVariable, type IrFunction, type Module, voidType } from "../ir.js";
import { defaultLimits, type Limits } from "../limits.js";
import { checkFileSize } from "../past-limit.js";
import type { Program } from "../program.js";
import { readBody } from "./body.js";
import type { Context, GlobalSymbol } from "./context.js";
import { DebugTypes } from "./debug-types.js";
import { readFunctionHeader, readVariableHeader, readVariableRest } from "./entities.js";
import { isAnnotation } from "./instructions.js";
import { Metadata } from "./metadata.js";
import { readAliasee } from "./operands.js";
import { type Token, Tokens, Unmodelled, unescaped } from "./tokens.js";
import { TypeReader } from "./types.js";

const entityWords = new Set(["define", "declare", "attributes", "target", "source_filename", "module", "uselistorder"]);
const namedKinds = new Set(["local", "global", "metadata", "comdat"]);

function startsEntity(tokens: Tokens): boolean {
  const { kind, text } = tokens.current;
  if (kind === "word") return entityWords.has(text) && (text !== "target" || tokens.following().kind === "word");
  if (!namedKinds.has(kind)) return tokens.sees("^");
  const following = tokens.following();
  return following.kind === "mark" && following.text === "=";
}

/** The first token of each top-level entity, and then the end of the file. */
function findEntities(tokens: Tokens): Token[] {
  const starts: Token[] = [];
  let depth = 0;
  if (!tokens.has("end") && !startsEntity(tokens)) throw tokens.expected("a global, a function or a type");
  while (!tokens.has("end")) {
    if (tokens.sees("define")) depth = 0;
    if (depth <= 0 && startsEntity(tokens)) starts.push(tokens.current);
    depth += tokens.bracket();
    tokens.next();
  }
  return [...starts, tokens.current];
}

const constructorList = "llvm.global_ctors";

function constructorsIn(globals: readonly GlobalVariable[]): Pick<Module, "constructors"> {
  const list = globals.find(({ name }) => name === constructorList)?.initial;
  if (list?.kind !== "aggregate") return {};
  const entries = list.elements.flatMap((entry) => {
    const [priority, called] = entry.kind === "aggregate" ? entry.elements : [];
    return priority?.kind === "constant" && called?.kind === "global"
      ? { rank: Number(priority.bits), name: called.name }
      : [];
  });
  return { constructors: entries.sort((a, b) => a.rank - b.rank).map(({ name }) => name) };
}

class ModuleReader {
  private readonly context: Context;
  private readonly globals: GlobalVariable[] = [];
  private readonly functions = new Map<string, IrFunction>();
  private readonly target = new Map<string, string>();
  /** Initialisers and bodies, which wait until every symbol is known. */
  private readonly deferred: (() => void)[] = [];

  constructor(
    private readonly tokens: Tokens,
    text: string,
  ) {
    const metadata = new Metadata(tokens);
    const types = new TypeReader(tokens, new DebugTypes(metadata, text));
    this.context = { tokens, types, metadata, symbols: new Map(), attributeGroups: new Map() };
  }

  read(): Module {
    const { tokens } = this;
    const starts = findEntities(tokens);
    const entities = starts.slice(0, -1).map((first, index) => ({ first, end: starts[index + 1].start }));
    const isSymbol = ({ kind, text }: Token): boolean => kind === "global" || (kind === "word" && /^de/.test(text));
    for (const { first, end } of entities) if (!isSymbol(first)) tokens.visit(first, () => this.index(end));
    for (const { first, end } of entities) if (isSymbol(first)) tokens.visit(first, () => this.declare(end));
    for (const finish of this.deferred) finish();
    for (const [name, symbol] of this.context.symbols) this.complete(name, symbol);
    return {
      globals: this.globals.filter(({ name }) => name !== constructorList),
      ...constructorsIn(this.globals),
      functions: [...this.functions.values()],
      triple: this.target.get("triple"),
      dataLayout: this.target.get("datalayout"),
    };
  }

  private expectEnd(end: number): void {
    if (this.tokens.current.start < end) throw this.tokens.expected("a global, a function or a type");
  }

  private skipRest(end: number): void {
    const { tokens } = this;
    do tokens.skip();
    while (tokens.current.start < end && !tokens.current.startsLine);
    this.expectEnd(end);
  }

  private index(end: number): void {
    const { tokens, types, metadata, attributeGroups } = this.context;
    const first = tokens.next();
    if (first.kind === "local" || first.kind === "metadata") {
      const { definitions } = first.kind === "local" ? types : metadata;
      if (definitions.has(first.text) && first.kind === "local")
        throw tokens.error(first, `%${first.text} is defined twice`);
      tokens.expect("=");
      if (first.kind === "local") tokens.expect("type");
      definitions.set(first.text, tokens.current);
    } else if (first.kind === "word" && first.text === "attributes") {
      const group = tokens.take("hash", "the number of a group").text;
      tokens.expect("=");
      attributeGroups.set(group, tokens.following());
    } else if (first.kind === "word" && first.text === "target") {
      const key = tokens.next().text;
      tokens.expect("=");
      this.target.set(key, unescaped(tokens.current.text));
    } else if (first.kind === "word" && first.text === "module" && tokens.following().text.trim() !== "") {
      throw notModelled("module-level assembly", tokens.spanOf(first));
    }
    this.skipRest(end);
  }

  private defer(end: number, read: () => void): void {
    const start = this.tokens.current;
    this.deferred.push(() =>
      this.tokens.visit(start, () => {
        read();
        this.expectEnd(end);
      }),
    );
  }

  private declare(end: number): void {
    const { tokens, symbols } = this.context;
    const first = tokens.current;
    const name = tokens.visit(first, () => {
      while (!tokens.has("global") && tokens.current.start < end) tokens.next();
      return tokens.current;
    });
    if (name.start < end && symbols.has(name.text)) throw tokens.error(name, `@${name.text} is defined twice`);
    if (isAnnotation(name.text) || /^llvm\.(?:compiler\.)?used$/.test(name.text)) return;
    try {
      symbols.set(name.text, first === name ? this.declareVariable(end) : this.declareFunction(end));
    } catch (error) {
      if (!(error instanceof Unmodelled)) throw error;
      symbols.set(name.text, { kind: "unmodelled", what: error.what });
      if (first !== name && first.text === "define") this.defineUnmodelled(name, error);
    }
  }

  private declareVariable(end: number): GlobalSymbol {
    const header = readVariableHeader(this.context);
    if ("aliasee" in header) {
      this.skipRest(end);
      return { kind: "alias", aliasee: header.aliasee };
    }
    this.defer(end, () => this.globals.push(readVariableRest(this.context, header)));
    return { kind: "variable", space: header.variable.space ?? 0 };
  }

  private declareFunction(end: number): GlobalSymbol {
    const isDefinition = this.tokens.sees("define");
    const header = readFunctionHeader(this.context, end);
    this.functions.set(header.name, header);
    if (!isDefinition) this.expectEnd(end);
    else this.defer(end, () => this.functions.set(header.name, { ...header, blocks: readBody(this.context, header) }));
    return { kind: "function", header };
  }

  /** A function whose very signature is not modelled stays in the module, to be refused if it is run. */
  private defineUnmodelled(name: Token, { what, span }: Unmodelled): void {
    const instructions = [{ op: "unmodelled", what, span }, { op: "unreachable" }] as const;
    const blocks = [{ label: "0", instructions }];
    this.functions.set(name.text, { name: name.text, returns: voidType, parameters: [], blocks, span });
  }

  /** Adds the intrinsics that had no declaration, and a function for each alias of one, which may be a thread. */
  private complete(name: string, symbol: GlobalSymbol): void {
    if (symbol.kind === "function" && !this.functions.has(name)) this.functions.set(name, symbol.header);
    if (symbol.kind !== "alias") return;
    const aliasee = readAliasee(this.context, symbol.aliasee);
    const original = aliasee.kind === "global" ? this.functions.get(aliasee.name) : undefined;
    if (original) this.functions.set(name, { ...original, name });
  }
}

export function readModule(source: SourceText, limits: Limits = defaultLimits): Module {
  checkFileSize(source, limits);
  return new ModuleReader(new Tokens(source, limits), source.text).read();
}

export function readIr(source: SourceText, options: ReadOptions = {}): Program {
  return programOf(source, "ir", readModule(source, options.limits), options);
}
