/** The names of addresses in an outcome. Only the source's own names count, since only those are on both sides. */
import type { Cell } from "../../semantics/ir/globals.js";
import type { Executable } from "../../semantics/program/executable.js";
import { Plan } from "../../semantics/program/image.js";
import type { Program } from "../../syntax/program.js";

export interface Named {
  readonly program: Program;
  readonly executable: Executable;
  /** Whether the address of a global or a function can become a value. */
  readonly usesAddresses: boolean;
}

export const offsetText = (name: string, offset: bigint | number): string =>
  offset < 0 ? `${name}${offset}` : offset > 0 ? `${name}+${offset}` : name;

/** `x` or `x+8`, for an address within a global or a function, or just past one. */
export function addressText(
  address: number,
  { program: { module }, executable: { image } }: Named,
): string | undefined {
  const places = [...module.globals, ...module.functions].flatMap(({ name }) => {
    const found = image.symbols.get(name);
    return found ? [{ name, offset: address - found.address, size: found.size }] : [];
  });
  const place =
    places.find(({ offset, size }) => offset >= 0 && offset < size) ??
    places.find(({ offset, size }) => offset === size);
  return place && offsetText(place.name, place.offset);
}

/** A pointer that starts outside its global is named after it for as long as it keeps that value. */
function initialText(
  { global: { name, initial }, bits }: Cell,
  value: bigint,
  { executable: { image } }: Named,
): string | undefined {
  const base =
    initial?.kind === "expression" && initial.operation.op === "getelementptr" ? initial.operation.base : undefined;
  if (base?.kind !== "global") return undefined;
  const [own, start] = [name, base.name].map((symbol) => image.symbols.get(symbol)?.address);
  const isUnchanged =
    own !== undefined && start !== undefined && (image.beforeSetUp ?? image).load(own, bits / 8) === value;
  return isUnchanged ? offsetText(base.name, BigInt.asIntN(bits, value - BigInt(start))) : undefined;
}

/** The global or function that a cell's value points to, if it may be a pointer and does. */
export function pointeeOf(cell: Cell, value: bigint, side: Named): string | undefined {
  if (!side.usesAddresses || cell.bits !== side.executable.platform.pointerBits) return undefined;
  return (
    initialText(cell, value, side) ??
    (value > 0xffffn && value < Plan.threads ? addressText(Number(value), side) : undefined)
  );
}
