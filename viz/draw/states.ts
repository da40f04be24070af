/** The state space: a row for each number of steps taken, and the outcomes at the foot. */
import { group, linkVertical, max, mean, scalePoint, scaleSqrt } from "d3";
import { mostStatesDrawn, type SpaceEdge, type StateSpace } from "../../src/explorer/explain/state-space.js";
import { classes, type Markup, markup } from "../markup.js";
import { type Figure, label, legend, paragraph, rectangle, sampleWidth, shortened, stacked, widthOf } from "./text.js";

const [rowHeight, lineHeight, top] = [52, 15, 20];
const mostLines = 8;

const strokes = {
  run: markup`class="stroke accent" stroke-width="4"`,
  marked: markup`class="stroke bad" stroke-width="1.8"`,
  other: markup`class="stroke muted" stroke-width="0.8" stroke-dasharray="3 3"`,
};

function linesOfEndings({ nodes }: StateSpace): string[][] {
  return distinguishing(nodes.map(({ ending }) => ending ?? "")).own.map((words) => {
    const lines = words.map((word) => shortened(word, 24));
    return lines.length > mostLines ? [...lines.slice(0, mostLines - 1), "…"] : lines;
  });
}

/** The values that tell each outcome from the others, and those that all share. A label with no values stays whole. */
export function distinguishing(labels: readonly string[]): { own: string[][]; shared: string[] } {
  const isOutcome = (text: string): boolean => /^\S+=\S+( \S+=\S+)*$/.test(text);
  const [first = [], ...others] = labels.filter(isOutcome).map((text) => text.split(" "));
  const shared = others.length > 0 ? first.filter((word) => others.every((other) => other.includes(word))) : [];
  const own = labels.map((text) =>
    (isOutcome(text) ? text.split(" ") : [text]).filter((word) => word && !shared.includes(word)),
  );
  return { own, shared };
}

export function captionOf({ states, isFolded, isComplete }: StateSpace): string {
  const size = `${states.toLocaleString("en-US")} states`;
  const extent = isComplete
    ? `Every interleaving, merged into ${size}.`
    : `There are too many interleavings to follow all: only ${size} are shown.`;
  return isFolded
    ? `${extent} Past ${mostStatesDrawn} the picture folds: a numbered circle stands for that many states.`
    : `${extent} Each line is one step.`;
}

/** `mark` says what a marked outcome is. */
export function drawStates(space: StateSpace, mark: string): Figure {
  const { nodes, edges, isFolded } = space;
  const texts = linesOfEndings(space);
  const endingWidth = 16 + (max(texts.flat(), (text) => widthOf(text)) ?? 0);
  const layers = group(nodes.keys(), (id) => nodes[id].depth);
  const spacing = (id: number): number => (nodes[id].ending ? endingWidth + 8 : isFolded ? 120 : 26);
  const isRunEdge = ({ from, to }: SpaceEdge): boolean => nodes[from].isOnRun && nodes[to].isOnRun;
  const captions = edges.flatMap((edge) =>
    edge.step && isRunEdge(edge)
      ? [
          {
            depth: nodes[edge.to].depth,
            text: shortened(`${nodes[edge.to].depth}. P${edge.step.thread} ${edge.step.effect}`, 40),
          },
        ]
      : [],
  );
  const left = 16 + (max(captions, ({ text }) => widthOf(text)) ?? 0);
  const span = Math.max(
    360,
    ...[...layers.values()].map((ids) => (nodes[ids[0]].ending ? 0 : ids.length * spacing(ids[0]))),
  );
  const width = Math.max(left + span, endingWidth * 1.1 * nodes.filter(({ ending }) => ending).length);
  const incoming = group(edges, ({ to }) => to);
  const xs: number[] = [];
  for (const [, ids] of [...layers].sort(([a], [b]) => a - b)) {
    // Each state goes below the middle of those before it, which keeps crossings few.
    const centre = (id: number): number => mean(incoming.get(id) ?? [], ({ from }) => xs[from]) ?? 0;
    const room = Math.min(width - left, ids.length * Math.max(spacing(ids[0]), 70));
    const needed = Math.max(room, ids.length * spacing(ids[0]));
    const start = Math.max(0, Math.min((left + width - needed) / 2, width - needed));
    const place = scalePoint(
      ids.toSorted((a, b) => centre(a) - centre(b)),
      [start, start + needed],
    ).padding(0.5);
    for (const id of ids) xs[id] = place(id) ?? 0;
  }
  const yOf = (id: number): number => top + rowHeight * nodes[id].depth;
  const link = linkVertical().digits(1);
  const kindOf = (edge: SpaceEdge): keyof typeof strokes =>
    isRunEdge(edge) ? "run" : nodes[edge.to].isMarked ? "marked" : "other";
  const outlineOf = ({ from, to }: SpaceEdge): string =>
    link({ source: [xs[from], yOf(from)], target: [xs[to], yOf(to)] }) ?? "";
  const glows = edges
    .filter(({ to }) => nodes[to].isMarked)
    .map((edge) => markup`<path d="${outlineOf(edge)}" class="glow forbidden"/>`);
  const lines = (["other", "marked", "run"] as const).map((kind) =>
    edges
      .filter((edge) => kindOf(edge) === kind)
      .map(
        (edge) =>
          markup`<path d="${outlineOf(edge)}" ${strokes[kind]}>${edge.step && markup`<title>P${edge.step.thread} ${edge.step.effect}</title>`}</path>`,
      ),
  );
  const radius = scaleSqrt([1, Math.max(2, max(nodes, ({ states }) => states) ?? 0)], [13, 21]);
  const shapes = nodes.map(({ ending, states, isMarked, isOnRun, depth }, id): Markup => {
    const [x, y] = [xs[id], yOf(id)];
    if (ending) {
      const box = { x: x - endingWidth / 2, y, width: endingWidth, height: 12 + lineHeight * texts[id].length };
      return markup`<g class="${classes("ending", { marked: isMarked })}" data-ending="${ending}"><title>${ending}</title>${rectangle(box, "box")}${texts[
        id
      ].map((text, i) =>
        label(x, y + 17 + lineHeight * i, text, classes("ink", { strong: isMarked }), undefined, "middle"),
      )}</g>`;
    }
    const colour = isOnRun ? "accent" : isMarked ? "bad" : "muted";
    if (isFolded && !isOnRun)
      return markup`<circle cx="${x}" cy="${y}" r="${radius(states)}" class="hollow ${colour}"/>${label(x, y + 4, String(states), colour, 11, "middle")}`;
    return markup`<circle cx="${x}" cy="${y}" r="${isOnRun ? 7 : 4.5}" class="state ${isMarked || isOnRun ? "solid" : "hollow"} ${colour}" data-step="${isOnRun && depth}"/>`;
  });
  const steps = captions.map(({ depth, text }) => label(0, top + rowHeight * (depth - 0.5) + 4, text, "accent"));
  const height = (max(nodes.keys(), (id) => yOf(id) + 14 + lineHeight * texts[id].length) ?? 0) + 4;
  const sample = (kind: keyof typeof strokes): Markup => markup`<path d="M0,0H${sampleWidth}" ${strokes[kind]}/>`;
  const entries = [
    { sample: sample("run"), text: "the run that is shown" },
    ...(nodes.some(({ isMarked }) => isMarked)
      ? [
          {
            sample: markup`<path d="M0,0H${sampleWidth}" class="glow forbidden"/>${sample("marked")}`,
            text: `can still end in an outcome that is ${mark}`,
          },
        ]
      : []),
    { sample: sample("other"), text: "any other step" },
  ];
  const wide = Math.max(width, 640);
  return stacked(
    [
      paragraph(captionOf(space), wide, "muted", 13),
      { width, height, body: markup`${glows}${lines}${shapes}${steps}` },
      legend(entries, wide),
    ],
    12,
  );
}
