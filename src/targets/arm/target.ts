import { defaultLayout } from "../../syntax/layout.js";
import { signedExtensions } from "../c-flags.js";
import { TableCodegen } from "../codegen/lower.js";
import { registerMachine } from "../codegen/register-machine.js";
import type { LitmusRegister } from "../contract/litmus-dialect.js";
import type { FlagMeaning, Target } from "../contract/target.js";
import { range } from "../loader/convention.js";
import { litmusDialect } from "../loader/dialect.js";
import { cpuTarget } from "../loader/loader.js";
import { architecture } from "./architecture.js";
import { configurations } from "./configurations.js";
import { herd } from "./herd.js";
import { armArchitecture } from "./lowering/architecture.js";
import { armv7Lowerings } from "./lowering/lowerings.js";
import { findCore, pc, sp } from "./operands.js";
import { armv7 as memorySystem } from "./ordering.js";

function litmusRegister(text: string): LitmusRegister | undefined {
  const number = findCore(text);
  if (number === undefined || number === pc) return undefined;
  return { number, name: ["SP", "LR"][number - sp] ?? `R${number}`, rank: number };
}

/** `-march=armv8.1-a+lse`, which AArch64 has too. */
function readCFlag(flag: string): FlagMeaning | undefined {
  const [, level, profile, extensions] = /^-m(?:arch|cpu)=arm(v[\d.]+)(?:-([ar]))?[^+]*(.*)/.exec(flag) ?? [];
  if (!level) return undefined;
  return { features: [...(profile ? [`+${level}${profile}`] : []), ...signedExtensions(extensions)] };
}

export const armv7: Target = {
  name: "armv7",
  aliases: ["arm", "armhf", "armv7a", "armv7-a", "armv7l", "armv7hl"],
  triple: "armv7-linux-gnueabihf",
  triples: /^(?:arm|thumb)(?:v[78][\w.]*)?(?:-|$)/,
  widestAtomicBits: 64,
  extendsResultsTo: 32,
  floatBits: (triple) => (triple.endsWith("hf") ? 128 : 0),
  layout: () => ({ ...defaultLayout, pointerBytes: 4, quadWordAlign: 8 }),
  ...cpuTarget(architecture),
  c: () => ({ macros: ["__arm__"], hasUnsignedChar: true }),
  configurations,
  lowerings: armv7Lowerings,
  codegen: new TableCodegen(() => registerMachine(armArchitecture)),
  readCFlag,
  herd,
  litmus: litmusDialect(architecture, {
    headers: ["ARM"],
    registerBits: 32,
    bigEndian: false,
    register: litmusRegister,
    freeRegisters: range(0, 12).map((number) => `R${number}`),
    models: { armv7: memorySystem, arm: memorySystem },
  }),
};
