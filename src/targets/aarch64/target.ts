import { isVector } from "../../syntax/ir.js";
import { bitsOf, defaultLayout } from "../../syntax/layout.js";
import { TableCodegen } from "../codegen/lower.js";
import { registerMachine } from "../codegen/register-machine.js";
import type { LitmusRegister } from "../contract/litmus-dialect.js";
import type { Target } from "../contract/target.js";
import { range } from "../loader/convention.js";
import { litmusDialect } from "../loader/dialect.js";
import { cpuTarget } from "../loader/loader.js";
import { architecture } from "./architecture.js";
import { configurations } from "./configurations.js";
import { herd } from "./herd.js";
import { aarch64Architecture } from "./lowering/architecture.js";
import { aarch64Lowerings } from "./lowering/lowerings.js";
import { armv8 } from "./ordering.js";
import { findRegister, stackPointer, zeroRegister } from "./registers.js";

function litmusRegister(text: string): LitmusRegister | undefined {
  const found = findRegister(text);
  if (found?.kind !== "general") return undefined;
  const { number } = found;
  if (number === zeroRegister) return { number, name: "XZR", rank: -1 };
  return { number, name: number === stackPointer ? "SP" : `X${number}`, rank: number };
}

export const aarch64: Target = {
  name: "aarch64",
  aliases: ["arm64"],
  triple: "aarch64-linux-gnu",
  triples: /^(?:aarch64(?:_be)?|arm64e?)(?:-(?!.*ilp32$)|$)/,
  widestAtomicBits: 128,
  extendsResultsTo: 32,
  // A shorter vector of floats gains lanes, but one of integers gets wider ones.
  carrierOf: (type, { floatBits, layout }) =>
    floatBits > 0 && !(isVector(type) && type.element.kind === "int" && bitsOf(type, layout) < 64)
      ? "float"
      : undefined,
  layout: (triple) => ({ ...defaultLayout, bigEndian: triple.startsWith("aarch64_be") }),
  ...cpuTarget(architecture),
  c: () => ({ macros: ["__aarch64__"], hasUnsignedChar: true }),
  configurations,
  lowerings: aarch64Lowerings,
  codegen: new TableCodegen(() => registerMachine(aarch64Architecture)),
  herd,
  litmus: litmusDialect(architecture, {
    headers: ["AArch64"],
    registerBits: 64,
    bigEndian: false,
    register: litmusRegister,
    freeRegisters: range(0, 30).map((number) => `X${number}`),
    models: { aarch64: armv8, armv8 },
  }),
};
