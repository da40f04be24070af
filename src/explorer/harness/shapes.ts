/** The threads that would expose a wrong value, a wrong order or lost atomicity in a function. */

import { InputError } from "../../syntax/diagnostic.js";
import {
  acquires,
  type IrFunction,
  intType,
  type MemoryOperation,
  type Operand,
  type Ordering,
  releases,
} from "../../syntax/ir.js";
import { bitsOf, workgroupSpace } from "../../syntax/layout.js";
import { changingTrial, fillingTrial, otherPattern, pattern, type Trial, valueTrials } from "./operands.js";
import type { Access } from "./probe.js";
import {
  addressOf,
  isKernel,
  number,
  type Place,
  requireFixedPlaces,
  type Setting,
  type Stage,
  stageOf,
  zeroed,
} from "./stage.js";

/** A call of the function, or an operation of the harness. Every result is part of the outcome. */
export type Step = MemoryOperation | { readonly op: "call"; readonly arguments: readonly Operand[] };

export interface Shape extends Pick<Stage, "globals" | "isWatched"> {
  readonly name: string;
  readonly threads: readonly (readonly Step[])[];
  /** The scope of its atomics, which says how far apart its threads may be. */
  readonly scope?: string;
}

type Threads = Record<string, readonly (readonly Step[])[] | false>;

/** A message is made of the function's nearest other accesses. Each more doubles the runs of a harness. */
const mostInMessage = 3;

/** The words in which shapes are written. `flag`, `data` and `reply` are locations of the harness's own. */
function vocabulary({ gpu, nameFor }: Setting, stage: Stage, scope: string | undefined) {
  const own = ["flag", "data", "reply"].map((name) => zeroed(nameFor(name), intType(32), gpu?.globalSpace ?? 0));
  const [flag, data, reply] = own.map((global): Place => ({ address: addressOf(global), type: global.type }));
  const load = ({ address, type }: Place, order: Ordering = "monotonic"): Step => ({
    op: "load",
    address,
    type,
    order,
    scope,
  });
  const store = ({ address, type }: Place, bits: bigint, order: Ordering = "monotonic"): Step => ({
    op: "store",
    address,
    value: number(type, bits),
    order,
    scope,
  });
  return {
    flag,
    data,
    load,
    store,
    exchange: ({ address, type }: Place, bits: bigint, order: Ordering): Step => ({
      op: "atomicrmw",
      operator: "xchg",
      address,
      value: number(type, bits),
      order,
      scope,
    }),
    fence: (order: Ordering): Step => ({ op: "fence", order, scope }),
    /** A read and a write before a release, and after an acquire: message passing and load buffering at once. */
    send: [load(reply), store(data, 1n)],
    receive: [load(data), store(reply, 1n)],
    named: (threads: Threads): Shape[] =>
      Object.entries(threads).flatMap(([name, found]) =>
        found ? [{ ...stage, name, globals: [...stage.globals, ...own], threads: found, scope }] : [],
      ),
  };
}

function valueShapes(setting: Setting, access: Access, mayWrap: boolean): Shape[] {
  const bits = 8 * access.size;
  const shape = (name: string, stage: Stage, trial: Trial, readsBack: boolean): Shape => {
    const plain = ({ address, type }: Place, value: bigint): Step => ({
      op: "store",
      address,
      value: number(type, BigInt.asUintN(bitsOf(type, setting.layout), value)),
    });
    const x = stage.placeOf(access);
    const call: Step = { op: "call", arguments: stage.argumentsOf(trial, bits) };
    const { scope } = access.operation;
    const words = vocabulary(setting, stage, scope);
    const inputs = setting.probe.accesses.filter((other) => other !== access && other.operation.op === "load");
    const before = [
      ...stage.neighboursOf(access).map((place) => plain(place, pattern(bits) >> 1n)),
      ...inputs.map((input) => plain(stage.placeOf(input), trial.value)),
      plain(x, trial.old),
    ];
    // Nothing runs before a kernel in its thread, so another thread supplies the old value.
    const threads = isKernel(setting)
      ? [[call], [words.store(x, trial.old), ...(readsBack ? [words.load(x)] : [])]]
      : [[...before, call, ...(readsBack ? [{ op: "load", ...x } as const] : [])]];
    return { ...stage, name, threads, scope };
  };
  const trials = valueTrials(access);
  const hex = (value: bigint): string => `0x${value.toString(16)}`;
  return [
    ...trials.map((trial, lane) =>
      shape(`one call on ${hex(trial.old)}`, stageOf(setting, lane + 1), trial, access.origin.kind === "absolute"),
    ),
    ...(mayWrap ? [shape("an address that wraps round", stageOf(setting, 0, true), trials[0], true)] : []),
  ];
}

function accessShapes(setting: Setting, access: Access, orders: readonly Ordering[]): Shape[] {
  const { operation, writes } = access;
  const stage = stageOf(setting, 1);
  const { data, load, store, exchange, fence, send, receive, named } = vocabulary(setting, stage, operation.scope);
  const bits = 8 * access.size;
  const call = (trial: Trial): Step => ({ op: "call", arguments: stage.argumentsOf(trial, bits) });
  const x = stage.placeOf(access);
  const [changing, filling] = [changingTrial(access), fillingTrial(access)];
  const { old } = changing;
  const rival = old === 5n ? 9n : 5n;
  const f = call(changing);
  const reads = operation.op !== "store";
  const mayFail = operation.op === "cmpxchg";
  const onZero = call({ ...changing, expected: 0n });
  const isOrdered = operation.order !== "unordered";
  const isSequential = orders.includes("seq_cst");
  // A relaxed operation synchronises through a fence beside it.
  const released = orders.some(releases) ? [] : [fence("release")];
  const acquired = (order: Ordering | undefined): Step[] => (acquires(order) ? [] : [fence("acquire")]);
  const strongest = orders.find(acquires);
  const [neighbour] = stage.neighboursOf(access);
  const { accesses } = setting.probe;
  const distance = (other: Access): number => Math.abs(accesses.indexOf(other) - accesses.indexOf(access));
  const [outputs, inputs] = [true, false].map((isWritten) =>
    accesses
      .filter((other) => other !== access && other.writes === isWritten)
      .sort((a, b) => distance(a) - distance(b))
      .slice(0, mostInMessage)
      .map(stage.placeOf),
  );
  const tornBy = [store(x, filling.old), ...(writes ? [load(x)] : [])];
  return named({
    "a rival store": [[call(filling)], tornBy],
    "a rival exchange": reads && writes && [[call(filling)], [exchange(x, filling.old, "monotonic")]],
    "two calls that read": !writes && isOrdered && [[f, f], [store(x, old)]],
    "a store to the neighbouring bytes": writes &&
      neighbour !== undefined && [[call(filling)], [store(neighbour, otherPattern(bits))]],
    "message passing, as the release": writes &&
      isOrdered && [
        [...(reads ? [store(x, old)] : []), ...send, ...released, f],
        [load(x, "acquire"), ...receive],
      ],
    "message passing, as the release before an exchange": writes &&
      reads && [
        [...send, ...released, onZero],
        [exchange(x, rival, "acquire"), ...receive],
      ],
    "message passing, as the acquire": reads &&
      isOrdered && [
        [f, ...acquired(strongest), ...receive],
        [...send, store(x, old, "release")],
      ],
    "message passing, as an acquire that fails": mayFail && [
      [f, ...acquired(operation.failureOrder), ...receive],
      [...send, store(x, rival, "release")],
    ],
    "a release sequence": writes &&
      reads && [[f], [store(data, 1n), store(x, old, "release")], [load(x, "acquire"), load(data)]],
    "store buffering, before a load": isSequential &&
      writes && [
        [...(reads ? [store(x, old)] : []), f, load(data, "seq_cst")],
        [store(data, 1n, "seq_cst"), load(x, "seq_cst")],
      ],
    "store buffering, after a store": isSequential && [
      [store(data, 1n, "seq_cst"), onZero],
      [store(x, rival, "seq_cst"), load(data, "seq_cst")],
    ],
    "store buffering, failing after a store": isSequential &&
      mayFail && [
        [store(data, 1n, "seq_cst"), f],
        [store(x, rival, "seq_cst"), load(data, "seq_cst")],
      ],
    "read-to-write causality": isSequential &&
      !writes && [
        [load(data, "seq_cst"), f],
        [store(x, old, "seq_cst"), load(data, "seq_cst")],
        [store(data, 1n, "seq_cst")],
      ],
    "its own writes as the message": writes &&
      outputs.length > 0 && [[onZero], [load(x, "acquire"), ...outputs.map((place) => load(place))]],
    "its own reads of the message": reads &&
      inputs.length > 0 && [[f], [...inputs.map((place) => store(place, 1n)), store(x, old, "release")]],
    "store buffering with its own accesses": isSequential &&
      !writes &&
      outputs.length > 0 && [[f], [store(x, old, "seq_cst"), ...outputs.map((place) => load(place, "seq_cst"))]],
  });
}

function fenceShapes(setting: Setting, { order, scope }: MemoryOperation & { op: "fence" }): Shape[] {
  const stage = stageOf(setting, 1);
  const { flag, data, load, store, fence, send, receive, named } = vocabulary(setting, stage, scope);
  const f: Step = { op: "call", arguments: stage.argumentsOf({ old: 0n, value: 1n, expected: 0n }, 128) };
  return named({
    "message passing, as the release fence": releases(order) && [
      [...send, f, store(flag, 1n)],
      [load(flag, "acquire"), ...receive],
    ],
    "message passing, as the acquire fence": acquires(order) && [
      [load(flag), f, ...receive],
      [...send, store(flag, 1n, "release")],
    ],
    "store buffering, as the fence": order === "seq_cst" && [
      [store(flag, 1n), f, load(data)],
      [store(data, 1n), fence("seq_cst"), load(flag)],
    ],
  });
}

/** Each atomic brings harnesses, and each `cmpxchg` doubles the paths of every one. */
const [mostAtomics, mostExchanges] = [24, 6];

function requireFew(atomics: readonly Access[], { span }: IrFunction): void {
  const exchanges = atomics.filter(({ operation }) => operation.op === "cmpxchg");
  if (atomics.length <= mostAtomics && exchanges.length <= mostExchanges) return;
  throw new InputError(span, `one call makes more than ${mostAtomics} atomic accesses or ${mostExchanges} cmpxchg`, {
    help: "split the function",
  });
}

/** The first is one call alone. `hasLowMemory` says whether the addresses near zero are memory. */
export function shapesOf(setting: Setting, hasLowMemory: boolean): Shape[] {
  const { subject, probe } = setting;
  requireFixedPlaces(probe, hasLowMemory);
  const atomics = probe.accesses.filter(({ operation }) => operation.order);
  requireFew(atomics, subject);
  const orders = [...atomics.map(({ operation }) => operation), ...probe.fences].flatMap((operation) => [
    ...(operation.order ? [operation.order] : []),
    ...(operation.op === "cmpxchg" ? [operation.failureOrder] : []),
  ]);
  const promisesNoWrap = subject.blocks.some(({ instructions }) =>
    instructions.some((found) => "flags" in found && found.flags?.some((flag) => /^(inbounds|nuw|nusw)$/.test(flag))),
  );
  const mayWrap = (access: Access): boolean =>
    access === probe.accesses[0] &&
    access.origin.kind === "parameter" &&
    access.offset > 0 &&
    !promisesNoWrap &&
    (hasLowMemory || access.space === workgroupSpace);
  const stage = stageOf(setting, 0);
  const call: Step = { op: "call", arguments: stage.argumentsOf({ old: 0n, value: 1n, expected: 0n }, 128) };
  const shapes = [
    { ...stage, name: "one call", threads: [[call]] },
    ...(atomics.length > 0 ? atomics : probe.accesses.slice(0, 1)).flatMap((access) =>
      valueShapes(setting, access, mayWrap(access)),
    ),
    ...atomics.flatMap((access) => accessShapes(setting, access, orders)),
    ...probe.fences.flatMap((fence) => fenceShapes(setting, fence)),
  ];
  // A kernel is a whole thread.
  return isKernel(setting) ? shapes.filter(({ threads }) => threads[0].length === 1) : shapes;
}
