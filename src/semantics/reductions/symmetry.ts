/**
 * Twins are threads that start together, in one function with one argument. Of the executions that differ only in which
 * twin does what, the search keeps those in which the twins are in order, after Spore (Kokologiannakis, Marmanis and
 * Vafeiadis, PLDI 2024). Their accesses outside their own memory are compared in turn, by place in coherence order.
 *
 * Argument. Exchanging two twins, with their heaps and stacks, turns an execution into another with the same outcome,
 * provided that nothing tells them apart. So any execution can be sorted. Later additions never change which of two
 * accesses comes first, so a graph that is out of order stays so. What could tell twins apart withdraws the shortcut:
 * computing with addresses or threads' ids, a twin's stack in an outcome, anything done between their joins or with
 * their results, a problem or a wait, and load buffering.
 */
import type { Event } from "../program/event.js";
import type { ThreadStart } from "../program/executable.js";
import type { Graph, GraphEvent } from "../program/graph.js";
import { Plan, threadAt, threadCellAt } from "../program/image.js";
import type { Path } from "../program/path.js";
import { restart } from "../symbolic/restart.js";

const ownerOf = (address: number): number => (address >= Plan.threads ? threadAt(address) : -1);
const placeOf = (access: GraphEvent): number => 2 * access.rank + (access.writes ? 0 : 1);

function nextShared(own: readonly GraphEvent[], from: number): GraphEvent | undefined {
  for (let i = from; i < own.length; i++) {
    const { location, thread } = own[i];
    if (location && ownerOf(location.address) !== thread) return own[i];
  }
  return undefined;
}

export class Symmetry {
  /** For each thread, the twin just before it and the one just after it. */
  private readonly elder: (number | undefined)[] = [];
  private readonly younger: (number | undefined)[] = [];
  /** Where twins' ids are stored, and by whom. */
  private readonly handles = new Map<number, number>();
  private readonly vetted = new WeakSet<Path>();
  private hasTwins = false;

  constructor(
    private readonly graph: Graph,
    private readonly starts: readonly ThreadStart[],
    private readonly facts: { isAsymmetric: boolean },
    private readonly isOn: boolean,
  ) {
    for (let thread = 1; thread < graph.executable.threads.length; thread++)
      if (starts[thread].name === starts[thread - 1].name) this.pair(thread - 1, thread);
  }

  private pair(elder: number | undefined, thread: number): void {
    if (!this.isOn || this.facts.isAsymmetric || !this.graph.executable.hasOpaqueAddresses?.()) return;
    const before = this.elder[thread];
    if (before !== undefined) this.younger[before] = undefined;
    this.elder[thread] = elder;
    if (elder !== undefined) this.younger[elder] = thread;
    this.hasTwins ||= elder !== undefined;
  }

  /** Notes a write that starts a thread. Its twin is the one that the same parent has started directly before. */
  noteStart({ starts: thread, thread: parent, action: { event, events } }: GraphEvent): void {
    let first = event.index;
    while (first > 0 && events[first - 1].instance === event.instance) first--;
    const earlier = events.slice(0, event.index).filter(({ instance }) => instance === events[first - 1]?.instance);
    const elder = earlier.map(({ address }) => threadCellAt(address)).find((cell) => cell?.name === "started")?.thread;
    const isTwin = elder !== undefined && this.starts[elder].task === this.starts[thread].task;
    if (isTwin || this.elder[thread] !== undefined) this.pair(isTwin ? elder : undefined, thread);
    for (const { kind, address } of isTwin ? events.slice(earlier[0].index, event.index) : [])
      if (kind === "write" && !threadCellAt(address)) this.handles.set(address, parent);
  }

  withdraw(): void {
    if (!this.hasTwins) return;
    this.facts.isAsymmetric = true;
    throw restart;
  }

  /** If a thread that has just made an access is now out of order with a twin, the two accesses that say so. */
  disorderOf({ thread }: GraphEvent): readonly GraphEvent[] | undefined {
    if (!this.hasTwins) return undefined;
    return this.disorder(this.elder[thread], thread) ?? this.disorder(thread, this.younger[thread]);
  }

  private disorder(elder: number | undefined, younger: number | undefined): readonly GraphEvent[] | undefined {
    if (elder === undefined || younger === undefined) return undefined;
    const { threads } = this.graph;
    let [a, b] = [nextShared(threads[elder], 0), nextShared(threads[younger], 0)];
    while (a && b && a.location === b.location) {
      if (placeOf(a) !== placeOf(b)) return placeOf(a) > placeOf(b) ? [a, b] : undefined;
      [a, b] = [nextShared(threads[elder], a.index + 1), nextShared(threads[younger], b.index + 1)];
    }
    return undefined;
  }

  /** Withdraws the shortcut if a thread that has ended could have told twins apart. */
  vet(thread: number, path: Path): void {
    if (!this.hasTwins || this.vetted.has(path)) return;
    this.vetted.add(path);
    const reads = path.events.filter(({ kind }) => kind === "read");
    const isTwin = (other: number): boolean => (this.elder[other] ?? this.younger[other]) !== undefined;
    const joinOf = (other: number): Event | undefined =>
      reads.find(({ address }) => threadCellAt(address)?.name === "exited" && threadAt(address) === other);
    const onlyJoins = ({ kind, address }: Event): boolean =>
      kind === "fence" || this.handles.has(address) || threadCellAt(address) !== undefined;
    for (const { address } of reads) {
      const cell = threadCellAt(address);
      if ((this.handles.get(address) ?? thread) !== thread || (cell?.name === "result" && isTwin(cell.thread)))
        this.withdraw();
    }
    for (const [younger, elder] of this.elder.entries()) {
      const joins = elder === undefined ? [] : [joinOf(elder), joinOf(younger)].flatMap((join) => join?.index ?? []);
      if (joins.length === 1 || !path.events.slice(Math.min(...joins), Math.max(...joins)).every(onlyJoins))
        this.withdraw();
    }
  }
}
