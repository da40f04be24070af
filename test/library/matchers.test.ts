import { describe, expect, it } from "vitest";
import * as library from "../../src/index.js";
import "../../src/vitest.js";

const { buildProgram, irProgram, defineLowering, cProgram } = library;
const storeBuffering = (order) =>
  buildProgram([
    [
      { store: "x", value: 1, order },
      { load: "y", order },
    ],
    [
      { store: "y", value: 1, order },
      { load: "x", order },
    ],
  ]);

describe("the library", () => {
  it("exports what it has promised", () => {
    expect(Object.keys(library)).toEqual(
      expect.arrayContaining([
        "InputError",
        "buildProgram",
        "cProgram",
        "checkLowering",
        "cyclePrograms",
        "defineLowering",
        "freeFormPrograms",
        "irProgram",
        "outcomes",
        "programs",
        "valuePrograms",
      ]),
    );
  });

  it("builds updates, widths, initial values and odd names", () => {
    const name = 'a "b"';
    const program = buildProgram(
      [
        [
          { update: name, operator: "umax", value: 5, order: "monotonic", unused: true },
          { compareExchange: name, expected: -1, value: 3, order: "acquire", failureOrder: "monotonic" },
        ],
      ],
      { bits: 8, initial: { [name]: -1 } },
    );
    expect(library.outcomes(program).outcomes).toEqual([{ [name]: "3", P0_r0: "-1" }]);
  });

  it("prints the interleaving when a matcher fails", () => {
    const lowering = defineLowering({
      target: "x86_64",
      table: { store: { seq_cst: ["mov{size} {value:imm}, {place}"] } },
    });
    expect(() => expect(storeBuffering("seq_cst")).toPreserveSemantics({ lowering })).toThrow(
      /P0_r0=0 P1_r0=0[\s\S]*store buffer[\s\S]*movl/,
    );
    expect(() => expect(storeBuffering("monotonic")).toForbid({ P0_r0: 0, P1_r0: 0 })).toThrow(
      /reads y = 0 \(the initial value\)/,
    );
    expect(() => expect(storeBuffering("seq_cst")).toAllow("P0_r0=0 /\\ P1_r0=0")).toThrow(
      /its outcomes are:\n {2}x=1 y=1 P0_r0=0 P1_r0=1/,
    );
  });

  it("fails an inconclusive search with or without not", () => {
    const options = { target: "aarch64", limits: { states: 1 } };
    for (const subject of [expect(storeBuffering("seq_cst")), expect(storeBuffering("seq_cst")).not]) {
      expect(() => subject.toPreserveSemantics(options)).toThrow(/inconclusive/);
      expect(() => subject.toForbid({ x: 5 }, options)).toThrow(/inconclusive/);
    }
  });

  it("forbids nothing of a program that races", () => {
    expect(() =>
      expect(cProgram("int x; void P0(void) { x = 1; } void P1(void) { x = 1; }")).toForbid({ x: 2 }),
    ).toThrow(/data race on x/);
  });

  it("names the place of bad input, and a mistyped global", () => {
    expect(() => expect(irProgram("define void @P0() {\n  fence monotonic\n  ret void\n}")).toAllow("true")).toThrow(
      /program\.ll:2:9: error: .*monotonic/,
    );
    expect(() => expect(storeBuffering("seq_cst")).toForbid({ P0_r9: 0 })).toThrow(/P0_r9 is no part of an outcome/);
  });
});
