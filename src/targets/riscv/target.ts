import { isQuad } from "../../syntax/ir.js";
import { defaultLayout } from "../../syntax/layout.js";
import { TableCodegen } from "../codegen/lower.js";
import { registerMachine } from "../codegen/register-machine.js";
import type { LitmusRegister } from "../contract/litmus-dialect.js";
import type { FlagMeaning, Target } from "../contract/target.js";
import { range } from "../loader/convention.js";
import { litmusDialect } from "../loader/dialect.js";
import { cpuTarget } from "../loader/loader.js";
import { architecture } from "./architecture.js";
import { configurationsOf } from "./configurations.js";
import { herd } from "./herd.js";
import { riscvArchitecture } from "./lowering/architecture.js";
import { riscv32Lowerings, riscv64Lowerings } from "./lowering/lowerings.js";
import { rvwmo, ztso } from "./ordering.js";
import { findInteger } from "./registers.js";

function litmusRegister(text: string): LitmusRegister | undefined {
  const number = findInteger(text);
  return number === undefined ? undefined : { number, name: `x${number}`, rank: number };
}

/** `-march=rv64gc_zabha1p0`. */
function readCFlag(flag: string): FlagMeaning | undefined {
  if (!/^-m(?:arch|cpu)=rv/.test(flag)) return undefined;
  const [, ...extensions] = flag.split("_");
  return { features: extensions.map((name) => `+${name.replace(/\d+p\d+$/, "")}`) };
}

const common = {
  readCFlag,
  c: () => ({ macros: ["__riscv"], hasUnsignedChar: true }),
  features: "+m,+a",
  floatBits: (_: string, features: ReadonlySet<string>) => (features.has("d") ? 64 : features.has("f") ? 32 : 0),
  hardFloatSince: 17,
  ...cpuTarget(architecture),
};

export const riscv64: Target = {
  ...common,
  name: "riscv64",
  aliases: ["riscv64gc", "rv64"],
  triple: "riscv64-linux-gnu",
  triples: /^riscv64(?:gc)?(?:-|$)/,
  widestAtomicBits: 64,
  extendsResultsTo: 64,
  signExtendsUnsigned: true,
  carrierOf: (type) => (isQuad(type) ? "integer" : undefined),
  layout: () => defaultLayout,
  configurations: configurationsOf(64),
  lowerings: riscv64Lowerings,
  codegen: new TableCodegen(() => registerMachine(riscvArchitecture(64))),
  herd,
  litmus: litmusDialect(architecture, {
    headers: ["RISCV"],
    registerBits: 64,
    bigEndian: false,
    register: litmusRegister,
    freeRegisters: range(5, 31).map((number) => `x${number}`),
    models: { rvwmo, ztso, riscv: rvwmo, "riscv-tso": ztso },
  }),
};

export const riscv32: Target = {
  ...common,
  name: "riscv32",
  aliases: ["rv32"],
  triple: "riscv32-linux-gnu",
  triples: /^riscv32\w*(?:-|$)/,
  widestAtomicBits: 32,
  extendsResultsTo: 32,
  layout: () => ({ ...defaultLayout, pointerBytes: 4 }),
  configurations: configurationsOf(32),
  lowerings: riscv32Lowerings,
  codegen: new TableCodegen(() => registerMachine(riscvArchitecture(32))),
};
