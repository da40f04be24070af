/** Keeps the address, the form, the worker and the screen in step with each other. */
import { select } from "d3";
import type { Case } from "../case.js";
import type { Draft } from "../draft.js";
import { addressIn, fragmentOf, isSameDraft } from "./address.js";
import { Checker } from "./checker.js";
import { Editor } from "./editor.js";
import type { Command, PageData, Position, Reply } from "./protocol.js";
import { Screen, type Staleness } from "./screen.js";

export class Workbench {
  readonly screen = new Screen();
  readonly editor: Editor;
  private readonly checker: Checker;
  private example: string | undefined;
  private original: Case | undefined;
  /** The draft that was last given to be checked, and the one whose result is on show. */
  private asked: Draft = {};
  private shown: Draft | undefined;
  private position: Position = {};
  /** Why the draft that was asked for has no result. */
  private failure: Staleness | undefined;
  private isEditing = false;

  constructor(
    private readonly data: PageData,
    script: string,
  ) {
    this.editor = new Editor(data, { onEdit: () => this.showVerdict(), onSubmit: () => this.check() });
    this.checker = new Checker(script, (reply) => this.hear(reply));
  }

  /** Shows what the address says. */
  visit(): void {
    const { example, draft, position } = addressIn(location.hash);
    const original = this.data.case ?? this.data.gallery?.find(({ id }) => id === example)?.case;
    select("#gallery").property("hidden", original !== undefined);
    select("#bench").property("hidden", original === undefined);
    if (original !== this.original) {
      this.checker.close();
      this.screen.clear(original?.title ?? original?.source.file ?? "");
      this.shown = undefined;
      scrollTo(0, 0);
    }
    [this.example, this.original] = [example, original];
    if (!original) {
      document.title = "Examples · Fenceline";
      return;
    }
    const isShown = this.shown && isSameDraft(draft, this.shown) && isSameDraft(draft, this.editor.read());
    if (!isShown) this.editor.open(original, draft);
    this.start(draft, position, isShown);
  }

  /** Checks what the form has, as a new entry of the history. */
  check(): void {
    const draft = this.editor.read();
    const position = { view: this.position.view };
    if (!isSameDraft(draft, this.asked))
      history.pushState(null, "", fragmentOf({ example: this.example, draft, position }));
    this.start(draft, position);
  }

  cancel(): void {
    this.checker.cancel();
    this.failure = "cancelled";
    this.showVerdict();
  }

  /** Another run or another view is a new entry of the history, and another step is not. */
  send(command: Command): void {
    if (["row", "ending", "view"].includes(command.type)) history.pushState(null, "", location.hash || "#");
    this.checker.send(command);
  }

  toggleEditing(): void {
    this.isEditing = !this.isEditing;
    this.editor.setEditing(this.isEditing);
  }

  private start(draft: Draft, position: Position, isShown = false): void {
    if (!this.original) return;
    [this.asked, this.failure] = [draft, undefined];
    this.checker.cancel();
    if (isShown) this.checker.send({ type: "restore", position });
    else this.checker.check({ type: "check", case: this.original, draft, position });
    select("#error").property("hidden", true);
    this.editor.mark(undefined);
    this.editor.setEditing(this.isEditing);
    this.showVerdict();
  }

  private showVerdict(): void {
    const draft = this.editor.read();
    const isCurrent = this.shown !== undefined && isSameDraft(draft, this.shown);
    const why = (isSameDraft(draft, this.asked) && this.failure) || "edited";
    this.screen.showVerdict(this.checker.isBusy ? "checking" : isCurrent ? undefined : why);
  }

  private hear(reply: Reply): void {
    const { asked, example } = this;
    if (reply.type === "frame") {
      this.position = reply.position;
      this.screen.showFrame(reply);
      if (this.shown && isSameDraft(asked, this.shown))
        history.replaceState(null, "", fragmentOf({ example, draft: asked, position: reply.position }));
      return;
    }
    if (reply.type === "result") {
      this.shown = asked;
      const isUntouched = asked.lowered === undefined && this.editor.read().lowered === undefined;
      if (isUntouched) this.editor.showLowered(reply.lowered ?? "");
      this.screen.showResult(reply, this.original?.title, asked.program !== undefined || asked.lowered !== undefined);
    } else {
      this.failure = "refused";
      select("#error").text(reply.text).property("hidden", false);
      if (reply.at && !this.isEditing) this.toggleEditing();
      this.editor.mark(reply);
    }
    this.showVerdict();
  }
}
