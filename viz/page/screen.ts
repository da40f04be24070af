/** Puts what the worker says into the page's panels. */
import { select, selectAll } from "d3";
import { classes, markup } from "../markup.js";
import { element } from "./layout.js";
import type { Frame, Result } from "./protocol.js";

/** Gives a class to those elements whose `data-` attributes pass a test, and takes it from the others. */
function mark(selector: string, name: string, test: (data: DOMStringMap) => boolean): void {
  selectAll<HTMLElement, unknown>(selector).classed(name, (_, i, nodes) => test(nodes[i].dataset));
}

/** Scrolls a panel, and never the page. */
function reveal(panel: Element, selector: string): void {
  const [outer, inner] = [panel.getBoundingClientRect(), panel.querySelector(selector)?.getBoundingClientRect()];
  if (!inner) return;
  if (inner.top < outer.top || inner.bottom > outer.bottom) panel.scrollTop += inner.top - outer.top - outer.height / 3;
  if (inner.right > outer.right && inner.left > outer.left)
    panel.scrollLeft += Math.min(inner.right - outer.right + 16, inner.left - outer.left);
}

/** Why a result is not that of the texts and settings on show. */
export type Staleness = "edited" | "refused" | "cancelled" | "checking";

const staleNotes: Readonly<Record<Staleness, string>> = {
  edited: "The edit has not been checked. What is shown is the earlier result.",
  refused: "The new text was refused. What is shown is the earlier result.",
  cancelled: "The check was cancelled. What is shown is the earlier result.",
  checking: "",
};

const [leastZoom, mostZoom] = [0.2, 24];

export class Screen {
  private result: Result | undefined;
  private side = 0;
  private zoom = 1;

  clear(title: string): void {
    this.result = undefined;
    select("#title").text(title);
    selectAll("#summary,#warnings,#explanation,#figure,#current,#outcomes,#listings,#stores,#choices").html("");
  }

  showResult(result: Result, name: string | undefined, isEdited: boolean): void {
    const title = name ?? result.title;
    this.result = result;
    select("#title").text(title);
    select("#edited").property("hidden", !isEdited);
    select("#summary").text(result.summary);
    select("#warnings").html(markup`${result.warnings.map((warning) => markup`<p>Warning: ${warning}.</p>`)}`.text);
    select("#outcomes").html(result.outcomes);
    select("#listings").html(result.listings);
    document.title = `${title}: ${result.verdict} · Fenceline`;
  }

  showVerdict(staleness: Staleness | undefined): void {
    const { result } = this;
    const isBusy = staleness === "checking";
    const old = result ? `stale: was ${result.verdict}` : "not checked";
    select("#verdict")
      .text(isBusy ? "checking…" : staleness || !result ? old : result.verdict)
      .attr("class", classes(`badge ${staleness ? "stale" : result?.tone}`, { busy: isBusy }));
    select("#cancel").property("hidden", !isBusy);
    select("#stale").text(staleness && result ? staleNotes[staleness] : "");
    select("#bench").classed("stale", Boolean(staleness)).attr("aria-busy", isBusy);
  }

  showFrame({ position: { view, side, step }, scene, stepping }: Frame): void {
    this.side = side;
    selectAll<HTMLElement, unknown>("[role=tab]").attr("aria-selected", (_, i, tabs) => tabs[i].dataset.view === view);
    if (scene) {
      select("#explanation").html(scene.explanation).classed("bad", scene.isForbidden);
      select("#figure").html(scene.figure);
      this.zoomBy(0);
      mark("#outcomes tr[data-row]", "selected", ({ row }) => Number(row) === scene.row);
      mark(".listing div", "blamed", this.tiedTo(scene.blamed, side, false));
    }
    selectAll("#controls,#stepper").property("hidden", !stepping);
    if (stepping) this.showStep(step, stepping);
    const focus = step > 0 ? ".current" : ".blamed";
    for (const panel of document.querySelectorAll("#figure,.listing")) reveal(panel, focus);
    const lines = [...document.querySelectorAll<HTMLElement>(`.listing div${focus}`)].map(
      ({ dataset, textContent }) =>
        markup`<code><span class="quiet">${dataset.file}:${dataset.line}</span> ${textContent.trim()}</code>`,
    );
    select("#current")
      .html(markup`${lines}`.text)
      .classed("blame", step === 0);
  }

  private showStep(step: number, { steps, isPlaying, stores, choices, lines }: NonNullable<Frame["stepping"]>): void {
    const hadFocus = element("#choices").contains(document.activeElement);
    select("#progress").text(`Step ${step} of ${steps}`);
    select("#play").text(isPlaying ? "Pause" : "Play");
    selectAll("#first,#back").attr("aria-disabled", step === 0);
    selectAll("#forward,#last").attr("aria-disabled", step === steps);
    select("#stores").html(stores);
    select("#choices").html(choices).attr("data-offered", step);
    // The button that had the focus is gone, so the next step's takes it.
    const heir = [".next", "button"]
      .map((kind) => document.querySelector<HTMLElement>(`#choices ${kind}`))
      .find(Boolean);
    if (hadFocus) (heir ?? element("#back")).focus();
    mark(".listing div", "current", this.tiedTo(lines, this.side, false));
    mark("#figure [data-step]", "current", (data) => data.step === String(step));
    mark("#figure g[data-step]", "later", (data) => step > 0 && Number(data.step) > step);
  }

  /** A factor of 0 fits the picture to its panel again. What is in the middle of the panel stays there. */
  zoomBy(factor: number): void {
    const panel = element("#figure");
    const across = (panel.scrollLeft + panel.clientWidth / 2) / panel.scrollWidth;
    const down = factor === 0 ? 0 : (panel.scrollTop + panel.clientHeight / 2) / panel.scrollHeight;
    this.zoom = factor === 0 ? 1 : Math.max(leastZoom, Math.min(this.zoom * factor, mostZoom));
    panel.style.setProperty("--zoom", String(this.zoom));
    const left = factor === 0 ? 0 : across * panel.scrollWidth - panel.clientWidth / 2;
    panel.scrollTo(left, down * panel.scrollHeight - panel.clientHeight / 2);
  }

  /** Lights a line, with its IR operation and every line that comes from that. With no line, nothing is lit. */
  light(line: number | undefined, side = this.side): void {
    const isTied = this.tiedTo(line === undefined ? [] : [line], side);
    mark(".listing div", "lit", isTied);
    mark("#figure .event", "lit", (data) => isTied({ ...data, side: String(this.side) }));
    for (const listing of document.querySelectorAll(".listing:not(:hover)")) reveal(listing, ".lit");
  }

  private tiedTo(lines: readonly number[], side: number, spreads = true): (data: DOMStringMap) => boolean {
    const origins = this.result?.origins ?? [];
    const source = side === 0 ? lines : origins.flatMap(([line, origin]) => (lines.includes(line) ? [origin] : []));
    const spread = spreads ? origins.flatMap(([line, origin]) => (source.includes(origin) ? [line] : [])) : [];
    const tied = [source, side === 0 ? spread : [...lines, ...spread]];
    return (data) => tied[Number(data.side)].includes(Number(data.line));
  }
}
