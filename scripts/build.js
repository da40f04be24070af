// Bundles the command, the library and the page into dist, or into the folder that is given.
import {
  chmodSync,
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

// Each command is a chunk of its own, so that a small test loads only what it uses.
const bundles = await build({
  absWorkingDir: root,
  entryPoints: Object.fromEntries(
    Object.entries({
      fenceline: "src/cli/main.ts",
      "run-worker": "src/cli/commands/run/worker.ts",
      "campaign-worker": "src/explorer/node/campaign-worker.ts",
      index: "src/index.ts",
      vitest: "src/vitest.ts",
    }).filter(([, file]) => existsSync(join(root, file))),
  ),
  outdir,
  bundle: true,
  splitting: true,
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  format: "esm",
  platform: "node",
  target: "node20",
  external: Object.keys({ ...dependencies, ...peerDependencies }),
  define: { FENCELINE_VERSION: JSON.stringify(version) },
  logLevel: "warning",
  metafile: true,
});

// The page's script goes whole into every HTML export, so it carries the licences of the libraries in it.
const licences = ["d3", "xstate", "fastest-levenshtein"].map((name) => {
  const folder = join(root, "node_modules", name);
  const file = readdirSync(folder).find((entry) => entry.startsWith("LICENSE"));
  return `${name}\n${readFileSync(join(folder, file), "utf8")}`;
});
await build({
  absWorkingDir: root,
  entryPoints: { page: "viz/page/main.ts" },
  outdir,
  bundle: true,
  minify: true,
  format: "iife",
  target: "es2023",
  footer: { js: `/*\n${licences.join("\n")}*/` },
  logLevel: "warning",
});

// Old chunks go last, so that a command can run while the folder is rebuilt.
const built = new Set(["page.js", ...Object.keys(bundles.metafile.outputs).map((file) => basename(file))]);
for (const file of readdirSync(outdir)) {
  if (file.endsWith(".js") && !built.has(file)) rmSync(join(outdir, file), { force: true });
}
chmodSync(join(outdir, "fenceline.js"), 0o755);
