import type { SourceText, Span } from "./diagnostic.js";

export type SpanFinder = (offset: number, length?: number) => Span;

/** Turns offsets into spans without rescanning the text, for readers that place every instruction. */
export function spanFinder(source: SourceText): SpanFinder {
  const starts = [0];
  for (let end = source.text.indexOf("\n"); end >= 0; end = source.text.indexOf("\n", end + 1)) starts.push(end + 1);
  let latest = 0;
  return (offset, length = 1) => {
    // Readers go forwards, so most offsets are on the line of the one before.
    const isOnLatest = starts[latest] <= offset && latest + 1 < starts.length && offset < starts[latest + 1];
    let low = isOnLatest ? latest : 0;
    let high = isOnLatest ? latest : starts.length - 1;
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (starts[middle] <= offset) low = middle;
      else high = middle - 1;
    }
    latest = low;
    return { source, line: low + 1, column: offset - starts[low] + 1, length };
  };
}
