// Bundles the command, the library and the page into dist, or into the folder that is given.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = resolve(process.argv[2] ?? join(root, "dist"));
const { dependencies, peerDependencies, version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

mkdirSync(outdir, { recursive: true });
if (process.argv[2] && !existsSync(join(outdir, "node_modules"))) {
  symlinkSync(join(root, "node_modules"), join(outdir, "node_modules"));
  writeFileSync(join(outdir, "package.json"), '{"type":"module"}');
}

const forNode = {
  absWorkingDir: root,
  bundle: true,
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  format: "esm",
  platform: "node",
  target: "node20",
  external: Object.keys({ ...dependencies, ...peerDependencies }),
  define: { FENCELINE_VERSION: JSON.stringify(version) },
  logLevel: "warning",
};

// Each command is a chunk of its own, so that a small test loads only what it uses.
const bundles = await build({
  ...forNode,
  entryPoints: Object.fromEntries(
    Object.entries({
      main: "src/cli/main.ts",
      "run-worker": "src/cli/commands/run/worker.ts",
      "search-worker": "src/explorer/check/node/search-worker.ts",
      "campaign-worker": "src/explorer/node/campaign-worker.ts",
      index: "src/index.ts",
      vitest: "src/vitest.ts",
    }).filter(([, file]) => existsSync(join(root, file))),
  ),
  outdir,
  splitting: true,
  metafile: true,
});

/** A comment with the licences of the libraries that a bundle holds. */
function licencesOf(names) {
  const texts = names.map((name) => {
    const folder = join(root, "node_modules", name);
    const file = readdirSync(folder).find((entry) => entry.startsWith("LICENSE"));
    return `${name}\n${readFileSync(join(folder, file), "utf8")}`;
  });
  return `/*\n${texts.join("\n")}*/`;
}

// The command once more, as the one script that src/cli/launcher.ts runs.
const inScript = ["@exodus/bytes", "commander", "fastest-levenshtein", "shell-quote"];
const { outputFiles } = await build({
  ...forNode,
  entryPoints: ["src/cli/main.ts"],
  write: false,
  format: "cjs",
  external: forNode.external.filter((name) => !inScript.includes(name)),
  supported: { "dynamic-import": false },
  define: { ...forNode.define, "import.meta.url": "scriptUrl" },
  banner: { js: '(function (require, scriptUrl) { "use strict";' },
  footer: { js: `})\n${licencesOf(inScript)}` },
});
const script = `script-${createHash("sha256").update(outputFiles[0].contents).digest("hex").slice(0, 12)}`;
writeFileSync(join(outdir, `${script}.js`), outputFiles[0].contents);
await build({
  ...forNode,
  entryPoints: { fenceline: "src/cli/launcher.ts" },
  outdir,
  define: { FENCELINE_SCRIPT: JSON.stringify(script) },
});

cpSync(join(root, "src/explorer/check/rust"), join(outdir, "rust"), { recursive: true });

// Each run adds the functions that it calls to the bytecode.
const firstRuns = [
  ["check", "examples/message-passing.ll", "--target", "aarch64"],
  ["run", "examples/store-buffering.litmus"],
  ["run", "examples/ring.c"],
];
for (const args of existsSync(join(outdir, `${script}.bytecode`)) ? [] : firstRuns) {
  const env = { ...process.env, FENCELINE_SAVE_BYTECODE: "1" };
  execFileSync(process.execPath, [join(outdir, "fenceline.js"), ...args], { cwd: root, env });
}

// These scripts go whole into the HTML exports.
const inPages = {
  page: "viz/page/main.ts",
  "page-worker": "viz/page/worker.ts",
  report: "viz/report/script.ts",
};
for (const [name, entry] of Object.entries(inPages)) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: [entry],
    write: false,
    metafile: true,
    bundle: true,
    minify: true,
    format: "iife",
    target: "es2023",
    logLevel: "warning",
  });
  const [{ inputs }] = Object.values(metafile.outputs);
  const libraries = Object.keys(inputs).flatMap((file) => /node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file)?.[1] ?? []);
  writeFileSync(join(outdir, `${name}.js`), outputFiles[0].text + licencesOf([...new Set(libraries)]));
}

// Old chunks go last, so that a command can run while the folder is rebuilt.
const built = new Set([
  ...Object.keys(inPages).map((name) => `${name}.js`),
  "fenceline.js",
  `${script}.js`,
  `${script}.bytecode`,
  ...Object.keys(bundles.metafile.outputs).map((file) => basename(file)),
]);
for (const file of readdirSync(outdir)) {
  if (/\.(js|bytecode)$/.test(file) && !built.has(file)) rmSync(join(outdir, file), { force: true });
}
chmodSync(join(outdir, "fenceline.js"), 0o755);
