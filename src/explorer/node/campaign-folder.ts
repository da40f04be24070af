/** A campaign on disk: `campaign.json`, the fingerprints of its programs in `seen.bin`, and a folder for each finding. */
import { appendFileSync, existsSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../syntax/diagnostic.js";
import type { Batch } from "../campaign/batches.js";
import { type Finding, findingVersion } from "../campaign/finding.js";
import { type Fingerprint, fingerprintOf } from "../campaign/seen.js";
import { type CampaignState, campaignVersion, type Tally } from "../campaign/state.js";
import { type CheckConfig, nameOfLowering } from "../check/config.js";
import { onFile, writeAtomically } from "./files.js";
import { readStored, writeStored } from "./stored.js";

const fingerprintBytes = 8;
const secondsBetweenSaves = 1;

const storedOf = ({ config: { loweringSource, ...config }, generator, ...rest }: CampaignState) => ({
  ...rest,
  subject: { ...config, route: loweringSource },
  drawing: generator,
});

export function readCampaign(folder: string): CampaignState {
  const { subject, drawing, ...rest } = readStored<ReturnType<typeof storedOf>>(
    join(folder, "campaign.json"),
    "campaign",
    campaignVersion,
    ["subject", "drawing", "batches", "programs", "groups", "tallies", "coverage"],
  );
  const { route, ...config } = subject;
  return { ...rest, config: { ...config, loweringSource: route }, generator: drawing };
}

export const readFinding = (folder: string): Finding =>
  readStored<Finding>(join(folder, "finding.json"), "finding", findingVersion, [
    "cause",
    "model",
    "program",
    "lowered",
    "violation",
  ]);

function nameFor(cause: string, { loweringSource, machine }: CheckConfig): string {
  const words = cause
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "-")
    .slice(0, 60)
    .replace(/^-|-$/g, "");
  return `${words}-${(fingerprintOf(JSON.stringify([cause, nameOfLowering(loweringSource), machine]))[0] >>> 8).toString(16).padStart(6, "0")}`;
}

/** The same cause of the same configuration always has the same folder. */
export const findingFolder = (folder: string, config: CheckConfig, cause: string): string =>
  join(folder, nameFor(cause, config));
export const tallyFile = (folder: string, config: CheckConfig, { kind, cause }: Tally): string =>
  join(folder, kind, `${nameFor(cause, config)}.ll`);

export class CampaignFolder {
  private readonly log: string;
  private unsaved: number[] = [];
  private savedAt = 0;
  private readonly savedPrograms = new Map<Tally, string>();

  constructor(
    readonly path: string,
    private readonly state: CampaignState,
  ) {
    this.log = join(path, "seen.bin");
  }

  /** The programs that the state has counted. The log may run ahead of it, if the campaign was killed between the two. */
  *earlierPrograms(): Generator<Fingerprint> {
    const size = this.state.programs * fingerprintBytes;
    if (size === 0) {
      // The state goes first: an older one must never be left beside an empty log.
      writeStored(join(this.path, "campaign.json"), storedOf(this.state));
      writeAtomically(this.log, "");
      return;
    }
    const bytes = existsSync(this.log) ? onFile(this.log, "read", () => readFileSync(this.log)) : undefined;
    if (!bytes || bytes.length < size)
      throw new InputError(undefined, `${this.log} is missing or cut short, so the campaign cannot go on`);
    onFile(this.log, "write", () => truncateSync(this.log, size));
    for (let at = 0; at < size; at += fingerprintBytes) yield [bytes.readInt32LE(at), bytes.readInt32LE(at + 4)];
  }

  add({ fingerprints }: Batch): void {
    for (const fingerprint of fingerprints) this.unsaved.push(...fingerprint);
    if (Date.now() - this.savedAt >= 1000 * secondsBetweenSaves) this.save();
  }

  save(): void {
    const { state } = this;
    const bytes = Buffer.alloc(4 * this.unsaved.length);
    for (const [i, word] of this.unsaved.entries()) bytes.writeInt32LE(word, 4 * i);
    onFile(this.log, "write", () => appendFileSync(this.log, bytes));
    for (const tally of state.tallies) {
      if (this.savedPrograms.get(tally) === tally.program) continue;
      writeAtomically(
        tallyFile(this.path, state.config, tally),
        `; ${tally.cause.replace(/\s+/g, " ")}\n${tally.program}`,
      );
      this.savedPrograms.set(tally, tally.program);
    }
    writeStored(join(this.path, "campaign.json"), storedOf(state));
    this.unsaved = [];
    this.savedAt = Date.now();
  }
}
