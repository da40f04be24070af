/** Known findings, so that in CI only new ones fail. */
import { existsSync } from "node:fs";
import { baselineSchema } from "./schemas.js";
import { readStored, writeStored } from "./stored.js";

export interface Known {
  /** Where it shows: a target, or a file with its machine and function. */
  readonly subject: string;
  /** A campaign's cause, or the outcome that a check reports. */
  readonly cause: string;
}

export class Baseline {
  private readonly findings: Known[];
  /** Whether this run's findings are accepted and written. */
  readonly records: boolean;

  constructor(
    readonly file: string,
    updates = false,
  ) {
    const exists = existsSync(file);
    this.findings = exists ? readStored(file, "baseline", baselineSchema).findings : [];
    this.records = updates || !exists;
  }

  has(found: Known, matches: (known: string) => boolean = (known) => known === found.cause): boolean {
    return this.findings.some(({ subject, cause }) => subject === found.subject && matches(cause));
  }

  /** Whether the finding is known, or has been recorded now. */
  accepts(found: Known, matches?: (known: string) => boolean): boolean {
    if (this.has(found, matches)) return true;
    if (this.records) this.findings.push(found);
    return this.records;
  }

  save(): void {
    const stored = { version: 1, findings: this.findings };
    if (this.records) writeStored(this.file, stored);
  }
}
