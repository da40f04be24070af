/** x86's operands, in AT&T and in Intel syntax. */
import { codeAddress } from "../../semantics/program/image.js";
import { add, mul, zext } from "../../semantics/values/integer.js";
import { constant } from "../../semantics/values/value.js";
import { firstSymbol, parseExpression } from "../../syntax/assembly/expression.js";
import { notModelled } from "../../syntax/diagnostic.js";
import { expected, mapped, type Processor, type Source } from "../loader/decoder.js";
import { immediate } from "../loader/symbols.js";
import { findRegister, type Register, threadPointer } from "./registers.js";

export interface Memory {
  readonly kind: "memory";
  /** If the operand says it, as `dword ptr` does. */
  readonly width: number | undefined;
  readonly address: Source;
  /** `%fs:0`, which holds its own address. */
  readonly isThreadPointer: boolean;
}

export interface Immediate {
  readonly kind: "immediate";
  readonly width: undefined;
  readonly at: (width: number) => Source;
}

export type Operand = Register | Memory | Immediate;

interface AddressParts {
  segment?: string;
  displacement: string;
  base?: string;
  index?: string;
  scale?: string;
}

function immediateOperand(text: string): Immediate {
  const at = (width: number): Source => {
    const value = immediate(text, width);
    // In an instruction the assembler takes this symbol as relative to the instruction.
    if (!text.includes("_GLOBAL_OFFSET_TABLE_") || width === 64) return value;
    return (thread) => add(value(thread), constant(width, -codeAddress(thread.pc)));
  };
  return { kind: "immediate", width: undefined, at };
}

function memory(parts: AddressParts, width: number | undefined, { bits }: Processor): Memory {
  const registerOf = (name: string): Register => {
    const found = findRegister(name, bits);
    return found?.kind === "general" && found.width >= 32
      ? found
      : expected("a register that can hold an address", name);
  };
  const isRelative = parts.base?.toLowerCase() === "rip";
  if (isRelative && firstSymbol(parseExpression(parts.displacement || "0")) === undefined) {
    throw notModelled("an address at a fixed distance from rip", undefined, "name the symbol, as in x(%rip)");
  }
  const base = parts.base && !isRelative ? registerOf(parts.base) : undefined;
  const index = parts.index && !/^[re]iz$/i.test(parts.index) ? registerOf(parts.index) : undefined;
  const size = base?.width ?? index?.width ?? bits;
  if (index && index.width !== size) expected(`an index of ${size} bits`, parts.index ?? "");
  if (!/^[1248]$/.test(parts.scale || "1")) expected("a scale of 1, 2, 4 or 8", parts.scale ?? "");
  const scale = constant(size, Number(parts.scale || 1));
  const displacement = immediate(parts.displacement || "0", size);
  const isThreadLocal = /^[fg]s$/i.test(parts.segment ?? "");
  const address: Source = (thread) => {
    let sum = displacement(thread);
    if (base) sum = add(base.get(thread), sum);
    if (index) sum = add(sum, mul(index.get(thread), scale));
    return isThreadLocal ? add(thread.get(threadPointer), zext(sum, bits)) : sum;
  };
  return {
    kind: "memory",
    width,
    address: size === bits ? address : mapped(address, (sum) => zext(sum, bits)),
    isThreadPointer: isThreadLocal && !base && !index && /^(?:0\+)?0(?:x0)?$/.test(parts.displacement),
  };
}

export function attOperand(text: string, processor: Processor, isVex: boolean): Operand {
  if (text[0] === "$") return immediateOperand(text.slice(1));
  if (/^%\w+$/.test(text)) return findRegister(text.slice(1), processor.bits, isVex) ?? expected("a register", text);
  const segment = /^%([c-gs]s)\s*:\s*/i.exec(text);
  // herd7 writes a location in square brackets too.
  const rest = text.slice(segment?.[0].length ?? 0).replace(/^\[(.*)\]$/, "($1)");
  const open = rest.lastIndexOf("(");
  const registers = /^\(\s*[%,].*\)$/.test(rest.slice(open)) ? rest.slice(open + 1, -1).split(",") : undefined;
  if (registers && registers.length > 3) expected("an address", text);
  const [base, index, scale] = (registers ?? []).map((part) => part.trim().replace("%", ""));
  return memory(
    { segment: segment?.[1], displacement: (registers ? rest.slice(0, open) : rest).trim(), base, index, scale },
    undefined,
    processor,
  );
}

const pointerWidths: Readonly<Record<string, number>> = {
  byte: 8,
  word: 16,
  dword: 32,
  qword: 64,
  tbyte: 80,
  xword: 80,
  xmmword: 128,
  oword: 128,
  ymmword: 256,
};
const sizeWord = /\b(byte|[dqxo]?word|tbyte|[xy]mmword)(?:\s+ptr\b|(?=\s*\[))/i;

export function intelOperand(written: string, processor: Processor, isVex: boolean): Operand {
  const text = written.replace(/%(?=[a-z])/gi, "");
  const register = findRegister(text, processor.bits, isVex);
  if (register) return register;
  const offset = /^(?:\$|offset\s+(?:flat:)?)/i.exec(text);
  if (offset) return immediateOperand(text.slice(offset[0].length));
  const size = sizeWord.exec(text);
  const segment = /\b([c-gs]s):/i.exec(text);
  if (!size && !segment && !text.includes("[") && parseExpression(text).kind === "number")
    return immediateOperand(text);

  const parts: AddressParts = { segment: segment?.[1], displacement: "" };
  const terms = text
    .replace(size?.[0] ?? "", "")
    .replace(segment?.[0] ?? "", "")
    .replace(/\[rel\s/i, "[")
    .replace(/[[\]]/g, "+")
    .replace(/\s/g, "")
    .split(/\+|(?=-)/);
  const isRegister = (name: string): boolean =>
    /^(?:rip|[re]iz)$/i.test(name) || findRegister(name, processor.bits) !== undefined;
  for (const term of terms) {
    const factors = term.split("*");
    const name = factors.length <= 2 ? factors.find(isRegister) : undefined;
    if (name === undefined) parts.displacement += term && parts.displacement ? `+${term}` : term;
    else if (factors.length === 1 && !parts.base) parts.base = name;
    else if (parts.index) expected("an address", written);
    else [parts.index, parts.scale] = [name, factors.find((factor) => factor !== name)];
  }
  return memory(parts, size ? pointerWidths[size[1].toLowerCase()] : undefined, processor);
}
