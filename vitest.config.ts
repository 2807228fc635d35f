import { availableParallelism } from "node:os";
import { join } from "node:path";
import { defineConfig } from "vitest/config";
import { SlowestFirst } from "./packages/testing/src/slowest-first.ts";

// Read by the test processes as they start, which is before `test.env` applies.
process.env.MALLOC_ARENA_MAX = "1";
process.env.NODE_COMPILE_CACHE = join(import.meta.dirname, "node_modules/.cache/compiled");

export default defineConfig({
  test: {
    include: ["{apps,packages}/*/test/**/*.test.ts", "scripts/test/**/*.test.ts", "{e2e,chaos}/**/*.test.ts"],
    globalSetup: ["packages/testing/src/database-server.ts"],
    // The default is one file at a time on two cores, though tests often wait on other processes.
    // The cap keeps them within the shared Postgres's connections.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    sequence: { sequencer: SlowestFirst },
    // Tests start many programs, and a fork costs more the more memory its process has touched.
    execArgv: ["--max-semi-space-size=8", "--liftoff-only"],
    // Generous on purpose: tests wait for conditions, and a busy machine must not fail them.
    testTimeout: 120_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 60_000, interval: 50 } },
  },
});
