/** What is wrong with an operation's sequence, in terms that do not depend on its order, its partner or its configuration. */
import { Annotation, type Event, isAccess, isWrite } from "../../semantics/program/event.js";
import { Plan } from "../../semantics/program/image.js";
import type { UpdateOperator } from "../../syntax/ir.js";
import { harnessFile } from "../check/lowered.js";
import type { Fault } from "../harness/examination.js";
import { isCall } from "../harness/harness.js";
import { whenItFails } from "../harness/shapes.js";
import { bitsOfCell, type Cell } from "./cell.js";

export const findingKinds = ["order", "value", "abi", "progress", "crash"] as const;
export type FindingKind = (typeof findingKinds)[number];

export interface RootCause {
  readonly kind: FindingKind;
  /** What the operation does wrong, such as `does not release, in an exclusive loop`. */
  readonly what: string;
  /** The operations that can share one such fault. */
  readonly family: string;
}

export const keyOfCause = ({ what, family }: RootCause): string => (family ? `${family}: ${what}` : what);

/** What a cell with two exchanges shows, unless one alone is wrong. */
export const losesFlag = "loses its success flag to a later one";

/** Operators that a compiler expands by one piece of code. */
const kin: readonly (readonly UpdateOperator[])[] = [
  ["add", "sub"],
  ["max", "min"],
  ["umax", "umin"],
  ["fmax", "fmin"],
  ["fmaximum", "fminimum"],
  ["fadd", "fsub"],
];

/** The function's own accesses to shared memory in the run that shows the fault. */
function accessesIn({ harness, comparison }: Fault): Event[] {
  const thread = harness.shape.threads.findIndex((actions) => actions.some(isCall));
  const { paths, executable } = comparison.violations[0].witness;
  const variables = harness.program.module.globals.flatMap(({ name }) => executable.image.symbols.get(name) ?? []);
  const isShared = ({ address, size }: Event): boolean =>
    address < Plan.threads &&
    variables.some((variable) => address < variable.address + variable.size && variable.address < address + size);
  return (paths[thread]?.events ?? []).filter(
    (event) => isAccess(event) && event.instruction.span?.source.file !== harnessFile && isShared(event),
  );
}

function mechanismOf(accesses: readonly Event[]): string {
  const has = (annotation: number): boolean => accesses.some(({ annotations }) => annotations & annotation);
  return has(Annotation.exclusive)
    ? "by exclusives"
    : has(Annotation.update)
      ? "by an atomic instruction"
      : "by plain accesses";
}

export function rootCauseOf(cell: Cell, fault: Fault): RootCause {
  const { kind, symptom, lowered, comparison } = fault;
  if (kind === "abi" || (kind === "progress" && symptom !== "never ends")) return { kind, what: symptom, family: "" };
  const { problem } = comparison.violations[0];
  if (problem?.kind === "trap" && !symptom.includes("wrap")) {
    const what = problem.cause.includes("not memory")
      ? "accesses a wild address"
      : `traps: ${problem.cause.replace(/\b[a-z]+\d+\b/g, "a register")}`;
    return { kind: "value", what, family: "" };
  }
  if (cell.kind === "fence") return { kind, what: symptom, family: "fence" };
  const accesses = accessesIn(fault);
  const family = cell.kind === "load" || cell.kind === "store" ? cell.kind : "update";
  if (kind === "order") {
    if (accesses.length === 0) return { kind, what: "makes no access, and so orders too little", family };
    if (cell.kind === "atomicrmw" && !accesses.some(isWrite))
      return { kind, what: "can end without its write, and so does not release", family };
    // A weak one can fail in a harness that is made for it to succeed.
    const fails = cell.kind === "cmpxchg" && !accesses.some(isWrite) && !symptom.endsWith(whenItFails);
    return { kind, what: `${symptom}${fails ? whenItFails : ""}, ${mechanismOf(accesses)}`, family };
  }
  const bits = bitsOfCell({ type: cell.type }, lowered.hardware);
  const isWidened = accesses.some(({ size }) => 8 * size > bits);
  const width = bits < 32 ? "8 or 16" : bits > 8 * lowered.hardware.layout.pointerBytes ? String(bits) : "32 or 64";
  if (cell.use === "kept flag") return { kind, what: `${losesFlag} at ${width} bits`, family: cell.kind };
  const what = `${symptom} at ${width} bits, ${mechanismOf(accesses)}${isWidened ? " on the whole word" : ""}`;
  if (symptom !== "computes a wrong value" || !cell.operator) return { kind, what, family: cell.kind };
  const { operator } = cell;
  return { kind, what, family: kin.find((group) => group.includes(operator))?.join(" and ") ?? operator };
}

/** The message without the compiler's name, and without the types that differ between the operations of one crash. */
export const causeOfCrash = (message: string): RootCause => ({
  kind: "crash",
  what: message.replace(/^.*? (crashes|fails|hangs)(?: \(\w+\))?/, "the compiler $1").replace(/_: \S+ = /, ""),
  family: "",
});
