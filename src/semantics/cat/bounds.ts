/**
 * What a term must hold, and what it may hold, in every completion of a candidate that is partly made up.
 *
 * Argument. Each operation but the difference is monotone in its operands, and that is antitone in its second. So bounds
 * on the choices give bounds on every term, by induction. A least fixed point is monotone in all else if it is monotone in
 * its own variables. Of anything else, such as a term that is interpreted, nothing is assumed. A check of `acyclic`,
 * `irreflexive` or `empty` that fails on the lower bound therefore fails on every completion.
 */
import { type MatrixOperation, Phase, type Recursion, type Term, type Terms } from "./terms.js";

/** Within one recursion: which bound is wanted of it, and what stands for its variables. */
interface Scope {
  readonly isLower: boolean;
  readonly variables: readonly Term[];
  readonly known: Map<number, Term | undefined>;
}

export class Bounds {
  private readonly known = new Map<number, Term | undefined>();

  /** `uppers` has the upper bound of each choice that the search makes bit by bit. Such a choice is its own lower bound. */
  constructor(
    private readonly terms: Terms,
    private readonly uppers: ReadonlyMap<Term, Term>,
  ) {}

  of(term: Term, isLower: boolean): Term {
    return this.bound(term, isLower, undefined) ?? this.trivial(term, isLower);
  }

  private trivial({ sort }: Term, isLower: boolean): Term {
    return this.terms.shared(isLower ? "empty" : "full", sort);
  }

  /** Nothing, where the recursion in hand is not monotone. */
  private bound(term: Term, isLower: boolean, scope: Scope | undefined): Term | undefined {
    if (term.phase <= Phase.finalWrites && term.open.length === 0) return term;
    const known = scope && term.open.length > 0 ? scope.known : this.known;
    const key = 2 * term.id + +isLower;
    if (!known.has(key)) known.set(key, this.derive(term, isLower, scope));
    return known.get(key);
  }

  private derive(term: Term, isLower: boolean, scope: Scope | undefined): Term | undefined {
    const { operation, sort, operands, recursion, index = 0, open } = term;
    const upper = this.uppers.get(term);
    if (upper) return isLower ? term : upper;
    switch (operation) {
      case "variable":
        return scope?.isLower === isLower ? scope.variables[index] : undefined;
      case "fixpoint":
        if (!recursion || open.length > 0) return undefined;
        return this.ofFixpoint(term, recursion, isLower) ?? this.trivial(term, isLower);
      case "different-values":
        return isLower && open.length === 0
          ? this.trivial(term, true)
          : this.bound(operands[0], false, isLower ? undefined : scope);
      case "choice":
      case "interpreted":
      case "cast":
      case "inhabited":
        return open.length > 0 ? undefined : this.trivial(term, isLower);
    }
    const bounds = operands.map((operand, i) =>
      this.bound(operand, isLower !== (operation === "difference" && i === 1), scope),
    );
    return bounds.every((found) => found !== undefined)
      ? this.terms.apply(operation as MatrixOperation, sort, bounds)
      : undefined;
  }

  private ofFixpoint(term: Term, recursion: Recursion, isLower: boolean): Term | undefined {
    const bodiesWith = (variables: readonly Term[]): (Term | undefined)[] => {
      const scope = { isLower, variables, known: new Map() };
      return recursion.bodies.map((body) => this.bound(body, isLower, scope));
    };
    if (bodiesWith(recursion.variables).every((body, i) => body === recursion.bodies[i])) return term;
    const other = this.terms.recursion(
      recursion.span,
      recursion.variables.map(({ sort }) => sort),
    );
    const bodies = bodiesWith(other.variables);
    if (!bodies.every((body) => body !== undefined)) return undefined;
    other.bodies.push(...bodies);
    return this.terms.fixpoints(other)[term.index ?? 0];
  }
}
