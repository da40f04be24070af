import type { Dialect } from "../../syntax/c/platform.js";
import { type DataLayout, defaultLayout } from "../../syntax/layout.js";
import { signedExtensions } from "../c-flags.js";
import { TableCodegen } from "../codegen/lower.js";
import { type Architecture, registerMachine } from "../codegen/register-machine.js";
import type { LitmusRegister } from "../contract/litmus-dialect.js";
import type { FlagMeaning, Target } from "../contract/target.js";
import { range } from "../loader/convention.js";
import { litmusDialect } from "../loader/dialect.js";
import { cpuTarget } from "../loader/loader.js";
import { architecture } from "./architecture.js";
import { configurations } from "./configurations.js";
import { herd } from "./herd.js";
import { armv6Architecture, armv7Architecture, thumb1Architecture, withPairs } from "./lowering/architecture.js";
import { armebLowerings, armv6Lowerings, armv6mLowerings, armv7Lowerings } from "./lowering/lowerings.js";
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

const common = {
  ...cpuTarget(architecture),
  extendsResultsTo: 32,
  floatBits: (triple: string): number => (triple.endsWith("hf") ? 128 : 0),
  layout: (triple: string): DataLayout => ({
    ...defaultLayout,
    bigEndian: /^[^-]*eb/.test(triple),
    pointerBytes: 4,
    quadWordAlign: 8,
  }),
  c: (): Dialect => ({ macros: ["__arm__"], hasUnsignedChar: true }),
  readCFlag,
};

const codegenOf = (machine: Architecture): TableCodegen =>
  new TableCodegen(({ layout }) => registerMachine(withPairs(machine, layout.bigEndian)));

export const armv7: Target = {
  ...common,
  name: "armv7",
  aliases: ["arm", "armhf", "armv7a", "armv7-a", "armv7l", "armv7hl"],
  triple: "armv7-linux-gnueabihf",
  triples: /^(?![^-]*eb)(?:arm|thumb)(?:v[78][\w.]*)?(?:-|$)/,
  widestAtomicBits: 64,
  configurations,
  lowerings: armv7Lowerings,
  codegen: codegenOf(armv7Architecture),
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

export const armeb: Target = {
  ...common,
  name: "armeb",
  triple: "armebv7-linux-gnueabihf",
  triples: /^(?=[^-]*eb)(?:arm|thumb)(?:eb)?(?:v[78][\w.]*)?(?:-|$)/,
  widestAtomicBits: 64,
  configurations: {
    machines: [{ cpu: "cortex-a15" }, { cpu: "cortex-a53" }, { triple: "thumbebv7-linux-gnueabihf" }],
    significant: configurations.significant,
    selectors: configurations.selectors,
  },
  lowerings: armebLowerings,
  codegen: codegenOf(armv7Architecture),
};

export const armv6: Target = {
  ...common,
  name: "armv6",
  aliases: ["armv6k", "armv6l"],
  triple: "armv6k-linux-gnueabi",
  triples: /^(?:arm|thumb)(?:eb)?v6(?:k|kz|zk|j|l|t2)?(?:eb)?(?:-(?!m-)|$)/,
  widestAtomicBits: 64,
  lacksFloatUnit: ({ cpu = "", flags = "" }) => !/f-s$|^mpcore$/.test(cpu) && !flags.includes("+vfp"),
  configurations: {
    machines: [
      { triple: "armv6-linux-gnueabihf", features: "+vfp2", gcc: "-march=armv6+fp -marm" },
      { triple: "thumbv6k-linux-gnueabi" },
      { triple: "armebv6k-linux-gnueabi" },
    ],
    significant: configurations.significant,
    selectors: configurations.selectors,
  },
  lowerings: armv6Lowerings,
  codegen: codegenOf(armv6Architecture),
};

export const armv6m: Target = {
  ...common,
  name: "armv6m",
  aliases: ["armv6-m", "thumbv6m"],
  triple: "thumbv6m-none-eabi",
  triples: /^(?:arm|thumb)(?:eb)?v6s?-?m(?:eb)?(?:-|$)/,
  widestAtomicBits: 32,
  configurations: { machines: [{ features: "+atomics-32" }], significant: [], selectors: [] },
  lowerings: armv6mLowerings,
  codegen: codegenOf(thumb1Architecture),
};
