/** For a convention that passes a value of two words as the address of a copy, and returns one through a hidden pointer. */
import { notModelled } from "../../syntax/diagnostic.js";
import { pointerType } from "../../syntax/ir.js";
import { pointerBits, widthOf } from "./arithmetic.js";
import type { Builder, Generator } from "./builder.js";
import { plainLoad, plainStore } from "./plain-access.js";
import type { Passed, Scalar, Signature } from "./steps.js";

export type Calls = Pick<Generator, "enter" | "leave" | "call">;

const pointer: Passed = { type: pointerType };
const isPair = (b: Builder, { type }: Passed): boolean => b.wordsIn(widthOf(b, type)) > 1;
const loadFrom = (b: Builder, address: Scalar, { type }: Passed): Scalar =>
  plainLoad(b, { address, space: "flat" }, widthOf(b, type));
const slotFor = (b: Builder, { type }: Passed): Scalar => ({
  bits: pointerBits(b),
  words: [b.allocate(Math.ceil(widthOf(b, type) / 8), 16)],
});

function hiddenResult(b: Builder, { results }: Signature): Passed | undefined {
  if (!results.some((result) => isPair(b, result))) return undefined;
  if (results.length > 1) throw notModelled("an aggregate result that goes through memory, in a built-in lowering,");
  return results[0];
}

function inRegisters(b: Builder, signature: Signature): Signature {
  const parameters = signature.parameters.map((parameter) => (isPair(b, parameter) ? pointer : parameter));
  return hiddenResult(b, signature)
    ? { ...signature, parameters: [pointer, ...parameters], results: [] }
    : { ...signature, parameters };
}

export const byReference = (direct: Calls): Calls => ({
  enter(b, signature) {
    const values = direct.enter(b, inRegisters(b, signature));
    if (hiddenResult(b, signature)) b.resultAddress = values.shift();
    return signature.parameters.map((parameter, i) =>
      isPair(b, parameter) ? loadFrom(b, values[i], parameter) : values[i],
    );
  },
  leave(b, signature, values) {
    if (b.resultAddress) plainStore(b, { address: b.resultAddress, space: "flat" }, values[0]);
    direct.leave(b, inRegisters(b, signature), b.resultAddress ? [] : values);
  },
  call(b, callee, signature, values) {
    const passed = signature.parameters.map((parameter, i) => {
      if (!isPair(b, parameter)) return values[i];
      const address = slotFor(b, parameter);
      plainStore(b, { address, space: "flat" }, values[i]);
      return address;
    });
    const result = hiddenResult(b, signature);
    if (!result) return direct.call(b, callee, inRegisters(b, signature), passed);
    const address = slotFor(b, result);
    direct.call(b, callee, inRegisters(b, signature), [address, ...passed]);
    return [loadFrom(b, address, result)];
  },
});
