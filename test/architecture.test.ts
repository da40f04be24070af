import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { root } from "./support/needs.js";

/** Lowest first. */
const layers = [
  /^src\/syntax\//,
  /^src\/semantics\//,
  /^src\/targets\//,
  /^src\/explorer\//,
  /^viz\//,
  /^src\/(cli\/|library\/|index|vitest)/,
];
const layerOf = (file) => layers.findIndex((pattern) => pattern.test(file));
const needsNode = (file) => layerOf(file) === layers.length - 1 || file.includes("/node/");

const files = ["src", "viz"].flatMap((top) =>
  readdirSync(join(root, top), { recursive: true })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => join(top, name)),
);
const imports = files.flatMap((file) =>
  [...readFileSync(join(root, file), "utf8").matchAll(/(?:from |import ?\(?)"([^"]+)"/g)].map(([, name]) => ({
    file,
    name: name.startsWith(".") ? join(dirname(file), name) : name,
  })),
);
const offenders = (isWrong) => imports.filter(isWrong).map(({ file, name }) => `${file} imports ${name}`);

describe("imports", () => {
  it("point downward", () => {
    expect(files.filter((file) => layerOf(file) < 0)).toEqual([]);
    expect(offenders(({ file, name }) => layerOf(name) > layerOf(file))).toEqual([]);
  });

  it("keep Node out of what runs in a browser", () => {
    expect(offenders(({ file, name }) => !needsNode(file) && (name.startsWith("node:") || needsNode(name)))).toEqual(
      [],
    );
  });

  it("leave the targets' contract free of what fills it in", () => {
    const isContract = (file) => file.startsWith("src/targets/contract/");
    expect(
      offenders(({ file, name }) => isContract(file) && name.startsWith("src/targets/") && !isContract(name)),
    ).toEqual([]);
  });

  it("reach a target's folder only from that folder and the registry", () => {
    const targetOf = (file) => /^src\/targets\/(?!loader|codegen|contract)(\w+)\//.exec(file)?.[1];
    expect(
      offenders(
        ({ file, name }) => targetOf(name) && targetOf(name) !== targetOf(file) && file !== "src/targets/registry.ts",
      ),
    ).toEqual([]);
  });
});
