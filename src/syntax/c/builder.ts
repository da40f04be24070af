import { withoutDeadBlocks } from "../control-flow.js";
import type { Span } from "../diagnostic.js";
import {
  type Block,
  type Computation,
  type Instruction,
  type Operand,
  type Operation,
  pointerType,
  type Terminator,
  type Type,
} from "../ir.js";
import { resultTypeOf, zeroOf } from "../typing.js";
import { fold } from "./fold.js";

export interface OpenBlock {
  readonly label: string;
  readonly instructions: Instruction[];
}

function placed(
  operation: Operation & { result?: string; span?: Span },
  result: string | undefined,
  span: Span | undefined,
): Instruction {
  operation.result = result;
  operation.span = span;
  return operation;
}

/** Collects the blocks of one function. Its names hold a dot, which no name in C does. */
export class Builder {
  /** The span of the instructions that follow. */
  span: Span | undefined;
  current: OpenBlock = { label: "entry.0", instructions: [] };
  private readonly blocks = [this.current];
  private readonly prologue: Instruction[] = [];
  private count = 0;

  private fresh(stem: string): string {
    return `${stem}.${++this.count}`;
  }

  /** The operand means nothing if the operation has no result. */
  emit(operation: Operation): Operand {
    const type = resultTypeOf(operation);
    const result = type.kind === "void" ? undefined : this.fresh("v");
    this.current.instructions.push(placed(operation, result, this.span));
    return { kind: "local", type, name: result ?? "" };
  }

  compute(operation: Computation): Operand {
    return fold(operation) ?? this.emit(operation);
  }

  allocate(name: string, type: Type, align: number, { zeroed = false } = {}): Operand {
    const address: Operand = { kind: "local", type: pointerType, name: this.fresh(name) };
    this.prologue.push({ op: "alloca", type, align, result: address.name, span: this.span });
    if (zeroed) this.prologue.push({ op: "store", address, value: zeroOf(type), span: this.span });
    return address;
  }

  newBlock(stem: string): OpenBlock {
    return { label: this.fresh(stem), instructions: [] };
  }

  /** Ends the current block, and goes on in a new one. Without `next`, nothing reaches what follows. */
  end(terminator: Terminator, next = this.newBlock("dead")): void {
    this.emit(terminator);
    this.start(next);
  }

  start(block: OpenBlock): void {
    this.blocks.push(block);
    this.current = block;
  }

  jump(target: OpenBlock, next?: OpenBlock): void {
    this.end({ op: "jump", target: target.label }, next);
  }

  branch(condition: Operand, ifTrue: OpenBlock, ifFalse: OpenBlock, next = ifTrue): void {
    this.end({ op: "br", condition, ifTrue: ifTrue.label, ifFalse: ifFalse.label }, next);
  }

  finish(terminator: Terminator): readonly Block[] {
    this.emit(terminator);
    const { label, instructions } = this.blocks[0];
    return withoutDeadBlocks(this.blocks.with(0, { label, instructions: this.prologue.concat(instructions) }));
  }
}
