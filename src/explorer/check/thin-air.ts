/**
 * The rule against thin air is built on syntactic dependencies, which compilers rightly remove. So it may shorten a
 * search but never decides a violation: before one is reported, the IR machine is asked again with the rule off.
 */

import { allowsLoadBuffering, type IrModel, irMemorySystem } from "../../semantics/ir/models.js";
import { isAccess } from "../../semantics/program/event.js";
import { contains, partOf } from "../../semantics/program/fragments.js";
import type { Extent } from "../../semantics/program/image.js";
import { replay } from "../../semantics/search/replay.js";
import { valueIn, type Witness } from "../../semantics/search/run.js";
import type { Limits } from "../../syntax/limits.js";
import { type Behaviour, behaviourOf } from "./behaviour.js";

/** Each value that a target's run reads or writes, at the address that its place has in the source. */
function valuesSeen(witness: Witness, source: Behaviour): (Extent & { bits: bigint })[] {
  const { machine, states } = replay(witness);
  const last = states[states.length - 1];
  const symbols = [...witness.executable.image.symbols];
  return witness.paths.flatMap(({ events }, thread) =>
    events.filter(isAccess).flatMap((event) => {
      const bits = valueIn(machine, last, thread, event.value);
      const touched = symbols.filter(
        ([, { address, size }]) => address < event.address + event.size && event.address < address + size,
      );
      const moves = touched.map(
        ([name, { address }]) => (source.executable.image.symbols.get(name)?.address ?? address) - address,
      );
      return (moves.length > 0 ? moves : [0]).map((move) => ({
        address: event.address + move,
        size: event.size,
        bits,
      }));
    }),
  );
}

/** What the source can do if a read may guess among the values that these runs hold for its location. */
export function withoutThinAirRule(
  source: Behaviour,
  witnesses: readonly Witness[],
  model: IrModel,
  limits: Limits | undefined,
): Behaviour {
  if (!allowsLoadBuffering(model)) return source;
  let seen: ReturnType<typeof valuesSeen> | undefined;
  const { program, cells, executable } = source;
  const known = new Map<number, bigint[]>();
  const guesses = (address: number, size: number): bigint[] => {
    seen ??= witnesses.flatMap((witness) => valuesSeen(witness, source));
    const place = { address, size };
    const key = 64 * address + size;
    const values = known.get(key) ?? [
      ...new Set(
        seen
          .filter((access) => contains(access, place))
          .map((access) => partOf(access.bits, access, place, executable.image.bigEndian)),
      ),
    ];
    known.set(key, values);
    return values;
  };
  return behaviourOf(
    program,
    cells,
    { ...executable, memorySystem: irMemorySystem(model, program.language, guesses) },
    { limits },
  );
}
