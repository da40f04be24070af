/** herd7's `.cfg` files. Most of their lines are about pictures, and mean nothing here. */
import { InputError, type SourceText } from "../diagnostic.js";
import { spanFinder } from "../line-index.js";

export interface Configuration {
  model?: string;
  bell?: string;
  macros?: string;
  readonly variants: string[];
  /** The names of checks to leave out. */
  readonly skipped: string[];
}

export function readConfiguration(source: SourceText): Configuration {
  const configuration: Configuration = { variants: [], skipped: [] };
  for (const line of source.text.matchAll(/^[ \t]*(model|bell|macros|variant|skipchecks?)\b(.*)/gm)) {
    const [key, value] = [line[1], line[2].trim()];
    if (value === "") throw new InputError(spanFinder(source)(line.index, line[0].length), `${key} needs a value`);
    if (key === "model" || key === "bell" || key === "macros") configuration[key] = value;
    else configuration[key === "variant" ? "variants" : "skipped"].push(...value.split(/[\s,]+/));
  }
  return configuration;
}
