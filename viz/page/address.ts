/** All that the page shows, as the fragment of its address, so that reload, Back and a shared link give the same. */
import type { Draft } from "../draft.js";
import { graphViews } from "../formats.js";
import type { Position } from "./protocol.js";

export interface Address {
  /** In the gallery, the example that is open. */
  readonly example?: string;
  readonly draft: Draft;
  readonly position: Position;
}

const draftFields = ["target", "lowering", "model", "program", "lowered"] as const;

export const isSameDraft = (a: Draft, b: Draft): boolean => draftFields.every((field) => a[field] === b[field]);

export function fragmentOf({ example, draft, position: { view, ending, side, turns = [], step } }: Address): string {
  const fields = {
    example,
    view: view === graphViews[0] ? undefined : view,
    ending,
    side,
    turns: turns.map((turn) => turn.join("-")).join(".") || undefined,
    step: step || undefined,
    ...Object.fromEntries(draftFields.map((field) => [field, draft[field]])),
  };
  const given = Object.entries(fields).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return `#${new URLSearchParams(given)}`;
}

export function addressIn(fragment: string): Address {
  const fields = new URLSearchParams(fragment.slice(1));
  const text = (name: string): string | undefined => fields.get(name) ?? undefined;
  const number = (name: string): number | undefined =>
    /^\d+$/.test(text(name) ?? "") ? Number(text(name)) : undefined;
  const turns = [...(text("turns") ?? "").matchAll(/(\d+)-(\d+)/g)].map(
    ([, step, choice]) => [Number(step), Number(choice)] as const,
  );
  const view = graphViews.find((known) => known === text("view"));
  return {
    example: text("example"),
    draft: Object.fromEntries(draftFields.map((field) => [field, text(field)])),
    position: { view, ending: text("ending"), side: number("side"), turns, step: number("step") },
  };
}
