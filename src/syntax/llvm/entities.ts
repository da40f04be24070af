/** The headers of global variables, aliases and functions. */
import { notModelled } from "../diagnostic.js";
import type { GlobalVariable, IrFunction, Parameter } from "../ir.js";
import { conventionOf, extensionOf, isInternal, readAttributes } from "./attributes.js";
import type { Context } from "./context.js";
import { readAlignment } from "./memory-operations.js";
import { readOperand } from "./operands.js";
import { type Token, Unmodelled } from "./tokens.js";
import { readAddressSpace, startsType } from "./types.js";

const variableWords = new Set(
  `private internal available_externally linkonce weak common appending extern_weak linkonce_odr weak_odr external
  default hidden protected dllimport dllexport dso_local dso_preemptable thread_local unnamed_addr local_unnamed_addr
  externally_initialized`.split(/\s+/),
);

export interface VariableHeader {
  readonly variable: GlobalVariable;
  readonly isDefinition: boolean;
}

/** Reads up to the initialiser of a variable. Of an alias it gives the start of the aliasee. */
export function readVariableHeader(context: Context): VariableHeader | { aliasee: Token } {
  const { tokens } = context;
  const name = tokens.next();
  tokens.expect("=");
  const readWords = (): Set<string> => readAttributes(context, ({ text }) => !variableWords.has(text)).words;
  const words = readWords();
  const space = readAddressSpace(tokens) || undefined;
  readWords();
  if (tokens.sees("ifunc")) throw new Unmodelled("an ifunc", tokens.spanOf(tokens.current));
  if (tokens.accept("alias")) {
    context.types.readWritten();
    tokens.expect(",");
    return { aliasee: tokens.current };
  }
  const constant = tokens.accept("constant") || undefined;
  if (!constant) tokens.expect("global");
  const variable: GlobalVariable = {
    name: name.text,
    type: context.types.readMoved(),
    space,
    constant,
    threadLocal: words.has("thread_local") || undefined,
    internal: isInternal({ words }) || undefined,
    span: tokens.spanOf(name),
  };
  return { variable, isDefinition: !words.has("external") && !words.has("extern_weak") };
}

export function readVariableRest(context: Context, { variable, isDefinition }: VariableHeader): GlobalVariable {
  const { tokens, metadata } = context;
  const initial = isDefinition ? readOperand(context, variable.type) : undefined;
  let align: number | undefined;
  let pinnedAt: number | undefined;
  let described: Token | undefined;
  while (tokens.accept(",")) {
    if (tokens.sees("align")) align = readAlignment(tokens);
    else if (tokens.has("metadata")) {
      const { kind, node } = metadata.readAttachment();
      if (kind === "absolute_symbol") pinnedAt = metadata.pinnedAddress(node);
      if (kind === "dbg") described = metadata.field(node, "var");
    } else {
      tokens.take("word", "align, section or comdat");
      if (tokens.has("string") || tokens.sees("(")) tokens.skip();
    }
  }
  readAttributes(context, ({ kind }) => kind !== "hash" && kind !== "string");
  if (variable.name === "llvm.global_dtors" && initial?.kind === "aggregate") {
    throw notModelled(`code that runs outside the threads (@${variable.name})`, variable.span);
  }
  if (!described || metadata.isInLibrary(described)) return { ...variable, initial, align, pinnedAt };
  const shape = context.types.debug.shapeOf(metadata.field(described, "type"));
  const sourceName = /^_[ZR]/.test(variable.name) ? metadata.field(described, "name")?.text : undefined;
  return { ...variable, initial, align, pinnedAt, shape, sourceName };
}

function readParameters(context: Context): { parameters: Parameter[]; variadic?: boolean } {
  const { tokens } = context;
  const parameters: Parameter[] = [];
  let variadic: boolean | undefined;
  let nextNumber = 0;
  tokens.expect("(");
  tokens.list(")", () => {
    if (variadic) throw tokens.expected('")"');
    if (tokens.accept("...")) {
      variadic = true;
      return;
    }
    const type = context.types.readMoved();
    const attributes = readAttributes(context, () => false);
    const name = tokens.has("local") ? tokens.next().text : String(nextNumber);
    if (/^\d+$/.test(name)) nextNumber = Number(name) + 1;
    parameters.push({
      name,
      type,
      extension: extensionOf(attributes),
      byval: attributes.byval,
      isInRegister: attributes.words.has("inreg") || undefined,
      align: attributes.align,
    });
  });
  return { parameters, variadic };
}

const constantClauses = new Set(["personality", "prefix", "prologue"]);

/** Reads up to the body, or up to `end` if there is none. */
export function readFunctionHeader(context: Context, end: number): IrFunction {
  const { tokens, metadata } = context;
  tokens.next();
  while (tokens.has("metadata")) metadata.readAttachment();
  const leading = readAttributes(context, startsType);
  const returns = context.types.acceptMoved() ?? context.types.readResult();
  const name = tokens.take("global", "the function's name");
  const { parameters, variadic } = readParameters(context);
  const { strings } = readAttributes(context, ({ start, text }) => start >= end || constantClauses.has(text));
  while (constantClauses.has(tokens.current.text)) {
    tokens.next();
    context.types.readWritten();
    while (tokens.has("word") && tokens.following().text === "(") tokens.next();
    tokens.skip();
  }
  while (tokens.has("metadata") && tokens.current.start < end) metadata.readAttachment();
  return {
    name: name.text,
    returns,
    returnExtension: extensionOf(leading),
    parameters,
    variadic,
    internal: isInternal(leading) || undefined,
    blocks: [],
    convention: conventionOf(leading),
    attributes: strings.size > 0 ? strings : undefined,
    span: tokens.spanOf(name),
  };
}
