import { symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { EventOf, Task } from "@nightjar/protocol";
import { type Deployment, startDeployment } from "@nightjar/testing/deployment";
import type { ScriptedCall, ScriptedReply } from "@nightjar/testing/model-server";
import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import { createTwoFilesPatch } from "diff";
import { execa } from "execa";
import * as fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { change } from "../src/acp/content.ts";
import { localPath, nameForAgent } from "../src/acp/paths.ts";
import { CLI, startEditor } from "./acp-editor.ts";

const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const OPTIONS = ["Euros", "Pounds"].map((label) => ({ label, description: `Prices in ${label}` }));
const ASK = call("AskUserQuestion", {
  questions: [{ question: "Which currency?", header: "Currency", options: OPTIONS, multiSelect: false }],
});
const EDIT = call("Edit", { file_path: "cart.txt", old_string: "total 1", new_string: "total 2" });

let deployment: Deployment;
let cwd: string;
let env: Record<string, string>;
let replies: ScriptedReply[] = [];

function call(name: string, input: object): ScriptedCall {
  return { name, input };
}

async function latestTask(): Promise<Task> {
  return (await deployment.client.listTasks()).items[0] as Task;
}

beforeAll(async () => {
  deployment = await startDeployment({
    files: { "cart.txt": "items\ntotal 1\n" },
    script: () => replies.shift() ?? { text: "Done." },
  });
  const { stack, repo, client, api } = deployment;
  cwd = join(stack.folder, "check out");
  env = { HOME: join(stack.folder, "home"), NIGHTJAR_URL: api.url, NIGHTJAR_TOKEN: stack.token };
  await Promise.all([
    execa("git", ["clone", "--quiet", repo.url, join(stack.folder, "clone")]),
    symlink("clone", cwd),
    client.updateRepo(repo.id, {
      checks: ["grep -q 'total 2' cart.txt"],
      pushNeedsApproval: true,
      settings: {},
    }),
    deployment.start("worker"),
  ]);
});
afterAll(() => deployment?.[Symbol.asyncDispose]());

test("an editor logs in, plans, approves each kind of thing, gets a verdict, and opens the task again", async () => {
  const { NIGHTJAR_TOKEN: token, ...loggedOut } = env;
  const choices = ["Pounds", "Go ahead, and ask before each change", "Allow", "Allow", "Deny", "Push"];
  const editor = await startEditor({
    env: loggedOut,
    capabilities: { auth: { terminal: true } },
    onPermission: () => choices.shift(),
  });
  const { agent } = editor;
  await expect(agent.request("session/new", { cwd, mcpServers: [] })).rejects.toMatchObject({ code: -32000 });
  const { args } = (editor.hello.authMethods ?? [])[0] as { args: string[] };
  await execa(process.execPath, [CLI, "acp", ...args], { env: loggedOut, extendEnv: false, input: token });
  await agent.request("authenticate", { methodId: "saved-login" });
  await expect(
    agent.request("session/new", { cwd: deployment.stack.folder, mcpServers: [] }),
  ).rejects.toThrow("is not in a git checkout");
  const { sessionId } = await agent.request("session/new", { cwd, mcpServers: [] });
  await agent.request("session/set_mode", { sessionId, modeId: "plan" });

  const hold = () => expect.poll(() => editor.text()).toContain("The total");
  replies = [
    { reasoning: "A sum is off.", calls: [call("Read", { file_path: "cart.txt" }), ASK] },
    { calls: [call("ExitPlanMode", { plan: "Raise the total." })] },
    { calls: [call("TodoWrite", { todos: [{ content: "Raise it", status: "in_progress" }] }), EDIT] },
    { calls: [call("Bash", { command: `curl -sSf --noproxy '' http://${deployment.witness.host}/` })] },
    { text: "The total is now right.", hold },
  ];
  const notes = { uri: `file://${encodeURI(cwd)}/my%20notes.md#L1:2`, text: "It is two." };
  const reply = await editor.prompt(
    sessionId,
    "Fix",
    { type: "resource", resource: notes },
    { type: "image", mimeType: "image/png", data: PNG },
  );

  const task = await latestTask();
  const log = await deployment.events(task.id);
  const path = join(cwd, "cart.txt");
  const diff = { type: "diff", path, oldText: "items\ntotal 1\n", newText: "items\ntotal 2\n" };
  expect(reply).toEqual({ stopReason: "end_turn" });
  expect((log[1] as EventOf<"message.sent">).data).toMatchObject({
    text: "Fix /workspace/my notes.md#L1:2 (the editor's copy is attached as my notes.md)",
    attachments: [{ name: "my notes.md", sizeBytes: 10 }, { imageType: "image/png" }],
  });
  expect(log.flatMap(({ type, data }) => (type === "approval.requested" ? data.request.kind : []))).toEqual([
    "question",
    "plan",
    "tool",
    "tool",
    "host",
    "push",
  ]);
  expect(log.find(({ type }) => type === "approval.decided")?.data).toMatchObject({
    answers: { "Which currency?": "Pounds" },
  });
  expect(editor.asked[2]?.toolCall).toMatchObject({ title: "Edit cart.txt", content: [diff, {}] });
  expect(editor.calls().map(({ toolCallId }) => toolCallId)).toEqual(
    expect.arrayContaining(editor.asked.map(({ toolCall }) => toolCall.toolCallId)),
  );
  expect(editor.calls().filter(({ title }) => !title?.startsWith("Check on the base"))).toMatchObject([
    { kind: "read", status: "completed", locations: [{ path }] },
    { title: "Ask a question", status: "completed" },
    { kind: "switch_mode", status: "completed" },
    { kind: "think", status: "completed" },
    { kind: "edit", status: "completed", content: [diff], locations: [{ path, line: 1 }] },
    { kind: "execute", status: "failed" },
    { kind: "fetch", status: "failed" },
    { title: "Check on the change: grep -q 'total 2' cart.txt", status: "completed" },
    { title: "Push the branch", status: "completed" },
  ]);
  expect(editor.updates).toContainEqual({ sessionUpdate: "current_mode_update", currentModeId: "default" });
  expect(editor.updates).toContainEqual({
    sessionUpdate: "plan",
    entries: [{ content: "Raise it", status: "in_progress", priority: "medium" }],
  });
  expect([editor.text("agent_thought_chunk"), editor.text("user_message_chunk")]).toEqual([
    "A sum is off.",
    "",
  ]);
  expect(editor.text()).toMatch(
    new RegExp(`^The total is now right\\.---\n\n\\*\\*Verified.*${task.branch}.*${task.id}>$`, "s"),
  );
  const { exitCode, stdout } = await editor.close();
  expect(exitCode).toBe(0);
  for (const line of stdout.split("\n")) expect(JSON.parse(line)).toMatchObject({ jsonrpc: "2.0" });

  const later = await startEditor({
    env: loggedOut,
    onPermission: () => void later.agent.notify("session/cancel", { sessionId }),
  });
  expect((await later.agent.request("session/list", { cwd })).sessions).toMatchObject([
    { sessionId, title: task.title },
  ]);
  await expect(
    later.agent.request("session/load", { sessionId: "gone", cwd, mcpServers: [] }),
  ).rejects.toMatchObject({ code: -32002 });
  const { modes } = await later.agent.request("session/load", { sessionId, cwd, mcpServers: [] });
  expect([modes?.currentModeId, later.text(), later.calls()]).toEqual([
    "default",
    editor.text(),
    editor.calls(),
  ]);
  expect(later.text("user_message_chunk")).toContain("Attached: image.png");
  replies = [{ calls: [call("Write", { file_path: "more.txt", content: "more\n" })] }];
  expect(await later.prompt(sessionId, "One more thing")).toEqual({ stopReason: "cancelled" });
  expect(await latestTask()).toMatchObject({ id: task.id, turn: 2, status: "cancelled" });
  expect(later.calls().at(-1)).toMatchObject({ title: "Write more.txt", status: "failed" });
});

test.runIf(IS_FULL_RUN)(
  "a task outlives its editor, and another takes it up with a form, until a limit",
  async () => {
    await writeFile(join(cwd, "draft.txt"), "not committed\n");
    const first = await startEditor({ env, args: ["--changes"] });
    const { sessionId } = await first.agent.request("session/new", { cwd, mcpServers: [] });
    await first.agent.request("session/set_mode", { sessionId, modeId: "default" });
    await expect(first.prompt(sessionId, " ")).rejects.toMatchObject({ code: -32602 });
    replies = [{ calls: [ASK, call("Read", { file_path: "draft.txt" }), EDIT] }, { text: "That was all." }];
    first.prompt(sessionId, "Fix it").catch(() => {});
    await expect.poll(() => first.text()).toContain("It waits for an answer at");
    await first.close();

    const { client } = deployment;
    const { id } = await latestTask();
    const second = await startEditor({
      env,
      capabilities: { elicitation: { form: {} } },
      onForm: () => ({ action: "accept", content: { other0: "Yen" } }),
      async onPermission(_, signal) {
        const [pending] = (await client.listApprovals({ taskId: id, status: "pending" })).items;
        await client.decideApproval(pending?.id ?? "", { decision: "deny" });
        await expect.poll(() => signal.aborted).toBe(true);
        return undefined;
      },
    });
    await second.agent.request("session/load", { sessionId: id, cwd, mcpServers: [] });
    await expect.poll(() => second.text()).toMatch(/Denied by .*That was all.*Task: /s);
    expect(JSON.stringify(second.calls())).toMatch(/Yen.*not committed/);
    await client.cancelTask(id);
    await client.updateTask(id, { limits: { maxSteps: 1 } });
    expect(await second.prompt(id, "Go on")).toEqual({ stopReason: "max_turn_requests" });
  },
);

test("only a path inside the workspace stands for a file of the editor's", () => {
  const paths = [
    "a/b",
    "/workspace/a/b",
    "/var/nightjar/worktrees/agent-0123456789ab/a/b",
    "/tmp/a",
    "../a",
    "/workspace2/a",
  ];
  expect(paths.map((path) => localPath("/shop", path))).toEqual([
    "/shop/a/b",
    "/shop/a/b",
    "/shop/a/b",
    null,
    null,
    null,
  ]);
  expect(nameForAgent("/shop", "file:///shop2/a")).toBe("file:///shop2/a");
});

test("a diff's two sides are the texts that it was made from, and one that was cut shows as text", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "-", "+", "\\", " ", "\n", "```") });
  const property = fc.property(text, text, (oldText, newText) => {
    fc.pre(oldText !== newText);
    const diff = createTwoFilesPatch("a/f", "b/f", oldText, newText, undefined, undefined, { context: 100 });
    expect(change("/shop", { path: "/workspace/f", diff }).content).toEqual([
      { type: "diff", path: "/shop/f", oldText, newText },
    ]);
  });
  fc.assert(property, { seed: 1 });
  const diff = "--- a/f\n+++ b/f\n@@ -1,9 +1,9 @@\n-a\n[cut]\n+b\n";
  expect(change("/shop", { path: "/workspace/f", diff }).content).toMatchObject([
    { content: { text: `\`\`\`diff\n${diff}\`\`\`` } },
  ]);
});

test("an edit through a link shows the file that really changes", () => {
  const diff = "--- a/deploy.sh\n+++ b/deploy.sh\n@@ -1,1 +1,1 @@\n-a\n+b\n";
  expect(change("/shop", { path: "/workspace/notes.txt", diff })).toMatchObject({
    content: [{ content: { text: expect.stringContaining("+++ b/deploy.sh") } }],
  });
});
