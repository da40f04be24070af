/** A compiled model's terms on one structure. A term is computed when it is needed, and kept until its phase changes. */
import type { Check, CompiledModel } from "./compile.js";
import { BitsDomain } from "./concrete.js";
import { diverges, Interpreter, mostIterations } from "./interpreter.js";
import { Matrices, none } from "./matrices.js";
import type { Structure } from "./structure.js";
import { type MatrixOperation, Phase, type Recursion, type Term } from "./terms.js";
import type { CatValue } from "./values.js";

const phases = Phase.lateChoices + 1;

export class Evaluation {
  readonly matrices: Matrices;
  /** How many operations on matrices it has done. */
  work = 0;
  /** For each phase and then each recursion, the time of its last change. */
  private readonly changedAt: Int32Array;
  /** For each term: that time when it was computed, its value's offset, and the offset of its own room. */
  private readonly computedAt: Int32Array;
  private readonly offsets: Int32Array;
  private readonly rooms: Int32Array;
  /** The values of unknown terms. */
  private readonly values = new Map<Term, CatValue>();
  private readonly solvedAt: Int32Array;
  private readonly spareSet: number;
  private time = 1;
  private domain: BitsDomain | undefined;

  /** `haveSameValue` compares what two events read or write. */
  constructor(
    private readonly model: CompiledModel,
    readonly structure: Structure,
    readonly haveSameValue: (a: number, b: number) => boolean,
  ) {
    const { count, recursions } = model.terms;
    this.matrices = new Matrices(structure.events.length);
    this.changedAt = new Int32Array(phases + recursions).fill(this.time);
    this.solvedAt = new Int32Array(recursions);
    this.computedAt = new Int32Array(count);
    this.offsets = new Int32Array(count);
    this.rooms = new Int32Array(count);
    this.spareSet = this.matrices.allocate("set");
  }

  /** To be called once a choice of this phase has changed. */
  change(phase: number): void {
    this.changedAt.fill(++this.time, phase, phases);
  }

  /** Where the search keeps a choice, and where any other term is computed. */
  roomOf(term: Term): number {
    this.rooms[term.id] ||= this.matrices.allocate(term.sort);
    return this.rooms[term.id];
  }

  choose(term: Term, value: CatValue): void {
    this.values.set(term, value);
    this.change(term.phase);
  }

  get interpreter(): Interpreter {
    this.domain ??= new BitsDomain(this);
    return new Interpreter(this.domain, this.model.files.variants);
  }

  valueOf(term: Term): CatValue {
    this.at(term);
    return this.values.get(term) as CatValue;
  }

  private timeOf({ open, phase }: Term): number {
    return this.changedAt[open.length === 0 ? phase : phases + open[open.length - 1].id];
  }

  /** The offset of a set or a relation. */
  at(term: Term): number {
    const time = this.timeOf(term);
    if (this.computedAt[term.id] !== time) {
      this.offsets[term.id] = this.compute(term);
      this.computedAt[term.id] = time;
    }
    return this.offsets[term.id];
  }

  holds({ predicate }: Check, subject: Term): boolean {
    const offset = this.at(subject);
    this.work++;
    if (predicate === "empty") return offset === none;
    return predicate === "acyclic"
      ? this.matrices.isAcyclic(offset, this.spareSet)
      : this.matrices.isIrreflexive(offset);
  }

  private compute(term: Term): number {
    const { matrices } = this;
    const { operation, operands, sort } = term;
    let a = none;
    let b = none;
    switch (operation) {
      case "union":
        a = this.at(operands[0]);
        b = this.at(operands[1]);
        if (a === none || b === none) return a + b;
        break;
      case "difference":
        a = this.at(operands[0]);
        b = a === none ? none : this.at(operands[1]);
        if (b === none) return a;
        break;
      case "intersection":
      case "sequence":
      case "rows":
      case "columns":
      case "product":
        // Where the operand that changes less often is empty, the other is not needed.
        if (operands[1].phase < operands[0].phase && this.at(operands[1]) === none) return none;
        a = this.at(operands[0]);
        b = a === none ? none : this.at(operands[1]);
        if (b === none) return none;
        break;
      case "identity":
      case "domain":
      case "range":
      case "inverse":
      case "closure":
        a = this.at(operands[0]);
        if (a === none) return none;
        break;
      case "full":
        break;
      default:
        return this.computeOther(term);
    }
    this.work++;
    return matrices.compute(operation as MatrixOperation, sort, this.roomOf(term), a, b);
  }

  private computeOther(term: Term): number {
    const { matrices, structure } = this;
    const { operation, operands, sort, name = "", recursion, index = 0 } = term;
    if (operation === "interpreted")
      this.values.set(term, this.model.deferred.get(term)?.(this.interpreter) as CatValue);
    if (operation === "empty" || sort === "unknown") return none;
    if (operation === "fixpoint" && recursion) this.solve(recursion, this.timeOf(term));
    const room = this.roomOf(recursion?.variables[index] ?? term);
    if (operation === "input" && sort === "relation") structure.fillRelation(name, matrices, room);
    else if (operation === "input") {
      for (const event of structure.events) if (structure.isIn(name, event)) matrices.add(room, 0, event.id);
    } else if (operation === "inhabited") {
      const isEmpty = this.valueOf(operands[0]).kind === "empty";
      matrices.words[room] = isEmpty ? 0 : 1;
    } else if (operation === "cast" && term.span) {
      const matrix = this.interpreter.operators.matrix(this.valueOf(operands[0]), sort, "this", term.span);
      if (matrix.kind === "bits") matrices.words.set(matrix.bits, room);
    } else if (operation === "different-values") {
      const relation = this.at(operands[0]);
      matrices.words.fill(0, room, room + matrices.size);
      for (let from = 0; from < matrices.count; from++)
        for (const to of matrices.membersOf(relation, from))
          if (!this.haveSameValue(from, to)) matrices.add(room, from, to);
    }
    return matrices.settled(room, sort);
  }

  /** Leaves the last values in the variables' rooms. */
  private solve({ id, variables, bodies, span }: Recursion, time: number): void {
    const { matrices } = this;
    if (this.solvedAt[id] === time) return;
    for (const variable of variables) {
      const room = this.roomOf(variable);
      matrices.words.fill(0, room, room + matrices.lengthOf(variable.sort));
    }
    this.changedAt[phases + id] = ++this.time;
    for (let round = 0, isStable = false; !isStable; round++) {
      if (round === mostIterations) throw diverges(span, `this recursion still changes after ${mostIterations} rounds`);
      isStable = true;
      for (let i = 0; i < variables.length; i++) {
        const [from, to] = [this.at(bodies[i]), this.roomOf(variables[i])];
        const { words } = matrices;
        let difference = 0;
        for (let word = matrices.lengthOf(variables[i].sort) - 1; word >= 0; word--) {
          difference |= words[to + word] ^ words[from + word];
          words[to + word] = words[from + word];
        }
        if (difference === 0) continue;
        isStable = false;
        this.changedAt[phases + id] = ++this.time;
      }
    }
    this.solvedAt[id] = time;
  }
}
