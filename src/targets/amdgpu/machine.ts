/** The AMDGPU machine behind the common interface. Its actors are the threads, which issue, and then the accesses. */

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
import { type Access, type Cell, type GpuPlan, type Operation, planOf } from "./plan.js";
import type { Chip } from "./processors.js";
import { independentActor } from "./reduction.js";
import { GpuSteps, isPerformed, isQueued } from "./steps.js";

export function gpuMemory(chip: Chip): MemorySystem {
  return {
    name: `gfx${chip.generation}${chip.generation < 10 ? "" : chip.isCuMode ? " in CU mode" : " in WGP mode"}`,
    hasStaleReads: true,
    machine: (paths, { image, placement = [] }) => new GpuMachine(planOf(paths, placement, chip), paths, image, chip),
  };
}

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
    this.actors = plan.threads.length + plan.accesses.length;
    this.steps = new GpuSteps(plan, paths, image);
  }

  initial(): State {
    return this.steps.initial();
  }

  finished(state: State): boolean {
    const { threads, accesses } = this.plan;
    return (
      threads.every(({ operations }, thread) => state[thread] === operations.length) &&
      accesses.every((access) => isPerformed(state, access))
    );
  }

  private accessOf(actor: number): Access | undefined {
    const index = actor - this.plan.threads.length;
    return index < 0 ? undefined : this.plan.accesses[index];
  }

  protected choices(state: State, actor: number, mayReuse: boolean): readonly (State | undefined)[] {
    const access = this.accessOf(actor);
    if (access) return isQueued(state, access) ? this.steps.perform(state, access, mayReuse) : none;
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

  private summary(access: Access): string {
    return `${verbOf(access)} of ${placeName(this.image, access.event.address)}`;
  }

  private cacheName(isUnit: boolean): string {
    return isUnit && this.chip.generation >= 10 ? "L0" : "L1";
  }

  private issueEffect(operation: Operation): string {
    if (operation.kind === "access") return `adds its ${this.summary(operation)} to the ${operation.queue.name}`;
    if (operation.kind === "wait") return `has waited on ${Object.keys(operation.remaining).join(" and ")}`;
    if (operation.kind === "barrier") return "passes the barrier";
    return `invalidates ${this.cacheName(operation.cache === "unit")}${operation.refill ? ", which is now as fresh as L1" : ""}`;
  }

  private performEffect(state: State, step: Step, access: Access): string {
    const { steps } = this;
    const { cell, event } = access;
    const home = isLds(event.address) ? "LDS" : "L2";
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
    const access = this.accessOf(this.actorOf(step));
    const operation = access ?? this.steps.nextOf(state, this.actorOf(step));
    if (!operation) return [];
    const { thread, event, kind } = operation;
    if (!access)
      return [
        { thread, event: event.index, action: kind === "access" ? "issue" : kind, effect: this.issueEffect(operation) },
      ];
    const action = !access.write ? "read" : access.reads ? "update" : "write";
    return [{ thread, event: event.index, action, effect: this.performEffect(state, step, access) }];
  }

  stores(state: State): Store[] {
    const { cells, queues } = this.plan;
    const contentsOf = (list: readonly Cell[]): string[] =>
      list.map((cell) => this.shown(cell, this.steps.valueAt(state, cell)));
    const caches = [...new Set(cells.flatMap(({ floors }) => floors.map(({ cache }) => cache)))]
      .sort((a, b) => a - b)
      .map((cache) => ({
        name: `${this.cacheName(cache % 2 === 0)} of ${cache % 2 === 0 ? "CU" : "workgroup"} ${cache >> 1}, at its oldest`,
        contents: cells.flatMap((cell) => {
          const floor = cell.floors.find((each) => each.cache === cache)?.slot;
          return floor === undefined ? [] : [this.shown(cell, this.steps.valueAt(state, cell, state[floor]))];
        }),
      }));
    const memories = [
      { name: "L2", contents: contentsOf(cells.filter(({ address }) => !isLds(address))) },
      { name: "LDS", contents: contentsOf(cells.filter(({ address }) => isLds(address))) },
    ];
    const queued = queues.map(({ name, accesses }) => ({
      name,
      contents: accesses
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
      const access = this.accessOf(this.actorOf(step));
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
