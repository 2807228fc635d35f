import { type Run, summarise } from "@nightjar/eval";
import { NO_USAGE } from "@nightjar/protocol";
import { expect, onTestFinished, test, vi } from "vitest";
import { printSummary } from "../src/eval/report.ts";

function runThat(outcome: "solved" | "error"): Run {
  const slot = { task: "a", model: "m", repeat: 1 };
  const rest = { cause: null, detail: "", verdict: null, steps: 1, promptHash: null, transcript: "" };
  return {
    format: 1,
    startedAt: "",
    version: "1",
    models: ["m"],
    tasks: { a: "a" },
    limits: { maxSteps: 1, maxMinutes: 1, maxUsd: null },
    instructions: "",
    repeats: 1,
    attempts: [{ ...slot, ...rest, outcome, usage: NO_USAGE }],
  };
}

test.each([
  ["solved", 0],
  ["error", 1],
] as const)("against a run whose one attempt is %s, the exit code is %i", (outcome, code) => {
  const output = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  onTestFinished(() => {
    output.mockRestore();
    process.exitCode = 0;
  });
  printSummary(summarise(runThat("solved"), runThat(outcome)), {});
  expect(process.exitCode ?? 0).toBe(code);
});
