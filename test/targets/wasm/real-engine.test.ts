import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { afterAll, expect, it } from "vitest";
import { usesAddresses } from "../../../src/semantics/ir/uses.js";
import { keyOf } from "../../../src/semantics/search/outcome.js";
import { lowerProgram } from "../../../src/targets/codegen/lower.js";
import { extend, standardLowering } from "../../../src/targets/codegen/lowering.js";
import { hardwareOf } from "../../../src/targets/hardware.js";
import { describeWith } from "../../support/needs.js";
import { byAssembly, generated } from "../codegen/checks.js";

const hardware = hardwareOf({ target: "wasm32" });
const rounds = 100;
const pageBytes = 65536;

/**
 * The threads meet before and after each round: they spin briefly, to start together, and then sleep, so that a machine
 * with few cores gets on. Between rounds the first thread saves the data and puts the initial values back.
 */
const runner = `
const { parentPort } = require("node:worker_threads");
parentPort.on("message", ({ module, memory, names, index, arrivals, start, initial }) => {
  const entry = new WebAssembly.Instance(module, { env: { memory } }).exports[names[index]];
  const data = new Uint8Array(memory.buffer, start, initial.length);
  const meet = (meeting) => {
    Atomics.add(arrivals, meeting, 1);
    Atomics.notify(arrivals, meeting);
    for (let spins = 0, count; (count = Atomics.load(arrivals, meeting)) < names.length; spins++) {
      if (spins > 2000) Atomics.wait(arrivals, meeting, count, 100);
    }
  };
  const finals = [];
  for (let meeting = 0; meeting < arrivals.length; meeting += 2) {
    meet(meeting);
    entry();
    meet(meeting + 1);
    if (index > 0) continue;
    finals.push(data.slice());
    data.set(initial);
  }
  parentPort.postMessage(finals);
});`;

describeWith(["llvm-mc-22", "wasm-ld-22"], "Node's own engine", () => {
  const workers = [];
  const folder = mkdtempSync(join(tmpdir(), "fenceline-wasm-"));
  afterAll(async () => {
    rmSync(folder, { recursive: true });
    await Promise.all(workers.map((worker) => worker.terminate()));
  });

  function compile(text) {
    const [object, output] = [join(folder, "program.o"), join(folder, "program.wasm")];
    execFileSync("llvm-mc-22", ["-triple=wasm32", "-mattr=+atomics,+bulk-memory", "-filetype=obj", "-o", object], {
      input: text,
    });
    const memory = [
      "--import-memory",
      "--shared-memory",
      `--initial-memory=${pageBytes}`,
      `--max-memory=${pageBytes}`,
      "-zstack-size=1024",
    ];
    execFileSync("wasm-ld-22", ["--no-entry", "--export-all", "--no-check-features", ...memory, object, "-o", output]);
    return new WebAssembly.Module(readFileSync(output));
  }

  /** The final values of the cells in each round. */
  async function observe(module, names, cells) {
    const memory = new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true });
    // The first instance on a memory fills in its data.
    const { exports } = new WebAssembly.Instance(module, { env: { memory } });
    const start = exports.__global_base.value;
    const initial = new Uint8Array(memory.buffer).slice(start, exports.__data_end.value);
    const arrivals = new Int32Array(new SharedArrayBuffer(8 * rounds));
    const [[finals]] = await Promise.all(
      names.map((_, index) => {
        workers[index] ??= new Worker(runner, { eval: true });
        workers[index].postMessage({ module, memory, names, index, arrivals, start, initial });
        return once(workers[index], "message");
      }),
    );
    return finals.map((data) =>
      cells.map(({ global, offset, size }) => {
        const at = exports[global.name].value - start + offset;
        return data.subarray(at, at + size).reduceRight((bits, byte) => (bits << 8n) | BigInt(byte), 0n);
      }),
    );
  }

  const standard = standardLowering(hardware);
  // With plain accesses for the weak orders, the model's weak outcomes are at stake too.
  const weak = extend(standard, {
    table: {
      load: { "unordered monotonic acquire": ["{address}", "{type}.load{narrow}{unsigned} 0", "{result:set}"] },
      store: { "unordered monotonic release": ["{address}", "{value}", "{type}.store{narrow} 0"] },
    },
  });

  it("shows only outcomes that the model allows", async () => {
    const programs = generated(hardware, 11, 30, { types: ["i8", "i16", "i32", "i64"], mostThreads: 3 }).filter(
      ({ module }) => !usesAddresses(module),
    );
    let varied = 0;
    for (const [index, program] of programs.entries()) {
      const { text } = lowerProgram(program, hardware, index % 2 ? weak : standard);
      const { target } = byAssembly(program, hardware, text);
      const seen = new Set((await observe(compile(text), program.threads, target.cells)).map(keyOf));
      expect(
        [...seen].filter((key) => !target.exploration.outcomes.has(key)),
        text,
      ).toEqual([]);
      if (seen.size > 1) varied++;
    }
    expect(programs.length).toBeGreaterThan(20);
    expect(varied).toBeGreaterThan(0);
  });
});
