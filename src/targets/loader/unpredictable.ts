/** Instructions whose effect the manual leaves open. No verdict can rest on one, so each is refused by name. */
import type { Thread } from "../../semantics/program/thread.js";
import type { Value } from "../../semantics/values/value.js";
import { quoted } from "../../syntax/assembly/statements.js";
import { InputError } from "../../syntax/diagnostic.js";
import type { Line } from "./decoder.js";
import { spanned } from "./symbols.js";

const refusal = ({ mnemonic }: Line, cause: string): InputError =>
  new InputError(undefined, `${quoted(mnemonic)} is unpredictable when ${cause}`);

/** Litmus tests are read as herd7 reads them, which accepts these. */
export function unpredictableIf(line: Line, condition: unknown, cause: string): void {
  if (condition && !line.processor.litmus) throw refusal(line, cause);
}

/** A store-conditional, whose address is known, must have the address and the size of its load-reserve. */
export function requireMatchingReservation(thread: Thread, line: Line, address: Value, size: number): void {
  const reservation = thread.reservation();
  if (!reservation || line.processor.litmus) return;
  const isElsewhere = (reservation.address.bits ?? address.bits) !== address.bits;
  if (isElsewhere || reservation.value.width !== 8 * size)
    throw spanned(thread, refusal(line, `its ${isElsewhere ? "address" : "size"} is not that of the reservation`));
}
