/** Which names a piece of IR uses, and the part of a module that some functions need. */
import type { Module } from "../../syntax/ir.js";

export function namesUsedIn(part: unknown, kind: "local" | "global", names = new Set<string>()): Set<string> {
  if (typeof part !== "object" || part === null) return names;
  if ("kind" in part && part.kind === kind && "name" in part) names.add(String(part.name));
  for (const [key, value] of Object.entries(part)) if (key !== "span") namesUsedIn(value, kind, names);
  return names;
}

/** Gives the named functions and globals, with all that they refer to. */
export function partsOf(module: Module): (roots: readonly string[]) => Module {
  const entities = new Map([...module.globals, ...module.functions].map((entity) => [entity.name, entity]));
  return (roots) => {
    const names = new Set(roots);
    for (const name of names) namesUsedIn(entities.get(name), "global", names);
    const isNeeded = ({ name }: { readonly name: string }): boolean => names.has(name);
    return { ...module, globals: module.globals.filter(isNeeded), functions: module.functions.filter(isNeeded) };
  };
}
