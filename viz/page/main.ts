/** The page's script. It explores the case that the page holds, with the same models as the command line. */
import { select } from "d3";
import { formatDiagnostic, InputError } from "../../src/syntax/diagnostic.js";
import { type Case, exploreCase } from "../case.js";
import type { GraphView } from "../formats.js";
import { viewModelOf } from "../view-model.js";
import { Editor, hintFor } from "./editor.js";
import { layout, pageStyle } from "./layout.js";
import type { StepperEvent } from "./stepper.js";
import { Viewer } from "./viewer.js";

const original: Case = JSON.parse(select("#case").text());
let shown = original;
let viewer: Viewer | undefined;
let isEditing = false;

const commands: Readonly<Record<string, StepperEvent>> = {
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

/** The `data-` attributes of the nearest element round an event's target that has this one. */
const dataAt = ({ target }: Event, name: string): DOMStringMap | undefined =>
  (target as Element).closest<HTMLElement>(`[data-${name}]`)?.dataset;

function setEditing(value: boolean): void {
  isEditing = value;
  select("#edit").attr("aria-pressed", value);
  select("#editors").property("hidden", !value);
  select("#listings").property("hidden", value);
  select("#lowered").property("hidden", typeof shown.lowering !== "object");
  select("#hint").text(hintFor(shown, value));
}

/** A case that is refused leaves the last good one on show, and its verdict is withdrawn. */
function check(given: Case): void {
  try {
    const viewModel = viewModelOf(exploreCase(given));
    viewer?.stop();
    viewer = new Viewer(viewModel, viewer?.view ?? "execution");
    select("#error").property("hidden", true);
  } catch (error) {
    const message = error instanceof InputError ? formatDiagnostic(error) : `internal error: ${error}`;
    select("#error").text(message).property("hidden", false);
    select("#verdict").text("not checked").attr("class", "badge");
  }
  shown = given;
  setEditing(isEditing);
}

function listenToStepper(): void {
  for (const [id, event] of Object.entries(commands)) select(`#${id}`).on("click", () => viewer?.send(event));
  select("#choices").on("click", (event) => viewer?.choose(Number(dataAt(event, "choice")?.choice)));
  select(document).on("keydown", (event: KeyboardEvent) => {
    const { key, ctrlKey, metaKey, altKey } = event;
    const ownsKey = (event.target as Element).closest(key === " " ? "textarea,select,button" : "textarea,select");
    if (ownsKey || ctrlKey || metaKey || altKey) return;
    if (/^[1-9]$/.test(key)) viewer?.choose(Number(key) - 1);
    if (!keys[key]) return;
    event.preventDefault();
    viewer?.send(commands[keys[key]]);
  });
}

function listenToViews(): void {
  select("nav").on("click", (event) => {
    const view = dataAt(event, "view")?.view;
    if (view) viewer?.show(view as GraphView);
  });
  select("#outcomes").on("click", (event) => {
    const [row, side] = ["row", "side"].map((name) => dataAt(event, name)?.[name]);
    if (row) viewer?.open(Number(row), side ? Number(side) : undefined);
  });
  select("#figure").on("click", (event) => {
    const [step, ending] = ["step", "ending"].map((name) => dataAt(event, name)?.[name]);
    if (step) viewer?.send({ type: "go", cursor: Number(step) });
    if (ending) viewer?.openEnding(ending);
  });
  for (const panel of ["#figure", "#listings"]) {
    select(panel)
      .on("mouseover", (event) => {
        const { line, side } = dataAt(event, "line") ?? {};
        viewer?.light(line ? Number(line) : undefined, side ? Number(side) : undefined);
      })
      .on("mouseleave", () => viewer?.light(undefined));
  }
  select("#theme").on("click", () => {
    const { dataset } = document.documentElement;
    const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    dataset.theme = isDark ? "light" : "dark";
  });
}

function listenToEditor(): void {
  const editor = new Editor(original);
  select("#edit").on("click", () => setEditing(!isEditing));
  select("#settings")
    .on("change", ({ target }) => {
      if (target === select("#target").node()) editor.offerLowerings();
      check(editor.read());
    })
    .on("submit", (event) => {
      event.preventDefault();
      check(editor.read());
    });
  select("#editors").on("keydown", ({ key, ctrlKey, metaKey }: KeyboardEvent) => {
    if (key === "Enter" && (ctrlKey || metaKey)) check(editor.read());
  });
}

select("head").append("style").text(pageStyle);
select("#page").html(layout().text);
listenToStepper();
listenToViews();
listenToEditor();
check(original);
