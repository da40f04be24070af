/** The changes that a reader makes to a case in the page. Code is never credited to what did not make it. */
import { findLowering } from "../src/targets/codegen/lowering.js";
import { machineOfLowering } from "../src/targets/hardware.js";
import { findTarget } from "../src/targets/registry.js";
import type { Case, GivenLowering } from "./case.js";

/** Each field is absent unless it differs from the case's. An empty target is none, and an empty lowering the given text. */
export interface Draft {
  readonly program?: string;
  readonly lowered?: string;
  readonly target?: string;
  readonly lowering?: string;
  readonly model?: string;
}

function withProgram(original: Case, text: string | undefined): Case {
  const { source, written } = original;
  if (text === undefined || written?.places) return original;
  const edited = { ...original, why: undefined };
  return written
    ? { ...edited, written: { ...written, source: { ...written.source, text } } }
    : { ...edited, source: { ...source, text } };
}

function withText(given: GivenLowering, { program, lowered }: Draft): GivenLowering {
  if (program === undefined && lowered === undefined) return given;
  const [first, ...rest] = given.sources;
  const by =
    lowered === undefined
      ? `code that ${given.by} made before the program was edited`
      : `an edited copy of the code from ${given.by}`;
  return { ...given, by, sources: [{ ...first, text: lowered ?? first.text }, ...rest], origins: undefined };
}

export function withDraft(original: Case, draft: Draft): Case {
  const edited = withProgram(original, draft.program);
  if (original.language === "litmus") return edited;
  const own = original.lowering;
  const ownTarget = (own && original.machine?.target) ?? "";
  const { target = ownTarget, model = original.model } = draft;
  const isOwn = target === ownTarget;
  const name = draft.lowering ?? (typeof own === "string" && isOwn ? own : "");
  if (!name) return { ...edited, model, lowering: typeof own === "object" && isOwn ? withText(own, draft) : undefined };
  const machine = machineOfLowering(findLowering(findTarget(target), name), isOwn ? original.machine : { target });
  const made: GivenLowering = { kind: "assembly", by: `the table ${name}`, sources: [{ file: "lowered.s", text: "" }] };
  return { ...edited, model, machine, lowering: draft.lowered === undefined ? name : withText(made, draft) };
}
