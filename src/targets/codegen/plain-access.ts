/** Loads and stores that are not atomic, in pieces that the machine has. */
import { binary, displaced, resize } from "./arithmetic.js";
import type { Builder, Operands } from "./builder.js";
import type { Scalar } from "./steps.js";

/** Where an access goes. */
export interface Place {
  readonly address: Scalar;
  /** The selector for its address space. */
  readonly space: string;
}

/** The selectors that a place adds to a situation. */
export function placeWords({ address: { sum }, space }: Place): string {
  return sum ? ` ${space} ${sum.wraps ? "wrapping" : "nowrap"}` : ` ${space}`;
}

export function placeOperands({ address }: Place, value?: Scalar, expected?: Scalar): Operands {
  const { sum } = address;
  const displacement = sum ? BigInt.asUintN(address.bits, sum.displacement).toString() : "0";
  return { address, base: sum?.base ?? address, displacement, value, expected };
}

export const placeAt = (b: Builder, { address, space }: Place, offset: number): Place => ({
  address: offset === 0 ? address : displaced(b, address, BigInt(offset)),
  space,
});

const storedBits = (bits: number): number => 8 * Math.ceil(bits / 8);

/** Calls `access` with the lowest bit, the width and the place of each piece. */
function forEachPiece(
  b: Builder,
  place: Place,
  total: number,
  access: (low: number, bits: number, at: Place) => void,
): void {
  for (let low = 0; low < total; ) {
    const bits = Math.min(b.generator.wordBits, 1 << (31 - Math.clz32(total - low)));
    access(low, bits, placeAt(b, place, (b.context.hardware.layout.bigEndian ? total - low - bits : low) / 8));
    low += bits;
  }
}

export function plainLoad(b: Builder, place: Place, width: number): Scalar {
  const total = storedBits(width);
  const { wordBits } = b.generator;
  const words: Scalar[] = [];
  forEachPiece(b, place, total, (low, bits, at) => {
    const result = b.fresh(bits);
    b.fill(b.template("read", `i${bits}${placeWords(at)}`), bits, placeOperands(at), result);
    const piece = bits === total ? result : resize(b, result, b.containerOf(total));
    const shift = low % wordBits;
    const lower = shift === 0 ? undefined : words.pop();
    words.push(lower ? binary(b, "or", lower, binary(b, "shl", piece, b.constant(piece.bits, shift))) : piece);
  });
  return { bits: width, words: words.map((word) => word.words[0]) };
}

export function plainStore(b: Builder, place: Place, value: Scalar): void {
  const whole = resize(b, value, storedBits(value.bits));
  const { wordBits } = b.generator;
  forEachPiece(b, place, whole.bits, (low, bits, at) => {
    let word: Scalar = { bits: b.containerOf(whole.bits), words: [whole.words[Math.floor(low / wordBits)]] };
    if (low % wordBits !== 0) word = binary(b, "lshr", word, b.constant(word.bits, low % wordBits));
    b.perform("write", bits, placeOperands(at, resize(b, word, bits)), placeWords(at));
  });
}
