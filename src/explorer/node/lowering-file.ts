/** A user's lowering: a small file of rows, or a module whose default export extends a built-in one. */
import { resolve } from "node:path";
import { InputError, spanAt } from "../../syntax/diagnostic.js";
import { defineLowering, readLowering } from "../../targets/codegen/user-lowering.js";
import type { Lowering } from "../../targets/contract/lowering.js";
import { readSource } from "./files.js";
import { loweringSchema } from "./schemas.js";
import { validated } from "./stored.js";

export async function loadLowering(file: string): Promise<Lowering> {
  const source = readSource(file);
  if (!/\.([cm]?[jt]s|json)$/i.test(file)) return readLowering(source);
  const start = spanAt(source, 0);
  try {
    const { createJiti } = await import("jiti");
    const exported: Parameters<typeof defineLowering>[0] | Lowering = await createJiti(import.meta.url).import(
      resolve(file),
      { default: true },
    );
    return "weaker" in exported ? validated(exported, "lowering", loweringSchema) : defineLowering(exported);
  } catch (error) {
    // The module is the user's own code, so whatever it throws is about their input.
    const cause = error instanceof Error ? error.message.split("\n")[0] : String(error);
    throw error instanceof InputError
      ? error.at(start)
      : new InputError(start, `the module does not export a lowering: ${cause}`);
  }
}
