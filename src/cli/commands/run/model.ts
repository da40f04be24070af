/** The `.cat` model that the flags of `fenceline run` name. Its code is loaded only if there is one. */
import type { CatModel } from "../../../semantics/cat/model.js";
import { InputError } from "../../../syntax/diagnostic.js";
import type { Options } from "../../options.js";

export async function catModelOf({ model, conf, bell, macros, I, variant }: Options): Promise<CatModel | undefined> {
  const isFile = model?.endsWith(".cat");
  if (!(isFile || conf || bell || macros)) return undefined;
  if (model && !isFile)
    throw new InputError(undefined, `--conf, --bell and --macros need a .cat model, and ${model} is none`);
  const { loadModel } = await import("../../../explorer/cat/node/model-files.js");
  const { CatModel } = await import("../../../semantics/cat/model.js");
  return new CatModel(loadModel({ model, conf, bell, macros, include: I, variants: variant }));
}
