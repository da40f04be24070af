/** Loads, stores, atomics and fences, with their semantics and scopes. */
import type { Scope } from "../../semantics/ir/scopes.js";
import { Annotation, Pair } from "../../semantics/program/event.js";
import { Plan } from "../../semantics/program/image.js";
import type { Thread } from "../../semantics/program/thread.js";
import { workgroupBarrier } from "../../semantics/runtime/workgroup-barrier.js";
import * as int from "../../semantics/values/integer.js";
import { applyUpdate } from "../../semantics/values/updates.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { notModelled } from "../../syntax/diagnostic.js";
import type { UpdateOperator } from "../../syntax/ir.js";
import { fromLanes, lanesOf } from "../loader/arithmetic.js";
import { type Binary, compute, expected, move, type Run, type Source } from "../loader/decoder.js";
import { floatOperation, flushed } from "./floating-point.js";
import { barrierCount, type Slot, setSlot } from "./frames.js";
import { type Decoders, type PtxLine, sharedWindow, valueOfSlot } from "./operands.js";

const scope = (unit: Scope["unit"]): Scope => ({ unit, isOneSpace: false });
const scopes = { cta: scope("workgroup"), cluster: scope("cluster"), gpu: scope("agent"), sys: scope("system") };

function scopeOf(line: PtxLine, otherwise?: Scope): Scope {
  const name = line.take("cta", "cluster", "gpu", "sys");
  return name ? scopes[name] : (otherwise ?? expected("a scope such as .gpu", line.opcode));
}

/** `.shared::cluster` reaches other blocks only through `mapa`, which is refused. */
function spaceOf(line: PtxLine): string | undefined {
  const space = line.take(
    "global",
    "shared",
    "shared::cta",
    "shared::cluster",
    "local",
    "const",
    "param",
    "param::func",
    "param::entry",
  );
  return space?.replace(/::.*/, "");
}

/** These only say how long data is kept. */
const cacheHints = [
  "ca",
  "cg",
  "cs",
  "lu",
  "cv",
  "wb",
  "wt",
  "nc",
  "L1::evict_first",
  "L1::evict_last",
  "L1::no_allocate",
];

interface Strength {
  readonly annotations: number;
  readonly detail?: Scope;
}

/** `.volatile` is `.relaxed.sys`. */
function strengthOf(line: PtxLine, synchronising: "acquire" | "release"): Strength {
  if (line.take("volatile")) return { annotations: Annotation.atomic, detail: scopes.sys };
  line.take("mmio");
  const semantics = line.take("relaxed", synchronising, "weak");
  while (line.take(...cacheHints));
  if (!semantics || semantics === "weak") return { annotations: Annotation.plain };
  return {
    annotations: Annotation.atomic | (semantics === "relaxed" ? 0 : Annotation[semantics]),
    detail: scopeOf(line),
  };
}

/** Each element of a vector is an access of its own. */
const lanesIn = (line: PtxLine): number => Number(line.take("v2", "v4", "v8")?.slice(1) ?? 1);
const after = (address: Value, bytes: number): Value => int.add(address, constant(64, bytes));

function parameterAt(line: PtxLine, index: number, bits: number): [Slot, low: number] {
  const [name, offset] = line.bracketed(index);
  const slot = line.names.find(name);
  if (slot?.kind !== "param") throw notModelled(`an access to parameters through ${name}`);
  if (offset < 0n || 8 * Number(offset) + bits > slot.bits) expected(`an offset within ${name}`, `${offset}`);
  return [slot, 8 * Number(offset)];
}

function load(line: PtxLine): Run {
  const [space, { bits }, lanes] = [spaceOf(line), line.type, lanesIn(line)];
  if (space === "param") {
    const [slot, low] = parameterAt(line, 1, bits * lanes);
    return move(line.sink(0, bits * lanes), (thread) => int.extract(valueOfSlot(thread, slot), low, bits * lanes));
  }
  const [{ annotations, detail }, address] = [strengthOf(line, "acquire"), line.address(1, space)];
  return move(line.sink(0, bits * lanes), (thread) => {
    const start = address(thread);
    const read = (lane: number): Value => thread.read(after(start, (lane * bits) / 8), bits / 8, annotations, detail);
    return lanes === 1 ? read(0) : fromLanes(Array.from({ length: lanes }, (_, lane) => read(lane)));
  });
}

function store(line: PtxLine): Run {
  const [space, { bits }, lanes] = [spaceOf(line), line.type, lanesIn(line)];
  const data = line.source(1, bits * lanes);
  if (space === "param") {
    const [slot, low] = parameterAt(line, 0, bits * lanes);
    return (thread) => {
      const value = data(thread);
      setSlot(
        thread,
        slot.index,
        value.width === slot.bits ? value : int.insert(valueOfSlot(thread, slot), value, low),
      );
    };
  }
  const [{ annotations, detail }, address] = [strengthOf(line, "release"), line.address(0, space)];
  return (thread) => {
    const start = address(thread);
    for (const [lane, value] of lanesOf(data(thread), bits).entries())
      thread.write(after(start, (lane * bits) / 8), value, annotations, detail);
  };
}

const isIn = (address: Value, start: Value, size: number): Value =>
  int.ult(int.sub(address, start), constant(64, size));
const isShared = (thread: Thread, address: Value): Value => isIn(address, sharedWindow(thread), Plan.workgroupSize);

type Update = (old: Value, operand: Value, address: Value, thread: Thread) => Value;

const operators = {
  exch: "xchg",
  add: "add",
  and: "and",
  or: "or",
  xor: "xor",
  inc: "uinc_wrap",
  dec: "udec_wrap",
  min: "min",
  max: "max",
} as const;

function updateOf(line: PtxLine): Update | undefined {
  const name = line.take(...(Object.keys(operators) as (keyof typeof operators)[]));
  const { kind, bits, isPair } = line.type;
  if (!name) return undefined;
  if (!kind.endsWith("f")) {
    const operator: UpdateOperator = kind !== "s" && (name === "min" || name === "max") ? `u${name}` : operators[name];
    return (old, operand) => applyUpdate(operator, old, operand);
  }
  if (name !== "add" && name !== "min" && name !== "max") return undefined;
  const operation: Binary = floatOperation(`f${name}`, line.type);
  if (line.take("noftz") || bits !== 32 || isPair) return operation;
  // In global memory, `atom.add.f32` flushes subnormal operands and results to zero.
  return (old, operand, address, thread) =>
    int.select(isShared(thread, address), operation(old, operand), flushed(operation(flushed(old), flushed(operand))));
}

/** With no semantics it is relaxed, and with no scope `.gpu`. A `cas` that fails writes nothing. */
function atomic(line: PtxLine): Run | undefined {
  const first = line.opcode === "red" ? 0 : 1;
  const semantics = line.take("relaxed", "acquire", "release", "acq_rel");
  const strong = Annotation.atomic | Annotation.update;
  const acquires = semantics === "acquire" || semantics === "acq_rel" ? Annotation.acquire : 0;
  const releases = semantics === "release" || semantics === "acq_rel" ? Annotation.release : 0;
  const reading = strong | (first === 0 ? Annotation.noReturn : acquires);
  const [detail, address] = [scopeOf(line, scopes.gpu), line.address(first, spaceOf(line))];
  const wanted: Source | undefined = line.take("cas") && line.source(first + 1);
  const update: Update | undefined = wanted ? (_, desired) => desired : updateOf(line);
  if (!update) return undefined;
  const { bits } = line.type;
  const lanes = wanted ? 1 : lanesIn(line);
  const data = line.source(first + (wanted ? 2 : 1), bits * lanes);
  const result = first === 0 ? undefined : line.sink(0, bits * lanes);
  return (thread) => {
    const [start, expecting] = [address(thread), wanted?.(thread)];
    const olds = lanesOf(data(thread), bits).map((operand, lane) => {
      const at = after(start, (lane * bits) / 8);
      const old = thread.read(at, bits / 8, reading, detail);
      if (!expecting || thread.decide(int.eq(old, expecting)))
        thread.writeBack(at, update(old, operand, at, thread), strong | releases, detail);
      return old;
    });
    result?.(thread, fromLanes(olds));
  };
}

const fenceSemantics = {
  sc: Annotation.sequential | Annotation.acquire | Annotation.release,
  acq_rel: Annotation.acquire | Annotation.release,
  acquire: Annotation.acquire,
  release: Annotation.release,
};

function fence(semantics: keyof typeof fenceSemantics, detail: Scope): Run {
  const barrier = { name: `fence.${semantics}`, orders: Pair.none };
  return (thread) => thread.fence(barrier, Annotation.atomic | fenceSemantics[semantics], detail);
}

/** Barrier 0 with every thread of the block, which is what `__syncthreads` is. */
function barrier(line: PtxLine): Run | undefined {
  line.take("cta");
  line.take("aligned");
  if (!line.take("sync") || line.count !== 1 || line.operand(0) !== "0") return undefined;
  return (thread) =>
    workgroupBarrier(thread, barrierCount, {
      announce: (cell) => thread.write(cell, constant(32, 1), Annotation.atomic | Annotation.release, scopes.cta),
      look: (cell) => thread.read(cell, 4, Annotation.atomic | Annotation.acquire, scopes.cta),
      awaitsOwnWavefront: true,
    });
}

/** Global, constant and local addresses are their own generic ones. */
function convertAddress(line: PtxLine): Run | undefined {
  const [isToSpace, space] = [line.take("to"), spaceOf(line)];
  if (!space || space === "param") return undefined;
  const [result, address] = [line.sink(0), line.source(1)];
  if (space !== "shared") return move(result, address);
  const window: Source = (thread) => int.trunc(sharedWindow(thread), line.type.bits);
  return compute(result, isToSpace ? int.sub : int.add, address, window);
}

function isInSpace(line: PtxLine): Run | undefined {
  const [space, address] = [spaceOf(line), line.source(1, 64)];
  const isLocal = (at: Value): Value => isIn(at, constant(64, Plan.threads), 2 ** 31 - Plan.threads);
  if (space !== "shared" && space !== "local" && space !== "global") return undefined;
  return move(line.sink(0, 1), (thread) => {
    const [shared, local] = [isShared(thread, address(thread)), isLocal(address(thread))];
    return space === "shared" ? shared : space === "local" ? local : int.not(int.or(shared, local));
  });
}

export const memory: Decoders = {
  ld: load,
  ldu: load,
  st: store,
  atom: atomic,
  red: atomic,
  fence(line) {
    if (line.take("proxy")) throw notModelled("a proxy fence");
    return fence(line.take("sc", "acq_rel", "acquire", "release") ?? "acq_rel", scopeOf(line));
  },
  membar: (line) => fence("sc", line.take("gl") ? scopes.gpu : scopeOf(line)),
  bar: barrier,
  barrier,
  cvta: convertAddress,
  isspacep: isInSpace,
};
