import { describe, expect, it } from "vitest";
import { readProgramFile } from "../../src/explorer/check/node/input.js";
import { runProgram } from "../../src/explorer/check/node/request.js";
import { caseOf, exploreCase } from "../../viz/case.js";
import { graphOf } from "../../viz/graph.js";
import { viewModelOf } from "../../viz/view-model.js";
import { scratch } from "../support/cli.js";
import { describeWith } from "../support/needs.js";

const { save } = scratch();

/** What the command finds, and what the page does, which has only the case's JSON. */
function expectSource(name, text, options, line) {
  const file = save(name, text);
  const ran = runProgram(readProgramFile(file), options);
  const [inCommand, inPage] = [ran, exploreCase(JSON.parse(JSON.stringify(caseOf(ran))))].map((explored) => {
    const { source, blame, outcomes } = graphOf(viewModelOf(explored));
    return { file: source.file, text: source.text, blame, endings: outcomes.map(({ label }) => label) };
  });
  expect(inPage).toEqual(inCommand);
  expect(inPage).toMatchObject({ file, text, blame: expect.stringContaining(line) });
}

describe("a page of C", () => {
  it("quotes the lines of a header", () => {
    save("bump.h", "int count;\nstatic void bump(void) { count++; }\n");
    expectSource("two.c", '#include "bump.h"\nvoid P0(void) { bump(); }\nvoid P1(void) { bump(); }\n', {}, "count++");
  });
});

describeWith(["clang++-22"], "a page of C++", () => {
  it("shows its source", () => {
    const text =
      "#include <thread>\nint count;\nint main() {\n  std::thread other([] { count = 1; });\n  count = 2;\n  other.join();\n}\n";
    expectSource("race.cpp", text, { clang: "clang++-22" }, "count = 2;");
  });
});

describeWith(["rustc"], "a page of Rust", () => {
  it("shows its source", () => {
    const text =
      "static mut COUNT: u32 = 0;\nfn main() {\n    let other = std::thread::spawn(|| unsafe { COUNT = 1 });\n    unsafe { COUNT = 2 };\n    other.join().unwrap();\n}\n";
    expectSource("race.rs", text, { rustc: "rustc" }, "COUNT = 2");
  });
});
