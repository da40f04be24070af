import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, it } from "vitest";
import { graphViews } from "../../viz/formats.js";
import { renderExplored } from "../../viz/node/render.js";
import { example, fenceline, scratch } from "../support/cli.js";
import { describeWith, findProgram } from "../support/needs.js";
import { awkward, awkwardlyNamed, litmus, lowered, messagePassing, ran, spinLoop, violations } from "./cases.js";

/** Runs in the browser: the labels that overlap another, or that leave their picture. */
function misplacedLabels() {
  const svg = document.querySelector("svg");
  const frame = svg.getBoundingClientRect();
  const labels = [...svg.querySelectorAll("text")].map((text) => ({
    text: text.textContent,
    box: text.getBoundingClientRect(),
  }));
  const meet = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
  const isOutside = ({ left, right, top, bottom }) =>
    left < frame.left || right > frame.right || top < frame.top || bottom > frame.bottom;
  if (labels.length < 8) return ["there are hardly any labels"];
  return labels
    .filter(({ box }, i) => isOutside(box) || labels.some((other, j) => i !== j && meet(box, other.box)))
    .map(({ text }) => text);
}

describeWith(["chromium"], "an exported file in Chromium", () => {
  const { folder, save } = scratch();
  const complaints = [];
  let browser = null;
  let page = null;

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
    page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    page.on("console", (message) => complaints.push(message.text()));
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("request", (request) => request.isNavigationRequest() || complaints.push(request.url()));
  });
  afterAll(() => browser?.close());
  afterEach(() => expect(complaints.splice(0)).toEqual([]));

  const visit = (file) => page.goto(pathToFileURL(file).href);
  const open = (explored, format = "html", view = undefined) =>
    visit(save(`graph.${format}`, renderExplored(explored, format, view)));
  const textOf = (selector) => page.locator(selector).innerText();
  const linesOf = async (selector) => (await page.locator(selector).allTextContents()).map((line) => line.trim());

  it("steps through a witness by mouse and keyboard, and plays it", async () => {
    await open(violations["store buffering on x86"]());
    await page.click("#forward");
    expect(await textOf("#stores")).toMatch(/store buffer \d\s+[xy] = 1/);
    for (const key of ["ArrowRight", "ArrowRight", "ArrowLeft"]) await page.keyboard.press(key);
    expect(await textOf("#progress")).toMatch(/step 2 of 4/i);
    await page.click("#back");
    await page.click("#play");
    await page.getByText("The run ends: x=1 y=1 a=0 b=0").waitFor();
    await page.keyboard.press("Home");
    expect(await textOf("#progress")).toMatch(/step 0 of 4/i);
  });

  it("takes another enabled step, and explains the new run", async () => {
    await open(violations["message passing on AArch64"]());
    await page.locator("#choices button", { hasText: "reads y = 0" }).click();
    expect(await textOf("#ending")).toContain("a=0");
    expect(await page.locator("#blame").count()).toBe(0);
    await page.keyboard.press("1");
    expect(await textOf("#progress")).toMatch(/step 2 of 4/i);
  });

  it("marks a dead end, and comes back from it", async () => {
    await open(ran(spinLoop));
    await page.locator("#choices button", { hasText: "dead end" }).first().click();
    expect(await textOf("#explanation")).toContain("A dead end");
    for (const view of graphViews) await page.click(`[data-view=${view}]`);
    await page.click("#back");
    await page.locator("#choices button", { hasText: "writes x" }).click();
    expect(await textOf("#ending")).toBe("x=1 y=1 a=1");
  });

  it("lights an instruction's IR operation, and the reverse", async () => {
    await open(violations["a retry loop on RISC-V"]());
    await page.locator(".listing div", { hasText: "sc.w" }).hover();
    expect(await linesOf('.lit[data-side="0"]')).toEqual([expect.stringContaining("atomicrmw nand")]);
    await page.locator(".listing div", { hasText: "@y release" }).hover();
    expect(await linesOf('.lit[data-side="1"]')).toContain("fence rw, w");
    expect(await page.locator("#figure .lit").count()).toBe(2);
  });

  it("opens the witness of a row, on either side", async () => {
    await open(violations["message passing on AArch64"]());
    const row = page.locator("#outcomes tr", { hasText: "a=1 b=1" });
    await row.locator("td").first().click();
    expect(await textOf("#explanation h2")).toBe("A run on aarch64 that ends with x=1 y=1 a=1 b=1");
    await row.locator("button").first().click();
    expect(await textOf("#explanation h2")).toBe("A run on the IR that ends with x=1 y=1 a=1 b=1");
  });

  it("checks again after an edit of either side, or with another lowering or target", async () => {
    const explored = violations["message passing on AArch64"]();
    const verdictAfter = async (editor, text) => {
      await page.fill(editor, text);
      await page.click("#check");
      return textOf("#verdict");
    };
    await open(explored);
    await page.click("#edit");
    expect(await verdictAfter("#program", messagePassing.replace("acquire", "monotonic"))).toBe("preserved");
    expect(await verdictAfter("#program", messagePassing.replace("acquire", "release"))).toBe("not checked");
    expect(await textOf("#error")).toMatch(/^program.ll:\d+:\d+: error/);
    expect(await verdictAfter("#program", messagePassing)).toBe("violated");
    expect(await verdictAfter("#lowered", explored.lowered.sources[0].text.replace("ldr", "ldar"))).toBe("preserved");
    await page.selectOption("#target", "riscv64");
    await page.selectOption("#lowering", "riscv-a7");
    expect(await textOf("#summary")).toMatch(/^by riscv-a7 on riscv64/);
  });

  it("lowers an edited program with the built-in lowering, for every target", async () => {
    await open(lowered(messagePassing, "aarch64"));
    await page.click("#edit");
    await page.fill("#program", messagePassing.replace("acquire", "monotonic"));
    await page.keyboard.press("Control+Enter");
    expect(await textOf("#summary")).toMatch(/4 outcomes in the IR, 4 after/);
    for (const target of (await linesOf("#target option")).slice(1)) {
      await page.selectOption("#target", target);
      expect(await textOf("#verdict"), target).toBe("preserved");
    }
  });

  it("edits a litmus test, and says why its condition is then never met", async () => {
    const text = readFileSync(example("store-buffering.litmus"), "utf8");
    await open(litmus(text));
    await page.click("#edit");
    await page.fill("#program", text.replace(" movl (y)", " mfence | mfence ;\n movl (y)"));
    await page.click("#check");
    await page.getByText("why not?").click();
    expect([await textOf("#verdict"), await textOf("#explanation")]).toEqual([
      "never",
      expect.stringContaining("(mfence)"),
    ]);
  });

  it("opens a C program that the command line exported", async () => {
    const file = save(
      "sb.c",
      "_Atomic int x, y; int a, b;\nvoid P0(void) { x = 1; a = y; }\nvoid P1(void) { y = 1; b = x; }\n",
    );
    fenceline(["check", file, "--target", "armv7", "--graph", join(folder, "c.html")]);
    await visit(join(folder, "c.html"));
    expect([await textOf("#verdict"), await textOf("#summary")]).toEqual([
      "preserved",
      expect.stringContaining("3 outcomes"),
    ]);
  });

  it("shows the three views of one sequence in its harness", async () => {
    const sequence = ["--asm", save("load.s", "ldr w0, [x17]\n"), "--regs", "address=x17,result=w0"];
    fenceline([
      "check",
      "--op",
      "load acquire i32",
      "--target",
      "aarch64",
      ...sequence,
      "--graph",
      join(folder, "op.html"),
    ]);
    await visit(join(folder, "op.html"));
    expect([await page.locator("svg").count(), await page.locator(".blamed").textContent()]).toEqual([
      3,
      expect.stringContaining("ldr w0, [x17]"),
    ]);
  });

  it.each(Object.keys(violations))("has no label of %s over another, and a label on every edge", async (name) => {
    const explored = violations[name]();
    await open(explored);
    const kinds = await page.locator("#figure .edge").evaluateAll((edges) => edges.map(({ dataset }) => dataset.kind));
    expect((await linesOf("#figure .edge-label text")).map((text) => text.split(" ")[0])).toEqual(kinds);
    for (const view of graphViews) {
      await page.click(`[data-view=${view}]`);
      expect(await page.evaluate(misplacedLabels), view).toEqual([]);
    }
    for (const view of graphViews) {
      await open(explored, "svg", view);
      expect(await page.evaluate(misplacedLabels), `${view}.svg`).toEqual([]);
    }
  });

  it("follows the system's theme, and the button", async () => {
    const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    await open(violations["store buffering on x86"]());
    const light = await paper();
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await paper()).not.toBe(light);
    await page.click("#theme");
    expect(await paper()).toBe(light);
  });

  it.each(["html", "svg"])("keeps awkward names as text in %s", async (format) => {
    for (const view of graphViews) {
      await open(awkwardlyNamed(), format, view);
      if (format === "html") await page.click(`[data-view=${view}]`);
      const found = await page.evaluate(() => ({
        title: document.title,
        text: document.querySelector("svg").textContent,
        stray: document.querySelectorAll("svg b, h1 b, td b, .listing b, parsererror").length,
      }));
      expect(found).toEqual({
        title: expect.stringContaining(awkward),
        text: expect.stringContaining("</script><b>"),
        stray: 0,
      });
    }
  });
});
