import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { expect, it } from "vitest";
import { fenceline } from "../../support/cli.js";
import { describeWith, shared } from "../../support/needs.js";

const sorted = (states) =>
  states
    .map((state) =>
      state
        .replace(/\[(\w+)\]=/g, "$1=")
        .split(" ")
        .sort()
        .join(" "),
    )
    .sort();

describeWith(["shared"], "the reference outcome sets", () => {
  const lists = ["litmus", "perf"].flatMap((top) =>
    readdirSync(join(shared, top), { recursive: true })
      .filter((name) => /expected.*\.jsonl$/.test(name))
      .map((name) => join(shared, top, name)),
  );

  it("cover every architecture", () => {
    const tops = new Set(lists.map((list) => relative(shared, list).split("/")[1]));
    expect([...tops].sort()).toEqual([
      "aarch64",
      "aarch64-mixed",
      "arm",
      "c",
      "power",
      "reported",
      "riscv",
      "scaling",
      "x86",
    ]);
  });

  it.each(lists.map((list) => [relative(shared, list), list]))("are ours on every test of %s", (_, list) => {
    const expected = readFileSync(list, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const run = fenceline(["run", dirname(list), "--json", ...(list.includes("ztso") ? ["--model", "ztso"] : [])]);
    const results = new Map(run.lines().map((result) => [basename(result.file), result]));
    const wrong = expected.filter(({ file, states, verdict, observation }) => {
      const found = results.get(file);
      if (!existsSync(join(dirname(list), file)) || `${found.cut ? "Loop " : ""}${found.verdict}` !== verdict)
        return true;
      if (verdict.endsWith("Undef")) return false;
      const ours = found.outcomes.map((outcome) =>
        Object.entries(outcome)
          .map(([name, value]) => `${name}=${value};`)
          .join(" "),
      );
      return (
        sorted(ours).join("|") !== sorted(states).join("|") || (observation ?? found.observation) !== found.observation
      );
    });
    expect(wrong.map(({ file }) => file)).toEqual([]);
    expect(run.status).toBe(0);
  });
});
