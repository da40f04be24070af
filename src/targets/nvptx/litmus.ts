/** Litmus tests in the dialect that Dartagnan has for PTX. Each instruction is spelt as PTX, and runs as that. */
import { constant } from "../../semantics/values/value.js";
import { splitMnemonic, splitOperands } from "../../syntax/assembly/statements.js";
import { unknownName } from "../../syntax/unknown-name.js";
import type { LitmusDialect } from "../contract/litmus-dialect.js";
import { branch, jump, label } from "../loader/control.js";
import { entryOf, expected, type Run, unknownInstruction } from "../loader/decoder.js";
import { decode } from "./decode.js";
import { getSlot } from "./frames.js";
import type { Names } from "./operands.js";
import { ptxMemory } from "./ordering.js";

const registerCount = 100;
/** A branch's comparison and a subtraction's operand go through these. */
const [taken, negated, firstRegister] = [4, 5, 6];

function numberOfRegister(name: string): number | undefined {
  const digits = /^r(\d+)$/.exec(name)?.[1];
  return digits !== undefined && Number(digits) < registerCount ? firstRegister + Number(digits) : undefined;
}

const names: Names = {
  find(name) {
    const index = name === "%taken" ? taken : name === "%negated" ? negated : numberOfRegister(name);
    return index === undefined ? undefined : { kind: "reg", index, bits: index === taken ? 1 : 32 };
  },
  symbol: (name) => (thread) => thread.executable.image.symbols.get(name)?.address ?? expected("a location", name),
};

/** The place of the location among an instruction's operands. `ld` with no semantics only sets a register. */
const locationOperand = (mnemonic: string): number | undefined =>
  mnemonic.includes(".") ? entryOf({ ld: 1, atom: 1, st: 0, red: 0 }, mnemonic.split(".")[0]) : undefined;

const computations: Readonly<Record<string, string>> = { ld: "mov", add: "add", sub: "sub", mul: "mul.lo", div: "div" };

function decodeCell(text: string): Run {
  const [mnemonic, rest] = splitMnemonic(text);
  const operands = splitOperands(rest);
  const asPtx = (opcode: string, list: readonly string[]): Run => decode(`${opcode}.s32 ${list.join(", ")}`, names);
  const place = locationOperand(mnemonic);
  if (place !== undefined) {
    const addressed = operands.map((operand, i) => (i === place ? `[${operand}]` : operand));
    if (!mnemonic.endsWith(".sub")) return asPtx(mnemonic, addressed);
    const negate = asPtx("neg", ["%negated", ...addressed.splice(-1, 1, "%negated")]);
    const update = asPtx(mnemonic.replace(/sub$/, "add"), addressed);
    return (thread) => {
      negate(thread);
      update(thread);
    };
  }
  const computation = entryOf(computations, mnemonic);
  if (computation) return asPtx(computation, operands);
  if (/^(?:fence|membar)\./.test(mnemonic)) return decode(text, names);
  if (mnemonic === "goto") return jump(label(rest));
  const test = /^b(eq|ne|[lg][te])$/.exec(mnemonic)?.[1] ?? unknownInstruction(mnemonic);
  const compare = asPtx(`setp.${test}`, ["%taken", ...operands.slice(0, -1)]);
  return branch(
    (thread) => {
      compare(thread);
      return getSlot(thread, taken);
    },
    label(operands.at(-1) ?? ""),
  );
}

export const litmus: LitmusDialect = {
  headers: ["PTX"],
  registerBits: 32,
  bigEndian: false,
  register(name) {
    const number = numberOfRegister(name);
    return number === undefined ? undefined : { number, name, rank: number };
  },
  freeRegisters: [],
  locationsIn(text) {
    const [mnemonic, rest] = splitMnemonic(text);
    const place = locationOperand(mnemonic);
    return place === undefined ? [] : splitOperands(rest).slice(place, place + 1);
  },
  decode: decodeCell,
  initialRegister: () => constant(32, 0),
  memorySystem(model = "ptx") {
    if (model !== "ptx") throw unknownName("model for PTX", model, ["ptx"]);
    return ptxMemory;
  },
};
