import { execFileSync } from "node:child_process";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { checkLowered, lowerByTable } from "../../../src/explorer/check/lowered.js";
import { SpecArbitrary } from "../../../src/explorer/generate/arbitrary.js";
import { profileOf } from "../../../src/explorer/generate/profile.js";
import { requestOf } from "../../../src/explorer/generate/spec-program.js";
import { merged, prefixOf } from "../../../src/explorer/toolchain/renaming.js";
import { defineLowering } from "../../../src/index.js";
import { usesAddresses } from "../../../src/semantics/ir/uses.js";
import { keyOf } from "../../../src/semantics/search/outcome.js";
import { hardwareOf } from "../../../src/targets/hardware.js";
import { scratch } from "../../support/cli.js";
import { describeWith } from "../../support/needs.js";

/** Runs each pair of threads many times, and prints each distinct final memory as "program value value ...". */
const harness = (declarations, entries) => `
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
${declarations}
static struct { void (*threads[2])(void); struct { char *at; int size; } cells[24]; } programs[] = { ${entries} };
static atomic_int arrivals;

static void meet(int *meetings) {
  arrivals++;
  *meetings += 2;
  for (int spins = 0; arrivals < *meetings; spins++) if (spins > 3000) sched_yield();
}

static void *run(void *second) {
  int meetings = 0;
  for (unsigned p = 0; p < sizeof programs / sizeof *programs; p++) {
    char initial[24][16];
    for (int c = 0; !second && programs[p].cells[c].at; c++) memcpy(initial[c], programs[p].cells[c].at, programs[p].cells[c].size);
    for (int round = 0; round < 100; round++) {
      meet(&meetings);
      programs[p].threads[second != 0]();
      meet(&meetings);
      if (second) continue;
      printf("%u", p);
      for (int c = 0; programs[p].cells[c].at; c++) {
        printf(" 0x");
        for (int byte = programs[p].cells[c].size; byte--;) printf("%02x", programs[p].cells[c].at[byte] & 255);
        memcpy(programs[p].cells[c].at, initial[c], programs[p].cells[c].size);
      }
      printf("\\n");
    }
  }
  return 0;
}

int main(void) {
  pthread_t other;
  pthread_create(&other, 0, run, &other);
  run(0);
  return pthread_join(other, 0);
}`;

describeWith(process.arch === "x64" ? ["gcc"] : ["an x86-64 processor"], "x86-64 programs that run natively", () => {
  const { folder, save } = scratch();

  it("show only outcomes that the model allows", () => {
    const hardware = hardwareOf({ target: "x86_64" });
    // With no fence after a store, the processor has reorderings to show.
    const lowering = defineLowering({
      target: "x86_64",
      table: { store: { seq_cst: ["mov{size} {value:imm}, {place}"] } },
    });
    const profile = { ...profileOf({ hardware, mostThreads: 2 }), types: ["i8", "i16", "i32", "i64", "i128"] };
    const programs = fc
      .sample(new SpecArbitrary(profile), { seed: 3, numRuns: 150 })
      .map(({ spec }) => requestOf(spec).program)
      .filter(({ threads, module }) => threads.length === 2 && !usesAddresses(module));
    const models = programs.map((program) => checkLowered(program, lowerByTable(program, hardware, lowering)).target);

    const module = merged(programs.map((program) => program.module));
    const declarations = [
      ...module.globals.map(({ name }) => `extern char ${name}[];`),
      ...module.functions.map(({ name }) => `void ${name}(void);`),
    ];
    const entries = models.map(
      ({ cells }, i) =>
        `{ { ${prefixOf(i)}P0, ${prefixOf(i)}P1 }, { ${cells.map(({ global, offset, size }) => `{ ${prefixOf(i)}${global.name} + ${offset}, ${size} }`)} } }`,
    );
    const assembly = save(
      "programs.s",
      lowerByTable({ module, threads: [], language: "ir" }, hardware, lowering).sources[0].text,
    );
    const executable = join(folder, "programs");
    execFileSync("gcc", [
      "-O1",
      "-pthread",
      "-no-pie",
      "-z",
      "noexecstack",
      save("harness.c", harness(declarations.join("\n"), entries)),
      assembly,
      "-o",
      executable,
    ]);

    const seen = [
      ...new Set(
        execFileSync(executable, { encoding: "utf8", maxBuffer: 1 << 26 })
          .trim()
          .split("\n"),
      ),
    ];
    const unexpected = seen.filter((line) => {
      const [index, ...values] = line.split(" ");
      return !models[Number(index)].outcomes.has(keyOf(values.map(BigInt)));
    });
    expect(unexpected).toEqual([]);
    expect(seen.length).toBeGreaterThanOrEqual(programs.length);
    expect(programs.length).toBeGreaterThan(50);
  });
});
