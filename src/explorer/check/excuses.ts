/** A problem of the target is excused only by the same problem of the source, in the same thread and the same place. */
import { partOf } from "../../semantics/program/fragments.js";
import { Plan } from "../../semantics/program/image.js";
import type { FoundProblem } from "../../semantics/search/findings.js";
import type { Observation, Problem, Witness } from "../../semantics/search/run.js";
import type { Instruction, Module } from "../../syntax/ir.js";
import { addressText } from "./addresses.js";
import type { Behaviour } from "./behaviour.js";

type Witnessed = Problem & { readonly witness: Witness };

const variantsOf = (problem: FoundProblem): Witnessed[] => [problem, ...(problem.others ?? [])];

/** What a call of `llvm.trap` may become. */
const deliberateTrap = / is reached$| traps$|^it reaches |^it calls abort$/;

const isSameKind = (own: Problem, theirs: Problem): boolean =>
  own.kind === theirs.kind &&
  (own.cause === theirs.cause || (own.cause === "it reaches llvm.trap" && deliberateTrap.test(theirs.cause)));

/** Whether the source has another call that would give the same message. */
function hasTwin({ functions, globals }: Module, call: Instruction | undefined): boolean {
  const messageOf = (instruction: Instruction | undefined): string | undefined => {
    if (instruction?.op !== "call" || instruction.callee.kind !== "global") return undefined;
    const [first] = instruction.arguments;
    const text = first?.kind === "global" && globals.find(({ name }) => name === first.name)?.initial;
    const bytes =
      text && text.kind === "aggregate" ? text.elements.map((byte) => byte.kind === "constant" && byte.bits) : [];
    return `${instruction.callee.name} ${instruction.callee.name.includes("assert") ? bytes : ""}`;
  };
  const message = messageOf(call);
  // Many functions panic, and all with one message.
  if (message === undefined || message.startsWith("_R") || message.startsWith("_ZN")) return true;
  const all = functions.flatMap(({ blocks }) => blocks.flatMap(({ instructions }) => instructions));
  return all.filter((instruction) => messageOf(instruction) === message).length > 1;
}

/** By the name of each byte of a global, the values read there in order. Addresses differ, so they are left out. */
function bytesRead({ reads }: Observation, side: Behaviour): Map<string, bigint[]> {
  const bytes = new Map<string, bigint[]>();
  for (const read of reads) {
    const mayBeAddress = BigInt.asUintN(32, read.bits) >= Plan.code && BigInt.asIntN(32, read.bits) > 0n;
    for (let address = read.address; address < read.address + read.size && address < Plan.threads; address++) {
      const name = addressText(address, side);
      const byte = partOf(read.bits, read, { address, size: 1 }, side.executable.image.bigEndian);
      if (name !== undefined) bytes.set(name, [...(bytes.get(name) ?? []), mayBeAddress ? -1n : byte]);
    }
  }
  return bytes;
}

/**
 * Assembly does not say which statement an instruction comes from. But two threads that have read the same are in the
 * same place. A compiler may drop loads and add them, so only the bytes that both have read are compared.
 */
function hasReadAlike(source: Behaviour, own: Problem, target: Behaviour, theirs: Problem): boolean {
  return (theirs.observations ?? []).every((observation) => {
    const lineage = target.exploration.lineages[observation.thread];
    const mine = own.observations?.find(({ thread }) => source.exploration.lineages[thread] === lineage);
    if (!mine) return false;
    const [expected, found] = [bytesRead(mine, source), bytesRead(observation, target)];
    const common = [...expected].filter(([name]) => found.has(name));
    const waitsElsewhere = own.kind === "hang" && common.length === 0 && expected.size > 0 && found.size > 0;
    return !waitsElsewhere && common.every(([name, values]) => found.get(name)?.includes(values[values.length - 1]));
  });
}

/** The problems of the target that the source does not have, and whether some could not be told from the source's. */
export function unexcused(source: Behaviour, target: Behaviour): { problems: Witnessed[]; isUnsure: boolean } {
  const problems: Witnessed[] = [];
  let isUnsure = false;
  for (const theirs of target.exploration.problems) {
    const alike = source.exploration.problems.filter(
      (own) =>
        isSameKind(own, theirs) &&
        (own.kind === "hang" || source.exploration.lineages[own.thread] === target.exploration.lineages[theirs.thread]),
    );
    if (alike.some((own) => own.kind !== "hang" && !hasTwin(source.program.module, own.instruction?.origin))) continue;
    const variants = alike.flatMap(variantsOf);
    const found = variantsOf(theirs).find(
      (variant) => !variants.some((own) => hasReadAlike(source, own, target, variant)),
    );
    if (found ? alike.some(({ others }) => !others) : !theirs.others) isUnsure = true;
    else if (found) problems.push(found);
  }
  return { problems, isUnsure };
}
