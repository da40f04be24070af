/** Asks Z3 whether a condition can hold. */
import type { Value } from "../../../semantics/values/value.js";
import { Script } from "./smt.js";

export type Answer =
  | { readonly kind: "never" | "unknown" }
  /** Values of the unknowns that make it hold. */
  | { readonly kind: "holds"; readonly model: ReadonlyMap<number, bigint> };

/** Z3's own measure of work, which is the same on every computer. It is a few seconds' worth. */
const mostWork = 10_000_000;
const longestScript = 200_000;
/** The questions are about bit-vectors alone, and a SAT solver answers them several times as fast as Z3's general core. */
const tactic = "(then simplify propagate-values solve-eqs ackermannize_bv simplify max-bv-sharing bit-blast aig sat)";

export class Solver {
  private readonly answers = new Map<string, string>();

  constructor(private readonly run: (script: string) => string) {}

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
    const verdict = this.run(`(push)\n${text}\n(check-sat-using ${tactic})`).trim();
    const answer = verdict === "sat" ? this.run(`(get-value (${unknowns.join(" ")}))`) : verdict;
    this.run("(pop)");
    if (!/^(un)?sat$|^unknown$|resource limit|canceled/.test(verdict)) throw new Error(`Z3 says: ${verdict}`);
    return verdict === "sat" || verdict === "unsat" ? answer : "unknown";
  }
}

/** It takes half a second, so only what proves calls this, and once. */
export async function loadSolver(): Promise<Solver> {
  const { Z3, em } = await (await import("z3-solver")).init();
  const context = Z3.mk_context(Z3.mk_config());
  // The package's own binding starts a thread for each question, which costs more than most answers.
  const run = (script: string): string =>
    em.ccall("Z3_eval_smtlib2_string", "string", ["number", "string"], [context, script]);
  run(`(set-option :rlimit ${mostWork})`);
  return new Solver(run);
}
