/**
 * The cause of a finding: the operations of its shrunk program that are not plain, in the threads that are to blame.
 * Findings with one cause are one finding.
 */
import { floatUpdates, integerUpdates } from "../../syntax/ir.js";
import { floatBits } from "../../syntax/layout.js";
import { operationOf, type SpecOperation, type TestSpec } from "../generate/spec.js";

/** An operation as a list of words, such as `atomicrmw xchg acquire unused`. What is simplest goes unsaid. */
export type Signature = readonly string[];
export type Cause = readonly Signature[];

function signatureOf(step: SpecOperation, { places }: TestSpec): Signature {
  const place = places[step.place];
  const words = [
    step.kind,
    step.weak && "weak",
    step.operator !== "xchg" && step.operator,
    place?.type !== "i32" && place?.type,
    step.order ?? "non-atomic",
    step.failureOrder && step.failureOrder !== "monotonic" && `else-${step.failureOrder}`,
    step.result,
    step.offset !== undefined && "with-offset",
    place?.isPerWorkgroup && "in-lds",
    step.scope && `scope-${step.scope}`,
    step.isSecond && "by-second",
  ];
  return words.filter((word) => typeof word === "string");
}

const isPlain = ([kind, ...rest]: Signature): boolean =>
  (kind === "load" || kind === "store") &&
  rest.every((word) => /^(monotonic|unordered|non-atomic|scope-.*|in-lds)$/.test(word));

export const causeText = (cause: Cause): string => cause.map((signature) => signature.join(" ")).join("; ");

/** A stored cause as a person reads it. */
export const causeInWords = (text: string): string =>
  text
    .replace(/ by-second/g, " (by the second lowering)")
    .replace(/ else-(\w+)/g, " ($1 on failure)")
    .replace(/ scope-(\S+?)(?=;| |$)/g, " at $1 scope")
    .replace(/ with-offset/g, " with an offset")
    .replace(/ in-lds/g, " in workgroup memory");

export const causeOfText = (text: string): Cause => text.split("; ").map((signature) => signature.split(" "));

export function causeOf(spec: TestSpec, blamed: readonly number[]): Cause {
  const all = spec.threads
    .filter((_, thread) => blamed.length === 0 || blamed.includes(thread))
    .flatMap((steps) => steps.map((step) => signatureOf(step, spec)));
  const notable = all.some((signature) => !isPlain(signature)) ? all.filter((signature) => !isPlain(signature)) : all;
  return [...new Map(notable.map((signature) => [signature.join(" "), signature]))]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, signature]) => signature);
}

/** Shrinking takes an order, a scope or a kind of update as far down as it can, so a cause covers all above it. */
const covers = (needed: Signature, found: Signature): boolean =>
  needed.every((word) => found.includes(word) || word === "monotonic" || word.startsWith("scope-"));

/** Whether each of the cause's operations is among these. */
export const isWithin = (cause: Cause, operations: Cause): boolean =>
  cause.every((needed) => operations.some((found) => covers(needed, found)));

/** A cause without its operators and types. Two that differ only in those are most likely one fault. */
export const shapeOf = (cause: Cause): Cause =>
  cause.map((signature) => signature.filter((word) => !isOperatorOrType.test(word)));

const isOperatorOrType = new RegExp(
  `^(i\\d+|${[...integerUpdates, ...floatUpdates, ...Object.keys(floatBits)].join("|")})$`,
);

export const operationsOf = (spec: TestSpec): Cause =>
  spec.threads.flatMap((steps) => steps.map((step) => signatureOf(step, spec)));

/** The spec with full fences between the operations of one thread. If that cures it, the thread is to blame. */
export function fenced(spec: TestSpec, thread: number): TestSpec {
  const fence = operationOf({ kind: "fence", place: -1, lane: 0, order: "seq_cst" });
  return {
    ...spec,
    threads: spec.threads.with(
      thread,
      spec.threads[thread].flatMap((step, i) => (i > 0 ? [fence, step] : [step])),
    ),
  };
}
