/** Reads what Fenceline stored earlier. Every such file is a JSON object with a `version`. */
import { getDotPath, safeParse } from "valibot";
import { InputError, type Span, spanAt } from "../../syntax/diagnostic.js";
import { defaultLimits } from "../../syntax/limits.js";
import { readSource, writeAtomically } from "./files.js";
import type { Schema } from "./schemas.js";

const largestStored = 256 * 1024 * 1024;

/** The value as its schema reads it. `kind` is what a message calls it. */
export function validated<Stored>(value: unknown, kind: string, schema: Schema<Stored>, span?: Span): Stored {
  const result = safeParse(schema, value, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const path = getDotPath(issue);
  if (path === "version" && issue.input !== undefined) {
    throw new InputError(span, `this ${kind} has version ${issue.received}, and only ${issue.expected} is known`, {
      help: "a later release of Fenceline may have written it",
    });
  }
  const wrong = `${path ? `its "${path}"` : "it"} should be ${issue.expected}, and is ${issue.received.slice(0, 60)}`;
  const cause =
    issue.input === undefined
      ? `it has no "${path}"`
      : issue.kind === "schema"
        ? wrong
        : `its "${path}" is out of range`;
  throw new InputError(span, `this is no ${kind}: ${cause}`);
}

export function readStored<Stored>(file: string, kind: string, schema: Schema<Stored>): Stored {
  const source = readSource(file, { ...defaultLimits, fileSize: largestStored });
  let stored: unknown;
  try {
    stored = JSON.parse(source.text);
  } catch (error) {
    const offset = Number(/position (\d+)/.exec(String(error))?.[1] ?? 0);
    throw new InputError(spanAt(source, offset), `this is no ${kind}: it is not valid JSON`);
  }
  return validated(stored, kind, schema, spanAt(source, 0));
}

export const writeStored = (file: string, stored: { readonly version: number }): void =>
  writeAtomically(file, `${JSON.stringify(stored, undefined, 1)}\n`);
