/**
 * The commit-order machine behind the common interface, after Nienhuis, Memarian and Sewell (OOPSLA 2016). A step is
 * allowed only if the history so far satisfies the model's axioms. The IR, POWER and ARMv7 differ only in those.
 */

import { Relations } from "../../axiomatic/relations.js";
import { indexOfExtent, memoryFrom, placeName, valueName } from "../../program/fragments.js";
import type {
  Budget,
  Coherence,
  Communication,
  EventId,
  Judgement,
  KeptOrder,
  Machine,
  MemorySystem,
  Realisation,
  Rule,
  State,
  Step,
  StepDescription,
  Store,
  Visitor,
} from "../../program/machine.js";
import type { Path } from "../../program/path.js";
import type { Setting } from "../../program/setting.js";
import { judgeHistory, mayHoldUndef } from "./judgement.js";
import type { Axioms, CommitOrderModel, History } from "./model.js";
import { type CommitPlan, planOf, type SubAccess } from "./plan.js";
import { realiseInCommitOrder } from "./realisation.js";
import { searchCommitOrder } from "./search.js";
import { CommitSteps, partIdOf, positionIn, stepOf, undone } from "./steps.js";

export function commitOrder(model: CommitOrderModel): MemorySystem {
  return {
    name: model.name,
    graphRules: model.graphRules,
    hasSemanticDependencies: model.hasSemanticDependencies,
    machine: (paths, executable) => new CommitOrderMachine(model, paths, executable),
  };
}

const firstBroken = (axioms: Axioms, history: History): Rule | undefined => axioms.broken(history);
const idOf = ({ thread, event }: SubAccess): EventId => ({ thread, index: event.index });

class CommitOrderMachine implements Machine {
  private readonly plan: CommitPlan;
  private readonly steps: CommitSteps;
  /** Built when first needed: many choices of paths have no run that gets as far as the axioms. */
  private checker: { readonly relations: Relations; readonly axioms: Axioms; readonly mayRace: boolean } | undefined =
    undefined;

  constructor(
    private readonly model: CommitOrderModel,
    private readonly paths: readonly Path[],
    private readonly executable: Setting,
  ) {
    this.plan = planOf(paths, model, executable.placement);
    this.steps = new CommitSteps(this.plan, model, executable.image);
  }

  private check(): NonNullable<CommitOrderMachine["checker"]> {
    if (!this.checker) {
      const { paths, executable } = this;
      const relations = new Relations(this.plan.nodes.length);
      const axioms = this.model.axioms({ relations, nodes: this.plan.nodes, paths, executable });
      const mayBeOpen =
        executable.racesCount === true && (executable.image.setUp !== undefined || paths.some(mayHoldUndef));
      this.checker = { relations, axioms, mayRace: axioms.races !== undefined || mayBeOpen };
    }
    return this.checker;
  }

  private withHistory<Result>(state: State, use: (axioms: Axioms, history: History) => Result): Result {
    const { relations, axioms } = this.check();
    const mark = relations.mark();
    const result = use(axioms, this.steps.history(state, relations));
    relations.release(mark);
    return result;
  }

  brokenAxiom(state: State): Rule | undefined {
    return this.withHistory(state, firstBroken);
  }

  initial(): State {
    return new Int32Array(this.plan.width);
  }

  enabled(state: State): Step[] {
    const steps: Step[] = [];
    for (const part of this.plan.parts) {
      if (!this.steps.isEnabled(state, part)) continue;
      this.steps.narrow(state, part);
      for (let position = this.steps.lowest; position <= this.steps.highest; position++) {
        if (this.steps.isOpen(state, part, position)) steps.push(stepOf(part, position));
      }
    }
    return steps;
  }

  next(state: State, step: Step): State | undefined {
    const next = state.slice();
    const isTaken = this.steps.take(next, this.plan.parts[partIdOf(step)], positionIn(step));
    return isTaken && (this.model.isUnconstrained || !this.brokenAxiom(next)) ? next : undefined;
  }

  finished(state: State): boolean {
    return this.plan.parts.every(({ id }) => state[2 * id] > undone);
  }

  search(budget: Budget, visit: Visitor): void {
    const checks = {
      isConsistent: (state: State): boolean => this.model.isUnconstrained || !this.brokenAxiom(state),
      mayRace: (): boolean => this.check().mayRace,
      isRemarkable: (state: State): boolean => {
        const { faults, undefinedness, doubt } = this.judge(state);
        return faults.length > 0 || undefinedness !== undefined || doubt !== undefined;
      },
    };
    searchCommitOrder(this.steps, this.paths, checks, budget, visit);
  }

  realise(execution: Coherence): Realisation | undefined {
    const run = realiseInCommitOrder(this.steps, execution);
    return run && !this.brokenAxiom(run.state) ? run : undefined;
  }

  judge(state: State): Judgement {
    if (!this.check().mayRace || this.model.isUnconstrained) return faultless;
    return judgeHistory(
      this.steps,
      this.paths,
      state,
      this.withHistory(state, (axioms, history) => axioms.races?.(history)),
      !this.executable.racesGiveUndef,
    );
  }

  resultOf(state: State, thread: number, event: number): bigint {
    return this.steps.bitsOf(state, this.plan.partsOf[thread][event]);
  }

  memoryAt(state: State, address: number, size: number): bigint {
    const { steps, plan } = this;
    const only = indexOfExtent(plan.locations, address, size);
    if (only >= 0) return steps.heldIn(state, only);
    return memoryFrom({ address, size }, plan.locations, steps.heldIn.bind(steps, state), steps.image);
  }

  /** LLVM lets a loop that reads `unordered` never see a later write. */
  staysStale(_: State, thread: number, event: number): boolean {
    return this.model.mergesUpdates === true && this.plan.partsOf[thread][event][0].isUnordered;
  }

  keptOrders(state: State): KeptOrder[] {
    return this.withHistory(state, (axioms, history) => axioms.keptOrders?.(history) ?? []);
  }

  describe(state: State, step: Step): StepDescription[] {
    const part = this.plan.parts[partIdOf(step)];
    const position = positionIn(step);
    const after = state.slice();
    this.steps.take(after, part, position);
    const line = (action: string, effect: string): StepDescription => ({
      thread: part.thread,
      event: part.event.index,
      action,
      effect,
    });
    const { address, list, parts } = this.plan.locations[part.fragment];
    const subject = `${placeName(this.steps.image, address)} = ${this.valueText(after, part.fragment, position + (part.writes ? 1 : 0))}`;
    const isLatest = position === state[list - 1];
    if (part.writes) {
      return [
        line(
          "write",
          `writes ${subject}${isLatest ? "" : `, in coherence before ${this.valueText(state, part.fragment, position + 1)}`}`,
        ),
      ];
    }
    const source = this.steps.sourceOf(after, part);
    const origin = source
      ? `from ${source.thread === part.thread ? "its own write" : `thread ${source.thread}`}`
      : "(the initial value)";
    const read = line("read", `reads ${subject} ${origin}${isLatest ? "" : ", although a later write exists"}`);
    const hasReached = parts.some(
      (other) => other.thread === part.thread && !other.writes && this.steps.sourceOf(state, other) === source,
    );
    const reaches = this.model.showsPropagation && source && source.thread !== part.thread && !hasReached;
    return reaches ? [line("reaches", `the write ${subject} reaches this thread`), read] : [read];
  }

  stores(state: State): Store[] {
    const contents = this.plan.locations.map(({ address, list }, fragment) => {
      const values = Array.from({ length: state[list - 1] + 1 }, (_, position) =>
        this.valueText(state, fragment, position),
      );
      return `${placeName(this.steps.image, address)}: ${values.join(" → ")}`;
    });
    return [{ name: "writes in coherence order", contents }];
  }

  communication(steps: readonly Step[]): Communication {
    const { parts, locations } = this.plan;
    const state = this.initial();
    for (const step of steps) this.steps.take(state, parts[partIdOf(step)], positionIn(step));
    const readsFrom = parts
      .filter((part) => !part.writes && state[2 * part.id] > undone)
      .map((part) => ({ part, source: this.steps.sourceOf(state, part) }))
      .filter(
        ({ part, source }) =>
          !part.siblings.some(
            (other) => other.id < part.id && this.steps.sourceOf(state, other)?.event === source?.event,
          ),
      )
      .map(({ part, source }) => ({ read: idOf(part), write: source && idOf(source) }));
    const coherence = locations.map(({ list }) =>
      Array.from(state.subarray(list, list + state[list - 1]), (id) => idOf(parts[id])),
    );
    return { readsFrom, coherence };
  }

  private valueText(state: State, fragment: number, position: number): string {
    const bits = this.steps.values.bitsOf(this.steps.valueAt(state, fragment, position));
    return valueName(this.steps.image, bits, this.plan.locations[fragment].size);
  }
}

const faultless: Judgement = { faults: [] };
