import { isQuad } from "../../syntax/ir.js";
import { defaultLayout } from "../../syntax/layout.js";
import { TableCodegen } from "../codegen/lower.js";
import { registerMachine } from "../codegen/register-machine.js";
import type { FlagMeaning, Target } from "../contract/target.js";
import { cpuTarget } from "../loader/loader.js";
import { architecture } from "./architecture.js";
import { loongArchitecture } from "./lowering/architecture.js";
import { loongArchLowerings } from "./lowering/lowerings.js";

function readCFlag(flag: string): FlagMeaning | undefined {
  const [, isOff, name] = /^-m(no-)?(lam-bh|lamcas|ld-seq-sa|scq)$/.exec(flag) ?? [];
  return name ? { features: [(isOff ? "-" : "+") + name] } : undefined;
}

export const loongarch64: Target = {
  name: "loongarch64",
  aliases: ["loong64", "loongarch"],
  triple: "loongarch64-linux-gnu",
  // The other floating-point conventions end the triple with `sf` or `f32`.
  triples: /^loongarch64(?:-(?!.*(?:sf|f32)$)|$)/,
  widestAtomicBits: 64,
  extendsResultsTo: 64,
  signExtendsUnsigned: true,
  carrierOf: (type) => (isQuad(type) ? "integer" : undefined),
  layout: () => defaultLayout,
  ...cpuTarget(architecture),
  c: () => ({ macros: ["__loongarch__", "__loongarch64", "__loongarch_lp64"] }),
  readCFlag,
  lowerings: loongArchLowerings,
  codegen: new TableCodegen(() => registerMachine(loongArchitecture)),
  configurations: {
    machines: [
      { features: "+lam-bh", gcc: "-mlam-bh" },
      { features: "+lamcas", gcc: "-mlamcas" },
      { features: "+ld-seq-sa", gcc: "-mld-seq-sa" },
      { features: "+scq", gcc: "-mscq" },
      { cpu: "la664", gcc: "-march=la664" },
    ],
    significant: ["ld-seq-sa", "scq"],
    selectors: [],
  },
};
