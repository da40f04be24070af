import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { reopen } from "../../../src/explorer/campaign/finding.js";
import { Baseline } from "../../../src/explorer/node/baseline.js";
import { readCampaign, readFinding } from "../../../src/explorer/node/campaign-folder.js";
import { storedCampaign } from "../../../src/explorer/node/schemas.js";
import { explore, InputError, loadLowering } from "../../../src/index.js";
import { program, scratch } from "../../support/cli.js";
import { root } from "../../support/needs.js";

/** Commit 7630998 wrote these. */
const fixtures = join(root, "test", "fixtures", "version-1");
const campaign = join(fixtures, "campaign");
const finding = join(
  campaign,
  readdirSync(campaign).find((name) => name.startsWith("load-acquire")),
);
const { folder, save } = scratch();
const jsonIn = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

function copyOf(name) {
  cpSync(join(fixtures, name), join(folder, name), { recursive: true });
  return join(folder, name);
}

describe("what version 1 stored", () => {
  it.each(["campaign", "gpu-campaign"])("is read whole: %s", (name) => {
    expect(storedCampaign(readCampaign(join(fixtures, name)))).toMatchObject(jsonIn(fixtures, name, "campaign.json"));
  });

  it("resumes, with its finding, and checks no program twice", async () => {
    const out = copyOf("campaign");
    const phases = [];
    const report = await explore({ out, resume: true, runs: 100, onProgress: ({ phase }) => phases.push(phase) });
    expect(report).toMatchObject({ verdict: "violated", checked: 100, seed: 5, findings: [{ cause: "load acquire" }] });
    expect(report.findings[0].program).toContain("acquire");
    expect([phases[0], phases.at(-1)]).toEqual(["resumed", "finished"]);
    const seen = readFileSync(join(out, "seen.bin")).toString("hex").match(/.{16}/g);
    expect(new Set(seen).size).toBe(100);
  });

  it("replays a finding, from its JSON and by its scripts", () => {
    expect(readFinding(finding)).toEqual(jsonIn(finding, "finding.json"));
    expect(reopen(readFinding(finding)).comparison.verdict).toBe("violated");
    const env = { ...process.env, FENCELINE: `${process.execPath} ${program}` };
    const statusOf = (script) => spawnSync("sh", [join(finding, script)], { env }).status;
    expect([statusOf("replay.sh"), statusOf("interesting.sh")]).toEqual([1, 0]);
  });

  it("knows the findings of a baseline", async () => {
    const lowering = await loadLowering(join(fixtures, "broken.lowering"));
    const { findings } = await explore({ lowering, seed: 6, runs: 64, baseline: join(fixtures, "baseline.json") });
    expect(findings).toMatchObject([{ cause: "load acquire", known: true }]);
  });
});

describe("a damaged file", () => {
  it.each([
    ['{"version": 1, "findings": null}', 'its "findings" should be Array, and is null'],
    ['{"version": 1, "findings": [{"subject": "x"}]}', 'it has no "findings.0.cause"'],
    ['{"version": 2, "findings": []}', "has version 2, and only 1 is known"],
    ['{"findings": []}', 'it has no "version"'],
    ["7", "it should be Object"],
    ["{", "not valid JSON"],
  ])("%s is refused with its cause", (text, cause) => {
    expect(() => new Baseline(save("baseline.json", text))).toThrow(cause);
  });

  it.each([
    ["campaign.json", campaign, readCampaign],
    ["finding.json", finding, readFinding],
  ])("is bad input, whichever field of %s is null", (name, from, read) => {
    const stored = jsonIn(from, name);
    const damage = (parent) => {
      for (const [key, value] of Object.entries(parent).slice(0, Array.isArray(parent) ? 1 : 16)) {
        parent[key] = null;
        save(name, JSON.stringify(stored));
        expect(() => read(folder), key).toThrow(InputError);
        parent[key] = value;
        if (typeof value === "object") damage(value);
      }
    };
    damage(stored);
  });
});
