import type { DataLayout } from "../layout.js";

/** What a target decides about C. */
export interface Platform {
  readonly triple: string;
  readonly layout: DataLayout;
  /** The widest atomic that needs no library call; 64 unless given. */
  readonly widestAtomicBits?: number;
}

export const isWindows = ({ triple }: Pick<Platform, "triple">): boolean => /windows|mingw/.test(triple);
export const isX86 = ({ triple }: Platform): boolean => /^(?:x86_64|i\d86)/.test(triple);

export const longBits = (platform: Platform): number => (isWindows(platform) ? 32 : 8 * platform.layout.pointerBytes);

export const charIsSigned = (platform: Platform): boolean =>
  isWindows(platform) ||
  /apple/.test(platform.triple) ||
  !/^(?:aarch64|arm|thumb|riscv|powerpc|ppc)/.test(platform.triple);
