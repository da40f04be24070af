/**
 * What a program's only thread does before it starts another leaves no events, if it is long. The thread has all of
 * memory to itself, and what it leaves there becomes the initial values.
 *
 * Argument. While a thread is alone, coherence gives each read its last write. Starting a thread synchronises on every
 * machine, so those writes come before all other accesses, as initial values do, and can be in no race. The thread
 * itself checks its uses of the heap meanwhile. If two runs leave different values, the shortcut is withdrawn.
 */
import type { Image, InitialByte } from "../program/image.js";
import { restart } from "../symbolic/restart.js";

/** A set-up with no more accesses than this stays in the witnesses, where it may help a reader. */
export const shortSetUp = 32;

export class SetUp {
  constructor(public state: "unused" | "used" | "withdrawn") {}

  /** Called in a run that has turned out to be long. */
  request(): void {
    if (this.state !== "unused") return;
    this.state = "used";
    throw restart;
  }

  /** Called at the end of the set-up, with the bytes that other threads can see. */
  publish(image: Image, bytes: Map<number, InitialByte>): void {
    image.setUp ??= bytes;
    const { setUp } = image;
    const isKnown = ([address, { bits, open }]: [number, InitialByte]): boolean => {
      const known = setUp.get(address);
      return known?.bits === bits && known.open?.mask === open?.mask && known.open?.kind === open?.kind;
    };
    if (setUp === bytes || (setUp.size === bytes.size && [...bytes].every(isKnown))) return;
    this.state = "withdrawn";
    throw restart;
  }
}
