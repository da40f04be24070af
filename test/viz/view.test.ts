import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { get } from "node:http";
import { createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { twoFaults } from "../support/campaigns.js";
import { example, fenceline, scratch, started } from "../support/cli.js";

const { folder, save } = scratch();

/** Starts the command, and gives a way to ask it for a path exactly as it is written. */
async function viewing(...args) {
  const { child, output, ended } = started(["view", ...args]);
  onTestFinished(() => child.kill());
  const [, port] = await vi.waitUntil(() => /http:\/\/127\.0\.0\.1:(\d+)\//.exec(output.stdout), 60_000);
  const ask = async (path, headers = {}) => {
    const [response] = await once(get({ host: "127.0.0.1", port, path, headers }), "response");
    return { status: response.statusCode, type: response.headers["content-type"], body: await text(response) };
  };
  return { ask, child, ended };
}

describe("fenceline view", () => {
  const campaign = join(folder, "campaign");
  let finding = "";
  beforeAll(() => {
    fenceline([
      "explore",
      "--lowering",
      save("faulty.lowering", twoFaults),
      "--seed",
      "1",
      "--runs",
      "200",
      "--out",
      campaign,
    ]);
    finding = readdirSync(campaign).find((name) => existsSync(join(campaign, name, "finding.json")));
  });

  it("serves a program's page and nothing beside it, until it is interrupted", async () => {
    const { ask, child, ended } = await viewing(example("message-passing.ll"), "--target", "aarch64");
    expect(await ask("/")).toMatchObject({ status: 200, body: expect.stringContaining("preserved") });
    expect((await ask("/store-buffering.litmus")).status).toBe(404);
    child.kill("SIGINT");
    expect((await ended).status).toBe(0);
  });

  it("answers only under a loopback name", async () => {
    const { ask } = await viewing(example("store-buffering.litmus"));
    expect((await ask("/", { host: "localhost:1" })).status).toBe(200);
    expect((await ask("/", { host: "localhost.example" })).status).toBe(403);
  });

  it("serves a finding", async () => {
    const { ask } = await viewing(join(campaign, finding));
    expect((await ask("/")).body).toContain("violated");
  });

  it("serves a campaign's files, and none outside its folder", async () => {
    symlinkSync(save("outside.txt", "outside"), join(campaign, "link.txt"));
    const { ask } = await viewing(campaign);
    expect((await ask("/")).body).toContain(`${finding}/graph.html`);
    expect((await ask(`/${finding}/graph.html`)).type).toMatch(/^text\/html/);
    for (const path of ["/../outside.txt", "/%2e%2e%2foutside.txt", "/link.txt", "/%", "/%00", `/${finding}`])
      expect((await ask(path)).status, path).toBe(404);
  });

  it("refuses a folder that is neither, and a port that is taken", async () => {
    mkdirSync(join(folder, "empty"));
    expect(fenceline(["view", join(folder, "empty")])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("neither"),
    });
    const server = createServer().listen(0, "127.0.0.1");
    onTestFinished(() => server.close());
    await once(server, "listening");
    const taken = fenceline(["view", example("store-buffering.litmus"), "--port", String(server.address().port)]);
    expect(taken).toMatchObject({ status: 2, stderr: expect.stringContaining("already in use") });
  });
});
