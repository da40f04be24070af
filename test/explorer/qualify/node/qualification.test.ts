import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { loadLowering, qualify } from "../../../../dist/index.js";
import { configOf } from "../../../../src/explorer/check/node/resolve.js";
import { newSession } from "../../../../src/explorer/harness/node/session.js";
import { issueText } from "../../../../src/explorer/qualify/filing/issue.js";
import { configurationsOf } from "../../../../src/explorer/qualify/node/configurations.js";
import { fileCell } from "../../../../src/explorer/qualify/node/filing.js";
import { checkCells, examinerOf } from "../../../../src/explorer/qualify/node/part.js";
import { causeText } from "../../../../src/explorer/qualify/rows.js";
import { twoFaults } from "../../../support/campaigns.js";
import { fenceline, program, scratch } from "../../../support/cli.js";
import { describeWith, findProgram } from "../../../support/needs.js";

const { folder, save } = scratch();

describe("a qualification", () => {
  const [out, baseline] = ["out", "known.json"].map((name) => join(folder, name));

  /** It is interrupted after one more part of the matrix. */
  async function onePart(options) {
    const controller = new AbortController();
    const seen = new Set();
    const onProgress = ({ done }) => seen.add(done).size > 1 && controller.abort();
    const lowering = await loadLowering(save("two.lowering", twoFaults));
    return qualify({ lowering, out, baseline, jobs: 1, signal: controller.signal, onProgress, ...options });
  }

  it("saves its findings as it goes, resumes, and knows them from its baseline", async () => {
    const first = await onePart({});
    expect(first).toMatchObject({
      verdict: "violated",
      functions: 250,
      shortfall: expect.stringContaining("--resume"),
    });
    expect(first.findings.map(({ kind, cause }) => `${kind} ${cause.split(":")[0]}`).sort()).toEqual([
      "order fence",
      "order load",
    ]);
    for (const { path } of first.findings) {
      expect(readdirSync(path)).toEqual(expect.arrayContaining(["program.ll", "lowered.s", "issue.md", "test.ll"]));
      const env = { ...process.env, FENCELINE: `${process.execPath} ${program}` };
      expect(spawnSync("sh", [join(path, "replay.sh")], { env }).status).toBe(1);
    }
    const marked = [];
    const onFinding = ({ path }) => marked.push(readdirSync(path).includes("known.txt"));
    const second = await onePart({ resume: true, onFinding });
    expect(marked).toEqual([true, true]);
    expect([second.functions, second.findings.map(({ known }) => known)]).toEqual([500, [true, true]]);
  });

  it("refuses to resume another's state, and a feature with no target", () => {
    expect(fenceline(["qualify", "--target", "x86_64", "--out", out, "--resume"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("another compiler, or of other targets"),
    });
    expect(fenceline(["qualify", "--mattr", "+lse", "--out", out]).stderr).toContain("add --target");
  });

  it("is inconclusive when its time runs out", () => {
    const result = fenceline([
      "qualify",
      "--target",
      "x86_64",
      "--time",
      "0.1",
      "--json",
      "--out",
      join(folder, "short"),
    ]);
    expect([result.status, result.last().verdict]).toEqual([3, "inconclusive"]);
  });
});

const session = await newSession();
const fixed = { machine: true, level: true };
const only = (options) => configurationsOf(configOf(options), fixed)[0];
const filingOf = (cell, configuration) =>
  fileCell(cell, configuration, examinerOf(configuration, session), () => true).filing;

describeWith(["llc-16", "llc-22"], "the configurations of llc", () => {
  it("include a selector whose crash comes and goes", () => {
    const script = `#!/bin/sh\ncase "$*" in *-global-isel*) [ -e "$0.ran" ] || { touch "$0.ran"; kill -ABRT $$; } ;; esac\nexec llc-22 "$@"\n`;
    const count = (llc) =>
      configurationsOf(configOf({ llc: [llc], target: "riscv64" }), { machine: true, level: true }).length;
    expect(count(save("flaky-llc", script, 0o755))).toBe(count("llc-22"));
  });

  it.each(["mips64", "riscv64", "s390x", "loongarch64"])(
    "get a signext argument extended as the ABI of %s says",
    (target) => {
      const cell = { kind: "cmpxchg", type: "i32", order: "monotonic", failureOrder: "monotonic", operand: "signext" };
      expect(checkCells([cell], 0, [only({ llc: ["llc-22"], target })], session).sightings).toEqual([]);
    },
  );

  it.each([undefined, "+vfp2"])("return a float where llc does on Armv6 with the features %s", (mattr) => {
    const configuration = only({ llc: ["llc-22"], triple: "armv6-linux-gnueabihf", mattr });
    const { counts, sightings } = checkCells(
      [{ kind: "load", type: "float", order: "monotonic" }],
      0,
      [configuration],
      session,
    );
    expect([counts.proved, sightings]).toEqual([1, []]);
  });

  it("have their own instructions read, such as z13's test under a mask", () => {
    const cell = { kind: "atomicrmw", operator: "and", type: "i128", order: "monotonic", use: "zero" };
    const { counts, sightings } = checkCells(
      [cell],
      0,
      [only({ llc: ["llc-22"], target: "s390x", mcpu: "z13" })],
      session,
    );
    expect([counts.proved, sightings]).toEqual([1, []]);
  });

  it("leave out the features that it does not know", () => {
    const names = (llc) =>
      configurationsOf(configOf({ llc: [llc], target: "riscv64" }), { machine: false, level: true })
        .map(({ name }) => name)
        .join("\n");
    expect([/zabha/.test(names("llc-16")), /zabha.* -global-isel/.test(names("llc-22"))]).toEqual([false, true]);
  });
});

describeWith(
  ["llc-22", "FileCheck-14", "llvm-mc-22", "powerpc64le-linux-gnu-gcc", "qemu-ppc64le"],
  "a finding in llc",
  () => {
    const maximum = { kind: "atomicrmw", operator: "umax", type: "i8", order: "monotonic" };
    const statusOf = (test, llc) => {
      const file = save("test.ll", test);
      const command = /RUN: (.*)/.exec(test)[1].replace(/^llc/, llc).replace("FileCheck", findProgram("FileCheck-14"));
      return spawnSync("bash", ["-o", "pipefail", "-c", command.replaceAll("%s", file)]).status;
    };

    it("can be filed as it is, with a test that passes once it is mended", () => {
      const filing = filingOf(maximum, only({ llc: ["llc-22"], target: "ppc64le" }));
      const issue = issueText("title", filing, { operations: ["atomicrmw umax i8"], configurations: [filing.command] });
      for (const part of [
        "LLVM version 22",
        "llc-22 -mtriple=powerpc64le",
        "atomicrmw umax",
        "lbarx",
        "power-leading-sync",
      ])
        expect(issue).toContain(part);
      const mended = save("mended-llc", '#!/bin/sh\nllc-22 "$@" | sed "s/^\\tcmplw/\\tclrlwi 4, 4, 24\\n&/"', 0o755);
      expect(["llc-22", mended].map((llc) => statusOf(filing.files["test.ll"], llc))).toEqual([1, 0]);
    });

    it("has a C program that shows a wrong value under QEMU", () => {
      const configuration = only({ llc: ["llc-22"], target: "ppc64le" });
      const { filing, finding } = fileCell(maximum, configuration, examinerOf(configuration, session), () => true);
      for (const [name, text] of Object.entries({ ...filing.files, "lowered.s": finding.lowered[0].text }))
        writeFileSync(join(folder, name), text);
      expect(spawnSync("sh", [join(folder, "show.sh")], { encoding: "utf8" })).toMatchObject({
        status: 1,
        stdout: expect.stringContaining("and should be"),
      });
      expect(readFileSync(join(folder, "show.c"), "utf8")).toContain("int main");
    });

    it("may be a flag that a later exchange overwrites", () => {
      const cell = {
        kind: "cmpxchg",
        type: "i128",
        order: "monotonic",
        failureOrder: "monotonic",
        operand: 1n,
        use: "kept flag",
      };
      const { sightings } = checkCells([cell], 0, [only({ llc: ["llc-22"], target: "aarch64" })], session);
      expect(sightings.map(({ kind }) => kind)).toEqual(["value"]);
    });

    it("may be a loop on workgroup memory that stores a stale value, which tgsplit mode is not asked about", () => {
      const cell = { ...maximum, operator: "usub_cond", type: "i16", operand: 2n, address: "global", space: 3 };
      const checked = (machine) =>
        checkCells([cell], 0, [only({ llc: ["llc-22"], target: "amdgcn", ...machine })], session);
      expect(checked({}).sightings.map(causeText)).toEqual([expect.stringContaining("is not atomic")]);
      expect(checked({ mcpu: "gfx90a", mattr: "+tgsplit" }).counts).toMatchObject({ functions: 0, refused: 0 });
    });

    it("is filed where it traps before any access", () => {
      const configuration = only({ llc: ["llc-22"], target: "ppc64le", mcpu: "pwr10" });
      const wild = { kind: "load", type: "i128", order: "monotonic", address: "global" };
      const { filing } = fileCell(wild, configuration, examinerOf(configuration, session), () => true);
      expect(filing.explanation.join()).toMatch(/which is not memory.*It happens at/);
    });

    it("is a crash that costs the other cells nothing", () => {
      const configuration = only({ llc: ["llc-22"], target: "ppc64le" });
      const crashing = { ...maximum, operator: "min", type: "i128" };
      const cells = [{ kind: "fence", order: "acquire" }, crashing, { kind: "load", type: "i32", order: "acquire" }];
      const { counts, sightings } = checkCells(cells, 0, [configuration], session);
      expect([counts.sequences, counts.refused, sightings.map(causeText)]).toEqual([
        2,
        0,
        [expect.stringMatching(/^atomicrmw min: the compiler crashes/)],
      ]);
      expect(statusOf(filingOf(crashing, configuration).files["test.ll"], "llc-22")).not.toBe(0);
    });
  },
);
