import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

/** Runs once before the tests: those of the command line and of the page use what is in dist. */
export default function build() {
  execFileSync(process.execPath, [fileURLToPath(new URL("../../scripts/build.js", import.meta.url))], {
    stdio: "inherit",
  });
}
