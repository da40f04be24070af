/** Edges as curves with heads, and places along them where a label is clear of everything else. */
import { least, path, range } from "d3";
import { type Markup, markup } from "../markup.js";
import type { EdgeStyle } from "../theme.js";
import { type Box, overlaps } from "./text.js";

export type Point = readonly [x: number, y: number];
/** Cubic Bézier curves, each starting where the last one ends. */
export type Curve = readonly (readonly [Point, Point, Point, Point])[];

export const straight = (from: Point, to: Point): Curve => [[from, from, from, to]];

/** Level at each of its points. */
export const through = (points: readonly Point[]): Curve =>
  points.slice(1).map(([x, y], i) => {
    const [startX, startY] = points[i];
    return [points[i], [(startX + x) / 2, startY], [(startX + x) / 2, y], [x, y]];
  });

/** Out to the side and back. */
export const bow = (from: Point, to: Point, bulge: number): Curve => [
  [from, [from[0] + bulge, from[1]], [to[0] + bulge, to[1]], to],
];

export function outlineOf(curve: Curve): string {
  const outline = path();
  outline.moveTo(...curve[0][0]);
  for (const [, first, second, end] of curve) outline.bezierCurveTo(...first, ...second, ...end);
  return outline.toString().replace(/(\.\d)\d+/g, "$1");
}

/** `share` runs from 0 at its start to 1 at its end. */
function pointOn(curve: Curve, share: number): Point {
  const index = Math.min(curve.length - 1, Math.floor(share * curve.length));
  const t = share * curve.length - index;
  const weights = [(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t ** 2 * (1 - t), t ** 3];
  const along = (axis: 0 | 1): number => curve[index].reduce((sum, point, i) => sum + weights[i] * point[axis], 0);
  return [along(0), along(1)];
}

export const pointsOn = (curve: Curve): Point[] => range(0.02, 1, 0.03 / curve.length).map((t) => pointOn(curve, t));

const heads: Readonly<Record<EdgeStyle["head"], readonly [paint: string, outline: string]>> = {
  vee: ["stroke", "M-8,-4.5L0,0L-8,4.5"],
  normal: ["solid", "M-11,-5L-1,0L-11,5Z"],
  diamond: ["solid", "M-14,0L-7,-4.5L0,0L-7,4.5Z"],
  empty: ["hollow", "M-11,-5.5L-1,0L-11,5.5Z"],
  dot: ["solid", "M-8,0a4,4 0 1 0 8,0a4,4 0 1 0 -8,0"],
};

export function arrow(curve: Curve, { colour, width, dashes, head }: EdgeStyle): Markup {
  const [[fromX, fromY], [x, y]] = [pointOn(curve, 1 - 0.05 / curve.length), pointOn(curve, 1)];
  const angle = (Math.atan2(y - fromY, x - fromX) * 180) / Math.PI;
  const [paint, outline] = heads[head];
  return markup`<path d="${outlineOf(curve)}" class="stroke ${colour}" stroke-width="${width}" stroke-dasharray="${dashes ?? "none"}"/><path d="${outline}" class="${paint} ${colour}" stroke-width="1.5" transform="translate(${x} ${y}) rotate(${angle})"/>`;
}

const shares = [0.5, 0.4, 0.6, 0.3, 0.7, 0.22, 0.78, 0.15, 0.85];

/** A place on the curve that is clear of `taken`, and that as few other lines cross as may be. */
export function placeOn(
  curve: Curve,
  { width, height }: Pick<Box, "width" | "height">,
  taken: readonly Box[],
  others: readonly Point[],
): Box | undefined {
  const places = [0.5, 0.1, 0.9]
    .flatMap((offset) =>
      shares.map((share): Box => {
        const [x, y] = pointOn(curve, share);
        return { x: x - offset * width, y: y - height / 2, width, height };
      }),
    )
    .filter((place) => !taken.some((box) => overlaps(place, box)));
  return least(places, (place) =>
    others.some(([x, y]) => overlaps(place, { x: x - 2, y: y - 2, width: 4, height: 4 })) ? 1 : 0,
  );
}
