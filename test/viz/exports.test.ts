import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { irProgram, renderGraph } from "../../src/index.js";
import { graphViews } from "../../viz/formats.js";
import { renderExplored } from "../../viz/node/render.js";
import { twoFaults } from "../support/campaigns.js";
import { program as command, example, fenceline, scratch } from "../support/cli.js";
import { describeWith } from "../support/needs.js";
import { awkward, awkwardlyNamed, messagePassing, ran, spinLoop, storeBuffering, violations } from "./cases.js";

const { folder, save } = scratch();
const read = (...names) => readFileSync(join(folder, ...names), "utf8");

describe("--graph", () => {
  it.each([
    ["sb.svg", /^<svg[\s\S]*fr: from-read: reads a value older than/],
    ["sb.interleaving.svg", /store buffer/],
    ["sb.states.svg", /Every interleaving/],
    ["sb.DOT", /^digraph/],
    ["sb.json", /^{\n "version": 1,/],
    ["sb.html", /^<!doctype html>/],
  ])("takes the format and the view from the name %s", (name, pattern) => {
    expect(fenceline(["run", example("store-buffering.litmus"), "--graph", join(folder, name)]).status).toBe(0);
    expect(read(name)).toMatch(pattern);
  });

  it("refuses an unknown ending before a search starts", () => {
    const out = join(folder, "unstarted");
    const { status, stderr } = fenceline(["explore", "--target", "x86_64", "--out", out, "--graph", "graph.png"]);
    expect([status, stderr, existsSync(out)]).toEqual([
      2,
      expect.stringContaining(".html, .svg, .dot or .json"),
      false,
    ]);
  });

  it("leaves the output of check as it is", () => {
    const args = ["check", save("mp.ll", messagePassing), "--target", "ppc64le", "--json"];
    expect(fenceline([...args, "--graph", join(folder, "mp.json")]).stdout).toBe(fenceline(args).stdout);
    expect(JSON.parse(read("mp.json"))).toMatchObject({ verdict: "preserved", lowered: { file: "lowered.s" } });
  });

  it("draws the history that --why finds forbidden", () => {
    fenceline(["run", save("sb.ll", storeBuffering()), "--why", "a=0 b=0", "--graph", join(folder, "why.json")]);
    expect(JSON.parse(read("why.json"))).toMatchObject({ rule: { name: "seq-cst" }, execution: { isForbidden: true } });
  });

  it("is not loaded by a command that does not ask for it", () => {
    const loaded = new Set();
    const visit = (file) => {
      loaded.add(file);
      for (const [, name] of readFileSync(join(command, "..", file), "utf8").matchAll(/(?:from|^import) "\.\/(.*?)"/gm))
        if (!loaded.has(name)) visit(name);
    };
    for (const file of readdirSync(join(command, "..")).filter((name) => /^(fenceline|run-|check-).*\.js$/.test(name)))
      visit(file);
    const text = [...loaded].map((file) => readFileSync(join(command, "..", file), "utf8")).join("");
    expect(loaded.size).toBeGreaterThan(3);
    expect(/node_modules\/d3|"xstate"|^\/\/ viz\/(?!formats)/m.exec(text)?.[0]).toBeUndefined();
  });
});

describe("a campaign", () => {
  it("with a finding has an index that leads to its page, and --graph draws it", () => {
    const out = join(folder, "faulty");
    const args = ["explore", "--lowering", save("faulty.lowering", twoFaults), "--seed", "1", "--runs", "200"];
    expect(fenceline([...args, "--out", out, "--graph", join(folder, "first.json")]).status).toBe(1);
    const [, link] = /href="([^"]*graph\.html)"/.exec(read("faulty", "index.html"));
    expect(read("faulty", link)).toContain("violated");
    expect(JSON.parse(read("first.json")).sentence).toContain("forbids");
  });

  it("with none reports its coverage", () => {
    const args = ["explore", "--target", "x86_64", "--seed", "1", "--runs", "20", "--out", join(folder, "clean")];
    expect(fenceline([...args, "--graph", join(folder, "clean.json")]).status).toBe(0);
    expect(JSON.parse(read("clean.json"))).toMatchObject({ version: 1, verdict: "no finding" });
    expect(read("clean", "index.html")).toMatch(/load seq_cst[\s\S]*untried/);
  });
});

describe("the library", () => {
  const program = irProgram(messagePassing);

  it("draws a check where there is a target, and otherwise the program's runs", () => {
    expect(JSON.parse(renderGraph(program, "json", { target: "aarch64" })).verdict).toBe("preserved");
    expect(renderGraph(program, "svg", { view: "states" })).toContain("Every interleaving");
  });

  it("refuses an unknown format", () => {
    expect(() => renderGraph(program, "png")).toThrow(/png/);
  });
});

describe("awkward names", () => {
  it("stay text in JSON", () => {
    const { title, execution } = JSON.parse(renderExplored(awkwardlyNamed(), "json"));
    expect([title, execution.events[0].place]).toEqual([awkward, awkward]);
  });
});

describeWith(["dot"], "Graphviz", () => {
  const dot = (text) => spawnSync("dot", ["-Tjson"], { input: text, encoding: "utf8", maxBuffer: 1 << 28 });
  const cases = { ...violations, "a spin": () => ran(spinLoop), "no run": () => ran(spinLoop, { why: "a=9" }) };

  it.each(Object.keys(cases))("accepts every view of %s", (name) => {
    const explored = cases[name]();
    for (const view of graphViews)
      expect(dot(renderExplored(explored, "dot", view)), view).toMatchObject({ status: 0, stderr: "" });
  });

  it.each(graphViews)("keeps awkward names as text in the view %s", (view) => {
    const { stdout, stderr } = dot(renderExplored(awkwardlyNamed(), "dot", view));
    const { _ldraw_: heading, objects } = JSON.parse(stdout);
    const hasName = (drawn) => drawn.some(({ text }) => text?.includes(awkward));
    expect([stderr, hasName(heading), hasName(objects.flatMap(({ _ldraw_: label }) => label ?? []))]).toEqual([
      "",
      true,
      true,
    ]);
  });
});
