/** What a memory system needs to know of a program, apart from its threads' paths. */
import type { Placement } from "../../syntax/program.js";
import type { Value } from "../values/value.js";
import type { Extent, Image } from "./image.js";

export interface Setting {
  /** The index of the instruction at each label. */
  readonly labels: ReadonlyMap<string, number>;
  readonly image: Image;
  /** The value of a register that nothing has set. */
  readonly initialRegister: (register: number) => Value;
  /** The memory whose final value is part of the outcome. */
  readonly observed: readonly Extent[];
  /** herd7's rule for a litmus test: jump back to each label this often, then drop the run. No iteration is dropped. */
  readonly litmus?: { readonly unroll: number; readonly countsCertainJumps: boolean };
  /** Whether races are judged, and the life of a block by happens-before, as they are in the IR. */
  readonly racesCount?: boolean;
  /** Whether a racy read gives `undef`. In C the race itself is undefined. */
  readonly racesGiveUndef?: boolean;
  /** The numbers that a `freeze` of `undef` is tried with. Without them it leaves the bits open. */
  readonly frozenValues?: () => readonly bigint[];
  /** Whether `malloc` may return a block that has been freed. */
  readonly reusesHeap?: boolean;
  /** What a stack slot holds before it is written, if not garbage. */
  readonly uninitialised?: (width: number) => Value;
  readonly placement?: readonly Placement[];
  /** Whether the program only compares addresses and threads' ids for equality, and never asks for its own id. */
  readonly hasOpaqueAddresses?: () => boolean;
}
