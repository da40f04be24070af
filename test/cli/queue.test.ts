import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { withOwnCompilers } from "../../src/explorer/node/worker-policy.js";
import { accountOf, programsIn, twoFaults } from "../support/campaigns.js";
import { fenceline, scratch, started } from "../support/cli.js";
import { describeWith } from "../support/needs.js";

const { folder, save } = scratch();
const patience = { timeout: 120_000, interval: 20 };

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

describeWith(["redis-server"], "a campaign on a queue", () => {
  const children = [];
  let port = 0;
  let server: ChildProcess;
  let queue = [];

  async function startServer() {
    server = spawn("redis-server", ["--bind", "127.0.0.1", "--port", String(port), "--save", "", "--dir", folder]);
    children.push(server);
    let log = "";
    server.stdout.on("data", (data) => {
      log += data;
    });
    await vi.waitUntil(() => log.includes("Ready to accept"), patience);
  }

  async function startWorker() {
    const worker = started(["worker", ...queue]);
    children.push(worker.child);
    await vi.waitUntil(() => worker.output.stderr.includes("ready"), patience);
    return worker;
  }

  beforeAll(async () => {
    port = await freePort();
    queue = ["--queue", `redis://127.0.0.1:${port}`];
  });
  afterAll(() => {
    for (const child of children) child.kill("SIGKILL");
  });

  it("says so where there is no server", () => {
    expect(fenceline(["worker", ...queue])).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/cannot reach the queue/),
    });
  });

  it("loses no program and counts none twice when a worker is killed and the server restarts empty", async () => {
    await startServer();
    const [first] = await Promise.all([startWorker(), startWorker()]);
    const out = join(folder, "queued");
    const args = [
      "explore",
      "--lowering",
      save("broken.lowering", twoFaults),
      "--seed",
      "7",
      "--runs",
      "3000",
      "--json",
    ];
    const campaign = started([...args, ...queue, "--out", out]);
    children.push(campaign.child);
    const passes = (programs) =>
      vi.waitUntil(() => existsSync(join(out, "campaign.json")) && programsIn(out) > programs, patience);
    await passes(0);
    first.child.kill("SIGKILL");
    await passes(programsIn(out));
    server.kill("SIGKILL");
    await once(server, "exit");
    expect(campaign.child.exitCode).toBeNull();
    await startServer();
    const queued = (await campaign.ended).last();
    expect(queued.checked).toBe(3000);
    expect(accountOf(queued)).toEqual(accountOf(fenceline([...args, "--out", join(folder, "local")]).last()));
  });

  it("does not make a worker run a compiler that it was not started with", async () => {
    const llc = save("llc", `#!/bin/sh\n[ "$1" = --version ] || touch "${join(folder, "ran")}"\n`, 0o755);
    const result = await started([
      "explore",
      "--target",
      "aarch64",
      "--llc",
      llc,
      "--runs",
      "5",
      ...queue,
      "--out",
      join(folder, "other"),
    ]).ended;
    expect(result).toMatchObject({ status: 2, stderr: expect.stringMatching(/started with no compiler/) });
    expect(existsSync(join(folder, "ran"))).toBe(false);
  });
});

describe("a worker", () => {
  const own = [{ compiler: { kind: "llc", path: "llc-22", flags: ["-O2"] }, version: "22.1" }];
  const asked = (flags, version = "22.1") =>
    withOwnCompilers({ loweringSource: { kind: "llc", path: "another-llc", flags } }, [version], own);

  it("runs its own llc, at the level that a job asks for", () => {
    expect(asked(["-O0", "-global-isel"])).toEqual({
      loweringSource: { kind: "llc", path: "llc-22", flags: ["-O0", "-global-isel"] },
    });
  });

  it("refuses a job for another version of its compiler", () => {
    expect(asked(["-O2"], "16.0")).toMatch(/llc-22 is 22.1, so it does not answer for another-llc, which is 16.0/);
  });

  it("refuses flags that it was not started with", () => {
    expect(asked(["-O2", "--load=plugin.so"])).toMatch(/does not run/);
  });
});
