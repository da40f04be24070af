/** The global-order machine behind the common interface. x86, AArch64 and RISC-V differ only in their rules. */

import { Annotation, has } from "../../program/event.js";
import { indexOfExtent, memoryFrom, placeName, valueName } from "../../program/fragments.js";
import type { Image } from "../../program/image.js";
import type {
  Budget,
  Coherence,
  Communication,
  EventId,
  KeptOrder,
  Machine,
  MemorySystem,
  Realisation,
  State,
  Step,
  StepDescription,
  Store,
  Visitor,
} from "../../program/machine.js";
import type { Path } from "../../program/path.js";
import { globalOrderRules } from "./graph-rules.js";
import { type Access, type GlobalPlan, planOf } from "./plan.js";
import { realiseInGlobalOrder } from "./realisation.js";
import type { GlobalOrderModel } from "./rules.js";
import { searchGlobalOrder } from "./search.js";
import { GlobalSteps, undone } from "./steps.js";
import { keptOrdersOf } from "./waits.js";

export function globalOrder(model: GlobalOrderModel): MemorySystem {
  return {
    name: model.name,
    graphRules: globalOrderRules(model),
    machine: (paths, { image }) => new GlobalOrderMachine(model, paths, planOf(paths, model), image),
  };
}

const idOf = ({ thread, event }: Access): EventId => ({ thread, index: event.index });

class GlobalOrderMachine implements Machine {
  private readonly steps: GlobalSteps;

  constructor(
    private readonly model: GlobalOrderModel,
    private readonly paths: readonly Path[],
    private readonly plan: GlobalPlan,
    private readonly image: Image,
  ) {
    this.steps = new GlobalSteps(plan, image);
  }

  initial(): State {
    return this.steps.start(new Int32Array(this.steps.width));
  }

  enabled(state: State): Step[] {
    return this.plan.steps.filter((access) => this.steps.isEnabled(state, access)).map(({ slot }) => slot);
  }

  next(state: State, step: Step): State | undefined {
    const next = state.slice();
    return this.steps.take(next, this.accessAt(step)) ? next : undefined;
  }

  finished(state: State): boolean {
    return this.plan.steps.every(({ slot }) => state[slot] !== undone);
  }

  search(budget: Budget, visit: Visitor): void {
    searchGlobalOrder(this.steps, budget, visit);
  }

  realise(execution: Coherence): Realisation | undefined {
    return realiseInGlobalOrder(this.steps, execution);
  }

  resultOf(state: State, thread: number, event: number): bigint {
    return this.steps.resultAt(state, this.plan.bases[thread] + event);
  }

  memoryAt(state: State, address: number, size: number): bigint {
    const only = indexOfExtent(this.plan.fragments, address, size);
    if (only >= 0) return this.steps.heldIn(state, only);
    return memoryFrom({ address, size }, this.plan.fragments, this.steps.heldIn.bind(this.steps, state), this.image);
  }

  keptOrders(): KeptOrder[] {
    return this.paths.flatMap((path, thread) => keptOrdersOf(path, thread, this.model));
  }

  describe(state: State, step: Step): StepDescription[] {
    const access = this.accessAt(step);
    const after = state.slice();
    this.steps.take(after, access);
    const line = (subject: Access, action: string, effect: string): StepDescription => ({
      thread: subject.thread,
      event: subject.event.index,
      action,
      effect,
    });
    const newlyBuffered = this.bufferable(state, access.thread).filter(
      (store) => store.slot <= step && !this.isPassed(state, store),
    );
    const lines = newlyBuffered.map((store) =>
      line(store, "buffered", `puts ${this.stored(after, store)} in its store buffer`),
    );
    if (access.writes) {
      const drains = this.bufferable(state, access.thread).includes(access);
      return [
        ...lines,
        line(
          access,
          drains ? "drained" : "write",
          `${drains ? "drains" : "writes"} ${this.stored(after, access)} to memory`,
        ),
      ];
    }
    const { address, size } = access.event;
    const result = after[step] < 0 ? "?" : valueName(this.image, this.steps.resultAt(after, step), size);
    const read = `reads ${placeName(this.image, address)} = ${result}`;
    if (access.writeHalf) {
      const written =
        after[access.writeHalf.slot] === undone ? "" : ` and writes ${this.stored(after, access.writeHalf)}`;
      return [...lines, line(access, "update", read + written)];
    }
    const isForwarded = access.stores.some((store) => store >= 0 && state[store] === undone);
    const own = this.model.showsStoreBuffer ? "its store buffer" : "its own unfinished store";
    return [...lines, line(access, "read", `${read} from ${isForwarded ? own : "memory"}`)];
  }

  stores(state: State): Store[] {
    const memory = this.plan.fragments.map(
      ({ address, size }) =>
        `${placeName(this.image, address)} = ${valueName(this.image, this.memoryAt(state, address, size), size)}`,
    );
    const buffers = this.paths.map((_, thread) => ({
      name: `store buffer ${thread}`,
      contents: this.bufferable(state, thread)
        .filter((store) => this.isPassed(state, store))
        .map((store) => this.stored(state, store)),
    }));
    return [{ name: "memory", contents: memory }, ...(this.model.showsStoreBuffer ? buffers : [])];
  }

  communication(steps: readonly Step[]): Communication {
    const coherence: Access[][] = this.plan.fragments.map(() => []);
    const readsFrom: { read: EventId; write?: EventId }[] = [];
    const isDone = new Set<number>();
    for (const access of steps.map((step) => this.accessAt(step))) {
      const sources = access.stores.map((store, part) =>
        store >= 0 && !isDone.has(store) ? this.accessAt(store) : coherence[access.fragments[part]].at(-1),
      );
      for (const source of new Set(sources)) readsFrom.push({ read: idOf(access), write: source && idOf(source) });
      const write = access.writes ? access : access.writeHalf;
      for (const fragment of write ? write.fragments : []) coherence[fragment].push(write ?? access);
      if (write) isDone.add(write.slot);
    }
    return { readsFrom, coherence: coherence.map((writes) => writes.map(idOf)) };
  }

  private accessAt(step: Step): Access {
    const access = this.plan.accesses[step];
    if (!access) throw new Error(`no step ${step}`);
    return access;
  }

  /** The thread's unfinished plain stores, on a machine with store buffers. */
  private bufferable(state: State, thread: number): Access[] {
    if (!this.model.showsStoreBuffer) return [];
    return this.plan.steps.filter(
      (access) =>
        access.thread === thread &&
        access.writes &&
        state[access.slot] === undone &&
        !has(access.event, Annotation.atomic),
    );
  }

  private isPassed(state: State, store: Access): boolean {
    return this.plan.reads[store.thread].some(({ slot }) => slot > store.slot && state[slot] !== undone);
  }

  private stored(state: State, write: Access): string {
    const { address, size, value } = write.event;
    return `${placeName(this.image, address)} = ${valueName(this.image, this.steps.evaluate(state, write, value), size)}`;
  }
}
