import { parse } from "shell-quote";
import { InputError } from "../../syntax/diagnostic.js";

/** Splits flags as a shell would, but expands and runs nothing. */
export function wordsOf(text: string | undefined): string[] {
  return parse(text ?? "", (name) => `$${name}`).map((word) => {
    if (typeof word === "string") return word;
    if ("pattern" in word) return word.pattern;
    throw new InputError(undefined, `"${text}" holds shell syntax, which is not run`, {
      help: "quote it, or put the command in a script",
    });
  });
}
