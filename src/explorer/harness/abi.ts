/** How a harness fits the code that a compiler makes. */
import type { IrFunction } from "../../syntax/ir.js";
import { standardLowering } from "../../targets/codegen/lowering.js";
import type { Lowering } from "../../targets/contract/lowering.js";
import type { Hardware } from "../../targets/contract/target.js";

/** A compiler uses the features that the machine has, and so does the table that goes with it. */
export function loweringOfAbi(hardware: Hardware): Lowering {
  const standard = standardLowering(hardware);
  const fits = ({ cpu, features }: Lowering): boolean =>
    !cpu && (features?.split(",").every((flag) => hardware.features.has(flag.slice(1))) ?? false);
  return standard.standardWith ? standard : (hardware.target.lowerings.findLast(fits) ?? standard);
}

/** A function that a C compiler made. One that was printed from IR takes unsigned integers. */
export function signatureInC(subject: IrFunction, { target }: Hardware, wasPrinted: boolean): IrFunction {
  return {
    ...subject,
    // C promises the extension of a result on only some ABIs.
    returnExtension: undefined,
    parameters: subject.parameters.map((parameter) => {
      const { type } = parameter;
      if (type.kind !== "int") return parameter;
      if (type.bits === 32 && target.signExtendsUnsigned) return { ...parameter, extension: "signext" };
      return wasPrinted ? { ...parameter, extension: "zeroext" } : parameter;
    }),
  };
}
