import fc from "fast-check";
import { afterEach, describe, expect, it, vi } from "vitest";
import { inlineExecutor } from "../../../src/explorer/campaign/inline.js";
import { runCampaign } from "../../../src/explorer/campaign/life-cycle.js";
import { campaignReport } from "../../../src/explorer/campaign/report.js";
import { initialState } from "../../../src/explorer/campaign/state.js";
import { configOf } from "../../../src/explorer/check/node/resolve.js";
import { generatorConfigFor } from "../../../src/explorer/node/generator-config.js";
import { translatorOf } from "../../../src/explorer/node/translator.js";
import { checkLowering, defineLowering, explore, programs } from "../../../src/index.js";

const lowering = defineLowering({
  target: "aarch64",
  table: { load: { acquire: ["ldr{size} {result}, [{address}]"] } },
});
const config = configOf({ lowering });
const inline = inlineExecutor(config, translatorOf(config));

function frozen(value) {
  for (const part of Object.values(value)) if (typeof part === "object") frozen(part);
  return Object.freeze(value);
}

const start = (until) => frozen(structuredClone({ ...initialState(config, generatorConfigFor(config, 5)), until }));
const never = () => new Promise(() => {});

afterEach(() => vi.useRealTimers());

describe("a campaign's life cycle", () => {
  it("runs, shrinks and finishes, and changes no state that it has shown", async () => {
    const phases = new Set();
    const onPhase = (phase, state) => phases.add(phase) && frozen(state);
    const { state, end } = await runCampaign({ state: start({ runs: 100 }), executor: inline, onPhase });
    expect([...phases]).toEqual(["running", "shrinking", "finished"]);
    expect({ end, checked: state.checked }).toEqual({ end: "limit", checked: 100 });
  });

  it("ends on time when no job comes back", async () => {
    vi.useFakeTimers();
    const ended = runCampaign({ state: start({ seconds: 2 }), executor: { window: 1, perform: never } });
    await vi.advanceTimersByTimeAsync(6000);
    expect(campaignReport(await ended)).toMatchObject({ verdict: "inconclusive", checked: 0, seconds: 5 });
  });

  it("keeps an alarm that it has no time to shrink, and after a resume ends as if it had never stopped", async () => {
    const controller = new AbortController();
    const saved = [];
    const perform = (job) => {
      if (job.kind === "check") return inline.perform(job);
      queueMicrotask(async () => {
        vi.useFakeTimers();
        controller.abort();
        await vi.advanceTimersByTimeAsync(3000);
        vi.useRealTimers();
      });
      return never();
    };
    const stopped = await runCampaign({
      state: start({ runs: 64 }),
      executor: { window: 1, perform },
      signal: controller.signal,
      onFinding: (finding) => void saved.push(finding),
    });
    expect(stopped.end).toBe("interrupted");
    expect(campaignReport(stopped)).toMatchObject({ verdict: "violated", findings: [{ cause: saved[0].cause }] });
    await vi.waitUntil(() => !vi.isFakeTimers());
    const resumed = await runCampaign({ state: stopped.state, executor: inline });
    const straight = await runCampaign({ state: start({ runs: 64 }), executor: inline });
    expect({ ...resumed.state, seconds: 0 }).toEqual({ ...straight.state, seconds: 0 });
  });

  it("fails with what an executor or a listener throws", async () => {
    const fail = () => {
      throw new Error("planted");
    };
    const state = start({ runs: 64 });
    await expect(runCampaign({ state, executor: { window: 1, perform: async () => fail() } })).rejects.toThrow(
      "planted",
    );
    for (const listener of ["onFinding", "onBatch", "onPhase"])
      await expect(runCampaign({ state, executor: inline, [listener]: fail })).rejects.toThrow("planted");
  });
});

describe("explore", () => {
  it("tells its progress, and stops at a signal", async () => {
    const controller = new AbortController();
    const onProgress = ({ checked }) => checked > 0 && controller.abort();
    const report = await explore({ target: "x86_64", seed: 1, time: 1000, signal: controller.signal, onProgress });
    expect(report).toMatchObject({ verdict: "inconclusive", reason: expect.stringMatching(/interrupted/) });
    expect(report.checked).toBeGreaterThan(0);
  });

  it("shrinks to the program that a user's property shrinks to", async () => {
    const { findings } = await explore({ lowering, seed: 5, runs: 64 });
    const holds = (program) => checkLowering(program, { lowering }).verdict !== "violated";
    const { counterexample } = fc.check(fc.property(programs({ lowering }), holds), { seed: 1 });
    const operationsIn = (text) => text.match(/load atomic|store atomic|atomicrmw|cmpxchg|fence /g).length;
    expect(operationsIn(counterexample[0].text)).toBe(findings[0].operations);
  });

  it.each([{ runs: 0 }, { jobs: 1.5 }, { time: -1 }, { resume: true }])("refuses %o", async (options) => {
    await expect(explore({ target: "x86_64", ...options })).rejects.toMatchObject({ name: "InputError" });
  });
});
