import { InputError, type SourceText, type Span, spanAt } from "./diagnostic.js";
import type { Limits } from "./limits.js";

export function checkFileSize(source: SourceText, limits: Limits): void {
  if (source.text.length <= limits.fileSize) return;
  throw new InputError(spanAt(source, 0), `the file is larger than the limit of ${limits.fileSize} bytes`);
}

export function checkThreadCount(count: number, limits: Limits, span: Span | undefined): void {
  if (count > limits.threads) throw new InputError(span, `${count} threads are past the limit of ${limits.threads}`);
}

export function nestedTooDeeply(limits: Limits, span: Span): InputError {
  return new InputError(span, `this is nested deeper than the limit of ${limits.nesting}`);
}
