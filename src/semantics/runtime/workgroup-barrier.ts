/** A GPU's barrier, for the IR and for PTX: each thread announces its arrival in a cell, and waits for the others'. */
import { threadBase } from "../program/image.js";
import type { Thread } from "../program/thread.js";
import { add, isZero } from "../values/integer.js";
import { constant, type Value } from "../values/value.js";

interface Signalling {
  /** These write 1 to a cell of four bytes, and read one. */
  readonly announce: (cell: Value) => void;
  readonly look: (cell: Value) => Value;
  /** Whether the threads of one wavefront wait for each other too. */
  readonly awaitsOwnWavefront: boolean;
}

/** The register `count` holds the number of barriers that the thread has passed. */
export function workgroupBarrier(
  thread: Thread,
  count: number,
  { announce, look, awaitsOwnWavefront }: Signalling,
): void {
  const { placement = [], platform } = thread.executable;
  const passed = thread.get(count);
  thread.set(count, add(passed, constant(passed.width, 1)));
  const cellOf = (owner: number): Value =>
    constant(platform.pointerBits, threadBase(owner) + 64 + 4 * Number(passed.bits));
  announce(cellOf(thread.index));
  const own = placement[thread.index];
  for (const [other, { workgroup, wavefront }] of placement.entries()) {
    if (other === thread.index || workgroup !== own.workgroup || (wavefront === own.wavefront && !awaitsOwnWavefront))
      continue;
    if (thread.branch(isZero(look(cellOf(other))))) thread.block();
  }
}
