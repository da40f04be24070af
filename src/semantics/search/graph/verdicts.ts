/** The end of an execution graph. If it may show something new, the machine runs it, and what that run shows is recorded. */

import { Annotation, type Event, type Instruction, isRead } from "../../program/event.js";
import type { Executable } from "../../program/executable.js";
import { intersects } from "../../program/fragments.js";
import type { GraphEvent, Location } from "../../program/graph.js";
import type { Coherence } from "../../program/machine.js";
import { type Path, prefixOf, unstartedPath } from "../../program/path.js";
import { onlyWaits, waitIn } from "../../reductions/awaits.js";
import type { KeptRepeats } from "../../reductions/repeated-stores.js";
import type { Symmetry } from "../../reductions/symmetry.js";
import { substituted } from "../../values/integer.js";
import { bitOf, constant } from "../../values/value.js";
import type { Findings } from "../findings.js";
import { mostEventsInRun } from "../path-search.js";
import { RunReader } from "../run.js";
import type { Dependencies } from "./dependencies.js";
import type { Execution } from "./execution.js";
import type { Faults } from "./faults.js";
import type { Memory } from "./memory.js";
import { type EndNode, type Node, optionsOf, type Read, type ThreadTree } from "./thread-tree.js";

const latest = ({ writes }: Location): GraphEvent => writes[writes.length - 1];
const endingOf = ({ segment }: Node): Path["ending"] => segment.path.ending;

export class Verdicts {
  /** How many executions the machine has run. */
  runs = 0;
  private readonly executable: Executable;
  private readonly seen = new Set<string>();
  private readonly blamed = new Map<Instruction, Set<Instruction | undefined>>();
  private readonly observed: Location[] = [];
  private locationsKnown = 0;
  private readonly results = new WeakMap<EndNode, string>();

  constructor(
    private readonly findings: Findings,
    private readonly execution: Execution,
    private readonly tree: ThreadTree,
    private readonly memory: Memory,
    private readonly faults: Faults,
    private readonly repeats: KeptRepeats,
    private readonly symmetry: Symmetry,
    private readonly dependencies: Dependencies | undefined,
  ) {
    this.executable = findings.executable;
  }

  /** For a graph in which no thread can go on. Tells whether it is a whole execution. */
  judge(): boolean {
    const { execution, faults } = this;
    if (execution.promises.length > 0) return false;
    this.repeats.note(faults.countInterleavedRepeats());
    const { size } = execution;
    const isSettled = this.settle();
    const suspicions = faults.suspicions();
    const keys = this.keysOf(isSettled);
    // A race of the IR changes values, so each execution with one is judged, unless the program is undefined anyway.
    const isSuspect = suspicions.length > 0 || execution.cursors.some((cursor) => cursor?.segment.isSuspect);
    const isNew =
      keys.some((key) => !this.seen.has(key)) ||
      (isSuspect && !this.findings.isUndefined) ||
      suspicions.some(([first, second]) => !this.blamed.get(first)?.has(second));
    if (isNew && this.run(isSettled)) {
      // The key of a suspect execution does not say all, so it stands for no other.
      if (!isSuspect || this.findings.isUndefined) for (const key of keys) this.seen.add(key);
      for (const [first, second] of suspicions)
        this.blamed.set(first, (this.blamed.get(first) ?? new Set()).add(second));
    }
    execution.shrinkTo(size);
    return isSettled;
  }

  /** Whether every thread exits or waits for ever. If so, the reads that were left out for only waiting are added. */
  private settle(): boolean {
    const { cursors } = this.execution;
    for (let thread = 0; thread < cursors.length; thread++) if (!this.isSettled(thread)) return false;
    for (let thread = 0; thread < cursors.length; thread++) {
      const cursor = cursors[thread];
      if (cursor?.kind === "read") this.addWait(thread, cursor);
      else if (cursor) this.symmetry.vet(thread, cursor.segment.path);
    }
    return true;
  }

  private waitAt(node: Node & { kind: "read" }): { read: Node & { kind: "read" }; next: Node } | undefined {
    for (const read of node.reads) {
      const next = this.tree.after(read, node.location, latest(node.location).value);
      const option = optionsOf(next).find((each) => onlyWaits(read, each) && waitIn(each));
      if (option) return { read: { ...node, reads: [read] }, next: option };
    }
    return undefined;
  }

  private isSettled(thread: number): boolean {
    const cursor = this.execution.cursors[thread];
    if (!cursor || (cursor.kind === "end" && endingOf(cursor).kind === "exit")) return true;
    const waiting = cursor.kind === "read" ? this.waitAt(cursor)?.next : cursor;
    const ending = waiting && (cursor.kind === "read" || cursor.kind === "end") ? waitIn(waiting) : undefined;
    if (!ending) return false;
    const own = this.execution.threads[thread];
    for (let i = own.length - 1; i >= 0 && own[i].action.event.index >= ending.from; i--) {
      const { location, writes, value, annotations, action } = own[i];
      if (action.event.isLocking && (writes || own[i + 1]?.source === own[i])) continue;
      if (location && value !== latest(location).value && (writes || !(annotations & Annotation.unordered)))
        return false;
    }
    return true;
  }

  private addWait(thread: number, node: Node & { kind: "read" }): void {
    const { execution } = this;
    const { location } = node;
    const { read: only, next } = this.waitAt(node) as { read: typeof node; next: Node };
    const read = execution.addRead(thread, only.reads[0], location, latest(location), next);
    for (let step = next; step.kind !== "end"; step = execution.cursors[thread] as Node) {
      if (step.kind === "choice") execution.cursors[thread] = step.options.find(waitIn);
      else if (step.kind === "step" && step.location) {
        const own =
          step.location === location
            ? read
            : execution.threads[thread].findLast((event) => event.location === step.location);
        execution.addWrite(thread, step, step.location, step.value, step.location.writes.length - 1, own, step.next);
      } else if (step.kind === "step") execution.addFence(thread, step, step.next);
    }
  }

  /** Executions with the same keys show the same: one for how all threads end, or one for each that meets a problem. */
  private keysOf(isSettled: boolean): string[] {
    const { cursors } = this.execution;
    const keys: string[] = [];
    let guesses = "";
    for (const cursor of cursors) if (cursor?.segment.path.guess) guesses = "guess ";
    let whole = guesses;
    for (const cursor of cursors) {
      if (cursor?.kind !== "end") whole += "-";
      else if (isSettled) whole += this.resultsOf(cursor);
      else if (cursor.refusal || "cause" in endingOf(cursor)) keys.push(`${guesses}end ${cursor.id}`);
      else if (endingOf(cursor).kind === "cut") keys.push(`${guesses}cut`);
    }
    if (!isSettled) return keys;
    const { locations } = this.memory;
    for (; this.locationsKnown < locations.length; this.locationsKnown++) {
      const location = locations[this.locationsKnown];
      if (this.executable.observed.some((place) => intersects(place, location))) this.observed.push(location);
    }
    for (const location of this.observed) {
      const { value } = latest(location);
      if (value !== location.writes[0].value) whole += ` ${location.id}=${value}`;
    }
    return [whole];
  }

  private resultsOf(end: EndNode): string {
    const { segment, id } = end;
    const { ending, reported, results, notes, locals } = segment.path;
    if (ending.kind !== "exit") return `wait ${id};`;
    if (reported.length + results.length + notes.length + locals.length === 0) return ending.endsProcess ? "!" : ";";
    let key = this.results.get(end);
    if (key === undefined) {
      const values = results.map(({ address, value }) => `${address}=${this.tree.numberOf(segment, value)}`);
      const objects = locals.map(({ address }) => address);
      key = `${reported.map((value) => this.tree.numberOf(segment, value))} ${values} ${objects} ${notes} ${ending.endsProcess};`;
      this.results.set(end, key);
    }
    return key;
  }

  /** Whether the execution is allowed. */
  private run(isSettled: boolean): boolean {
    const { findings, execution, executable, dependencies } = this;
    this.runs++;
    const isEarly = execution.promised > 0 && dependencies !== undefined;
    const paths = findings.threads.map((_, thread) => this.pathOf(thread, isEarly));
    const events = paths.reduce((sum, path) => sum + path.events.length, 0);
    findings.budget.states -= 16 * events + ((events * events) >> 4);
    if (events > mostEventsInRun) findings.giveUp(`a run makes more than ${mostEventsInRun} accesses`);
    const machine = findings.isStopped ? undefined : executable.memorySystem.machine(paths, executable);
    const run = machine?.realise?.(this.coherence());
    if (!machine || !run) return false;
    const isGrounded = !isEarly || dependencies.isGrounded(execution);
    if (isGrounded === undefined) findings.doubt("it is not known whether a write really depends on a read");
    if (!isGrounded) return false;
    for (const cursor of execution.cursors) {
      if (cursor?.kind !== "end" || !cursor.refusal) continue;
      throw cursor.refusal;
    }
    const steps = (): number[] => run.steps;
    const isCertain =
      isSettled && paths.every((path, thread) => !path.guess || this.waitsWhateverTheGuess(thread, path));
    const result = new RunReader(executable, paths, machine).resultOf(run.state, steps);
    findings.record(paths, result, steps, isCertain);
    const isLopsided =
      result.problems.length > 0 ||
      (result.values && paths.some(({ ending }) => ending.kind === "wait")) ||
      result.values?.meanings?.some((meaning) => meaning?.kind === "stack" && meaning.thread > 0);
    if (isLopsided && !findings.isWindingDown) this.symmetry.withdraw();
    return isCertain || !isSettled || !paths.some(({ ending }) => ending.kind === "wait");
  }

  private pathOf(thread: number, isEarly: boolean): Path {
    const cursor = this.execution.cursors[thread];
    if (!cursor) return unstartedPath;
    const path = cursor.kind === "end" ? cursor.segment.path : prefixOf(cursor.segment.path, cursor.length);
    return isEarly
      ? { ...path, events: path.events.map((event) => this.unordered(thread, event, cursor)), derived: [] }
      : path;
  }

  /** The IR's machine orders by syntax. Without the dependencies, and with each promise as a constant, it takes any order. */
  private unordered(thread: number, event: Event, { segment }: Node): Event {
    const { results, path } = segment;
    const isPromised = this.execution.threads[thread].some(
      (own) => own.wasPromised && own.action.event.index === event.index,
    );
    const atomicReads = path.events.reduce(
      (mask, other) => (isRead(other) && other.annotations & Annotation.atomic ? mask | bitOf(other.index) : mask),
      0n,
    );
    const value = isPromised
      ? substituted(event.value, atomicReads, (read) => constant(8 * path.events[read].size, results[read] ?? 0n))
      : event.value;
    return { ...event, value, ...independent };
  }

  private coherence(): Coherence {
    const byEvent = this.execution.threads.map((own) => {
      const parts: GraphEvent[][] = [];
      for (const part of own) parts[part.action.event.index] = [...(parts[part.action.event.index] ?? []), part];
      return parts;
    });
    return (thread, event, fragment) => {
      const ranks = byEvent[thread][event].flatMap(({ location, rank }) =>
        location && intersects(location, fragment) ? rank : [],
      );
      return ranks.every((rank) => rank === ranks[0]) ? ranks[0] : -1;
    };
  }

  /** Whether a thread that has guessed a counter would wait, and change nothing, on any guess that it could have made. */
  private waitsWhateverTheGuess(thread: number, { ending, guess }: Path): boolean {
    const own = this.execution.threads[thread];
    const first = own.findLastIndex(({ action }) => action.event.index < (guess?.at ?? 0));
    const waits = (node: Node): boolean => {
      if (node.kind === "choice") return node.options.every(waits);
      if (node.kind === "end") return endingOf(node).kind === "wait" || endingOf(node).kind === "dropped";
      if (node.kind === "step")
        return (!node.location || node.value === latest(node.location).value) && waits(node.next);
      return node.reads.every((read) => waits(this.tree.after(read, node.location, latest(node.location).value)));
    };
    // The execution has taken one of the ways that follow a read, and all of them matter here.
    const after = ({ action, location, value, writes }: GraphEvent): Node =>
      location && !writes ? this.tree.after(action as Read, location, value) : this.execution.sequels[thread][first];
    return (
      ending.kind === "wait" &&
      own.slice(first + 1).every(({ location, value }) => !location || value === latest(location).value) &&
      waits(first < 0 ? this.tree.rootOf(thread) : after(own[first]))
    );
  }
}

const independent = {
  addressDependencies: 0n,
  addressPick: 0n,
  dataDependencies: 0n,
  dataPick: 0n,
  controlDependencies: 0n,
  controlPick: 0n,
} as const;
