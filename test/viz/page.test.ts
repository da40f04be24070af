import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { graphViews } from "../../viz/formats.js";
import { renderExplored } from "../../viz/node/render.js";
import { inChromium } from "../support/browser.js";
import { example, fenceline, scratch } from "../support/cli.js";
import { describeWith } from "../support/needs.js";
import {
  awkward,
  awkwardlyNamed,
  litmus,
  lowered,
  messagePassing,
  ran,
  spinLoop,
  spoilt,
  violations,
} from "./cases.js";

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

const having = (text) => [expect.stringMatching(text)];

describeWith(["chromium"], "an exported file in Chromium", () => {
  const { folder, save } = scratch();
  const tab = inChromium();
  const { sees, visit, type } = tab;
  const open = (explored, format = "html", view = undefined) =>
    visit(save(`graph.${format}`, renderExplored(explored, format, view)));
  const click = (selector, hasText?) => tab.page.locator(selector, { hasText }).first().click();
  const press = (key) => tab.page.keyboard.press(key);

  async function show(view) {
    await click(`[data-view=${view}]`);
    await tab.page.waitForSelector(`[data-view=${view}][aria-selected=true]`);
  }

  it("steps through a witness by mouse and keyboard, and plays it", async () => {
    await open(violations["store buffering on x86"]());
    await click("#forward");
    await sees("#stores").toEqual(having(/store buffer \d\s+[xy] = 1/));
    for (const key of ["ArrowRight", "ArrowRight", "ArrowLeft"]) await press(key);
    await sees("#progress").toEqual(["Step 2 of 4"]);
    await click("#back");
    await click("#play");
    await sees("#choices").toEqual(["The run ends: x=1 y=1 a=0 b=0"]);
    await press("Home");
    await sees("#progress").toEqual(["Step 0 of 4"]);
  });

  it("takes another enabled step, and explains the new run", async () => {
    await open(violations["message passing on AArch64"]());
    await click("#choices button", "reads y = 0");
    await sees("#ending").toEqual(having(/a=0/));
    await sees("#blame").toEqual([]);
    await press("1");
    await sees("#progress").toEqual(["Step 2 of 4"]);
  });

  it("takes two steps for Enter twice on an enabled step", async () => {
    await open(violations["store buffering on x86"]());
    await tab.page.focus("#choices .next");
    await press("Enter");
    await press("Enter");
    await sees("#progress").toEqual(["Step 2 of 4"]);
    await press("Enter");
    await sees("#progress").toEqual(["Step 3 of 4"]);
  });

  it("marks a dead end, and comes back from it", async () => {
    await open(ran(spinLoop));
    await click("#choices button", "dead end");
    await sees("#explanation").toEqual(having(/A dead end/));
    for (const view of graphViews) await show(view);
    await click("#back");
    await sees("#progress").toEqual(having(/Step 0/));
    await click("#choices button", "writes x");
    await sees("#ending").toEqual(["x=1 y=1 a=1"]);
  });

  it("lights an instruction's IR operation, and the reverse", async () => {
    await open(violations["a retry loop on RISC-V"]());
    await tab.page.locator(".listing div", { hasText: "sc.w" }).hover();
    await sees('.lit[data-side="0"]').toEqual(having(/atomicrmw nand/));
    await tab.page.locator(".listing div", { hasText: "@y release" }).hover();
    await sees('.lit[data-side="1"]').toContainEqual(expect.stringContaining("fence rw, w"));
    expect(await tab.page.locator("#figure .lit").count()).toBe(2);
  });

  it("opens the witness of a row, on either side", async () => {
    await open(violations["message passing on AArch64"]());
    const row = tab.page.locator("#outcomes tr", { hasText: "a=1 b=1" });
    await row.locator("td").first().click();
    await sees("#explanation h2").toEqual(["A run on aarch64 that ends with x=1 y=1 a=1 b=1"]);
    await row.locator("button").first().click();
    await sees("#explanation h2").toEqual(["A run on the IR that ends with x=1 y=1 a=1 b=1"]);
  });

  it("credits no edited code to its compiler", async () => {
    const explored = violations["message passing on AArch64"]();
    await open(explored);
    await type("#program", messagePassing.replace("acquire", "monotonic"));
    await click("#check");
    await sees("#summary").toEqual(having(/^by code that bad.s made before the program was edited/));
    await sees("#verdict,#edited:visible").toEqual(["preserved", "edited"]);
    await type("#program", messagePassing);
    await type("#lowered", explored.lowered.sources[0].text.replace("ldr", "ldar"));
    await press("ControlOrMeta+Enter");
    await sees("#summary").toEqual(having(/^by an edited copy of the code from bad.s/));
    await sees("#verdict,#edited:visible").toEqual(["preserved", "edited"]);
    await tab.page.selectOption("#target", "riscv64");
    await tab.page.selectOption("#lowering", "riscv-a7");
    await sees("#summary").toEqual(having(/^by the built-in table riscv-a7 on riscv64/));
    await sees("#edited:visible").toEqual([]);
  });

  it("marks the result as stale after an edit, and after an error, which it shows in place", async () => {
    await open(violations["message passing on AArch64"]());
    await type("#program", messagePassing.replace("acquire", "release"));
    await sees("#verdict,#stale").toEqual(["stale: was violated", expect.stringMatching(/has not been checked/)]);
    await click("#check");
    await sees("#error").toEqual(having(/^program.ll:\d+:\d+: error/));
    await sees("#verdict,#stale").toEqual(["stale: was violated", expect.stringMatching(/was refused/)]);
    await sees("#program .cm-lintRange-error").toEqual(["release"]);
    await type("#program", messagePassing);
    await sees("#verdict,#stale").toEqual(["violated", ""]);
  });

  it("warns of a thread whose name is mistyped", async () => {
    await open(lowered(messagePassing, "aarch64"));
    await type("#program", messagePassing.replace("@P1", "@p1"));
    await click("#check");
    await sees("#warnings").toEqual(having(/p1 never runs/));
  });

  it("lowers an edited program with a built-in table, whose code can be edited too", async () => {
    const explored = lowered(messagePassing, "armv7");
    await open(explored);
    await type("#lowered", explored.lowered.sources[0].text.replaceAll("dmb ish", "nop"));
    await click("#check");
    await sees("#verdict").toEqual(["violated"]);
    await type("#program", messagePassing.replace("acquire", "monotonic"));
    await tab.page.selectOption("#target", "ppc64le");
    await sees("#summary").toEqual(having(/power-leading-sync.*4 outcomes in the IR, 4 after/));
  });

  it("edits a litmus test, and says why its condition is then never met", async () => {
    const text = readFileSync(example("store-buffering.litmus"), "utf8");
    await open(litmus(text));
    await type("#program", text.replace(" movl (y)", " mfence | mfence ;\n movl (y)"));
    await click("#check");
    await click("#outcomes button", "why not?");
    await sees("#verdict,#explanation").toEqual(["never", expect.stringContaining("(mfence)")]);
  });

  it("shows a C program as its source, and checks an edit of it with the same macros", async () => {
    const text = "_Atomic int x, y; int a, b;\nvoid P0(void) { x = V; a = y; }\nvoid P1(void) { y = 1; b = x; }\n";
    fenceline(["check", save("sb.c", text), "--target", "armv7", "--cflags=-DV=7", "--graph", join(folder, "c.html")]);
    await visit(join(folder, "c.html"));
    await sees('.listing [data-side="0"]').toEqual(text.trim().split("\n"));
    await type("#program", text.replace("a = y", "a = 2"));
    await click("#check");
    await sees("#outcomes").toEqual(having(/b=7[\s\S]*a=2/));
  });

  it("lists two races between the same threads", async () => {
    const text = "int x, y;\nvoid P0(void) { x = 1; y = 1; }\nvoid P1(void) { x = 2; y = 2; }\n";
    fenceline(["run", save("races.c", text), "--graph", join(folder, "races.html")]);
    await visit(join(folder, "races.html"));
    await sees("#outcomes .marked .code").toEqual([...having(/race.* x/), ...having(/race.* y/)]);
  });

  it("explains a racy read's undef by its race, and a spin by its load", async () => {
    await open(ran(messagePassing.replaceAll(/atomic (.*@x) monotonic/g, "$1")));
    await click("#outcomes tr", "b=undef");
    await sees("#sentence").toEqual(having(/P1's read of x races with P0's write/));
    await open(spoilt(spinLoop, "aarch64", /stlr/, "ldr"));
    await sees("#blame").toEqual(having(/^It happens at ldar /));
  });

  it("fits the states of a four-thread POWER test to their panel, and zooms", async () => {
    await open(litmus(readFileSync(example("gallery/independent-reads.litmus"), "utf8")));
    await show("states");
    const excess = () =>
      tab.page.$eval("#figure", (panel) =>
        Math.max(panel.scrollWidth - panel.clientWidth, panel.scrollHeight - panel.clientHeight),
      );
    expect(await excess()).toBe(0);
    await click("#zoom-in");
    expect(await excess()).toBeGreaterThan(100);
    await click("#fit");
    expect(await excess()).toBe(0);
  });

  it("shows the three views of one sequence in its harness", async () => {
    const sequence = ["--asm", save("load.s", "ldr w0, [x17]\n"), "--regs", "address=x17,result=w0"];
    const graph = join(folder, "op.html");
    fenceline(["check", "--op", "load acquire i32", "--target", "aarch64", ...sequence, "--graph", graph]);
    await visit(graph);
    await sees("h1").toEqual(["load acquire i32"]);
    expect([await tab.page.locator("svg").count(), await tab.page.locator(".blamed").textContent()]).toEqual([
      3,
      expect.stringContaining("ldr w0, [x17]"),
    ]);
  });

  it.each(Object.keys(violations))("has no label of %s over another, and a label on every edge", async (name) => {
    const { page } = tab;
    const explored = violations[name]();
    await open(explored);
    const kinds = await page.locator("#figure .edge").evaluateAll((edges) => edges.map(({ dataset }) => dataset.kind));
    const labels = await page.locator("#figure .edge-label text").allTextContents();
    expect(labels.map((text) => text.trim().split(" ")[0])).toEqual(kinds);
    for (const view of graphViews) {
      await open(explored, "svg", view);
      expect(await page.evaluate(misplacedLabels), `${view}.svg`).toEqual([]);
    }
  });

  it("follows the system's theme, and the button", async () => {
    const paper = () => tab.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    await open(violations["store buffering on x86"]());
    const light = await paper();
    await tab.page.emulateMedia({ colorScheme: "dark" });
    expect(await paper()).not.toBe(light);
    await click("#theme");
    expect(await paper()).toBe(light);
  });

  it.each(["html", "svg"])("keeps awkward names as text in %s", async (format) => {
    for (const view of graphViews) {
      await open(awkwardlyNamed(), format, view);
      if (format === "html") await show(view);
      const found = await tab.page.evaluate(() => ({
        title: document.title,
        text: document.querySelector("svg").textContent,
        stray: document.querySelectorAll("svg b, h1 b, td b, .listing b, #current b, parsererror").length,
      }));
      expect(found).toEqual({
        title: expect.stringContaining(awkward),
        text: expect.stringContaining("</script><b>"),
        stray: 0,
      });
    }
  });
});
