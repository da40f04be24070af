/** Two optimisations that merge an atomic with what follows it, for the tables that have rows for them. */
import type { Instruction, Operand } from "../../syntax/ir.js";
import { type Comparison, resize, swapped, widthOf } from "./arithmetic.js";
import type { Builder } from "./builder.js";
import { placeOperands } from "./plain-access.js";
import type { Templates } from "./template.js";
import { type Datum, spaceOf, type Values } from "./values.js";

/** Whether a test asks if the `cmpxchg` just made has succeeded, so that the `fused` row can branch on its flags. */
export function isFused(b: Builder, { predicate, left, right }: Comparison): boolean {
  const exchange = b.latestExchange;
  if (predicate !== "eq" || exchange?.end !== b.steps.length || left.bits !== exchange.old.bits) return false;
  const [other] = left === exchange.old ? [right] : right === exchange.old ? [left] : [];
  if (!other || !b.context.templates.find("fused", `i${left.bits} eq`)) return false;
  const number = b.numberIn(other);
  return other === exchange.expected || (number !== undefined && number === b.numberIn(exchange.expected));
}

/** The value of `user`, made by a `folded` row that reads the load's place itself. */
export function foldLoad(
  values: Values,
  templates: Templates,
  load: Instruction,
  user: Instruction,
): Datum | undefined {
  if (load.op !== "load" || !templates.has("folded")) return undefined;
  const b = values.builder;
  const bits = widthOf(b, load.type);
  const isLoaded = (operand: Operand): boolean => operand.kind === "local" && operand.name === load.result;
  const fold = (operator: string, resultBits: number, other?: Operand): ReturnType<Builder["fresh"]> | undefined => {
    const template = templates.find("folded", `i${bits} ${operator} ${load.order}`);
    if (!template) return undefined;
    const place = { address: values.scalar(load.address), space: spaceOf(load.address.type) };
    const result = b.fresh(resultBits);
    b.fill(template, bits, placeOperands(place, other && values.scalar(other)), result);
    return result;
  };
  if (user.op === "cast" && isLoaded(user.value) && (user.operator === "zext" || user.operator === "sext")) {
    const wide = fold(user.operator, b.generator.wordBits);
    return wide && [resize(b, wide, widthOf(b, user.to), user.operator)];
  }
  if ((user.op !== "binary" && user.op !== "icmp") || isLoaded(user.left) === isLoaded(user.right)) return undefined;
  const isLeft = isLoaded(user.left);
  const other = isLeft ? user.right : user.left;
  if (user.op === "binary" && isLeft && user.operator === "sub") return undefined;
  const result =
    user.op === "binary"
      ? fold(user.operator, bits, other)
      : fold(isLeft ? user.predicate : swapped[user.predicate], 1, other);
  return result && [result];
}
