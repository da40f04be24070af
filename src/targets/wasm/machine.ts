/** WebAssembly's memory model as a machine: a thread's next access joins the history. */

import { ActorMachine } from "../../semantics/machines/actor-machine.js";
import { contains, memoryFrom, placeName, valueName } from "../../semantics/program/fragments.js";
import type { Extent, Image } from "../../semantics/program/image.js";
import type {
  Communication,
  EventId,
  Machine,
  MemorySystem,
  State,
  Step,
  StepDescription,
  Store,
} from "../../semantics/program/machine.js";
import type { Path } from "../../semantics/program/path.js";
import { type Access, type Accesses, accessesOf, sameRange } from "./accesses.js";
import { History } from "./history.js";

export const wasmMemory: MemorySystem = {
  name: "wasm",
  machine: (paths, { image }) => new WasmMachine(paths, image),
};

const idOf = ({ thread, read, write }: Access, half = write ?? read): EventId => ({ thread, index: half?.index ?? -1 });

class WasmMachine extends ActorMachine implements Machine {
  protected readonly actors: number;
  private readonly accesses: Accesses;
  private readonly history: History;
  /** The actor that reads the final values, after all the threads. */
  private readonly observer: number;

  constructor(
    paths: readonly Path[],
    private readonly image: Image,
  ) {
    super();
    this.accesses = accessesOf(paths);
    this.history = new History(this.accesses, image);
    this.observer = paths.length;
    this.actors = paths.length + 1;
  }

  initial(): State {
    return new Int32Array(this.history.width);
  }

  /** A read that still has no result would have to justify itself: its value would come out of thin air. */
  finished(state: State): boolean {
    const { history } = this;
    return this.accesses.all.every(
      (access) => history.isDone(state, access) && (!access.read || history.resultOf(state, access) !== undefined),
    );
  }

  private nextOf(state: State, actor: number): Access | undefined {
    const { threads } = this.accesses;
    const isEarly =
      actor === this.observer && threads.some((list, thread) => thread < actor && state[thread] < list.length);
    return isEarly ? undefined : threads[actor][state[actor]];
  }

  protected choices(state: State, actor: number, mayReuse: boolean): (State | undefined)[] {
    const access = this.nextOf(state, actor);
    return access ? this.history.after(state, access, mayReuse) : [];
  }

  /** Only the order of matching accesses, one of them a write, matters. */
  protected independent(state: State): number | undefined {
    for (let actor = 0; actor < this.actors; actor++) {
      const access = this.nextOf(state, actor);
      const isRival = (other: Access): boolean =>
        other.thread !== actor && (other.write ?? access?.write) !== undefined && !this.history.isDone(state, other);
      if (access && !access.matches.some(isRival)) return actor;
    }
    return undefined;
  }

  resultOf(state: State, thread: number, event: number): bigint {
    return this.history.resultOf(state, this.accesses.readers[thread][event]) ?? 0n;
  }

  /** The writes of a fragment that are done, with matching ones in their order. */
  private writesOf(state: State, fragment: Extent): Access[] {
    const { history } = this;
    return this.accesses.all
      .filter((access) => access.write && contains(access, fragment) && history.isDone(state, access))
      .sort((a, b) => history.rankOf(state, a) - history.rankOf(state, b));
  }

  memoryAt(state: State, address: number, size: number): bigint {
    const { fragments, threads } = this.accesses;
    const bitsAt = (index: number): bigint => {
      const fragment = fragments[index];
      const final = threads[this.observer].find((read) => sameRange(read, fragment));
      const observed = final && this.history.resultOf(state, final);
      return (
        observed ??
        this.history.bitsFrom(state, fragment, [{ write: this.writesOf(state, fragment).at(-1), ...fragment }]) ??
        0n
      );
    };
    return memoryFrom({ address, size }, fragments, bitsAt, this.image);
  }

  private shown({ address, size }: Extent, bits: bigint | undefined): string {
    return `${placeName(this.image, address)} = ${bits === undefined ? "?" : valueName(this.image, bits, size)}`;
  }

  private written(state: State, write: Access, part: Extent = write): string {
    return this.shown(part, this.history.bitsFrom(state, part, [{ address: part.address, size: part.size, write }]));
  }

  describe(state: State, step: Step): StepDescription[] {
    const { history } = this;
    const access = this.nextOf(state, this.actorOf(step));
    const after = this.next(state, step) ?? state;
    if (!access || access.thread === this.observer) return [];
    const { thread, read, write } = access;
    const writes = new Set(history.sourcesOf(after, access).map((source) => source.write));
    const isEarly = [...writes].some((source) => source && !history.isDone(after, source));
    const how = writes.size > 1 ? `, torn from ${writes.size} writes` : isEarly ? " from a write that comes later" : "";
    const effects = [
      ...(read ? [`reads ${this.shown(access, history.resultOf(after, access))}${how}`] : []),
      ...(write ? [`writes ${this.written(after, access)}`] : []),
    ];
    const action = read && write ? "update" : read ? "read" : "write";
    const effect = effects.join(" and ") + (access.isSeqCst ? "" : " (not atomic)");
    return [{ thread, event: idOf(access, read ?? write).index, action, effect }];
  }

  stores(state: State): Store[] {
    const contents = this.accesses.fragments.flatMap((fragment) => [
      this.shown(fragment, this.image.load(fragment.address, fragment.size)),
      ...this.writesOf(state, fragment).map((write) => this.written(state, write, fragment)),
    ]);
    return [{ name: "writes so far", contents }];
  }

  /** Plain writes have no coherence order, so they are listed as they stand in `tot`. */
  communication(steps: readonly Step[]): Communication {
    let state = this.initial();
    const order: Access[] = [];
    for (const step of steps) {
      const access = this.nextOf(state, this.actorOf(step));
      if (access) order.push(access);
      state = this.next(state, step) ?? state;
    }
    const readsFrom = order
      .filter(({ read }) => read)
      .flatMap((access) =>
        [...new Set(this.history.sourcesOf(state, access).map(({ write }) => write))].map((write) => ({
          read: idOf(access, access.read),
          write: write && idOf(write),
        })),
      );
    const coherence = this.accesses.fragments.map((fragment) =>
      order.filter((access) => access.write && contains(access, fragment)).map((write) => idOf(write)),
    );
    return { readsFrom, coherence };
  }
}
