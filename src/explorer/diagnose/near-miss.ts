/** The synchronisation that nearly orders two events of a run: the chain of reads between them that lacks the least. */
import { Annotation, type Event, has } from "../../semantics/program/event.js";
import type { Communication, EventId } from "../../semantics/program/machine.js";
import type { Path } from "../../semantics/program/path.js";

export interface Lack {
  /** The write and the read of one link of the chain. */
  readonly write: EventId;
  readonly read: EventId;
  readonly at: "write" | "read";
  readonly needs: "release" | "acquire" | "atomic";
}

/** A thread from some event on, which follows the first event but for what is lacking. */
interface Reach extends EventId {
  readonly lacks: readonly Lack[];
  readonly cost: number;
}

const mostLacks = 4;
const isSame = (a: EventId, b: EventId | undefined): boolean => a.thread === b?.thread && a.index === b.index;

export class NearMisses {
  /** Each read, with its source and with each write whose release sequence that is in. */
  private readonly links: { readonly write: EventId; readonly read: EventId }[] = [];

  constructor(
    private readonly paths: readonly Path[],
    { readsFrom }: Communication,
    /** Whether an event is the library's, whose orders a user cannot change. */
    private readonly isFixed: (event: Event) => boolean,
  ) {
    const sourceOf = (read: EventId): EventId | undefined => readsFrom.find((link) => isSame(link.read, read))?.write;
    for (const { read, write: source } of readsFrom) {
      for (let write = source; write; write = sourceOf({ thread: write.thread, index: this.eventAt(write).pair }))
        if (write.thread !== read.thread) this.links.push({ write, read });
    }
  }

  private eventAt({ thread, index }: EventId): Event {
    return this.paths[thread].events[index];
  }

  private fenceIn(thread: number, from: number, until: number | undefined, order: number): Event | undefined {
    return this.paths[thread].events.slice(from, until).find((event) => event.kind === "fence" && has(event, order));
  }

  /** Where one link leads: with what it has, and with an acquire if it lacks one. */
  private across(from: Reach, { write, read }: NearMisses["links"][number]): Reach[] {
    const [stored, loaded] = [this.eventAt(write), this.eventAt(read)];
    const lacking = (at: Lack["at"], event: Event, order: "release" | "acquire", isMet: boolean): Lack[] =>
      has(event, Annotation.atomic)
        ? isMet
          ? []
          : [{ write, read, at, needs: order }]
        : [{ write, read, at, needs: "atomic" }];
    const releases =
      has(stored, Annotation.release) || !!this.fenceIn(write.thread, from.index, write.index, Annotation.release);
    const fence = this.fenceIn(read.thread, read.index, undefined, Annotation.acquire);
    return [read.index, ...(fence ? [fence.index] : [])].flatMap((index) => {
      const lacks = [
        ...lacking("write", stored, "release", releases),
        ...lacking("read", loaded, "acquire", index > read.index || has(loaded, Annotation.acquire)),
      ];
      if (lacks.length > 0 && (this.isFixed(stored) || this.isFixed(loaded))) return [];
      // Of the reads that could acquire, the update that takes a lock is the one that must.
      const weights = lacks.map(({ at, needs }) =>
        needs === "atomic" ? 1.4 : at === "read" && loaded.pair < 0 ? 1.01 : 1,
      );
      const cost = weights.reduce((sum, weight) => sum + weight, from.cost + 0.001);
      return { thread: read.thread, index, lacks: [...from.lacks, ...lacks], cost };
    });
  }

  /** What would make the second event happen after the first, or nothing where no chain of reads leads to it. */
  between(first: EventId, second: EventId): Reach | undefined {
    const agenda: Reach[] = [{ ...first, lacks: [], cost: 0 }];
    const earliest: number[] = [];
    while (agenda.length > 0) {
      const from = agenda.sort((a, b) => b.cost - a.cost || a.index - b.index).pop() as Reach;
      if (from.thread === second.thread && from.index < second.index) return from;
      if (from.lacks.length > mostLacks || from.index >= earliest[from.thread]) continue;
      earliest[from.thread] = from.index;
      for (const link of this.links) {
        const isOnward =
          link.write.thread === from.thread && link.write.index >= from.index && !isSame(link.write, first);
        if (isOnward) agenda.push(...this.across(from, link));
      }
    }
    return undefined;
  }
}
