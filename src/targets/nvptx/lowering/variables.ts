/** Prints global variables as PTX declares them. */
import { notModelled } from "../../../syntax/diagnostic.js";
import type { GlobalVariable } from "../../../syntax/ir.js";
import { alignOf, type DataLayout, sizeOf, workgroupSpace } from "../../../syntax/layout.js";
import { dataOf } from "../../codegen/data.js";
import type { Listing } from "../../codegen/steps.js";

/** As llc spells a name. */
export const ptxName = (name: string): string => name.replace(/"/g, "").replaceAll(".", "_$$_");

/** Bytes, or doublewords if there is an address among them. */
function elementsOf({ initial }: GlobalVariable, layout: DataLayout): [type: string, values: string[]] {
  const data = initial ? dataOf(initial, layout) : [];
  const bytes = data.flatMap(({ size, name, value = 0n }) =>
    Array.from({ length: size }, (_, i) => ({ name, value: name ? value : (value >> BigInt(8 * i)) & 0xffn, i })),
  );
  if (!data.some(({ name }) => name))
    return ["b8", bytes.slice(0, bytes.findLastIndex(({ value }) => value) + 1).map(({ value }) => `${value}`)];
  const words = Array.from({ length: Math.ceil(bytes.length / 8) }, (_, word) => {
    const own = bytes.slice(8 * word, 8 * word + 8);
    const [{ name, value, i }] = own;
    if (name && i === 0) return `${ptxName(name)}${value ? `+${value}` : ""}`;
    if (own.some((byte) => byte.name))
      throw notModelled("an address that is not aligned, in a built-in lowering's data");
    return `${own.reduceRight((sum, byte) => (sum << 8n) | byte.value, 0n)}`;
  });
  return ["u64", words];
}

export function printVariables(globals: readonly GlobalVariable[], layout: DataLayout, listing: Listing): void {
  for (const global of globals) {
    // Shared memory has no symbols and no initial values.
    if (global.space === workgroupSpace || global.name.startsWith("llvm.")) continue;
    if (global.threadLocal) throw notModelled("a thread-local variable on a GPU", global.span);
    const [type, values] = elementsOf(global, layout);
    const linkage = !global.initial ? ".extern " : global.internal ? "" : ".visible ";
    const align = Math.max(global.align ?? 1, alignOf(global.type, layout), type === "u64" ? 8 : 1);
    const length = type === "u64" ? values.length : Math.max(1, sizeOf(global.type, layout));
    const initial = values.length > 0 ? ` = {${values.join(", ")}}` : "";
    listing.add(`${linkage}.global .align ${align} .${type} ${ptxName(global.name)}[${length}]${initial};`);
  }
}
