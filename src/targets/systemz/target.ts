import { defaultLayout } from "../../syntax/layout.js";
import { TableCodegen } from "../codegen/lower.js";
import { registerMachine } from "../codegen/register-machine.js";
import type { Target } from "../contract/target.js";
import { cpuTarget } from "../loader/loader.js";
import { architecture } from "./architecture.js";
import { zArchitecture } from "./lowering/architecture.js";
import { s390xLowerings } from "./lowering/lowerings.js";

export const s390x: Target = {
  name: "s390x",
  aliases: ["systemz"],
  triple: "s390x-linux-gnu",
  // z/OS has another syntax and another convention.
  triples: /^(?:s390x|systemz)(?:-(?!.*zos)|$)/,
  widestAtomicBits: 128,
  extendsResultsTo: 64,
  layout: () => ({ ...defaultLayout, bigEndian: true, quadWordAlign: 8 }),
  ...cpuTarget(architecture),
  c: () => ({ macros: ["__s390__", "__s390x__", "__zarch__"], hasUnsignedChar: true }),
  lowerings: s390xLowerings,
  codegen: new TableCodegen(() => registerMachine(zArchitecture)),
  configurations: {
    machines: ["z10", "z196", "z13", "z15"].map((cpu) => ({ cpu, gcc: `-march=${cpu}` })),
    significant: ["interlocked-access2"],
    selectors: [],
  },
};
