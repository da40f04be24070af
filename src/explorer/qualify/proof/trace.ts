/** The paths of one call when every read of shared memory may give any value. */
import type { Barrier, Instruction } from "../../../semantics/program/event.js";
import type { Executable } from "../../../semantics/program/executable.js";
import type { Extent } from "../../../semantics/program/image.js";
import type { Thread } from "../../../semantics/program/thread.js";
import type { Value } from "../../../semantics/values/value.js";
import type { KeptRegister } from "../../../targets/contract/registers.js";
import type { Inputs, Placed } from "./unknowns.js";

export interface TraceEvent extends Placed {
  readonly kind: "read" | "write" | "fence";
  readonly annotations: number;
  readonly barrier?: Barrier;
  readonly detail: unknown;
  /** Of the write of an update or of an exclusive pair, the reads that are atomic with it. */
  readonly reads?: readonly TraceEvent[];
  /** These carry the dependencies of its address, and of all earlier branches. */
  readonly addressing: Value;
  readonly control: Value;
  readonly instruction: Instruction;
}

/** Something that no outcome shows, and that is wrong wherever its condition holds. */
export interface Hazard {
  readonly kind: "abi" | "progress";
  readonly cause: string;
  readonly condition: Value;
  readonly instruction: Instruction;
}

export interface Trace {
  /** A `retry` has come back to a loop's head in a state from which other traces go on. */
  readonly ending: "exit" | "retry" | "trap";
  readonly events: readonly TraceEvent[];
  /** All that holds of a run that takes this very path. */
  readonly guards: readonly Value[];
  /** Those of them that also hold after any number of further retries. */
  readonly invariants: readonly Value[];
  /** The events of iterations that were followed by another. Each has the invariants that held at the end of its own. */
  readonly repeated: ReadonlyMap<TraceEvent, readonly Value[]>;
  readonly failsSpuriously: boolean;
  readonly results: readonly Value[];
  /** It carries the dependencies of all the path's branches. */
  readonly control: Value;
  readonly hazards: readonly Hazard[];
}

/** One call, and the memory round it. */
export interface Call {
  readonly executable: Executable;
  readonly start: (thread: Thread) => void;
  readonly inputs: Inputs;
  /** The memory that other threads can reach. */
  readonly shared: readonly Extent[];
  /** Where the caller finds the arguments, and where it leaves the results. */
  readonly arguments: readonly Placed[];
  readonly results: readonly Extent[];
  /** The registers that the function must leave as it found them. */
  readonly kept: readonly KeptRegister[];
  /** Whether a register that nothing has set is an unknown, and not one fixed number. */
  readonly hasUnknownRegisters: boolean;
}

export const masksOf = ({ dependencies, pick }: Value): string => `${dependencies}/${pick}`;

/** The name of a path's events, annotations and dependencies, in which its arithmetic plays no part. */
export function skeletonOf({ ending, events, control }: Trace, { address: start, size }: Extent): string {
  const placeOf = ({ address, value }: TraceEvent): string => {
    const [from, to] = [address - start, address - start + value.width / 8];
    if (to <= 0 || from >= size) return "elsewhere";
    return from <= 0 && to >= size ? (to - from > size ? "around" : "at") : `${from / size}-${to / size}`;
  };
  const described = events.map((event) =>
    [
      event.kind,
      event.barrier?.name ?? placeOf(event),
      event.annotations,
      event.reads?.length,
      JSON.stringify(event.detail),
      ...[event.addressing, event.value, event.control].map(masksOf),
    ].join(),
  );
  return [...described, ending, masksOf(control)].join(";");
}
