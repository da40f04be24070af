/** Colours and line styles. Each kind of edge has its own dashes and head, so that colour is never needed. */
import type { EdgeKind } from "../src/explorer/explain/execution.js";

export const light = {
  paper: "#ffffff",
  panel: "#f5f7fa",
  line: "#cfd6df",
  ink: "#1b2330",
  muted: "#586475",
  accent: "#0b5fcc",
  accentWash: "#e2eeff",
  bad: "#c4172c",
  badWash: "#ffe3e3",
  good: "#14743a",
  goodWash: "#dff5e5",
  warm: "#8a5a00",
  warmWash: "#ffefc2",
  rf: "#08795f",
  co: "#2456c9",
  fr: "#b34d00",
  dependency: "#8236bd",
};

export type Palette = typeof light;

export const dark: Palette = {
  paper: "#10151c",
  panel: "#1a212b",
  line: "#394555",
  ink: "#e7ecf3",
  muted: "#9eabbc",
  accent: "#79b4ff",
  accentWash: "#17304f",
  bad: "#ff8590",
  badWash: "#4a1c24",
  good: "#62d68b",
  goodWash: "#153624",
  warm: "#f2c560",
  warmWash: "#453611",
  rf: "#4bd4ad",
  co: "#86abff",
  fr: "#ffa75e",
  dependency: "#d0a0ff",
};

export interface EdgeStyle {
  readonly meaning: string;
  readonly colour: keyof Palette;
  readonly width: number;
  readonly dashes?: string;
  /** As Graphviz names it. */
  readonly head: "vee" | "normal" | "diamond" | "empty" | "dot";
}

const dependency: EdgeStyle = {
  meaning: "dependency",
  colour: "dependency",
  width: 1.5,
  dashes: "9 3 2 3",
  head: "vee",
};

/** The orders that a machine keeps are too many to draw. They show as a word on the `po` edges. */
export const edgeStyles: Readonly<Record<Exclude<EdgeKind, "kept">, EdgeStyle>> = {
  po: { meaning: "program order", colour: "muted", width: 1.3, head: "vee" },
  rf: { meaning: "reads-from: is read by", colour: "rf", width: 2.4, head: "normal" },
  co: { meaning: "coherence: is overwritten by", colour: "co", width: 1.9, dashes: "9 5", head: "diamond" },
  fr: { meaning: "from-read: reads a value older than", colour: "fr", width: 2.2, dashes: "2 4", head: "empty" },
  rmw: { meaning: "one atomic update", colour: "muted", width: 3.2, head: "dot" },
  addr: { ...dependency, meaning: "decides the address of" },
  data: { ...dependency, meaning: "decides the value of" },
  ctrl: { ...dependency, meaning: "decides a branch before" },
};

export const monospace = 'ui-monospace,"SF Mono",Menlo,Consolas,"DejaVu Sans Mono",monospace';
export const sansSerif = 'system-ui,"Segoe UI",Helvetica,Arial,"DejaVu Sans",sans-serif';

export const drawingStyle = (colours: Palette): string => `
svg text{font-family:${monospace};fill:${colours.ink};white-space:pre}
svg text.prose{font-family:${sansSerif}}
svg tspan.code{font-family:${monospace};font-weight:700}
svg .strong{font-weight:700}
svg .paper{fill:${colours.paper}}
svg .band{fill:${colours.panel}}
svg .box{fill:${colours.paper};stroke:${colours.muted};stroke-width:1}
svg .fence .box{fill:${colours.panel};stroke-dasharray:4 3}
svg .on-cycle .box{stroke:${colours.ink};stroke-width:1.6}
svg .blamed .box,svg .marked .box{fill:${colours.badWash};stroke:${colours.bad};stroke-width:2.4}
svg .stroke{fill:none}
svg .glow{fill:none;stroke:${colours.warmWash};stroke-width:13;stroke-linecap:round}
svg .glow.forbidden{stroke:${colours.badWash}}
svg .changed{fill:${colours.warmWash}}
${(["ink", "muted", "line", "bad", "good", "accent", "rf", "co", "fr", "dependency"] as const)
  .map(
    (name) =>
      `svg text.${name},svg .solid.${name}{fill:${colours[name]}}svg .stroke.${name},svg .hollow.${name},svg .solid.${name}{stroke:${colours[name]}}`,
  )
  .join("\n")}
svg .hollow{fill:${colours.paper};stroke-width:1.6}
`;
