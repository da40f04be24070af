import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, renameSync } from "node:fs";
import { createServer } from "node:net";
import { basename, join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { twoFaults } from "../support/campaigns.js";
import { example, fenceline, scratch, started } from "../support/cli.js";
import { describeWith } from "../support/needs.js";

const { folder, save } = scratch();
const out = (name) => ["--out", join(folder, name), "--json"];
const patience = { timeout: 60_000, interval: 20 };

/** A wrapper whose child hangs for longer than any test may take. */
function hanging(name) {
  const record = join(folder, `${name}.pid`);
  const llc = save(
    `${name}.sh`,
    `#!/bin/sh\n[ "$1" = --version ] && exit 1\nsleep 1000 &\necho $! >"${record}"\nwait\n`,
    0o755,
  );
  const child = () => (existsSync(record) ? Number(readFileSync(record, "utf8")) : 0);
  const isGone = () => {
    try {
      return !process.kill(child(), 0);
    } catch {
      return true;
    }
  };
  return { flags: ["--target", "aarch64", "--llc", llc], child, isGone };
}

describe("a compiler that hangs", () => {
  it("is ended with its children at the timeout", async () => {
    const { flags, isGone } = hanging("timeout");
    const { status, stderr } = fenceline(["check", example("message-passing.ll"), ...flags, "--timeout", "1"]);
    expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringMatching(/hangs/) });
    await vi.waitUntil(isGone, patience);
  });

  it.each([
    ["SIGTERM", ["explore", ...out("term")], 3],
    ["SIGINT", ["check", example("message-passing.ll")], null],
  ])("does not outlive a %s", async (signal, args, status) => {
    const { flags, child, isGone } = hanging(signal);
    const command = started([...args, ...flags, "--timeout", "1000"]);
    await vi.waitUntil(child, patience);
    command.child.kill(signal);
    expect((await command.ended).status).toBe(status);
    await vi.waitUntil(isGone, patience);
  });

  it("does not keep a campaign past its time, nor a second one waiting for the folder", async () => {
    const { flags, child } = hanging("time");
    const first = started(["explore", ...flags, "--timeout", "1000", "--time", "3", ...out("time")]);
    await vi.waitUntil(child, patience);
    first.child.kill("SIGSTOP");
    const second = fenceline(["explore", "--target", "x86_64", ...out("time")]);
    first.child.kill("SIGCONT");
    expect(second).toMatchObject({ status: 2, stderr: expect.stringMatching(/another campaign is running/) });
    expect((await first.ended).last()).toMatchObject({ verdict: "inconclusive", checked: 0 });
  });

  it("is given up if it keeps hanging", () => {
    const result = fenceline([
      "explore",
      ...hanging("always").flags,
      "--timeout",
      "0.1",
      "--runs",
      "500",
      ...out("always"),
    ]);
    expect(result.last().reason).toMatch(/given up after 5 hangs in a row/);
    expect(result.status).toBe(3);
  });
});

describe("a queue that accepts a connection and says nothing", () => {
  it("is given up", async () => {
    const server = createServer(() => {}).listen(0, "127.0.0.1");
    await once(server, "listening");
    const queue = `redis://127.0.0.1:${server.address().port}`;
    const result = await started(["explore", "--target", "x86_64", "--queue", queue, ...out("silent")]).ended;
    server.close();
    expect(result.status).toBe(2);
    expect(result.stdout + result.stderr).toMatch(/no answer in 5 seconds/);
  });
});

describeWith(["llc-22"], "a compiler that crashes, and then hangs while the crash is shrunk", () => {
  it("is ended by a signal, and the crash is still reported", async () => {
    const [state, record] = [join(folder, "shrinking", "campaign.json"), join(folder, "shrinking.pid")];
    const script = `#!/bin/sh
[ "$1" = --version ] && exec llc-22 --version
grep -q '"programs": *2' "${state}" && echo $$ >"${record}" && exec sleep 1000
kill -SEGV $$
`;
    const flags = ["--target", "aarch64", "--llc", save("crashing", script, 0o755), "--timeout", "1000"];
    const command = started(["explore", ...flags, "--runs", "2", ...out("shrinking")]);
    await vi.waitUntil(() => existsSync(record), patience);
    command.child.kill("SIGTERM");
    expect((await command.ended).last()).toMatchObject({ unchecked: [{ cause: expect.stringMatching(/SIGSEGV/) }] });
  });
});

describe("a used folder", () => {
  const campaign = ["explore", "--lowering", save("broken.lowering", twoFaults), "--seed", "1"];

  it("keeps its earlier campaign, whose scripts need no set-up, and resumes without a finding that was moved", () => {
    const [{ path }] = fenceline([...campaign, "--runs", "64", ...out("used")]).last().findings;
    const moved = join(folder, "reported");
    renameSync(path, moved);
    expect(fenceline([...campaign, "--runs", "65", "--resume", ...out("used")]).last()).toMatchObject({ checked: 65 });
    const statusOf = (script) => spawnSync("sh", [join(moved, script)], { env: { PATH: "/usr/bin:/bin" } }).status;
    expect([statusOf("replay.sh"), statusOf("interesting.sh")]).toEqual([1, 0]);
    renameSync(moved, path);
    expect(fenceline(["explore", "--target", "x86_64", "--runs", "5", ...out("used")]).status).toBe(0);
    expect(readFileSync(join(folder, "used", "index.html"), "utf8")).toContain(`${basename(path)}/graph.html`);
  });
});

describe("the clock", () => {
  it("makes an audit inconclusive", () => {
    const result = fenceline(["audit", "--target", "ppc64le", "--time", "0.05", "--json"]);
    expect(result.last()).toMatchObject({ verdict: "inconclusive", reason: expect.stringMatching(/clock/) });
    expect(result.status).toBe(3);
  });

  it("is named by a tour that it cut short", () => {
    expect(fenceline(["explore", "--time", "0.05", "--seed", "1", ...out("tour")]).last().cut).toBe(true);
  });
});

describeWith(["llc-22"], "a crash that needs a large module", () => {
  it("is recorded with that module", () => {
    const script =
      '#!/bin/sh\ntext=$(cat)\n[ "$(echo "$text" | grep -c ^define)" -gt 12 ] && kill -SEGV $$\necho "$text" | llc-22 "$@"\n';
    const llc = save("large", script, 0o755);
    const result = fenceline([
      "explore",
      "--target",
      "aarch64",
      "--llc",
      llc,
      "--runs",
      "12",
      "--seed",
      "1",
      ...out("big"),
    ]);
    expect(result.last()).toMatchObject({
      checked: 12,
      unchecked: [{ cause: expect.stringMatching(/many programs.*SIGSEGV/) }],
    });
    expect(readFileSync(result.last().unchecked[0].path, "utf8").match(/^define/gm).length).toBeGreaterThan(12);
    expect(result.status).not.toBe(0);
  });
});
