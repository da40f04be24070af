/** The interpreter's sets and relations on one execution. It is the slow way, for what cannot be compiled. */
import type { Span } from "../../syntax/diagnostic.js";
import { type Matrices, none } from "./matrices.js";
import { Operators, valueSet } from "./operators.js";
import { mostChoices, tooManyChoices, unionsAcross } from "./primitives.js";
import type { Structure } from "./structure.js";
import type { MatrixOperation, Sort, Term } from "./terms.js";
import { type CatValue, type Domain, empty, isSymbolic, type Matrix } from "./values.js";

type Bits = Matrix & { kind: "bits" };

export interface Execution {
  readonly matrices: Matrices;
  readonly structure: Structure;
  readonly haveSameValue: (a: number, b: number) => boolean;
  at(term: Term): number;
  valueOf(term: Term): CatValue;
}

export class BitsDomain implements Domain {
  /** Room for two operands and a result. */
  private readonly rooms: number[];

  constructor(private readonly execution: Execution) {
    this.rooms = [0, 1, 2].map(() => execution.matrices.allocate("relation"));
  }

  private copied(offset: number, sort: Sort): Bits {
    const { matrices } = this.execution;
    return { kind: "bits", sort, bits: matrices.words.slice(offset, offset + matrices.lengthOf(sort)) };
  }

  private valueAt(offset: number, sort: Sort): CatValue {
    return offset === none ? empty : this.copied(offset, sort);
  }

  private placed(matrix: CatValue | undefined, room: number): number {
    if (matrix?.kind !== "bits") return none;
    const { matrices } = this.execution;
    matrices.words.set(matrix.bits, this.rooms[room]);
    return matrices.settled(this.rooms[room], matrix.sort);
  }

  private made(sort: Sort, pairs: readonly (readonly [row: number, column: number])[]): CatValue {
    const { matrices } = this.execution;
    const room = this.rooms[2];
    matrices.words.fill(0, room, room + matrices.size);
    for (const [row, column] of pairs) matrices.add(room, row, column);
    return this.valueAt(matrices.settled(room, sort), sort);
  }

  apply(operation: MatrixOperation, sort: Sort, [first, ...rest]: readonly CatValue[]): CatValue {
    const { matrices } = this.execution;
    const computed = (a: CatValue | undefined, b?: CatValue): CatValue =>
      this.valueAt(matrices.compute(operation, sort, this.rooms[2], this.placed(a, 0), this.placed(b, 1)), sort);
    return rest.length === 0 ? computed(first) : rest.reduce(computed, first);
  }

  matrixOf(value: CatValue, sort: Sort): Matrix | undefined {
    if (value.kind === "bits") return value.sort === sort ? value : undefined;
    if (value.kind === "empty") return this.copied(none, sort);
    return value.kind === "universe"
      ? this.copied(this.execution.matrices.compute("full", sort, this.rooms[2], none, none), sort)
      : undefined;
  }

  known(value: CatValue): CatValue {
    const { execution } = this;
    const ofTerm = (term: Term): CatValue =>
      term.sort === "unknown" ? execution.valueOf(term) : this.valueAt(execution.at(term), term.sort);
    if (value.kind === "term") return ofTerm(value.term);
    if (value.kind === "orders") return this.primitive(value.name, [ofTerm(value.set), ofTerm(value.base)], value.span);
    return "members" in value && isSymbolic(value)
      ? { ...value, members: value.members.map((member) => this.known(member)) }
      : value;
  }

  private pairsOf(matrix: CatValue): [number, number][] {
    const { matrices } = this.execution;
    const offset = this.placed(matrix, 0);
    const rows = matrix.kind === "bits" && matrix.sort === "relation" ? matrices.count : 1;
    return Array.from({ length: rows }, (_, row) =>
      matrices.membersOf(offset, row).map((column): [number, number] => [row, column]),
    ).flat();
  }

  membersOf(matrix: Bits): CatValue[] {
    const event = (id: number): CatValue => ({ kind: "event", id });
    return this.pairsOf(matrix).map((pair) =>
      matrix.sort === "set" ? event(pair[1]) : { kind: "tuple", members: pair.map(event) },
    );
  }

  singleton(row: number, column: number, sort: Sort): CatValue {
    return this.made(sort, [[row, column]]);
  }

  private linearisations(members: readonly number[], base: readonly [number, number][], span: Span): CatValue[] {
    const orders: CatValue[] = [];
    const extend = (chosen: readonly number[], left: readonly number[]): void => {
      if (left.length === 0)
        orders.push(
          this.made(
            "relation",
            chosen.flatMap((a, i) => chosen.slice(i + 1).map((b) => [a, b] as const)),
          ),
        );
      if (orders.length > mostChoices) throw tooManyChoices(span);
      for (const next of left)
        if (!base.some(([a, b]) => b === next && left.includes(a)))
          extend(
            [...chosen, next],
            left.filter((other) => other !== next),
          );
    };
    extend([], members);
    return orders;
  }

  primitive(name: string, [first, second]: readonly CatValue[], span: Span): CatValue {
    const { structure, haveSameValue } = this.execution;
    const pairs = this.pairsOf(first);
    const setOf = (members: readonly number[]): CatValue =>
      this.made(
        "set",
        members.map((id) => [0, id]),
      );
    if (name === "different-values")
      return this.made(
        "relation",
        pairs.filter(([a, b]) => !haveSameValue(a, b)),
      );
    if (name === "classes") {
      const linked = this.pairsOf(
        this.apply("closure", "relation", [
          this.made(
            "relation",
            pairs.flatMap(
              ([a, b]) =>
                [
                  [a, b],
                  [b, a],
                ] as const,
            ),
          ),
        ]),
      );
      return valueSet(
        linked
          .filter(([a, b]) => a === b)
          .map(([member]) => setOf(linked.flatMap(([a, b]) => (a === member ? b : [])))),
      );
    }
    const members = pairs.map(([, id]) => id);
    const byLocation = structure.locations
      .map((_, location) => members.filter((id) => structure.events[id].location === location))
      .filter(({ length }) => length > 0);
    if (name === "classes-loc") return valueSet(byLocation.map(setOf));
    const base = this.pairsOf(second);
    const orders = (name === "linearisations" ? [members] : byLocation).map((own) =>
      this.linearisations(own, base, span),
    );
    return unionsAcross(orders, new Operators(this), span);
  }
}
