import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, vi } from "vitest";
import { started } from "./cli.js";
import { findProgram } from "./needs.js";

export const laptop = { width: 1366, height: 720 };
export const phone = { width: 390, height: 700 };

/** Starts `fenceline view`, and gives its address. */
export async function served(...args) {
  const { child, output } = started(["view", ...args]);
  onTestFinished(() => child.kill());
  return (await vi.waitUntil(() => /http:\S+/.exec(output.stdout), 60_000))[0];
}

/** One page of Chromium for a suite. A test fails if the page complains, or asks for anything but itself. */
export function inChromium() {
  const complaints = [];
  const tab = {
    page: null,
    /** The page answers from a worker, so what it shows is waited for. */
    sees: (selector) => expect.poll(() => tab.page.locator(selector).allInnerTexts(), { timeout: 60_000 }),
    async visit(address) {
      await tab.page.goto("about:blank");
      await tab.page.goto(address.startsWith("/") ? pathToFileURL(address).href : address);
      if (await tab.page.locator("#bench:visible").count()) await tab.page.waitForSelector("#figure *");
    },
    async type(editor, text) {
      if (!(await tab.page.isVisible(editor))) await tab.page.click("#edit");
      await tab.page.click(`${editor} .cm-line`);
      await tab.page.keyboard.press("ControlOrMeta+a");
      await tab.page.keyboard.insertText(text);
    },
    async seriousFaults() {
      await tab.page.addScriptTag({ path: createRequire(import.meta.url).resolve("axe-core/axe.min.js") });
      const { violations } = await tab.page.evaluate(() => globalThis.axe.run());
      return violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
    },
  };
  let browser = null;
  beforeAll(async () => {
    browser = await chromium.launch({
      executablePath: findProgram("chromium"),
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
      ],
    });
    tab.page = await browser.newPage({ viewport: laptop });
    tab.page.on("console", (message) => complaints.push(message.text()));
    tab.page.on("pageerror", (error) => complaints.push(error.message));
    tab.page.on("request", (request) => {
      if (!request.isNavigationRequest() && !request.url().startsWith("blob:")) complaints.push(request.url());
    });
  });
  afterAll(() => browser?.close());
  afterEach(async () => {
    await tab.page.setViewportSize(laptop);
    await tab.page.emulateMedia({ colorScheme: "light" });
    expect(complaints.splice(0)).toEqual([]);
  });
  return tab;
}
