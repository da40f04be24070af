/** The events of one choice of paths as a model sees them, with the sets and relations that the paths alone decide. */
import { notModelled } from "../../syntax/diagnostic.js";
import { Annotation, type Event, has, isAccess, isRead, isWrite } from "../program/event.js";
import { cutIntoFragments, fragmentsOf, intersects } from "../program/fragments.js";
import type { Extent } from "../program/image.js";
import type { Path } from "../program/path.js";
import type { Setting } from "../program/setting.js";
import type { Vocabulary } from "../program/specification.js";
import { bitOf, indicesIn } from "../values/value.js";
import type { Matrices } from "./matrices.js";
import { isFence, marksOf } from "./vocabulary.js";

/** An access is one of these for each fragment of memory that it covers. */
export interface CatEvent {
  readonly id: number;
  /** An initial write has -1, and no `event`. */
  readonly thread: number;
  /** For an update that is one event: its write, with the annotations of both halves. */
  readonly event: Event | undefined;
  readonly read: Event | undefined;
  readonly write: Event | undefined;
  /** Its fragment, or -1. */
  readonly location: number;
}

const mostEvents = 512;

export const writes = ({ write, thread }: CatEvent): boolean => write !== undefined || thread < 0;

export class Structure {
  readonly events: CatEvent[] = [];
  /** The initial write of each has its number. */
  readonly locations: Extent[];
  /** For each thread and each event of its path. */
  readonly partsOf: CatEvent[][][];
  /** The locations whose last values matter. */
  readonly observed: number[];

  constructor(
    readonly paths: readonly Path[],
    readonly executable: Setting,
    private readonly vocabulary: Vocabulary,
  ) {
    const { events } = this;
    const locations = cutIntoFragments(paths);
    const locks = paths.flatMap((path) => path.events.flatMap((event) => marksOf(event)?.lock?.address ?? []));
    for (const address of locks)
      if (!locations.some((place) => place.address === address)) locations.push({ address, size: 4 });
    this.locations = locations;
    for (const id of locations.keys())
      events.push({ id, thread: -1, event: undefined, read: undefined, write: undefined, location: id });
    this.partsOf = paths.map((path, thread) => this.addThread(path, thread));
    if (events.length > mostEvents) throw notModelled(`a run of more than ${mostEvents} events under a .cat model`);
    const awaited = paths.flatMap(({ ending, events: own }) =>
      ending.kind === "wait" ? own.slice(ending.from).filter(isRead) : [],
    );
    const watched = [...executable.observed, ...awaited];
    this.observed = [...locations.keys()].filter((location) =>
      watched.some((place) => intersects(place, locations[location])),
    );
  }

  private addThread({ events: own }: Path, thread: number): CatEvent[][] {
    const { events, locations } = this;
    const partsOf: CatEvent[][] = [];
    const isMerged = (event: Event): boolean =>
      this.vocabulary.mergesUpdates === true && event.pair >= 0 && has(event, Annotation.update);
    for (const first of own) {
      if (first.kind === "free") throw notModelled("free under a .cat model", first.instruction.span);
      if (isMerged(first) && isWrite(first)) {
        partsOf.push(partsOf[first.pair]);
        continue;
      }
      const last = isMerged(first) ? own[first.pair] : first;
      const event = last === first ? first : { ...last, annotations: first.annotations | last.annotations };
      const [read, write] = [isRead(first) ? first : undefined, isWrite(last) ? last : undefined];
      const lock = marksOf(first)?.lock;
      const covered = isAccess(first)
        ? fragmentsOf(first, locations)
        : [lock ? locations.findIndex(({ address }) => address === lock.address) : -1];
      partsOf.push(
        covered.map((location) => events[events.push({ id: events.length, thread, event, read, write, location }) - 1]),
      );
    }
    return partsOf;
  }

  isIn(name: string, member: CatEvent): boolean {
    const { event, read, write } = member;
    const isMemory = read !== undefined || writes(member);
    switch (name) {
      case "R":
        return read !== undefined;
      case "W":
        return writes(member);
      case "M":
      case "Exp":
      case "EXEC":
        return isMemory;
      case "F":
        return event !== undefined && isFence(event);
      case "IW":
        return event === undefined;
      case "AMO":
        return read !== undefined && write !== undefined;
    }
    if (!event) return this.vocabulary.initialSets?.includes(name) ?? false;
    return name[0] === "'"
      ? (marksOf(event)?.tags.includes(name.slice(1)) ?? false)
      : this.vocabulary.sets[name](event);
  }

  /** The reads, and on RISC-V the store-conditionals, that an event depends on in this way. */
  private dependenciesOf(name: string, event: Event): bigint | undefined {
    const marks = marksOf(event);
    const orPicks = (direct: bigint, picks: bigint): bigint =>
      this.vocabulary.hasPicksInDependencies ? direct | picks : direct;
    const isWriteBack = isWrite(event) && has(event, Annotation.update) && !this.vocabulary.mergesUpdates;
    const used = isWriteBack && event.pair >= 0 ? event.value.needs & bitOf(event.pair) : 0n;
    // What a failed compare-and-swap writes back is only picked by its read.
    const ownRead = used & ~event.value.pick;
    switch (name) {
      case "addr":
        return marks?.lock?.dependencies ?? orPicks(event.addressDependencies, event.addressPick);
      case "data":
        return orPicks(event.dataDependencies, event.dataPick) | ownRead;
      case "ctrl":
        return marks?.control ?? orPicks(event.controlDependencies, event.controlPick);
      case "direct-addr":
        return event.addressDependencies;
      case "direct-data":
        return event.dataDependencies;
      case "direct-ctrl":
        return event.controlDependencies;
      case "pick-addr":
        return event.addressPick;
      case "pick-data":
        return event.dataPick | used;
      case "pick-ctrl":
        return event.controlPick;
      case "amo-data":
        return ownRead;
    }
    return undefined;
  }

  /** For two events of one thread. */
  private relates(name: string, a: CatEvent, b: CatEvent, x: Event, y: Event): boolean {
    const isPair = x.pair === y.index && x.index < y.index;
    // herd7 does not order the accesses of one instruction. Outside its tests, an instruction may be a whole library call.
    const isOneInstruction =
      x.instance === y.instance &&
      !marksOf(x) &&
      (this.executable.litmus ? isAccess(x) && isAccess(y) : isPair && has(y, Annotation.update));
    switch (name) {
      case "po":
        return x.index < y.index && !isOneInstruction;
      case "iico_order":
        return x.index < y.index && isOneInstruction;
      case "rmw":
        return isPair && a.location === b.location;
      case "amo":
        return isPair && a.location === b.location && has(y, Annotation.update);
      case "same-instance":
        return x.instance === y.instance;
      case "same-instr":
      case "same-static":
        return x.instruction === y.instruction;
      case "sm":
      case "si":
        return x === y && isAccess(x);
      default:
        return true;
    }
  }

  fillRelation(name: string, matrices: Matrices, to: number): void {
    const { events, partsOf } = this;
    const isDependency = /addr$|data$|ctrl$/.test(name);
    for (const b of events) {
      if (name === "id" || (!b.event && (name === "sm" || name === "si"))) matrices.add(to, b.id, b.id);
      else if (name === "loc" || name === "ext") {
        for (const a of events)
          if (name === "ext" ? a.thread !== b.thread : a.location === b.location && a.location >= 0)
            matrices.add(to, a.id, b.id);
      } else if (b.event && isDependency) {
        for (const index of indicesIn(this.dependenciesOf(name, b.event) ?? 0n))
          for (const a of partsOf[b.thread][index]) if (a.event !== b.event) matrices.add(to, a.id, b.id);
      } else if (b.event) {
        for (const a of events)
          if (a.thread === b.thread && a.event && this.relates(name, a, b, a.event, b.event))
            matrices.add(to, a.id, b.id);
      }
    }
  }
}
