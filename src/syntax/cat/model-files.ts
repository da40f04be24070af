/** All the text of a user's model. It is plain data, fit to save or to send to a worker. */
import type { SourceText } from "../diagnostic.js";

export interface ModelFiles {
  readonly model: SourceText;
  readonly bell?: SourceText;
  /** The `.def` file, with the macros of C litmus tests. */
  readonly macros?: SourceText;
  /** By the names that `include` gives. Fenceline's own standard files stand in for those that are missing. */
  readonly included: Readonly<Record<string, SourceText>>;
  readonly variants: readonly string[];
  /** The names of checks to leave out. */
  readonly skipped?: readonly string[];
}
