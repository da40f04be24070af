/** The programs that a campaign has met, by a 64-bit fingerprint, in a table of fixed size. */

const slots = 1 << 21;
const ways = 4;

export type Fingerprint = readonly [number, number];

export function fingerprintOf(key: string): Fingerprint {
  let [a, b] = [0x811c9dc5, 0x9747b28c];
  for (let i = 0; i < key.length; i++) {
    const code = key.charCodeAt(i);
    a = Math.imul(a ^ code, 0x01000193);
    b = Math.imul(b ^ code, 0x5bd1e995);
    b ^= b >>> 15;
  }
  return [a ^ (a >>> 16), b | 1];
}

/** When it is full it forgets, and a forgotten program is merely checked again. */
export class Seen {
  private readonly table = new Int32Array(2 * slots);

  /** Whether it is new. */
  add([a, b]: Fingerprint): boolean {
    const { table } = this;
    const bucket = 2 * (a & (slots - ways));
    let free = bucket + 2 * ((b >>> 1) % ways);
    for (let at = bucket; at < bucket + 2 * ways; at += 2) {
      if (table[at] === a && table[at + 1] === b) return false;
      if (table[at + 1] === 0) free = at;
    }
    table[free] = a;
    table[free + 1] = b;
    return true;
  }
}
