/** A campaign on disk: `campaign.json`, the fingerprints of its programs in `seen.bin`, and a folder for each finding. */
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../syntax/diagnostic.js";
import type { Batch } from "../campaign/batches.js";
import type { Finding } from "../campaign/finding.js";
import { type Fingerprint, fingerprintOf } from "../campaign/seen.js";
import type { CampaignState, Tally } from "../campaign/state.js";
import { type CheckConfig, nameOfLowering } from "../check/config.js";
import { onFile, writeAtomically } from "./files.js";
import { campaignSchema, findingSchema, storedCampaign } from "./schemas.js";
import { readStored, writeStored } from "./stored.js";

const fingerprintBytes = 8;
const secondsBetweenSaves = 1;

export const readCampaign = (folder: string): CampaignState =>
  readStored(join(folder, "campaign.json"), "campaign", campaignSchema);

export const readFinding = (folder: string): Finding =>
  readStored(join(folder, "finding.json"), "finding", findingSchema);

function unlessDamaged<Stored>(read: () => Stored): Stored | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** A user may have moved a finding away, which does not concern its campaign. */
export const savedFinding = (folder: string): Finding | undefined => unlessDamaged(() => readFinding(folder));

/** The numbers of the campaigns that were set aside in `earlier/`, latest first. */
function earlierNumbers(folder: string): number[] {
  const place = join(folder, "earlier");
  const names = existsSync(place) ? onFile(place, "read", () => readdirSync(place)) : [];
  return names
    .filter((name) => /^\d+$/.test(name))
    .map(Number)
    .sort((a, b) => b - a);
}

export const earlierCampaigns = (folder: string): CampaignState[] =>
  earlierNumbers(folder).flatMap(
    (number) => unlessDamaged(() => readCampaign(join(folder, "earlier", String(number)))) ?? [],
  );

function nameFor(cause: string, { loweringSource, machine }: CheckConfig): string {
  const words = cause
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "-")
    .slice(0, 60)
    .replace(/^-|-$/g, "");
  return `${words}-${(fingerprintOf(JSON.stringify([cause, nameOfLowering(loweringSource), machine]))[0] >>> 8).toString(16).padStart(6, "0")}`;
}

/** The same cause of the same configuration always has the same folder. The first release wrote `by-second` in it. */
export function findingFolder(folder: string, config: CheckConfig, cause: string): string {
  const name = nameFor(cause, config);
  return join(folder, existsSync(join(folder, name)) ? name : name.replaceAll("-by-second", "-second"));
}
export const tallyFile = (folder: string, config: CheckConfig, { kind, cause }: Tally): string =>
  join(folder, kind, `${nameFor(cause, config)}.ll`);

function* fingerprintsIn(bytes: Buffer): Generator<Fingerprint> {
  for (let at = 0; at < bytes.length; at += fingerprintBytes) yield [bytes.readInt32LE(at), bytes.readInt32LE(at + 4)];
}

export class CampaignFolder {
  private readonly log: string;
  private unsaved: number[] = [];
  private savedAt = 0;
  private savedCauses = 0;
  private readonly savedPrograms = new Map<string, string>();

  constructor(readonly path: string) {
    this.log = join(path, "seen.bin");
  }

  /** Moves the state of the campaign that was here to `earlier/`. Its findings stay where they are. */
  setEarlierAside(): void {
    const { path } = this;
    if (!existsSync(join(path, "campaign.json"))) return;
    const place = join(path, "earlier", String((earlierNumbers(path)[0] ?? 0) + 1));
    onFile(place, "write", () => {
      mkdirSync(place, { recursive: true });
      for (const name of ["campaign.json", "seen.bin"])
        if (existsSync(join(path, name))) renameSync(join(path, name), join(place, name));
    });
  }

  /** The programs that the state has counted. The log may run ahead of it, if the campaign was killed between the two. */
  open(state: CampaignState): Iterable<Fingerprint> {
    const size = state.programs * fingerprintBytes;
    if (size === 0) {
      writeStored(join(this.path, "campaign.json"), storedCampaign(state));
      writeAtomically(this.log, "");
      return [];
    }
    const bytes = existsSync(this.log) ? onFile(this.log, "read", () => readFileSync(this.log)) : undefined;
    if (!bytes || bytes.length < size)
      throw new InputError(undefined, `${this.log} is missing or cut short, so the campaign cannot go on`);
    onFile(this.log, "write", () => truncateSync(this.log, size));
    return fingerprintsIn(bytes.subarray(0, size));
  }

  add(state: CampaignState, { fingerprints }: Batch): void {
    for (const fingerprint of fingerprints) this.unsaved.push(...fingerprint);
    const hasNews = state.groups.length !== this.savedCauses;
    if (hasNews || Date.now() - this.savedAt >= 1000 * secondsBetweenSaves) this.save(state);
  }

  save(state: CampaignState): void {
    const bytes = Buffer.alloc(4 * this.unsaved.length);
    for (const [i, word] of this.unsaved.entries()) bytes.writeInt32LE(word, 4 * i);
    onFile(this.log, "write", () => appendFileSync(this.log, bytes));
    for (const tally of state.tallies) {
      const file = tallyFile(this.path, state.config, tally);
      if (this.savedPrograms.get(file) === tally.program) continue;
      writeAtomically(file, `; ${tally.cause.replace(/\s+/g, " ")}\n${tally.program}`);
      this.savedPrograms.set(file, tally.program);
    }
    writeStored(join(this.path, "campaign.json"), storedCampaign(state));
    this.unsaved = [];
    this.savedAt = Date.now();
    this.savedCauses = state.groups.length;
  }
}
