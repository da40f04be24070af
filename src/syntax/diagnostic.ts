/** A text with the name under which messages refer to it. */
export interface SourceText {
  readonly file: string;
  readonly text: string;
}

/** A stretch of one line. Lines and columns count from 1. */
export interface Span {
  readonly source: SourceText;
  readonly line: number;
  readonly column: number;
  readonly length: number;
}

/** Bad input or usage, or something that is not modelled: never a verdict, and never a fault of the tool. */
export class InputError extends Error {
  readonly span: Span | undefined;
  readonly help: string | undefined;

  constructor(span: Span | undefined, cause: string, options: { help?: string } = {}) {
    super(cause);
    this.name = "InputError";
    this.span = span;
    this.help = options.help;
  }

  /** Code that sees no file, such as an instruction's decoder, leaves the place to its caller. */
  at(span: Span | undefined): InputError {
    return this.span || !span ? this : new InputError(span, this.message, { help: this.help });
  }
}

/** Refuses by name something that is legal but outside the models. */
export function notModelled(what: string, span?: Span, help?: string): InputError {
  return new InputError(span, `${what} is not modelled`, { help });
}

export function spanAt(source: SourceText, offset: number, length = 1): Span {
  let line = 1;
  let start = 0;
  for (let end = source.text.indexOf("\n"); end >= 0 && end < offset; end = source.text.indexOf("\n", start)) {
    line++;
    start = end + 1;
  }
  return { source, line, column: offset - start + 1, length };
}

export function lineOf(span: Span): string {
  return (span.source.text.split("\n", span.line)[span.line - 1] ?? "").trimEnd();
}

const longestQuotedLine = 200;

export function formatDiagnostic(error: InputError): string {
  const { span } = error;
  const place = span ? `${span.source.file}:${span.line}:${span.column}: ` : "";
  const lines = [`${place}error: ${error.message}`];
  const quoted = span ? lineOf(span) : "";
  if (span && quoted && quoted.length <= longestQuotedLine && !/[^\P{Cc}\t]/u.test(quoted)) {
    const indent = quoted.slice(0, span.column - 1).replace(/[^\t]/g, " ");
    lines.push(quoted, indent + "^".repeat(Math.max(1, Math.min(span.length, quoted.length - indent.length))));
  }
  if (error.help) lines.push(`help: ${error.help}`);
  return lines.join("\n");
}

export function listWithOr(words: readonly string[]): string {
  return words.length < 2 ? words.join("") : `${words.slice(0, -1).join(", ")} or ${words.at(-1)}`;
}
