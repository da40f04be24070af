// Bundles the command, the library and the page into dist, or into the folder that is given.
import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = resolve(process.argv[2] ?? join(root, "dist"));
const { dependencies, peerDependencies, version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

rmSync(outdir, { recursive: true, force: true });
mkdirSync(outdir, { recursive: true });
if (process.argv[2]) {
  symlinkSync(join(root, "node_modules"), join(outdir, "node_modules"));
  writeFileSync(join(outdir, "package.json"), '{"type":"module"}');
}

// Each command is a chunk of its own, so that a small test loads only what it uses.
await build({
  absWorkingDir: root,
  entryPoints: Object.fromEntries(
    Object.entries({
      fenceline: "src/cli/main.ts",
      "run-worker": "src/cli/run-worker.ts",
      "search-worker": "src/explorer/node/search-worker.ts",
      index: "src/index.ts",
      vitest: "src/vitest.ts",
    }).filter(([, file]) => existsSync(join(root, file))),
  ),
  outdir,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  external: Object.keys({ ...dependencies, ...peerDependencies }),
  define: { FENCELINE_VERSION: JSON.stringify(version) },
  logLevel: "warning",
});
chmodSync(join(outdir, "fenceline.js"), 0o755);
