import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { program } from "../support/cli.js";

const folder = dirname(program);
const saved = (ending) =>
  join(
    folder,
    readdirSync(folder).find((file) => file.startsWith("script-") && file.endsWith(ending)),
  );

it("saves bytecode that a fresh Node accepts", () => {
  const load = `const [text, cachedData] = process.argv.slice(1).map((file) => fs.readFileSync(file));
    new vm.Script(String(text), { cachedData }).cachedDataRejected`;
  expect(execFileSync(process.execPath, ["-p", load, saved(".js"), saved(".bytecode")], { encoding: "utf8" })).toBe(
    "false\n",
  );
});
