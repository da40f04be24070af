/** The loops round a load-linked and a store-conditional, for any architecture that has words but no narrower ones. */
import type { Rows, Sequence } from "../contract/lowering.js";

/** The spelling of the lines that differ. Their arguments are placeholders. */
export interface LoopSyntax {
  /** With `isWord` it has 32 bits, and otherwise the operation's width. */
  readonly loadLinked: (to: string, address: string, isWord: boolean) => string;
  /** Stores `{new}`, which it may overwrite, and goes back to `{retry}` if that fails. */
  readonly storeConditional: (address: string, isWord: boolean) => Sequence;
  /** Goes to `{done}` unless the two are equal. */
  readonly leaveUnlessEqual: (a: string, b: string) => Sequence;
  readonly copy: (to: string, from: string) => string;
  /** A logical shift of a word by a register. */
  readonly shiftRight: (to: string, from: string, count: string) => string;
}

export interface LinkedLoops {
  readonly update: Sequence;
  readonly compareExchange: Sequence;
  /** These two change a byte or a halfword by way of the word that holds it. */
  readonly maskedUpdate: Sequence;
  readonly maskedCompareExchange: Sequence;
}

/**
 * The table gives the parts: `{operate}` makes `{new}` from `{result}`; `{signExtend}` copies `{result}` to `{new}`;
 * `{compared}` is the expected value, extended likewise; `{locate}` finds `{word}`, `{shift}` and `{mask}`; and
 * `{merge}` puts `{new}` into the rest of `{old}`.
 */
export function linkedLoops({
  loadLinked,
  storeConditional,
  leaveUnlessEqual,
  copy,
  shiftRight,
}: LoopSyntax): LinkedLoops {
  const whole = (...decide: string[]): Sequence => [
    "{retry}:",
    loadLinked("{result}", "{address}", false),
    ...decide,
    ...storeConditional("{address}", false),
    "{done}:",
  ];
  const masked = (...decide: string[]): Sequence => [
    "{locate}",
    "{retry}:",
    loadLinked("{old}", "{word}", true),
    shiftRight("{result}", "{old}", "{shift}"),
    ...decide,
    "{merge}",
    ...storeConditional("{word}", true),
    "{done}:",
  ];
  const replace = (seen: string): string[] => [...leaveUnlessEqual(seen, "{compared}"), copy("{new}", "{value}")];
  return {
    update: whole("{operate}"),
    compareExchange: whole(...replace("{result}")),
    maskedUpdate: masked("{operate}"),
    maskedCompareExchange: masked("{signExtend}", ...replace("{new}")),
  };
}

/** The parts `updateLoop` and `compareLoop`, where the loops are the same at every order. */
export function loopParts(syntax: LoopSyntax): Record<string, Rows> {
  const loops = linkedLoops(syntax);
  return {
    updateLoop: { any: loops.update, "i8 i16": loops.maskedUpdate },
    compareLoop: { any: loops.compareExchange, "i8 i16": loops.maskedCompareExchange },
  };
}

/** `{merge}`, given the mnemonic of a word's left shift by a register. The others are spelt alike everywhere. */
export const mergeWith = (shiftLeft: string): Rows => ({
  any: [
    `${shiftLeft} {new}, {new}, {shift}`,
    "xor {new}, {new}, {old}",
    "and {new}, {new}, {mask}",
    "xor {new}, {new}, {old}",
  ],
});

/** `select` by a mask, given the line that negates `{condition}` into `{mask}`. */
export const selectByMask = (negate: string): Rows => ({
  any: [negate, "xor {result}, {left}, {right}", "and {result}, {result}, {mask}", "xor {result}, {result}, {right}"],
});
