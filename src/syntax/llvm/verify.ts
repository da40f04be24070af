/** The checks that need a whole function: names, types of uses, phi arms and dominance. */
import { dominance } from "../control-flow.js";
import { InputError } from "../diagnostic.js";
import type { Instruction, Type } from "../ir.js";
import { sameType } from "../typing.js";
import { printType } from "./print.js";
import type { Token, Tokens } from "./tokens.js";

export interface DraftBlock {
  readonly label: string;
  readonly instructions: Instruction[];
  /** Every block that its terminator names, with the edges that only an exception takes. */
  readonly edges: Token[];
}

interface Definition {
  /** Absent for the result of an unmodelled instruction. */
  readonly type?: Type;
  readonly block: number;
  /** The offset in the file from which it is available. */
  readonly from: number;
}

interface Use {
  readonly token: Token;
  readonly type: Type;
  readonly block: number;
  /** A phi uses its value at the end of the block that it comes from. */
  via?: string;
}

export interface Draft {
  readonly blocks: DraftBlock[];
  readonly values: Map<string, Definition>;
  readonly uses: Use[];
}

function checkPhis(block: DraftBlock, predecessors: ReadonlySet<string>): void {
  for (const [index, instruction] of block.instructions.entries()) {
    if (instruction.op !== "phi") continue;
    const fail = (cause: string): InputError => new InputError(instruction.span, cause);
    const before = block.instructions[index - 1]?.op ?? "phi";
    if (before !== "phi" && before !== "unmodelled") throw fail("a phi must be at the top of its block");
    const arms = new Set(instruction.incoming.map((arm) => arm.block));
    for (const from of arms) if (!predecessors.has(from)) throw fail(`%${from} does not branch to this phi's block`);
    for (const from of predecessors) if (!arms.has(from)) throw fail(`this phi has no value for %${from}`);
  }
}

export function verify(tokens: Tokens, { blocks, values, uses }: Draft): void {
  const indexOf = new Map(blocks.map(({ label }, index) => [label, index]));
  const predecessors = blocks.map(() => new Set<string>());
  const successors = blocks.map(({ label, edges }) =>
    edges.map((edge) => {
      const target = indexOf.get(edge.text);
      if (target === undefined) throw tokens.error(edge, `the block %${edge.text} is not defined`);
      if (target === 0) throw tokens.error(edge, "nothing may branch to a function's first block");
      predecessors[target].add(label);
      return target;
    }),
  );
  for (const [index, block] of blocks.entries()) checkPhis(block, predecessors[index]);

  const dominates = dominance(successors);
  for (const { token, type, block, via } of uses) {
    const definition = values.get(token.text);
    if (!definition) throw tokens.error(token, `%${token.text} is not defined`);
    if (definition.type && !sameType(definition.type, type)) {
      throw tokens.error(token, `%${token.text} is ${printType(definition.type)}, but is used as ${printType(type)}`);
    }
    const isAvailable =
      via === undefined && definition.block === block
        ? definition.from <= token.start
        : dominates(definition.block, via === undefined ? block : (indexOf.get(via) ?? block));
    if (!isAvailable) throw tokens.error(token, `the definition of %${token.text} does not dominate this use`);
  }
}
