/** The parts of the litmus format that lie outside the models, and the names under which they are refused. */
import { InputError, notModelled, type Span } from "../diagnostic.js";
import { spanFinder } from "../line-index.js";
import type { Scanner } from "./scanner.js";
import type { Architecture, LitmusTest } from "./test.js";

const virtualMemory = "virtual memory";
const tags = "memory tagging";
const instructionFetch = "instruction fetch";
const vectors = "vector code";

const variantFeatures: readonly (readonly [RegExp, string])[] = [
  [/^(?:vmsa|kvm|pte2|d128)$/, virtualMemory],
  [/^(?:memtag|mte|morello)$/, tags],
  [/^(?:ifetch|self)$/, instructionFetch],
  [/^(?:neon|sve|sme)\b/, vectors],
];

/** Mixed sizes are always modelled, so that variant changes nothing. */
export function checkVariants(variants: string, span: Span): void {
  for (const variant of variants.split(/[\s,]+/)) {
    if (variant === "" || variant.toLowerCase() === "mixed") continue;
    const feature = variantFeatures.find(([pattern]) => pattern.test(variant.toLowerCase()))?.[1];
    throw notModelled(feature ? `${feature} (the variant ${variant})` : `the variant ${variant}`, span);
  }
}

const stateFeatures: readonly (readonly [string, string])[] = [
  [
    String.raw`(?:PTE|TTD|PA|pte|ttd|pa)\s*\(|(?:pte|phy)_\w|pteval_t\b|parel1_t\b|\(\s*(?:oa|valid|af|db)\s*:`,
    virtualMemory,
  ],
  [String.raw`[Ff]ault\s*\(`, "a fault (virtual memory or memory tagging)"],
  [String.raw`(?:tag|TAG)\s*\(|\w*:(?:green|red|blue|black|white|cyan|yellow|magenta)\b`, tags],
  [String.raw`instr\s*:|ins_t\b|NOP\b|label\s*:`, instructionFetch],
];
const anyStateFeature = new RegExp(stateFeatures.map(([pattern]) => pattern).join("|"), "y");

/** Refuses the name or value that comes next in a state or a condition, if it is out of scope. */
export function checkStateItem(scanner: Scanner): void {
  if (!scanner.peek(anyStateFeature)) return;
  for (const [pattern, feature] of stateFeatures) {
    if (scanner.peek(new RegExp(pattern, "y"))) throw notModelled(feature, scanner.here());
  }
}

export function checkRegister(architecture: Architecture, name: string, span: Span): void {
  if (architecture === "AArch64" && /^[VZ]\d/i.test(name)) throw notModelled(vectors, span);
}

export const codeAddress = (span: Span): Error => notModelled(`the address of a label (${instructionFetch})`, span);

const kernelPrimitive =
  /^(?:(?:READ|WRITE|ACCESS)_ONCE|smp_\w+|s?rcu_\w+|synchronize_s?rcu\w*|spin_(?:lock|unlock|trylock|is_locked)|spinlock_t|(?:cmp)?xchg(?:_(?:relaxed|acquire|release))?|atomic_(?:read|set|add|sub|inc|dec|xchg|cmpxchg)(?:_\w+)?)$/;

export function checkNotKernel(name: string, span: Span): void {
  if (kernelPrimitive.test(name))
    throw new InputError(span, `a Linux-kernel test (it uses ${name}) needs the kernel's model`, {
      help: "add --conf tools/memory-model/linux-kernel.cfg",
    });
}

const commentOrKernelHint = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|\b(?:\w{4,6}_ONCE|smp_\w+|s?rcu_\w+|spinlock_t)\b/g;

/** It comes before the C front end, which would first complain of the kernel's types. */
export function refuseKernelCode({ source, functions }: LitmusTest): void {
  for (const { start, end } of functions)
    for (const { 0: found, index } of source.text.slice(start, end).matchAll(commentOrKernelHint))
      if (found[0] !== "/") checkNotKernel(found, spanFinder(source)(start + index, found.length));
}
