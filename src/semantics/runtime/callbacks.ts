/** The routines that call back into the program. They are C, which either side of a check links as it would a library. */
import { defaultPlatform } from "../../syntax/c/platform.js";
import { readC } from "../../syntax/c/read.js";
import type { Module } from "../../syntax/ir.js";
import type { DataLayout } from "../../syntax/layout.js";

const once = (name: string): string => `int ${name}(atomic_int *state, void (*initialise)(void)) {
  int seen = atomic_load_explicit(state, memory_order_acquire);
  if (seen == 0 && atomic_compare_exchange_strong_explicit(state, &seen, 1, memory_order_acquire, memory_order_acquire)) {
    initialise();
    atomic_store_explicit(state, 2, memory_order_release);
  } else while (seen != 2) seen = atomic_load_explicit(state, memory_order_acquire);
  return 0;
}`;

const definitions = new Map([
  ["pthread_once", once("pthread_once")],
  ["call_once", once("call_once")],
  [
    "__once_proxy",
    "extern _Thread_local void (*_ZSt11__once_call)(void);\nvoid __once_proxy(void) { _ZSt11__once_call(); }",
  ],
]);

export const callbackFile = "<thread library>";
export const callbackNames = [...definitions.keys()];

/** What a module calls of them and does not define, if anything. */
export function callbacksOf({ functions }: Module, layout: DataLayout): Module | undefined {
  const texts: string[] = [];
  for (const { name, blocks } of functions)
    if (blocks.length === 0 && definitions.has(name)) texts.push(definitions.get(name) ?? "");
  if (texts.length === 0) return undefined;
  return readC({ file: callbackFile, text: texts.join("\n") }, { ...defaultPlatform, layout }).module;
}

export function withCallbacks(module: Module, layout: DataLayout): Module {
  const defined = callbacksOf(module, layout)?.functions;
  const linked = (own: Module["functions"][number]): typeof own =>
    defined?.find(({ name }) => name === own.name) ?? own;
  return defined ? { ...module, functions: module.functions.map(linked) } : module;
}
