/** The shapes of types, from their debug information. */
import { isBookkeepingType, type Shape } from "../shape.js";
import type { Metadata } from "./metadata.js";
import type { Token } from "./tokens.js";

const deepest = 24;

export class DebugTypes {
  private readonly shapes = new Map<string, Shape | undefined>();
  private named: Map<string, string> | undefined = undefined;

  constructor(
    private readonly metadata: Metadata,
    private readonly text: string,
  ) {}

  /** The shape of an IR type such as `struct.node` or `class.ring::Slot.2`. */
  ofNamedType(name: string): Shape | undefined {
    const definitions =
      /^!(\d+) = (?:distinct )?!DI\w+Type\(tag: DW_TAG_(?:structure_type|class_type|union_type|typedef), name: "(\w+)(?!.*FwdDecl)/gm;
    this.named ??= new Map([...this.text.matchAll(definitions)].reverse().map(([, node, own]) => [own, node]));
    const node = this.named.get(/(\w+)(?:\.base|\.\d+)*$/.exec(name)?.[1] ?? "");
    return node === undefined ? undefined : this.shapeOf({ text: node });
  }

  shapeOf(node: Pick<Token, "text"> | undefined, depth = 0): Shape | undefined {
    if (!node || depth > deepest) return undefined;
    if (!this.shapes.has(node.text)) this.shapes.set(node.text, this.read(node, depth + 1));
    return this.shapes.get(node.text);
  }

  private read(node: Pick<Token, "text">, depth: number): Shape | undefined {
    const { metadata } = this;
    const text = (name: string, of = node): string | undefined => metadata.field(of, name)?.text;
    const bytes = (name: string, of = node): number => Number(text(name, of) ?? 0) >> 3;
    const [tag = "", name, size] = [text("tag"), text("name"), bytes("size")];
    if (/pointer|reference/.test(tag)) return { kind: "scalar", size: size || 8, isPointer: true };
    const base = tag.includes("enumeration") ? undefined : this.shapeOf(metadata.field(node, "baseType"), depth);
    if (isBookkeepingType(name)) return { kind: "bookkeeping", size: size || (base?.size ?? 0) };
    const elements = metadata.itemsOf(metadata.field(node, "elements"));
    if (tag.includes("array")) {
      const counts = elements.map((range) => Number(text("count", range)) || 0);
      return (
        base &&
        counts.reduceRight((element, count): Shape => ({ kind: "array", size: count * element.size, element }), base)
      );
    }
    if (base) return base.kind === "record" && tag.includes("typedef") ? { ...base, name: base.name ?? name } : base;
    const fields = elements.flatMap((member) => {
      const isField =
        /member|inheritance/.test(text("tag", member) ?? "") && !text("flags", member)?.includes("Static");
      const shape = isField ? this.shapeOf(metadata.field(member, "baseType"), depth) : undefined;
      const isEmptyBase = text("tag", member)?.includes("inheritance") && shape?.kind === "scalar" && shape.size <= 1;
      // Rust numbers the fields of a tuple as `__0`.
      return shape && !isEmptyBase
        ? { name: text("name", member)?.replace(/^__(?=\d)/, "") ?? "", offset: bytes("offset", member), shape }
        : [];
    });
    if (fields.length > 0) return { kind: "record", size, name, fields, isLibrary: metadata.isInLibrary(node) };
    const unit = [16, 8, 4, 2].find((each) => size % each === 0 && (each < 16 || !tag)) ?? 1;
    return size <= unit ? { kind: "scalar", size } : { kind: "array", size, element: { kind: "scalar", size: unit } };
  }
}
