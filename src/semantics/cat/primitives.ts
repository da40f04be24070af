/** The functions that herd7 has built in, and the two with which the standard files make coherence orders. */
import { InputError, notModelled, type Span } from "../../syntax/diagnostic.js";
import { type Operators, valueSet } from "./operators.js";
import { type CatValue, describe, empty, isSymbolic } from "./values.js";

/** Those that are about page tables, of which there are none. */
const aboutPageTables = ["same-oa", "oa-changes", "at-least-one-writable"];
const unmodelled = [
  "tag2scope",
  "tag2level",
  "tag2fenced",
  "fromto",
  "loc2events",
  "lift",
  "delift",
  "deliftinter",
  "bisimulation",
];

export const primitiveNames = [
  ...["domain", "range", "classes-loc", "classes", "linearisations", "different-values", "tag2events", "fail"],
  ...["as_transitive", "inter_transitive", "orders-by-location", "unions-across"],
  ...aboutPageTables,
  ...unmodelled,
];

/** The set of the events that bear a tag has its name with a capital. */
export const nameOfTagged = (tag: string): string => tag[0].toUpperCase() + tag.slice(1);

export const mostChoices = 200_000;

export const tooManyChoices = (span: Span): InputError =>
  new InputError(span, `the model makes a set of more than ${mostChoices} relations`, {
    help: "give linearisations or generate_orders straight to a with",
  });

/** Every union of one member from each of some sets. */
export function unionsAcross(sets: readonly (readonly CatValue[])[], operators: Operators, span: Span): CatValue {
  if (sets.reduce((product, { length }) => product * length, 1) > mostChoices) throw tooManyChoices(span);
  const joined = (unions: readonly CatValue[], members: readonly CatValue[]): CatValue[] =>
    unions.flatMap((union) => members.map((member) => operators.apply("|", [union, member], span) ?? empty));
  return valueSet(sets.reduce(joined, [empty]));
}

/** Nothing where the result needs an execution. */
export function applyPrimitive(
  name: string,
  argument: CatValue,
  operators: Operators,
  lookUp: (name: string) => CatValue,
  span: Span,
): CatValue | undefined {
  const { domain } = operators;
  const pair = (): readonly CatValue[] => {
    if (argument.kind === "tuple" && argument.members.length === 2) return argument.members;
    throw new InputError(span, `${name} needs two arguments, not ${describe(argument)}`);
  };
  if (aboutPageTables.includes(name)) return empty;
  switch (name) {
    case "domain":
    case "range":
      return domain.apply(name, "set", [operators.matrix(argument, "relation", name, span)]);
    case "as_transitive":
      return operators.apply("+", [argument], span);
    case "inter_transitive": {
      const [transitive, other] = pair();
      return operators.apply("&", [operators.apply("+", [transitive], span) ?? empty, other], span);
    }
    case "tag2events":
      if (argument.kind === "tag") return lookUp(nameOfTagged(argument.name));
      if (isSymbolic(argument)) return undefined;
      throw new InputError(span, `${name} needs a tag, not ${describe(argument)}`);
    case "unions-across": {
      if (isSymbolic(argument)) return undefined;
      const sets = operators
        .membersOf(argument, "cross", span)
        ?.map((set) => operators.membersOf(set, "cross", span) ?? []);
      return sets && unionsAcross(sets, operators, span);
    }
    case "classes-loc":
      return domain.primitive(name, [operators.matrix(argument, "set", name, span)], span);
    case "classes":
    case "different-values":
      return domain.primitive(name, [operators.matrix(argument, "relation", name, span)], span);
    case "linearisations":
    case "orders-by-location": {
      const [set, base] = pair();
      return domain.primitive(
        name,
        [operators.matrix(set, "set", name, span), operators.matrix(base, "relation", name, span)],
        span,
      );
    }
    case "fail":
      throw new InputError(span, "the model calls fail");
    default:
      throw notModelled(`herd7's function ${name}`, span);
  }
}
