/** A compiler's output for many programs is loaded once for each of them, so what is made of it is kept. */
import type { SourceText } from "../syntax/diagnostic.js";

/** Less text is seldom loaded twice, and keeping it would only burden the garbage collector. */
const leastKeptLength = 4096;

export const isWorthKeeping = (sources: readonly SourceText[]): boolean =>
  sources.reduce((sum, { text }) => sum + text.length, 0) > leastKeptLength;
