/** Reads the prefixes and the suffix of an x86 instruction, and finds its family. */
import { quoted, splitMnemonic, splitOperands } from "../../syntax/assembly/statements.js";
import { InputError } from "../../syntax/diagnostic.js";
import { type Processor, type Run, unknownInstruction } from "../loader/decoder.js";
import { apx, keepingFlags } from "./apx.js";
import { arithmetic } from "./arithmetic.js";
import { atomics } from "./atomics.js";
import { avx512 } from "./avx512.js";
import { floatingPoint } from "./floating-point.js";
import { X86Line } from "./line.js";
import { moves, suffixWidths } from "./moves.js";
import { vectors } from "./vectors.js";
import { x87 } from "./x87.js";

const integers = [...moves, ...atomics, ...arithmetic];
const families = [...apx(integers), ...integers, ...avx512, ...vectors, ...floatingPoint, ...x87];

const prefixes =
  /^(?:(lock|rep[ez]?)|notrack|bnd|data16|rex64|cs|ds|xacquire|xrelease|\{(?:nf|e?vex[23]?|rex2?)\})[\s;]+/i;
const lockable = /^(?:ad[dc]|s[ub]b|and|x?or|inc|dec|neg|not|bt[src]|xchg|xadd|cmpxchg(?:8b|16b)?)$/;

export function decode(text: string, processor: Processor): Run {
  let rest = text;
  let prefix: string | undefined;
  for (let match = prefixes.exec(rest); match; match = prefixes.exec(rest)) {
    prefix = match[1]?.toLowerCase().replace(/^rep./, "rep") ?? prefix;
    rest = rest.slice(match[0].length);
  }
  const [mnemonic, operandText] = splitMnemonic(rest);
  const defaults = /^\{dfv=([^}]*)\}/i.exec(operandText);
  const operands = splitOperands(operandText.slice(defaults?.[0].length));
  const isIntel = processor.mode === "intel";
  if (!isIntel) operands.reverse();

  const lineOf = (name: string, width?: number): X86Line =>
    new X86Line(name, operands, processor, prefix, width, defaults?.[1].toLowerCase());
  let line = lineOf(mnemonic);
  let run = line.decode(families);
  if (!run && (!isIntel || processor.litmus) && /.[bwlq]$/.test(mnemonic)) {
    line = lineOf(mnemonic.slice(0, -1), suffixWidths[mnemonic.slice(-1)]);
    run = line.decode(families);
  }
  if (!run) return unknownInstruction(mnemonic);
  if (prefix && (!line.usedPrefix || (prefix === "lock" && !lockable.test(line.mnemonic)))) {
    throw new InputError(undefined, `${quoted(rest)} cannot have the prefix ${prefix}`);
  }
  return /\{nf\}/i.test(text) ? keepingFlags(run) : run;
}
