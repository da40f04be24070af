/** Compiles a model, for the events of one architecture, into terms, choices and checks. */
import { type Expression, freeNames, namesOf, type Statement, type Test } from "../../syntax/cat/ast.js";
import type { ModelFiles } from "../../syntax/cat/model-files.js";
import { readCat } from "../../syntax/cat/read.js";
import { armDependencies, standardFiles } from "../../syntax/cat/standard.js";
import { InputError, notModelled, type SourceText, type Span } from "../../syntax/diagnostic.js";
import type { Vocabulary } from "../program/specification.js";
import { Bounds } from "./bounds.js";
import { type Deferrer, Interpreter } from "./interpreter.js";
import { nameOfTagged, primitiveNames } from "./primitives.js";
import { type Executor, execute } from "./statements.js";
import { isEmptyTerm, type MatrixOperation, Phase, partsOf, type Sort, type Term, Terms } from "./terms.js";
import { type Bound, boundIn, type CatValue, type Domain, empty, type Matrix, type Scope } from "./values.js";
import { inputsOf, registerNames } from "./vocabulary.js";

export interface Check extends Pick<Test, "role" | "predicate" | "isNegated" | "text"> {
  readonly name: string;
  readonly span: Span;
  readonly subject: Term;
  /** What the subject holds at least, and at most, while the candidate is incomplete. */
  readonly lower: Term;
  readonly upper: Term;
  /** How many operations it takes for each candidate. */
  readonly cost: number;
}

/** A `with` over total orders. They are built event by event, before any read has a source. */
export interface OrderChoice {
  readonly name: string;
  readonly term: Term;
  /** The pairs of events that it orders one way or the other. */
  readonly pairs: Term;
  /** Those that it must have, as far as is known when it is chosen. */
  readonly least: Term;
  readonly isByLocation: boolean;
}

/** Any other `with`. */
export interface MemberChoice {
  readonly term: Term;
  readonly set: Term;
  readonly span: Span;
}

/** What an `interpreted` term does on an execution. */
export type Deferred = (interpreter: Interpreter) => CatValue;

export interface CompiledModel {
  readonly files: ModelFiles;
  readonly vocabulary: Vocabulary;
  readonly terms: Pick<Terms, "count" | "recursions">;
  readonly deferred: ReadonlyMap<Term, Deferred>;
  /** The search sets these. `mayReadFrom` also has each pair that an undecided read could still make. */
  readonly readsFrom: Term;
  readonly mayReadFrom: Term;
  readonly finalWrites: Term;
  readonly orders: readonly OrderChoice[];
  readonly choices: readonly MemberChoice[];
  readonly checks: readonly Check[];
}

const asValue = (term: Term): CatValue => (isEmptyTerm(term) ? empty : { kind: "term", sort: term.sort, term });
const termOf = (matrix: CatValue): Term => (matrix as Matrix & { kind: "term" }).term;

class Compiler implements Domain, Deferrer, Executor {
  readonly interpreter: Interpreter;
  private readonly terms = new Terms();
  private readonly deferred = new Map<Term, Deferred>();
  private readonly uppers = new Map<Term, Term>();
  private readonly orders: OrderChoice[] = [];
  private readonly choices: MemberChoice[] = [];
  private readonly checks: Omit<Check, "lower" | "upper" | "cost">[] = [];
  /** The files that are being read. */
  private readonly open: string[] = [];
  private readonly bounds = new Bounds(this.terms, this.uppers);

  constructor(
    private readonly files: ModelFiles,
    private readonly vocabulary: Vocabulary,
  ) {
    this.interpreter = new Interpreter(this, files.variants, this);
  }

  apply(operation: MatrixOperation, sort: Sort, operands: readonly Matrix[]): CatValue {
    const { terms } = this;
    const parts = operands.map(termOf);
    if (operation === "union" || operation === "intersection" || operation === "sequence")
      return asValue(terms.chain(operation, sort, parts));
    return asValue(
      operation === "difference"
        ? parts.reduce((a, b) => terms.apply(operation, sort, [a, b]))
        : terms.apply(operation, sort, parts),
    );
  }

  matrixOf(value: CatValue, sort: Sort, span: Span): Matrix | undefined {
    const { terms } = this;
    if (value.kind === "empty" || value.kind === "universe")
      return { kind: "term", sort, term: terms.shared(value.kind === "empty" ? "empty" : "full", sort) };
    if (value.kind !== "term") return undefined;
    if (value.sort === "unknown")
      return { kind: "term", sort, term: terms.shared("cast", sort, [value.term], { span }) };
    return value.sort === sort ? value : undefined;
  }

  known(value: CatValue): CatValue {
    return value;
  }

  membersOf(): never {
    throw new Error("a model that is being compiled has no events");
  }

  singleton(): never {
    return this.membersOf();
  }

  primitive(name: string, operands: readonly CatValue[], span: Span): CatValue | undefined {
    const [first, base] = operands.map(termOf);
    if (base) return { kind: "orders", set: first, base, name, span };
    if (isEmptyTerm(first)) return empty;
    return name === "different-values"
      ? asValue(this.terms.shared(name, "relation", [first], { phase: Phase.readsFrom }))
      : undefined;
  }

  /** The terms that some values, and all that their functions refer to, are made of. */
  private termsIn(roots: readonly (Bound | undefined)[]): Term[] {
    const values = new Set(roots);
    const terms: Term[] = [];
    for (const value of values) {
      if (!value) continue;
      if (value.kind === "term") terms.push(value.term);
      else if (value.kind === "orders") terms.push(value.set, value.base);
      else if ("members" in value) for (const member of value.members) values.add(member);
      else if ("scope" in value)
        for (const name of freeNames(value.body, namesOf(value.parameter))) values.add(boundIn(value.scope, name));
    }
    return terms;
  }

  private interpreted(uses: readonly (Bound | undefined)[], evaluate: Deferred): Term {
    const term = this.terms.fresh("interpreted", "unknown", this.termsIn(uses));
    this.deferred.set(term, evaluate);
    return term;
  }

  defer(expression: Expression, scope: Scope): CatValue {
    const uses = freeNames(expression).map((name) => boundIn(scope, name));
    return asValue(this.interpreted(uses, (interpreter) => interpreter.evaluateWhole(expression, scope)));
  }

  /** A variable's sort shows once its equation gives something that is not empty. One that never does stays empty. */
  solve(span: Span, count: number, round: (values: readonly CatValue[]) => CatValue[]): CatValue[] | undefined {
    const sorts = new Array<Sort | undefined>(count).fill(undefined);
    for (;;) {
      const live = [...sorts.keys()].filter((i) => sorts[i]);
      const recursion = this.terms.recursion(
        span,
        live.map((i) => sorts[i] ?? "unknown"),
      );
      const spread = (terms: readonly Term[]): CatValue[] =>
        sorts.map((sort, i) => (sort ? asValue(terms[live.indexOf(i)]) : empty));
      const values = round(spread(recursion.variables));
      if (values.some((value) => value.kind !== "empty" && !(value.kind === "term" && value.sort !== "unknown")))
        return undefined;
      const next = values.findIndex((value, i) => value.kind === "term" && !sorts[i]);
      if (next >= 0) {
        sorts[next] = termOf(values[next]).sort;
        continue;
      }
      for (const i of live)
        recursion.bodies.push(
          termOf(this.interpreter.operators.matrix(values[i], sorts[i] ?? "unknown", "this recursion", span)),
        );
      return spread(live.length > 0 ? this.terms.fixpoints(recursion) : []);
    }
  }

  test(test: Test & { span: Span }, value: CatValue, name = `${test.predicate} at line ${test.span.line}`): void {
    const { terms } = this;
    const { role, isNegated, text, span } = test;
    if (this.files.skipped?.includes(name)) return;
    let { predicate } = test;
    const isMatrix =
      value.kind === "empty" || value.kind === "universe" || (value.kind === "term" && value.sort !== "unknown");
    let subject =
      predicate === "empty" && !isMatrix
        ? terms.shared("inhabited", "set", [
            this.interpreted([value], ({ operators }) => operators.domain.known(value)),
          ])
        : termOf(
            this.interpreter.operators.matrix(
              value,
              predicate === "empty" && "sort" in value ? value.sort : "relation",
              predicate,
              span,
            ),
          );
    if (predicate !== "empty" && subject.operation === "closure")
      [predicate, subject] = ["acyclic", subject.operands[0]];
    // With nothing in it, a check always passes and a flag is never raised.
    if (!isEmptyTerm(subject) || isNegated !== (role === "flag"))
      this.checks.push({ role, predicate, isNegated, text, span, name, subject });
  }

  choose(name: string, set: CatValue, span: Span): CatValue {
    const { terms } = this;
    if (set.kind === "values" && set.members.length === 1) return set.members[0];
    if (set.kind !== "orders" || set.set.phase > Phase.finalWrites) {
      const members = this.interpreted([set], ({ operators }) => operators.domain.known(set));
      const phase = members.phase > Phase.finalWrites ? Phase.lateChoices : Phase.finalWrites;
      const term = terms.fresh("choice", "unknown", [members], { phase });
      this.choices.push({ term, set: members, span });
      return asValue(term);
    }
    const relation = (operation: MatrixOperation, ...operands: Term[]): Term =>
      terms.apply(operation, "relation", operands);
    const isByLocation = set.name !== "linearisations";
    const among = relation("product", set.set, set.set);
    const square = isByLocation
      ? relation("intersection", among, terms.shared("input", "relation", [], { name: "loc" }))
      : among;
    const pairs = relation("difference", square, relation("identity", set.set));
    const needed = relation("intersection", square, set.base);
    const term = terms.fresh("choice", "relation", [pairs], { phase: Phase.orders });
    this.orders.push({ name, term, pairs, least: this.bounds.of(needed, true), isByLocation });
    this.uppers.set(term, relation("difference", pairs, relation("inverse", term)));
    // The rest of its base is known only later.
    const text = `${name} extends the relation that it is made from`;
    if (needed.phase > Phase.finalWrites)
      this.checks.push({
        role: "check",
        predicate: "empty",
        isNegated: false,
        name,
        text,
        span,
        subject: relation("difference", needed, term),
      });
    return asValue(term);
  }

  /** Statements that need an execution become one check, which fails where any of theirs does. */
  deferStatement(statement: Statement, scope: Scope, name: string | undefined, run: Deferred): void {
    const failure = this.interpreted(
      freeNames(statement).map((used) => boundIn(scope, used)),
      run,
    );
    const { span, kind } = statement;
    const subject = this.terms.shared("inhabited", "set", [failure]);
    const text = `every check in this ${kind} holds`;
    this.checks.push({
      role: "check",
      predicate: "empty",
      isNegated: false,
      name: name ?? `${kind} at line ${span.line}`,
      text,
      span,
      subject,
    });
  }

  declareTags(tags: readonly string[], outer: Scope): Scope {
    const tagged = (tag: string): Term => this.terms.shared("input", "set", [], { name: `'${tag}` });
    return { names: new Map(tags.map((tag) => [nameOfTagged(tag), asValue(tagged(tag))])), outer };
  }

  /** As in herd7, a file is read again each time, and sees the names as they then are. */
  include(file: string, scope: Scope, span?: Span): Scope {
    if (this.open.includes(file)) throw new InputError(span, `${file} includes itself`);
    this.open.push(file);
    const after = this.runFile(file, scope, span);
    this.open.pop();
    return after;
  }

  private runFile(file: string, scope: Scope, span: Span | undefined): Scope {
    const own = Object.hasOwn(this.files.included, file) ? this.files.included[file] : undefined;
    if (!own && !Object.hasOwn(standardFiles, file))
      throw new InputError(span, `cannot find the file ${file}`, { help: "give its folder with -I" });
    const source = own ?? { file: `<${file}>`, text: standardFiles[file] };
    if (!/\baarch64deps\.cat$/.test(file)) return this.run(source, scope);
    return readCat(source).reduce(
      (before, statement) => this.withArmDependencies(execute([statement], before, this), before),
      scope,
    );
  }

  /** Puts Fenceline's own in the place of each dependency that the latest definition takes from register events. */
  private withArmDependencies(scope: Scope, before: Scope): Scope {
    const refused =
      scope.outer === before ? [...scope.names].filter(([, value]) => this.refusalIn(this.termsIn([value]))) : [];
    if (refused.length === 0) return scope;
    const supplied = this.run({ file: "<dependencies>", text: armDependencies }, before);
    const names = refused.flatMap(([name]) => {
      const value = boundIn(supplied, name);
      return value && value !== boundIn(before, name) ? [[name, value] as const] : [];
    });
    return { names: new Map(names), outer: scope };
  }

  private refusalIn(terms: readonly Term[]): Term | undefined {
    return [...partsOf(terms)].find(({ operation }) => operation === "refused");
  }

  private run(source: SourceText, scope: Scope): Scope {
    return execute(readCat(source), scope, this);
  }

  compile(): CompiledModel {
    const { terms, files, vocabulary, deferred, orders, choices, bounds } = this;
    const [readsFrom, mayReadFrom] = [0, 1].map(() =>
      terms.fresh("choice", "relation", [], { phase: Phase.readsFrom }),
    );
    const finalWrites = terms.fresh("choice", "set", [], { phase: Phase.finalWrites });
    this.uppers.set(readsFrom, mayReadFrom);
    const names = new Map<string, Bound>(primitiveNames.map((name) => [name, { kind: "primitive", name }]));
    for (const [name, sort] of registerNames) names.set(name, asValue(terms.shared("refused", sort, [], { name })));
    for (const [name, sort] of inputsOf(vocabulary))
      names.set(name, sort ? asValue(terms.shared("input", sort, [], { name })) : empty);
    names.set("rf", asValue(readsFrom)).set("FW", asValue(finalWrites));
    const start = this.include("stdlib.cat", { names, outer: undefined });
    this.run(files.model, files.bell ? this.run(files.bell, start) : start);

    const uses = [...this.checks, ...choices.map(({ set, span }) => ({ subject: set, span }))];
    for (const { subject, span } of uses) {
      const refused = this.refusalIn([subject]);
      if (refused)
        throw notModelled(
          `${refused.name}, which is about register events and which this depends on,`,
          span,
          "use the dependencies addr, data and ctrl",
        );
    }
    const checks = this.checks.map((check): Check => {
      const [lower, upper] = [true, false].map((isLower) => bounds.of(check.subject, isLower));
      return {
        ...check,
        lower,
        upper,
        cost: [...partsOf([check.subject])].filter(({ phase }) => phase > Phase.orders).length,
      };
    });
    return { files, vocabulary, terms, deferred, readsFrom, mayReadFrom, finalWrites, orders, choices, checks };
  }
}

export const compileModel = (files: ModelFiles, vocabulary: Vocabulary): CompiledModel =>
  new Compiler(files, vocabulary).compile();
