/**
 * A `.cat` model as a memory system. A step gives one access its part in a candidate execution: a read its source, and a
 * write whether it is the last. Steps may come in any order, and the last is taken only if the model allows the whole.
 */

import { placeName, valueName } from "../program/fragments.js";
import type {
  Budget,
  Communication,
  EventId,
  Fault,
  Judgement,
  KeptOrder,
  Machine,
  MemorySystem,
  Rule,
  State,
  Step,
  StepDescription,
  Store,
  Visitor,
} from "../program/machine.js";
import type { Path } from "../program/path.js";
import type { Setting } from "../program/setting.js";
import { Candidates, type Request } from "./candidates.js";
import type { Check, CompiledModel } from "./compile.js";
import { offendersOf } from "./offence.js";
import { Results, undecided } from "./results.js";
import { type CatEvent, Structure, writes } from "./structure.js";

/** A state has an entry for each event: 0 before its step. A step is an event and its entry. */
const entryOf = (source: number, isFinal: boolean): number => 2 * (source + 2) + +isFinal;
const sourceIn = (entry: number): number => (entry === 0 ? undecided : (entry >> 1) - 2);
const entryBits = 12;
const entryIn = (step: Step): number => step & ((1 << entryBits) - 1);

/** What the model says of one finished state. */
interface Verdict {
  readonly judgement: Judgement;
  /** For each location, its writes in the model's first coherence order that allows it. */
  readonly coherence: readonly (readonly number[])[];
}

const thinAir = "the model allows a value that comes out of thin air";

const ruleOf = ({ name, text, span }: Check): Rule => ({
  name,
  source: `${span.source.file}:${span.line}`,
  says: text,
});

export class CatMachine implements Machine {
  private readonly structure: Structure;
  private readonly results: Results;
  private readonly candidates: Candidates;
  private readonly accesses: readonly CatEvent[];
  /** The state whose sources `results` has, and its verdict once that is known. */
  private loaded: State | undefined;
  private verdict: Verdict | undefined;
  private finals: readonly number[] = [];

  constructor(
    private readonly model: CompiledModel,
    private readonly paths: readonly Path[],
    private readonly executable: Setting,
  ) {
    this.structure = new Structure(paths, executable, model.vocabulary);
    this.results = new Results(this.structure);
    this.candidates = new Candidates(model, this.structure, this.results);
    this.accesses = this.structure.events.filter(({ read, write }) => read ?? write);
  }

  initial(): State {
    return new Int32Array(this.structure.events.length);
  }

  finished(state: State): boolean {
    return this.accesses.every(({ id }) => state[id] !== 0);
  }

  enabled(state: State): Step[] {
    const { accesses, structure, results } = this;
    return accesses.flatMap((access) => {
      const { id, location, read, write } = access;
      if (state[id] !== 0) return [];
      const rivals = accesses.filter((other) => other !== access && other.write && other.location === location);
      const mayBeLast =
        write !== undefined && structure.observed.includes(location) && !rivals.some((other) => state[other.id] & 1);
      const ends = !mayBeLast ? [false] : rivals.some((other) => state[other.id] === 0) ? [false, true] : [true];
      return (read ? results.candidatesFor(access) : [undecided]).flatMap((source) =>
        ends.map((isFinal) => (id << entryBits) | entryOf(source, isFinal)),
      );
    });
  }

  next(state: State, step: Step): State | undefined {
    const next = state.with(step >> entryBits, entryIn(step));
    this.load(next);
    if (this.results.breaksGuard()) return undefined;
    return !this.finished(next) || this.verdictOf(next) ? next : undefined;
  }

  private load(state: State): void {
    const { results, structure } = this;
    if (state === this.loaded) return;
    for (const { id } of results.reads) results.setSource(id, sourceIn(state[id]));
    if (this.finished(state) && !results.isGrounded()) results.acceptsCopies();
    this.finals = structure.locations.map(
      (_, location) =>
        this.accesses.find((access) => access.location === location && state[access.id] & 1)?.id ?? location,
    );
    this.loaded = state;
    this.verdict = undefined;
  }

  /** Whether its values can stand. In a litmus test, one that depends on itself is treated as herd7 treats it. */
  private hasValues(): boolean {
    return this.results.isGrounded() || !this.executable.litmus || this.results.acceptsCopies();
  }

  private get isAtFrontier(): boolean {
    return this.paths.some(({ ending }) => ending.kind === "frontier");
  }

  private idOf({ thread, read, event }: CatEvent): EventId {
    return { thread, index: (read ?? event)?.index ?? 0 };
  }

  private offendersOf(check: Check): EventId[] {
    const events = offendersOf(this.candidates.evaluation, check).map((id) => this.structure.events[id]);
    return events.filter(({ event }) => event).map((event) => this.idOf(event));
  }

  /** While `candidates` has an allowed candidate in hand. */
  private verdictNow(raised: readonly Check[]): Verdict {
    const { structure, candidates, model } = this;
    const faults = raised
      .filter(({ role }) => role === "undefined_unless")
      .map((check): Fault => {
        const events = this.offendersOf(check).slice(0, 2);
        const isRace = events.length === 2 && events[0].thread !== events[1].thread;
        return {
          kind: isRace ? "race" : "undefined",
          cause: `the model's check ${check.name} fails, which makes the program undefined`,
          events,
        };
      });
    const flags = raised.filter(({ role }) => role === "flag").map(({ name }) => name);
    const order = model.orders.find(({ isByLocation }) => isByLocation) ?? model.orders.at(0);
    const { matrices } = candidates.evaluation;
    const room = order && candidates.evaluation.roomOf(order.term);
    const rank = (id: number): number =>
      room ? -matrices.membersOf(room, id).length : +candidates.finals.includes(id);
    const coherence = structure.locations.map((_, location) =>
      this.accesses
        .flatMap((access) => (access.write && access.location === location ? access.id : []))
        .sort((a, b) => rank(a) - rank(b)),
    );
    return { judgement: { faults, flags, doubt: this.results.isGrounded() ? undefined : thinAir }, coherence };
  }

  /** The request for just the candidates of a finished state. */
  private requestFor(state: State, rest: Pick<Request, "onAllowed" | "coherence">): Request {
    this.load(state);
    const { finals } = this;
    this.loaded = undefined;
    return {
      sources: (read) => [sourceIn(state[read])],
      finals: (location) => [finals[location]],
      isWanted: (isComplete) => !isComplete || this.hasValues(),
      ...rest,
    };
  }

  /** Nothing where the model forbids it. Its flags are those of any of the model's own choices. */
  private verdictOf(state: State): Verdict | undefined {
    if (state === this.loaded && this.verdict) return this.verdict;
    const verdicts: Verdict[] = this.isAtFrontier ? [{ judgement: { faults: [] }, coherence: [] }] : [];
    const onAllowed = (raised: readonly Check[]): boolean => {
      if (raised.length > 0 || verdicts.length === 0) verdicts.push(this.verdictNow(raised));
      return raised.length === this.candidates.open.length && this.model.choices.length === 0;
    };
    if (verdicts.length === 0) this.candidates.search(this.requestFor(state, { onAllowed }), { states: Infinity });
    this.load(state);
    const shown = verdicts.find(({ judgement }) => judgement.faults.length > 0) ?? verdicts.at(0);
    const flags = [...new Set(verdicts.flatMap(({ judgement }) => judgement.flags ?? []))];
    this.verdict = shown && { ...shown, judgement: { ...shown.judgement, flags } };
    return this.verdict;
  }

  /** The observed reads' results and the last values, or nothing while one of them is not known. */
  private keyOfResult(): string | undefined {
    const { paths, results, structure, candidates } = this;
    let key = "";
    for (let thread = 0; thread < paths.length; thread++) {
      for (const read of paths[thread].observedReads) {
        const bits = results.resultOf(thread, read);
        if (bits === undefined) return undefined;
        key += `${bits},`;
      }
    }
    for (const location of structure.observed) {
      const bits = results.written(structure.events[candidates.finals[location]]);
      if (bits === undefined) return undefined;
      key += `${bits},`;
    }
    return key;
  }

  private stateNow(finals: readonly number[]): State {
    const state = this.initial();
    for (const { id, location } of this.accesses)
      state[id] = entryOf(this.results.sources[id], finals[location] === id);
    this.loaded = state;
    this.finals = finals;
    return state;
  }

  search(budget: Budget, visit: Visitor): void {
    const { candidates, results, structure } = this;
    if (this.isAtFrontier && this.executable.litmus) {
      this.probe(budget, visit, 0);
      return;
    }
    /** For each result, the flags that have been raised with it. */
    const seen = new Map<string, Set<Check>>();
    const isWanted = (isComplete: boolean): boolean => {
      if (isComplete && !this.hasValues()) return false;
      const raised = seen.size === 0 ? undefined : seen.get(this.keyOfResult() ?? "unknown");
      return !raised || candidates.open.some((flag) => !raised.has(flag));
    };
    const onAllowed = (raised: readonly Check[]): boolean => {
      const key = results.isGrounded() ? (this.keyOfResult() ?? "") : "thin air";
      const before = seen.get(key);
      if (before && raised.every((flag) => before.has(flag))) return false;
      seen.set(key, new Set([...(before ?? []), ...raised]));
      const state = this.stateNow(candidates.finals);
      const verdict = this.verdictNow(raised);
      this.verdict = verdict;
      return visit(state, () => this.stepsTo(state, verdict));
    };
    candidates.search(
      { sources: (read) => results.candidatesFor(structure.events[read]), isWanted, onAllowed },
      budget,
    );
    this.loaded = undefined;
  }

  /** A model says nothing of a run that is not over. So in a litmus test every address that the guards allow at a frontier is followed. */
  private probe(budget: Budget, visit: Visitor, at: number): boolean {
    const { results, paths } = this;
    const isKnown = paths.every(
      ({ ending }, thread) =>
        ending.kind !== "frontier" || !ending.probe || results.valueOf(thread, ending.probe) !== undefined,
    );
    if (isKnown) return visit(this.stateNow([]), () => []);
    const read: CatEvent | undefined = results.reads[at];
    if (!read) return false;
    const isOver = results.candidatesFor(read).some((source) => {
      results.setSource(read.id, source);
      return --budget.states < 0 || (!results.breaksGuard() && this.probe(budget, visit, at + 1));
    });
    results.setSource(read.id, undecided);
    return isOver;
  }

  /** In an order that is as near to an interleaving as the execution allows, with each value known when it is shown. */
  private stepsTo(state: State, { coherence }: Verdict): Step[] {
    const rank = (id: number, location: number): number => coherence[location].indexOf(id);
    const weight = (earlier: CatEvent, later: CatEvent): number => {
      const isSameThread = earlier.thread === later.thread;
      const isNeeded =
        isSameThread && earlier.read && later.write && (later.write.value.needs >> BigInt(earlier.read.index)) & 1n;
      if (isNeeded || sourceIn(state[later.id]) === earlier.id) return 1 << 16;
      const seen = earlier.write ? earlier.id : sourceIn(state[earlier.id]);
      if (
        later.write &&
        earlier.location === later.location &&
        rank(seen, later.location) < rank(later.id, later.location)
      )
        return 1 << 8;
      return +(isSameThread && earlier.id < later.id);
    };
    const left = this.accesses.map((access) => ({
      access,
      waits: this.accesses.reduce((sum, other) => sum + (other === access ? 0 : weight(other, access)), 0),
    }));
    return this.accesses.map(() => {
      const first = left.reduce((best, other) => (other.waits < best.waits ? other : best));
      left.splice(left.indexOf(first), 1);
      for (const other of left) other.waits -= weight(first.access, other.access);
      return (first.access.id << entryBits) | state[first.access.id];
    });
  }

  resultOf(state: State, thread: number, event: number): bigint {
    this.load(state);
    return this.results.resultOf(thread, event) ?? 0n;
  }

  memoryAt(state: State, address: number, size: number): bigint {
    this.load(state);
    return this.results.memoryAt({ address, size }, this.finals);
  }

  judge(state: State): Judgement {
    return this.verdictOf(state)?.judgement ?? { faults: [] };
  }

  describe(state: State, step: Step): StepDescription[] {
    const { structure, results, executable } = this;
    const access = structure.events[step >> entryBits];
    const { thread, read, write, location } = access;
    const { address, size } = structure.locations[location];
    this.load(state.with(access.id, entryIn(step)));
    const content = (bits: bigint | undefined): string =>
      `${placeName(executable.image, address)} = ${bits === undefined ? "?" : valueName(executable.image, bits, size)}`;
    const lines: StepDescription[] = [];
    if (read) {
      const source = structure.events[sourceIn(entryIn(step))];
      const from = source.write ? `P${source.thread}'s write` : "the initial value";
      lines.push({
        thread,
        event: read.index,
        action: "read",
        effect: `reads ${content(results.written(source))} from ${from}`,
      });
    }
    if (write)
      lines.push({ thread, event: write.index, action: "write", effect: `writes ${content(results.written(access))}` });
    return lines;
  }

  stores(state: State): Store[] {
    const { structure, executable, results } = this;
    this.load(state);
    const contents = structure.locations.map(({ address, size }, location) => {
      const made = structure.events.filter(
        (event) => event.location === location && writes(event) && (!event.write || state[event.id] !== 0),
      );
      return `${placeName(executable.image, address)} = ${made.map((event) => valueName(executable.image, results.written(event) ?? 0n, size)).join(", ")}`;
    });
    return [{ name: "writes so far", contents }];
  }

  private stateAfter(steps: readonly Step[]): State {
    const state = this.initial();
    for (const step of steps) state[step >> entryBits] = entryIn(step);
    return state;
  }

  communication(steps: readonly Step[]): Communication {
    const { events } = this.structure;
    const state = this.stateAfter(steps);
    const asWrite = ({ thread, write }: CatEvent): EventId | undefined => write && { thread, index: write.index };
    const readsFrom = this.results.reads
      .filter(({ id }) => state[id] !== 0)
      .map((read) => ({ read: this.idOf(read), write: asWrite(events[sourceIn(state[read.id])]) }));
    const coherence = (this.finished(state) && this.verdictOf(state)?.coherence) || [];
    return { readsFrom, coherence: coherence.map((list) => list.flatMap((id) => asWrite(events[id]) ?? [])) };
  }

  /** A model has no list of them. These are the pairs of one thread that are in a relation which may have no cycle. */
  keptOrders(state: State, checks = this.model.checks): KeptOrder[] {
    const { accesses, candidates, model } = this;
    const { evaluation } = candidates;
    const orders = checks.filter(({ role, predicate }) => role === "check" && predicate !== "empty");
    let kept: KeptOrder[] = [];
    const keptBetween = (a: CatEvent, b: CatEvent): KeptOrder[] => {
      const check = orders.find(({ subject }) => evaluation.matrices.has(evaluation.at(subject), a.id, b.id));
      if (!check) return [];
      const [earlier, later] = [a, b].map(({ read, write }) => [read, write].flatMap((half) => half?.index ?? []));
      return earlier.flatMap((i) =>
        later.map((j) => ({ thread: a.thread, earlier: i, later: j, rule: check.name, says: check.text })),
      );
    };
    const onAllowed = (): boolean => {
      kept = accesses.flatMap((a) =>
        accesses.flatMap((b) => (a.thread === b.thread && a.id < b.id ? keptBetween(a, b) : [])),
      );
      return true;
    };
    const isAllowed = candidates.search(this.requestFor(state, { onAllowed }), { states: Infinity });
    // `why` asks about a run that the model forbids.
    if (isAllowed || model.checks.length === 0) return kept;
    return new CatMachine({ ...model, checks: [] }, this.paths, this.executable).keptOrders(state, checks);
  }

  /** For a run of this machine: the first of these checks that it fails, with the events to blame. */
  offenceIn(steps: readonly Step[], checks: readonly Check[]): { rule: Rule; events: EventId[] } | undefined {
    let found: { rule: Rule; events: EventId[] } | undefined;
    const onAllowed = (): boolean => {
      const check = checks.find((other) => !this.candidates.passes(other));
      const halves = (id: EventId): EventId[] =>
        this.structure.partsOf[id.thread].flatMap((parts, index) =>
          parts === this.structure.partsOf[id.thread][id.index] ? { thread: id.thread, index } : [],
        );
      found = check && { rule: ruleOf(check), events: this.offendersOf(check).flatMap(halves) };
      return true;
    };
    this.candidates.search(this.requestFor(this.stateAfter(steps), { onAllowed }), { states: Infinity });
    return found;
  }

  /** Whether the model allows what another machine's run on the same paths has read and ordered. */
  allows({ readsFrom, coherence }: Communication): boolean {
    const { partsOf, events } = this.structure;
    const at = ({ thread, index }: EventId, location: number): number | undefined =>
      partsOf[thread][index].find((part) => part.location === location)?.id;
    const pairs = coherence.flatMap((list) =>
      list
        .slice(1)
        .flatMap((later, i) =>
          partsOf[later.thread][later.index].flatMap(({ id, location }) =>
            list.slice(0, i + 1).map((earlier) => [at(earlier, location) ?? location, id] as const),
          ),
        ),
    );
    // A read of several fragments lists its sources, but not which is whose.
    const sources = (id: number): number[] => {
      const { thread, read, location } = events[id];
      const own = readsFrom.filter((link) => link.read.thread === thread && link.read.index === read?.index);
      return [...new Set(own.flatMap(({ write }) => (write ? (at(write, location) ?? []) : location)))];
    };
    this.loaded = undefined;
    return this.candidates.search({ sources, coherence: pairs, onAllowed: () => true }, { states: Infinity });
  }
}

export const catSystem = (model: CompiledModel): MemorySystem => ({
  name: model.files.model.file,
  // Each of these rests on coherence, or on an order that dependencies give. A program's loops are too long to do without
  // lazy paths: there a turn is tried only if the model allows the run up to it.
  without: ({ litmus }) => ["feasibility", "dependency-approximation", ...(litmus ? ["lazy-paths"] : [])],
  machine: (paths, executable) => new CatMachine(model, paths, executable),
  relaxations() {
    const axioms = model.checks.filter(({ role }) => role === "check");
    // First each axiom alone, and then more and more of them. The last of a model are seldom its most basic.
    const lifted = [...axioms.map((axiom) => [axiom]), ...axioms.map((_, i) => axioms.slice(i))].reverse();
    return lifted
      .sort((a, b) => a.length - b.length)
      .map((checks) => {
        const lax = { ...model, checks: axioms.filter((axiom) => !checks.includes(axiom)) };
        return {
          system: catSystem(lax),
          offenceIn: (paths, executable, steps) => new CatMachine(lax, paths, executable).offenceIn(steps, checks),
        };
      });
  },
});
