/** The memory of a litmus test that is not read as a program of the IR. */
import { type Extent, Image } from "../../semantics/program/image.js";
import { defaultLitmusType, type InitialValue, type LitmusTest, type LitmusType } from "../../syntax/litmus/test.js";
import type { LitmusDialect } from "../../targets/contract/litmus-dialect.js";
import type { LoadOptions } from "./loaded.js";

interface Placed extends Extent {
  readonly type: { readonly bits: number; readonly signed: boolean };
  readonly count: number | undefined;
}

/** The locations of a test. One exists as soon as anything names it. */
export class Locations {
  readonly image: Image;
  private readonly placed = new Map<string, Placed>();

  constructor(
    private readonly test: LitmusTest,
    private readonly dialect: Pick<LitmusDialect, "bigEndian" | "registerBits">,
    private readonly sizes: LoadOptions["sizes"],
  ) {
    this.image = new Image(dialect.bigEndian);
    for (const { name, value } of test.memory) {
      const { address, size, count } = this.get(name);
      // A location that is read wider than its type still shows herd7 its whole value.
      const stored = count !== undefined || dialect.bigEndian ? size : Math.max(size, 8);
      const elements = value?.kind === "array" ? value.elements : value ? [this.numberOf(value)] : [];
      for (const [i, bits] of elements.entries()) this.image.store(address + i * size, stored, bits);
    }
  }

  typeOf(declared: LitmusType | undefined): Placed["type"] {
    const { bits, signed } = declared ?? defaultLitmusType;
    return { bits: bits === "pointer" ? this.dialect.registerBits : bits, signed };
  }

  get(name: string): Placed {
    let placed = this.placed.get(name);
    if (!placed) {
      const declared = this.test.memory.find((location) => location.name === name);
      const isPointer = declared?.value?.kind === "address" && !declared.type;
      const type = this.typeOf(isPointer ? { bits: "pointer", signed: true } : declared?.type);
      const size = this.sizes?.get(name) ?? type.bits / 8;
      const total = size * (declared?.count ?? 1);
      placed = { address: this.image.allocate(total).start, size, type, count: declared?.count };
      this.image.symbols.set(name, { address: placed.address, size: total });
      this.placed.set(name, placed);
    }
    return placed;
  }

  numberOf(value: Exclude<InitialValue, { kind: "array" }>): bigint {
    return value.kind === "number" ? value.value : BigInt(this.get(value.name).address + value.offset);
  }
}
