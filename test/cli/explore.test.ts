import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it, vi } from "vitest";
import { targets } from "../../src/targets/registry.js";
import { accountOf, programsIn, twoFaults } from "../support/campaigns.js";
import { fenceline, program, scratch, started } from "../support/cli.js";

const { folder, save } = scratch();
const out = (name) => ["--out", join(folder, name)];
const broken = ["explore", "--lowering", save("broken.lowering", twoFaults), "--seed", "5", "--json"];
const patience = { timeout: 120_000, interval: 20 };

describe("the tour", () => {
  it("finds every built-in lowering sound, shows a planted fault, and exits with 0", () => {
    const result = fenceline(["explore", "--runs", "900", "--seed", "1", "--json", ...out("tour")]);
    const { verdict, findings, lowerings, refused } = result.last();
    expect({ verdict, refused, status: result.status }).toEqual({ verdict: "preserved", refused: 0, status: 0 });
    expect(new Set(lowerings.map(({ target }) => target))).toEqual(new Set(targets.map(({ name }) => name)));
    expect(findings[0]).toMatchObject({ planted: true });
  });
});

describe("a campaign", () => {
  let local: ReturnType<typeof fenceline>;
  beforeAll(() => {
    local = fenceline([...broken, "--runs", "800", ...out("local")]);
  });

  it("goes on after a finding, and groups findings by cause", () => {
    const { verdict, checked, findings } = local.last();
    expect({ verdict, checked, status: local.status }).toEqual({ verdict: "violated", checked: 800, status: 1 });
    expect(findings.map(({ cause }) => cause)).toEqual(expect.arrayContaining(["load acquire", "fence release"]));
    expect(findings.length).toBeLessThan(5);
  });

  it("saves each finding as a folder whose scripts replay it", () => {
    const { path } = local.last().findings[0];
    expect(readdirSync(path)).toEqual(
      expect.arrayContaining([
        "program.ll",
        "lowered.s",
        "finding.json",
        "replay.sh",
        "interesting.sh",
        "lit-test.ll",
        "test.litmus",
        "graph.html",
      ]),
    );
    const run = (script, ...args) =>
      spawnSync(join(path, script), args, { env: { ...process.env, FENCELINE: `${process.execPath} ${program}` } })
        .status;
    const cured = save(
      "cured.ll",
      readFileSync(join(path, "program.ll"), "utf8").replace(/acquire|release/g, "seq_cst"),
    );
    expect([
      run("replay.sh"),
      run("interesting.sh"),
      run("interesting.sh", cured),
      run("interesting.sh", "--bisect"),
    ]).toEqual([1, 0, 1, 1]);
    expect(fenceline(["run", join(path, "program.ll")]).stdout).toMatch(/forbidden: .* holds/);
  });

  it("finds the same on two jobs", () => {
    expect(accountOf(fenceline([...broken, "--runs", "800", "--jobs", "2", ...out("jobs")]).last())).toEqual(
      accountOf(local.last()),
    );
  });

  it("finds the same after a kill and --resume", async () => {
    const { child, ended } = started([...broken, "--runs", "800", ...out("killed")]);
    await vi.waitUntil(
      () =>
        readdirSync(folder).includes("killed") &&
        readdirSync(join(folder, "killed")).includes("campaign.json") &&
        programsIn(join(folder, "killed")) > 0,
      patience,
    );
    child.kill("SIGKILL");
    await ended;
    expect(accountOf(fenceline(["explore", "--resume", "--json", ...out("killed")]).last())).toEqual(
      accountOf(local.last()),
    );
  });

  it("prints its summary on Ctrl-C, and calls itself inconclusive", async () => {
    const { child, ended } = started([
      "explore",
      "--target",
      "x86_64",
      "--time",
      "1000",
      "--json",
      ...out("interrupted"),
    ]);
    await vi.waitUntil(() => readdirSync(folder).includes("interrupted"), patience);
    child.kill("SIGINT");
    const result = await ended;
    expect(result.last()).toMatchObject({ verdict: "inconclusive", reason: expect.stringMatching(/interrupted/) });
    expect(result.status).toBe(3);
  });

  it("refuses to resume another campaign", () => {
    expect(fenceline(["explore", "--target", "x86_64", "--resume", ...out("local")])).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/is another/),
    });
  });

  it("fails only on findings that the baseline lacks", () => {
    const baseline = ["--baseline", join(folder, "baseline.json"), "--runs", "300", ...out("baseline")];
    const one = ["explore", "--lowering", save("one.lowering", twoFaults.split("fence release")[0])];
    expect(fenceline([...one, "--seed", "1", ...baseline]).status).toBe(0);
    expect(fenceline([...one, "--seed", "2", ...baseline]).status).toBe(0);
    expect(fenceline([...broken, ...baseline]).status).toBe(1);
  });

  it("records a compiler's crashes and hangs with their programs, and goes on", () => {
    const llc = save(
      "llc",
      '#!/bin/sh\n[ "$1" = --version ] && exit 1\ngrep -q cmpxchg && exec sleep 5\nkill -SEGV $$\n',
      0o755,
    );
    const args = [
      "explore",
      "--target",
      "aarch64",
      "--llc",
      llc,
      "--timeout",
      "0.3",
      "--runs",
      "12",
      "--seed",
      "1",
      "--json",
      ...out("crashes"),
    ];
    const result = fenceline(args);
    expect(result.last()).toMatchObject({ verdict: "inconclusive", checked: 0, refused: 12 });
    expect(
      result
        .last()
        .unchecked.map(({ cause }) => /crashes|hangs/.exec(cause)[0])
        .sort(),
    ).toEqual(["crashes", "hangs"]);
    for (const { path } of result.last().unchecked) expect(readFileSync(path, "utf8")).toMatch(/define .* @P0/);
    expect(result.status).toBe(3);
  });
});

describe("--exhaustive", () => {
  it("checks every cycle and says what that means", () => {
    const { verdict, exhaustive, checked } = fenceline([
      "explore",
      "--target",
      "x86_64",
      "--exhaustive",
      "4",
      "--json",
      ...out("all"),
    ]).last();
    expect({ verdict, exhaustive }).toEqual({
      verdict: "preserved",
      exhaustive: expect.stringMatching(/at most 4 accesses and fences/),
    });
    expect(checked).toBeGreaterThan(1000);
  });

  it("finds a fault, and claims nothing if it ends early", () => {
    expect(fenceline([...broken, "--exhaustive", "4", "--runs", "600", ...out("fault")]).status).toBe(1);
    expect(
      fenceline(["explore", "--target", "x86_64", "--exhaustive", "4", "--runs", "10", ...out("early")]).status,
    ).toBe(3);
  });
});

describe("audit", () => {
  it("shows the program that needs a barrier, and says where it found none", () => {
    const spare = save("spare.lowering", "fenceline-lowering 1\ntarget: x86_64\n\nfence acquire:\n  mfence\n");
    const results = fenceline(["audit", "--lowering", spare, "--runs", "600", "--seed", "1", "--json"]).lines();
    expect(results.find(({ weakening }) => /^fence seq_cst/.test(weakening))).toMatchObject({
      needed: true,
      program: expect.stringMatching(/fence seq_cst/),
    });
    expect(results.find(({ weakening }) => /^fence acquire/.test(weakening))).toMatchObject({ needed: false });
  });
});
