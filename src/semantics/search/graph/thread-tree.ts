/**
 * What each thread does next, as a function of the values that it has read: a tree that grows on demand. The search
 * walks it, so a thread's instructions run once for each series of values, and not once for each execution.
 */

import { InputError } from "../../../syntax/diagnostic.js";
import { type Event, isAccess } from "../../program/event.js";
import { overlaid, partOf } from "../../program/fragments.js";
import type { Action, Location } from "../../program/graph.js";
import type { Extent } from "../../program/image.js";
import type { Budget } from "../../program/machine.js";
import type { Path } from "../../program/path.js";
import { empty } from "../../program/short-list.js";
import { storeRepeatedBy } from "../../reductions/repeated-stores.js";
import { frontier } from "../../symbolic/branching.js";
import type { RunContext } from "../../symbolic/context.js";
import type { Decisions } from "../../symbolic/decisions.js";
import { SymbolicExecutor } from "../../symbolic/executor.js";
import { type OpenBits, openBits, openBitsOf, union } from "../../values/undefined.js";
import { evaluate, type Value } from "../../values/value.js";
import type { Datum, Memory } from "./memory.js";

/** The answers that a thread has had: to its choices in order, and to its reads by event. */
interface Answers {
  readonly choices: readonly number[];
  readonly results: readonly (bigint | undefined)[];
  readonly open: readonly (OpenBits | undefined)[] | undefined;
}

/** A run of the executor, as far as the first question that has no answer. */
export interface Segment extends Answers {
  readonly thread: number;
  readonly path: Path;
  /** Whether an open bit has reached a branch, an address or a `freeze`. */
  readonly isSuspect: boolean;
  readonly instructions: number;
  /** The executor at the end of some earlier instruction, from which the next run starts. */
  checkpoint: SymbolicExecutor | undefined;
}

interface Position {
  readonly segment: Segment;
  /** How many of the path's events are wholly before it. */
  readonly length: number;
}

/** A write to one location, a fence, or the IR's `free`. */
export interface StepNode extends Position, Action {
  readonly kind: "step";
  readonly location: Location | undefined;
  readonly value: number;
  /** Whether it stores what the thread's last store there did. */
  readonly isRepeat: boolean;
  readonly next: Node;
}

/** A read of one location. A compare-and-swap has one for each way to end, since their annotations differ. */
export interface Read extends Action {
  readonly segment: Segment;
  /** The locations that the access has still to read, and what it has so far. */
  readonly rest: readonly Location[];
  readonly sofar: Datum | undefined;
  readonly children: Map<number, Node>;
}

export interface ReadNode extends Position {
  readonly kind: "read";
  readonly location: Location;
  readonly reads: readonly Read[];
}

export interface ChoiceNode extends Position {
  readonly kind: "choice";
  /** None of them is a choice. With none, no run gets here. */
  readonly options: readonly Node[];
}

export interface EndNode extends Position {
  readonly kind: "end";
  readonly id: number;
  /** What the thread meets here that is not modelled. It matters only if some execution gets here. */
  readonly refusal: InputError | undefined;
}

export type Node = StepNode | ReadNode | ChoiceNode | EndNode;

export const optionsOf = (node: Node): readonly Node[] => (node.kind === "choice" ? node.options : [node]);
const isDropped = (node: Node): boolean => node.kind === "end" && node.segment.path.ending.kind === "dropped";

class Guide implements Decisions {
  constructor(
    private readonly choices: readonly number[],
    readonly results: Answers["results"],
    private position: number,
  ) {}

  choose(): number | undefined {
    return this.choices[this.position++];
  }

  passFrontier(): undefined {
    return undefined;
  }
}

/** A checkpoint costs about as much as running this many instructions. */
const instructionsPerCheckpoint = 10;
/** Past this weight, in events and checkpoints, the tree is felled and grows again, so that memory stays bounded. */
const mostWeight = 3_000_000;
const weightOfCheckpoint = 150;
const mostKeptPaths = 2000;

export class ThreadTree {
  private readonly roots: Node[] = [];
  private grown: Read[] = [];
  private weight = 0;
  private ends = 0;

  constructor(
    private readonly context: RunContext,
    private readonly memory: Memory,
    private readonly budget: Budget,
    /** Gets some of each thread's paths that go to an end. */
    private readonly paths: Path[][],
  ) {}

  rootOf(thread: number): Node {
    this.roots[thread] ??= this.grow(thread, undefined, { choices: empty, results: empty, open: undefined });
    return this.roots[thread];
  }

  /** What follows a read of the value with this number. */
  after(read: Read, location: Location, value: number): Node {
    return read.children.get(value) ?? this.extend(read, location, value);
  }

  private extend(read: Read, location: Location, value: number): Node {
    if (this.weight > mostWeight) {
      for (const { children } of this.grown) children.clear();
      this.grown = [];
      this.weight = 0;
    }
    const { segment, event, rest } = read;
    const datum = this.joined(read, location, this.memory.data[value]);
    let node: Node;
    if (rest.length > 0) node = this.readNode(segment, event, rest, datum);
    else {
      const results = segment.results.slice();
      while (results.length < event.index) results.push(undefined);
      results.push(datum.bits);
      const open = datum.open
        ? Object.assign([...(segment.open ?? empty)], { [event.index]: datum.open })
        : segment.open;
      node = this.grow(segment.thread, segment, { choices: segment.choices, results, open });
    }
    if (read.children.size === 0) this.grown.push(read);
    read.children.set(value, node);
    return node;
  }

  private joined({ event, sofar }: Read, location: Location, part: Datum): Datum {
    if (event.size === location.size) return part;
    const { bigEndian } = this.context.executable.image;
    const open = part.open && openBits(overlaid(0n, event, part.open.mask, location, bigEndian), part.open);
    return { bits: overlaid(sofar?.bits ?? 0n, event, part.bits, location, bigEndian), open: union(sofar?.open, open) };
  }

  private executorFrom(thread: number, checkpoint: SymbolicExecutor | undefined, answers: Answers): SymbolicExecutor {
    const guide = new Guide(answers.choices, answers.results, checkpoint?.decisionCount ?? 0);
    return checkpoint ? checkpoint.copy(guide) : new SymbolicExecutor(this.context, thread, guide);
  }

  /** A question comes in mid-instruction, so a run goes on from the end of the instruction before. */
  private checkpointOf(segment: Segment): SymbolicExecutor | undefined {
    const { thread, checkpoint, instructions } = segment;
    if (instructions - (checkpoint?.instructions ?? 0) <= instructionsPerCheckpoint) return checkpoint;
    segment.checkpoint = this.executorFrom(thread, checkpoint, segment);
    segment.checkpoint.runUntil(instructions - 1);
    this.weight += weightOfCheckpoint;
    return segment.checkpoint;
  }

  private grow(thread: number, parent: Segment | undefined, answers: Answers): Node {
    const checkpoint = parent && this.checkpointOf(parent);
    const executor = this.executorFrom(thread, checkpoint, answers);
    let path: Path | undefined;
    let refusal: InputError | undefined;
    try {
      path = executor.run();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      [path, refusal] = [executor.pathTo(frontier), error];
    }
    const { instructions, openChoice } = executor;
    this.budget.states -= 8 + instructions - Math.max(checkpoint?.instructions ?? 0, executor.setUpLength);
    const from = parent?.path.events.length ?? 0;
    if (!path) return { kind: "choice", segment: parent as Segment, length: from, options: empty };
    const { choices, results, open } = answers;
    const isSuspect = parent?.isSuspect || this.steersByOpenBits(path, parent?.path, answers);
    const segment: Segment = { thread, path, choices, results, open, isSuspect, instructions, checkpoint };
    const { events, blocks, ending } = path;
    this.weight += 20 + events.length;
    for (let i = parent?.path.blocks.length ?? 0; i < blocks.length; i++) this.memory.noteBlock(blocks[i]);
    let { length } = events;
    let node: Node;
    if (openChoice > 0) node = this.choiceNode(segment, openChoice);
    else if (ending.kind === "frontier" && !refusal) {
      const read = events[--length];
      node = this.readNode(segment, read, this.memory.locationsOf(read), undefined);
    } else node = this.endNode(segment, refusal);
    if (node.kind === "choice" && node.options.length === 0) return node;
    while (length > from) node = this.stepNodes(segment, events[--length], node);
    return node;
  }

  private openIn(value: Value, { results, open }: Answers): OpenBits | undefined {
    if (!value.mayBeUndefined && !open) return undefined;
    return openBitsOf(
      value,
      (read) => results[read] ?? 0n,
      (read) => open?.[read],
    );
  }

  private steersByOpenBits({ guards, freezes }: Path, parent: Path | undefined, answers: Answers): boolean {
    for (let i = parent?.guards.length ?? 0; i < guards.length; i++)
      if (guards[i].steers && this.openIn(guards[i].condition, answers)) return true;
    for (let i = parent?.freezes.length ?? 0; i < freezes.length; i++)
      if (freezes[i].as !== undefined || this.openIn(freezes[i].value, answers)) return true;
    return false;
  }

  private readNode(segment: Segment, event: Event, locations: readonly Location[], sofar: Datum | undefined): ReadNode {
    const { events } = segment.path;
    const rest = locations.length > 1 ? locations.slice(1) : empty;
    const read: Read = { event, events, waits: undefined, segment, rest, sofar, children: new Map() };
    return { kind: "read", segment, length: event.index, location: locations[0], reads: [read] };
  }

  private endNode(segment: Segment, refusal: InputError | undefined): EndNode {
    const { thread, path } = segment;
    while (this.paths.length <= thread) this.paths.push([]);
    const isWhole = !refusal && path.ending.kind !== "dropped";
    if (isWhole && this.paths[thread].length < mostKeptPaths) this.paths[thread].push(path);
    segment.checkpoint = undefined;
    return { kind: "end", segment, length: path.events.length, id: this.ends++, refusal };
  }

  private choiceNode(segment: Segment, count: number): Node {
    const { thread, choices, results, open, path } = segment;
    let options: Node[] = [];
    for (let answer = 0; answer < count; answer++) {
      for (const option of optionsOf(this.grow(thread, segment, { choices: [...choices, answer], results, open }))) {
        const at = options.findIndex((other) => areAlike(other, option));
        const known = options[at];
        if (known?.kind === "read" && option.kind === "read")
          options[at] = { ...known, reads: [...known.reads, ...option.reads] };
        else options.push(option);
      }
    }
    // Whatever shows with the thread stopped here shows with it going on, too.
    if (!options.every(isDropped)) options = options.filter((option) => !isDropped(option) || option.segment.isSuspect);
    return options.length === 1 ? options[0] : { kind: "choice", segment, length: path.events.length, options };
  }

  /** The number of what a segment's write or result stores in some of its bytes. */
  numberOf(segment: Segment, value: Value, whole: Extent = everywhere, part: Extent = everywhere): number {
    const { bigEndian } = this.context.executable.image;
    const bits = value.bits ?? evaluate(value, (read) => segment.results[read] ?? 0n);
    const open = this.openIn(value, segment);
    return this.memory.numberOf(
      partOf(bits, whole, part, bigEndian),
      open && openBits(partOf(open.mask, whole, part, bigEndian), open),
    );
  }

  private stepNodes(segment: Segment, event: Event, last: Node): Node {
    const { events } = segment.path;
    const locations = isAccess(event) ? this.memory.locationsOf(event) : [undefined];
    const repeated = event.kind === "write" ? storeRepeatedBy(event, events) : undefined;
    const isRepeat = !!repeated && this.numberOf(segment, repeated.value) === this.numberOf(segment, event.value);
    return locations.reduceRight((next: Node, location): Node => {
      const value = location ? this.numberOf(segment, event.value, event, location) : -1;
      return {
        kind: "step",
        segment,
        length: event.index,
        event,
        events,
        waits: undefined,
        location,
        value,
        isRepeat,
        next,
      };
    }, last);
  }
}

const everywhere: Extent = { address: 0, size: 0 };

/** Reads of one place are one question, whatever was chosen before them. */
const areAlike = (a: Node, b: Node): boolean =>
  a.kind === "read" &&
  b.kind === "read" &&
  a.location === b.location &&
  a.reads[0].event.size === b.reads[0].event.size;
