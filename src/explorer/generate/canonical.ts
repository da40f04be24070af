/** One form for all the specs that differ only in the order of threads and the names of places. */
import type { Placement } from "../../syntax/program.js";
import {
  dependencySource,
  isFloat,
  operationOf,
  type SpecLocation,
  type SpecOperation,
  type TestSpec,
} from "./spec.js";

function textOf(step: SpecOperation, place: SpecLocation | undefined): string {
  let text = `${place?.type} ${step.kind} ${step.order} ${step.operator ?? step.failureOrder} ${step.value} ${step.result} ${step.lane}`;
  if (step.expected !== undefined) text += `=${step.expected}${step.weak ? "w" : ""}`;
  if (step.opaque || step.offset || step.dependency)
    text += `@${step.opaque} ${step.offset} ${step.dependency} ${step.guard}`;
  return text + (step.scope ?? "") + (step.isSecond ? "2;" : ";");
}

/** Drops a dependency that has nothing to depend on, or that its step cannot carry. */
function repaired(spec: TestSpec, steps: readonly SpecOperation[]): readonly SpecOperation[] {
  const result = [...steps];
  for (const [i, step] of steps.entries()) {
    if (!step.dependency) continue;
    const source = dependencySource(spec, result, i);
    const type = spec.places[step.place]?.type;
    const fits =
      step.dependency === "control" ||
      (type && (step.dependency === "address" || (step.value !== undefined && !isFloat(type))));
    if (source < 0 || !fits) result[i] = operationOf(step, { dependency: undefined, guard: undefined });
  }
  return result;
}

function renumbered(placement: readonly Placement[]): Placement[] {
  const numbering = (unit: keyof Placement): number[] => {
    const names = [...new Set(placement.map((found) => found[unit]))];
    return placement.map((found) => names.indexOf(found[unit]));
  };
  const [wavefronts, workgroups, agents] = [numbering("wavefront"), numbering("workgroup"), numbering("agent")];
  const clusters = placement[0]?.cluster === undefined ? undefined : numbering("cluster");
  return placement.map((_, i) => ({
    wavefront: wavefronts[i],
    workgroup: workgroups[i],
    ...(clusters && { cluster: clusters[i] }),
    agent: agents[i],
  }));
}

export interface Canonical {
  readonly spec: TestSpec;
  /** Equal for equivalent specs. */
  readonly key: string;
}

/** It also drops empty threads and unused places. */
export function canonical(spec: TestSpec): Canonical {
  const sorted = spec.threads
    .map((given, index) => {
      const steps = repaired(spec, given);
      return { steps, index, text: steps.reduce((text, step) => text + textOf(step, spec.places[step.place]), "") };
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
      return place === step.place ? step : operationOf(step, { place });
    });
  });
  const places = used.map((place) => spec.places[place]);
  for (const { initial, isPerWorkgroup } of places) key += `/${initial.join()}${isPerWorkgroup ? "l" : ""}`;
  const { placement: given } = spec;
  const placement = given && renumbered(sorted.map(({ index }) => given[index]));
  for (const { wavefront, workgroup, cluster = "", agent } of placement ?? [])
    key += `:${wavefront}${workgroup}${cluster}${agent}`;
  return { spec: { places, threads, placement }, key };
}
