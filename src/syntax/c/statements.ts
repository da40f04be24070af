import { notModelled } from "../diagnostic.js";
import { voidType } from "../ir.js";
import { zeroOf } from "../typing.js";
import type { OpenBlock } from "./builder.js";
import { readDeclaration } from "./declarations.js";
import { startsType } from "./declarators.js";
import { readConstant, readExpression } from "./expressions.js";
import { needsClang } from "./headers.js";
import { readStringBytes } from "./literals.js";
import type { Token } from "./tokens.js";
import { cVoid, irTypeOf, promoted } from "./types.js";
import type { Unit, Value } from "./unit.js";
import { convert, noValue, rvalue, scalar, truthOf } from "./values.js";

/** Where the jumps inside a statement go. */
interface Targets {
  readonly break?: OpenBlock;
  readonly continue?: OpenBlock;
  readonly switch?: { readonly bits: number; readonly cases: Map<bigint | "default", string> };
}

const readCondition = (unit: Unit): ReturnType<typeof truthOf> =>
  unit.cursor.parenthesised(() => truthOf(unit, readExpression(unit)));

function readIf(unit: Unit, targets: Targets): void {
  const { builder, cursor } = unit;
  const join = builder.newBlock("join");
  // A chain of `else if` is a loop here, so that its length is no depth.
  do {
    const [then, otherwise] = [builder.newBlock("then"), builder.newBlock("else")];
    builder.branch(readCondition(unit), then, otherwise);
    readStatement(unit, targets);
    if (!cursor.accept("else")) builder.jump(otherwise, otherwise);
    else {
      builder.jump(join, otherwise);
      if (cursor.accept("if")) continue;
      readStatement(unit, targets);
    }
    break;
  } while (!cursor.atEnd());
  builder.jump(join, join);
}

function readWhile(unit: Unit, targets: Targets): void {
  const { builder } = unit;
  const [test, body, done] = ["while", "body", "done"].map((stem) => builder.newBlock(stem));
  builder.jump(test, test);
  builder.branch(readCondition(unit), body, done);
  readStatement(unit, { ...targets, break: done, continue: test });
  builder.jump(test, done);
}

function readDo(unit: Unit, targets: Targets): void {
  const { builder, cursor } = unit;
  const [body, test, done] = ["do", "while", "done"].map((stem) => builder.newBlock(stem));
  builder.jump(body, body);
  readStatement(unit, { ...targets, break: done, continue: test });
  builder.jump(test, test);
  cursor.expect("while");
  builder.branch(readCondition(unit), body, done, done);
  cursor.expect(";");
}

function readFor(unit: Unit, targets: Targets): void {
  const { builder, cursor } = unit;
  const [test, body, step, done] = ["for", "body", "step", "done"].map((stem) => builder.newBlock(stem));
  cursor.expect("(");
  readSimpleStatement(unit);
  builder.jump(test, test);
  if (cursor.sees(";")) builder.jump(body, body);
  else builder.branch(truthOf(unit, readExpression(unit)), body, done);
  cursor.expect(";");
  // The step is written before the body, and is placed after it.
  builder.current = step;
  if (!cursor.sees(")")) rvalue(unit, readExpression(unit));
  cursor.expect(")");
  builder.emit({ op: "jump", target: test.label });
  builder.current = body;
  readStatement(unit, { ...targets, break: done, continue: step });
  builder.jump(step, step);
  builder.start(done);
}

function readSwitch(unit: Unit, targets: Targets): void {
  const { builder, cursor } = unit;
  const given = cursor.parenthesised(() => scalar(unit, readExpression(unit)));
  const { type, operand: value } = convert(unit, given, promoted(given.type));
  if (type.kind !== "int") throw cursor.error("switch needs an integer");
  const head = builder.current;
  const done = builder.newBlock("done");
  const labels = new Map<bigint | "default", string>();
  builder.start(builder.newBlock("dead"));
  readStatement(unit, { ...targets, break: done, switch: { bits: type.bits, cases: labels } });
  builder.jump(done, done);
  const cases = [...labels].flatMap(([bits, target]) => (bits === "default" ? [] : [{ bits, target }]));
  head.instructions.push({
    op: "switch",
    value,
    otherwise: labels.get("default") ?? done.label,
    cases,
    span: builder.span,
  });
}

function labelOf(unit: Unit, name: Token): { block: OpenBlock; isDefined: boolean } {
  const labels = unit.function?.labels;
  const label = labels?.get(name.text) ?? { block: unit.builder.newBlock(name.text), use: name, isDefined: false };
  labels?.set(name.text, label);
  return label;
}

function readLabels(unit: Unit, targets: Targets): void {
  const { builder, cursor } = unit;
  while (cursor.sees("case") || (cursor.peek().kind === "word" && cursor.peek(1).text === ":")) {
    const name = cursor.next();
    let block: OpenBlock;
    if (name.text === "case" || name.text === "default") {
      if (!targets.switch) throw cursor.error(`${name.text} is outside a switch`, name);
      const key = name.text === "case" ? BigInt.asUintN(targets.switch.bits, readConstant(unit)) : "default";
      if (targets.switch.cases.has(key)) throw cursor.error("this case comes twice", name);
      block = builder.newBlock("case");
      targets.switch.cases.set(key, block.label);
    } else {
      const label = labelOf(unit, name);
      if (label.isDefined) throw cursor.error(`the label ${name.text} is defined twice`, name);
      label.isDefined = true;
      block = label.block;
    }
    cursor.expect(":");
    builder.jump(block, block);
  }
}

function readReturn(unit: Unit): void {
  const { builder, cursor } = unit;
  const keyword = cursor.peek(-1);
  const returns = unit.function?.returns ?? cVoid;
  let value = cursor.sees(";") ? undefined : convert(unit, readExpression(unit), returns).operand;
  if (value && returns.kind === "record") value = builder.emit({ op: "load", type: irTypeOf(returns), address: value });
  cursor.expect(";");
  const exit = unit.function?.exit;
  if (exit) {
    unit.function?.labels.set(keyword.text, { block: exit, use: keyword, isDefined: true });
    builder.jump(exit);
  } else builder.end({ op: "ret", value: returns.kind === "void" ? undefined : (value ?? zeroOf(irTypeOf(returns))) });
}

function readJump(unit: Unit, targets: Targets): void {
  const { cursor } = unit;
  const { text } = cursor.peek(-1);
  const target =
    text === "goto"
      ? labelOf(unit, cursor.take("word", "a label")).block
      : text === "break"
        ? targets.break
        : targets.continue;
  if (!target) throw cursor.error(`${text} is outside a loop`);
  unit.builder.jump(target);
  cursor.expect(";");
}

/** Only assembly without operands, such as a pause or a compiler barrier. The machine judges the text. */
function readAssembly(unit: Unit): void {
  const { cursor } = unit;
  const readText = (): string => new TextDecoder().decode(Uint8Array.from(readStringBytes(unit)));
  while (cursor.peek().kind === "word") cursor.next();
  cursor.parenthesised(() => {
    const template = readText().replaceAll("$", "$$$$").replaceAll("%%", "%");
    const clobbers: string[] = [];
    for (let colons = 0; !cursor.sees(")"); ) {
      if (cursor.accept(":")) colons++;
      else if (colons < 3) throw notModelled("inline assembly with operands", cursor.spanOf(), needsClang);
      else if (!cursor.accept(",")) clobbers.push(`~{${readText()}}`);
    }
    unit.builder.emit({ op: "asm", type: voidType, template, constraints: clobbers.join(","), arguments: [] });
  });
  cursor.expect(";");
}

const keywordReaders = new Map<string, (unit: Unit, targets: Targets) => void>(
  Object.entries({
    if: readIf,
    while: readWhile,
    do: readDo,
    for: (unit: Unit, targets: Targets) => unit.scoped(() => readFor(unit, targets)),
    switch: readSwitch,
    return: readReturn,
    goto: readJump,
    break: readJump,
    continue: readJump,
    asm: readAssembly,
    __asm: readAssembly,
    __asm__: readAssembly,
  }),
);

function readSimpleStatement(unit: Unit): Value {
  const { cursor } = unit;
  if (cursor.sees(";") || cursor.sees("_Static_assert") || startsType(unit, cursor.peek())) {
    readDeclaration(unit);
    return noValue;
  }
  const value = rvalue(unit, readExpression(unit));
  cursor.expect(";");
  return value;
}

function readStatement(unit: Unit, targets: Targets): Value {
  const { cursor } = unit;
  readLabels(unit, targets);
  return cursor.nested(() => {
    if (cursor.sees("{")) return readBlock(unit, targets);
    const read = keywordReaders.get(cursor.peek().text);
    if (!read) return readSimpleStatement(unit);
    unit.at(cursor.next());
    read(unit, targets);
    return noValue;
  });
}

/** Gives the value of the last statement, which is that of a statement expression. */
export function readBlock(unit: Unit, targets: Targets): Value {
  const { cursor } = unit;
  cursor.expect("{");
  return unit.scoped(() => {
    let value = noValue;
    for (readLabels(unit, targets); !cursor.accept("}"); readLabels(unit, targets)) {
      if (cursor.atEnd()) throw cursor.expected('"}"');
      value = readStatement(unit, targets);
    }
    return value;
  });
}
