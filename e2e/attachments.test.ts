import { NightjarClient } from "@nightjar/sdk";
import { createRepo } from "@nightjar/testing/git-fixtures";
import { startModelServer } from "@nightjar/testing/model-server";
import { startStack } from "@nightjar/testing/stack";
import { uncommitted } from "@nightjar/testing/uncommitted";
import { expect, onTestFinished, test } from "vitest";
import { bash, call, PNG, steps, textsOf } from "../apps/worker/test/harness.ts";

const LOG = "/var/nightjar/attachments/2/crash_1_.log";

test("a task starts from uncommitted changes on a base that has moved, sees its attachments, and delivers only the work", async () => {
  const model = await startModelServer(
    steps(call("Read", { file_path: LOG }), bash(`cp draft.txt done.txt`)),
  );
  onTestFinished(() => model.close());
  const stack = await startStack();
  onTestFinished(() => stack.stop());
  const api = new NightjarClient({ baseUrl: stack.url, token: stack.token });
  await api.createModel({
    name: "anthropic/scripted",
    url: model.url,
    key: "unchecked",
    contextTokens: 200_000,
  });
  const git = await createRepo({ "README.md": "# Shop\n" }, { parent: stack.folder });
  // Setup makes the same lock file that the person has not committed, and a leftover of its own.
  const setup = "echo locked > deps.lock; echo built > leftover.txt";
  const repo = await api.createRepo({ url: git.path, setup, checks: ["cmp draft.txt done.txt"] });
  const changes = { "draft.txt": "A draft\n", "deps.lock": "locked\n" };
  const { bytes, commit } = await uncommitted(git, changes);
  const tip = await git.commit({ "README.md": "# The shop\n" });
  const upload = async (name: string, content: Buffer | string) =>
    (await api.attachments.createUpload(name, content)).id;

  const { id, branch } = await api.createTask({
    repoId: repo.id,
    prompt: "Finish my draft",
    mode: "default",
    settings: { permissions: { allow: ["Bash(cp:*)"] } },
    attachments: [await upload("shot.png", PNG), await upload("crash (1).log", "The cart crashed\n")],
    patch: { uploadId: await upload("changes.patch", bytes), commit },
  });

  await expect.poll(async () => (await api.getTask(id)).status).not.toMatch(/queued|running/);
  expect(await api.getTask(id)).toMatchObject({
    status: "finished",
    reason: null,
    verdict: "verified",
    baseCommit: tip,
  });
  expect(await git.filesAt(branch)).toEqual({
    ...changes,
    "README.md": "# The shop\n",
    "done.txt": "A draft\n",
  });
  const [first, second, last] = model.requests.slice(-3);
  expect(textsOf(first, "user")).toEqual([
    expect.stringContaining('uncommitted changes to these files: "deps.lock", "draft.txt"'),
    "Finish my draft",
    expect.stringContaining(LOG),
  ]);
  expect(textsOf(second, "tool")).toEqual([expect.stringContaining("The cart crashed")]);
  const opening = (request: typeof first) =>
    JSON.stringify([request?.body.messages].flat()[0], (key, value) =>
      key === "cache_control" ? undefined : value,
    );
  expect(opening(first)).toContain(
    `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"${PNG.toString("base64")}"}}`,
  );
  expect(opening(last)).toBe(opening(first));
});
