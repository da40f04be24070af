/** Propositions about a final state: a litmus test's condition and filter, and a program's claims. */

/** Names are as an outcome has them: `x`, `t[1]`, `t`, `0:X1`. */
export type Term =
  | { readonly kind: "number"; readonly value: bigint }
  /** The address of a location, plus an offset in bytes. */
  | { readonly kind: "address"; readonly name: string; readonly offset: number }
  /** The final value of a register or a location. */
  | { readonly kind: "name"; readonly name: string }
  | { readonly kind: "array"; readonly elements: readonly bigint[] };

export type Proposition =
  | { readonly kind: "constant"; readonly holds: boolean }
  | { readonly kind: "equals"; readonly name: string; readonly term: Term }
  | { readonly kind: "not"; readonly operand: Proposition }
  | { readonly kind: "and" | "or"; readonly operands: readonly Proposition[] }
  | { readonly kind: "implies"; readonly premise: Proposition; readonly conclusion: Proposition };

export function holds(proposition: Proposition, equals: (name: string, term: Term) => boolean): boolean {
  switch (proposition.kind) {
    case "constant":
      return proposition.holds;
    case "equals":
      return equals(proposition.name, proposition.term);
    case "not":
      return !holds(proposition.operand, equals);
    case "and":
    case "or": {
      const decisive = proposition.kind === "or";
      const { operands } = proposition;
      for (let i = 0; i < operands.length; i++) if (holds(operands[i], equals) === decisive) return decisive;
      return !decisive;
    }
    case "implies":
      return !holds(proposition.premise, equals) || holds(proposition.conclusion, equals);
  }
}

/** The registers and locations whose final values the proposition reads. */
export function namesIn(proposition: Proposition, names = new Set<string>()): Set<string> {
  if (proposition.kind === "equals") {
    names.add(proposition.name);
    if (proposition.term.kind === "name") names.add(proposition.term.name);
  } else if (proposition.kind === "not") namesIn(proposition.operand, names);
  else if (proposition.kind === "implies") namesIn(proposition.conclusion, namesIn(proposition.premise, names));
  else if (proposition.kind !== "constant") for (const operand of proposition.operands) namesIn(operand, names);
  return names;
}
