// Preloaded into a measured process, which then reports its own peak resident size.
if (require("node:worker_threads").isMainThread) {
  process.on("exit", () => require("node:fs").writeSync(2, `\npeak ${process.resourceUsage().maxRSS}\n`));
}
