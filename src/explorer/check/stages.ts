/**
 * A check runs through more code than a processor's caches hold. Taking a few programs through each stage together,
 * before any goes on to the next, is a sixth quicker than taking one at a time.
 */

/** Work that pauses between its stages. */
export type Stages<Result> = Generator<void, Result, void>;

export function inLockstep<Result>(works: readonly Stages<Result>[]): Result[] {
  const steps = works.map((work) => work.next());
  while (steps.some(({ done }) => !done)) {
    for (let i = 0; i < works.length; i++) if (!steps[i].done) steps[i] = works[i].next();
  }
  return steps.map(({ value }) => value as Result);
}
