import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    globalSetup: "test/support/build.ts",
    include: ["test/**/*.test.ts", "examples/**/*.test.ts"],
    testTimeout: 300_000,
    hookTimeout: 120_000,
  },
});
