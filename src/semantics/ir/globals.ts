/** A module's globals as memory, and the cells of them that make an outcome. */

import { InputError, notModelled } from "../../syntax/diagnostic.js";
import { type GlobalVariable, intType, type Module, type Operand, pointerType } from "../../syntax/ir.js";
import { alignUp, type DataLayout, offsetOf, sizeOf, storeSizeOf, workgroupSpace } from "../../syntax/layout.js";
import { type Program, placementOf } from "../../syntax/program.js";
import { leavesOf, type Shape } from "../../syntax/shape.js";
import { type Extent, type Image, Plan, storeBytes } from "../program/image.js";
import { evaluate } from "../values/value.js";
import { type Environment, operandValue } from "./computations.js";
import { scalarsOf } from "./memory-operations.js";
import { declareWorkgroupMemory } from "./workgroup-memory.js";

/** One scalar of a global. */
export interface Cell {
  /** `x`, `a[1]`, `s.2`; for the memory of a workgroup but the first, `x@1`. */
  readonly name: string;
  readonly global: GlobalVariable;
  /** From the global's address, which for workgroup memory is that in workgroup 0. */
  readonly offset: number;
  readonly size: number;
  readonly bits: number;
  readonly isPointer: boolean;
}

export type AddressOf = (name: string) => number | undefined;

const mostCells = 1 << 14;

const streams = /^(__)?std(in|out|err)p?$/;

/** Constants that only the module sees, thread-locals and the C library's streams are no part of an outcome. */
const isObserved = ({ name, constant, internal, threadLocal, initial, observedAs }: GlobalVariable): boolean =>
  observedAs !== "nothing" &&
  !(constant && internal) &&
  !threadLocal &&
  !name.startsWith("llvm.") &&
  (initial !== undefined || !streams.test(name));

const fieldsOf = (whole: Shape): ReturnType<typeof scalarsOf> =>
  leavesOf(whole).flatMap(({ path, offset, shape }) =>
    shape.kind === "scalar" ? { path, offset, type: shape.isPointer ? pointerType : intType(8 * shape.size) } : [],
  );

export function cellsOf(program: Program, layout: DataLayout): Cell[] {
  const cells: Cell[] = [];
  for (const global of program.module.globals) {
    if (!isObserved(global)) continue;
    if (cells.length + sizeOf(global.type, layout) / 16 > mostCells) {
      throw new InputError(global.span, `the globals have more than ${mostCells} elements, too many for an outcome`);
    }
    const scalars =
      global.observedAs === "fields" && global.shape ? fieldsOf(global.shape) : scalarsOf(global.type, layout);
    addCells(cells, global, scalars, 0, layout);
    if (global.space !== workgroupSpace) continue;
    for (const workgroup of new Set(placementOf(program).map((place) => place.workgroup)))
      if (workgroup > 0) addCells(cells, global, scalars, workgroup, layout);
  }
  return cells;
}

function addCells(
  cells: Cell[],
  global: GlobalVariable,
  scalars: ReturnType<typeof scalarsOf>,
  workgroup: number,
  layout: DataLayout,
): void {
  for (let i = 0; i < scalars.length; i++) {
    const { type, offset, path } = scalars[i];
    const size = storeSizeOf(type, layout);
    cells.push({
      name: ((global.observedAs && global.sourceName) || global.name) + path + (workgroup > 0 ? `@${workgroup}` : ""),
      global,
      offset: offset + workgroup * Plan.workgroupSize,
      size,
      bits: type.kind === "int" ? type.bits : 8 * size,
      isPointer: type.kind === "pointer",
    });
  }
}

function environmentOf(layout: DataLayout, image: Image): Environment {
  return {
    layout,
    local: (name) => {
      throw new InputError(undefined, `an initial value uses %${name}`);
    },
    global: (name) => pointerTo(name, image),
    workgroupBase: () => Plan.workgroups,
  };
}

/** Gives the named variables of an image the module's initial values, for assembly that does not show them. */
export function supplyInitialValues(names: readonly string[], module: Module, layout: DataLayout, image: Image): void {
  for (const name of names) {
    const initial = module.globals.find((global) => global.name === name)?.initial;
    const address = image.symbols.get(name)?.address ?? 0;
    const region = image.regionAt(address, 1);
    if (!initial || !region) {
      throw new InputError(undefined, `neither the dump nor the program gives the initial value of ${name}`);
    }
    initialise(region.bytes, address - region.start, initial, environmentOf(layout, image));
  }
}

/** Lays the globals out, and gives the offset of each thread-local. Workgroup memory must be pinned, and starts at zero. */
export function placeGlobals(
  module: Module,
  layout: DataLayout,
  image: Image,
  addressOf?: AddressOf,
): Map<string, number> {
  const threadLocals = new Map<string, number>();
  let threadLocalSize = 0;
  declareWorkgroupMemory(module, layout, image);
  for (const { name, type, space, constant, threadLocal } of addressOf ? module.globals : []) {
    const address = threadLocal || space === workgroupSpace ? undefined : addressOf?.(name);
    const size = sizeOf(type, layout);
    if (address !== undefined) image.symbols.set(name, { address: image.place(address, size, constant).start, size });
  }
  for (const { name, type, align = 1, constant, threadLocal } of module.globals) {
    const size = sizeOf(type, layout);
    if (threadLocal) {
      threadLocals.set(name, alignUp(threadLocalSize, Math.max(align, 16)));
      threadLocalSize = (threadLocals.get(name) ?? 0) + size;
    } else if (!image.symbols.has(name))
      image.symbols.set(name, { address: image.allocate(size, align, constant).start, size });
  }
  if (threadLocalSize > 1 << 18) throw notModelled("more than 256 KiB of thread-locals");
  if (threadLocalSize > 0) image.threadLocals = { offset: 0, bytes: new Uint8Array(threadLocalSize) };
  const environment = environmentOf(layout, image);
  for (const { name, initial, space, threadLocal, span } of module.globals) {
    if (!initial || space === workgroupSpace) continue;
    const address = image.symbols.get(name)?.address ?? 0;
    const region = image.regionAt(address, 1);
    if (region) region.object = image.symbols.get(name);
    if (initial.kind === "constant" && initial.bits === 0n) continue;
    const bytes = threadLocal ? image.threadLocals?.bytes : region?.bytes;
    try {
      if (bytes) initialise(bytes, threadLocals.get(name) ?? address - (region?.start ?? 0), initial, environment);
    } catch (error) {
      throw error instanceof InputError ? error.at(span) : error;
    }
  }
  return threadLocals;
}

/** The number that a pointer to a global or function holds. */
export function pointerTo(name: string, image: Image): number {
  const address = image.symbols.get(name)?.address;
  if (address === undefined) throw notModelled(`the address of @${name}, which is not defined here,`);
  return address >= Plan.workgroups ? address - Plan.workgroups : address;
}

function initialise(bytes: Uint8Array, offset: number, value: Operand, environment: Environment): void {
  const { layout } = environment;
  if (value.kind === "aggregate") {
    for (const [i, element] of value.elements.entries())
      initialise(bytes, offset + offsetOf(value.type, i, layout), element, environment);
  } else if (value.kind !== "undef" && !(value.kind === "constant" && value.bits === 0n)) {
    const bits = evaluate(operandValue(value, environment), () => 0n);
    storeBytes(bytes, offset, storeSizeOf(value.type, layout), bits, layout.bigEndian);
  }
}

/** The globals that only one function accesses by name, and never atomically: most likely its results. */
export function resultGlobalsOf(module: Module): Set<string> {
  // A thread reports its result cells as it exits, and the end of the process does not wait for that.
  if (module.functions.some(({ name }) => /^(main|_?exit|_Exit)$/.test(name))) return new Set();
  const users = new Map<string, string | undefined>();
  for (const { name, blocks } of module.functions) {
    for (const { instructions } of blocks) {
      for (const instruction of instructions) {
        if (!("address" in instruction) || instruction.address.kind !== "global") continue;
        const global = instruction.address.name;
        const isOwn = instruction.order === undefined && (!users.has(global) || users.get(global) === name);
        users.set(global, isOwn ? name : undefined);
      }
    }
  }
  const names = new Set<string>();
  for (const { name, space, constant } of module.globals)
    if (users.get(name) !== undefined && space !== workgroupSpace && !constant) names.add(name);
  return names;
}

export function markResultCells(
  cells: readonly Cell[],
  names: ReadonlySet<string>,
  places: readonly Extent[],
  image: Image,
): void {
  image.resultCells.length = 0;
  for (let i = 0; i < cells.length; i++) if (names.has(cells[i].global.name)) image.resultCells.push(places[i]);
}
