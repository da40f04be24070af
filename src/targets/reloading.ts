/** A compiler's output for many programs is loaded once for each of them, so what is made of it is kept. */

import type { SourceText } from "../syntax/diagnostic.js";
import type { LoadRequest } from "./contract/target.js";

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

/** For a loader with a reader of its own: what `make` gave for the latest request with the same files and externals. */
export function reloaded<Made>(make: (request: LoadRequest) => Made): (request: LoadRequest) => Made {
  const latest = new WeakMap<SourceText, { readonly request: LoadRequest; readonly made: Made }>();
  return (request) => {
    const { sources, externals } = request;
    const known = latest.get(sources[0]);
    const isSame =
      known?.request.sources.length === sources.length &&
      known.request.sources.every((source, i) => source === sources[i]) &&
      JSON.stringify(known.request.externals) === JSON.stringify(externals);
    if (isSame) return known.made;
    const made = make(request);
    if (isWorthKeeping(sources)) latest.set(sources[0], { request, made });
    return made;
  };
}
