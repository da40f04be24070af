import puppeteer from "puppeteer-core";
import { describe, expect, it, onTestFinished } from "vitest";
import { checkLowering, irProgram } from "../../src/index.js";
import { exploreCase } from "../../viz/case.js";
import { gallery } from "../../viz/node/gallery.js";
import { viewModelOf } from "../../viz/view-model.js";
import { inChromium, laptop, phone, served } from "../support/browser.js";
import { example } from "../support/cli.js";
import { describeWith, findProgram } from "../support/needs.js";

const verdicts = {
  "Classic tests": /^(sometimes|preserved)$/,
  "Lock-free C": /^fails$/,
  "Real compiler bugs": /^violated$/,
};

describe("the gallery", () => {
  it.each(gallery())("shows what it says of $id", ({ group, case: own }) => {
    expect(viewModelOf(exploreCase(own)).verdict).toMatch(verdicts[group]);
  });
});

describeWith(["llc-16", "llc-22"], "a bug of the gallery", () => {
  it.each(gallery().filter(({ case: own }) => own.lowering?.by))("is in its compiler: $id", ({ case: own }) => {
    const [saved, compiled] = [{ asm: own.lowering.sources }, { llc: own.lowering.by.split(" ") }].map(
      (options) => checkLowering(irProgram(own.source.text), options).target,
    );
    expect(saved).toEqual(compiled);
  });
});

/** Its search takes longer than any test waits. */
const endless = `_Atomic int x;\n${[0, 1, 2, 3, 4, 5, 6, 7].map((n) => `int r${n}; void P${n}(void) { for (int i = 0; i < 6; i++) { r${n} = r${n} * 8 + x; x = ${n}; } }`).join("\n")}`;

describeWith(["chromium"], "the workbench in Chromium", () => {
  const tab = inChromium();
  const { sees, visit, type } = tab;
  const shown = () =>
    tab.page.locator("#title,#verdict,#summary,#explanation,#progress,#current,[aria-selected=true]").allInnerTexts();

  it("shows the same after a reload and from a shared link, and goes Back", async () => {
    const { page } = tab;
    await visit(await served());
    await page.getByText("an exchange that escapes its fence").click();
    await sees("#verdict").toEqual(["violated"]);
    await page.selectOption("#target", "riscv64");
    await sees("#verdict").toEqual(["preserved"]);
    await page.click("[data-view=interleaving]");
    await page.locator("#choices button:not(.next)").first().click();
    await page.click("#forward");
    await sees("#progress").toEqual([expect.stringMatching(/^Step 2/)]);
    const [state, link] = [await shown(), page.url()];
    await page.reload();
    await expect.poll(shown, { timeout: 60_000 }).toEqual(state);
    await page.goBack();
    await sees("[aria-selected=true]").toEqual(["Execution"]);
    await page.goBack();
    await sees("#verdict").toEqual(["violated"]);
    await page.goBack();
    await sees("#gallery:visible h1").toEqual(["Fenceline"]);
    await visit(link);
    await expect.poll(shown, { timeout: 60_000 }).toEqual(state);
  });

  it("stays alive in a long check, which can be cancelled, and keeps an edit in its address", async () => {
    const { page } = tab;
    await visit(`${await served()}#example=lock`);
    await type("#program", endless);
    await page.click("#check");
    await sees("#verdict").toEqual(["checking…"]);
    await page.click("#cancel");
    await sees("#verdict,#stale").toEqual(["stale: was fails", expect.stringMatching(/cancelled/)]);
    await page.click("#forward");
    await sees("#progress").toEqual([expect.stringMatching(/^Step 1/)]);
    await type("#program", "int x;\nvoid P0(void) { x = 5; }");
    await page.click("#check");
    await sees("#ending").toEqual(["x=5"]);
    await page.reload();
    await sees("#edited:visible,#ending").toEqual(["edited", "x=5"]);
  });

  it.each([
    ["a laptop", laptop, "light"],
    ["a phone", phone, "dark"],
  ])("has the verdict, the picture, the steps and their lines in view on %s", async (_, size, colorScheme) => {
    const { page } = tab;
    await page.setViewportSize(size);
    await page.emulateMedia({ colorScheme });
    const address = await served();
    await visit(address);
    expect(await tab.seriousFaults()).toEqual([]);
    await visit(`${address}#example=dead-exchange&step=1`);
    await sees("#current").toEqual([expect.stringMatching(/load atomic[\s\S]*ldr/)]);
    for (const part of ["#verdict", "#figure", "#first", "#last", "#current"]) {
      const { x, y, width, height } = await page.locator(part).boundingBox();
      expect(x >= 0 && y >= 0 && x + width <= size.width && y + height <= size.height, part).toBe(true);
    }
    expect((await page.locator("#figure").boundingBox()).height).toBeGreaterThan(200);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(size.width);
    expect(await tab.seriousFaults()).toEqual([]);
    await type("#program", "define");
    await page.click("#check");
    await sees("#error:visible").toHaveLength(1);
    expect(await tab.seriousFaults()).toEqual([]);
  });

  describeWith(["clang-22"], "with clang", () => {
    it("shows the lines of the C file, and none of its IR", async () => {
      await visit(await served(example("ring.c"), "--clang", "clang-22", "--cflags=-DBROKEN"));
      await sees("#current").toEqual([expect.stringMatching(/^ring\.c:27 ring\.slots[\s\S]*ring\.c:36 /)]);
      expect(await tab.page.innerText("#bench")).not.toMatch(/ring\.c\.ll|llvm\.memcpy/);
    });
  });
});

describeWith(["firefox-esr"], "the workbench in Firefox", () => {
  it("opens an example, steps, checks an edit and goes Back", async () => {
    const browser = await puppeteer.launch({
      browser: "firefox",
      executablePath: findProgram("firefox-esr"),
      timeout: 120_000,
    });
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    const sees = (selector) =>
      expect.poll(() => page.$eval(selector, (found) => found.textContent), { timeout: 60_000 });
    await page.setViewport(laptop);
    await page.goto(await served());
    await page.click('a[href="#example=dead-exchange"]');
    await sees("#progress").toMatch(/^Step 0/);
    await page.click("#forward");
    await sees("#progress").toMatch(/^Step 1/);
    await page.click("#edit");
    await page.click("#program .cm-line");
    await page.keyboard.type("x");
    await sees("#verdict").toBe("stale: was violated");
    await page.select("#lowering", "aarch64");
    await sees("#verdict").toBe("preserved");
    await page.evaluate(() => history.back());
    await sees("#verdict").toBe("violated");
  });
});
