/** A compiler's output for many programs is loaded once for each of them, so what is made of it is kept. */
import type { SourceText } from "../syntax/diagnostic.js";

/** Less text is seldom loaded twice, and keeping it would only burden the garbage collector. */
const leastKeptLength = 4096;

export const isWorthKeeping = (sources: readonly SourceText[]): boolean =>
  sources.reduce((sum, { text }) => sum + text.length, 0) > leastKeptLength;

/** Remembers what `make` gives for as long as its argument lives, where that is worth keeping. */
export function kept<Key extends object, Made>(make: (key: Key) => Made): (key: Key, isWorth: boolean) => Made {
  const made = new WeakMap<Key, Made>();
  return (key, isWorth) => {
    const value = made.get(key) ?? make(key);
    if (isWorth) made.set(key, value);
    return value;
  };
}
