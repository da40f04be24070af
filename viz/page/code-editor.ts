/** One text in CodeMirror, with line numbers and errors in place. */
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import type { Refusal } from "./protocol.js";

export interface EditorListeners {
  readonly onEdit: () => void;
  readonly onSubmit: () => void;
}

export class CodeEditor {
  private readonly view: EditorView;

  constructor(
    parent: Element,
    private readonly label: string,
    private readonly listeners: EditorListeners,
  ) {
    this.view = new EditorView({ parent });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  /** A new text is no edit, and has no history. */
  open(text: string, isReadOnly = false): void {
    const { onEdit, onSubmit } = this.listeners;
    const submit = (): boolean => {
      onSubmit();
      return true;
    };
    const extensions = [
      lineNumbers(),
      lintGutter(),
      highlightActiveLine(),
      history(),
      keymap.of([{ key: "Mod-Enter", run: submit }, ...defaultKeymap, ...historyKeymap]),
      EditorState.readOnly.of(isReadOnly),
      EditorView.contentAttributes.of({ "aria-label": this.label, tabindex: "0" }),
      EditorView.updateListener.of(({ docChanged }) => docChanged && onEdit()),
    ];
    this.view.setState(EditorState.create({ doc: text, extensions }));
  }

  /** With no refusal, takes the mark away. */
  mark(refusal: Refusal | undefined): void {
    const { view } = this;
    const { doc } = view.state;
    if (!refusal?.at) {
      view.dispatch(setDiagnostics(view.state, []));
      return;
    }
    const { line, column, length } = refusal.at;
    const { from: start, to: end } = doc.line(Math.min(line, doc.lines));
    const from = Math.min(start + column - 1, end);
    const error = { from, to: Math.min(from + length, end), severity: "error", message: refusal.cause } as const;
    view.dispatch(setDiagnostics(view.state, [error]), { effects: EditorView.scrollIntoView(from, { y: "nearest" }) });
  }
}
