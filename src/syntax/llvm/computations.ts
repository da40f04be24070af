/** Operations with no effect, as instructions and as constant expressions. */
import { listWithOr } from "../diagnostic.js";
import {
  type BinaryOperator,
  type CastOperator,
  type Computation,
  type FloatPredicate,
  type IntPredicate,
  isVector,
  type Operand,
  type Type,
} from "../ir.js";
import { bitsOf, defaultLayout, memberOf } from "../layout.js";
import { booleanType } from "../typing.js";
import { type Context, checkKind, checkType } from "./context.js";
import { readOperand, readOperandLike, readTypedOperand } from "./operands.js";
import { printType } from "./print.js";
import type { Token, Tokens } from "./tokens.js";

const binaryOperators = "add sub mul udiv sdiv urem srem and or xor shl lshr ashr fadd fsub fmul fdiv".split(" ");
const predicates = {
  icmp: "eq ne ult ule ugt uge slt sle sgt sge".split(" "),
  fcmp: "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split(" "),
};
const flagWords = new Set(
  "nsw nuw nusw exact disjoint nneg samesign inbounds fast nnan ninf nsz arcp contract afn reassoc".split(" "),
);

const width = (type: Type): number => bitsOf(type, defaultLayout);
const isNumber = (type: Type): boolean => type.kind === "int" || type.kind === "float" || isVector(type);
const between =
  (source: Type["kind"], target: Type["kind"], growth?: number) =>
  (from: Type, to: Type): boolean =>
    from.kind === source && to.kind === target && (!growth || Math.sign(width(to) - width(from)) === growth);

const legalCasts: Readonly<Record<CastOperator, (from: Type, to: Type) => boolean>> = {
  trunc: between("int", "int", -1),
  zext: between("int", "int", 1),
  sext: between("int", "int", 1),
  fptrunc: between("float", "float", -1),
  fpext: between("float", "float", 1),
  fptoui: between("float", "int"),
  fptosi: between("float", "int"),
  uitofp: between("int", "float"),
  sitofp: between("int", "float"),
  ptrtoint: between("pointer", "int"),
  inttoptr: between("int", "pointer"),
  addrspacecast: (from, to) => from.kind === "pointer" && to.kind === "pointer" && from.space !== to.space,
  bitcast: (from, to) =>
    from.kind === "pointer" && to.kind === "pointer"
      ? from.space === to.space
      : isNumber(from) && isNumber(to) && width(from) === width(to),
};

export function readFlags(tokens: Tokens): string[] | undefined {
  const flags: string[] = [];
  while (tokens.has("word") && flagWords.has(tokens.current.text)) flags.push(tokens.next().text);
  return flags.length > 0 ? flags : undefined;
}

/** Whether a comma and another operand follow, and not metadata. */
export function acceptComma(tokens: Tokens): boolean {
  return tokens.sees(",") && tokens.following().kind !== "metadata" && tokens.accept(",");
}

/** A constant expression repeats the type of its second operand. */
function readPair(context: Context, isConstant: boolean): { left: Operand; right: Operand } {
  const left = readTypedOperand(context);
  context.tokens.expect(",");
  return { left, right: (isConstant ? readOperandLike : readOperand)(context, left.type) };
}

function memberAt({ tokens }: Context, at: Token, type: Type, index: number): Type {
  const member = memberOf(type, index);
  if (!member || (type.kind === "array" && index >= type.count)) {
    throw tokens.error(at, `${printType(type)} has no member ${index}`);
  }
  return member;
}

function readIndices(context: Context, aggregate: Type): { indices: number[]; member: Type } {
  const { tokens } = context;
  const indices: number[] = [];
  let member = aggregate;
  tokens.expect(",");
  do {
    const at = tokens.current;
    const index = tokens.takeCount("an index");
    member = memberAt(context, at, member, index);
    indices.push(index);
  } while (acceptComma(tokens));
  return { indices, member };
}

function readElementPointer(context: Context, opcode: Token): Computation {
  const { tokens } = context;
  const element = context.types.readMoved();
  tokens.expect(",");
  const base = readTypedOperand(context);
  checkKind(context, opcode, "getelementptr", base, ["pointer"]);
  const indices: Operand[] = [];
  let reached: Type | undefined;
  while (acceptComma(tokens)) {
    tokens.accept("inrange");
    const at = tokens.current;
    const index = readTypedOperand(context);
    checkKind(context, at, "an index", index, ["int"]);
    if (reached === undefined) reached = element;
    else if (reached.kind === "array") reached = reached.element;
    else if (index.kind === "constant") reached = memberAt(context, at, reached, Number(index.bits));
    else throw tokens.error(at, `an index into ${printType(reached)} must be a constant`);
    indices.push(index);
  }
  return { op: "getelementptr", element, base, indices };
}

type Reader = (context: Context, opcode: Token, isConstant: boolean, predicate: string) => Computation;

const readBinary: Reader = (context, opcode, isConstant) => {
  const pair = readPair(context, isConstant);
  checkKind(context, opcode, opcode.text, pair.left, [opcode.text[0] === "f" ? "float" : "int"]);
  return { op: "binary", operator: opcode.text as BinaryOperator, ...pair };
};

const readCast: Reader = (context, opcode) => {
  const operator = opcode.text as CastOperator;
  const readType = (): Type => (operator === "bitcast" ? context.types.readMoved() : context.types.read());
  const value = readOperand(context, readType());
  context.tokens.expect("to");
  const to = readType();
  if (!legalCasts[operator](value.type, to)) {
    throw context.tokens.error(opcode, `${operator} cannot turn ${printType(value.type)} into ${printType(to)}`);
  }
  return { op: "cast", operator, value, to };
};

const otherReaders: Readonly<Record<string, Reader>> = {
  getelementptr: readElementPointer,
  freeze: (context) => ({ op: "freeze", value: readTypedOperand(context) }),
  fneg: (context, opcode) => {
    const value = readTypedOperand(context);
    checkKind(context, opcode, "fneg", value, ["float"]);
    return { op: "fneg", value };
  },
  icmp: (context, opcode, isConstant, predicate) => {
    const pair = readPair(context, isConstant);
    checkKind(context, opcode, "icmp", pair.left, ["int", "pointer"]);
    return { op: "icmp", predicate: predicate as IntPredicate, ...pair };
  },
  fcmp: (context, opcode, isConstant, predicate) => {
    const pair = readPair(context, isConstant);
    checkKind(context, opcode, "fcmp", pair.left, ["float"]);
    return { op: "fcmp", predicate: predicate as FloatPredicate, ...pair };
  },
  select: (context) => {
    const condition = readOperandLike(context, booleanType);
    context.tokens.expect(",");
    const { left, right } = readPair(context, true);
    return { op: "select", condition, ifTrue: left, ifFalse: right };
  },
  extractvalue: (context) => {
    const aggregate = readTypedOperand(context);
    return { op: "extractvalue", aggregate, indices: readIndices(context, aggregate.type).indices };
  },
  insertvalue: (context, opcode) => {
    const aggregate = readTypedOperand(context);
    context.tokens.expect(",");
    const value = readTypedOperand(context);
    const { indices, member } = readIndices(context, aggregate.type);
    checkType(context, opcode, value.type, member);
    return { op: "insertvalue", aggregate, value, indices };
  },
};

const readers = new Map<string, Reader>([
  ...binaryOperators.map((name): [string, Reader] => [name, readBinary]),
  ...Object.keys(legalCasts).map((name): [string, Reader] => [name, readCast]),
  ...Object.entries(otherReaders),
]);

export const isComputation = (opcode: string): boolean => readers.has(opcode);

function readPredicate(tokens: Tokens, opcode: string): string {
  if (opcode !== "icmp" && opcode !== "fcmp") return "";
  if (!predicates[opcode].includes(tokens.current.text)) throw tokens.expected(listWithOr(predicates[opcode]));
  return tokens.next().text;
}

/** A constant expression has its operands in parentheses. */
export function readComputation(context: Context, opcode: Token, isConstant: boolean): Computation {
  const { tokens } = context;
  const read = readers.get(opcode.text);
  if (!read) throw tokens.error(opcode, `unknown instruction "${opcode.text}"`);
  const flags = readFlags(tokens);
  const predicate = readPredicate(tokens, opcode.text);
  if (isConstant && tokens.accept("inrange")) tokens.skip();
  if (isConstant) tokens.expect("(");
  const computation = read(context, opcode, isConstant, predicate);
  if (isConstant) tokens.expect(")");
  return flags ? { ...computation, flags } : computation;
}
