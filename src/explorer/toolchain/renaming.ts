/** Puts many programs into one module, so that a compiler starts once for all of them, and takes them out again. */
import type { Module } from "../../syntax/ir.js";

export const prefixOf = (index: number): string => `p${index}_`;

function renamed(module: Module, rename: (name: string) => string): Module {
  const copy = <Part>(part: Part): Part => {
    if (Array.isArray(part)) return part.map(copy) as Part;
    if (typeof part !== "object" || part === null || part instanceof Map) return part;
    const fields: Record<string, unknown> = {};
    for (const [key, value] of Object.entries(part))
      fields[key] = key === "span" || key === "type" ? value : copy(value);
    if (fields.kind === "global") fields.name = rename(String(fields.name));
    return fields as Part;
  };
  const entity = <Entity extends { readonly name: string }>(found: Entity): Entity => ({
    ...copy(found),
    name: rename(found.name),
  });
  return { ...module, globals: module.globals.map(entity), functions: module.functions.map(entity) };
}

/** Each module's definitions get the prefix of its index. Declarations are shared. */
export function merged(modules: readonly Module[]): Module {
  const parts = modules.map((module, index) => {
    const declared = new Set(module.functions.filter(({ blocks }) => blocks.length === 0).map(({ name }) => name));
    return renamed(module, (name) => (declared.has(name) ? name : prefixOf(index) + name));
  });
  const functions = new Map(parts.flatMap((part) => part.functions).map((found) => [found.name, found]));
  return { ...modules[0], globals: parts.flatMap((part) => part.globals), functions: [...functions.values()] };
}

export function partOfMerged(module: Module, index: number): Module {
  const prefix = prefixOf(index);
  const isOwn = ({ name }: { readonly name: string }): boolean => name.startsWith(prefix) || !/^p\d+_/.test(name);
  const own = { ...module, globals: module.globals.filter(isOwn), functions: module.functions.filter(isOwn) };
  return renamed(own, (name) => (name.startsWith(prefix) ? name.slice(prefix.length) : name));
}
