import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { stateLines } from "../../../src/explorer/litmus/report.js";
import { runLitmus } from "../../../src/explorer/litmus/run.js";
import { readLitmus } from "../../../src/syntax/litmus/read.js";
import { example, fenceline, scratch } from "../../support/cli.js";

const run = (text, options = {}) => runLitmus(readLitmus({ file: "test.litmus", text }), options);

describe("herd7's conventions", () => {
  const { folder, save } = scratch();

  it("prints herd7's text", () => {
    expect(fenceline(["run", example("store-buffering.litmus")]).stdout.replace(/\d\.\d\d/, "T")).toBe(`Test SB Allowed
States 4
0:rax=0; 1:rax=0;
0:rax=0; 1:rax=1;
0:rax=1; 1:rax=0;
0:rax=1; 1:rax=1;
Ok
Witnesses
Positive: 1 Negative: 3
Condition exists (0:rax=0 /\\ 1:rax=0)
Observation SB Sometimes 1 3
Time SB T

`);
  });

  it("filters before it counts, and shows arrays, addresses and types", () => {
    const result = run(`AArch64 T
      { int t[2]={1,2}; uint8_t b=255; 0:X0=t; 1:X0=t; }
      P0             | P1             ;
      MOV W1,#-3     | LDR W1,[X0,#4] ;
      STR W1,[X0,#4] | ADD X2,X0,#4   ;
      locations [t; b; 1:X2;] filter ~(1:X1=2) forall 1:X1=-3`);
    expect(stateLines(result)).toEqual(["1:X1=-3; 1:X2=t+4; [b]=255; t={1,-3};"]);
    expect(result).toMatchObject({ verdict: "Ok", observation: "Always" });
  });

  it("gives a big-endian location the size of its accesses", () => {
    expect(
      stateLines(run("PPC T\n{ x=5; 0:r2=x; }\nP0;\nld r1,0(r2);\naddi r1,r1,1;\nstd r1,0(r2);\nexists x=6")),
    ).toEqual(["[x]=6;"]);
  });

  it("unrolls a loop twice, and says that it was cut", () => {
    const result = run("RISCV T\n{ 0:x5=x; }\nP0;\nL: lw x6,0(x5);\nbeq x6,x0,L;\nforall x=1");
    expect(result).toMatchObject({ states: [], verdict: "Ok", exploration: { isBounded: true } });
    expect(result.exploration.cut).toMatch(/jumps back more than 2 times/);
  });

  const iriw = (header, [store, load, between], initial) =>
    `${header} IRIW
    { ${initial} }
    P0 | P1 | P2 | P3 ;
    ${store.map((line) => `${line} | | | ${line} ;`).join("\n")}
    | ${load(1, 4)} | ${load(1, 4)} | ;
    ${between.map((line) => `| ${line} | ${line} | ;`).join("\n")}
    | ${load(2, 5)} | ${load(2, 5)} | ;
    exists (1:R1=1 /\\ 1:R2=0 /\\ 2:R1=1 /\\ 2:R2=0)`.replaceAll(":R", header === "PPC" ? ":r" : ":X");
  const pointers = "0:R4=x; 3:R4=y; 1:R4=x; 1:R5=y; 2:R4=y; 2:R5=x;";

  it.each([
    ["PPC", "lwsync", "Sometimes"],
    ["PPC", "sync", "Never"],
    ["AArch64", "DMB LD", "Never"],
    ["AArch64", "DMB ST", "Sometimes"],
  ])("lets %s readers with %s disagree on an order: %s", (header, barrier, observation) => {
    const code =
      header === "PPC"
        ? [["li r1,1", "stw r1,0(r4)"], (to, from) => `lwz r${to},0(r${from})`, [barrier]]
        : [["MOV W1,#1", "STR W1,[X4]"], (to, from) => `LDR W${to},[X${from}]`, [barrier]];
    expect(run(iriw(header, code, pointers)).observation).toBe(observation);
  });

  it("runs the rest of a folder after a bad file, on one thread or on two", () => {
    mkdirSync(join(folder, "tests"));
    save("tests/a.litmus", "AArch64 A\n{ }\nP0;\nFROB X0;\nexists x=1");
    save("tests/b.litmus", "X86 B\n{ }\nP0;\nMOV [x],$1;\nexists x=1");
    for (const jobs of ["1", "2"]) {
      const result = fenceline(["run", join(folder, "tests"), "--json", "--jobs", jobs]);
      expect(result.lines()).toMatchObject([
        { error: expect.stringMatching(/a\.litmus:4:1: .*frob/i) },
        { outcomes: [{ x: "1" }], verdict: "Ok" },
      ]);
      expect(result.status).toBe(2);
    }
  });

  it("follows lists, even ones that name each other", () => {
    save("@inner", `# a comment\r\n${example("store-buffering.litmus")}\r\n@outer\r\n`);
    expect(fenceline(["run", save("@outer", "\n@inner\n"), "--json"]).lines()).toMatchObject([{ name: "SB" }]);
  });

  it("refuses a .cat file for the source of a check", () => {
    expect(fenceline(["check", example("message-passing.ll"), "--model", "mine.cat"]).stderr).toContain(
      "--target-model",
    );
  });
});
