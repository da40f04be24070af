/** The words in which a harness's threads are written. */
import { type GlobalVariable, intType, type MemoryOperation, type Operand, type Ordering } from "../../syntax/ir.js";
import { addressOf, type Fixture, isKernel, type Location, number, type Setting, zeroed } from "./fixture.js";
import type { Access } from "./probe.js";
import type { Trial } from "./trials.js";

export interface CallAction {
  readonly op: "call";
  readonly arguments: readonly Operand[];
  /** For each argument, the bits above it that the ABI leaves open. Without them a fixed pattern is passed. */
  readonly garbage?: readonly Operand[];
  /** Whether the operands are the addresses of what is passed. */
  readonly isIndirect?: boolean;
}

/** A call of the function, or an operation of the harness. Every result is part of the outcome. */
export type Action = MemoryOperation | CallAction;
export type Threads = readonly (readonly Action[])[];

/** What a harness is there to expose. */
export interface Purpose {
  readonly kind: "value" | "order";
  /** What is wrong with the operation if the harness is violated, such as `does not release`. */
  readonly symptom: string;
  readonly access?: Access;
}

export interface Shape extends Pick<Fixture, "globals" | "isWatched">, Purpose {
  readonly name: string;
  readonly threads: Threads;
  /** The scope of its atomics, which says how far apart its threads may be. */
  readonly scope?: string;
}

/** What a location holds at the start. */
export type Preset = readonly [Location, bigint];

export class Vocabulary {
  /** Locations of the harness's own. */
  readonly flag: Location;
  readonly data: Location;
  private readonly globals: readonly GlobalVariable[];

  constructor(
    readonly setting: Setting,
    readonly fixture: Fixture,
    private readonly scope: string | undefined,
  ) {
    const own = ["flag", "data"].map((name) =>
      zeroed(setting.nameFor(name), intType(32), setting.gpu?.globalSpace ?? 0),
    );
    [this.flag, this.data] = own.map((global) => ({ address: addressOf(global), type: global.type }));
    this.globals = [...fixture.globals, ...own];
  }

  call(trial: Trial, bits: number): CallAction {
    const garbage = trial.garbage?.map((word) => number(intType(64), word));
    return { op: "call", arguments: this.fixture.argumentsOf(trial, bits), garbage };
  }

  load({ address, type }: Location, order: Ordering = "monotonic"): Action {
    return { op: "load", address, type, order, scope: this.scope };
  }

  store({ address, type }: Location, bits: bigint, order: Ordering = "monotonic"): Action {
    return { op: "store", address, value: number(type, bits), order, scope: this.scope };
  }

  exchange({ address, type }: Location, bits: bigint, order: Ordering = "monotonic"): Action {
    return { op: "atomicrmw", operator: "xchg", address, value: number(type, bits), order, scope: this.scope };
  }

  fence(order: Ordering): Action {
    return { op: "fence", order, scope: this.scope };
  }

  /** A location that cannot start with its preset gets it from a store, at the start of the thread `first`. */
  shape(name: string, purpose: Purpose, given: Threads, presets: readonly Preset[] = [], first = 0): Shape {
    const globals = this.globals.map((global): GlobalVariable => {
      const { type } = global;
      const own = presets.filter(([{ element }, bits]) => element?.global === global.name && bits !== 0n);
      if (type.kind !== "array" || own.length === 0) return global;
      const elements = Array.from({ length: type.count }, (_, index) =>
        number(type.element, own.findLast(([{ element }]) => element?.index === index)?.[1] ?? 0n),
      );
      return { ...global, initial: { kind: "aggregate", type, elements } };
    });
    const stores = presets.flatMap(([location, bits]) => (location.element ? [] : this.store(location, bits)));
    // Nothing runs before a kernel in its thread.
    const storer = first === 0 && isKernel(this.setting) ? 1 : first;
    const threads = [...given];
    if (stores.length > 0) threads[storer] = [...stores, ...(given[storer] ?? [])];
    return { ...purpose, name, globals, isWatched: this.fixture.isWatched, threads, scope: this.scope };
  }
}
