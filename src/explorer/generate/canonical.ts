/** One form for all the sketches that differ only in the order of threads and the names of places. */
import type { Placement } from "../../syntax/program.js";
import { dependencySource, isFloat, type Place, type Sketch, type Step, stepOf } from "./spec.js";

function textOf(step: Step, place: Place | undefined): string {
  let text = `${place?.type} ${step.kind} ${step.order} ${step.operator ?? step.failureOrder} ${step.value} ${step.result} ${step.lane}`;
  if (step.expected !== undefined) text += `=${step.expected}${step.weak ? "w" : ""}`;
  if (step.opaque || step.offset || step.dependency)
    text += `@${step.opaque} ${step.offset} ${step.dependency} ${step.guard}`;
  return text + (step.scope ?? "") + (step.isSecond ? "2;" : ";");
}

/** Drops a dependency that has nothing to depend on, or that its step cannot carry. */
function repaired(sketch: Sketch, steps: readonly Step[]): readonly Step[] {
  const result = [...steps];
  for (const [i, step] of steps.entries()) {
    if (!step.dependency) continue;
    const source = dependencySource(sketch, result, i);
    const type = sketch.places[step.place]?.type;
    const fits =
      step.dependency === "control" ||
      (type && (step.dependency === "address" || (step.value !== undefined && !isFloat(type))));
    if (source < 0 || !fits) result[i] = stepOf(step, { dependency: undefined, guard: undefined });
  }
  return result;
}

function renumbered(placement: readonly Placement[]): Placement[] {
  const numbering = (unit: keyof Placement): number[] => {
    const names = [...new Set(placement.map((found) => found[unit]))];
    return placement.map((found) => names.indexOf(found[unit]));
  };
  const [wavefronts, workgroups, agents] = [numbering("wavefront"), numbering("workgroup"), numbering("agent")];
  return placement.map((_, i) => ({ wavefront: wavefronts[i], workgroup: workgroups[i], agent: agents[i] }));
}

export interface Canonical {
  readonly sketch: Sketch;
  /** Equal for equivalent sketches. */
  readonly key: string;
}

/** It also drops empty threads and unused places. */
export function canonical(sketch: Sketch): Canonical {
  const sorted = sketch.threads
    .map((given, index) => {
      const steps = repaired(sketch, given);
      return { steps, index, text: steps.reduce((text, step) => text + textOf(step, sketch.places[step.place]), "") };
    })
    .filter(({ steps }) => steps.length > 0)
    .sort((a, b) => (a.text < b.text ? 1 : a.text > b.text ? -1 : 0));
  const used: number[] = [];
  let key = "";
  const threads = sorted.map(({ steps, text }) => {
    key += `|${text}`;
    return steps.map((step) => {
      if (step.place >= 0 && !used.includes(step.place)) used.push(step.place);
      const place = used.indexOf(step.place);
      key += place;
      return place === step.place ? step : stepOf(step, { place });
    });
  });
  const places = used.map((place) => sketch.places[place]);
  for (const { initial, isLds } of places) key += `/${initial.join()}${isLds ? "l" : ""}`;
  const { placement: given } = sketch;
  const placement = given && renumbered(sorted.map(({ index }) => given[index]));
  for (const { wavefront, workgroup, agent } of placement ?? []) key += `:${wavefront}${workgroup}${agent}`;
  return { sketch: { places, threads, placement }, key };
}
