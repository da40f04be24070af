/** The IR's functions as instructions for the shared interpreter. */

import { notModelled } from "../../syntax/diagnostic.js";
import type { IrFunction, Instruction as IrInstruction, MemoryOperation, Module, Operand } from "../../syntax/ir.js";
import { alignOf, alignUp, bitsOf, type DataLayout, sizeOf, storeSizeOf } from "../../syntax/layout.js";
import { printInstruction } from "../../syntax/llvm/print.js";
import { successorsOf } from "../../syntax/typing.js";
import { heapSize, instructionAt, stackTop, threadBase, workgroupBase } from "../program/image.js";
import { isWithin } from "../program/objects.js";
import type { Runnable, Thread } from "../program/thread.js";
import { callbackFile } from "../runtime/callbacks.js";
import { copyMemory } from "../runtime/memory.js";
import { bitsOfScalar } from "../runtime/routine.js";
import { findRoutine } from "../runtime/routines.js";
import { eq, resize } from "../values/integer.js";
import { constant, undefinedValue, type Value } from "../values/value.js";
import { compute, type Environment, failedDivision, failsToDivide, isDivision, operandValue } from "./computations.js";
import { findInlineAssembly, findIntrinsic, type Intrinsic } from "./intrinsics.js";
import { perform } from "./memory-operations.js";
import { type Variable, Variables } from "./variables.js";

/** Register 0 is the stack pointer and 1 is `barrierCount`. Then each active call has a frame of registers. */
const stackPointer = 0;
const firstFrame = 2;
/** A frame starts with the index of the call, and the stack pointer to restore. */
const [callSlot, stackSlot, firstLocal] = [0, 1, 2];

/** The space between locals, which makes an overrun show. */
const gap = 32;

type Phi = IrInstruction & { op: "phi" };

interface Body {
  readonly function: IrFunction;
  readonly registers: ReadonlyMap<string, number>;
  readonly blocks: ReadonlyMap<string, { readonly start: number; readonly phis: readonly Phi[] }>;
  variables?: Variables;
}

interface Site {
  readonly body: Body;
  readonly block: string;
  readonly instruction: IrInstruction;
  /** For an access, once it has run: whether its address is a promoted local, or else the variable that it is in. */
  place?: Variable | boolean;
}

export type GlobalAddress = (name: string, thread: Thread) => number;

/** A byte may be copied whatever it holds. So may a bit-field's word or a struct that is passed, but those are not stored as they are. */
function isAssigned(block: readonly IrInstruction[], index: number): boolean {
  const load = block[index];
  if (load.op !== "load" || !["int", "pointer", "float"].includes(load.type.kind)) return false;
  if (load.type.kind === "int" && load.type.bits <= 8) return false;
  for (let i = index + 1; i < block.length; i++) {
    const next = block[i];
    if (next.op === "store") return next.value.kind === "local" && next.value.name === load.result;
  }
  return false;
}

export class IrCode implements Environment {
  readonly instructions: Runnable[] = [];
  readonly entries = new Map<string, number>();
  /** Functions that are only declared. Their addresses follow those of the instructions. */
  readonly declared: readonly string[];
  private readonly sites: Site[] = [];
  private frameSize = firstLocal;
  private thread!: Thread;
  private site!: Site;

  constructor(
    private readonly module: Module,
    readonly layout: DataLayout,
    private readonly addressOf: GlobalAddress,
  ) {
    for (const definition of module.functions) if (definition.blocks.length > 0) this.add(definition);
    this.declared = module.functions.filter(({ blocks }) => blocks.length === 0).map(({ name }) => name);
  }

  private add(definition: IrFunction): void {
    const registers = new Map<string, number>();
    const blocks = new Map<string, { start: number; phis: Phi[] }>();
    const body = { function: definition, registers, blocks };
    const firstOf = new Map<string, { loopHead: boolean }>();
    const run = (thread: Thread): void => this.run(thread);
    // Rust copies a value that may be uninitialised as it does any other.
    let isRust = false;
    let isLibrary = definition.span?.source.file === callbackFile;
    this.entries.set(definition.name, this.sites.length);
    for (const { name } of definition.parameters) registers.set(name, firstLocal + registers.size);
    for (const { label, instructions } of definition.blocks) {
      const phis: Phi[] = [];
      const start = this.sites.length;
      blocks.set(label, { start, phis });
      for (let i = 0; i < instructions.length; i++) {
        const instruction = instructions[i];
        if (instruction.result !== undefined) registers.set(instruction.result, firstLocal + registers.size);
        if (instruction.op === "phi") {
          phis.push(instruction);
          continue;
        }
        const { span, debug } = instruction;
        isLibrary = debug ? debug.isLibrary === true : isLibrary;
        isRust ||= debug?.file.endsWith(".rs") ?? false;
        const decoded = {
          run,
          text: () => printInstruction(instruction, this.layout),
          span,
          debug,
          isLibrary,
          isAssigned: !isRust && !isLibrary && isAssigned(instructions, i),
          loopHead: false,
          origin: instruction,
        };
        if (this.sites.length === start) firstOf.set(label, decoded);
        this.instructions.push(decoded);
        this.sites.push({ body, block: label, instruction });
      }
      for (const target of instructions.length > 0 ? successorsOf(instructions[instructions.length - 1]) : []) {
        const earlier = firstOf.get(target);
        if (earlier) earlier.loopHead = true;
      }
    }
    this.frameSize = Math.max(this.frameSize, firstLocal + registers.size);
  }

  /** Starts a thread in a function. A parameter with no value is `undef`. */
  enter(thread: Thread, entry: number, values: readonly Value[]): void {
    thread.set(stackPointer, constant(32, stackTop(thread.index)));
    this.bind(thread, entry, values);
    thread.jump(entry);
  }

  local(name: string): Value {
    return this.thread.get(this.registerOf(this.site.body, name));
  }

  global(name: string): number {
    return this.addressOf(name, this.thread);
  }

  workgroupBase(): number {
    return workgroupBase(this.thread.executable.placement?.[this.thread.index]?.workgroup ?? 0);
  }

  private slot(offset: number): number {
    return firstFrame + this.thread.depth * this.frameSize + offset;
  }

  private registerOf(body: Body, name: string): number {
    const register = body.registers.get(name);
    if (register === undefined) throw notModelled(`the use of %${name}, which nothing defines,`);
    return this.slot(register);
  }

  private bind(thread: Thread, entry: number, values: readonly Value[]): void {
    this.thread = thread;
    const { body } = this.sites[entry] ?? thread.trap("it calls something that is no function");
    for (const [i, { name, type, byval }] of body.function.parameters.entries()) {
      const width = bitsOf(type, this.layout);
      let value = values[i] ? resize(values[i], width) : undefinedValue(width);
      if (byval) {
        const size = sizeOf(byval, this.layout);
        value = copyMemory(thread, constant(width, this.push(size, 16)), value, constant(width, size));
      }
      thread.set(this.registerOf(body, name), value);
    }
  }

  private push(size: number, align: number): number {
    const { thread } = this;
    const address = -alignUp(size + gap - Number(thread.resolve(thread.get(stackPointer))), align);
    if (address < threadBase(thread.index) + 2 * heapSize) throw notModelled("a stack of more than 2 MiB");
    thread.set(stackPointer, constant(32, address));
    thread.declareLocal({ address, size });
    return address;
  }

  private get variables(): Variables {
    const { body } = this.site;
    body.variables ??= new Variables(body.function, this.module.globals, this.layout);
    return body.variables;
  }

  private access(operation: Exclude<MemoryOperation, { op: "fence" }>): Value | undefined {
    const { site, thread, layout } = this;
    const { address } = operation;
    site.place ??=
      address.kind !== "global" &&
      ((address.kind === "local" && this.variables.promoted.has(address.name)) ||
        (this.variables.holding(address) ?? false));
    if (site.place === true) {
      if (operation.op === "load") return operandValue(address, this);
      thread.set(
        this.registerOf(site.body, (address as Operand & { kind: "local" }).name),
        operandValue(operation.value, this),
      );
      return undefined;
    }
    if (site.place && thread.executable.image.options.open === undefined) {
      const [start, at] = [site.place.address, address].map((operand) =>
        Number(thread.resolve(operandValue(operand, this))),
      );
      const size = storeSizeOf(operation.op === "load" ? operation.type : operation.value.type, layout);
      if (!isWithin({ address: start, size: site.place.size }, { address: at, size }, thread.executable))
        thread.fault(`an access ${at < start ? "before the start" : "past the end"} of ${site.place.name}`);
    }
    return perform(thread, operation, this);
  }

  private run(thread: Thread): void {
    this.thread = thread;
    this.site = this.sites[thread.pc];
    const { instruction, body } = this.site;
    const value = this.execute(instruction);
    if (value && instruction.result !== undefined) thread.set(this.registerOf(body, instruction.result), value);
  }

  private execute(instruction: IrInstruction): Value | undefined {
    const { thread, layout } = this;
    switch (instruction.op) {
      case "load":
      case "store":
      case "atomicrmw":
      case "cmpxchg":
        return this.access(instruction);
      case "fence":
        return perform(thread, instruction, this);
      case "alloca": {
        const width = this.variables.promoted.get(instruction.result ?? "");
        if (width !== undefined) return undefinedValue(width);
        const count = instruction.count ? Number(thread.resolve(operandValue(instruction.count, this))) : 1;
        const address = this.push(
          count * sizeOf(instruction.type, layout),
          Math.max(instruction.align ?? 1, alignOf(instruction.type, layout)),
        );
        // A layout that gives address space 5 a pointer size of its own keeps the stack there.
        return constant(8 * (layout.spacePointerBytes?.[5] ?? layout.pointerBytes), address);
      }
      case "jump":
        return this.go(instruction.target);
      case "br":
        return this.go(
          thread.branch(operandValue(instruction.condition, this)) ? instruction.ifTrue : instruction.ifFalse,
        );
      case "switch": {
        const value = operandValue(instruction.value, this);
        thread.dependOn(value);
        const taken = instruction.cases.find(({ bits }) => thread.branch(eq(value, constant(value.width, bits))));
        return this.go(taken?.target ?? instruction.otherwise);
      }
      case "ret":
        return this.leave(instruction.value && operandValue(instruction.value, this));
      case "binary":
        if (isDivision(instruction.operator)) {
          const [a, b] = [operandValue(instruction.left, this), operandValue(instruction.right, this)];
          if (thread.decide(failsToDivide(instruction.operator, a, b))) thread.note(failedDivision);
        }
        return compute(instruction, this);
      case "freeze":
        return thread.freeze(operandValue(instruction.value, this));
      case "unreachable":
        // To get here is undefined, exactly as a branch on undef is.
        thread.branch(undefinedValue(1));
        return thread.exit();
      case "call":
        return this.call(instruction);
      case "asm":
        return this.callIntrinsic(
          instruction,
          findInlineAssembly(instruction.template),
          `the inline assembly "${instruction.template}"`,
        );
      case "unmodelled":
        throw notModelled(instruction.what);
      case "phi":
        throw new Error("a phi is part of the edge that leads to it");
      default:
        return compute(instruction, this);
    }
  }

  private go(target: string): undefined {
    const { body, block } = this.site;
    const { start, phis } = body.blocks.get(target) ?? this.thread.trap(`there is no block %${target}`);
    const values = phis.map(({ incoming, type }) => {
      const arm = incoming.find((candidate) => candidate.block === block);
      return arm ? operandValue(arm.value, this) : undefinedValue(bitsOf(type, this.layout));
    });
    for (const [i, { result }] of phis.entries())
      if (result !== undefined) this.thread.set(this.registerOf(body, result), values[i]);
    this.thread.jump(start);
    return undefined;
  }

  private call(instruction: IrInstruction & { op: "call" }): Value | undefined {
    const { thread } = this;
    const pointer = operandValue(instruction.callee, this);
    thread.dependOn(pointer);
    const entry = instructionAt(Number(thread.resolve(pointer)));
    const name: string | undefined = this.declared[entry - this.sites.length];
    if (name !== undefined)
      return this.callIntrinsic(instruction, findIntrinsic(name) ?? libraryCall(name), `a call of ${name}`);
    const values = instruction.arguments.map((argument) => operandValue(argument, this));
    thread.call(entry);
    thread.set(this.slot(callSlot), constant(32, thread.pc));
    thread.set(this.slot(stackSlot), thread.get(stackPointer));
    this.bind(thread, entry, values);
    return undefined;
  }

  private callIntrinsic(
    instruction: IrInstruction & { op: "call" | "asm" },
    intrinsic: Intrinsic | undefined,
    what: string,
  ): Value | undefined {
    if (!intrinsic) throw notModelled(what);
    const { thread, layout } = this;
    const { type } = instruction;
    const values = instruction.arguments.map((argument) => operandValue(argument, this));
    const result = intrinsic({ thread, values, type, layout });
    return type.kind === "void" ? undefined : resize(result ?? undefinedValue(1), bitsOf(type, layout));
  }

  private leave(value: Value | undefined): undefined {
    const { thread } = this;
    if (thread.depth === 0) {
      thread.finish(value);
      return undefined;
    }
    const call = Number(thread.resolve(thread.get(this.slot(callSlot))));
    thread.set(stackPointer, thread.get(this.slot(stackSlot)));
    thread.returnTo(call + 1);
    const { body, instruction } = this.sites[call];
    if (value && instruction.result !== undefined) thread.set(this.registerOf(body, instruction.result), value);
    return undefined;
  }
}

function libraryCall(name: string): Intrinsic | undefined {
  const routine = findRoutine(name);
  return (
    routine &&
    (({ thread, values, layout }) => {
      if (values.length < (routine.required ?? routine.parameters.length))
        throw notModelled(`a call of ${name} with ${values.length} arguments`);
      return routine.run(
        thread,
        routine.parameters.map((scalar, i) =>
          resize(values[i] ?? constant(1, 0), bitsOfScalar(scalar, 8 * layout.pointerBytes)),
        ),
      );
    })
  );
}
