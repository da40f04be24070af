/** Reads a model from the disk, with all that it includes, as herd7 finds them. */
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { readConfiguration } from "../../../syntax/cat/configuration.js";
import type { ModelFiles } from "../../../syntax/cat/model-files.js";
import { tokensOf } from "../../../syntax/cat/tokens.js";
import { InputError, type SourceText } from "../../../syntax/diagnostic.js";
import { bundled, readSource } from "../../node/files.js";

export interface ModelOptions {
  /** The path of a `.cat` file. */
  readonly model?: string;
  /** The path of a `.cfg` file. The other options override what it says. */
  readonly conf?: string;
  readonly bell?: string;
  /** The path of a `.def` file. */
  readonly macros?: string;
  /** Folders to search, as `-I`. */
  readonly include?: readonly string[];
  readonly variants?: readonly string[];
}

/** Where Fenceline's own models lie. It is searched last. */
export const ownModels = (): string => fileURLToPath(bundled("../models"));

/** Of the words of herd7's `cross.cat`. It lists every order, where Fenceline's file of that name builds one at a time. */
const digestOfCross = "786493f6d47c625d";

const digestOf = (source: SourceText): string =>
  createHash("sha256")
    .update(
      tokensOf(source)
        .map(({ text }) => text)
        .join(" "),
    )
    .digest("hex")
    .slice(0, 16);

const pathIn = (folders: readonly string[], name: string): string | undefined =>
  (isAbsolute(name) ? [name] : folders.map((folder) => join(folder, name))).find(existsSync);

/** A file that is not found is left out: it may be a standard one, or be for a variant that is off. */
function includedBy(roots: readonly SourceText[], folders: readonly string[]): Record<string, SourceText> {
  const included = new Map<string, SourceText>();
  const sources = [...roots];
  for (const source of sources) {
    const tokens = tokensOf(source);
    for (const [i, { kind, text: name }] of tokens.entries()) {
      if (kind !== "string" || tokens[i - 1]?.text !== "include" || name === "stdlib.cat" || included.has(name))
        continue;
      const path = pathIn([dirname(source.file), ...folders], name);
      const found = path === undefined ? undefined : readSource(path);
      if (!found || (basename(name) === "cross.cat" && digestOf(found) === digestOfCross)) continue;
      included.set(name, found);
      sources.push(found);
    }
  }
  return Object.fromEntries(included);
}

/** Reads a model in the cat language. The result is plain data. */
export function loadModel(given: string | ModelOptions): ModelFiles {
  const options = typeof given !== "string" ? given : given.endsWith(".cfg") ? { conf: given } : { model: given };
  const searched = [".", ...(options.include ?? []), ownModels()];
  const read = (name: string, folders = searched): SourceText => readSource(pathIn(folders, name) ?? name);
  const conf = options.conf === undefined ? undefined : read(options.conf);
  const settings = conf && readConfiguration(conf);
  const folders = conf ? [dirname(conf.file), ...searched] : searched;
  const [model, bell, macros] = (["model", "bell", "macros"] as const).map((key) => {
    const [asked, set] = [options[key], settings?.[key]];
    return asked === undefined ? (set === undefined ? undefined : read(set, folders)) : read(asked, [".", ...folders]);
  });
  if (!model)
    throw new InputError(undefined, `${conf ? `${conf.file} names no` : "there is no"} model`, {
      help: "add --model FILE.cat",
    });
  return {
    model,
    bell,
    macros,
    included: includedBy(bell ? [bell, model] : [model], folders),
    variants: [...(settings?.variants ?? []), ...(options.variants ?? [])],
    skipped: settings?.skipped,
  };
}
