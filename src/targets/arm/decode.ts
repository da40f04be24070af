/** Finds the family of an ARM or Thumb-2 instruction, and makes it conditional where its mnemonic says so. */
import { dependingOn } from "../../semantics/values/value.js";
import { splitMnemonic, splitOperands } from "../../syntax/assembly/statements.js";
import { barriers } from "../loader/arm-barriers.js";
import { conditionNamed, flagRegisters } from "../loader/condition-flags.js";
import { branch, label } from "../loader/control.js";
import { family, Line, type Processor, type Run, type Source, unknownInstruction } from "../loader/decoder.js";
import { branches } from "./branches.js";
import { dataProcessing } from "./data-processing.js";
import { floatingPoint } from "./floating-point.js";
import { loadsAndStores } from "./loads-stores.js";
import { findCore, pc } from "./operands.js";

const families = [...branches, ...loadsAndStores, ...dataProcessing, ...barriers, ...floatingPoint];

/**
 * A computation passes the condition's dependencies on to what it would write, as data. Anything else, such as an
 * access or a return, is like a branch round it.
 */
function conditional(line: Line, condition: Source): Run | undefined {
  if (line.mnemonic === "b") return line.decode([family(/^b$/, () => branch(condition, label(line.operand(0))))]);
  const computation = findCore(line.peek(0)) === pc ? undefined : line.decode(dataProcessing);
  if (!computation) {
    const run = line.decode(families);
    return run && ((thread) => thread.branch(condition(thread)) && run(thread));
  }
  const isComparison = /^(?:cm[pn]|tst|teq)$/.test(line.mnemonic);
  const results = isComparison ? [] : line.from(0).slice(0, /^[su]m(?:ull|[la]al)/.test(line.mnemonic) ? 2 : 1);
  const written = [
    ...results.flatMap((name) => findCore(name) ?? []),
    ...(isComparison || /(?<!ml)s$/.test(line.mnemonic) ? flagRegisters : []),
  ];
  return (thread) => {
    const passes = condition(thread);
    if (thread.decide(passes)) computation(thread);
    for (const register of written) thread.set(register, dependingOn(thread.get(register), passes));
  };
}

export function decode(text: string, processor: Processor): Run {
  const [written, rest] = splitMnemonic(text);
  const mnemonic = written.replace(/\.[wn]$/, "");
  const operands = splitOperands(rest);
  const run = new Line(mnemonic, operands, processor).decode(families);
  if (run) return run;
  const [, stem, name = "", types] = /^([a-z\d]+)([a-z]{2})(\..*|)$/.exec(mnemonic) ?? [];
  const condition = conditionNamed(name);
  return (
    (condition && conditional(new Line(stem + types, operands, processor), condition)) ?? unknownInstruction(written)
  );
}
