/** The page's script. It only shows and listens: a worker explores and draws. */
import { select } from "d3";
import type { GraphView } from "../formats.js";
import { element, layout } from "./layout.js";
import type { Command, PageData } from "./protocol.js";
import { pageStyle } from "./style.js";
import { Workbench } from "./workbench.js";

const commands: Readonly<Record<string, Command>> = {
  first: { type: "go", cursor: 0 },
  back: { type: "back" },
  play: { type: "play" },
  forward: { type: "forward" },
  last: { type: "go", cursor: Number.POSITIVE_INFINITY },
};
const keys: Readonly<Record<string, string>> = {
  Home: "first",
  ArrowLeft: "back",
  " ": "play",
  ArrowRight: "forward",
  End: "last",
};
const zooms = { "zoom-in": 1.5, "zoom-out": 1 / 1.5, fit: 0 };

/** The `data-` attributes of the nearest element round an event's target that has this one. */
const dataAt = ({ target }: Event, name: string): DOMStringMap | undefined =>
  (target as Element).closest<HTMLElement>(`[data-${name}]`)?.dataset;

function listenToStepper(bench: Workbench): void {
  const pick = (choice: number): void =>
    bench.send({ type: "pick", choice, step: Number(element("#choices").dataset.offered) });
  for (const [id, command] of Object.entries(commands)) select(`#${id}`).on("click", () => bench.send(command));
  select("#choices").on("click", (event) => {
    const choice = dataAt(event, "choice")?.choice;
    if (choice) pick(Number(choice));
  });
  select(document).on("keydown", (event: KeyboardEvent) => {
    const { key, ctrlKey, metaKey, altKey } = event;
    const ownsKey = (event.target as Element).closest(`.cm-editor,select${key === " " ? ",button" : ""}`);
    if (ownsKey || ctrlKey || metaKey || altKey || element("#bench").hidden) return;
    if (/^[1-9]$/.test(key)) pick(Number(key) - 1);
    if (!keys[key]) return;
    event.preventDefault();
    bench.send(commands[keys[key]]);
  });
}

function listenToViews(bench: Workbench): void {
  const { screen } = bench;
  select("[role=tablist]").on("click", (event) => {
    const view = dataAt(event, "view")?.view;
    if (view) bench.send({ type: "view", view: view as GraphView });
  });
  select("#outcomes").on("click", (event) => {
    const [row, side] = ["row", "side"].map((name) => dataAt(event, name)?.[name]);
    if (row) bench.send({ type: "row", row: Number(row), side: side ? Number(side) : undefined });
  });
  select("#figure").on("click", (event) => {
    const [step, ending] = ["step", "ending"].map((name) => dataAt(event, name)?.[name]);
    if (step) bench.send({ type: "go", cursor: Number(step) });
    if (ending) bench.send({ type: "ending", ending });
  });
  for (const [id, factor] of Object.entries(zooms)) select(`#${id}`).on("click", () => screen.zoomBy(factor));
  const onWheel = (event: WheelEvent): void => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    screen.zoomBy(event.deltaY < 0 ? 1.15 : 1 / 1.15);
  };
  select("#figure").on("wheel", onWheel, { passive: false });
  for (const panel of ["#figure", "#listings"]) {
    select(panel)
      .on("mouseover", (event) => {
        const { line, side } = dataAt(event, "line") ?? {};
        screen.light(line ? Number(line) : undefined, side ? Number(side) : undefined);
      })
      .on("mouseleave", () => screen.light(undefined));
  }
  select("#theme").on("click", () => {
    const { dataset } = document.documentElement;
    const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    dataset.theme = isDark ? "light" : "dark";
  });
}

function listenToForm(bench: Workbench): void {
  select("#edit").on("click", () => bench.toggleEditing());
  select("#cancel").on("click", () => bench.cancel());
  select("#settings")
    .on("change", ({ target }) => {
      if (target === element("#target")) bench.editor.offerLowerings();
      if (target === element("#lowering")) bench.editor.dropLowered();
      bench.check();
    })
    .on("submit", (event) => {
      event.preventDefault();
      bench.check();
    });
}

const data: PageData = JSON.parse(select("#data").text());
select("head").append("style").text(pageStyle);
select("#page").html(layout(data).text);
const bench = new Workbench(data, select("#worker").text());
listenToStepper(bench);
listenToViews(bench);
listenToForm(bench);
addEventListener("popstate", () => bench.visit());
bench.visit();
