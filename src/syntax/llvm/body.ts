import { withoutDeadBlocks } from "../control-flow.js";
import { type Block, type Instruction, type IrFunction, type Operation, type Type, voidType } from "../ir.js";
import { resultTypeOf } from "../typing.js";
import { type Context, checkType } from "./context.js";
import { readLabel, readOperation, unmodelledTerminators } from "./instructions.js";
import { type Token, Unmodelled } from "./tokens.js";
import { type Draft, type DraftBlock, verify } from "./verify.js";

const terminators = new Set(["jump", "br", "switch", "ret", "unreachable"]);
/** Words that carry an instruction over to another line. */
const continuations = ["to", "cleanup", "catch", "filter"];

class BodyReader {
  private readonly draft: Draft = { blocks: [], values: new Map(), uses: [] };
  private readonly names = new Set<string>();
  private readonly context: Context;
  private nextNumber = 0;

  constructor(
    outer: Context,
    private readonly header: IrFunction,
  ) {
    const { blocks, uses } = this.draft;
    this.context = {
      ...outer,
      body: {
        useValue: (token, type) => uses.push({ token, type, block: blocks.length - 1 }),
        useBlock: (token) => blocks.at(-1)?.edges.push(token),
      },
    };
  }

  /** Values and blocks share their names, and those without one take the next number. */
  private claimName(at: Token, written: string | undefined): string {
    const name = written ?? String(this.nextNumber);
    if (this.names.has(name)) throw this.context.tokens.error(at, `%${name} is defined twice`);
    this.names.add(name);
    if (/^\d+$/.test(name)) this.nextNumber = Number(name) + 1;
    return name;
  }

  private define(at: Token, written: string | undefined, type: Type | undefined): string {
    const name = this.claimName(at, written);
    const block = Math.max(0, this.draft.blocks.length - 1);
    this.draft.values.set(name, { type, block, from: this.context.tokens.current.start });
    return name;
  }

  read(): readonly Block[] {
    const { tokens } = this.context;
    for (const { name, type } of this.header.parameters) this.define(tokens.current, name, type);
    tokens.expect("{");
    do this.readBlock();
    while (!tokens.accept("}"));
    verify(tokens, this.draft);
    return withoutDeadBlocks(this.draft.blocks.map(({ label, instructions }) => ({ label, instructions })));
  }

  private readBlock(): void {
    const { tokens } = this.context;
    if (tokens.has("end") || tokens.sees("define")) throw tokens.expected('"}"');
    const label = this.claimName(tokens.current, tokens.has("label") ? tokens.next().text : undefined);
    const block: DraftBlock = { label, instructions: [], edges: [] };
    this.draft.blocks.push(block);
    while (!terminators.has(block.instructions.at(-1)?.op ?? "")) {
      if (tokens.has("label") || tokens.sees("}")) {
        throw tokens.error(tokens.current, `the block %${label} has no terminator`, "end it with ret or br");
      }
      if (tokens.has("hash")) tokens.skipStatement();
      else this.readStatement(block);
    }
    while (tokens.sees("uselistorder")) tokens.skipStatement();
  }

  private readStatement(block: DraftBlock): void {
    const { tokens } = this.context;
    const first = tokens.current;
    const written = tokens.has("local") ? tokens.next().text : undefined;
    if (written !== undefined) tokens.expect("=");
    const opcode = tokens.current;
    const usesBefore = this.draft.uses.length;
    const [operation, exit] = this.readOrSkip(opcode, block);
    if (!operation) return;
    if (operation.op === "ret") checkType(this.context, opcode, operation.value?.type ?? voidType, this.header.returns);
    if (operation.op === "phi") {
      const arms = operation.incoming.filter(({ value }) => value.kind === "local");
      for (const [index, arm] of arms.entries()) this.draft.uses[usesBefore + index].via = arm.block;
    }
    const place = { span: tokens.since(first), debug: this.readAttachments() };
    const type = operation.op === "unmodelled" ? undefined : resultTypeOf(operation);
    if (written !== undefined && type?.kind === "void")
      throw tokens.error(first, "this instruction has no result to name");
    const hasResult = written !== undefined || (type !== undefined && type.kind !== "void");
    block.instructions.push({
      ...operation,
      result: hasResult ? this.define(first, written, type) : undefined,
      ...place,
    });
    if (exit) block.instructions.push({ ...exit, ...place });
  }

  /** An operation, and the terminator that it implies. No exception is ever thrown, so `invoke` always returns. */
  private readOrSkip(opcode: Token, block: DraftBlock): [Operation | undefined, Operation?] {
    const { context } = this;
    const { tokens } = context;
    try {
      const operation = readOperation(context);
      if (opcode.text !== "invoke") return [operation];
      tokens.expect("to");
      const target = readLabel(context);
      tokens.expect("unwind");
      readLabel(context);
      return [operation, { op: "jump", target }];
    } catch (error) {
      if (!(error instanceof Unmodelled)) throw error;
      block.edges.length = 0;
      this.skipUnmodelled(opcode);
      const ends = opcode.text === "invoke" || terminators.has(opcode.text) || unmodelledTerminators.has(opcode.text);
      return [{ op: "unmodelled", what: error.what }, ends ? { op: "unreachable" } : undefined];
    }
  }

  private skipUnmodelled(opcode: Token): void {
    const { tokens } = this.context;
    tokens.current = opcode;
    do tokens.skipStatement();
    while (continuations.some((word) => tokens.sees(word)));
    const end = tokens.current.start;
    tokens.visit(opcode, () => {
      while (tokens.current.start < end) {
        if (tokens.sees("label")) readLabel(this.context);
        else tokens.next();
      }
    });
  }

  private readAttachments(): Instruction["debug"] {
    const { tokens, metadata } = this.context;
    let debug: Instruction["debug"];
    while (tokens.accept(",")) {
      const { kind, node } = metadata.readAttachment();
      if (kind === "dbg") debug = metadata.positionOf(node);
    }
    return debug;
  }
}

export const readBody = (context: Context, header: IrFunction): readonly Block[] =>
  new BodyReader(context, header).read();
