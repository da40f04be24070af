import type { Block, Instruction } from "../../syntax/ir.js";

export function successorsOf({ instructions }: Block): string[] {
  const last: Instruction = instructions[instructions.length - 1];
  if (last.op === "jump") return [last.target];
  if (last.op === "br") return [last.ifTrue, last.ifFalse];
  return last.op === "switch" ? [...last.cases.map(({ target }) => target), last.otherwise] : [];
}

function reversePostorder(blocks: readonly Block[]): Block[] {
  const unseen = new Map(blocks.slice(1).map((block) => [block.label, block]));
  const order: Block[] = [];
  const stack = [{ block: blocks[0], rest: successorsOf(blocks[0]) }];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const label = top.rest.pop();
    if (label === undefined) {
      order.push(top.block);
      stack.pop();
      continue;
    }
    const block = unseen.get(label);
    unseen.delete(label);
    if (block) stack.push({ block, rest: successorsOf(block) });
  }
  return order.reverse();
}

/** The reachable blocks, each after its dominators, with the blocks of each loop together. */
export function orderBlocks(blocks: readonly Block[]): readonly Block[] {
  if (blocks.length === 1) return blocks;
  const order = reversePostorder(blocks);
  const predecessors = new Map(order.map(({ label }): [string, number[]] => [label, []]));
  for (const [index, block] of order.entries()) {
    for (const label of successorsOf(block)) predecessors.get(label)?.push(index);
  }
  const loopOf = (header: number): number[] => {
    const body = new Set([header]);
    for (const member of body) {
      for (const other of predecessors.get(order[member].label) ?? []) if (other > header) body.add(other);
    }
    return [...body].sort((a, b) => a - b);
  };
  const placed = new Set<number>();
  const place = (indices: Iterable<number>): void => {
    for (const index of indices) {
      if (placed.has(index)) continue;
      placed.add(index);
      place(loopOf(index));
    }
  };
  place(order.keys());
  return [...placed].map((index) => order[index]);
}
