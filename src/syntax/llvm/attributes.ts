/** Linkage, calling conventions and attributes. Most say nothing about memory, so unknown ones pass. */
import type { Extension, Type } from "../ir.js";
import type { Context } from "./context.js";
import { type Token, unescaped } from "./tokens.js";

export interface Attributes {
  readonly words: Set<string>;
  readonly strings: Map<string, string>;
  byval?: Type;
  align?: number;
}

export const extensionOf = ({ words }: Attributes): Extension | undefined =>
  words.has("signext") ? "signext" : words.has("zeroext") ? "zeroext" : undefined;

export const isInternal = ({ words }: Pick<Attributes, "words">): boolean =>
  words.has("internal") || words.has("private");

export const conventionOf = ({ words }: Attributes): string | undefined =>
  [...words].find((word) => word !== "ccc" && /cc$|^cc ?\d+$|^(?:amdgpu|ptx|spir)_|_pcs$/.test(word));

const takesNumber = new Set(["align", "cc", "alignstack"]);
const takesString = new Set(["section", "partition", "gc"]);

/** Reads attributes until something else comes, or a token for which `stops` holds. */
export function readAttributes(context: Context, stops: (token: Token) => boolean): Attributes {
  const attributes: Attributes = { words: new Set(), strings: new Map() };
  addAttributes(context, stops, attributes);
  return attributes;
}

function addAttributes(context: Context, stops: (token: Token) => boolean, attributes: Attributes): void {
  const { tokens } = context;
  while (!stops(tokens.current)) {
    if (tokens.has("string")) {
      const key = unescaped(tokens.next().text);
      attributes.strings.set(key, tokens.accept("=") ? unescaped(tokens.take("string", "a string").text) : "");
    } else if (tokens.has("hash") && /^\d/.test(tokens.current.text)) {
      const group = context.attributeGroups.get(tokens.next().text);
      if (group) tokens.visit(group, () => addAttributes(context, ({ kind }) => kind === "hash", attributes));
    } else if (tokens.has("word")) {
      const word = tokens.next().text;
      const number = takesNumber.has(word) && tokens.has("number") ? tokens.next().text : "";
      attributes.words.add(word === "cc" ? `cc ${number}` : word);
      if (word === "align" && number) attributes.align = Number(number);
      if (word === "byval" && tokens.accept("(")) {
        attributes.byval = context.types.read();
        tokens.expect(")");
      } else if (tokens.sees("(") || tokens.accept("=") || takesString.has(word)) tokens.skip();
    } else return;
  }
}
