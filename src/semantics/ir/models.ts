import { listWithOr, notModelled } from "../../syntax/diagnostic.js";
import { unknownName } from "../../syntax/unknown-name.js";
import { cVocabulary, specified } from "../cat/vocabulary.js";
import { commitOrder } from "../machines/commit-order/machine.js";
import type { MemorySystem } from "../program/machine.js";
import { irAxioms, type Variant } from "./axioms.js";
import { irGraphRules } from "./graph-rules.js";

export const irModels = ["llvm", "rc11", "c11", "sc"] as const;
export type IrModel = (typeof irModels)[number];

const variants: Readonly<Record<IrModel, Omit<Variant, "racesAreUndefined">>> = {
  llvm: {},
  rc11: { extendsReleaseSequences: true },
  c11: { ordersSeqCstByAllOfHb: true },
  sc: { isSequentiallyConsistent: true },
};

export function irModelNamed(name = "llvm"): IrModel {
  const model = irModels.find((known) => known === name);
  if (model) return model;
  if (name.endsWith(".cat"))
    throw notModelled(
      "a .cat file for the source of a check",
      undefined,
      `use ${listWithOr(irModels)}; a target's model goes to --target-model`,
    );
  throw unknownName("model", name, irModels);
}

export const variantOf = (model: IrModel, language: "ir" | "c"): Variant => ({
  racesAreUndefined: language === "c",
  ...variants[model],
});

export const allowsLoadBuffering = (model: IrModel): boolean => model === "llvm" || model === "c11";

/** A litmus test keeps the syntactic dependencies of herd7. */
export function irMemorySystem(
  model: IrModel,
  language: "ir" | "c",
  dependencies: "semantic" | "syntactic" = "semantic",
): MemorySystem {
  const variant = variantOf(model, language);
  const system = commitOrder({
    name: model,
    mergesUpdates: true,
    commitsInProgramOrder: !allowsLoadBuffering(model),
    hasSemanticDependencies: allowsLoadBuffering(model) && dependencies === "semantic",
    graphRules: irGraphRules(variant, allowsLoadBuffering(model)),
    axioms: (context) => irAxioms(context, variant),
  });
  return model === "llvm" ? specified({ file: "llvm.cat", vocabulary: cVocabulary }, system) : system;
}
