/** Collects the steps of one function. */
import { InputError } from "../../syntax/diagnostic.js";
import type { GlobalVariable, Instruction, IrFunction } from "../../syntax/ir.js";
import { alignUp } from "../../syntax/layout.js";
import type { Hardware } from "../contract/target.js";
import type { Hole, Template } from "./steps.js";
import {
  addressText,
  type Extension,
  type Filling,
  type FramePlace,
  type InstructionSet,
  type Listing,
  type Scalar,
  type Signature,
  type Step,
  symbolText,
  Virtual,
  type Word,
} from "./steps.js";
import type { Templates } from "./template.js";

export type Operands = Readonly<Record<string, Scalar | FramePlace | string | undefined>>;

export interface Generator extends InstructionSet {
  readonly enter: (builder: Builder, signature: Signature) => Scalar[];
  readonly call: (builder: Builder, callee: Scalar, signature: Signature, values: readonly Scalar[]) => Scalar[];
  readonly leave: (builder: Builder, signature: Signature, values: readonly Scalar[]) => void;
  /** Prints a module's functions, and its variables too if it has no `data`. */
  readonly print: (functions: readonly SelectedFunction[], listing: Listing, module: PrintedModule) => void;
}

export interface PrintedModule {
  readonly globals: readonly GlobalVariable[];
  readonly hardware: Hardware;
}

export interface SelectedFunction {
  readonly source: IrFunction;
  readonly signature: Signature;
  readonly builder: Builder;
}

export interface Context {
  readonly hardware: Hardware;
  readonly generator: Generator;
  readonly templates: Templates;
  /** Whether the bits of an argument that the ABI leaves open are filled with garbage. */
  readonly garbage: boolean;
  labels: number;
}

const none: readonly never[] = [];

export function makeStep(kind: Step["kind"], origin: Instruction | undefined, fields: Partial<Step>): Step {
  return {
    kind,
    origin,
    bits: fields.bits ?? 0,
    reads: fields.reads ?? none,
    writes: fields.writes ?? none,
    template: fields.template,
    fillings: fields.fillings ?? none,
    constant: fields.constant ?? 0n,
    label: fields.label,
    clobbers: fields.clobbers ?? 0,
    isPure: fields.isPure ?? false,
  };
}

function symbolOperands(word: Word & { kind: "symbol" }): Operands {
  const [symbol, name] = [addressText(word), symbolText(word.name)];
  return { symbol, name, addend: symbol.slice(name.length) };
}

export class Builder {
  readonly steps: Step[] = [];
  readonly generator: Generator;
  /** The instruction that is being lowered. */
  origin: Instruction | undefined;
  /** Bytes of the frame. */
  localSize = 0;
  outgoingSize = 0;
  /** The direct callees, and "" for a call through a pointer. */
  readonly callees = new Map<string, Signature>();
  /** The latest `cmpxchg` that a table lowered, and the number of steps at its end. */
  latestExchange: { readonly old: Scalar; readonly expected: Scalar; readonly end: number } | undefined;
  /** Where the result goes, if the caller says so. */
  resultAddress: Scalar | undefined;
  private scratchSlot: FramePlace | undefined;

  constructor(readonly context: Context) {
    this.generator = context.generator;
  }

  push(kind: Step["kind"], fields: Partial<Step>): void {
    this.steps.push(makeStep(kind, this.origin, fields));
  }

  /** The width of the registers that hold a value. */
  containerOf(bits: number): number {
    return bits <= this.generator.narrowBits ? this.generator.narrowBits : this.generator.wordBits;
  }

  wordsIn(bits: number): number {
    return Math.ceil(bits / this.generator.wordBits);
  }

  fresh(bits: number): { readonly bits: number; readonly words: Virtual[] } {
    const words = [new Virtual(this.containerOf(bits))];
    while (words.length < this.wordsIn(bits)) words.push(new Virtual(this.generator.wordBits));
    return { bits, words };
  }

  constant(bits: number, value: bigint | number, extended: Extension = bits === 1 ? "zext" : "sext"): Scalar {
    const container = this.containerOf(bits);
    const words: Word[] = [];
    let rest = extended === "sext" ? BigInt.asIntN(bits, BigInt(value)) : BigInt.asUintN(bits, BigInt(value));
    for (let i = this.wordsIn(bits); i > 0; i--, rest >>= BigInt(container)) {
      words.push({ kind: "constant", value: BigInt.asIntN(container, rest) });
    }
    return { bits, words, extended };
  }

  /** The unsigned value, if it is a constant. */
  numberIn({ bits, words }: Scalar): bigint | undefined {
    const container = this.containerOf(bits);
    let number = 0n;
    for (let i = words.length - 1; i >= 0; i--) {
      const word = words[i];
      if (word.kind !== "constant") return undefined;
      number = (number << BigInt(container)) | BigInt.asUintN(container, word.value);
    }
    return BigInt.asUintN(bits, number);
  }

  newLabel(name: string): string {
    return `.L${name}_${this.context.labels++}`;
  }

  allocate(size: number, align: number): FramePlace {
    const offset = alignUp(this.localSize, align);
    this.localSize = offset + size;
    return { kind: "frame", area: "local", offset };
  }

  copy(to: Virtual, from: Word): void {
    const { bits } = to;
    if (from.kind === "virtual") {
      to.hint ??= from;
      if (to.isFixed || !from.hint) from.hint = to;
      this.push("copy", { bits, reads: [from], writes: [to], isPure: true });
    } else if (from.kind === "constant" && !(from.value === 0n && this.context.templates.has("zero"))) {
      this.push("constant", { bits, writes: [to], constant: from.value, isPure: true });
    } else {
      const entry = from.kind === "constant" ? "zero" : from.kind === "frame" ? "frameAddress" : "symbolAddress";
      const operands = from.kind === "symbol" ? symbolOperands(from) : { offset: from as FramePlace };
      this.fill(this.template(entry, `i${bits}`), bits, operands, { bits, words: [to] }, { isPure: true });
    }
  }

  assign(variable: Scalar, value: Scalar): void {
    for (const [index, word] of variable.words.entries()) this.copy(word as Virtual, value.words[index]);
  }

  inRegister(word: Word, bits: number, pin?: number): Virtual {
    if (word.kind === "virtual" && pin === undefined) return word;
    const virtual = new Virtual(bits, pin);
    this.copy(virtual, word);
    return virtual;
  }

  template(entry: string, situation: string): Template {
    const { templates } = this.context;
    return templates.find(entry, situation) ?? templates.refuse(entry, situation);
  }

  /** A primitive with no effect. `detail` is added to the situation. */
  compute(entry: string, bits: number, operands: Operands, resultBits = bits, detail = ""): Scalar {
    const result = this.fresh(resultBits);
    this.fill(this.template(entry, `i${bits}${detail}`), bits, operands, result, { isPure: true });
    return result;
  }

  perform(entry: string, bits: number, operands: Operands, detail = "", fields: Partial<Step> = {}): void {
    this.fill(this.template(entry, `i${bits}${detail}`), bits, operands, undefined, fields);
  }

  jump(target: string): void {
    this.perform("jump", 32, { target }, "", { label: target });
  }

  /** Adds a template's step, with the steps that bring its operands to registers. */
  fill(template: Template, bits: number, operands: Operands, result?: Scalar, fields: Partial<Step> = {}): void {
    const reads = fields.reads ? [...fields.reads] : [];
    const writes = fields.writes ? [...fields.writes] : [];
    const fillings: Filling[] = [];
    let pinnedResults: [Virtual, Virtual][] | undefined;
    for (const hole of template.holes) {
      const operand = hole.role === "result" ? result : operands[hole.name];
      let filling: Filling;
      if (hole.role === "label") filling = this.newLabel(hole.name);
      else if (hole.role === "scratch") {
        const twin = template.holes.findIndex((other) => other.name === hole.name && other.half === hole.half);
        filling = fillings[twin] ?? new Virtual(this.containerOf(bits), hole.pin);
        writes.push(filling as Virtual);
      } else if (hole.name === "slot") {
        this.scratchSlot ??= this.allocate(16, 16);
        filling = this.scratchSlot;
      } else if (operand === undefined) throw new InputError(undefined, `this operation has no {${hole.name}}`);
      else if (typeof operand === "string" || "kind" in operand) filling = operand;
      else if (hole.role === "input") {
        filling = this.input(hole, operand);
        if (typeof filling !== "string") reads.push(filling);
      } else {
        const word = this.halfOf(operand, hole) as Virtual;
        filling = hole.pin === undefined ? word : new Virtual(word.bits, hole.pin);
        if (filling !== word) pinnedResults = [...(pinnedResults ?? []), [word, filling]];
        writes.push(filling);
      }
      fillings.push(filling);
    }
    const { kind = "template", label, isPure, clobbers = 0 } = fields;
    this.push(kind, { bits, reads, writes, template, fillings, label, isPure, clobbers: clobbers | template.clobbers });
    for (const [word, pinned] of pinnedResults ?? none) this.copy(word, pinned);
  }

  private input(hole: Hole, operand: Scalar): Virtual | string {
    const word = this.halfOf(hole.extension ? this.extended(operand, hole.extension) : operand, hole);
    const container = this.containerOf(operand.bits);
    const mayInline = word.kind !== "virtual" && hole.pin === undefined && hole.views.length === 1;
    const inline = mayInline ? this.generator.inline(word, hole.views[0], container) : undefined;
    return inline ?? this.inRegister(word, container, hole.pin);
  }

  private halfOf({ bits, words }: Scalar, hole: Hole): Word {
    const { name, half } = hole;
    if (words.length !== (half ? 2 : 1)) {
      const help = half ? `write {${name}}` : `give rows for i${bits}, with {${name}.lo} and {${name}.hi}`;
      throw new InputError(undefined, `an i${bits} {${name}} takes ${words.length} register(s)`, { help });
    }
    return words[half === "hi" ? 1 : 0];
  }

  /** The same value, with the rest of its last word filled. */
  extended(value: Scalar, extension: Extension): Scalar {
    const container = this.containerOf(value.bits);
    const used = value.bits % container;
    if (used === 0 || value.extended === extension) return value;
    const number = this.numberIn(value);
    if (number !== undefined) return this.constant(value.bits, number, extension);
    let top: Scalar = { bits: container, words: value.words.slice(-1) };
    if (this.containerOf(used) === container && (used === 8 || used === 16 || used === 32)) {
      top = this.compute(extension, used, { value: top }, container);
    } else if (extension === "zext") {
      top = this.compute("and", container, { left: top, right: this.constant(container, (1n << BigInt(used)) - 1n) });
    } else {
      const right = this.constant(container, container - used);
      top = this.compute("ashr", container, { left: this.compute("shl", container, { left: top, right }), right });
    }
    return { bits: value.bits, words: [...value.words.slice(0, -1), top.words[0]], extended: extension };
  }

  /** The steps that are needed. */
  liveSteps(): Step[] {
    for (const step of this.steps) if (!step.isPure) for (const virtual of step.reads) virtual.isRead = true;
    const isNeeded = (step: Step): boolean => !step.isPure || step.writes.some((virtual) => virtual.isRead);
    // A phi is written further down than it is read, so one pass backwards is not always enough.
    for (let changed = true; changed; ) {
      changed = false;
      for (let i = this.steps.length - 1; i >= 0; i--) {
        const step = this.steps[i];
        if (!step.isPure || !isNeeded(step)) continue;
        for (const virtual of step.reads) {
          changed ||= !virtual.isRead;
          virtual.isRead = true;
        }
      }
    }
    return this.steps.filter(isNeeded);
  }
}
