/** Every interleaving of a small program, with equal states merged. A larger one is folded. */
import type { Witness } from "../../semantics/search/run.js";
import { keyOfPosition, type Move, type Position, type Walk } from "./walk.js";

interface SpaceNode {
  /** The number of steps that lead to it. All endings lie at one depth, after the last state. */
  readonly depth: number;
  /** The states that it stands for: more than one where the space is folded. */
  readonly states: number;
  /** How the runs that come here end, for a last node. */
  readonly ending?: string;
  /** Whether a marked ending can be reached from it. */
  readonly isMarked: boolean;
  /** Whether the run that is shown passes through it, after `depth` steps. */
  readonly isOnRun: boolean;
}

export interface SpaceEdge {
  readonly from: number;
  readonly to: number;
  /** Absent for the edge to an ending, and for one that stands for several steps. */
  readonly step?: { readonly thread: number; readonly effect: string };
}

export interface StateSpace {
  readonly nodes: readonly SpaceNode[];
  readonly edges: readonly SpaceEdge[];
  /** The states that were visited and lie on some run. */
  readonly states: number;
  readonly isFolded: boolean;
  /** Whether every interleaving was visited. */
  readonly isComplete: boolean;
}

/** With more states than this, those of one depth are drawn as one. */
export const mostStatesDrawn = 150;
const mostEndingsDrawn = 16;
/** Of the machines of all choices of paths together. */
const mostStatesVisited = 10_000;

interface Visited {
  readonly position: Position;
  depth: number;
  readonly next: Map<Visited, Move>;
  readonly endings: readonly string[];
  isOnRun: boolean;
  isExpanded: boolean;
}

function visit(walk: Walk, run: Witness | undefined): Visited[] {
  const known = new Map<string, Visited>();
  let size = 0;
  const enter = (position: Position, depth: number): Visited => {
    const key = keyOfPosition(position);
    const state = known.get(key) ?? {
      position,
      depth,
      next: new Map(),
      endings: walk.endings(position),
      isOnRun: false,
      isExpanded: false,
    };
    if (!known.has(key)) size += position.length;
    known.set(key, state);
    return state;
  };
  for (const [depth, position] of [walk.start, ...(run ? walk.follow(run) : []).map(({ to }) => to)].entries())
    enter(position, depth).isOnRun = run !== undefined;
  for (const state of known.values()) {
    if (size > mostStatesVisited && !state.isOnRun) break;
    state.isExpanded = true;
    for (const move of walk.moves(state.position)) state.next.set(enter(move.to, state.depth + 1), move);
  }
  return [...known.values()];
}

/** The states from which one that passes the test can be reached. */
function leadingTo(states: readonly Visited[], test: (state: Visited) => boolean): Set<Visited> {
  const before = new Map<Visited, Visited[]>(states.map((state) => [state, []]));
  for (const state of states) for (const next of state.next.keys()) before.get(next)?.push(state);
  const found = new Set(states.filter(test));
  for (const state of found) for (const earlier of before.get(state) ?? []) found.add(earlier);
  return found;
}

export function stateSpaceOf(walk: Walk, run: Witness | undefined, isMarked: (ending: string) => boolean): StateSpace {
  const visited = visit(walk, run);
  const alive = leadingTo(visited, ({ endings, isExpanded, isOnRun }) => endings.length > 0 || !isExpanded || isOnRun);
  const marked = leadingTo(visited, ({ endings }) => endings.some(isMarked));
  const states = visited.filter((state) => alive.has(state)).sort((a, b) => a.depth - b.depth);
  const isFolded = states.length > mostStatesDrawn;
  const nodes = new Map<unknown, { id: number; node: SpaceNode }>();
  const add = (key: unknown, node: SpaceNode): number => {
    const known = nodes.get(key);
    const merged = { ...node, states: node.states + (known?.node.states ?? 0) };
    const id = known?.id ?? nodes.size;
    nodes.set(key, { id, node: { ...merged, isOnRun: node.isOnRun || (known?.node.isOnRun ?? false) } });
    return id;
  };
  const ids = new Map(
    states.map((state) => {
      const node = { depth: state.depth, states: 1, isMarked: marked.has(state), isOnRun: state.isOnRun };
      return [state, add(isFolded && !state.isOnRun ? `${node.depth} ${node.isMarked}` : state, node)];
    }),
  );
  const depth = (states.at(-1)?.depth ?? 0) + 1;
  const last = states.findLast(({ isOnRun }) => isOnRun)?.endings ?? [];
  const endings = [...new Set(states.flatMap((state) => state.endings))];
  const drawn = [...new Set([...last, ...endings.filter(isMarked), ...endings])].slice(0, mostEndingsDrawn);
  const edges = new Map<string, SpaceEdge>();
  for (const [state, from] of ids) {
    for (const [next, { lines }] of state.next) {
      const to = ids.get(next);
      const line = isFolded && !(state.isOnRun && next.isOnRun) ? undefined : lines.at(-1);
      if (to !== undefined)
        edges.set(`${from} ${to}`, { from, to, step: line && { thread: line.thread, effect: line.effect } });
    }
    for (const ending of state.endings) {
      const isOnRun = state.isOnRun && state.depth === run?.steps.length;
      const others = isMarked(ending) ? "other marked outcomes" : "other outcomes";
      const shown = drawn.includes(ending) ? ending : others;
      const to = add(shown, { depth, states: 0, ending: shown, isMarked: isMarked(ending), isOnRun });
      edges.set(`${from} ${to}`, { from, to });
    }
  }
  return {
    nodes: [...nodes.values()].map(({ node }) => node),
    edges: [...edges.values()],
    states: states.length,
    isFolded,
    isComplete: !walk.isPartial && visited.every(({ isExpanded }) => isExpanded),
  };
}
