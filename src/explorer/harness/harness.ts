/** Makes a shape into a program, and into the functions that are linked with the compiler's assembly. */

import {
  type GlobalVariable,
  type Instruction,
  type IrFunction,
  intType,
  type Module,
  type Operand,
  pointerType,
  type Type,
  voidType,
} from "../../syntax/ir.js";
import { workgroupSpace } from "../../syntax/layout.js";
import type { Placement, Program } from "../../syntax/program.js";
import type { Shape, Step } from "./shapes.js";
import { addressOf, type Setting, zeroed } from "./stage.js";
import { namesUsedIn } from "./uses.js";

export interface Harness {
  readonly shape: Shape;
  /** The threads `P0`, `P1` and so on, with the function's own IR. */
  readonly program: Program;
  /** The same threads as the target runs them: they rely on the function to extend its result. */
  readonly callers: readonly IrFunction[];
  /** The globals that the harness adds to the module. */
  readonly globals: readonly GlobalVariable[];
}

const local = (name: string, type: Type): Operand => ({ kind: "local", name, type });

/** Threads lie as far apart as their scope allows, and share a workgroup if they share workgroup memory. */
function placementOf({ threads, scope = "" }: Shape, usesWorkgroupMemory: boolean): Placement[] {
  const sharesWavefront = scope.startsWith("wavefront");
  const sharesWorkgroup = usesWorkgroupMemory || sharesWavefront || scope.startsWith("workgroup");
  return threads.map((_, thread) => ({
    wavefront: sharesWavefront ? 0 : thread,
    workgroup: sharesWorkgroup ? 0 : thread,
    agent: 0,
  }));
}

/** `resultBits` is the width to which the ABI has a function extend a `signext` or `zeroext` result. */
export function harnessOf(shape: Shape, setting: Setting, module: Module, resultBits: number): Harness {
  const { subject, gpu, nameFor } = setting;
  const { returns, returnExtension } = subject;
  const extended = returnExtension && returns.kind === "int" && returns.bits < resultBits && intType(resultBits);
  const results = new Map<string, GlobalVariable>();

  const threadOf = (steps: readonly Step[], thread: number, isSource: boolean): IrFunction => {
    const body: Instruction[] = [];
    const seen: Operand[] = [];
    const emit = (instruction: Instruction, type: Type): Operand => {
      const result = `r${body.length}`;
      body.push(type.kind === "void" ? instruction : { ...instruction, result });
      return local(result, type);
    };
    const observe = (value: Operand): void => {
      const { type } = value;
      if (type.kind === "struct") {
        for (const [i, field] of type.fields.entries())
          observe(emit({ op: "extractvalue", aggregate: value, indices: [i] }, field));
      } else if (type.kind === "int" && type.bits < 8)
        seen.push(emit({ op: "cast", operator: "zext", value, to: intType(8) }, intType(8)));
      else if (type.kind !== "void") seen.push(value);
    };
    for (const step of steps) {
      if (step.op !== "call") {
        observe(emit(step, step.op === "load" ? step.type : step.op === "atomicrmw" ? step.value.type : voidType));
        continue;
      }
      const type = extended && !isSource ? extended : returns;
      const value = emit({ ...step, type, callee: { kind: "global", name: subject.name, type: pointerType } }, type);
      const operator = returnExtension === "signext" ? "sext" : "zext";
      observe(extended && isSource ? emit({ op: "cast", operator, value, to: extended }, extended) : value);
    }
    for (const [i, value] of seen.entries()) {
      const global = zeroed(nameFor(`P${thread}_r${i}`), value.type, gpu?.globalSpace ?? 0);
      results.set(global.name, global);
      body.push({ op: "store", address: addressOf(global), value });
    }
    const blocks = [{ label: "entry", instructions: [...body, { op: "ret" } as const] }];
    return { name: nameFor(`P${thread}`), returns: voidType, parameters: [], blocks };
  };

  const threads = shape.threads.map((steps, thread) => threadOf(steps, thread, true));
  const used = namesUsedIn(shape.threads, "global");
  const globals = [...shape.globals.filter(({ name }) => used.has(name)), ...results.values()];
  const usesWorkgroupMemory = setting.probe.accesses.some(({ space }) => space === workgroupSpace);
  return {
    shape,
    program: {
      module: { ...module, globals: [...module.globals, ...globals], functions: [...module.functions, ...threads] },
      threads: threads.map(({ name }) => name),
      language: "ir",
      placement: gpu && placementOf(shape, usesWorkgroupMemory),
    },
    callers: extended ? shape.threads.map((steps, thread) => threadOf(steps, thread, false)) : threads,
    globals,
  };
}
