/** The little metadata that has a meaning here: source positions and pinned addresses. */
import type { Instruction } from "../ir.js";
import { type Token, type Tokens, unescaped } from "./tokens.js";

type Position = NonNullable<Instruction["debug"]>;

export class Metadata {
  /** Where the body of each `!N` starts. */
  readonly definitions = new Map<string, Token>();
  private readonly fields = new Map<string, ReadonlyMap<string, Token>>();

  constructor(private readonly tokens: Tokens) {}

  /** Reads `!kind !node`, and gives the node's first token. */
  readAttachment(): { kind: string; node: Token } {
    const kind = this.tokens.take("metadata", "metadata").text;
    const node = this.tokens.take("metadata", "a metadata node");
    if (!/^\d/.test(node.text)) this.tokens.skip();
    return { kind, node };
  }

  private visitNode<T>(reference: Token, read: () => T): T {
    const { tokens } = this;
    return tokens.visit(this.definitions.get(reference.text) ?? reference, () => {
      tokens.accept("distinct");
      tokens.next();
      return read();
    });
  }

  /** The first token of a named field of a node such as `!DILocation(line: 3, scope: !7)`. */
  private field(reference: Token | undefined, name: string): Token | undefined {
    if (!reference || !this.definitions.has(reference.text)) return undefined;
    const { tokens } = this;
    const fields =
      this.fields.get(reference.text) ??
      this.visitNode(reference, () => {
        const found = new Map<string, Token>();
        if (!tokens.accept("(")) return found;
        while (!tokens.sees(")")) {
          if (tokens.has("label")) found.set(tokens.next().text, tokens.current);
          else tokens.skip();
        }
        return found;
      });
    this.fields.set(reference.text, fields);
    return fields.get(name);
  }

  /** Of inlined code, the innermost position in the function's own file, which says more than a library's line. */
  positionOf(location: Token): Position | undefined {
    const chain: Position[] = [];
    let node: Token | undefined = location;
    for (let depth = 0; node && depth < this.tokens.limits.nesting; depth++) {
      const line = Number(this.field(node, "line")?.text);
      const file = this.field(this.field(this.field(node, "scope"), "file"), "filename");
      if (file && line > 0) chain.push({ file: unescaped(file.text), line });
      node = this.field(node, "inlinedAt");
    }
    return chain.find(({ file }) => file === chain.at(-1)?.file);
  }

  /** The start of the range `!{i32 A, i32 B}`, if that holds one address. */
  pinnedAddress(range: Token): number | undefined {
    const { tokens } = this;
    if (range.text !== "" && !this.definitions.has(range.text))
      throw tokens.error(range, `!${range.text} is not defined`);
    const [low, high] = this.visitNode(range, () => {
      tokens.expect("{");
      return tokens.list("}", () => {
        tokens.take("word", "a type");
        return Number(tokens.take("number", "an address").text);
      });
    });
    return high === low + 1 ? low : undefined;
  }
}
