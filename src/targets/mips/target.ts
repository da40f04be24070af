import { defaultLayout } from "../../syntax/layout.js";
import { TableCodegen } from "../codegen/lower.js";
import { registerMachine } from "../codegen/register-machine.js";
import type { FlagMeaning, Target } from "../contract/target.js";
import { cpuTarget } from "../loader/loader.js";
import { architecture } from "./architecture.js";
import { mipsArchitecture } from "./lowering/architecture.js";
import { mipsLowerings } from "./lowering/lowerings.js";

const readCFlag = (flag: string): FlagMeaning | undefined =>
  /^-mips\d\dr\d$/.test(flag) ? { cpu: flag.slice(1) } : undefined;
const common = cpuTarget(architecture);

function mipsTarget(bits: 32 | 64, bigEndian: boolean): Target {
  const [width, order] = [bits === 64 ? "64" : "", bigEndian ? "" : "el"];
  const name = `mips${width}${order}`;
  return {
    ...common,
    name,
    aliases: bigEndian ? [] : [`mips${width}le`],
    triple: `${name}-linux-gnu${width && "abi64"}`,
    cpu: `mips${bits}r2`,
    // n32 has pointers of 32 bits in registers of 64.
    triples: new RegExp(`^(?:${name}|mipsisa${bits}r6${order})(?:-(?!.*n32$)|$)`),
    widestAtomicBits: bits,
    extendsResultsTo: bits,
    signExtendsUnsigned: bits === 64,
    layout: () => ({ ...defaultLayout, bigEndian, pointerBytes: bits / 8, quadWordAlign: bits / 4 }),
    c: () => ({ macros: ["__mips__", bigEndian ? "__MIPSEB__" : "__MIPSEL__", ...(width ? ["__mips64"] : [])] }),
    readCFlag,
    lowerings: mipsLowerings(name, bits, bigEndian),
    codegen: new TableCodegen(() => registerMachine(mipsArchitecture(bits))),
    configurations: {
      machines: [{ cpu: `mips${bits}r6`, gcc: `-march=mips${bits}r6` }],
      selectors: ["-global-isel", "-fast-isel=0"],
    },
  };
}

export const mipsTargets: readonly Target[] = [
  mipsTarget(32, true),
  mipsTarget(32, false),
  mipsTarget(64, true),
  mipsTarget(64, false),
];
