import { type DataLayout, defaultLayout } from "../layout.js";

/** What an architecture decides about C, whatever its operating system. */
export interface Dialect {
  /** The macros that are predefined as 1. */
  readonly macros: readonly string[];
  readonly hasUnsignedChar?: boolean;
  /** Where the scoped builtins heed their scope, the `syncscope` for each value of `__MEMORY_SCOPE_*`. */
  readonly scopes?: readonly (string | undefined)[];
}

/** What a target decides about C. */
export interface Platform {
  readonly triple: string;
  readonly layout: DataLayout;
  /** The widest atomic that needs no library call; 64 unless given. */
  readonly widestAtomicBits?: number;
  readonly dialect: Dialect;
}

/** For C that is read with no target. */
export const defaultPlatform: Platform = {
  triple: "x86_64-linux-gnu",
  layout: defaultLayout,
  dialect: { macros: ["__x86_64__"] },
};

export const isWindows = ({ triple }: Pick<Platform, "triple">): boolean => /windows|mingw/.test(triple);
export const isX86 = ({ triple }: Platform): boolean => /^(?:x86_64|i\d86)/.test(triple);

export const longBits = (platform: Platform): number => (isWindows(platform) ? 32 : 8 * platform.layout.pointerBytes);

export const charIsSigned = (platform: Platform): boolean =>
  isWindows(platform) || /apple/.test(platform.triple) || !platform.dialect.hasUnsignedChar;
