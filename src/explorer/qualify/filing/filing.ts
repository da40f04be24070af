/** What a compiler's maintainers need to know of a finding. It is plain data. */
import type { FindingKind } from "../root-cause.js";

export interface Filing {
  readonly kind: FindingKind;
  /** The line of the compiler's `--version` that has its number. A table has none. */
  readonly version?: string;
  readonly command: string;
  /** The smallest input that is compiled wrongly, and what the compiler makes of it. */
  readonly input: { readonly language: "llvm" | "c"; readonly text: string };
  readonly assembly?: string;
  /** The threads round it, where they are not part of the input. */
  readonly threads?: string;
  /** The outcome and its interleaving, or the compiler's last words. */
  readonly outcome: string;
  /** Sentences on the instruction to blame and the rule that is broken. */
  readonly explanation: readonly string[];
  /** The same input by the built-in table. */
  readonly reference?: { readonly table: string; readonly assembly: string };
  /** More files for the finding's folder, by name. */
  readonly files: Readonly<Record<string, string>>;
}
