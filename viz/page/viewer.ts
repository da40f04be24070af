/** Shows one view model: it fills the panels, and keeps them in step with the stepper. */
import { select, selectAll } from "d3";
import { type Actor, createActor } from "xstate";
import { type Move, Walk } from "../../src/explorer/explain/walk.js";
import { drawExecution } from "../draw/execution.js";
import { drawInterleaving } from "../draw/interleaving.js";
import { drawStates } from "../draw/states.js";
import type { Figure } from "../draw/text.js";
import type { GraphView } from "../formats.js";
import {
  interleavingGraph,
  linesOf,
  runOf,
  type Scene,
  sceneOfAnswer,
  sceneOfRun,
  sideFor,
  spaceOf,
} from "../graph.js";
import { classes, type Markup, markup } from "../markup.js";
import type { Row, ViewModel } from "../view-model.js";
import { choicesPanel, explanationPanel, figurePanel, listingsPanel, outcomesPanel, storesPanel } from "./panels.js";
import { positionOf, type StepperEvent, type Stepping, stepper } from "./stepper.js";

const fill = (selector: string, { text }: Markup): unknown => select(selector).html(text);

/** Gives a class to those elements whose `data-` attributes pass a test, and takes it from the others. */
function mark(selector: string, name: string, test: (data: DOMStringMap) => boolean): void {
  selectAll<HTMLElement, unknown>(selector).classed(name, (_, i, nodes) => test(nodes[i].dataset));
}

/** Scrolls a panel, and never the page. */
function reveal(panel: Element, element: Element | null): void {
  const [outer, inner] = [panel.getBoundingClientRect(), element?.getBoundingClientRect()];
  if (!inner) return;
  if (inner.top < outer.top || inner.bottom > outer.bottom) panel.scrollTop += inner.top - outer.top - outer.height / 3;
  if (inner.right > outer.right && inner.left > outer.left)
    panel.scrollLeft += Math.min(inner.right - outer.right + 16, inner.left - outer.left);
}

const unfinished = {
  "dead end": "No run ends after these steps: the model refuses a later step, or a loop only turns without effect.",
  unknown: "The runs after these steps are too many to search ahead. Go on choosing steps.",
};

export class Viewer {
  private readonly origins: readonly (readonly [number, number])[];
  private actor: Actor<typeof stepper> | undefined;
  private side = 0;
  private row: Row | undefined;
  private scene: Scene = { sentence: "" };
  private choices: readonly Move[] = [];
  /** A row with no run, whose answer stays on show until a step is taken. */
  private question: Row | undefined;
  private drawnRun: unknown;

  constructor(
    private readonly viewModel: ViewModel,
    public view: GraphView,
  ) {
    this.origins = linesOf(viewModel);
    select("#title").text(viewModel.title);
    select("#verdict").text(viewModel.verdict).attr("class", `badge ${viewModel.tone}`);
    select("#summary").text(viewModel.summary);
    document.title = `${viewModel.title}: ${viewModel.verdict} · Fenceline`;
    fill("#outcomes", outcomesPanel(viewModel));
    fill("#listings", listingsPanel(viewModel));
    this.open(0);
  }

  stop(): void {
    this.actor?.stop();
  }

  send(event: StepperEvent): void {
    this.actor?.send(event);
  }

  choose(index: number): void {
    if (this.choices[index]) this.send({ type: "choose", move: this.choices[index] });
  }

  openEnding(ending: string): void {
    const index = this.viewModel.rows.findIndex(({ label }) => label === ending);
    if (index >= 0) this.open(index, this.side);
  }

  open(index: number, side = sideFor(this.viewModel.rows[index])): void {
    const row: Row | undefined = this.viewModel.rows[index];
    const run = runOf(row, side);
    const walk = new Walk(this.viewModel.sides[side], run);
    this.stop();
    this.side = side;
    this.row = row;
    this.question = run ? undefined : row;
    this.drawnRun = undefined;
    this.actor = walk.start.length > 0 ? createActor(stepper, { input: { walk, run } }) : undefined;
    select("#stepper").property("hidden", !this.actor);
    this.actor?.subscribe(({ context, value }) => this.update(context, value === "playing"));
    if (this.actor) this.actor.start();
    else this.explain(sceneOfAnswer(this.viewModel, row), "No run ends", undefined);
  }

  show(view: GraphView): void {
    this.view = view;
    selectAll<HTMLElement, unknown>("[role=tab]").attr("aria-selected", (_, i, tabs) => tabs[i].dataset.view === view);
    const figure = this.figure();
    fill("#figure", figure ? figurePanel(figure) : markup`<p class="quiet">There is no whole run to draw.</p>`);
    const stepping = this.actor?.getSnapshot().context;
    if (stepping) this.markStep(stepping);
  }

  /** Lights a line, with its IR operation and every line that comes from that. With no line, nothing is lit. */
  light(line: number | undefined, side = this.side): void {
    const isTied = this.tiedTo(line === undefined ? [] : [line], side);
    mark(".listing div", "lit", isTied);
    mark("#figure .event", "lit", (data) => isTied({ ...data, side: String(this.side) }));
    for (const listing of document.querySelectorAll(".listing:not(:hover)"))
      reveal(listing, listing.querySelector(".lit"));
  }

  private tiedTo(lines: readonly number[], side: number, spreads = true): (data: DOMStringMap) => boolean {
    const source =
      side === 0 ? lines : this.origins.flatMap(([line, origin]) => (lines.includes(line) ? [origin] : []));
    const spread = spreads ? this.origins.flatMap(([line, origin]) => (source.includes(origin) ? [line] : [])) : [];
    const tied = [source, side === 0 ? spread : [...lines, ...spread]];
    return (data) => tied[Number(data.side)].includes(Number(data.line));
  }

  private figure(): Figure | undefined {
    const { execution, interleaving } = this.scene;
    if (this.view === "execution") return execution && drawExecution(execution);
    if (this.view === "interleaving") return interleaving && drawInterleaving(interleaving);
    const stepping = this.actor?.getSnapshot().context;
    const run = this.question ? undefined : stepping?.run;
    return stepping && drawStates(spaceOf(this.viewModel, stepping.walk, run), this.viewModel.mark);
  }

  private explain(scene: Scene, heading: string, ending: string | undefined): void {
    const { rows, sides } = this.viewModel;
    this.scene = scene;
    fill("#explanation", explanationPanel(scene, heading, ending));
    select("#explanation").attr("class", classes("", { bad: scene.execution?.isForbidden }));
    mark("#outcomes tr[data-row]", "selected", ({ row }) => rows[Number(row)].label === ending);
    const blamed = scene.execution?.events.flatMap(({ isBlamed, line }) => (isBlamed && line ? [line] : [])) ?? [];
    mark(".listing div", "blamed", this.tiedTo(blamed, Math.min(this.side, sides.length - 1), false));
    for (const listing of document.querySelectorAll(".listing")) reveal(listing, listing.querySelector(".blamed"));
    this.show(this.view);
  }

  private update(stepping: Stepping, isPlaying: boolean): void {
    const { viewModel } = this;
    const { walk, run, fate, moves, cursor } = stepping;
    const { side } = walk;
    if (cursor > 0) this.question = undefined;
    const interleaving = interleavingGraph(viewModel, side, run);
    if (this.drawnRun !== (this.question ?? run)) {
      this.drawnRun = this.question ?? run;
      const endings = walk.endings(moves.at(-1)?.to ?? walk.start);
      const ending = endings.find((label) => label === this.row?.label) ?? endings[0];
      if (this.question)
        this.explain(sceneOfAnswer(viewModel, this.question), `No run on ${side.name} ends with`, this.question.label);
      else if (fate === "finished")
        this.explain(sceneOfRun(viewModel, side, run, ending), `A run on ${side.name} that ends with`, ending);
      else
        this.explain(
          { sentence: unfinished[fate], interleaving },
          fate === "unknown" ? "An unfinished run" : "A dead end",
          undefined,
        );
    }
    this.choices = walk.moves(positionOf(stepping));
    select("#progress").text(`Step ${cursor} of ${moves.length}`);
    select("#play").text(isPlaying ? "Pause" : "Play");
    selectAll("#first,#back").attr("aria-disabled", cursor === 0);
    selectAll("#forward,#last").attr("aria-disabled", cursor === moves.length);
    fill("#stores", storesPanel(interleaving.steps[cursor - 1]?.stores ?? interleaving.start));
    fill("#choices", choicesPanel(viewModel, stepping, this.choices));
    this.markStep(stepping);
  }

  private markStep({ cursor }: Stepping): void {
    const lines = this.scene.interleaving?.steps[cursor - 1]?.lines.flatMap(({ line }) => line ?? []) ?? [];
    mark(".listing div", "current", this.tiedTo(lines, this.side, false));
    mark("#figure [data-step]", "current", ({ step }) => step === String(cursor));
    mark("#figure g[data-step]", "later", ({ step }) => cursor > 0 && Number(step) > cursor);
    const figure = document.querySelector("#figure");
    if (figure) reveal(figure, figure.querySelector(cursor > 0 ? ".current" : ".blamed"));
  }
}
