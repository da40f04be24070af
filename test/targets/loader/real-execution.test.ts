import { expect, it } from "vitest";
import { describeWith } from "../../support/needs.js";
import { disagreements, machines } from "./real-execution.js";

const count = Number(process.env.FENCELINE_FUNCTIONS ?? 20);

for (const [index, [name, machine]] of Object.entries(machines).entries()) {
  describeWith([...machine.needs, machine.emulator], `generated functions on ${name}`, () => {
    it.each(["-O0", "-O2"])("end as they really do, at %s", (level) => {
      expect(disagreements(machine, { level, count, seed: 2 * index + (level === "-O0" ? 1 : 2) })).toEqual([]);
    });
  });
}
