import { type Operand, type Operation, pointerType, type Type } from "../ir.js";
import { booleanType, sameType, sameTypes } from "../typing.js";
import { readAttributes } from "./attributes.js";
import { acceptComma, isComputation, readComputation, readFlags } from "./computations.js";
import { type Context, checkKind } from "./context.js";
import { memoryReaders } from "./memory-operations.js";
import { isValueWord, readMovedOperand, readOperand, readOperandLike, readTypedOperand } from "./operands.js";
import { printType } from "./print.js";
import { type Token, Unmodelled, unescaped } from "./tokens.js";
import { startsType } from "./types.js";

export const unmodelledTerminators = new Set([
  "resume",
  "indirectbr",
  "callbr",
  "catchswitch",
  "catchret",
  "cleanupret",
]);
const unmodelledOpcodes = new Set([
  ...unmodelledTerminators,
  ..."landingpad catchpad cleanuppad va_arg frem ptrtoaddr extractelement insertelement shufflevector".split(" "),
]);

export function readLabel({ tokens, body }: Context): string {
  tokens.expect("label");
  const token = tokens.take("local", "a block");
  body?.useBlock(token);
  return token.text;
}

function readBranch(context: Context): Operation {
  const { tokens } = context;
  if (tokens.sees("label")) return { op: "jump", target: readLabel(context) };
  const condition = readOperandLike(context, booleanType);
  tokens.expect(",");
  const ifTrue = readLabel(context);
  tokens.expect(",");
  return { op: "br", condition, ifTrue, ifFalse: readLabel(context) };
}

function readSwitch(context: Context, opcode: Token): Operation {
  const { tokens } = context;
  const value = readTypedOperand(context);
  checkKind(context, opcode, "switch", value, ["int"]);
  tokens.expect(",");
  const otherwise = readLabel(context);
  const cases = new Map<bigint, string>();
  tokens.expect("[");
  while (!tokens.accept("]")) {
    const at = tokens.current;
    const key = readOperandLike(context, value.type);
    if (key.kind !== "constant") throw tokens.error(at, "a case must be a number");
    if (cases.has(key.bits)) throw tokens.error(at, "this case comes twice");
    tokens.expect(",");
    cases.set(key.bits, readLabel(context));
  }
  return { op: "switch", value, otherwise, cases: [...cases].map(([bits, target]) => ({ bits, target })) };
}

function readPhi(context: Context): Operation {
  const { tokens } = context;
  readFlags(tokens);
  const type = context.types.readMoved();
  const incoming: { value: Operand; block: string }[] = [];
  do {
    tokens.expect("[");
    const value = readOperand(context, type);
    tokens.expect(",");
    incoming.push({ value, block: tokens.take("local", "a block").text });
    tokens.expect("]");
  } while (acceptComma(tokens));
  return { op: "phi", type, incoming };
}

/** An intrinsic and inline assembly compute with their operands. Any other callee may only move them. */
function readArguments(context: Context, isMoved = false): Operand[] {
  const { tokens } = context;
  tokens.expect("(");
  const values = tokens.list(")", () => {
    const type = isMoved ? context.types.readMoved() : context.types.read();
    readAttributes(context, isValueWord);
    return readOperand(context, type);
  });
  readAttributes(
    context,
    ({ kind, text, startsLine }) => startsLine || (kind === "word" && (text === "to" || isOpcode(text))),
  );
  if (tokens.sees("[")) tokens.skip();
  return values;
}

function readInlineAssembly(context: Context, type: Type): Operation {
  const { tokens } = context;
  while (tokens.has("word")) tokens.next();
  const template = unescaped(tokens.take("string", "the assembly text").text);
  tokens.expect(",");
  const constraints = unescaped(tokens.take("string", "the constraints").text);
  return { op: "asm", type, template, constraints, arguments: readArguments(context) };
}

/** Since LLVM 19 an intrinsic needs no declaration. */
function readUndeclaredIntrinsic(context: Context, type: Type): Operation {
  const { text: name } = context.tokens.next();
  const values = readArguments(context);
  const parameters = values.map((value, index) => ({ name: String(index), type: value.type }));
  context.symbols.set(name, { kind: "function", header: { name, returns: type, parameters, blocks: [] } });
  return { op: "call", type, callee: { kind: "global", type: pointerType, name }, arguments: values };
}

/** Calls that only annotate, and whose operands are metadata. */
export const isAnnotation = (name: string): boolean => /^llvm\.(?:dbg\.|experimental\.noalias\.scope\.decl)/.test(name);

/** Gives nothing for an annotation. */
function readCall(context: Context): Operation | undefined {
  const { tokens, symbols } = context;
  readAttributes(context, startsType);
  const first = tokens.current;
  const moved = context.types.acceptMoved();
  const type = moved ?? context.types.readResult();
  const isOrdinary = !tokens.sees("asm") && !(tokens.has("global") && tokens.current.text.startsWith("llvm."));
  if (moved && !isOrdinary) throw new Unmodelled(`computing with ${printType(moved)}`, tokens.since(first));
  if (tokens.accept("asm")) return readInlineAssembly(context, type);
  const at = tokens.current;
  if (at.kind === "global" && isAnnotation(at.text)) {
    while (!tokens.current.startsLine && !tokens.sees("}")) tokens.skip();
    return undefined;
  }
  if (at.kind === "global" && at.text.startsWith("llvm.") && !symbols.has(at.text))
    return readUndeclaredIntrinsic(context, type);
  const callee = readOperand(context, pointerType);
  const values = readArguments(context, isOrdinary);
  const symbol = callee.kind === "global" ? symbols.get(callee.name) : undefined;
  if (symbol?.kind === "function") {
    const { returns, parameters, variadic } = symbol.header;
    const given = values.slice(0, variadic ? parameters.length : undefined).map((value) => value.type);
    if (
      !sameType(returns, type) ||
      !sameTypes(
        given,
        parameters.map((parameter) => parameter.type),
      )
    ) {
      throw new Unmodelled(`a call of @${symbol.header.name} with other types than it declares`, tokens.spanOf(at));
    }
  }
  return { op: "call", type, callee, arguments: values };
}

function readTailCall(context: Context): Operation | undefined {
  context.tokens.expect("call");
  return readCall(context);
}

const readers = new Map<string, (context: Context, opcode: Token) => Operation | undefined>(
  Object.entries({
    ...memoryReaders,
    br: readBranch,
    switch: readSwitch,
    phi: readPhi,
    call: readCall,
    invoke: readCall,
    tail: readTailCall,
    musttail: readTailCall,
    notail: readTailCall,
    unreachable: (): Operation => ({ op: "unreachable" }),
    ret: (context: Context): Operation =>
      context.tokens.accept("void") ? { op: "ret" } : { op: "ret", value: readMovedOperand(context) },
  }),
);

const isOpcode = (word: string): boolean => readers.has(word) || isComputation(word) || unmodelledOpcodes.has(word);

/** Of an `invoke`, this reads the call and leaves the destinations. */
export function readOperation(context: Context): Operation | undefined {
  const { tokens } = context;
  const opcode = tokens.take("word", "an instruction");
  if (unmodelledOpcodes.has(opcode.text)) throw new Unmodelled(`the instruction ${opcode.text}`, tokens.spanOf(opcode));
  const read = readers.get(opcode.text);
  return read ? read(context, opcode) : readComputation(context, opcode, false);
}
