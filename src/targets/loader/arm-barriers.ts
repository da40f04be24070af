/** The barriers that AArch64 and ARMv7 share. */
import { barrierSets } from "../../semantics/cat/vocabulary.js";
import { type Barrier, Pair } from "../../semantics/program/event.js";
import { notModelled } from "../../syntax/diagnostic.js";
import { fence } from "./access.js";
import { expected, type Family, family } from "./decoder.js";

/** Every thread is in one inner shareable domain, so only `nsh` is too small. */
export function dataBarrier(mnemonic: string, option: string): Barrier {
  const name = `${mnemonic} ${option}`;
  const [, domain, kind] =
    /^(sy|ish|osh|nsh|)(ld|st)?$/.exec(option) ?? expected("a barrier option such as ish", option);
  if (domain === "nsh") return { name, orders: Pair.none };
  if (kind === "ld") return { name, orders: Pair.readRead | Pair.readWrite };
  if (kind === "st") return { name, orders: Pair.writeWrite | (mnemonic === "dsb" ? Pair.writeRead : Pair.none) };
  return { name, orders: Pair.all };
}

/** The options by their encoding. */
const options = " oshld oshst osh  nshld nshst nsh  ishld ishst ish  ld st sy".split(" ");

/** The sets of a `.cat` model: `DMB.ISHLD`, `DSB.SY`, `ISB`. */
export const armBarrierSets = barrierSets({
  ISB: "isb",
  ...Object.fromEntries(
    ["dmb", "dsb"].flatMap((kind) =>
      options.filter(Boolean).map((option) => [`${kind}.${option}`.toUpperCase(), `${kind} ${option}`]),
    ),
  ),
});

export const barriers: readonly Family[] = [
  family(/^(dmb|dsb)(?:\.(\w+))?$/, (line, mnemonic, suffix) => {
    const written = suffix || (line.optional(0)?.toLowerCase() ?? "sy");
    const option = /^[#\d]/.test(written) ? options[line.number(0, 0, 15)] : written;
    if (option === "") throw notModelled(`${mnemonic} ${written}`);
    return fence(dataBarrier(mnemonic, option));
  }),
  family(/^isb$/, (line) => {
    line.optional(0);
    return fence({ name: "isb", orders: Pair.none, synchronisesContext: true });
  }),
];
