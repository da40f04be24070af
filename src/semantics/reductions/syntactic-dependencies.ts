/**
 * The search over paths lets every syntactic dependency order a write, although in the IR only real ones do. Its answer
 * stands only where the paths cannot make a cycle of such dependencies and reads-from.
 *
 * Argument. A real dependency is a syntactic one: on the write's value or address, or on an earlier branch or address.
 * So the two rules differ only on an execution with a cycle of links from a read to a write that depends on it, each
 * write being the next link's source. A write that does not really depend on its read is made whatever the read
 * returns, so it is on a path that has been built. A cycle within one location breaks coherence, and one whose writes
 * all release to reads that acquire is a cycle of happens-before.
 */
import { Annotation, type Event, has, isWrite, overlap } from "../program/event.js";
import type { Path } from "../program/path.js";
import { indicesIn } from "../values/value.js";

interface Link {
  readonly thread: number;
  readonly read: Event;
  readonly write: Event;
}

function linksOf(threads: readonly (readonly Path[])[]): Link[] {
  const links: Link[] = [];
  const isSame = (a: Event, b: Event): boolean =>
    a.address === b.address && a.size === b.size && a.annotations === b.annotations;
  threads.forEach((paths, thread) => {
    for (const { events } of paths) {
      for (const write of events) {
        if (!isWrite(write)) continue;
        const { addressDependencies, dataDependencies, controlDependencies, earlierAddressDependencies } = write;
        let mask = addressDependencies | dataDependencies | controlDependencies | earlierAddressDependencies;
        mask |= write.value.needs;
        for (const index of write.pair < 0 ? indicesIn(mask) : [write.pair, ...indicesIn(mask)]) {
          const read = events[index];
          const isKnown = links.some(
            (link) => link.thread === thread && isSame(link.read, read) && isSame(link.write, write),
          );
          if (!isKnown) links.push({ thread, read, write });
        }
      }
    }
  });
  return links;
}

export function mayCloseCycle(threads: readonly (readonly Path[])[]): boolean {
  const links = linksOf(threads);
  const feeds = (a: Link, b: Link): boolean => overlap(a.write, b.read);
  const synchronises = ({ write }: Link, { read }: Link): boolean =>
    has(write, Annotation.release) &&
    has(read, Annotation.acquire) &&
    write.detail === undefined &&
    read.detail === undefined;
  return links.some((start) => {
    if (overlap(start.read, start.write)) return false;
    // Each link is reached at most twice: once with, and once without, a read that does not synchronise on the way.
    const reached: [Link, boolean][] = [[start, false]];
    for (const [from, wasRelaxed] of reached) {
      for (const to of links) {
        if (!feeds(from, to)) continue;
        const isRelaxed = wasRelaxed || (from.thread !== to.thread && !synchronises(from, to));
        if (to === start && isRelaxed) return true;
        if (!reached.some(([link, relaxed]) => link === to && relaxed === isRelaxed)) reached.push([to, isRelaxed]);
      }
    }
    return false;
  });
}
