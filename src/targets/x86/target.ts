import { isWindows } from "../../syntax/c/platform.js";
import { isVector } from "../../syntax/ir.js";
import { defaultLayout } from "../../syntax/layout.js";
import { TableCodegen } from "../codegen/lower.js";
import { registerMachine } from "../codegen/register-machine.js";
import type { LitmusRegister } from "../contract/litmus-dialect.js";
import type { Target } from "../contract/target.js";
import { litmusDialect } from "../loader/dialect.js";
import { cpuTarget } from "../loader/loader.js";
import { architecture32, architecture64 } from "./architecture.js";
import { configurations32, configurations64 } from "./configurations.js";
import { herd32, herd64 } from "./herd.js";
import { i686Architecture, windows64Architecture, x86_64Architecture } from "./lowering/architecture.js";
import { i686Lowerings, x86_64Lowerings } from "./lowering/lowerings.js";
import { tso } from "./ordering.js";
import { findRegister, legacyNames } from "./registers.js";

function litmusRegister(text: string, bits: number): LitmusRegister | undefined {
  const found = findRegister(text.replace("%", ""), bits);
  if (found?.kind !== "general") return undefined;
  const { number } = found;
  const name = bits === 32 ? `E${legacyNames[number].toUpperCase()}` : `r${legacyNames[number] ?? number}`;
  return { number, name, rank: number };
}

const models = { tso, x86tso: tso };

export const x86_64: Target = {
  name: "x86_64",
  aliases: ["amd64", "x64"],
  triple: "x86_64-linux-gnu",
  features: "+cx16",
  // x32 has pointers of 32 bits.
  triples: /^(?:x86_64|amd64)(?:-(?!.*x32$)|$)/,
  march: "x86-64",
  widestAtomicBits: 128,
  // A vector of one lane is passed as that lane.
  carrierOf(type, hardware) {
    if (isWindows(hardware) || hardware.floatBits === 0) return undefined;
    return isVector(type) && type.count === 1 && type.element.kind !== "float" ? "integer" : "float";
  },
  layout: () => defaultLayout,
  ...cpuTarget(architecture64),
  c: () => ({ macros: ["__x86_64__"] }),
  configurations: configurations64,
  lowerings: x86_64Lowerings,
  codegen: new TableCodegen((hardware) =>
    registerMachine(isWindows(hardware) ? windows64Architecture : x86_64Architecture),
  ),
  readCFlag: (flag) => (/^-m(avx\w*|cx16)$/.test(flag) ? { features: [`+${flag.slice(2)}`] } : undefined),
  herd: herd64,
  litmus: litmusDialect(architecture64, {
    headers: ["X86_64"],
    registerBits: 64,
    bigEndian: false,
    register: (name) => litmusRegister(name, 64),
    freeRegisters: [],
    models,
  }),
};

export const i686: Target = {
  name: "i686",
  aliases: ["i386", "i486", "i586", "ia32", "386"],
  triple: "i686-linux-gnu",
  cpu: "pentium4",
  triples: /^i[3-6]86(?:-|$)/,
  march: "x86",
  widestAtomicBits: 64,
  layout: () => ({ ...defaultLayout, pointerBytes: 4, doubleWordAlign: 4 }),
  ...cpuTarget(architecture32),
  c: () => ({ macros: ["__i386__"] }),
  configurations: configurations32,
  lowerings: i686Lowerings,
  codegen: new TableCodegen(() => registerMachine(i686Architecture)),
  herd: herd32,
  litmus: litmusDialect(architecture32, {
    headers: ["X86"],
    registerBits: 32,
    bigEndian: false,
    mode: "intel",
    register: (name) => litmusRegister(name, 32),
    freeRegisters: ["EAX", "EBX", "ECX", "EDX", "ESI", "EDI"],
    models,
  }),
};
