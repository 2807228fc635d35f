import { beforeAll, expect, test } from "vitest";
import { ASK, bash, FILES, type Scene, startScene } from "../processes/scene.ts";
import { attach, join, takeOver } from "./support.ts";

const SECRET = "a-value-that-must-stay-hidden";
let scene: Scene;

beforeAll(async () => {
  scene = await startScene("Postgres", { repo: ASK });
  await scene.client.saveSecret(scene.repo.id, { name: "API_KEY", value: SECRET, kind: "agent" });
  await scene.start("worker");
  return () => scene[Symbol.asyncDispose]();
});

test("a member takes a waiting task over, edits a file and hands back, and the agent is told", async () => {
  const { client } = scene;
  const task = await scene.submit(bash("echo $API_KEY >/tmp/key"), bash("echo agent | tee -a notes.txt"));
  const [member, viewer] = await Promise.all([
    join(scene, "Member", "member"),
    join(scene, "Viewer", "viewer"),
  ]);
  await task.reaches("waiting");
  await expect(viewer.terminal.openTerminal(task.id)).rejects.toThrow("A viewer can only look");

  const terminal = await takeOver(member, task.id);
  terminal.attached.resize({ columns: 132, rows: 43 });
  expect(await terminal.run("stty size; echo key=$API_KEY; cat /tmp/key")).toBe(
    "43 132\nkey=\n[secret API_KEY]",
  );
  await terminal.run("echo by hand, café >>notes.txt");
  await attach(viewer, terminal.task).isRefused("A viewer can only look");
  await attach(client, terminal.task).isRefused("Only Member");
  await expect(client.terminal.openTerminal(task.id)).rejects.toThrow("Member has a terminal open");
  await attach(member, terminal.task).shows("43 132");
  await terminal.handBack();

  await task.reaches("waiting");
  expect((await task.all("checkpoint.saved")).at(-1)?.files).toEqual([
    { path: "notes.txt", added: 1, removed: 0 },
  ]);
  const { items: pending } = await client.listApprovals({ taskId: task.id, status: "pending" });
  expect(pending.map(({ id }) => id)).toEqual(
    (await task.all("approval.requested")).map(({ approvalId }) => approvalId),
  );
  await client.decideApproval(pending[0]?.id ?? "", { decision: "allow" });
  expect(await task.delivered()).toEqual({ ...FILES, "notes.txt": "Notes\nby hand, café\nagent\n" });
  expect(task.told("user").join()).toContain(
    "Member took over the sandbox in a terminal, and changed these files:\nnotes.txt",
  );
  expect(scene.model.refusals).toEqual([]);

  const transcript = (await task.all("terminal.printed")).map(({ text }) => text).join("");
  expect(transcript).toContain("key=\n[secret API_KEY]\n");
  expect(JSON.stringify(await scene.events(task.id))).not.toContain(SECRET);
  const { items: audit } = await client.insights.listAudit({
    targetId: task.id,
    actorId: (await member.me()).id ?? "",
  });
  expect(audit.map(({ action }) => action)).toEqual(["closeTerminal", "handBackTerminal", "openTerminal"]);
  expect(audit[0]?.changes).toContainEqual({ field: "files", from: null, to: "notes.txt" });

  await client.updateRepo(scene.repo.id, { needsOtherApprover: true });
  await expect(member.terminal.openTerminal(task.id)).rejects.toThrow("another person's approval");
  await client.updatePolicy({ allowTerminal: false });
  await expect(client.terminal.openTerminal(task.id)).rejects.toThrow("switched terminals off");
});
