/** Wraps bare bytes in the least ELF file that llvm-objdump takes, since it reads no raw binary. */

export interface Stretch {
  readonly address: number;
  readonly bytes: readonly number[];
}

const headerSize = 64;
const names = new TextEncoder().encode("\0.text\0");

/** A 64-bit, little-endian executable for no machine, with a section of code for each stretch. */
export function elfOf(stretches: readonly Stretch[]): Uint8Array {
  const sections = stretches.length + 2;
  let offset = headerSize * (1 + sections);
  const file = new Uint8Array(stretches.reduce((size, { bytes }) => size + bytes.length, offset + names.length));
  const view = new DataView(file.buffer);
  const addSection = (index: number, type: number, flags: number, address: number, bytes: ArrayLike<number>): void => {
    const header = headerSize * (1 + index);
    view.setUint32(header, 1, true);
    view.setUint32(header + 4, type, true);
    for (const [i, value] of [flags, address, offset, bytes.length].entries())
      view.setBigUint64(header + 8 + 8 * i, BigInt(value), true);
    file.set(bytes, offset);
    offset += bytes.length;
  };
  const [executable, programBits, stringTable, allocatedCode] = [2, 1, 3, 6];
  file.set([0x7f, ...new TextEncoder().encode("ELF"), 2, 1, 1]);
  const fields = { 16: executable, 20: 1, 40: headerSize, 52: headerSize, 58: headerSize, 60: sections, 62: 1 };
  for (const [place, value] of Object.entries(fields)) view.setUint16(Number(place), value, true);
  addSection(1, stringTable, 0, 0, names);
  for (const [i, { address, bytes }] of stretches.entries())
    addSection(2 + i, programBits, allocatedCode, address, bytes);
  return file;
}
