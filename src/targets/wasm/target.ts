import { defaultLayout } from "../../syntax/layout.js";
import { TableCodegen } from "../codegen/lower.js";
import type { Target } from "../contract/target.js";
import { configurations } from "./configurations.js";
import { wasmLoader } from "./loader.js";
import { wasmGenerator } from "./lowering/generator.js";
import { wasm32Lowerings } from "./lowering/lowerings.js";

export const wasm32: Target = {
  name: "wasm32",
  aliases: ["wasm", "webassembly"],
  triple: "wasm32-unknown-unknown",
  features: "+atomics,+bulk-memory",
  triples: /^wasm32(?:-|$)/,
  widestAtomicBits: 64,
  extendsResultsTo: 32,
  returnsAggregatesInMemory: true,
  layout: () => ({ ...defaultLayout, pointerBytes: 4 }),
  implies: () => [],
  // The globals lie low, as a linker has them, so that a pointer far before one wraps round.
  memory: { base: 0xb_5a40, open: 0x7000_0000 },
  load: wasmLoader(),
  c: () => ({ macros: ["__wasm__", "__wasm32__"] }),
  configurations,
  lowerings: wasm32Lowerings,
  codegen: new TableCodegen(() => wasmGenerator),
};
