/** The AMDGPU machine behind the common interface. Its actors are the threads, which issue, and then the entries of the queues. */

import { ActorMachine } from "../../semantics/machines/actor-machine.js";
import { intersects, memoryFrom, partOf, placeName, valueName } from "../../semantics/program/fragments.js";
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
import { isLds } from "./addresses.js";
import type { Cache } from "./events.js";
import { type Access, type Cell, type Entry, type GpuPlan, levelOf, type Operation, ownerOf, planOf } from "./plan.js";
import { type Chip, nameOfChip } from "./processors.js";
import { independentActor } from "./reduction.js";
import { GpuSteps, isPerformed, isQueued } from "./steps.js";

export function gpuMemory(chip: Chip): MemorySystem {
  return {
    name: nameOfChip(chip),
    hasStaleReads: true,
    machine: (paths, { image, placement = [] }) => new GpuMachine(planOf(paths, placement, chip), paths, image, chip),
  };
}

const owners: Partial<Record<Cache, string>> = { unit: " of CU", array: " of workgroup", agent: " of agent" };
const none: readonly State[] = [];
const writeOf = ({ thread, write, event }: Access): EventId => ({ thread, index: (write ?? event).index });
const verbOf = ({ reads, write }: Access): string => (reads && write ? "update" : reads ? "load" : "store");

class GpuMachine extends ActorMachine implements Machine {
  protected readonly actors: number;
  private readonly steps: GpuSteps;

  constructor(
    private readonly plan: GpuPlan,
    paths: readonly Path[],
    private readonly image: Image,
    private readonly chip: Chip,
  ) {
    super();
    this.actors = plan.threads.length + plan.entries.length;
    this.steps = new GpuSteps(plan, paths, image);
  }

  initial(): State {
    return this.steps.initial();
  }

  finished(state: State): boolean {
    const { threads, entries } = this.plan;
    return (
      threads.every(({ operations }, thread) => state[thread] === operations.length) &&
      entries.every((entry) => isPerformed(state, entry))
    );
  }

  private entryOf(actor: number): Entry | undefined {
    const index = actor - this.plan.threads.length;
    return index < 0 ? undefined : this.plan.entries[index];
  }

  protected choices(state: State, actor: number, mayReuse: boolean): readonly (State | undefined)[] {
    const entry = this.entryOf(actor);
    if (entry) {
      if (!isQueued(state, entry)) return none;
      if (entry.kind === "access") return this.steps.perform(state, entry, mayReuse);
      return this.steps.isBlocked(state, entry)
        ? none
        : [this.steps.writeBack(mayReuse ? state : state.slice(), entry)];
    }
    const operation = this.steps.nextOf(state, actor);
    if (!operation || !this.steps.canIssue(state, operation)) return none;
    return [this.steps.issue(mayReuse ? state : state.slice(), operation)];
  }

  protected independent(state: State): number | undefined {
    return independentActor(this.plan, this.steps, state);
  }

  resultOf(state: State, thread: number, event: number): bigint {
    return this.steps.resultOf(state, this.plan.threads[thread].readers[event]);
  }

  memoryAt(state: State, address: number, size: number): bigint {
    const { cells } = this.plan;
    return memoryFrom({ address, size }, cells, (index) => this.steps.valueAt(state, cells[index]), this.image);
  }

  staysStale(state: State, thread: number, event: number): boolean {
    return this.steps.staysStale(state, this.plan.threads[thread].readers[event]);
  }

  private shown({ address, size }: Extent, bits: bigint): string {
    return `${placeName(this.image, address)} = ${valueName(this.image, bits, size)}`;
  }

  private summary(entry: Entry): string {
    return entry.kind === "access" ? `${verbOf(entry)} of ${placeName(this.image, entry.event.address)}` : "write-back";
  }

  private issueEffect(operation: Operation): string {
    if (operation.kind === "wait") return `has waited on ${Object.keys(operation.remaining).join(" and ")}`;
    if (operation.kind === "barrier") return operation.waits ? "passes the barrier" : "arrives at the barrier";
    if (operation.kind !== "invalidate") return `adds its ${this.summary(operation)} to the ${operation.queue.name}`;
    const { caches } = this.chip;
    const names = operation.caches.map((level) => caches[level]);
    const freshness =
      operation.refill && `, which ${names.length > 1 ? "are" : "is"} now as fresh as ${caches[operation.refill]}`;
    return `invalidates ${names.join(", ").replace(/, (?!.*,)/, " and ")}${freshness ?? ""}`;
  }

  private performEffect(state: State, step: Step, access: Access): string {
    const { steps } = this;
    const { cell, event } = access;
    const furthest = this.chip.keepsStores && this.chip.caches[this.plan.levels[access.passed.length - 1]];
    const home = isLds(event.address) ? "LDS" : (furthest ?? "L2");
    if (steps.isBlocked(state, access)) {
      const store = steps.forwarder(state, access) ?? access;
      const bits = partOf(steps.valueIn(state, store.thread, store.event.value), store.event, event, false);
      return `reads ${this.shown(event, bits)} from a queued store`;
    }
    const age = this.choiceOf(step);
    const read = `reads ${this.shown(event, partOf(steps.valueAt(state, cell, state[cell.slot] - age), cell, event, false))}`;
    if (!access.write) return `${read} from ${age > 0 ? "a stale cache" : home}`;
    const written = `writes ${this.shown(event, this.memoryAt(this.next(state, step) ?? state, event.address, event.size))}`;
    return access.reads ? `${read} and ${written} in ${home}` : `${written} to ${home}`;
  }

  describe(state: State, step: Step): StepDescription[] {
    const access = this.entryOf(this.actorOf(step));
    const operation = access ?? this.steps.nextOf(state, this.actorOf(step));
    if (!operation) return [];
    const { thread, event, kind } = operation;
    const line = (action: string, effect: string): StepDescription[] => [
      { thread, event: event.index, action, effect },
    ];
    if (!access) return line("queue" in operation ? "issue" : kind, this.issueEffect(operation));
    if (access.kind === "write-back") return line(kind, `writes L2 back to ${this.chip.caches[access.reaches]}`);
    const action = !access.write ? "read" : access.reads ? "update" : "write";
    return line(action, this.performEffect(state, step, access));
  }

  stores(state: State): Store[] {
    const { cells, queues } = this.plan;
    const contentsOf = (list: readonly Cell[]): string[] =>
      list.map((cell) => this.shown(cell, this.steps.valueAt(state, cell)));
    const caches = [...new Set(cells.flatMap(({ floors }) => floors.map(({ cache }) => cache)))]
      .sort((a, b) => a - b)
      .map((cache) => ({
        name: `${this.chip.caches[levelOf(cache)]}${owners[levelOf(cache)]?.concat(` ${ownerOf(cache)}`) ?? ""}, at its oldest`,
        contents: cells.flatMap((cell) => {
          const floor = cell.floors.find((each) => each.cache === cache)?.slot;
          return floor === undefined ? [] : [this.shown(cell, this.steps.valueAt(state, cell, state[floor]))];
        }),
      }));
    const memories = [
      {
        name: this.chip.keepsStores ? "last values" : "L2",
        contents: contentsOf(cells.filter(({ address }) => !isLds(address))),
      },
      { name: "LDS", contents: contentsOf(cells.filter(({ address }) => isLds(address))) },
    ];
    const queued = queues.map(({ name, entries }) => ({
      name,
      contents: entries
        .filter((access) => isQueued(state, access))
        .sort((a, b) => state[b.slot] - state[a.slot])
        .map((access) => this.summary(access)),
    }));
    return [...memories.filter(({ contents }) => contents.length > 0), ...caches, ...queued];
  }

  communication(steps: readonly Step[]): Communication {
    const writes = new Map(this.plan.cells.map((cell): [Cell, Access[]] => [cell, []]));
    const readsFrom: { read: EventId; write?: EventId }[] = [];
    let state = this.initial();
    for (const step of steps) {
      const entry = this.entryOf(this.actorOf(step));
      const access = entry?.kind === "access" ? entry : undefined;
      const earlier = (access && writes.get(access.cell)) ?? [];
      if (access?.reads) {
        const seen = earlier.slice(0, earlier.length - this.choiceOf(step));
        const source =
          this.steps.forwarder(state, access) ?? seen.findLast(({ event }) => intersects(event, access.event));
        readsFrom.push({
          read: { thread: access.thread, index: access.event.index },
          write: source && writeOf(source),
        });
      }
      if (access?.write) earlier.push(access);
      state = this.next(state, step) ?? state;
    }
    return { readsFrom, coherence: [...writes.values()].map((list) => list.map(writeOf)) };
  }
}
