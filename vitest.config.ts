import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { IS_FULL_RUN } from "./packages/testing/src/requirements.ts";
import { SlowestFirst } from "./packages/testing/src/slowest-first.ts";

const ALL = ["{apps,packages}/*/test/**/*.test.ts", "scripts/test/**/*.test.ts", "{e2e,chaos}/**/*.test.ts"];
/**
 * The sandbox's tests change for good what a process trusts, and which Docker engine it uses. The workspace's
 * start git thousands of times, which is slower from a large process.
 */
const NEED_OWN_PROCESS = [
  "packages/{sandbox,workspace}/test/**/*.test.ts",
  "{apps,packages,e2e,chaos}/**/*.long.test.ts",
];
const LEFT_OUT = ["**/node_modules/**", ...(IS_FULL_RUN ? [] : ["**/*.long.test.ts"])];

const common = {
  // The default is one file at a time on two cores, though tests often wait on other processes.
  // The cap keeps them within the shared Postgres's connections.
  maxWorkers: Math.min(availableParallelism() + 1, 8),
  // Generous on purpose: tests wait for conditions, and a busy machine must not fail them.
  testTimeout: 120_000,
  hookTimeout: 300_000,
  expect: { poll: { timeout: 60_000, interval: 50 } },
};

export default defineConfig({
  test: {
    ...common,
    sequence: { sequencer: SlowestFirst },
    globalSetup: ["packages/testing/src/database-server.ts"],
    projects: [
      { extends: false, test: { ...common, name: "alone", include: NEED_OWN_PROCESS, exclude: LEFT_OUT } },
      {
        extends: false,
        test: {
          ...common,
          name: "shared",
          include: ALL,
          exclude: [...LEFT_OUT, ...NEED_OWN_PROCESS],
          // Loading and warming up the service takes seconds, so files take turns in one process.
          // Each must undo what it stubs.
          isolate: false,
        },
      },
    ],
  },
});
