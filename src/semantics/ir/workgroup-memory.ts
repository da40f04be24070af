/** Where the variables of workgroup memory lie. Both sides of a comparison give them the same offsets. */
import type { GlobalVariable, Module } from "../../syntax/ir.js";
import { alignOf, alignUp, type DataLayout, sizeOf, workgroupSpace } from "../../syntax/layout.js";
import { type Image, Plan } from "../program/image.js";

/** Gives each workgroup global that has no `!absolute_symbol` an address after those that have. */
export function pinWorkgroupMemory(module: Module, layout: DataLayout): Module {
  const isLoose = ({ space, pinnedAt }: GlobalVariable): boolean => space === workgroupSpace && pinnedAt === undefined;
  if (!module.globals.some(isLoose)) return module;
  let end = Math.max(
    0,
    ...module.globals.map(({ pinnedAt, type }) => (pinnedAt === undefined ? 0 : pinnedAt + sizeOf(type, layout))),
  );
  const globals = module.globals.map((global) => {
    if (!isLoose(global)) return global;
    const pinnedAt = alignUp(end, Math.max(global.align ?? 1, alignOf(global.type, layout)));
    end = pinnedAt + sizeOf(global.type, layout);
    return { ...global, pinnedAt };
  });
  return { ...module, globals };
}

export function declareWorkgroupMemory(module: Module, layout: DataLayout, image: Image): void {
  for (const { name, space, pinnedAt, type } of module.globals) {
    if (space === workgroupSpace && pinnedAt !== undefined)
      image.symbols.set(name, { address: Plan.workgroups + pinnedAt, size: sizeOf(type, layout) });
  }
}
