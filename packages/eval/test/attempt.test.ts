import { DEFAULT_TASK_LIMITS, NO_USAGE } from "@nightjar/protocol";
import type { NightjarClient } from "@nightjar/sdk";
import { expect, test } from "vitest";
import { makeAttempt } from "../src/attempt.ts";
import { prepareExam } from "../src/exam.ts";
import { Scratch } from "../src/scratch.ts";

test("work whose diff cannot be fetched is still marked", async () => {
  await using scratch = await Scratch.open(null);
  const task = { id: "t", prompt: "Fix it", tags: [], repo: {}, hiddenChecks: ["true"], files: { a: "old" } };
  const exam = await prepareExam(task, scratch);
  const created = async () => ({ id: "id" });
  const service = {
    createRepo: created,
    createTask: created,
    rehearse: created,
    deleteRepo: async () => {},
    events: () => [{ type: "rehearsal.finished", data: { problems: [] } }],
    getTask: async () => ({ status: "finished", steps: 2, usage: NO_USAGE, commit: "c", branch: "main" }),
    getDiff: () => Promise.reject(new Error("The repo is busy.")),
  };
  const client = service as unknown as NightjarClient;
  const rig = { client, scratch, signal: new AbortController().signal, onProgress: () => {} };

  const made = await makeAttempt(rig, exam, { task: "t", model: "a/b", repeat: 1 }, DEFAULT_TASK_LIMITS);

  expect(made).toMatchObject({
    attempt: { outcome: "solved", steps: 2 },
    transcript: { diff: "No diff. The repo is busy." },
  });
});
