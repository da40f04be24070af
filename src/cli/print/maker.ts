/** A verdict on a built-in table says nothing of any compiler, so each says which it is about. */
import { isBuiltInLowering } from "../../explorer/check/node/resolve.js";
import type { Options } from "../options.js";

export function makerText(name: string, { llc, cc, opt, asm, against, mix, lowering }: Options): string {
  if (asm || against || mix) return name;
  if (llc || cc) return name.endsWith("front end") ? name : `the compiler ${name}`;
  if (opt) return `the optimiser ${name}`;
  if (lowering && !isBuiltInLowering(lowering)) return `your table ${name}`;
  return isBuiltInLowering(name) ? `the built-in table ${name}` : name;
}
