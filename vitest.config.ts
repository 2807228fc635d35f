import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { IS_FULL_RUN } from "./packages/testing/src/requirements.ts";
import { SlowestFirst } from "./packages/testing/src/slowest-first.ts";

export default defineConfig({
  test: {
    include: ["{apps,packages}/*/test/**/*.test.ts", "scripts/test/**/*.test.ts", "{e2e,chaos}/**/*.test.ts"],
    exclude: ["**/node_modules/**", ...(IS_FULL_RUN ? [] : ["**/*.long.test.ts"])],
    sequence: { sequencer: SlowestFirst },
    globalSetup: ["packages/testing/src/database-server.ts"],
    // The default is one file at a time on two cores, though tests often wait on other processes.
    // The cap keeps them within the shared Postgres's connections.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    // Generous on purpose: tests wait for conditions, and a busy machine must not fail them.
    testTimeout: 120_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
  },
});
