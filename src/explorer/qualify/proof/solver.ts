/** Asks Z3 whether a condition can hold. */
import type { Value } from "../../../semantics/values/value.js";
import { Script } from "./smt.js";

export type Answer =
  | { readonly kind: "never" | "unknown" }
  /** Values of the unknowns that make it hold. */
  | { readonly kind: "holds"; readonly model: ReadonlyMap<number, bigint> };

const longestScript = 200_000;
/**
 * The questions are about bit-vectors alone, and a SAT solver answers them several times as fast as Z3's general core.
 * Its elimination of variables is off: it gains nothing here, and can run for hours that Z3 does not count as work.
 */
const tactic = `(then simplify propagate-values solve-eqs ackermannize_bv simplify max-bv-sharing bit-blast aig
  (using-params sat :elim_vars false))`;

export interface Z3 {
  /** Gives what Z3 prints for a script of SMT-LIB, and nothing once it is lost. */
  run(script: string): string;
  /** Whether it had to be stopped in the middle of a question, after which its memory cannot be trusted. */
  readonly isLost: boolean;
}

export class Solver {
  private readonly answers = new Map<string, string>();

  constructor(readonly z3: Z3) {}

  /** A condition with an abstract operator gets no model, so it is asked about only if "never" is of use. */
  solve(condition: Value, needsNever = true): Answer {
    if (condition.bits !== undefined) return condition.bits ? { kind: "holds", model: new Map() } : { kind: "never" };
    const script = new Script();
    const goal = script.term(condition);
    const text = `${script.lines.join("\n")}\n(assert (= ${goal} #b1))`;
    if (text.length > longestScript || (script.isAbstract && !needsNever)) return { kind: "unknown" };
    const answer = this.answers.get(text) ?? this.ask(text, [...script.unknowns.values()]);
    this.answers.set(text, answer);
    if (answer === "unsat") return { kind: "never" };
    // A model may give an abstract operator a meaning that the real one does not have.
    if (answer === "unknown" || script.isAbstract) return { kind: "unknown" };
    const numbers = [...answer.matchAll(/#([xb][\da-f]+)/g)].map(([, digits]) => BigInt(`0${digits}`));
    return { kind: "holds", model: new Map([...script.unknowns.keys()].map((unknown, i) => [unknown, numbers[i]])) };
  }

  private ask(text: string, unknowns: readonly string[]): string {
    const verdict = this.z3.run(`(push)\n${text}\n(check-sat-using ${tactic})`).trim();
    const answer = verdict === "sat" ? this.z3.run(`(get-value (${unknowns.join(" ")}))`) : verdict;
    this.z3.run("(pop)");
    if (this.z3.isLost) return "unknown";
    if (!/^(un)?sat$|^unknown$|resource limit|canceled/.test(verdict)) throw new Error(`Z3 says: ${verdict}`);
    return verdict === "sat" || verdict === "unsat" ? answer : "unknown";
  }
}
