/** The little metadata that has a meaning here: source positions, the shapes of types, and pinned addresses. */
import type { Position } from "../ir.js";
import { type Token, type Tokens, unescaped } from "./tokens.js";

type Reference = Pick<Token, "text">;

/** Where compilers and systems keep their standard headers, and what rustc calls its library's folder. */
const libraryPath = /^\/*(usr\/(include|lib)|rustc)\/|\/include\/c\+\+\/|\/lib\/(clang|gcc|rustlib)\/|\/sysroot\//;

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

  private visitNode<T>(body: Token, read: () => T): T {
    const { tokens } = this;
    return tokens.visit(body, () => {
      tokens.accept("distinct");
      tokens.next();
      return read();
    });
  }

  /** The first token of a named field of a node such as `!DILocation(line: 3, scope: !7)`. */
  field(reference: Reference | undefined, name: string): Token | undefined {
    if (!reference || !this.definitions.has(reference.text)) return undefined;
    const { tokens } = this;
    const fields =
      this.fields.get(reference.text) ??
      this.visitNode(this.definitions.get(reference.text) as Token, () => {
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

  /** The nodes of a list such as `!{!1, !2}`. */
  itemsOf(list: Reference | undefined): Token[] {
    const { tokens } = this;
    const body = list && this.definitions.get(list.text);
    return body ? this.visitNode(body, () => (tokens.accept("{") ? tokens.list("}", () => tokens.next()) : [])) : [];
  }

  private fileOf(node: Reference | undefined): Omit<Position, "line"> | undefined {
    const [name, folder] = ["filename", "directory"].map((part) => this.field(this.field(node, "file"), part));
    if (!name) return undefined;
    const [file, directory] = [unescaped(name.text), unescaped(folder?.text ?? "")];
    return { file, directory, isLibrary: libraryPath.test(file.startsWith("/") ? file : `${directory}/${file}`) };
  }

  /** Rust gives a type no file, but the crate that it is in. */
  isInLibrary(node: Reference): boolean {
    let root = node;
    for (let i = 0; i < this.tokens.limits.nesting && this.field(root, "scope")?.kind === "metadata"; i++)
      root = this.field(root, "scope") ?? root;
    return (
      this.fileOf(node)?.isLibrary || /^(core|alloc|std|fenceline_std)$/.test(this.field(root, "name")?.text ?? "")
    );
  }

  /** Of inlined code, the innermost position in the outermost file that is no library's, which says the most. */
  positionOf(location: Token): Position | undefined {
    const chain: Position[] = [];
    let node: Token | undefined = location;
    for (let depth = 0; node && depth < this.tokens.limits.nesting; depth++) {
      const line = Number(this.field(node, "line")?.text);
      const place = this.fileOf(this.field(node, "scope"));
      if (place && (line > 0 || place.isLibrary)) chain.push({ ...place, line });
      node = this.field(node, "inlinedAt");
    }
    const outermost = chain.findLast(({ isLibrary }) => !isLibrary) ?? chain.at(-1);
    return chain.find(({ file }) => file === outermost?.file);
  }

  /** The start of the range `!{i32 A, i32 B}`, if that holds one address. */
  pinnedAddress(range: Token): number | undefined {
    const { tokens } = this;
    if (range.text !== "" && !this.definitions.has(range.text))
      throw tokens.error(range, `!${range.text} is not defined`);
    const [low, high] = this.visitNode(this.definitions.get(range.text) ?? range, () => {
      tokens.expect("{");
      return tokens.list("}", () => {
        tokens.take("word", "a type");
        return Number(tokens.take("number", "an address").text);
      });
    });
    return high === low + 1 ? low : undefined;
  }
}
