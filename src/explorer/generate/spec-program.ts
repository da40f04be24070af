/** Turns a spec into IR. Results are stored after a thread's last shared access, where they order nothing. */

import {
  type Block,
  type GlobalVariable,
  type Instruction,
  type IrFunction,
  intType,
  type Operand,
  type Type,
  voidType,
} from "../../syntax/ir.js";
import { floatBits, workgroupSpace } from "../../syntax/layout.js";
import type { LoweringRequest } from "../check/config.js";
import { dependencySource, forEachType, isFloat, reads, type SpecOperation, type TestSpec, widthOf } from "./spec.js";

const types = forEachType((name): Type => (isFloat(name) ? { kind: "float", format: name } : intType(widthOf(name))));

const [i1, i8, i32, i64] = [intType(1), intType(8), intType(32), intType(64)];
const pointers: readonly Type[] = [0, 1, 2, 3].map((space) => ({ kind: "pointer", space }));
const number = (type: Type, bits: bigint): Operand => ({ kind: "constant", type, bits });
const placeName = (place: number): string => "xyzwuvst"[place] ?? `x${place}`;
const bytesOf = (type: Type): number =>
  type.kind === "int" ? Math.ceil(type.bits / 8) : type.kind === "float" ? floatBits[type.format] / 8 : 8;

class ThreadBuilder {
  private readonly blocks: Block[] = [];
  private label = "entry";
  private instructions: Instruction[] = [];
  private readonly reports: Instruction[] = [];
  /** What each step read. */
  private readonly seen: Operand[] = [];
  private locals = 0;
  private results = 0;
  private inputs = 0;

  constructor(
    private readonly spec: TestSpec,
    private readonly thread: number,
    private readonly globals: GlobalVariable[],
    private readonly seconds: Set<Instruction>,
  ) {}

  build(): IrFunction {
    const steps = this.spec.threads[this.thread];
    for (const [index, step] of steps.entries()) {
      const source = step.dependency && this.seen[dependencySource(this.spec, steps, index)];
      if (source && step.dependency === "control") this.conditional(step, index, source);
      else this.reports.push(...this.perform(step, index, source));
    }
    this.instructions.push(...this.reports);
    this.endBlock({ op: "ret" }, "");
    return { name: `P${this.thread}`, returns: voidType, parameters: [], blocks: this.blocks };
  }

  private get space(): number {
    return this.spec.placement ? 1 : 0;
  }

  private endBlock(terminator: Instruction, next: string): void {
    this.instructions.push(terminator);
    this.blocks.push({ label: this.label, instructions: this.instructions });
    this.label = next;
    this.instructions = [];
  }

  private conditional(step: SpecOperation, index: number, source: Operand): void {
    const guard = number(source.type, BigInt.asUintN(8 * bytesOf(source.type), step.guard ?? 0n));
    const condition = this.value(i1, { op: "icmp", predicate: "eq", left: source, right: guard, result: this.fresh() });
    this.endBlock({ op: "br", condition, ifTrue: `then${index}`, ifFalse: `join${index}` }, `then${index}`);
    const reports = this.perform(step, index, undefined);
    this.instructions.push(...reports);
    this.endBlock({ op: "jump", target: `join${index}` }, `join${index}`);
  }

  private fresh(): string {
    return `t${this.locals++}`;
  }

  private value(type: Type, instruction: Instruction, into = this.instructions): Operand {
    into.push(instruction);
    return { kind: "local", name: instruction.result ?? "", type };
  }

  private global(name: string, type: Type, initial: Operand, align: number): Operand {
    this.globals.push({ name, type, initial, align, space: this.space || undefined });
    return { kind: "global", name, type: pointers[this.space] };
  }

  /** A value that the compiler cannot see. */
  private hidden(initial: Operand): Operand {
    const { type } = initial;
    const address = this.global(`P${this.thread}_in${this.inputs++}`, type, initial, bytesOf(type));
    return this.value(type, { op: "load", type, address, result: this.fresh() });
  }

  private address(step: SpecOperation, source: Operand | undefined): Operand {
    const { type, isPerWorkgroup } = this.spec.places[step.place];
    const pointer = pointers[isPerWorkgroup ? workgroupSpace : this.space];
    const start: Operand = { kind: "global", name: placeName(step.place), type: pointer };
    const plus = (base: Operand, bytes: number): Operand =>
      bytes === 0
        ? base
        : {
            kind: "expression",
            type: pointer,
            operation: { op: "getelementptr", element: i8, base, indices: [number(i32, BigInt(bytes >>> 0))] },
          };
    const moved = (base: Operand, by: Operand): Operand =>
      this.value(pointer, { op: "getelementptr", element: i8, base, indices: [by], result: this.fresh() });
    const within = (step.lane * widthOf(type)) / 8;
    const address = step.offset
      ? moved(this.hidden(plus(start, within - step.offset)), number(i32, BigInt(step.offset >>> 0)))
      : plus(start, within);
    if (!source || step.dependency !== "address") return address;
    return moved(
      address,
      this.resized(
        this.value(source.type, { op: "binary", operator: "xor", left: source, right: source, result: this.fresh() }),
        i32,
      ),
    );
  }

  private resized(value: Operand, to: Type): Operand {
    const change = bytesOf(to) - bytesOf(value.type);
    return change === 0
      ? value
      : this.value(to, { op: "cast", operator: change < 0 ? "trunc" : "zext", value, to, result: this.fresh() });
  }

  /** Adds the step, and gives the instructions that report its result. */
  private perform(step: SpecOperation, index: number, source: Operand | undefined): Instruction[] {
    const { kind, scope, order } = step;
    const strength = order ?? "monotonic";
    const add = (instruction: Instruction): Instruction[] => {
      this.instructions.push(instruction);
      if (step.isSecond) this.seconds.add(instruction);
      return reads(step) && step.result !== "unused" ? this.report(step, index, instruction.result ?? "") : [];
    };
    if (kind === "fence") return add({ op: "fence", order: strength, scope });
    const type = types[this.spec.places[step.place].type];
    const align = bytesOf(type);
    const address = this.address(step, source);
    if (kind === "load") return add({ op: "load", type, address, order, scope, align, result: this.fresh() });
    const operand = (bits = 0n): Operand => (step.opaque ? this.hidden(number(type, bits)) : number(type, bits));
    let value = operand(step.value);
    if (source && step.dependency === "data")
      value = this.value(type, {
        op: "binary",
        operator: "add",
        left: this.resized(source, type),
        right: value,
        result: this.fresh(),
      });
    if (kind === "store") return add({ op: "store", address, value, order, scope, align });
    if (kind === "atomicrmw")
      return add({
        op: "atomicrmw",
        operator: step.operator ?? "xchg",
        address,
        value,
        order: strength,
        scope,
        align,
        result: this.fresh(),
      });
    const { failureOrder = "monotonic", weak } = step;
    return add({
      op: "cmpxchg",
      address,
      expected: operand(step.expected),
      value,
      order: strength,
      failureOrder,
      weak,
      scope,
      align,
      result: this.fresh(),
    });
  }

  private report(step: SpecOperation, index: number, name: string): Instruction[] {
    const type = types[this.spec.places[step.place].type];
    const reports: Instruction[] = [];
    let value: Operand = { kind: "local", name, type };
    const aggregate: Operand = { kind: "local", name, type: { kind: "struct", fields: [type, i1], packed: false } };
    const isSource = this.spec.threads[this.thread].some(({ dependency }, later) => dependency && later > index);
    if (step.kind === "cmpxchg" && (step.result !== "flag" || isSource))
      value = this.value(type, { op: "extractvalue", aggregate, indices: [0], result: this.fresh() });
    this.seen[index] = value;
    const extended = (from: Operand, operator: "sext" | "zext", to: Type): Operand =>
      this.value(to, { op: "cast", operator, value: from, to, result: this.fresh() }, reports);
    if (step.result === "flag")
      value = extended(
        this.value(i1, { op: "extractvalue", aggregate, indices: [1], result: this.fresh() }),
        "zext",
        i32,
      );
    else if (step.result === "sext" || step.result === "zext") value = extended(value, step.result, i64);
    const align = bytesOf(value.type);
    reports.push({
      op: "store",
      address: this.global(`P${this.thread}_r${this.results++}`, value.type, number(value.type, 0n), align),
      value,
      align,
    });
    return reports;
  }
}

export function requestOf(spec: TestSpec): LoweringRequest {
  const { placement } = spec;
  const globals = spec.places.map(({ type: name, initial, isPerWorkgroup }, place): GlobalVariable => {
    const element = types[name];
    const type: Type = initial.length === 1 ? element : { kind: "array", count: initial.length, element };
    const elements = initial.map((bits) => number(element, bits));
    return {
      name: placeName(place),
      type,
      initial: isPerWorkgroup
        ? { kind: "undef", type }
        : initial.length === 1
          ? elements[0]
          : { kind: "aggregate", type, elements },
      align: Math.max(bytesOf(element), initial.length > 1 ? 4 : 1),
      space: isPerWorkgroup ? workgroupSpace : placement && 1,
      pinnedAt: isPerWorkgroup ? 64 * place : undefined,
    };
  });
  const seconds = new Set<Instruction>();
  const functions = spec.threads.map((_, thread) => new ThreadBuilder(spec, thread, globals, seconds).build());
  return {
    program: { module: { globals, functions }, threads: functions.map(({ name }) => name), language: "ir", placement },
    isSecond: (instruction) => seconds.has(instruction),
  };
}
