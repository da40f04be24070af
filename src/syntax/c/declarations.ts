import { type Extension, type IrFunction, type Parameter, pointerType } from "../ir.js";
import { alignOf } from "../layout.js";
import { sameType, sameTypes, zeroOf } from "../typing.js";
import { Builder } from "./builder.js";
import { readAttributes, readDeclarator, readFunctionType, readSpecifiers, type Specifiers } from "./declarators.js";
import { readAssignment, readConstant } from "./expressions.js";
import { standardDeclaration } from "./headers.js";
import { constantOf, readInitialiser, storeInitialiser } from "./initialisers.js";
import { readStringBytes } from "./literals.js";
import { readBlock } from "./statements.js";
import { type Token, tokensAt } from "./tokens.js";
import {
  alignOfC,
  type CType,
  cInt,
  cVoid,
  type FunctionType,
  integer,
  irTypeOf,
  isComplete,
  isScalar,
} from "./types.js";
import type { Binding, FunctionState, Unit, Value } from "./unit.js";
import { convert, globalAddress, initialise, temporary } from "./values.js";

/** The standard names that nearly every file uses, and whose meaning depends on no file or platform. */
const everyUnit: ReadonlyMap<string, Binding> = new Map([
  ["atomic_int", { kind: "type", type: { ...cInt, atomic: true } }],
  ["atomic_uint", { kind: "type", type: { ...integer(32, false), atomic: true } }],
]);

/** A standard name is declared when it is first used. */
export function lookUp(unit: Unit, name: Token): Binding | undefined {
  const known = unit.find(name.text) ?? everyUnit.get(name.text);
  const text = known ? undefined : standardDeclaration(name.text);
  if (text === undefined) return known;
  const { cursor, scopes } = unit;
  unit.scopes = [scopes[0]];
  cursor.within(tokensAt(text, name, cursor.spanAt), () => readDeclaration(unit));
  unit.scopes = scopes;
  return unit.find(name.text);
}

function bind(unit: Unit, name: string, value: Value): void {
  unit.innermost.set(name, { kind: "value", value });
}

const extensionOf = (type: CType, widest = 16): Extension | undefined =>
  type.kind === "int" && type.bits <= widest ? (type.signed ? "signext" : "zeroext") : undefined;

/** A struct is passed by its address, and the callee copies it. */
function declareFunction(unit: Unit, name: Token, type: FunctionType, isStatic: boolean): IrFunction {
  const earlier = unit.functions.get(name.text);
  const parameters = type.parameters.map(
    (parameter, index): Parameter => ({
      name: `argument.a${index}`,
      type: parameter.type.kind === "record" ? pointerType : irTypeOf(parameter.type),
      // POWER and RISC-V extend an `int` too. Elsewhere the attribute changes nothing at that width.
      extension: extensionOf(parameter.type, 32),
    }),
  );
  const declared: IrFunction = {
    name: name.text,
    returns: irTypeOf(type.returns),
    returnExtension: extensionOf(type.returns),
    parameters: unit.litmus && isThread(name) ? [] : parameters,
    variadic: type.variadic || undefined,
    internal: isStatic || earlier?.internal,
    blocks: earlier?.blocks ?? [],
    span: unit.cursor.spanOf(name),
  };
  const signatureOf = (of: IrFunction): IrFunction["returns"][] => [
    of.returns,
    ...of.parameters.map((parameter) => parameter.type),
  ];
  if (unit.globals.has(name.text) || (earlier && !sameTypes(signatureOf(earlier), signatureOf(declared)))) {
    throw unit.cursor.error(`${name.text} is already declared with another type`, name);
  }
  unit.functions.set(name.text, declared);
  bind(unit, name.text, { type, operand: globalAddress(name.text), isPlace: true });
  return declared;
}

const isThread = (name: Token): boolean => /^P\d+$/.test(name.text);

function defineFunction(unit: Unit, name: Token, type: FunctionType, declared: IrFunction): void {
  const { cursor } = unit;
  if (declared.blocks.length > 0) throw cursor.error(`${name.text} is defined twice`, name);
  const builder = new Builder();
  const dialect = isThread(name) ? unit.litmus : undefined;
  const state: FunctionState = {
    name: name.text,
    returns: type.returns,
    labels: new Map(),
    exit: dialect && builder.newBlock("exit"),
  };
  unit.builder = builder;
  unit.function = state;
  unit.at(name);
  unit.scoped(() => {
    for (let index = 0; index < type.parameters.length; index++) {
      const parameter = type.parameters[index];
      if (parameter.name === undefined) continue;
      const value = dialect?.locationOf(parameter.name) ?? temporary(unit, parameter.type, parameter.name);
      bind(unit, parameter.name, value);
      if (dialect) continue;
      const operand = {
        kind: "local",
        name: declared.parameters[index].name,
        type: declared.parameters[index].type,
      } as const;
      initialise(unit, value, { type: parameter.type, operand, isPlace: parameter.type.kind === "record" });
    }
    dialect?.declareRegisters(name.text.slice(1));
    readBlock(unit, {});
    unit.at(cursor.peek(-1));
    if (state.exit && state.labels.has("return")) builder.jump(state.exit, state.exit);
    dialect?.reportRegisters(name.text.slice(1));
  });
  for (const [label, { use, isDefined }] of state.labels)
    if (!isDefined) throw cursor.error(`the label ${label} is not defined`, use);
  const { returns } = declared;
  const value = name.text === "main" ? zeroOf(returns) : ({ kind: "undef", type: returns } as const);
  unit.functions.set(name.text, {
    ...declared,
    blocks: builder.finish({ op: "ret", value: returns.kind === "void" ? undefined : value }),
  });
  unit.builder = new Builder();
  unit.function = undefined;
}

const isReadOnly = (type: CType): boolean =>
  (type.constant && !type.volatile) || (type.kind === "array" && isReadOnly(type.element));

function declareGlobal(unit: Unit, name: Token, declared: CType, { storage, align }: Specifiers): void {
  const { cursor, platform } = unit;
  const isExtern = storage.includes("extern");
  const isLocal = unit.scopes.length > 1 && !isExtern;
  const symbol = isLocal ? unit.freshGlobal(`${unit.function?.name}.${name.text}`) : name.text;
  const earlier = unit.globals.get(symbol);
  const operand = globalAddress(symbol);
  bind(unit, name.text, { type: declared, operand, isPlace: true });
  const initialiser = cursor.accept("=") ? unit.unevaluated(() => readInitialiser(unit, declared)) : undefined;
  const type = initialiser?.type ?? declared;
  bind(unit, name.text, { type, operand, isPlace: true });
  if (!isComplete(type) && (!isExtern || type.kind === "void"))
    throw cursor.error(`the size of ${name.text} is not known`, name);
  if (earlier && !isComplete(type)) return;
  const ir = irTypeOf(type);
  if (unit.functions.has(symbol) || (earlier && (earlier.initial || isScalar(type)) && !sameType(earlier.type, ir))) {
    throw cursor.error(`${name.text} is already declared with another type`, name);
  }
  if (initialiser && unit.initialised.has(symbol)) throw cursor.error(`${name.text} is defined twice`, name);
  if (initialiser) unit.initialised.add(symbol);
  const alignment = Math.max(align, alignOfC(type, platform.layout), earlier?.align ?? 1);
  unit.globals.set(symbol, {
    name: symbol,
    type: ir,
    initial: initialiser ? constantOf(unit, initialiser) : (earlier?.initial ?? (isExtern ? undefined : zeroOf(ir))),
    align: alignment > alignOf(ir, platform.layout) ? alignment : undefined,
    constant: isReadOnly(type) || undefined,
    threadLocal: storage.includes("_Thread_local") || storage.includes("__thread") || undefined,
    internal: storage.includes("static") || earlier?.internal,
    span: cursor.spanOf(name),
  });
}

/** In a litmus test a local belongs to its whole function, and its type cuts no value. */
function localOf(unit: Unit, name: Token, type: CType, align: number): Value {
  const scope = unit.litmus ? unit.scopes[1] : unit.innermost;
  const earlier = scope.get(name.text);
  if (earlier?.kind === "value" && unit.litmus) return earlier.value;
  if (earlier) throw unit.cursor.error(`${name.text} is defined twice`, name);
  if (!isComplete(type)) throw unit.cursor.error(`the size of ${name.text} is not known`, name);
  const value =
    unit.litmus?.localOf(name.text, type.kind === "int" && type.bits < 32 ? cInt : type, align) ??
    temporary(unit, type, name.text, align);
  scope.set(name.text, { kind: "value", value });
  return value;
}

function declareLocal(unit: Unit, name: Token, type: CType, align: number): void {
  const early = type.kind === "array" && type.count === undefined ? undefined : localOf(unit, name, type, align);
  const isInitialised = unit.cursor.accept("=");
  if (isInitialised && early && isScalar(early.type) && !unit.cursor.sees("{")) {
    const value = convert(unit, readAssignment(unit), early.type);
    unit.at(name);
    initialise(unit, early, value);
    return;
  }
  const initialiser = isInitialised ? readInitialiser(unit, early?.type ?? type) : undefined;
  const place = early ?? localOf(unit, name, initialiser?.type ?? type, align);
  unit.at(name);
  if (initialiser) storeInitialiser(unit, place, initialiser);
}

function readStaticAssertion(unit: Unit): void {
  const { cursor } = unit;
  const at = cursor.next();
  cursor.parenthesised(() => {
    if (readConstant(unit) === 0n) throw cursor.error("this static assertion fails", at);
    if (cursor.accept(",")) readStringBytes(unit);
  });
}

export function readDeclaration(unit: Unit): void {
  const { cursor } = unit;
  if (cursor.sees("_Static_assert")) readStaticAssertion(unit);
  if (cursor.accept(";")) return;
  const specifiers = readSpecifiers(unit);
  const { storage } = specifiers;
  const isFileScope = unit.scopes.length === 1;
  if (cursor.accept(";")) return;
  do {
    const { name, type } = readDeclarator(unit, specifiers.type);
    if (!name) throw cursor.expected("a name");
    const align = Math.max(specifiers.align, readAttributes(unit));
    if (storage.includes("typedef")) {
      if (align > alignOfC(type, unit.platform.layout))
        throw cursor.error("an alignment on a typedef is not modelled", name);
      unit.innermost.set(name.text, { kind: "type", type });
    } else if (type.kind === "function") {
      const declared = declareFunction(unit, name, type, storage.includes("static"));
      if (isFileScope && cursor.sees("{")) {
        defineFunction(unit, name, type, declared);
        return;
      }
    } else if (isFileScope || storage.includes("static") || storage.includes("extern"))
      declareGlobal(unit, name, type, { type: specifiers.type, storage, align });
    else declareLocal(unit, name, type, align);
  } while (cursor.accept(","));
  cursor.expect(";");
}

/** A thread of a litmus test needs no result type. */
export function readTranslationUnit(unit: Unit): void {
  const { cursor } = unit;
  while (!cursor.atEnd()) {
    if (unit.litmus && isThread(cursor.peek())) {
      const name = cursor.next();
      const type = readFunctionType(unit, cVoid);
      defineFunction(unit, name, type, declareFunction(unit, name, type, false));
    } else readDeclaration(unit);
  }
}
