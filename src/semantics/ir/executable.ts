import { InputError } from "../../syntax/diagnostic.js";
import type { DataLayout } from "../../syntax/layout.js";
import { type Program, placementOf } from "../../syntax/program.js";
import type { Executable } from "../program/executable.js";
import { codeAddress, type Extent, Image, threadPointer } from "../program/image.js";
import type { MemorySystem } from "../program/machine.js";
import { withCallbacks } from "../runtime/callbacks.js";
import { enterFirst } from "../runtime/exits.js";
import { constant, undefinedValue } from "../values/value.js";
import { IrCode } from "./code.js";
import { type AddressOf, type Cell, markResultCells, placeGlobals, pointerTo, resultGlobalsOf } from "./globals.js";
import { irAccess } from "./memory-operations.js";
import { hasOpaqueAddresses, numbersToFreezeAs } from "./uses.js";
import { pinWorkgroupMemory } from "./workgroup-memory.js";

export interface IrSetting {
  readonly layout: DataLayout;
  readonly memorySystem: MemorySystem;
  readonly memory?: Image["options"];
  readonly reusesHeap?: boolean;
  /** The addresses that the other side of a comparison gives the globals. */
  readonly addressOf?: AddressOf;
}

const zero = constant(32, 0);

export function placesOf(cells: readonly Cell[], addressOf: AddressOf): Extent[] {
  return cells.map(({ global, offset, size }) => {
    const address = addressOf(global.name);
    if (address === undefined)
      throw new InputError(undefined, `the lowered program does not define the global ${global.name}`);
    return { address: address + offset, size };
  });
}

/** A program as the IR machine runs it, with the given cells as its outcome. */
export function irExecutable(program: Program, cells: readonly Cell[], setting: IrSetting): Executable {
  const { layout, memorySystem } = setting;
  const module = withCallbacks(pinWorkgroupMemory(program.module, layout), layout);
  const image = new Image(layout.bigEndian, setting.memory);
  const code = new IrCode(module, layout, (name, thread) => {
    const offset = threadLocals.get(name);
    return offset === undefined ? pointerTo(name, image) : threadPointer(thread.index) + offset;
  });
  for (const [name, entry] of code.entries) image.symbols.set(name, { address: codeAddress(entry), size: 0 });
  for (const [i, name] of code.declared.entries())
    image.symbols.set(name, { address: codeAddress(code.instructions.length + i), size: 0 });
  const threadLocals = placeGlobals(module, layout, image, setting.addressOf);
  const observed = placesOf(cells, (name) => image.symbols.get(name)?.address);
  markResultCells(cells, resultGlobalsOf(module), observed, image);
  const threads = program.threads.map((name) => {
    const entry = code.entries.get(name);
    if (entry === undefined) throw new InputError(undefined, `there is no function ${name} to run as a thread`);
    const calls = [...(module.constructors ?? []).map((own) => code.entries.get(own) ?? -1), entry].map((first) => ({
      entry: first,
      values: [],
    }));
    return { name, start: (thread) => enterFirst(thread, calls) } satisfies Executable["threads"][number];
  });
  return {
    code: code.instructions,
    labels: code.entries,
    image,
    threads,
    platform: {
      pointerBits: 8 * layout.pointerBytes,
      access: irAccess,
      enter: (thread, entry, values) => code.enter(thread, entry, values),
    },
    memorySystem,
    initialRegister: () => zero,
    uninitialised: undefinedValue,
    observed,
    reusesHeap: setting.reusesHeap,
    racesCount: true,
    racesGiveUndef: program.language === "ir",
    frozenValues: () => numbersToFreezeAs(module),
    hasOpaqueAddresses: () => hasOpaqueAddresses(module),
    placement: placementOf(program),
  };
}
