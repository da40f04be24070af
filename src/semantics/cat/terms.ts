/** A compiled model's sets and relations: a graph of operations, in which equal terms are one and empty ones are folded. */
import type { Span } from "../../syntax/diagnostic.js";

/** What an `unknown` term is shows only once there is an execution. */
export type Sort = "set" | "relation" | "unknown";

/** The stages in which the search makes up a candidate execution. A term's is the last that it depends on. */
export const Phase = { paths: 0, finalWrites: 1, orders: 2, readsFrom: 3, lateChoices: 4 } as const;

export type MatrixOperation =
  | "full"
  | "union"
  | "intersection"
  | "difference"
  | "sequence"
  /** A relation's pairs that start in a set, and those that end in one. The set is the second operand. */
  | "rows"
  | "columns"
  | "product"
  | "identity"
  | "domain"
  | "range"
  | "inverse"
  | "closure";

export type Operation =
  | MatrixOperation
  | "empty"
  /** What the events give, by its name. A `refused` one is not modelled. */
  | "input"
  | "refused"
  /** What the search sets: a `with`, or the reads' sources. */
  | "choice"
  | "different-values"
  /** Of a `let rec`: its value so far, and its last. */
  | "variable"
  | "fixpoint"
  /** It is left to the interpreter, for each execution. */
  | "interpreted"
  /** An unknown term as a set or a relation, and as a set that is empty only if it is. */
  | "cast"
  | "inhabited";

/** The equations of one `let rec`. */
export interface Recursion {
  readonly id: number;
  readonly span: Span;
  readonly variables: Term[];
  readonly bodies: Term[];
}

export interface Term {
  readonly id: number;
  readonly operation: Operation;
  readonly sort: Sort;
  readonly operands: readonly Term[];
  readonly phase: number;
  /** The recursions whose variables it mentions, the innermost last. */
  readonly open: readonly Recursion[];
  readonly name?: string;
  readonly span?: Span;
  /** Of a variable or a fixpoint, with its place among the equations. */
  readonly recursion?: Recursion;
  readonly index?: number;
}

type Details = Partial<Pick<Term, "phase" | "name" | "span" | "recursion" | "index" | "open">>;

export const isEmptyTerm = ({ operation }: Term): boolean => operation === "empty";

export class Terms {
  count = 0;
  recursions = 0;
  private readonly known = new Map<string, Term>();

  /** One that is equal to no other. */
  fresh(operation: Operation, sort: Sort, operands: readonly Term[], details: Details = {}): Term {
    const { name, span, recursion, index } = details;
    const phase = Math.max(details.phase ?? Phase.paths, ...operands.map((operand) => operand.phase));
    const open = details.open ?? [...new Set(operands.flatMap((operand) => operand.open))].sort((a, b) => a.id - b.id);
    return { id: this.count++, operation, sort, operands, phase, open, name, span, recursion, index };
  }

  shared(operation: Operation, sort: Sort, operands: readonly Term[] = [], details: Details = {}): Term {
    const key = `${operation} ${sort} ${details.name} ${operands.map(({ id }) => id)}`;
    const term = this.known.get(key) ?? this.fresh(operation, sort, operands, details);
    this.known.set(key, term);
    return term;
  }

  apply(operation: MatrixOperation, sort: Sort, operands: readonly Term[]): Term {
    const [a, b] = operands;
    if (operation === "union" && (isEmptyTerm(a) || isEmptyTerm(b) || a === b)) return isEmptyTerm(a) ? b : a;
    if (operation === "difference" && isEmptyTerm(b)) return a;
    if (operands.some(isEmptyTerm) || (operation === "difference" && (a === b || b.operation === "full")))
      return this.shared("empty", sort);
    const isRestriction = operation === "intersection" || operation === "rows" || operation === "columns";
    if (isRestriction && (b.operation === "full" || a === b)) return a;
    if (operation === "intersection" && a.operation === "full") return b;
    if (operation === "closure" && a.operation === "closure") return a;
    if (operation === "sequence" && a.operation === "identity") return this.apply("rows", sort, [b, a.operands[0]]);
    if (operation === "sequence" && b.operation === "identity") return this.apply("columns", sort, [a, b.operands[0]]);
    if (operation === "rows" && a.operation === "identity")
      return this.apply("identity", sort, [this.apply("intersection", "set", [a.operands[0], b])]);
    return this.shared(operation, sort, operands);
  }

  /** An associative operation on many. The operands that change least often are joined first, and so only once. */
  chain(operation: "union" | "intersection" | "sequence", sort: Sort, operands: readonly Term[]): Term {
    const rank = ({ phase, open }: Term): number => phase + 8 * open.length;
    const left = operation === "sequence" ? [...operands] : operands.toSorted((a, b) => rank(a) - rank(b));
    while (left.length > 1) {
      const ranks = left.slice(1).map((term, i) => Math.max(rank(left[i]), rank(term)));
      const at = ranks.indexOf(Math.min(...ranks));
      left.splice(at, 2, this.apply(operation, sort, [left[at], left[at + 1]]));
    }
    return left[0];
  }

  /** The caller fills in its bodies. */
  recursion(span: Span, sorts: readonly Sort[]): Recursion {
    const recursion: Recursion = { id: this.recursions++, span, variables: [], bodies: [] };
    for (const [index, sort] of sorts.entries())
      recursion.variables.push(this.fresh("variable", sort, [], { recursion, index, open: [recursion] }));
    return recursion;
  }

  /** The last value of each variable. `x = base | x; x` is a closure, which needs no iteration. */
  fixpoints(recursion: Recursion): Term[] {
    const { variables, bodies } = recursion;
    const isOpen = ({ open }: Term): boolean => open.includes(recursion);
    if (!bodies.some(isOpen)) return bodies;
    const members = (term: Term): Term[] =>
      term.operation === "union" && isOpen(term) ? term.operands.flatMap(members) : [term];
    const twice = this.shared("sequence", "relation", [variables[0], variables[0]]);
    const base = members(bodies[0]).filter((term) => term !== twice);
    if (bodies.length === 1 && base.length > 0 && !base.some(isOpen))
      return [this.apply("closure", "relation", [this.chain("union", "relation", base)])];
    const open = [...new Set(bodies.flatMap((body) => body.open))]
      .filter((other) => other !== recursion)
      .sort((a, b) => a.id - b.id);
    return variables.map(({ sort }, index) => this.fresh("fixpoint", sort, bodies, { recursion, index, open }));
  }
}

/** A term and all that it is made of. */
export function partsOf(roots: readonly Term[]): Set<Term> {
  const parts = new Set(roots);
  for (const { operands } of parts) for (const operand of operands) parts.add(operand);
  return parts;
}
