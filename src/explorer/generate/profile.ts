/** What the generator may use for a configuration: what its machine has as instructions, and what its compiler can read. */
import type { IrModel } from "../../semantics/ir/models.js";
import { floatUpdates, integerUpdates, type UpdateOperator } from "../../syntax/ir.js";
import type { Hardware } from "../../targets/contract/target.js";
import { integerTypes, isFloat, type ScalarType, widthOf } from "./spec.js";

export interface Profile {
  readonly model: IrModel;
  readonly types: readonly ScalarType[];
  readonly operators: readonly UpdateOperator[];
  /** Whether threads have a placement, and atomics a scope. */
  readonly hasScopes: boolean;
  /** Their names, narrowest first. */
  readonly scopes?: readonly string[];
  readonly hasWorkgroupMemory: boolean;
  /** Whether the program must be one that C can say: nothing `unordered`, and no scope. */
  readonly isC: boolean;
  /** Whether each operation chooses between two lowerings. */
  readonly isMixed: boolean;
  readonly mostThreads: number;
}

export interface ProfileOptions {
  readonly hardware?: Hardware;
  readonly model?: IrModel;
  /** The oldest LLVM that must read the programs. */
  readonly llvmVersion?: number;
  readonly isC?: boolean;
  readonly isMixed?: boolean;
  readonly mostThreads?: number;
}

/** The release of LLVM that brought each of the later operators. */
const since: Readonly<Partial<Record<UpdateOperator, number>>> = {
  fmax: 15,
  fmin: 15,
  uinc_wrap: 16,
  udec_wrap: 16,
  usub_cond: 20,
  usub_sat: 20,
  fmaximum: 21,
  fminimum: 21,
};
/** Before this release, most back ends crash on atomics of `half`. */
const halfSince = 19;

export function profileOf(options: ProfileOptions = {}): Profile {
  const {
    hardware,
    model = "llvm",
    llvmVersion = Number.POSITIVE_INFINITY,
    isC = false,
    isMixed = false,
    mostThreads = 4,
  } = options;
  const gpu = hardware?.target.gpu;
  const types: ScalarType[] = [
    ...integerTypes,
    "float",
    "double",
    ...(llvmVersion >= halfSince && !isC ? ["half" as const] : []),
  ];
  return {
    model,
    types: types.filter((type) => widthOf(type) <= (hardware?.target.widestAtomicBits ?? 128)),
    operators: [...integerUpdates, ...floatUpdates].filter(
      (operator) => (since[operator] ?? 0) <= llvmVersion && !(isC && operator.endsWith("imum")),
    ),
    hasScopes: gpu !== undefined,
    ...(hardware && gpu && { scopes: gpu.scopes(hardware.features) }),
    hasWorkgroupMemory:
      gpu !== undefined &&
      llvmVersion >= gpu.workgroupMemorySince &&
      !(hardware && gpu.lacksWorkgroupMemory?.(hardware.features)),
    isC,
    isMixed,
    mostThreads,
  };
}

export const operatorsFor = ({ operators }: Profile, type: ScalarType): UpdateOperator[] =>
  operators.filter((operator) => operator === "xchg" || operator.startsWith("f") === isFloat(type));
