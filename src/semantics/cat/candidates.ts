/**
 * Makes up the candidate executions of one structure, and asks the model about each: the last writes and the choices that
 * need nothing else, then each total order event by event, then the source of each read, then the remaining choices.
 * Nothing but the model rules a candidate out. `bounds.ts` has the argument for giving up on a partial one.
 */
import { InputError } from "../../syntax/diagnostic.js";
import type { Budget } from "../program/machine.js";
import type { Check, CompiledModel, MemberChoice } from "./compile.js";
import { Evaluation } from "./evaluation.js";
import { type Results, undecided } from "./results.js";
import { type Structure, writes } from "./structure.js";
import { Phase } from "./terms.js";

/** What narrows a search, and what it is to do with each candidate. A `true` from it ends the search. */
export interface Request {
  /** For each read the sources to try, and for each observed location the last writes. */
  readonly sources: (read: number) => readonly number[];
  readonly finals?: (location: number) => readonly number[];
  /** Pairs of writes that each order by location must have. */
  readonly coherence?: readonly (readonly [number, number])[];
  /** Whether a candidate with all its sources, or with those so far, could tell anything new. */
  readonly isWanted?: (isComplete: boolean) => boolean;
  readonly onAllowed: (raised: readonly Check[]) => boolean;
}

/** A partial candidate is held to the checks of at most this cost, and to all if it has this many completions. */
const [cheap, manyCompletions] = [24, 24];

export class Candidates {
  readonly evaluation: Evaluation;
  /** By location. */
  readonly finals: number[] = [];
  /** The flags that some completion of the present choices might raise. */
  open: readonly Check[] = [];
  private readonly checks: Check[];
  private readonly flags: readonly Check[];
  private request!: Request;
  private budget: Budget = { states: 0 };
  private options: readonly (readonly number[])[] = [];
  /** For each read, how many ways there are to give it and the later ones their sources. */
  private completions: number[] = [];
  private reads: readonly number[] = [];

  constructor(
    private readonly model: CompiledModel,
    private readonly structure: Structure,
    private readonly results: Results,
  ) {
    this.evaluation = new Evaluation(model, structure, (a, b) => results.valueAt(a) === results.valueAt(b));
    this.checks = model.checks.filter(({ role }) => role === "check").sort((a, b) => a.cost - b.cost);
    this.flags = model.checks.filter(({ role }) => role !== "check");
  }

  /** Whether the request, or the budget, ended it early. */
  search(request: Request, budget: Budget): boolean {
    const { model, evaluation, results, structure } = this;
    const { matrices } = evaluation;
    const isObserved = ({ thread, read }: (typeof results.reads)[number]): number =>
      +structure.paths[thread].observedReads.includes(read?.index ?? -1);
    this.request = request;
    this.budget = budget;
    // A result that has been seen is told soonest if the observed reads come first.
    this.reads = results.reads.toSorted((a, b) => isObserved(b) - isObserved(a)).map(({ id }) => id);
    this.options = this.reads.map(request.sources);
    this.completions = [1];
    for (const { length } of this.options.toReversed()) this.completions.unshift(length * this.completions[0]);
    if (this.completions[0] === 0) return false;
    for (const term of [
      model.readsFrom,
      model.mayReadFrom,
      model.finalWrites,
      ...model.orders.map((order) => order.term),
    ]) {
      const room = evaluation.roomOf(term);
      matrices.words.fill(0, room, room + matrices.lengthOf(term.sort));
    }
    for (const [i, read] of this.reads.entries()) {
      results.setSource(read, undecided);
      for (const source of this.options[i]) matrices.add(evaluation.roomOf(model.mayReadFrom), source, read);
    }
    return this.chooseFinal(0);
  }

  /** The initial write is last only if it is alone. */
  lastWritesOf(location: number): number[] {
    const own = this.structure.events
      .filter((event) => event.location === location && writes(event))
      .map(({ id }) => id);
    return own.slice(own.length > 1 ? 1 : 0);
  }

  private isSpent(): boolean {
    this.budget.states -= 1 + (this.evaluation.work >> 1);
    this.evaluation.work = 0;
    return this.budget.states < 0;
  }

  private chooseFinal(at: number): boolean {
    const { evaluation, model } = this;
    const location: number | undefined = this.structure.observed[at];
    if (location === undefined) {
      evaluation.change(Phase.finalWrites);
      return this.chooseMembers(Phase.finalWrites, 0, () => this.startOrders());
    }
    const room = evaluation.roomOf(model.finalWrites);
    return (this.request.finals?.(location) ?? this.lastWritesOf(location)).some((write) => {
      this.finals[location] = write;
      evaluation.matrices.add(room, 0, write);
      if (this.chooseFinal(at + 1)) return true;
      evaluation.matrices.remove(room, 0, write);
      return false;
    });
  }

  private chooseMembers(phase: number, at: number, goOn: () => boolean): boolean {
    const { evaluation } = this;
    const choice: MemberChoice | undefined = this.model.choices[at];
    if (!choice) return goOn();
    if (choice.term.phase !== phase) return this.chooseMembers(phase, at + 1, goOn);
    const members =
      evaluation.interpreter.operators.membersOf(evaluation.valueOf(choice.set), "with", choice.span) ?? [];
    return members.some((member) => {
      evaluation.choose(choice.term, member);
      return this.isSpent() || this.chooseMembers(phase, at + 1, goOn);
    });
  }

  /** Whether every completion fails a check. */
  private isHopeless(completions: number): boolean {
    const { checks, evaluation } = this;
    for (let i = 0; i < checks.length && (checks[i].cost <= cheap || completions >= manyCompletions); i++)
      if (!checks[i].isNegated && !evaluation.holds(checks[i], checks[i].lower)) return true;
    return false;
  }

  private startOrders(): boolean {
    const { evaluation } = this;
    // A test that holds of the upper bound holds of the subject.
    this.open = this.flags.filter(
      (flag) => flag.isNegated !== (flag.role === "flag") || !evaluation.holds(flag, flag.upper),
    );
    return this.startOrder(0);
  }

  private startOrder(at: number): boolean {
    const { evaluation, model } = this;
    const { matrices } = evaluation;
    if (at === model.orders.length)
      return !(this.reads.length > 0 && this.isHopeless(this.completions[0])) && this.chooseSource(0);
    const { term, pairs, least, isByLocation } = model.orders[at];
    const [room, among, known] = [evaluation.roomOf(term), evaluation.at(pairs), evaluation.at(least)];
    if (!matrices.isIrreflexive(known)) return false;
    const classes = this.structure.events
      .map(({ id }) => [id, ...matrices.membersOf(among, id)])
      .filter(([first, second]) => first < second);
    matrices.words.copyWithin(room, known, known + matrices.size);
    for (const [a, b] of (isByLocation && this.request.coherence) || []) matrices.add(room, a, b);
    evaluation.change(Phase.orders);
    if (this.extendOrder(at, classes, 0, classes[0])) return true;
    matrices.words.fill(0, room, room + matrices.size);
    evaluation.change(Phase.orders);
    return false;
  }

  /** Puts one of the events that are `left` of a class before the others. */
  private extendOrder(
    at: number,
    classes: readonly number[][],
    index: number,
    left: readonly number[] | undefined,
  ): boolean {
    if (!left) return this.startOrder(at + 1);
    if (left.length === 1) return this.extendOrder(at, classes, index + 1, classes[index + 1]);
    const { evaluation } = this;
    const { matrices } = evaluation;
    const room = evaluation.roomOf(this.model.orders[at].term);
    const firsts = left.filter((event) => !left.some((other) => matrices.has(room, other, event)));
    const isLast = left.length === 2 && index === classes.length - 1;
    return firsts.some((first) => {
      const rest = left.filter((event) => event !== first);
      const added = rest.filter((event) => !matrices.has(room, first, event));
      for (const event of added) matrices.add(room, first, event);
      if (added.length > 0) evaluation.change(Phase.orders);
      const isHopeless = firsts.length > 1 && !isLast && this.isHopeless(0);
      if (this.isSpent() || (!isHopeless && this.extendOrder(at, classes, index, rest))) return true;
      for (const event of added) matrices.remove(room, first, event);
      if (added.length > 0) evaluation.change(Phase.orders);
      return false;
    });
  }

  private chooseSource(at: number): boolean {
    const { evaluation, results, model, request } = this;
    const { matrices } = evaluation;
    if (at === this.reads.length)
      return request.isWanted?.(true) !== false && this.chooseMembers(Phase.lateChoices, 0, () => this.judge());
    const [read, options] = [this.reads[at], this.options[at]];
    const [certain, possible] = [evaluation.roomOf(model.readsFrom), evaluation.roomOf(model.mayReadFrom)];
    const isInner = at + 1 < this.reads.length;
    for (const source of options) matrices.remove(possible, source, read);
    for (const source of options) {
      results.setSource(read, source);
      if (results.breaksGuard() || (isInner && request.isWanted?.(false) === false)) continue;
      matrices.add(certain, source, read);
      matrices.add(possible, source, read);
      evaluation.change(Phase.readsFrom);
      const isHopeless = this.completions[at + 1] > 1 && this.isHopeless(this.completions[at + 1]);
      if (this.isSpent() || (!isHopeless && this.chooseSource(at + 1))) return true;
      matrices.remove(certain, source, read);
      matrices.remove(possible, source, read);
    }
    for (const source of options) matrices.add(possible, source, read);
    results.setSource(read, undecided);
    evaluation.change(Phase.readsFrom);
    return false;
  }

  passes(check: Check): boolean {
    return this.evaluation.holds(check, check.subject) !== check.isNegated;
  }

  private judge(): boolean {
    if (!this.checks.every((check) => this.passes(check))) return false;
    const raised = this.open.filter((flag) => this.passes(flag) === (flag.role === "flag"));
    const broken = raised.find(({ role }) => role === "assert");
    if (broken) throw new InputError(broken.span, `the model's assertion ${broken.name} fails`);
    return this.request.onAllowed(raised);
  }
}
