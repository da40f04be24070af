/** Loads, stores and atomics. They are issued here, and the machine performs them later. */

import { Annotation } from "../../semantics/program/event.js";
import { Plan } from "../../semantics/program/image.js";
import type { Thread } from "../../semantics/program/thread.js";
import { concat, eq, extract, resize, resizeSigned } from "../../semantics/values/integer.js";
import { applyUpdate } from "../../semantics/values/updates.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { notModelled } from "../../syntax/diagnostic.js";
import type { UpdateOperator } from "../../syntax/ir.js";
import { entryOf, type Family, family, mapped, type Run, type Source } from "../loader/decoder.js";
import { type Address, forms, isLds, ldsAddress, scalarAddress } from "./addresses.js";
import { policyOf } from "./caches.js";
import { issue } from "./counters.js";
import type { AccessDetail } from "./events.js";
import { type GpuLine, writeHalves } from "./operands.js";
import type { Chip } from "./processors.js";
import { copyOtherLanes, type Halves, isActive, isWholeWave, stackBank } from "./registers.js";

/** One or two places of one size, and how accesses to global memory there are counted and cached. */
interface Places {
  readonly addresses: readonly Address[];
  readonly size: number;
  readonly detail: AccessDetail;
  readonly chip: Chip;
}

const nowhere: Halves = { first: 0, count: 0 };
const pointer = (address: number): Value => constant(64, address);

/** Makes `access` for each piece of at most 8 bytes, and counts the instruction once. */
function issued(
  thread: Thread,
  places: Places,
  result: Halves,
  access: (address: number, size: number, detail: AccessDetail, piece: number) => boolean,
): void {
  const { addresses, size, chip } = places;
  const step = size === 12 ? 4 : Math.min(size, 8);
  let { detail } = places;
  let [events, piece] = [0, 0];
  const isScalar = detail.cache === "scalar";
  const isPerformed = isScalar || isActive(thread);
  for (const start of isPerformed ? addresses.map((address) => address(thread, size)) : []) {
    if (isLds(start)) {
      if (!chip.hasLds) throw notModelled("LDS in tgsplit mode, which has none,");
      detail = { counter: chip.counters.lds };
    }
    for (let offset = 0; offset < size; offset += step) if (access(start + offset, step, detail, piece++)) events++;
  }
  issue(thread, isScalar ? "scalar" : detail.counter, { events, ...(isPerformed ? result : nowhere) });
}

function load(places: Places, result: Halves, isSigned: boolean): Run {
  return (thread) => {
    let value: Value | undefined;
    issued(thread, places, result, (address, size, detail) => {
      const piece = thread.read(pointer(address), size, 0, detail);
      value = value ? concat(piece, value) : piece;
      if (address >= Plan.threads && isWholeWave(thread)) copyOtherLanes(thread, result.first >> 1, stackBank(address));
      return !thread.isLocal(address, size);
    });
    if (value) writeHalves(thread, result, (isSigned ? resizeSigned : resize)(value, 16 * result.count));
  };
}

function store(places: Places, data: readonly Source[], register: number): Run {
  return (thread) =>
    issued(thread, places, nowhere, (address, size, detail, piece) => {
      const offset = piece * size;
      const value = data[Math.floor(offset / places.size)](thread);
      thread.write(pointer(address), extract(value, 8 * (offset % places.size), 8 * size), 0, detail);
      if (address >= Plan.threads && isWholeWave(thread)) copyOtherLanes(thread, stackBank(address), register);
      return !thread.isLocal(address, size);
    });
}

/** A compare-and-swap, whose `operator` is the expected value, is only a read if it fails. */
function update(places: Places, result: Halves | undefined, operator: UpdateOperator | Source, data: Source): Run {
  return (thread) => {
    let old: Value | undefined;
    issued(thread, places, result ?? nowhere, (address, size, detail) => {
      const [operand, wanted] = [data(thread), typeof operator === "string" ? undefined : operator(thread)];
      old = thread.read(pointer(address), size, Annotation.atomic | Annotation.update, detail);
      if (typeof operator === "string")
        thread.writeBack(pointer(address), applyUpdate(operator, old, operand), Annotation.atomic, detail);
      else if (wanted && thread.decide(eq(old, wanted)))
        thread.writeBack(pointer(address), operand, Annotation.atomic, detail);
      return true;
    });
    if (old && result) writeHalves(thread, result, old);
  };
}

/** By a mnemonic's operation, followed by its type's letter where that matters. */
const operators: Readonly<Record<string, UpdateOperator>> = {
  add: "add",
  sub: "sub",
  and: "and",
  or: "or",
  xor: "xor",
  inc: "uinc_wrap",
  dec: "udec_wrap",
  csub: "usub_sat",
  sub_clamp: "usub_sat",
  cond_sub: "usub_cond",
  min_num_f: "fmin",
  max_num_f: "fmax",
  swap: "xchg",
  wrxchg: "xchg",
  storexchg: "xchg",
  smin: "min",
  smax: "max",
  umin: "umin",
  umax: "umax",
  fmin: "fmin",
  fmax: "fmax",
  min_i: "min",
  max_i: "max",
  min_u: "umin",
  max_u: "umax",
  min_f: "fmin",
  max_f: "fmax",
  add_f: "fadd",
};
const operatorOf = (name: string, type: string): UpdateOperator | undefined =>
  entryOf(operators, `${name}_${type}`) ?? (type === "f" ? undefined : entryOf(operators, name));

/** The bytes, the sign and the half of a register that the end of a mnemonic names, in any generation's spelling. */
function formatOf(suffix: string): { size: number; isSigned: boolean; half?: number } | undefined {
  const type = suffix.replace(/_?d16(_hi)?_?/, "");
  const match = /^(?:([us]?)(byte|short)|dword(?:x(2|3|4|8|16))?|([uib])(8|16|32|64|96|128|256|512))$/.exec(type);
  if (!match) return undefined;
  const [, sign, unit, words, letter, bits] = match;
  const size = bits ? Number(bits) / 8 : unit ? (unit === "byte" ? 1 : 2) : 4 * Number(words ?? 1);
  return {
    size,
    isSigned: sign === "s" || letter === "i",
    half: type === suffix ? undefined : suffix.includes("_hi") ? 1 : 0,
  };
}

function registersOf(line: GpuLine, index: number, size: number, half: number | undefined): Halves {
  const halves = line.halves(index, 8 * size);
  return half === undefined || halves.count === 1 ? halves : { first: halves.first + half, count: 1 };
}

function dataOf(line: GpuLine, index: number, size: number, half: number | undefined): Source {
  return half ? mapped(line.source(index, 32), (value) => extract(value, 16, 8 * size)) : line.source(index, 8 * size);
}

function ldsPlaces(line: GpuLine, index: number, size: number, twice = ""): Places {
  const scale = size * (twice.endsWith("64") ? 64 : 1);
  const offsets = twice
    ? ["offset0", "offset1"].map((name) => scale * line.offset(name, 0, 255))
    : [line.offset("offset", 0, 0xffff)];
  const { chip } = line;
  const addresses = offsets.map((offset) => ldsAddress(line, index, offset));
  return { addresses, size, detail: { counter: chip.counters.lds }, chip };
}

export const memoryFamilies: readonly Family<GpuLine>[] = [
  family(/^ds_(read|load|write|store)(2|2st64|_2addr|_2addr_stride64)?_(\w+)$/, (line, verb, twice, suffix) => {
    const format = formatOf(suffix);
    if (!format) return undefined;
    const { size, isSigned, half } = format;
    if (verb === "read" || verb === "load")
      return load(ldsPlaces(line, 1, size, twice), registersOf(line, 0, twice ? 2 * size : size, half), isSigned);
    return store(
      ldsPlaces(line, 0, size, twice),
      (twice ? [1, 2] : [1]).map((index) => dataOf(line, index, size, half)),
      0,
    );
  }),
  family(
    /^ds_([a-z]+|m(?:in|ax)_num|cond_sub|sub_clamp)(_rtn)?_([uibf])(32|64)$/,
    (line, name, returns, type, bits) => {
      const first = returns ? 1 : 0;
      const isCompare = type === "b" && (name === "cmpst" || name === "cmpstore");
      const operator = isCompare ? line.source(first + (name === "cmpst" ? 1 : 2), +bits) : operatorOf(name, type);
      if (!operator) return undefined;
      const data = line.source(first + (name === "cmpst" ? 2 : 1), +bits);
      return update(ldsPlaces(line, first, +bits / 8), returns ? line.halves(0, +bits) : undefined, operator, data);
    },
  ),
  family(/^(flat|global|scratch|buffer)_(load|store)_(\w+)$/, (line, form, verb, suffix) => {
    const format = formatOf(suffix);
    if (!format) return undefined;
    const { size, isSigned, half } = format;
    const { detail } = policyOf(line, verb === "load" ? "load" : "store");
    const data = verb === "load" || form === "buffer" ? 0 : 1;
    const places = { addresses: [forms[form](line, 1 - data, 2)], size, detail, chip: line.chip };
    if (verb === "load") return load(places, registersOf(line, 0, size, half), isSigned);
    return store(places, [dataOf(line, data, size, half)], line.halves(data).first >> 1);
  }),
  family(
    /^(flat|global|buffer)_atomic_([a-z]+|m(?:in|ax)_num|cond_sub|sub_clamp)(?:_(x2)|_([uibf])(32|64))?$/,
    (line, form, name, isWide, type, width) => {
      const bits = isWide ? 64 : Number(width || 32);
      const { detail, returns } = policyOf(line, "update");
      const vector = returns || form === "buffer" ? 1 : 0;
      const isCompare = name === "cmpswap" && type !== "f";
      const tuple = line.source(form === "buffer" ? 0 : vector + 1, isCompare ? 2 * bits : bits);
      const operator = isCompare ? mapped(tuple, (both) => extract(both, bits, bits)) : operatorOf(name, type);
      if (!operator) return undefined;
      const addresses = [forms[form](line, vector, form === "buffer" ? 2 : vector + 2)];
      const result = returns
        ? { first: line.halves(0, form === "buffer" ? undefined : bits).first, count: bits / 16 }
        : undefined;
      return update(
        { addresses, size: bits / 8, detail, chip: line.chip },
        result,
        operator,
        mapped(tuple, (value) => resize(value, bits)),
      );
    },
  ),
  family(/^s_load_(dword\w*|[biu]\d+)$/, (line, suffix) => {
    const format = formatOf(suffix);
    if (!format) return undefined;
    const { chip } = line;
    const detail = { counter: chip.counters.scalar, cache: "scalar" } as const;
    const places = { addresses: [scalarAddress(line)], size: format.size, detail, chip };
    return load(places, line.halves(0, 8 * format.size), format.isSigned);
  }),
];
