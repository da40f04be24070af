/** A problem of a C, C++ or Rust program, told in its author's terms: the steps that lead to it, and what would mend it. */

import { Annotation, type Event, has, isAccess, isRead, isWrite } from "../../semantics/program/event.js";
import { placeName } from "../../semantics/program/fragments.js";
import { isOnHeap, threadAt, threadCellAt } from "../../semantics/program/image.js";
import type { Communication, EventId } from "../../semantics/program/machine.js";
import { Misuse } from "../../semantics/program/objects.js";
import { isBookkeeping, isLibraryAccess } from "../../semantics/runtime/bookkeeping.js";
import { replay } from "../../semantics/search/replay.js";
import { type Problem, resultOfRun, type Witness } from "../../semantics/search/run.js";
import type { Module } from "../../syntax/ir.js";
import { type InterleavingStep, placeOf } from "../check/interleaving.js";
import { type Lack, NearMisses } from "./near-miss.js";
import { sourceLineOf, Terms } from "./terms.js";

export interface Account {
  readonly cause: string;
  /** The steps that the problem follows from, with source lines for instructions. */
  readonly summary: readonly InterleavingStep[];
  /** What the names in those steps stand for. */
  readonly legend: readonly string[];
  /** For a race, the synchronisation that nearly orders it, and what that lacks. */
  readonly advice: readonly string[];
  /** Equal for two problems that are one fault. */
  readonly fault: string;
  /** Whether its run has a more basic problem, of which this one may only be a symptom. */
  readonly isSymptom: boolean;
}

const severityOf = ({ kind, isUndefined, cause }: Problem): number =>
  kind === "race" ? 3 : cause === Misuse.beforeAllocation ? 2 : isUndefined ? 1 : 0;

function orderOf(event: Event, other: Event | undefined): string {
  const hasIt = (annotation: number): boolean => has(event, annotation) || (!!other && has(other, annotation));
  if (!hasIt(Annotation.atomic)) return "plain";
  const [acquires, releases] = [hasIt(Annotation.acquire), hasIt(Annotation.release)];
  if (hasIt(Annotation.sequential)) return "seq_cst";
  return acquires ? (releases ? "acq_rel" : "acquire") : releases ? "release" : "relaxed";
}

class Teller {
  private readonly terms: Terms;
  private readonly run: ReturnType<typeof replay>;
  private readonly communication: Communication;

  constructor(
    module: Module,
    private readonly problem: Problem,
    private readonly witness: Witness,
  ) {
    const terms = new Terms(module, witness);
    const image = witness.executable.image.renamed(terms);
    this.terms = terms;
    this.run = replay({ ...witness, executable: { ...witness.executable, image } });
    this.communication = this.run.machine.communication(witness.steps);
  }

  private eventAt({ thread, index }: EventId): Event {
    return this.witness.paths[thread].events[index];
  }

  /** The threads that stop in the problem. */
  private get stopped(): number[] {
    const { problem, witness } = this;
    if (problem.kind !== "hang") return problem.events.length > 0 ? [] : [problem.thread];
    return witness.paths.flatMap(({ ending }, thread) => (ending.kind === "wait" ? thread : []));
  }

  /** For each thread, how many of its events the problem follows from. */
  private causalPast(): number[] {
    const { problem, witness } = this;
    const counts = witness.paths.map(({ events }, thread) =>
      problem.kind === "hang" || this.stopped.includes(thread) ? events.length : 0,
    );
    const include = ({ thread, index }: EventId): void => {
      if (index < counts[thread]) return;
      counts[thread] = index + 1;
      close();
    };
    const close = (): void => {
      for (const { read, write } of this.communication.readsFrom)
        if (write && read.index < counts[read.thread]) include(write);
    };
    for (const event of problem.events) include(event);
    close();
    return counts;
  }

  private summary(): InterleavingStep[] {
    const { problem, witness, run } = this;
    const past = this.causalPast();
    const lines = witness.steps
      .flatMap((step, i) => run.machine.describe(run.states[i], step))
      .map((line) => ({ ...line, event: this.eventAt({ thread: line.thread, index: line.event }) }))
      .filter(({ thread, event }) => event.index < past[thread] && !isBookkeeping(event));
    const blamed = problem.events.map((id) => this.eventAt(id));
    const { terms } = this;
    // What a new thread's library code reads is how its function and arguments are handed over.
    const handedOver = new Set(
      witness.paths.flatMap(({ events }) =>
        events.flatMap((event) =>
          event.instruction.isLibrary && isRead(event) && event.annotations === 0 ? terms.startOf(event.address) : [],
        ),
      ),
    );
    // A call's plain accesses are a library's, and matter only where the author's own code makes one too.
    const isInside = (event: Event): boolean =>
      !has(event, Annotation.atomic) && event.instruction.origin?.op === "call";
    const byAuthor = new Set(lines.flatMap(({ event }) => (isInside(event) ? [] : event.address)));
    const matters = ({ thread, event }: (typeof lines)[number]): boolean =>
      blamed.includes(event) ||
      event.kind === "fence" ||
      (this.stopped.includes(thread) && has(event, Annotation.atomic)) ||
      (isAccess(event) &&
        !handedOver.has(terms.startOf(event.address)) &&
        byAuthor.has(event.address) &&
        witness.paths.some(
          ({ events }, other) =>
            other !== thread && events.some((own) => isAccess(own) && own.address === event.address),
        ));
    const shown = lines.filter(matters);
    const otherHalf = ({ thread, event }: (typeof lines)[number]): (typeof lines)[number] | undefined =>
      shown.find((line) => line.thread === thread && line.event.index === event.pair);
    const steps = shown.flatMap((line) => {
      const { thread, event, effect } = line;
      const half = otherHalf(line);
      if (half && isWrite(event)) return [];
      return {
        thread,
        action: half ? "update" : line.action,
        effect: this.effectOf(event) ?? (half ? `${effect}, and ${half.effect.replace(/ .* =/, "")}` : effect),
        instruction: sourceLineOf(event.instruction),
        at: event.instruction.isLibrary ? undefined : placeOf(event.instruction),
      };
    });
    const endings = this.stopped.flatMap((thread) => {
      const { ending, events } = witness.paths[thread];
      if (!("instruction" in ending)) return [];
      const joins = threadCellAt(events.at(-1)?.address ?? 0);
      const waits = joins?.name === "exited" ? `waits for P${joins.thread}` : "waits here";
      const [action, effect] = "cause" in ending ? [ending.kind, "stops here"] : ["waits", waits];
      return { thread, action, effect, instruction: sourceLineOf(ending.instruction), at: placeOf(ending.instruction) };
    });
    return [...steps, ...endings];
  }

  private effectOf(event: Event): string | undefined {
    const place = this.terms.pointeeAt(event.address);
    if (event.kind === "free") return isOnHeap(event.address) ? `frees ${place}` : `returns, which ends ${place}`;
    if (!event.isLocking) return undefined;
    const lock = this.terms.nameOf(event.address);
    if (event.pair < 0 && isRead(event)) return `finds ${lock} locked`;
    return `${has(event, Annotation.acquire) ? "locks" : "unlocks"} ${lock}`;
  }

  private lacks(): readonly Lack[] | undefined {
    const { problem, witness } = this;
    const [a, b] = problem.events;
    const misses = new NearMisses(witness.paths, this.communication, isLibraryAccess);
    if (problem.cause === Misuse.beforeAllocation) {
      const { address } = this.eventAt(a);
      const { blocks, locals } = witness.paths[threadAt(address)];
      const object = [...blocks, ...locals].find((own) => address >= own.address && address < own.address + own.size);
      return object && misses.between({ thread: threadAt(address), index: object.from - 0.5 }, a)?.lacks;
    }
    if (!b || a.thread === b.thread) return undefined;
    const chains = [misses.between(a, b), problem.kind === "race" ? misses.between(b, a) : undefined];
    return chains.flatMap((chain) => chain ?? []).sort((x, y) => x.cost - y.cost)[0]?.lacks;
  }

  private accessText(id: EventId): string {
    const event = this.eventAt(id);
    const other: Event | undefined = this.witness.paths[id.thread].events[event.pair];
    const kind = other ? "update" : isWrite(event) ? "store" : "load";
    return `${orderOf(event, other)} ${kind} at ${placeOf(event.instruction)}`;
  }

  private adviceFor(lacks: readonly Lack[] | undefined): string[] {
    if (!lacks?.length)
      return this.problem.kind === "race"
        ? ["No synchronisation comes near to ordering them. Guard both with one lock, or make them atomic."]
        : [];
    const lines = lacks.flatMap(({ write, read, at, needs }) => {
      const { instruction } = this.eventAt(at === "write" ? write : read);
      const link = `the ${this.accessText(read)} reads ${this.terms.nameOf(this.eventAt(read).address)} from the ${this.accessText(write)}`;
      const lack = needs === "atomic" ? `the ${at} is not atomic` : `the ${at} lacks ${needs}`;
      return [
        `They are nearly ordered: ${link}.`,
        `But ${lack}. Change ${placeOf(instruction)}: ${sourceLineOf(instruction)}`,
      ];
    });
    return [...new Set(lines)];
  }

  tell(): Account {
    const { problem, witness, terms, run } = this;
    const accesses = problem.events.map((id) => this.eventAt(id));
    const [first] = accesses;
    const address = Math.max(...accesses.map((event) => event.address));
    const [raw, place] = [first && placeName(witness.executable.image, address), first && terms.describe(address)];
    const isNamed = raw && place && problem.cause.includes(raw) && problem.kind !== "trap";
    const named = isNamed
      ? problem.cause.replace(problem.kind === "race" ? ` on ${raw}` : raw, () =>
          problem.kind === "race" ? ` on ${place}` : place,
        )
      : problem.cause;
    const lacks = this.lacks();
    const summary = this.summary();
    const where = (lack: Lack): string => `${lack.needs} ${placeOf(this.eventAt(lack[lack.at]).instruction)}`;
    const { problems } = resultOfRun(witness.executable, witness.paths, run.machine, run.states[run.states.length - 1]);
    return {
      cause: place && problem.kind === "trap" ? `${named}: ${place}` : named,
      summary,
      legend: terms.legendOf(summary.map(({ effect }) => effect).join()),
      advice: this.adviceFor(lacks),
      fault: lacks?.length
        ? [...new Set(lacks.map(where))].sort().join()
        : problem.kind === "race"
          ? `race ${terms.variableOf(first)}`
          : `${problem.kind} ${problem.instruction && placeOf(problem.instruction)} ${first ? "" : problem.cause}`,
      isSymptom: problems.some((other) => severityOf(other) > severityOf(problem)),
    };
  }
}

export const accountOf = (module: Module, problem: Problem, witness: Witness): Account =>
  new Teller(module, problem, witness).tell();
