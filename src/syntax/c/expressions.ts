import { notModelled } from "../diagnostic.js";
import type { Operand } from "../ir.js";
import { checkNotKernel } from "../litmus/scope.js";
import { booleanType, intConstant } from "../typing.js";
import { builtins } from "./builtins/table.js";
import { lookUp } from "./declarations.js";
import { readTypeName, startsType } from "./declarators.js";
import { memoryOrders, needsClang } from "./headers.js";
import { readCompoundLiteral } from "./initialisers.js";
import { characterOf, numberOf, readString } from "./literals.js";
import { binary, update } from "./operators.js";
import { readBlock } from "./statements.js";
import type { Token } from "./tokens.js";
import {
  alignOfC,
  type CType,
  cInt,
  commonType,
  cVoid,
  findField,
  irTypeOf,
  isComplete,
  isSigned,
  pointerTo,
  promoted,
} from "./types.js";
import type { Unit, Value } from "./unit.js";
import {
  addressInteger,
  assign,
  convert,
  dereference,
  fromTruth,
  intValue,
  noValue,
  placeAt,
  rvalue,
  scalar,
  sizeIn,
  temporary,
  truthOf,
} from "./values.js";

/** From the loosest to the tightest. */
const precedence = new Map(
  ["||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"].flatMap((level, rank) =>
    level.split(" ").map((operator): [string, number] => [operator, rank]),
  ),
);
const measures = new Set(["sizeof", "_Alignof", "__alignof__"]);
const assignments = new Set("= += -= *= /= %= &= |= ^= <<= >>=".split(" "));

export function readExpression(unit: Unit): Value {
  let value = readAssignment(unit);
  while (unit.cursor.accept(",")) {
    rvalue(unit, value);
    value = readAssignment(unit);
  }
  return value;
}

export function readAssignment(unit: Unit): Value {
  const { cursor } = unit;
  const first = cursor.peek();
  if (unit.litmus && unit.function && first.kind === "word" && cursor.peek(1).text === "=" && !unit.find(first.text)) {
    unit.scopes[1].set(first.text, { kind: "value", value: unit.litmus.localOf(first.text, cInt) });
  }
  // Most arguments and initial values are one name or number.
  const after = cursor.peek(1).text;
  const isAlone =
    (after === "," || after === ")" || after === ";") &&
    (first.kind === "number" || (first.kind === "word" && !measures.has(first.text)));
  if (isAlone) return readPrimary(unit);
  const place = readConditional(unit);
  if (!assignments.has(cursor.peek().text)) return place;
  const operator = cursor.next();
  const value = rvalue(
    unit,
    cursor.nested(() => readAssignment(unit)),
  );
  unit.at(operator);
  return operator.text === "="
    ? assign(unit, place, value)
    : update(unit, operator.text.slice(0, -1), place, value).updated;
}

export function readConstant(unit: Unit): bigint {
  const first = unit.cursor.peek();
  const { type, operand } = unit.unevaluated(() => readConditional(unit));
  if (operand.kind !== "constant" || type.kind !== "int")
    throw unit.cursor.error("expected an integer constant", first);
  return isSigned(type) ? BigInt.asIntN(type.bits, operand.bits) : operand.bits;
}

function typeOfChoice(unit: Unit, a: CType, b: CType): CType {
  if (a.kind === "void" || b.kind === "void") return cVoid;
  if (a.kind === "pointer" && b.kind === "pointer") return a.to.kind === "void" ? b : a;
  if ((a.kind === "record") !== (b.kind === "record"))
    throw unit.cursor.error("the two arms of ?: have different types");
  return a.kind === "record" ? a : commonType(a, b);
}

function readConditional(unit: Unit): Value {
  const { cursor } = unit;
  const first = readBinary(unit, 0);
  if (!cursor.accept("?")) return first;
  const condition = truthOf(unit, first);
  const readArm = (index: number): Value => {
    if (index === 1) cursor.expect(":");
    return rvalue(
      unit,
      cursor.nested(() => (index === 0 ? readExpression : readConditional)(unit)),
    );
  };
  if (condition.kind === "constant") {
    const taken = condition.bits ? 0 : 1;
    const arms = [0, 1].map((index) => (index === taken ? readArm(index) : unit.unevaluated(() => readArm(index))));
    return convert(unit, arms[taken], typeOfChoice(unit, arms[0].type, arms[1].type));
  }
  const { builder } = unit;
  const [yes, no, join] = ["yes", "no", "join"].map((stem) => builder.newBlock(stem));
  builder.branch(condition, yes, no);
  const arms = [0, 1].map((index) => {
    if (index === 1) builder.start(no);
    return { value: readArm(index), block: builder.current };
  });
  // The type is known only now, so each arm is taken up again to convert its value.
  const type = typeOfChoice(unit, arms[0].value.type, arms[1].value.type);
  const incoming = arms.map(({ value, block }) => {
    builder.current = block;
    const { operand } = convert(unit, value, type);
    builder.emit({ op: "jump", target: join.label });
    return { value: operand, block: block.label };
  });
  builder.start(join);
  if (type.kind === "void") return noValue;
  return {
    type,
    operand: builder.emit({ op: "phi", type: incoming[0].value.type, incoming }),
    isPlace: type.kind === "record",
  };
}

function readLogical(unit: Unit, left: Value, isOr: boolean, readRight: () => Value): Value {
  const { builder } = unit;
  const first = truthOf(unit, left);
  if (first.kind === "constant") {
    if ((first.bits === 1n) !== isOr) return fromTruth(unit, truthOf(unit, readRight()));
    unit.unevaluated(readRight);
    return fromTruth(unit, first);
  }
  const decided = { value: intConstant(1, Number(isOr)), block: builder.current.label };
  const [right, join] = [builder.newBlock("right"), builder.newBlock("join")];
  builder.branch(first, isOr ? join : right, isOr ? right : join, right);
  const second = { value: truthOf(unit, readRight()), block: builder.current.label };
  builder.jump(join, join);
  return fromTruth(unit, builder.emit({ op: "phi", type: booleanType, incoming: [decided, second] }));
}

function readBinary(unit: Unit, loosest: number): Value {
  const { cursor } = unit;
  let left = readUnary(unit);
  for (
    let rank = precedence.get(cursor.peek().text) ?? -1;
    rank >= loosest;
    rank = precedence.get(cursor.peek().text) ?? -1
  ) {
    const { text } = cursor.next();
    const readRight = (): Value => cursor.nested(() => readBinary(unit, rank + 1));
    left =
      text === "||" || text === "&&"
        ? readLogical(unit, left, text === "||", readRight)
        : binary(unit, text, scalar(unit, left), readRight());
  }
  return left;
}

function negate(unit: Unit, given: Value): Value {
  const value = scalar(unit, given);
  if (value.type.kind !== "float") return binary(unit, "-", intValue(0), value);
  return { type: value.type, operand: unit.builder.compute({ op: "fneg", value: value.operand }) };
}

const prefixOperators = new Map<string, (unit: Unit, value: Value) => Value>(
  Object.entries({
    "+": (unit: Unit, value: Value) => convert(unit, value, promoted(value.type)),
    "-": negate,
    "~": (unit: Unit, value: Value) => binary(unit, "^", value, intValue(-1)),
    "!": (unit: Unit, value: Value) => binary(unit, "==", value, intValue(0)),
    "*": dereference,
    "++": (unit: Unit, value: Value) => update(unit, "+", value, intValue(1)).updated,
    "--": (unit: Unit, value: Value) => update(unit, "-", value, intValue(1)).updated,
    "&": (unit: Unit, { type, operand, isPlace }: Value): Value => {
      if (!isPlace) throw unit.cursor.error("this has no address");
      return { type: pointerTo(type), operand };
    },
  }),
);

const seesParenthesisedType = (unit: Unit): boolean => unit.cursor.sees("(") && startsType(unit, unit.cursor.peek(1));

function readMeasure(unit: Unit): Value {
  const { cursor } = unit;
  const keyword = cursor.next();
  const type = seesParenthesisedType(unit)
    ? cursor.parenthesised(() => readTypeName(unit))
    : unit.unevaluated(() => readUnary(unit)).type;
  if (!isComplete(type)) throw cursor.error("the size of this type is not known", keyword);
  return intValue(
    keyword.text === "sizeof" ? sizeIn(unit, type) : alignOfC(type, unit.platform.layout),
    addressInteger(unit, false),
  );
}

function readUnary(unit: Unit): Value {
  const { cursor } = unit;
  const { text } = cursor.peek();
  const prefix = prefixOperators.get(text);
  if (prefix) {
    cursor.next();
    return prefix(
      unit,
      cursor.nested(() => readUnary(unit)),
    );
  }
  if (measures.has(text)) return readMeasure(unit);
  if (!seesParenthesisedType(unit)) return readPostfix(unit, readPrimary(unit));
  const type = cursor.parenthesised(() => readTypeName(unit));
  if (cursor.sees("{")) return readPostfix(unit, readCompoundLiteral(unit, type));
  return convert(
    unit,
    cursor.nested(() => readUnary(unit)),
    type,
  );
}

function readField(unit: Unit, type: CType): { type: CType; offset: number } {
  const name = unit.cursor.take("word", "a member's name");
  const found = findField(type, name.text);
  if (!found) throw unit.cursor.error(`there is no member ${name.text}`, name);
  return found;
}

function readPostfix(unit: Unit, primary: Value): Value {
  const { cursor } = unit;
  for (let value = primary; ; ) {
    const { text } = cursor.peek();
    if (text === "(") value = readCall(unit, value);
    else if (cursor.accept("[")) {
      const base = scalar(unit, value);
      value = dereference(
        unit,
        binary(
          unit,
          "+",
          base,
          cursor.nested(() => readExpression(unit)),
        ),
      );
      cursor.expect("]");
    } else if (cursor.accept(".") || cursor.accept("->")) {
      const object = text === "." ? value : dereference(unit, value);
      const { type, offset } = readField(unit, object.type);
      value = placeAt(unit, object, offset, type);
    } else if (cursor.accept("++") || cursor.accept("--")) value = update(unit, text[0], value, intValue(1)).old;
    else return value;
  }
}

function readArguments(unit: Unit): Value[] {
  const { cursor } = unit;
  return cursor.parenthesised(() => {
    const values: Value[] = [];
    if (cursor.sees(")")) return values;
    do values.push(rvalue(unit, readAssignment(unit)));
    while (cursor.accept(","));
    return values;
  });
}

function readCall(unit: Unit, callee: Value): Value {
  const at = unit.cursor.peek(-1);
  const { type, operand } = callee.type.kind === "function" ? callee : dereference(unit, callee);
  if (type.kind !== "function") throw unit.cursor.error("this is not a function", at);
  const given = readArguments(unit);
  const { parameters, returns } = type;
  if (given.length < parameters.length || (given.length > parameters.length && !type.variadic)) {
    throw unit.cursor.error(`this function takes ${parameters.length} arguments, not ${given.length}`, at);
  }
  unit.at(at);
  const values = given.map((value, index): Operand => {
    const wanted =
      parameters[index]?.type ?? (value.type.kind === "float" ? { kind: "float", bits: 64 } : promoted(value.type));
    if (wanted.kind === "void") throw unit.cursor.error("an argument cannot be void", at);
    return convert(unit, value, wanted).operand;
  });
  const result = unit.builder.emit({ op: "call", type: irTypeOf(returns), callee: operand, arguments: values });
  if (returns.kind !== "record") return { type: returns, operand: result };
  const copy = temporary(unit, returns);
  unit.builder.emit({ op: "store", address: copy.operand, value: result });
  return copy;
}

function readOffsetOf(unit: Unit): Value {
  const { cursor } = unit;
  let type = readTypeName(unit);
  let total = 0;
  cursor.expect(",");
  do {
    const member = readField(unit, type);
    type = member.type;
    total += member.offset;
  } while (cursor.accept("."));
  return intValue(total, addressInteger(unit, false));
}

function readName(unit: Unit, name: Token): Value {
  const { cursor } = unit;
  const order = memoryOrders.get(name.text);
  if (order !== undefined && !unit.find(name.text)) return intValue(order);
  const isUndefinedCall = cursor.sees("(") && !unit.functions.get(name.text)?.blocks.length;
  const builtin = isUndefinedCall ? builtins.get(name.text) : undefined;
  if (builtin) {
    const values = readArguments(unit);
    unit.at(name);
    if (values.length !== builtin.arity)
      throw cursor.error(`${name.text} takes ${builtin.arity} arguments, not ${values.length}`, name);
    return builtin.lower(unit, values);
  }
  if (name.text === "__builtin_offsetof") return cursor.parenthesised(() => readOffsetOf(unit));
  const binding = lookUp(unit, name);
  if (binding?.kind === "value") return binding.value;
  if (binding) throw cursor.error(`expected a value, found the type ${name.text}`, name);
  if (unit.litmus) checkNotKernel(name.text, cursor.spanOf(name));
  if (name.text[0] === "_") throw notModelled(`the builtin ${name.text}`, cursor.spanOf(name), needsClang);
  throw cursor.error(`${name.text} is not declared`, name);
}

function readPrimary(unit: Unit): Value {
  const { cursor } = unit;
  const token = cursor.peek();
  if (token.kind === "string") return readString(unit);
  if (token.kind === "number") return numberOf(unit, cursor.next());
  if (token.kind === "character") return characterOf(unit, cursor.next());
  if (token.kind === "word") {
    unit.at(token);
    return readName(unit, cursor.next());
  }
  if (token.text !== "(") throw cursor.expected("an expression");
  return cursor.parenthesised(() => (cursor.sees("{") && unit.function ? readBlock(unit, {}) : readExpression(unit)));
}
