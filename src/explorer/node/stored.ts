/** Reads what Fenceline stored earlier. Every such file is a JSON object with a `version`. */
import { InputError, spanAt } from "../../syntax/diagnostic.js";
import { defaultLimits } from "../../syntax/limits.js";
import { readSource, writeAtomically } from "./files.js";

const largestStored = 256 * 1024 * 1024;

export function readStored<Stored extends { readonly version: number }>(
  file: string,
  kind: string,
  version: Stored["version"],
  fields: readonly (keyof Stored & string)[],
): Stored {
  const source = readSource(file, { ...defaultLimits, fileSize: largestStored });
  let stored: unknown;
  try {
    stored = JSON.parse(source.text);
  } catch (error) {
    const offset = Number(/position (\d+)/.exec(String(error))?.[1] ?? 0);
    throw new InputError(spanAt(source, offset), `this is no ${kind}: it is not valid JSON`);
  }
  const found = typeof stored === "object" && stored !== null ? stored : {};
  const missing = ["version", ...fields].find((field) => !(field in found));
  if ("version" in found && found.version !== version) {
    throw new InputError(spanAt(source, 0), `this ${kind} has version ${found.version}, and only ${version} is known`, {
      help: "a later release of Fenceline may have written it",
    });
  }
  if (missing) throw new InputError(spanAt(source, 0), `this is no ${kind}: it has no "${missing}"`);
  return found as Stored;
}

export const writeStored = (file: string, stored: { readonly version: number }): void =>
  writeAtomically(file, `${JSON.stringify(stored, undefined, 1)}\n`);
