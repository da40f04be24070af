/** Instruction selection for one function: its blocks, branches, phis and calls. */
import { InputError, notModelled } from "../../syntax/diagnostic.js";
import type { Block, GlobalVariable, Instruction, IrFunction, Operand, Parameter, Type } from "../../syntax/ir.js";
import { alignOf, type DataLayout, sizeOf } from "../../syntax/layout.js";
import { branch, type Comparison, negated, pointerBits, widthOf } from "./arithmetic.js";
import { lowerAtomic } from "./atomics.js";
import { orderBlocks } from "./block-order.js";
import type { SelectedFunction } from "./builder.js";
import { Builder, type Context } from "./builder.js";
import { foldLoad, isFused } from "./fusion.js";
import { lowerIntrinsic } from "./intrinsics.js";
import { type Place, placeAt, plainLoad, plainStore } from "./plain-access.js";
import type { Passed, Scalar, Signature } from "./steps.js";
import type { Templates } from "./template.js";
import { countUses } from "./uses.js";
import { type Datum, leavesOf, spaceOf, Values } from "./values.js";

export interface ModuleContext extends Context {
  readonly globals: ReadonlyMap<string, GlobalVariable>;
  readonly functions: ReadonlyMap<string, IrFunction>;
  readonly templatesFor: (instruction: Instruction) => Templates;
  /** Whether a table's `fused` and `folded` rows apply. */
  readonly optimise: boolean;
}

const extensions = { signext: "sext", zeroext: "zext" } as const;

function passedAs(type: Type, extension: Parameter["extension"], layout: DataLayout): Passed[] {
  return leavesOf(type, layout).map((leaf) => ({ type: leaf.type, extension: extension && extensions[extension] }));
}

/** Inline assembly that only spins or holds the compiler back. */
const idleAssembly = /^\s*(pause|yield|nop|rep;?\s*nop|or (1,1,1|27,27,27))?[\s;]*$/;

const isOnlyCopied = ({ kind, type }: Operand): boolean =>
  kind === "constant" || (kind === "local" && type.kind !== "struct" && !(type.kind === "int" && type.bits === 1));

export function selectFunction(source: IrFunction, context: ModuleContext): SelectedFunction {
  return new Selection(source, context).run();
}

class Selection {
  private readonly b: Builder;
  private readonly values: Values;
  private readonly signature: Signature;
  private readonly blocks: readonly Block[];
  private readonly uses: ReadonlyMap<string, number>;
  private readonly positions = new Map<string, number>();
  private readonly labels = new Map<string, string>();
  private position = 0;

  constructor(
    private readonly source: IrFunction,
    private readonly context: ModuleContext,
  ) {
    const { layout } = context.hardware;
    this.b = new Builder(context);
    this.values = new Values(this.b, context.globals);
    this.signature = {
      parameters: source.parameters.flatMap(({ type, extension }) => passedAs(type, extension, layout)),
      results: passedAs(source.returns, source.returnExtension, layout),
    };
    this.blocks = orderBlocks(source.blocks);
    this.uses = countUses(this.blocks);
  }

  run(): SelectedFunction {
    const { b, source, signature, values } = this;
    const incoming = b.generator.enter(b, signature);
    for (const { name, type, byval } of source.parameters) {
      const scalars = incoming.splice(0, leavesOf(type, values.layout).length);
      values.define(name, byval ? [this.copyOf(scalars[0], byval)] : scalars);
    }
    for (const [position, block] of this.blocks.entries()) {
      this.positions.set(block.label, position);
      for (const phi of block.instructions) {
        if (phi.op !== "phi") break;
        const variables = leavesOf(phi.type, values.layout).map(({ type }) => b.fresh(widthOf(b, type)));
        if (phi.result !== undefined) values.define(phi.result, variables);
      }
    }
    for (const block of this.blocks) {
      b.origin = undefined;
      if (this.position > 0) b.push("label", { label: this.labelOf(block.label) });
      this.lowerBlock(block);
      this.position++;
    }
    return { source, signature, builder: b };
  }

  private lowerBlock({ instructions }: Block): void {
    for (let index = 0; index < instructions.length; index++) {
      let instruction = instructions[index];
      if (instruction.op === "phi") continue;
      this.b.origin = instruction;
      try {
        const uses = instruction.result === undefined ? 0 : (this.uses.get(instruction.result) ?? 0);
        const mayFold = uses === 1 && this.context.optimise && instruction.op === "load" && instruction.order;
        const next = instructions[index + 1];
        const folded = mayFold && foldLoad(this.values, this.context.templatesFor(instruction), instruction, next);
        if (folded) instruction = instructions[++index];
        const datum = folded || this.lower(instruction, uses > 0);
        if (instruction.result !== undefined) this.values.define(instruction.result, datum);
      } catch (error) {
        throw error instanceof InputError ? error.at(instruction.span) : error;
      }
    }
  }

  private lower(instruction: Instruction, isUsed: boolean): Datum {
    const { b, values } = this;
    switch (instruction.op) {
      case "load":
      case "store":
      case "atomicrmw":
      case "cmpxchg":
      case "fence":
        if (instruction.order) return lowerAtomic(values, this.context.templatesFor(instruction), instruction, isUsed);
        if (instruction.op === "load") return this.load(this.placeOf(instruction.address), instruction.type);
        if (instruction.op === "store") {
          this.store(this.placeOf(instruction.address), instruction.value.type, values.scalars(instruction.value));
        }
        return [];
      case "alloca": {
        const count = instruction.count ? b.numberIn(values.scalar(instruction.count)) : 1n;
        if (count === undefined) throw notModelled("an alloca of variable size in a built-in lowering");
        const value = this.allocate(instruction.type, Number(count), instruction.align);
        const bits = widthOf(b, { kind: "pointer", space: instruction.space ?? 0 });
        return [bits > value.bits ? b.compute("flatAddress", bits, { value }, bits, " private") : value];
      }
      case "call":
        return this.call(instruction);
      case "asm":
        if (instruction.type.kind === "void" && idleAssembly.test(instruction.template)) return [];
        throw notModelled(`the inline assembly "${instruction.template}" in a built-in lowering`);
      case "jump":
        this.goTo(instruction.target);
        return [];
      case "br":
        this.lowerBranch(instruction);
        return [];
      case "switch": {
        const left = values.scalar(instruction.value);
        for (const { bits, target } of instruction.cases) {
          this.branchTo({ predicate: "eq", left, right: b.constant(left.bits, bits) }, target, false);
        }
        this.goTo(instruction.otherwise);
        return [];
      }
      case "ret":
        b.generator.leave(b, this.signature, instruction.value ? values.scalars(instruction.value) : []);
        return [];
      case "unreachable":
        b.perform("trap", 32, {});
        return [];
      case "unmodelled":
        throw notModelled(instruction.what);
      case "phi":
        return [];
      default:
        return values.compute(instruction);
    }
  }

  private placeOf(address: Operand): Place {
    return { address: this.values.scalar(address), space: spaceOf(address.type) };
  }

  private load(place: Place, type: Type): Scalar[] {
    const { b, values } = this;
    return leavesOf(type, values.layout).map((leaf) =>
      plainLoad(b, placeAt(b, place, leaf.offset), widthOf(b, leaf.type)),
    );
  }

  private store(place: Place, type: Type, scalars: readonly Scalar[]): void {
    for (const [index, { offset }] of leavesOf(type, this.values.layout).entries()) {
      plainStore(this.b, placeAt(this.b, place, offset), scalars[index]);
    }
  }

  private allocate(type: Type, count: number, align = 1): Scalar {
    const { layout } = this.values;
    const place = this.b.allocate(count * sizeOf(type, layout), Math.max(align, alignOf(type, layout)));
    // Where private memory has pointers of its own, they are what an alloca gives.
    return { bits: 8 * (layout.spacePointerBytes?.[5] ?? 0) || pointerBits(this.b), words: [place] };
  }

  private copyOf(address: Scalar, type: Type): Scalar {
    const copy = this.allocate(type, 1);
    this.store({ address: copy, space: "private" }, type, this.load({ address, space: "private" }, type));
    return copy;
  }

  private call({ callee, arguments: operands, type }: Instruction & { op: "call" }): Datum {
    const { b, values } = this;
    const scalars = (): Scalar[] => operands.flatMap((operand) => values.scalars(operand));
    const name = callee.kind === "global" ? callee.name : "";
    if (name.startsWith("llvm.")) return lowerIntrinsic(b, name, scalars, type);
    const { parameters: declared, variadic } = this.context.functions.get(name) ?? {};
    const signature = {
      parameters: operands.flatMap((operand, i) => passedAs(operand.type, declared?.[i]?.extension, values.layout)),
      results: passedAs(type, undefined, values.layout),
      declared: variadic ? declared?.length : undefined,
    };
    return b.generator.call(b, values.scalar(callee), signature, scalars());
  }

  private labelOf(block: string): string {
    const label = this.labels.get(block) ?? this.b.newLabel(block.replace(/\W/g, "_"));
    this.labels.set(block, label);
    return label;
  }

  private phisOf(target: string): (Instruction & { op: "phi" })[] {
    const block = this.blocks[this.positions.get(target) ?? -1];
    if (!block) throw new InputError(undefined, `there is no block %${target}`);
    return block.instructions.filter((instruction) => instruction.op === "phi");
  }

  private isBackward(target: string): boolean {
    return (this.positions.get(target) ?? 0) <= this.position;
  }

  private assignPhis(target: string): void {
    const { b, values } = this;
    const from = this.blocks[this.position].label;
    const copies = this.phisOf(target).flatMap(({ result: name, type, incoming }) => {
      const operand = incoming.find(({ block }) => block === from)?.value;
      if (name === undefined || !operand) return [];
      const variables = values.scalars({ kind: "local", name, type });
      return values.scalars(operand).map((value, index) => ({ variable: variables[index], value }));
    });
    // Round a loop, one phi's old value may be another's new one.
    for (const copy of this.isBackward(target) && copies.length > 1 ? copies : []) {
      const held = b.fresh(copy.value.bits);
      b.assign(held, copy.value);
      copy.value = held;
    }
    for (const { variable, value } of copies) b.assign(variable, value);
  }

  private isNext(target: string): boolean {
    return this.positions.get(target) === this.position + 1;
  }

  private goTo(target: string, isAssigned = false): void {
    if (!isAssigned) this.assignPhis(target);
    if (!this.isNext(target)) this.b.jump(this.labelOf(target));
  }

  private lowerBranch({ condition, ifTrue, ifFalse }: Instruction & { op: "br" }): void {
    const test = this.values.condition(condition);
    const isOnlyUse = condition.kind === "local" && this.uses.get(condition.name) === 1;
    // A phi whose value is a comparison would have to make it between the `cmpxchg` and the branch.
    const keepsFlags = (target: string): boolean =>
      this.phisOf(target).every(({ incoming }) => incoming.every(({ value }) => isOnlyCopied(value)));
    const fused = this.context.optimise && isOnlyUse && isFused(this.b, test) && [ifTrue, ifFalse].every(keepsFlags);
    const [taken, other] = this.isNext(ifTrue) ? [ifFalse, ifTrue] : [ifTrue, ifFalse];
    const isAssigned = !this.isBackward(other);
    if (isAssigned) this.assignPhis(other);
    this.branchTo(taken === ifTrue ? test : negated(test), taken, fused);
    this.goTo(other, isAssigned);
  }

  /** The phis of a later block are not yet in use, so they can be assigned whether or not the branch is taken. */
  private branchTo(test: Comparison, target: string, fused: boolean): void {
    const { b } = this;
    const branchIf = (condition: Comparison, label: string): void =>
      fused
        ? b.perform("fused", 32, { target: label }, ` ${condition.predicate}`, { label })
        : branch(b, condition, label);
    if (this.isBackward(target) && this.phisOf(target).length > 0) {
      const label = b.newLabel("else");
      branchIf(negated(test), label);
      this.goTo(target);
      b.push("label", { label });
    } else {
      this.assignPhis(target);
      branchIf(test, this.labelOf(target));
    }
  }
}
