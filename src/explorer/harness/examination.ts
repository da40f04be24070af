/** The check of one function: its proof, then the harnesses that are still needed. */
import type { Instruction as MachineInstruction } from "../../semantics/program/event.js";
import { InputError } from "../../syntax/diagnostic.js";
import type { IrFunction, Module } from "../../syntax/ir.js";
import { printInstruction } from "../../syntax/llvm/print.js";
import type { Lowering } from "../../targets/contract/lowering.js";
import type { Comparison, Verdict } from "../check/compare.js";
import type { Assembly } from "../check/lowered.js";
import { type Lane, lanesFor, openCall, type Proof, prove } from "../qualify/proof/proof.js";
import { waysThrough } from "../qualify/proof/ways.js";
import type { Shape } from "./actions.js";
import type { Pivot, PivotCycle } from "./cycles.js";
import { isKernel, requireFixedAddresses, type Setting } from "./fixture.js";
import { type Harness, harnessOf, isCall } from "./harness.js";
import type { Linkage, LinkOptions } from "./linkage.js";
import { type Access, probesOf, unreachedBy } from "./probe.js";
import type { Session } from "./session.js";
import {
  atomicityShapes,
  counterexampleShape,
  fenceShapes,
  firstCall,
  isHidden,
  orderShapes,
  ownOrderShapes,
  sampleShapes,
  wrapShapes,
} from "./shapes.js";
import { waysOf } from "./trials.js";

/** A harness that has been run. */
export interface Evidence {
  readonly harness: Harness;
  readonly comparison: Comparison;
  readonly lowered: Assembly;
}

export interface Fault extends Evidence {
  readonly kind: "order" | "value" | "abi" | "progress";
  readonly symptom: string;
  /** The table of the threads round the function. */
  readonly partner: Lowering;
  /** Whether no outcome shows it. */
  readonly isHazard?: boolean;
}

export interface Examined {
  readonly name: string;
  readonly verdict: Verdict;
  /** Why it is inconclusive. */
  readonly reason?: string;
  /** Whether its values are proved right, and not only sampled. */
  readonly isProved: boolean;
  readonly faults: readonly Fault[];
  /** The harness that decides: one that is violated, else one that is inconclusive, else one call. */
  readonly evidence: () => Evidence;
  /** How many harnesses were run. */
  readonly count: number;
}

export interface ExaminationOptions extends LinkOptions, Session {
  /** The functions of which only the values matter. */
  readonly skipsOrder?: (subject: IrFunction) => boolean;
}

/** Each atomic brings harnesses, and each `cmpxchg` doubles the paths of every one. */
const [mostAtomics, mostExchanges] = [24, 6];

const atomicsOf = ({ probe }: Setting): Access[] => probe.accesses.filter(({ operation }) => operation.order);

function requireFew(setting: Setting): void {
  const atomics = atomicsOf(setting);
  const exchanges = atomics.filter(({ operation }) => operation.op === "cmpxchg");
  if (atomics.length <= mostAtomics && exchanges.length <= mostExchanges) return;
  const cause = `one call makes more than ${mostAtomics} atomic accesses or ${mostExchanges} cmpxchg`;
  throw new InputError(setting.subject.span, cause, { help: "split the function" });
}

/** A comparison that also has something wrong that no outcome shows. */
function withHazard(comparison: Comparison, cause: string, instruction: MachineInstruction): Comparison {
  const { outcomes, executable } = comparison.target;
  const witness = [...outcomes.values()][0]?.witness ?? { executable, paths: [], steps: [] };
  const problem = { kind: "trap", thread: 0, cause, instruction, events: [] } as const;
  return { ...comparison, verdict: "violated", reason: undefined, violations: [{ problem, witness }] };
}

export class Examination {
  private readonly settings: readonly Setting[];
  private readonly open: Harness;
  private readonly faults: Fault[] = [];
  private doubt: (Evidence & { readonly isUndefined: boolean }) | undefined;
  private count = 0;
  private isJudged = false;
  /** That is the usual reason why a function is beyond a proof. */
  private hasManyPaths = false;

  /** `module` is the part of the file that the function needs. `batch` gets what its proof has to link. */
  constructor(
    private readonly subject: IrFunction,
    private readonly module: Module,
    private readonly options: ExaminationOptions,
    private readonly batch: Linkage,
    nameFor: (wish: string) => string,
  ) {
    const { layout, target } = options.hardware;
    const common = { subject, layout, gpu: target.gpu, nameFor, hasLowMemory: target.memory !== undefined };
    this.settings = probesOf(module, subject, layout, options.limits).map((probe) => ({ probe, ...common }));
    for (const setting of this.settings) {
      requireFixedAddresses(setting);
      requireFew(setting);
    }
    const [first] = this.settings;
    this.open = this.harnessOf(options.solver ? openCall(first) : firstCall(first), first);
    batch.add(subject, module, [this.open]);
  }

  private harnessOf(shape: Shape, setting: Setting): Harness {
    return harnessOf(shape, setting, this.module, this.options.hardware);
  }

  private *runs(shapes: readonly Shape[], setting: Setting): Generator<Evidence> {
    if (shapes.length === 0) return;
    const linkage = this.batch.sibling();
    const harnesses = shapes.map((shape) => this.harnessOf(shape, setting));
    linkage.add(this.subject, this.module, harnesses);
    for (const harness of harnesses)
      yield {
        harness,
        comparison: linkage.compare(this.subject, harness, this.hasManyPaths),
        lowered: linkage.assembly,
      };
  }

  /** The place of the first that is violated, -1 if all are preserved, or nothing if some are neither. */
  private firstViolated(shapes: readonly Shape[], setting: Setting): number | undefined {
    let answer: number | undefined = -1;
    for (const evidence of this.runs(shapes, setting)) {
      const { comparison, harness } = evidence;
      const { problems } = comparison.source.exploration;
      // The IR promises nothing where a scope leaves the partner out, or where only one thread comes to a barrier.
      const isUndefined = problems.some((problem) => problem.isUndefined);
      const isLeftOut =
        isUndefined ||
        (harness.shape.threads.length > 1 && comparison.source.outcomes.size === 0 && problems.length > 0);
      if (comparison.verdict === "inconclusive" && (!this.doubt || (this.doubt.isUndefined && !isLeftOut)))
        this.doubt = { ...evidence, isUndefined: isLeftOut };
      if (isLeftOut) continue;
      this.count++;
      this.isJudged = true;
      if (comparison.verdict === "inconclusive") answer = undefined;
      if (comparison.verdict !== "violated") continue;
      const { kind, symptom } = harness.shape;
      const [{ problem }] = comparison.violations;
      const seen =
        problem?.kind === "hang" ? ({ kind: "progress", symptom: "never ends" } as const) : { kind, symptom };
      this.faults.push({ ...evidence, ...seen, partner: this.options.partner });
      return shapes.indexOf(harness.shape);
    }
    return answer;
  }

  /** Whether none is violated. Functions with one `key` have the same answer, but a violation is shown on each anew. */
  private passes(make: () => Shape[], setting: Setting, key?: string): boolean {
    const memo = this.options.limits.noReductions ? undefined : this.options.memo;
    const known = key === undefined ? undefined : memo?.get(key);
    if (known === -1) {
      this.isJudged = true;
      return true;
    }
    // A kernel is a whole thread.
    const shapes = make().filter(
      ({ threads }) => !isKernel(setting) || threads.every((actions) => actions.length === 1 || !actions.some(isCall)),
    );
    if (known !== undefined && this.firstViolated(shapes.slice(known, known + 1), setting) === 0) return false;
    const answer = this.firstViolated(shapes, setting);
    if (key !== undefined && answer !== undefined && (answer >= 0 || this.isJudged)) memo?.set(key, answer);
    return answer === undefined || answer < 0;
  }

  private hasRightValues(setting: Setting, proof: Proof | undefined): boolean {
    const atomics = atomicsOf(setting);
    const sampled = atomics.length > 0 ? atomics : setting.probe.accesses.slice(0, 1);
    const samples = (): Shape[] => [firstCall(setting), ...sampled.flatMap((access) => sampleShapes(setting, access))];
    const replays = (): Shape[] => (proof?.counterexamples ?? []).map((found) => counterexampleShape(setting, found));
    const key = proof && setting.probe.accesses.length === 1 ? proof.open : undefined;
    return (
      (proof?.isProved || this.passes(() => [...replays(), ...samples()], setting, key)) &&
      this.passes(() => wrapShapes(setting), setting)
    );
  }

  private hasRightOrder(setting: Setting, lane: Lane | undefined): boolean {
    const { model, solver, partner, hardware, cycles, memo } = this.options;
    const cyclesFor = (pivot: Pivot): readonly PivotCycle[] => cycles.cyclesFor(pivot, model);
    const { accesses, fences } = setting.probe;
    const isAlone = accesses.length === 1 && fences.length === 0;
    const passesFor = (access: Access): boolean => {
      const traced = lane && solver && isAlone ? waysThrough(lane, access, solver) : undefined;
      const ways = traced?.ways ?? waysOf(access);
      const { operation, size, space } = access;
      const context = JSON.stringify([
        [partner.name, model, hardware.target.name, lane?.memorySystem, isKernel(setting)],
        [operation.op, operation.order, operation.op === "cmpxchg" && [operation.failureOrder, operation.weak]],
        [operation.scope, space, size > hardware.layout.pointerBytes, access.origin.kind === "parameter"],
        ways.map((way) => isHidden(setting, access, way)),
      ]);
      const make = (): Shape[] => [
        ...atomicityShapes(setting, access),
        ...ways.flatMap((way) => orderShapes(setting, access, way, cyclesFor)),
      ];
      if (!traced) return this.passes(make, setting);
      const [key, keyIfUnused] = [context + traced.skeleton + traced.results, context + traced.skeleton];
      if (!this.passes(make, setting, key)) return false;
      // The same events with no result have the same outcomes, less one column.
      if (memo?.get(key) === -1) memo.set(keyIfUnused, -1);
      return true;
    };
    const others = (): Shape[] => [
      ...fences.flatMap((fence) => fenceShapes(setting, fence, cyclesFor)),
      ...ownOrderShapes(setting),
    ];
    return atomicsOf(setting).every(passesFor) && this.passes(others, setting);
  }

  run(): Examined {
    const { subject, settings, options, batch, open, faults } = this;
    const { solver, hardware } = options;
    const [first] = settings;
    const lanes = solver && lanesFor(first, open, batch.load(subject, open, []), hardware);
    this.hasManyPaths = solver !== undefined && !lanes;
    const atomics = [...new Set(settings.flatMap(atomicsOf))];
    const proof = solver && lanes && prove(lanes, atomicsOf(first), solver, !options.limits.noReductions);
    const isRight = settings.every((setting) => this.hasRightValues(setting, setting === first ? proof : undefined));
    if (isRight && !options.skipsOrder?.(subject))
      settings.every((setting) => this.hasRightOrder(setting, setting === first ? lanes?.[0] : undefined));
    for (const { kind, cause, instruction, counterexample } of proof?.hazards ?? []) {
      const [evidence] = this.runs([{ ...counterexampleShape(first, counterexample), name: "one call" }], first);
      faults.push({
        ...evidence,
        comparison: withHazard(evidence.comparison, `it ${cause}`, instruction),
        kind,
        symptom: cause,
        partner: options.partner,
        isHazard: true,
      });
    }

    const [unreached] = unreachedBy(settings.map(({ probe }) => probe));
    const doubt = this.doubt && !(this.doubt.isUndefined && this.isJudged) ? this.doubt : undefined;
    const reason =
      doubt?.comparison.reason ?? (unreached && `it does not reach ${printInstruction(unreached, hardware.layout)}`);
    const verdict = faults.length > 0 ? "violated" : reason ? "inconclusive" : "preserved";
    const evidence = (): Evidence => {
      const [found] = faults.length > 0 ? faults : doubt ? [doubt] : this.runs([firstCall(first)], first);
      return verdict === "violated"
        ? found
        : { ...found, comparison: { ...found.comparison, verdict, reason, violations: [] } };
    };
    const isProved = proof?.isProved === true && isRight && atomics.length === atomicsOf(first).length;
    return {
      name: subject.name,
      verdict,
      reason: verdict === "inconclusive" ? reason : undefined,
      isProved,
      faults,
      evidence,
      count: this.count,
    };
  }
}
