/** Memory as herd7 has it: separate locations, each one integer of up to 64 bits. */
import { intersects } from "../../../semantics/program/fragments.js";
import { anonymousPlace, type Extent } from "../../../semantics/program/image.js";
import { InputError } from "../../../syntax/diagnostic.js";
import type { Behaviour } from "../../check/behaviour.js";

export interface Location extends Extent {
  readonly name: string;
  /** The indices of the outcome's cells that lie in it. */
  readonly cells: readonly number[];
}

export const notInHerd = (what: string, span?: InputError["span"]): InputError =>
  new InputError(span, `herd7 has no ${what}`);

export class Locations {
  /** Those that the test mentions. */
  readonly used = new Set<Location>();
  private readonly all: Location[] = [];

  /** Cells and accesses that overlap make one location, which is named after its first cell. */
  constructor({ cells, executable: { observed, image } }: Behaviour, accesses: readonly Extent[]) {
    const merged: Extent[] = [];
    for (const extent of [...observed, ...accesses].sort((a, b) => a.address - b.address)) {
      const last = merged.at(-1);
      if (last && intersects(last, extent)) {
        const size = Math.max(last.size, extent.address + extent.size - last.address);
        merged[merged.length - 1] = { address: last.address, size };
      } else merged.push(extent);
    }
    const names = new Set<string>();
    for (const { address, size } of merged) {
      const within = observed.flatMap((cell, i) => (intersects(cell, { address, size }) ? [i] : []));
      const wish = cells[within[0]]?.name ?? image.nameOf(address) ?? anonymousPlace(address);
      let name = wish
        .replace(/\W+/g, "_")
        .replace(/_$/, "")
        .replace(/^(?![a-z])/i, "v");
      while (names.has(name)) name += "_";
      names.add(name);
      this.all.push({ address, size, name, cells: within });
    }
  }

  /** The location with this address in it, if any. It becomes part of the test. */
  at(address: bigint | number): Location | undefined {
    const found = this.all.find(
      (location) => address >= location.address && address < location.address + location.size,
    );
    if (found && ![1, 2, 4, 8].includes(found.size))
      throw notInHerd(`location of ${found.size} bytes, such as ${found.name}`);
    if (found) this.used.add(found);
    return found;
  }

  /** A signed number, or the location that it is the address of. */
  valueText(bits: bigint, size: number): string {
    const location = this.at(bits);
    return location && BigInt(location.address) === bits ? location.name : BigInt.asIntN(8 * size, bits).toString();
  }
}
