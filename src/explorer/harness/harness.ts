/** Makes a shape into a program, and into the functions that are linked with the compiler's assembly. */

import { scopeNamed } from "../../semantics/ir/scopes.js";
import {
  type GlobalVariable,
  type Instruction,
  type IrFunction,
  intType,
  type Module,
  type Operand,
  voidType,
} from "../../syntax/ir.js";
import { workgroupSpace } from "../../syntax/layout.js";
import type { Placement, Program } from "../../syntax/program.js";
import type { Hardware } from "../../targets/contract/target.js";
import { type Emit, emitCall } from "./abi.js";
import type { Action, CallAction, Shape } from "./actions.js";
import { addressOf, type Setting, zeroed } from "./fixture.js";
import type { Probe } from "./probe.js";
import { namesUsedIn } from "./uses.js";

export interface Harness {
  readonly shape: Shape;
  /** The threads `P0`, `P1` and so on, with the function's own IR. */
  readonly program: Program;
  /** The same threads as the target runs them: they rely on the function to extend its result. */
  readonly callers: readonly IrFunction[];
  /** The globals that the harness adds to the module. */
  readonly globals: readonly GlobalVariable[];
  /** Those of them in which the threads leave what they saw. */
  readonly results: readonly GlobalVariable[];
}

export const isCall = (action: Action): action is CallAction => action.op === "call";

/**
 * Threads lie as far apart as their scope allows, and share a workgroup if they share workgroup memory. They are on
 * different agents only if every atomic of the function has the system's scope.
 */
function placementOf({ threads, scope = "" }: Shape, { accesses, fences }: Probe): Placement[] {
  const unitOf = (name = ""): string | undefined => scopeNamed(name)?.unit;
  const unit = unitOf(scope);
  const sharesWorkgroup =
    unit === "wavefront" || unit === "workgroup" || accesses.some(({ space }) => space === workgroupSpace);
  const operations = [...accesses.map(({ operation }) => operation), ...fences];
  const sharesAgent = sharesWorkgroup || operations.some((operation) => unitOf(operation.scope) !== "system");
  return threads.map((_, thread) => ({
    wavefront: unit === "wavefront" ? 0 : thread,
    workgroup: sharesWorkgroup ? 0 : thread,
    ...(unit === "cluster" && { cluster: 0 }),
    agent: sharesAgent ? 0 : thread,
  }));
}

export function harnessOf(shape: Shape, setting: Setting, module: Module, hardware: Hardware): Harness {
  const { subject, gpu, nameFor } = setting;
  const definition = module.functions.find(({ name }) => name === subject.name) ?? subject;
  const results = new Map<string, GlobalVariable>();

  const threadOf = (actions: readonly Action[], thread: number, isLowered = false): IrFunction => {
    const body: Instruction[] = [];
    const seen: Operand[] = [];
    const emit: Emit = (instruction, type) => {
      const name = `r${body.length}`;
      body.push(type.kind === "void" ? instruction : { ...instruction, result: name });
      return { kind: "local", name, type };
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
    for (const action of actions) {
      if (action.op === "call") observe(emitCall(emit, subject, definition, action, hardware, isLowered));
      else
        observe(
          emit(action, action.op === "load" ? action.type : action.op === "atomicrmw" ? action.value.type : voidType),
        );
    }
    for (const [i, value] of seen.entries()) {
      const global = zeroed(nameFor(`P${thread}_r${i}`), value.type, gpu?.globalSpace ?? 0);
      results.set(global.name, global);
      body.push({ op: "store", address: addressOf(global), value });
    }
    const blocks = [{ label: "entry", instructions: [...body, { op: "ret" } as const] }];
    return { name: nameFor(`P${thread}`), returns: voidType, parameters: [], blocks };
  };

  const threads = shape.threads.map((actions, thread) => threadOf(actions, thread));
  const isOpen = shape.threads[0].some((action) => isCall(action) && action.isIndirect);
  const used = namesUsedIn(shape.threads, "global");
  const globals = [
    ...shape.globals.filter(({ name, pinnedAt }) => used.has(name) || pinnedAt !== undefined || isOpen),
    ...results.values(),
  ];
  return {
    shape,
    program: {
      module: { ...module, globals: [...module.globals, ...globals], functions: [...module.functions, ...threads] },
      threads: threads.map(({ name }) => name),
      language: "ir",
      placement: gpu && placementOf(shape, setting.probe),
    },
    callers: shape.threads.map((actions, thread) =>
      actions.some(isCall) ? threadOf(actions, thread, true) : threads[thread],
    ),
    results: [...results.values()],
    globals,
  };
}
