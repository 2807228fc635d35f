import type { NewEvent, Task } from "@nightjar/protocol";
import { afterAll, expect, test } from "vitest";
import { addTask, BEARER, createInstallation, FINISHED, refusal, runTask } from "./harness.ts";

const installation = await createInstallation();
afterAll(() => installation[Symbol.asyncDispose]());
const api = await installation.addApi();

const WHOLE = String.raw`diff --git a/cart.js b/cart.js
--- a/cart.js
+++ b/cart.js
@@ -7,2 +7,2 @@
 function total() {
-  return 0;
+  return sum("sesame-sesame");
diff --git a/logo.png b/logo.png
index 1111111..2222222 100644
GIT binary patch
literal 2
JcmZQz1ONa700IC2

diff --git "a/caf\303\251 menu.txt" "b/caf\303\251 menu.txt"
deleted file mode 100644
--- "a/caf\303\251 menu.txt"
+++ /dev/null
@@ -1 +0,0 @@
-Tea
\ No newline at end of file
`;
const SINCE_LAST_TURN = `diff --git a/undone.js b/undone.js
--- a/undone.js
+++ b/undone.js
@@ -1 +1 @@
-tried
+as it was
`;
const [PUSHED, UNPUSHED] = ["a".repeat(40), "b".repeat(40)];
const KEYED = { ...BEARER, "idempotency-key": "once" };

function saved(tree: string): NewEvent {
  const nothing = {
    head: null,
    headBranch: null,
    leftOut: [],
    packBlobId: null,
    patchBlobId: null,
    files: [],
  };
  return { type: "checkpoint.saved", data: { ...nothing, tree, cause: "tool" } };
}

const DELIVERED: NewEvent[] = [
  saved(PUSHED),
  { type: "delivery.finished", data: { branch: "b", commit: "c".repeat(40), tree: PUSHED, files: [] } },
];

async function endedTask(events = DELIVERED, sinceLastTurn: Buffer | null = Buffer.from(SINCE_LAST_TURN)) {
  const { task, lease } = await runTask(api);
  await lease.saveDiff(Buffer.from(WHOLE), sinceLastTurn);
  await lease.append([...events, FINISHED]);
  return task;
}

async function messagesOf({ id }: Task) {
  const { items } = await api.store.tasks.events(id, { after: 0, limit: 100 });
  return items.flatMap(({ type, data }) => (type === "message.sent" ? data.text : [])).slice(1);
}

test("a review becomes one masked message that quotes each line, however often it is sent", async () => {
  const task = await endedTask();
  await api.call(`POST repos/${task.repoId}/secrets`, { name: "KEY", value: "sesame-sesame", kind: "setup" });
  const review = {
    text: "Nearly there. ",
    comments: [
      { path: "cart.js", line: 8, text: "Never write sesame-sesame here." },
      { path: "café menu.txt", line: 1, side: "old", text: "Keep this." },
      { path: "undone.js", line: 1, text: "Why?" },
    ],
  };
  for (const _ of ["first", "repeat"]) {
    const answer = await api.call<Task>(`POST tasks/${task.id}/reviews`, review, KEYED);
    expect(answer).toMatchObject({ status: 202, body: { status: "queued", turn: 2 } });
  }
  const mask = (await api.store.repoSecrets.masker(task.repoId)).mask("sesame-sesame");
  expect(mask).not.toContain("sesame");
  expect(await messagesOf(task)).toEqual([
    [
      "Address 3 review comments",
      "Nearly there.",
      `On cart.js, line 8, which reads "return sum(\\"${mask}\\");":\nNever write ${mask} here.`,
      'On café menu.txt, line 1 before your change, which read "Tea":\nKeep this.',
      'On undone.js, line 1, which reads "as it was":\nWhy?',
    ].join("\n\n"),
  ]);
});

test("a review is refused by field when it is empty, too long, or about what the diff does not show", async () => {
  const task = await endedTask();
  const comment = { path: "cart.js", line: 8, text: "Hm" };
  const send = async (...comments: object[]) =>
    refusal(await api.call(`POST tasks/${task.id}/reviews`, { comments })).slice(1);
  expect(await send()).toEqual(["comments"]);
  expect(await send(comment, { ...comment, path: "other.js" })).toEqual(["comments.1.path"]);
  expect(await send({ ...comment, line: 9 })).toEqual(["comments.0.line"]);
  expect(await send({ ...comment, path: "undone.js", line: 1, side: "old" })).toEqual(["comments.0.path"]);
  expect(await send(...Array(11).fill({ ...comment, text: "x".repeat(10_000) }))).toEqual(["comments"]);
  expect(await messagesOf(task)).toEqual([]);
});

test("the diff since the last turn is the whole one in a task's first turn", async () => {
  const sinceLastTurn = async ({ id }: Task) => (await api.call(`GET tasks/${id}/diff?since=lastTurn`)).text;
  expect(await sinceLastTurn(await endedTask())).toBe(SINCE_LAST_TURN);
  expect(await sinceLastTurn(await endedTask(DELIVERED, Buffer.alloc(0)))).toBe("");
  expect(await sinceLastTurn(await endedTask(DELIVERED, null))).toBe(WHOLE);
});

test("an update starts one turn, and only for an ended task whose work is all on its branch", async () => {
  const task = await endedTask();
  for (const _ of ["first", "repeat"]) {
    const answer = await api.call<Task>(`POST tasks/${task.id}/update-from-base`, undefined, KEYED);
    expect(answer).toMatchObject({ status: 202, body: { status: "queued", turn: 2 } });
  }
  const merged: NewEvent = {
    type: "pullRequest.saved",
    data: { number: 1, url: "https://git.example.test/pulls/1", state: "merged", draft: false },
  };
  for (const [refused, why] of [
    [await addTask(api), "is queued"],
    [await endedTask([]), "pushed no branch"],
    [await endedTask([...DELIVERED, merged]), "is merged"],
    [await endedTask([...DELIVERED, saved(UNPUSHED)]), "never pushed"],
  ] as const) {
    const answer = await api.call(`POST tasks/${refused.id}/update-from-base`);
    expect(answer).toMatchObject({ status: 409, text: expect.stringContaining(why) });
  }
});
