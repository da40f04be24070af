import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    globalSetup: "test/support/build.ts",
    include: ["test/**/*.test.ts", "examples/**/*.test.ts"],
    // Many tests wait for a compiler or the command, so vitest's default of one core less leaves a small machine half idle.
    maxWorkers: "100%",
    // The source keeps no state in its modules, so files can share what a worker has loaded and optimised.
    isolate: false,
    // A test that returns before its first assertion fails.
    expect: { requireAssertions: true },
    testTimeout: 300_000,
    hookTimeout: 120_000,
  },
});
