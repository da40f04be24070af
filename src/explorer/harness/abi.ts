/** How a harness fits the code that a compiler makes. */
import { lineOf, notModelled } from "../../syntax/diagnostic.js";
import {
  type CastOperator,
  type FloatFormat,
  type Instruction,
  type IrFunction,
  intType,
  isQuad,
  isVector,
  type Operand,
  type Parameter,
  pointerType,
  type Type,
} from "../../syntax/ir.js";
import { bitsOf } from "../../syntax/layout.js";
import { printType } from "../../syntax/llvm/print.js";
import { sameType } from "../../syntax/typing.js";
import { standardLowering } from "../../targets/codegen/lowering.js";
import type { Lowering } from "../../targets/contract/lowering.js";
import type { Hardware } from "../../targets/contract/target.js";
import { hardwareOf, type MachineChoice } from "../../targets/hardware.js";
import type { CallAction } from "./actions.js";
import { isKernel, number } from "./fixture.js";

/** A compiler uses the features that the machine has, and so does the table that goes with it. */
export function loweringOfAbi(hardware: Hardware): Lowering {
  const standard = standardLowering(hardware);
  const fits = ({ cpu, features }: Lowering): boolean =>
    !cpu && (features?.split(",").every((flag) => hardware.features.has(flag.slice(1))) ?? false);
  return standard.standardWith ? standard : (hardware.target.lowerings.findLast(fits) ?? standard);
}

export function withAbiOfLlc(machine: MachineChoice, llvmVersion: number): MachineChoice {
  const hardware = hardwareOf(machine);
  const isSoft = llvmVersion < (hardware.target.hardFloatSince ?? 0) || hardware.target.lacksFloatUnit?.(hardware);
  return isSoft ? { ...machine, floatBits: machine.floatBits ?? 0 } : machine;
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

/** These move an argument to where the built-in lowerings would not put it. */
const passingAttributes =
  /\b(sret|inreg|byval|byref|inalloca|preallocated|nest|swift(?:self|error|async))\b(?!\s*[,)])/;

export const needsThunk = ({ convention = "" }: IrFunction, { target }: Hardware): boolean =>
  target.gpu?.thunks?.conventions.test(convention) ?? false;

const isPacked = (type: Type): boolean => isVector(type) || isQuad(type);
const floatOfWidth: Readonly<Record<number, FloatFormat>> = { 16: "half", 32: "float", 64: "double", 128: "fp128" };

const withTypes = (subject: IrFunction, change: (type: Type) => Type): IrFunction => ({
  ...subject,
  returns: change(subject.returns),
  parameters: subject.parameters.map((parameter) => ({ ...parameter, type: change(parameter.type) })),
});

/** A harness holds a vector or an `fp128` as its bits. */
export const signatureInBits = (subject: IrFunction, { layout }: Hardware): IrFunction =>
  withTypes(subject, (type) => (isPacked(type) ? intType(bitsOf(type, layout)) : type));

/** With the scalars in whose place its vectors and `fp128`s are passed. */
function signatureInCarriers(subject: IrFunction, hardware: Hardware): IrFunction {
  const { target, layout } = hardware;
  if (isKernel({ subject, gpu: target.gpu })) return signatureInBits(subject, hardware);
  return withTypes(subject, (type): Type => {
    if (!isPacked(type)) return type;
    const bits = bitsOf(type, layout);
    const carrier = floatOfWidth[bits] && !(isVector(type) && layout.bigEndian) && target.carrierOf?.(type, hardware);
    if (!carrier) throw notModelled(`passing ${printType(type)} on this machine`, subject.span);
    return carrier === "integer" ? intType(bits) : { kind: "float", format: floatOfWidth[bits] };
  });
}

export function requireCallable(subject: IrFunction, hardware: Hardware): void {
  const { target } = hardware;
  const { convention = "ccc", variadic, returns, span } = signatureInCarriers(subject, hardware);
  if (target.returnsAggregatesInMemory && (returns.kind === "struct" || returns.kind === "array"))
    throw notModelled(`a call with an aggregate result on ${target.name}`, span);
  if (needsThunk(subject, hardware)) return;
  if (convention !== "ccc" && !isKernel({ subject, gpu: target.gpu }))
    throw notModelled(`a call by the convention ${convention}`, span);
  const attribute = span && passingAttributes.exec(lineOf(span).replace(/[%@][\w.]+|;.*/g, "%"))?.[1];
  if (variadic || attribute) throw notModelled(`a call with ${attribute ?? "variadic"} arguments`, span);
}

/** Adds an instruction to a thread, and gives its result. */
export type Emit = (instruction: Instruction, type: Type) => Operand;

const cast = (emit: Emit, operator: CastOperator, value: Operand, to: Type): Operand =>
  emit({ op: "cast", operator, value, to }, to);

/** An argument as the whole register that holds it. */
function withGarbage(
  emit: Emit,
  value: Operand,
  { extension }: Parameter,
  garbage: () => Operand,
  hardware: Hardware,
): Operand {
  const { target, layout } = hardware;
  const { type } = value;
  const wordBits = target.sequences ? 8 * layout.pointerBytes : 32;
  if (type.kind !== "int") return value;
  // An i1 is a whole byte in every ABI.
  const defined = Math.max(type.bits, extension ? (target.extendsResultsTo ?? 32) : 8);
  if (defined >= wordBits) return value;
  const word = intType(wordBits);
  const extended =
    defined > type.bits ? cast(emit, extension === "signext" ? "sext" : "zext", value, intType(defined)) : value;
  const bits = wordBits < 64 ? cast(emit, "trunc", garbage(), word) : garbage();
  const left = emit({ op: "binary", operator: "shl", left: bits, right: number(word, BigInt(defined)) }, word);
  return emit({ op: "binary", operator: "or", left, right: cast(emit, "zext", extended, word) }, word);
}

/**
 * A call in the IR's terms, or else in the ABI's: with garbage above the arguments, and a result that is extended.
 * `subject` has the signature in bits, and `definition` the one that is written.
 */
export function emitCall(
  emit: Emit,
  subject: IrFunction,
  definition: IrFunction,
  call: CallAction,
  hardware: Hardware,
  isLowered: boolean,
): Operand {
  const { name, parameters, returns, returnExtension } = subject;
  const fetched = (operand: Operand, type: Type): Operand =>
    call.isIndirect ? emit({ op: "load", address: operand, type }, type) : operand;
  const callee = isLowered ? signatureInCarriers(definition, hardware) : definition;
  const retyped = (value: Operand, to: Type): Operand =>
    sameType(value.type, to) ? value : cast(emit, "bitcast", value, to);
  const operands = parameters.map((parameter, i) => {
    const value = retyped(fetched(call.arguments[i], parameter.type), callee.parameters[i].type);
    const garbage = isLowered ? call.garbage?.[i] : undefined;
    return garbage ? withGarbage(emit, value, parameter, () => fetched(garbage, intType(64)), hardware) : value;
  });
  const { extendsResultsTo = 0 } = hardware.target;
  const extended =
    returnExtension && returns.kind === "int" && returns.bits < extendsResultsTo && intType(extendsResultsTo);
  const type = extended && isLowered ? extended : callee.returns;
  const value = emit(
    { op: "call", type, callee: { kind: "global", name, type: pointerType }, arguments: operands },
    type,
  );
  if (!extended) return retyped(value, returns);
  return isLowered ? value : cast(emit, returnExtension === "signext" ? "sext" : "zext", value, extended);
}
