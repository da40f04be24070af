/** The form in which a case is changed: its texts, its target, its lowering and its model. */
import { select } from "d3";
import type { Case } from "../case.js";
import type { Draft } from "../draft.js";
import { CodeEditor, type EditorListeners } from "./code-editor.js";
import { element } from "./layout.js";
import type { PageData, Refusal } from "./protocol.js";

/** The value of the choice that stands for no target, or for the lowered text that came with the page. */
const asGiven = "";

const valueIn = (selector: string): string => select(selector).property("value");

function offer(selector: string, choices: readonly (readonly [value: string, text: string])[], chosen: string): void {
  select(selector)
    .selectAll("option")
    .data(choices)
    .join("option")
    .attr("value", ([value]) => value)
    .text(([, text]) => text);
  select(selector).property("value", chosen);
  element(selector)
    .closest("label")
    ?.toggleAttribute("hidden", choices.length === 0);
}

const named = (names: readonly string[]): [string, string][] => names.map((name) => [name, name]);
/** An editor has no carriage returns, and losing them is no edit. */
const asEdited = (text: string): string => text.replace(/\r\n?/g, "\n");
const unlessSame = (value: string, own: string | undefined): string | undefined => (value === own ? undefined : value);

const programOf = ({ written, source }: Case): Case["source"] => written?.source ?? source;
const ownTargetOf = ({ lowering, machine }: Case): string => (lowering && machine?.target) ?? asGiven;
/** The page has a reader of C, and no compiler. */
const isReadOnly = ({ written }: Case): boolean => written !== undefined && written.defines === undefined;

export class Editor {
  private readonly program: CodeEditor;
  private readonly lowered: CodeEditor;
  private original: Case | undefined;
  /** The lowered text as its table or compiler made it, if that is known. */
  private made: string | undefined;

  constructor(
    private readonly data: PageData,
    listeners: EditorListeners,
  ) {
    this.program = new CodeEditor(element("#program"), "Program", listeners);
    this.lowered = new CodeEditor(element("#lowered"), "Lowered program", listeners);
  }

  open(original: Case, draft: Draft): void {
    const { lowerings, models } = this.data;
    const isLitmus = original.language === "litmus";
    const ownModel = this.modelOf(original);
    this.original = original;
    this.program.open(draft.program ?? programOf(original).text, isReadOnly(original));
    const targets = [[asGiven, "none"] as const, ...named(Object.keys(lowerings))];
    offer("#target", isLitmus ? [] : targets, draft.target ?? ownTargetOf(original));
    offer("#model", isLitmus ? [] : named([...new Set([ownModel, ...models])]), draft.model ?? ownModel);
    this.offerLowerings(draft.lowering);
    if (draft.lowered !== undefined) this.lowered.open(draft.lowered);
  }

  private modelOf({ model = this.data.models[0] }: Case): string {
    return typeof model === "object" ? model.model.file : model;
  }

  /** After the target has changed. */
  offerLowerings(chosen?: string): void {
    const { original } = this;
    const own = original?.lowering;
    const target = valueIn("#target");
    const isOwn = original !== undefined && target === ownTargetOf(original);
    const builtIn = Object.hasOwn(this.data.lowerings, target) ? this.data.lowerings[target] : [];
    const given = typeof own === "object" && isOwn ? [[asGiven, `from ${own.by}`] as const] : [];
    const usual = isOwn ? (typeof own === "string" ? own : asGiven) : (builtIn[0] ?? asGiven);
    offer("#lowering", [...given, ...named(builtIn)], chosen ?? usual);
    this.dropLowered();
  }

  /** After the lowering has changed. */
  dropLowered(): void {
    const own = this.original?.lowering;
    const isGiven = typeof own === "object" && valueIn("#lowering") === asGiven;
    this.showLowered(isGiven ? own.sources[0].text : "");
  }

  showLowered(text: string): void {
    this.made = asEdited(text);
    if (this.lowered.text !== this.made || text === "") this.lowered.open(text);
  }

  /** What the form now has that its case has not. */
  read(): Draft {
    const { original } = this;
    if (!original) return {};
    const program = unlessSame(this.program.text, asEdited(programOf(original).text));
    if (original.language === "litmus") return { program };
    const own = original.lowering;
    const target = unlessSame(valueIn("#target"), ownTargetOf(original));
    return {
      program,
      lowered: unlessSame(this.lowered.text, this.made),
      target,
      lowering: unlessSame(valueIn("#lowering"), typeof own === "string" && target === undefined ? own : asGiven),
      model: unlessSame(valueIn("#model"), this.modelOf(original)),
    };
  }

  mark(refusal: Refusal | undefined): void {
    const isInProgram = this.original !== undefined && refusal?.at?.file === programOf(this.original).file;
    this.program.mark(isInProgram ? refusal : undefined);
    this.lowered.mark(isInProgram ? undefined : refusal);
  }

  setEditing(isEditing: boolean): void {
    const { original } = this;
    const hasLowering = element("#lowering").children.length > 0;
    const own = original?.lowering;
    const hints = [
      original && isReadOnly(original) && "The page has no compiler for this program, so it cannot be edited here.",
      typeof own === "object" &&
        valueIn("#lowering") === asGiven &&
        `The page cannot run ${own.by}, so its code does not follow an edit of the program.`,
      "Ctrl+Enter checks.",
    ];
    const pointing = hasLowering ? "Point at a line to light the lines that belong to it on the other side." : "";
    select("#edit").attr("aria-pressed", isEditing);
    select("#editors").property("hidden", !isEditing);
    select("#listings").property("hidden", isEditing);
    select("#lowered").property("hidden", !hasLowering);
    select("#hint").text(isEditing ? hints.filter(Boolean).join(" ") : pointing);
  }
}
