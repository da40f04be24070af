/** Fenceline's own `.cat` files. They are read only once there is a violation. */
import { join } from "node:path";
import { CatModel } from "../../../semantics/cat/model.js";
import type { Comparison } from "../../check/compare.js";
import { type SecondOpinion, secondOpinionText } from "../../check/report.js";
import { type ModelFinder, secondOpinionOn } from "../second-opinion.js";
import { loadModel, ownModels } from "./model-files.js";

export const specificationOf: ModelFinder = ({ file, variants }) =>
  new CatModel(loadModel({ model: join(ownModels(), file), variants }));

export const secondOpinion = (comparison: Comparison): SecondOpinion | undefined =>
  secondOpinionOn(comparison, specificationOf);

/** For a finding's text: one sentence, or none. */
export function secondOpinionLines(comparison: Comparison): string[] {
  const opinion = secondOpinion(comparison);
  return opinion ? [secondOpinionText(opinion)] : [];
}
