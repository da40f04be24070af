import { defaultLayout } from "../../syntax/layout.js";
import { TableCodegen } from "../codegen/lower.js";
import { registerMachine } from "../codegen/register-machine.js";
import type { LitmusRegister } from "../contract/litmus-dialect.js";
import type { Target } from "../contract/target.js";
import { range } from "../loader/convention.js";
import { litmusDialect } from "../loader/dialect.js";
import { cpuTarget } from "../loader/loader.js";
import { architecture } from "./architecture.js";
import { bigEndian, littleEndian } from "./configurations.js";
import { herd } from "./herd.js";
import { power32Architecture, power64Architecture } from "./lowering/architecture.js";
import { ppc32Lowerings, ppc64Lowerings, ppc64leLowerings } from "./lowering/lowerings.js";
import { power } from "./ordering.js";

function litmusRegister(text: string): LitmusRegister | undefined {
  const number = Number(/^(?:gp)?r([12]?\d|3[01])$/i.exec(text)?.[1]);
  return Number.isNaN(number) ? undefined : { number, name: `r${number}`, rank: number };
}

const common = {
  c: () => ({ macros: ["__powerpc__", "__powerpc64__"], hasUnsignedChar: true }),
  ...cpuTarget(architecture),
};

export const ppc64le: Target = {
  ...common,
  name: "ppc64le",
  aliases: ["powerpc64le", "ppc64el"],
  triple: "powerpc64le-linux-gnu",
  cpu: "pwr8",
  triples: /^(?:powerpc|ppc)64le(?:-|$)/,
  widestAtomicBits: 128,
  extendsResultsTo: 64,
  layout: () => defaultLayout,
  configurations: littleEndian,
  lowerings: ppc64leLowerings,
  codegen: new TableCodegen(() => registerMachine(power64Architecture)),
  herd,
};

export const ppc64: Target = {
  ...common,
  name: "ppc64",
  aliases: ["powerpc64"],
  triple: "powerpc64-linux-gnu",
  cpu: "pwr7",
  triples: /^(?:powerpc|ppc)64(?:-|$)/,
  widestAtomicBits: 64,
  extendsResultsTo: 64,
  layout: () => ({ ...defaultLayout, bigEndian: true }),
  configurations: bigEndian,
  lowerings: ppc64Lowerings,
  codegen: new TableCodegen(() => registerMachine(power64Architecture)),
  herd,
  litmus: litmusDialect(architecture, {
    headers: ["PPC"],
    registerBits: 64,
    bigEndian: true,
    register: litmusRegister,
    freeRegisters: range(1, 31).map((number) => `r${number}`),
    models: { power, ppc: power },
  }),
};

export const ppc32: Target = {
  ...common,
  name: "ppc32",
  aliases: ["powerpc", "ppc"],
  triple: "powerpc-linux-gnu",
  // AIX has another syntax, and SPE other floating point.
  triples: /^(?:powerpc|ppc(?:32)?)(?:-(?!.*(?:aix|spe))|$)/,
  widestAtomicBits: 32,
  extendsResultsTo: 32,
  layout: () => ({ ...defaultLayout, bigEndian: true, pointerBytes: 4, quadWordAlign: 8 }),
  c: () => ({ macros: ["__powerpc__"], hasUnsignedChar: true }),
  lowerings: ppc32Lowerings,
  codegen: new TableCodegen(() => registerMachine(power32Architecture)),
  configurations: {
    machines: [
      { cpu: "e500mc", gcc: "-mcpu=e500mc" },
      { cpu: "7450", gcc: "-mcpu=7450" },
      { cpu: "440", gcc: "-mcpu=440" },
    ],
    significant: [],
    selectors: [],
  },
};
