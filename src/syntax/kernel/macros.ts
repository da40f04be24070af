/** Expands the macros of a `.def` file. An argument is put in as a whole, and what a macro gives has the place of its use. */
import { InputError } from "../diagnostic.js";
import type { Call, Expression, Macro, Statement } from "./ast.js";

/** Inside a macro: its use in the test, its arguments, and the macros that are being expanded. */
interface Expansion {
  readonly use?: Call;
  readonly bound?: ReadonlyMap<string, Expression>;
  readonly open: readonly string[];
}

const mostExpansions = 10_000;

export function expanded(body: readonly Statement[], macros: ReadonlyMap<string, Macro>): Statement[] {
  let expansions = 0;
  const enter = (call: Call, { parameters }: Macro, outer: Expansion): Expansion => {
    const { name, operands } = call;
    const use = outer.use ?? call;
    if (outer.open.includes(name) || ++expansions > mostExpansions)
      throw new InputError(use.span, `the expansion of ${name} does not end`);
    if (operands.length !== parameters.length)
      throw new InputError(call.span, `${name} is defined as ${name}(${parameters.join(", ")})`);
    return {
      use,
      bound: new Map(parameters.map((parameter, i) => [parameter, expression(operands[i], outer)])),
      open: [...outer.open, name],
    };
  };

  const expression = (given: Expression, within: Expansion): Expression => {
    const { span } = within.use ?? given;
    const inner = (part: Expression): Expression => expression(part, within);
    switch (given.kind) {
      case "name":
        return within.bound?.get(given.name) ?? { ...given, span };
      case "contents":
        return { ...given, span, address: inner(given.address) };
      case "binary":
        return { ...given, span, left: inner(given.left), right: inner(given.right) };
      case "call": {
        const macro = macros.get(given.name);
        if (!macro) return { ...given, span, operands: given.operands.map(inner) };
        if (!("kind" in macro.body)) throw new InputError(span, `${given.name} has no value`);
        return expression(macro.body, enter(given, macro, within));
      }
      default:
        return given;
    }
  };

  const statements = (list: readonly Statement[], within: Expansion): Statement[] =>
    list.flatMap((given): Statement | Statement[] => {
      const { span } = within.use ?? given;
      const inner = (part: Expression): Expression => expression(part, within);
      switch (given.kind) {
        case "assign":
          return { ...given, span, target: inner(given.target), value: inner(given.value) };
        case "while":
          return { ...given, span, condition: inner(given.condition), body: statements(given.body, within) };
        case "if":
          return {
            ...given,
            span,
            condition: inner(given.condition),
            ifTrue: statements(given.ifTrue, within),
            ifFalse: statements(given.ifFalse, within),
          };
        default: {
          const { value } = given;
          const macro = value.kind === "call" ? macros.get(value.name) : undefined;
          if (value.kind === "call" && macro && !("kind" in macro.body))
            return statements(macro.body, enter(value, macro, within));
          return { ...given, span, value: inner(value) };
        }
      }
    });
  return statements(body, { open: [] });
}
