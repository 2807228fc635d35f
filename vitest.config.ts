import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["{apps,packages}/*/test/**/*.test.ts", "scripts/test/**/*.test.ts", "{e2e,chaos}/**/*.test.ts"],
    globalSetup: ["packages/testing/src/database-server.ts"],
    // Generous on purpose: tests wait for conditions, and a busy machine must not fail them.
    testTimeout: 120_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
  },
});
