import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { checkLowered } from "../../../src/explorer/check/lowered.js";
import { readIr } from "../../../src/syntax/llvm/read.js";
import { hardwareOf } from "../../../src/targets/hardware.js";
import { describeWith, shared } from "../../support/needs.js";

describeWith(["shared"], "reported bugs of CPU back ends", () => {
  const root = join(shared, "bugs");
  const files = readdirSync(root, { recursive: true }).filter(
    (file) => /(?:bad|good)\.s$/.test(file) && !file.includes("wasm"),
  );

  it.each(files)("%s", (file) => {
    const text = readFileSync(join(root, file, "..", "program.ll"), "utf8");
    const [target, triple, cpu, features] = [/target: (\S+)/, /triple: (\S+)/, /-mcpu=(\S+)/, /-mattr=(\S+)/].map(
      (pattern) => pattern.exec(text)?.[1],
    );
    const sources = [{ file, text: readFileSync(join(root, file), "utf8") }];
    const { verdict } = checkLowered(readIr({ file: "program.ll", text }), {
      kind: "assembly",
      hardware: hardwareOf({ target, triple, cpu, features }),
      sources,
    });
    expect(verdict).toBe(file.endsWith("bad.s") ? "violated" : "preserved");
  });
});
