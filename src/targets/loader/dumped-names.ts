/** The statements and names of the assembly that a listing is turned back into. */
import type { Statement } from "../../syntax/assembly/statements.js";
import type { Span } from "../../syntax/diagnostic.js";
import type { DumpedSymbol } from "../../syntax/listing/dump.js";

export const asSymbol = (name: string): string => (/^[a-z_.][\w.$]*$/i.test(name) ? name : JSON.stringify(name));

export const withOffset = (base: string, offset: number): string =>
  base + (offset === 0 ? "" : offset > 0 ? `+${offset}` : offset);

/** Arm and RISC-V mark with these where code and data start. */
export const isMappingSymbol = (name: string): boolean => /^\$[adtx](?:\.|rv|$)/.test(name);

export class Reassembled {
  readonly statements: Statement[] = [];
  private readonly defined = new Set<string>();

  add(span: Span, ...texts: string[]): void {
    for (const text of texts)
      this.statements.push({ ...span, kind: text[0] === "." ? "directive" : "instruction", text });
  }

  /** Local symbols may share a name. The first keeps it, and relocations reach the others by their place. */
  define(span: Span, name: string): boolean {
    if (this.defined.has(name)) return false;
    this.defined.add(name);
    this.statements.push({ ...span, kind: "label", text: name });
    return true;
  }

  declare({ name, flags, span }: DumpedSymbol): void {
    if (flags.includes("w")) this.add(span, `.weak ${asSymbol(name)}`);
    else if (flags.includes("g")) this.add(span, `.globl ${asSymbol(name)}`);
  }
}
