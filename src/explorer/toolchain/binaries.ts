/** Tells the binary files of a toolchain apart by their first bytes. */

const signatures = {
  bitcode: /^(?:4243c0de|dec0170b)/,
  // ELF, Mach-O, COFF for x86-64, i386 and Arm64, and COFF's large form.
  object: /^(?:7f454c46|c[ef]faedfe|(?:6486|4c01|64aa)..00|0000ffff0200)/,
  archive: /^213c(?:61726368|7468696e)3e/,
  universal: /^cafebabe/,
  windows: /^4d5a(?:9000|7800)/,
  wasm: /^0061736d/,
};

export type BinaryKind = keyof typeof signatures;

export function binaryKindOf(bytes: Uint8Array): BinaryKind | undefined {
  const start = [...bytes.subarray(0, 8)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  return (Object.keys(signatures) as BinaryKind[]).find((kind) => signatures[kind].test(start));
}

export const isBigEndianElf = (bytes: Uint8Array): boolean => bytes[0] === 0x7f && bytes[5] === 2;

/** Whether an object is a program or a library, which a linker has finished. */
export function isLinked(bytes: Uint8Array): boolean {
  const relocatable = 1;
  if (bytes[0] === 0x7f) return bytes[isBigEndianElf(bytes) ? 17 : 16] !== relocatable;
  return bytes[1] === 0xfa && bytes[12] !== relocatable;
}
