/** The operators of the cat language. Each gives nothing where its result cannot be told without an execution. */
import type { Operator } from "../../syntax/cat/ast.js";
import { InputError, type Span } from "../../syntax/diagnostic.js";
import type { Sort } from "./terms.js";
import { type CatValue, type Domain, describe, empty, isSymbolic, keyOf, type Matrix, universe } from "./values.js";

const sortOf = (value: CatValue): Sort | undefined =>
  "sort" in value && value.sort !== "unknown" ? value.sort : undefined;

export function valueSet(members: readonly CatValue[]): CatValue {
  const distinct = new Map(members.map((member) => [keyOf(member), member]));
  return members.length === 0 ? empty : { kind: "values", members: [...distinct.values()] };
}

export class Operators {
  constructor(readonly domain: Domain) {}

  matrix(value: CatValue, sort: Sort, user: string, span: Span): Matrix {
    const matrix = this.domain.matrixOf(value, sort, span);
    if (matrix) return matrix;
    const help = sortOf(value) === "set" ? "[S] is the relation of each event of S with itself" : undefined;
    throw new InputError(span, `${user} needs a ${sort === "set" ? "set of events" : sort}, not ${describe(value)}`, {
      help,
    });
  }

  membersOf(value: CatValue, user: string, span: Span): readonly CatValue[] | undefined {
    if (value.kind === "empty") return [];
    if (value.kind === "tag") return [value];
    if (value.kind === "values") return value.members.length > 1 && isSymbolic(value) ? undefined : value.members;
    if (value.kind === "term" || value.kind === "orders") return undefined;
    const matrix = value.kind === "universe" ? this.domain.matrixOf(value, "set", span) : value;
    if (matrix?.kind === "term") return undefined;
    if (matrix?.kind === "bits") return this.domain.membersOf(matrix);
    throw new InputError(span, `${user} needs a set, not ${describe(value)}`);
  }

  setOf(members: readonly CatValue[], span: Span): CatValue | undefined {
    const singletons = members.map((member): CatValue | undefined => {
      if (member.kind === "event") return this.domain.singleton(0, member.id, "set");
      const [from, to, more] = member.kind === "tuple" ? member.members : [];
      return from?.kind === "event" && to?.kind === "event" && !more
        ? this.domain.singleton(from.id, to.id, "relation")
        : undefined;
    });
    if (singletons.every((found) => found !== undefined)) return this.combine("|", singletons, span);
    if (!members.some(isSymbolic)) return valueSet(members);
    // A term that is not yet known may turn out to be an event, or equal to another member.
    return members.length === 1 && sortOf(members[0]) ? { kind: "values", members } : undefined;
  }

  apply(operator: Operator, operands: readonly CatValue[], span: Span): CatValue | undefined {
    const { domain } = this;
    const all = (sort: Sort): Matrix[] => operands.map((operand) => this.matrix(operand, sort, `"${operator}"`, span));
    const orSame = (relation: CatValue): CatValue | undefined =>
      this.combine(
        "|",
        [relation, domain.apply("identity", "relation", [this.matrix(universe, "set", "", span)])],
        span,
      );
    switch (operator) {
      case ";":
        return domain.apply("sequence", "relation", all("relation"));
      case "[]":
        return domain.apply("identity", "relation", all("set"));
      case "^-1":
        return domain.apply("inverse", "relation", all("relation"));
      case "+":
        return domain.apply("closure", "relation", all("relation"));
      case "?":
        return orSame(all("relation")[0]);
      case "*":
        return operands.length === 2
          ? domain.apply("product", "relation", all("set"))
          : orSame(domain.apply("closure", "relation", all("relation")));
      case "~":
        return this.combine("\\", [universe, operands[0]], span);
      case "++": {
        const singletons = operands.slice(0, -1).map((member) => this.setOf([member], span));
        return singletons.every((found) => found !== undefined)
          ? this.combine("|", [...singletons, ...operands.slice(-1)], span)
          : undefined;
      }
      default:
        return this.combine(operator, operands, span);
    }
  }

  private combine(operator: "|" | "&" | "\\", given: readonly CatValue[], span: Span): CatValue | undefined {
    const neutral = operator === "&" ? "universe" : "empty";
    const operands = given.filter(({ kind }, i) => kind !== neutral || (operator === "\\" && i === 0));
    if (operands.length <= 1) return operands[0] ?? { kind: neutral };
    const sort = operands.map(sortOf).find(Boolean);
    if (sort) {
      const operation = operator === "|" ? "union" : operator === "&" ? "intersection" : "difference";
      return this.domain.apply(
        operation,
        sort,
        operands.map((operand) => this.matrix(operand, sort, `"${operator}"`, span)),
      );
    }
    if (operands.some(isSymbolic)) return undefined;
    if (operands.slice(operator === "\\" ? 1 : 0).some(({ kind }) => kind === "universe"))
      return operator === "|" ? universe : empty;
    const [first = [], ...rest] = operands.map((operand) => this.membersOf(operand, `"${operator}"`, span) ?? []);
    if (operator === "|") return valueSet([first, ...rest].flat());
    const keys = rest.map((members) => new Set(members.map(keyOf)));
    return valueSet(first.filter((member) => keys.every((other) => other.has(keyOf(member)) === (operator === "&"))));
  }

  compare(kind: "=" | "subset" | "in", left: CatValue, right: CatValue, span: Span): boolean | undefined {
    if (isSymbolic(left) || isSymbolic(right)) return undefined;
    const isWithin = (part: CatValue | undefined, whole: CatValue): boolean =>
      part !== undefined && this.combine("\\", [part, whole], span)?.kind === "empty";
    if (kind === "in") return isWithin(this.setOf([left], span), right);
    if (kind === "subset") return isWithin(left, right);
    return left.kind === "universe" || right.kind === "universe"
      ? isWithin(left, right) && isWithin(right, left)
      : keyOf(left) === keyOf(right);
  }
}
