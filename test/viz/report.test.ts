import { join } from "node:path";
import { beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { keyOfTile } from "../../src/explorer/qualify/tiles.js";
import { qualificationIndex } from "../../viz/node/reports.js";
import { inChromium, phone, served } from "../support/browser.js";
import { twoFaults } from "../support/campaigns.js";
import { fenceline, scratch, started } from "../support/cli.js";
import { describeWith } from "../support/needs.js";

const { folder, save } = scratch();
const campaign = (name) => [
  "explore",
  "--lowering",
  save("broken.lowering", twoFaults),
  "--seed",
  "1",
  "--out",
  join(folder, name),
];

const functions = ["first", "second", "third"]
  .map((name) => `define i32 @${name}(ptr %p) {\n  %v = load atomic i32, ptr %p acquire, align 4\n  ret i32 %v\n}\n`)
  .join("");

describeWith(["chromium"], "a report in Chromium", () => {
  const tab = inChromium();
  const { sees, visit } = tab;
  beforeAll(() => {
    const baseline = ["--baseline", join(folder, "known.json")];
    fenceline([...campaign("first"), "--runs", "200", ...baseline]);
  });

  it("gives each finding its sentence, and a page with a name and a way back", async () => {
    const { page } = tab;
    await visit(join(folder, "first", "index.html"));
    await sees("#new li").toEqual([]);
    await sees("#known li").toContainEqual(expect.stringMatching(/a cycle that the IR forbids/));
    expect(await page.locator(".matrix .wrong").count()).toBeGreaterThan(0);
    expect(await tab.seriousFaults()).toEqual([]);
    await page.locator("#known h3 a").first().click();
    await sees("#title,#verdict").toEqual([expect.stringMatching(/^(load|store|atomicrmw|cmpxchg|fence)/), "violated"]);
    await page.click("#up");
    await sees("#verdict").toEqual([expect.stringMatching(/^no new finding, \d known$/)]);
  });

  it("shows a new finding after a reload, and follows a running campaign by itself", async () => {
    fenceline([...campaign("live"), "--runs", "1"]);
    await visit(await served(join(folder, "live")));
    await sees("#verdict").toEqual(["no finding"]);
    const { child, output, ended } = started([...campaign("live"), "--resume", "--time", "600"]);
    onTestFinished(() => child.kill());
    await vi.waitUntil(() => output.stdout.includes("Finding"), 120_000);
    await tab.page.reload();
    await tab.page.waitForSelector("#follow");
    await tab.page.waitForSelector("#new li");
    child.kill("SIGINT");
    await ended;
    await tab.page.waitForSelector("#follow", { state: "detached" });
    expect(await tab.page.locator("#new li").count()).toBeGreaterThan(0);
  });

  it("tells the fates of a qualification's cells apart, keeps its headers in view, and filters", async () => {
    const { page } = tab;
    const fates = ["proved", "sampled", "wrong", "crashed", "refused", "untried"];
    const tiles = ["monotonic", "acquire", "seq_cst"].flatMap((failureOrder) =>
      ["i8", "i16", "i32", "i64", "i128", "ptr"].flatMap((type, i) =>
        ["monotonic", "acquire", "release", "acq_rel", "seq_cst"].map((order) => [
          keyOfTile({ target: "aarch64", operation: "cmpxchg", type, order, failureOrder }),
          { proved: 3, [fates[i]]: 1 },
        ]),
      ),
    );
    const counts = { functions: 345, sequences: 9, proved: 8 };
    const state = { counts, programs: 0, seconds: 1, sightings: [], unchecked: [], tiles: Object.fromEntries(tiles) };
    await page.setViewportSize(phone);
    await page.emulateMedia({ colorScheme: "dark" });
    await visit(save("qualification.html", qualificationIndex(folder, state)));
    await sees("tbody th").toEqual(["acquire", "monotonic", "seq_cst"].map((order) => `cmpxchg, failing ${order}`));
    const looks = await Promise.all(
      fates.map((fate) => page.$eval(`td.${fate}`, (tile) => tile.textContent + getComputedStyle(tile).background)),
    );
    expect(new Set(looks).size).toBe(fates.length);
    expect(await tab.seriousFaults()).toEqual([]);
    const leftOfHeader = async () => (await page.locator("tbody th").first().boundingBox()).x;
    const before = await leftOfHeader();
    expect(await page.$eval(".scroller", (box) => Object.assign(box, { scrollLeft: 200 }).scrollLeft)).toBe(200);
    expect(await leftOfHeader()).toBe(before);
    await page.selectOption("[name=fate]", "crashed");
    await page.fill("[name=text]", "release");
    await page.reload();
    await sees(".matrix td:not(.faded)").toEqual(["!", "!", "!"]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(phone.width);
  });

  it("names each wrong function, and gives it a page", async () => {
    const asm = ["first", "second", "third"].map((name) => `.globl ${name}\n${name}: ldr w0, [x0]\nret\n`).join("");
    const graph = join(folder, "functions.html");
    const flags = ["--each-function", "--target", "aarch64", "--asm", save("wrong.s", asm), "--graph", graph];
    fenceline(["check", save("functions.ll", functions), ...flags]);
    await visit(graph);
    await sees("#new h3 a").toEqual(["first", "second", "third"]);
    await tab.page.getByRole("link", { name: "third" }).click();
    await sees("h1,header .badge").toEqual(["third", "violated"]);
    expect(await tab.seriousFaults()).toEqual([]);
    await tab.page.click("#up");
    await sees("#verdict").toEqual(["violated"]);
  });

  describeWith(["llc-22"], "with llc", () => {
    it("shows a function that crashes the compiler, beside those that are preserved", async () => {
      const script =
        '#!/bin/sh\ntext=$(cat)\ncase $text in *@second*) kill -SEGV $$;; esac\necho "$text" | llc-22 "$@"\n';
      const graph = join(folder, "crash.html");
      const flags = ["--each-function", "--target", "aarch64", "--llc", save("llc", script, 0o755), "--graph", graph];
      fenceline(["check", save("functions.ll", functions), ...flags]);
      await visit(graph);
      await sees("#verdict,#new li").toEqual(["crashed", expect.stringMatching(/second[\s\S]*SIGSEGV/)]);
    });
  });
});
