/** The form in which a case is changed: its text, its target, its lowering and its model. */
import { select } from "d3";
import { irModels } from "../../src/semantics/ir/models.js";
import { findLowering, standardLowering } from "../../src/targets/codegen/lowering.js";
import { hardwareOf, machineOfLowering } from "../../src/targets/hardware.js";
import { findTarget, targets } from "../../src/targets/registry.js";
import type { Case, GivenLowering } from "../case.js";

/** The value of the choice that stands for no target, or for the lowered text that came with the page. */
const asGiven = "";

const valueIn = (selector: string): string => select(selector).property("value");

function offer(selector: string, choices: readonly (readonly [value: string, text: string])[], chosen: string): void {
  const list = select<HTMLSelectElement, unknown>(selector);
  list
    .selectAll("option")
    .data(choices)
    .join("option")
    .attr("value", ([value]) => value)
    .text(([, text]) => text);
  list.property("value", chosen);
  list
    .node()
    ?.closest("label")
    ?.toggleAttribute("hidden", choices.length === 0);
}

const named = (names: readonly string[]): [string, string][] => names.map((name) => [name, name]);

export class Editor {
  private readonly given: GivenLowering | undefined;
  private readonly ownTarget: string;

  constructor(private readonly original: Case) {
    const { language, source, machine, lowering, model } = original;
    const isLitmus = language === "litmus";
    this.given = typeof lowering === "object" ? lowering : undefined;
    this.ownTarget = (lowering && machine?.target) ?? asGiven;
    select("#program").property("value", source.text);
    select("#lowered").property("value", this.given?.sources[0].text ?? "");
    offer("#target", isLitmus ? [] : [[asGiven, "none"], ...named(targets.map(({ name }) => name))], this.ownTarget);
    const isFile = typeof model === "object";
    offer(
      "#model",
      isLitmus ? [] : named(isFile ? [model.model.file] : irModels),
      isFile ? model.model.file : (model ?? irModels[0]),
    );
    this.offerLowerings();
  }

  /** After the target has changed. */
  offerLowerings(): void {
    const { given, original } = this;
    const target = valueIn("#target");
    const isOwn = target === this.ownTarget;
    const builtIn = named(target ? findTarget(target).lowerings.map(({ name }) => name) : []);
    const own = typeof original.lowering === "string" ? original.lowering : asGiven;
    offer(
      "#lowering",
      given && isOwn ? [[asGiven, `from ${given.by}`], ...builtIn] : builtIn,
      isOwn || !target ? own : standardLowering(hardwareOf({ target })).name,
    );
  }

  /** The case as the form now has it. */
  read(): Case {
    const { original, given } = this;
    const source = { ...original.source, text: valueIn("#program") };
    // A text area turns CRLF into LF, which is no edit.
    const isSame = (text: string, before: string): boolean => text === before.replace(/\r\n?/g, "\n");
    const isEdited = !isSame(source.text, original.source.text);
    const edited = { ...original, source, why: isEdited ? undefined : original.why };
    if (original.language === "litmus") return edited;
    const [target, name] = ["#target", "#lowering"].map(valueIn);
    const model = typeof original.model === "object" ? original.model : valueIn("#model");
    const isOwn = target === this.ownTarget;
    if (name) {
      const machine = machineOfLowering(findLowering(findTarget(target), name), isOwn ? original.machine : { target });
      return { ...edited, model, machine, lowering: name };
    }
    if (!given || !isOwn) return { ...edited, model, lowering: undefined };
    const [first, ...rest] = given.sources;
    const text = valueIn("#lowered");
    const origins = isEdited || !isSame(text, first.text) ? undefined : given.origins;
    return { ...edited, model, lowering: { ...given, sources: [{ ...first, text }, ...rest], origins } };
  }
}

export function hintFor({ lowering }: Case, isEditing: boolean): string {
  if (!isEditing)
    return lowering ? "Point at an instruction to light the IR operation that it comes from, or the reverse." : "";
  return typeof lowering === "object"
    ? `The page cannot make the text from ${lowering.by} anew. Edit both sides, or choose a built-in lowering. Ctrl+Enter checks.`
    : "Ctrl+Enter checks.";
}
