import type { Block } from "./ir.js";
import { successorsOf } from "./typing.js";

/** The nodes that node 0 reaches, in reverse postorder. */
function reversePostorder(successors: readonly (readonly number[])[]): number[] {
  const order: number[] = [];
  const nextEdge = new Map([[0, 0]]);
  const stack = [0];
  while (stack.length > 0) {
    const node = stack[stack.length - 1];
    const edge = nextEdge.get(node) ?? 0;
    nextEdge.set(node, edge + 1);
    const next = successors[node][edge];
    if (next === undefined) {
      order.push(node);
      stack.pop();
    } else if (!nextEdge.has(next)) {
      nextEdge.set(next, 0);
      stack.push(next);
    }
  }
  return order.reverse();
}

/**
 * Whether every path from node 0 to the second node passes the first, which holds too if there is no such path.
 * Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
 */
export function dominance(successors: readonly (readonly number[])[]): (above: number, below: number) => boolean {
  const order = reversePostorder(successors);
  const rank: number[] = new Array(successors.length).fill(-1);
  for (const [position, node] of order.entries()) rank[node] = position;
  const predecessors = order.map((): number[] => []);
  for (const node of order) for (const next of successors[node]) predecessors[rank[next]].push(rank[node]);

  const parent = order.map((_, position): number => (position === 0 ? 0 : -1));
  const meet = (first: number, second: number): number => {
    let [a, b] = [first, second];
    while (a !== b) {
      if (a > b) a = parent[a];
      else b = parent[b];
    }
    return a;
  };
  for (let changed = true; changed; ) {
    changed = false;
    for (let node = 1; node < order.length; node++) {
      const found = predecessors[node].filter((from) => parent[from] >= 0).reduceRight(meet);
      changed ||= found !== parent[node];
      parent[node] = found;
    }
  }

  // A subtree of the dominator tree gets a range of numbers, which makes each question one comparison.
  const size = order.map(() => 1);
  for (let node = order.length - 1; node > 0; node--) size[parent[node]] += size[node];
  const start = order.map(() => 0);
  const free = order.map(() => 1);
  for (let node = 1; node < order.length; node++) {
    start[node] = start[parent[node]] + free[parent[node]];
    free[parent[node]] += size[node];
  }
  return (above, below) => {
    const [a, b] = [rank[above], rank[below]];
    return b < 0 || (a >= 0 && start[a] <= start[b] && start[b] < start[a] + size[a]);
  };
}

/** Drops the blocks that the entry does not reach, and the phi arms of edges that do not exist. */
export function withoutDeadBlocks(blocks: readonly Block[]): readonly Block[] {
  if (blocks.length === 1) return blocks;
  const byLabel = new Map(blocks.map((block) => [block.label, block]));
  const predecessors = new Map([[blocks[0].label, new Set<string>()]]);
  for (const label of predecessors.keys()) {
    const terminator = byLabel.get(label)?.instructions.at(-1);
    for (const next of terminator ? successorsOf(terminator) : []) {
      predecessors.set(next, (predecessors.get(next) ?? new Set<string>()).add(label));
    }
  }
  return blocks.flatMap((block) => {
    const from = predecessors.get(block.label);
    if (!from) return [];
    const instructions = block.instructions.map((instruction) =>
      instruction.op === "phi"
        ? { ...instruction, incoming: instruction.incoming.filter((arm) => from.has(arm.block)) }
        : instruction,
    );
    return [{ label: block.label, instructions }];
  });
}
