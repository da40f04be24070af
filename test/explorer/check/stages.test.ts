import { describe, expect, it } from "vitest";
import { mutants } from "../../../bench/mutants.js";
import { checkInStages, checkLowered, lowerByTable } from "../../../src/explorer/check/lowered.js";
import { inLockstep } from "../../../src/explorer/check/stages.js";
import { readIr } from "../../../src/syntax/llvm/read.js";
import { standardLowering } from "../../../src/targets/codegen/lowering.js";
import { hardwareOf } from "../../../src/targets/hardware.js";

const hardware = hardwareOf({ target: "wasm32" });
const tearing = mutants.find(({ name }) => /wasm.*plain load/.test(name)).lowering;
const racing = (store, load) =>
  readIr({
    file: "racing.ll",
    text: `@x = global i64 0\n@r = global i64 0
      define void @P0() {\n${store}\nret void\n}
      define void @P1() {\n%r = ${load}\nstore i64 %r, ptr @r\nret void\n}`,
  });
const atomics = racing("store atomic i64 -1, ptr @x monotonic, align 8", "load atomic i64, ptr @x monotonic, align 8");
const hurried = (program, lowering) => checkInStages(program, lowerByTable(program, hardware, lowering), {}, true);

describe("checks in lockstep", () => {
  it("end a search early once it has a violation", () => {
    const [sound, torn] = inLockstep([hurried(atomics, standardLowering(hardware)), hurried(atomics, tearing)]);
    expect([sound.verdict, torn.verdict]).toEqual(["preserved", "violated"]);
    expect(torn.target.outcomes.size).toBeLessThan(16);
    expect(checkLowered(atomics, lowerByTable(atomics, hardware, tearing)).target.outcomes.size).toBe(256);
  });

  it("never call a search that was ended early preserved", () => {
    const [{ verdict, target }] = inLockstep([hurried(racing("store i64 -1, ptr @x", "load i64, ptr @x"), tearing)]);
    expect([verdict, target.outcomes.size]).toEqual(["preserved", 256]);
  });
});
