import { setTimeout as sleep } from "node:timers/promises";
import type { StackProcess } from "@nightjar/testing/stack";
import { beforeAll, describe, expect, test } from "vitest";
import {
  BACKENDS,
  bash,
  FILES,
  type Scene,
  type SceneTask,
  SHORT_LEASE,
  startScene,
  until,
} from "../processes/scene.ts";
import { attach, join, takeOver } from "./support.ts";

let scene: Scene;
let worker: StackProcess;

beforeAll(async () => {
  scene = await startScene(BACKENDS.at(-1) ?? "Postgres", { env: { NIGHTJAR_LEASE_SECONDS: "15" } });
  await scene.client.updateRepo(scene.repo.id, { checks: ["! grep -q broken notes.txt"], repairRounds: 0 });
  worker = await scene.start("worker");
  return () => scene[Symbol.asyncDispose]();
});

async function finishedTask() {
  const task = await scene.submit(bash("echo agent >>notes.txt"));
  await task.reaches("finished");
  return task;
}

const causes = async (task: SceneTask) => (await task.all("terminal.closed")).map(({ cause }) => cause);

describe("on a task that has ended", () => {
  test("looking changes nothing, and an edit voids the verdict until it is proved and pushed with no model", async () => {
    const { client } = scene;
    const task = await finishedTask();
    const { verdict, summary, turn } = await client.getTask(task.id);
    const looking = await takeOver(client, task.id);
    expect(await looking.run("cat notes.txt")).toBe("Notes\nagent");
    looking.attached.write("exit 3\r");
    await looking.closed();
    await task.reaches("finished");
    expect(await client.getTask(task.id)).toMatchObject({ verdict: "verified", summary, turn });

    const editing = await takeOver(client, task.id);
    await editing.run("echo broken >>notes.txt");
    await editing.handBack();
    await task.reaches("waiting");
    expect(await client.getTask(task.id)).toMatchObject({
      verdict: null,
      turn: 2,
      reason: { code: "edited" },
    });
    await client.retryTask(task.id);
    expect(await task.delivered()).toEqual({ ...FILES, "notes.txt": "Notes\nagent\nbroken\n" });
    expect([verdict, (await client.getTask(task.id)).verdict]).toEqual(["verified", "failing"]);
    expect(await scene.git.git("log", "-1", "--format=%s", task.branch)).toBe("Edit files in a terminal");
    expect([await causes(task), task.requests.length]).toEqual([["exited", "handedBack"], 2]);

    await client.sendMessage(task.id, { text: "Look again" });
    await task.reaches("finished");
    expect(task.told("user").join("\n")).toMatch(
      /changed no file.*changed these files:\nnotes.txt.*Look again/s,
    );
  });

  test("a job that outlives the shell changes nothing after the person's last edits", async () => {
    const task = await finishedTask();
    const terminal = await takeOver(scene.client, task.id);
    await terminal.run(
      "(setsid sh -c 'while :; do date +%N >>busy; sleep 0.01; done' &>/dev/null &); sleep 0.1",
    );
    terminal.attached.write("exit\r");
    await terminal.closed();
    await task.reaches("waiting");
    const [closed] = (await scene.events(task.id)).filter(({ type }) => type === "terminal.closed");
    const later = (await scene.events(task.id)).slice(closed?.seq);
    expect(later.map(({ type }) => type)).toEqual(["status.changed"]);
  });

  test("a message that is sent meanwhile starts a turn, once the sandbox is back", async () => {
    const task = await finishedTask();
    const terminal = await takeOver(scene.client, task.id);
    await terminal.run("true");
    await scene.client.sendMessage(task.id, { text: "Go on" });
    await terminal.run("true");
    expect(task.requests).toHaveLength(2);
    await terminal.handBack();
    await task.reaches("finished");
    expect([(await scene.client.getTask(task.id)).turn, task.requests.length]).toEqual([2, 3]);
  });
});

test("a running agent and its subagent hold after their calls, and the person's time is not the task's", async () => {
  const { client, witness } = scene;
  const job = scene.learn(
    bash(`${witness.curl("slow")}; echo first >>notes.txt`),
    bash("echo second >>notes.txt"),
  );
  const call = scene.hold("slow");
  const task = await scene.submit({
    calls: [{ name: "Agent", input: { description: "Write", prompt: job.prompt } }],
  });
  await call.reached();
  const terminal = await takeOver(client, task.id);
  call.release();
  expect(await terminal.run("cat notes.txt; echo person >>notes.txt")).toBe("Notes\nfirst");
  const events = await scene.events(task.id);
  const timeOf = (wanted: string) => Date.parse(events.find(({ type }) => type === wanted)?.at ?? "");
  const limitMs = timeOf("terminal.started") - timeOf("task.created") + 20_000;
  await client.updateTask(task.id, { limits: { maxMinutes: limitMs / 60_000 } });
  // The time itself is what is tested.
  await sleep(21_000);
  await terminal.handBack();
  await until(async () => (await client.getTask(task.id)).status !== "running");
  expect(await scene.git.filesAt(task.branch)).toEqual({
    ...FILES,
    "notes.txt": "Notes\nfirst\nperson\nsecond\n",
  });
  expect(JSON.stringify(job.requests.at(-1)?.messages)).toContain("changed these files");
});

test("a pending push outlasts a look in a new sandbox, and is asked for again after an edit", async () => {
  const { client, repo } = scene;
  await client.updateRepo(repo.id, { pushNeedsApproval: true });
  const task = await scene.submit(bash("echo agent >>notes.txt"));
  await task.reaches("waiting");
  await worker.stop();
  worker = await scene.start("worker");
  for (const [command, asked, requests] of [
    ["ls", 1, 2],
    ["touch new.txt", 2, 3],
  ] as const) {
    const terminal = await takeOver(client, task.id);
    await terminal.run(command);
    await terminal.handBack();
    await task.reaches("waiting");
    expect([(await task.all("approval.requested")).length, task.requests.length]).toEqual([asked, requests]);
  }
  expect((await client.listApprovals({ taskId: task.id, status: "pending" })).items).toHaveLength(1);
  await client.updateRepo(repo.id, { pushNeedsApproval: false });
});

test("a cancel and an admin's switch each close it, and keep its edits", async () => {
  const { client } = scene;
  const task = await finishedTask();
  await (await takeOver(client, task.id)).run("ls");
  await client.cancelTask(task.id);
  await task.reaches("finished");
  const first = await takeOver(client, task.id);
  await first.run("touch one");
  await client.cancelTask(task.id);
  await task.reaches("cancelled");
  const second = await takeOver(client, task.id);
  await second.run("touch two");
  await client.updatePolicy({ allowTerminal: false });
  await second.closed();
  await client.updatePolicy({ allowTerminal: true });
  expect(await task.all("terminal.closed")).toMatchObject([
    { cause: "cancelled", paths: [] },
    { cause: "cancelled", paths: ["one"] },
    { cause: "refused", paths: ["two"] },
  ]);
});

test("a member who becomes a viewer is cut off at once, and the terminal then closes with its edits kept", async () => {
  const task = await finishedTask();
  const member = await join(scene, "Member", "member");
  const terminal = await takeOver(member, task.id);
  await terminal.run("touch before");
  const teams = [{ teamId: scene.repo.teamId, role: "viewer" as const }];
  await scene.client.people.updatePerson((await member.me()).id ?? "", { teams });
  await terminal.isRefused("A viewer can only look");
  terminal.attached.write("touch after\r");
  await terminal.closed();
  expect(await task.all("terminal.closed")).toMatchObject([{ cause: "away", paths: ["before"] }]);
});

test("a failing setup closes it with the cause, and the task is left as it was", async () => {
  const { client, repo } = scene;
  await client.updateRepo(repo.id, { setup: "exit 7" });
  const task = await scene.submit();
  await task.reaches("failed");
  await (await takeOver(client, task.id)).closed();
  await task.reaches("failed");
  await client.updateRepo(repo.id, { setup: null });
  expect((await task.all("terminal.closed"))[0]?.message).toMatch(
    /^The terminal has no sandbox. The repo's setup/,
  );
});

test("a worker that shuts down saves the edits first", async () => {
  const task = await finishedTask();
  const terminal = await takeOver(scene.client, task.id);
  await terminal.run("touch kept");
  await worker.stop();
  worker = await scene.start("worker");
  await task.reaches("waiting");
  expect(await task.all("terminal.closed")).toMatchObject([{ cause: "lost", paths: ["kept"] }]);
});

test("a killed worker loses only the edits since the last checkpoint, and another rebuilds the sandbox", async () => {
  const { client } = scene;
  const task = await finishedTask();
  await worker.stop();
  await client.terminal.openTerminal(task.id);
  expect(await client.terminal.handBackTerminal(task.id)).toMatchObject({
    status: "finished",
    verdict: "verified",
  });

  const victim = await scene.start("worker", SHORT_LEASE);
  const terminal = await takeOver(client, task.id);
  await terminal.run("echo saved >>notes.txt");
  await until(async () => (await task.all("terminal.edited")).length > 0);
  await terminal.run("echo lost >>notes.txt");
  victim.kill("SIGKILL");
  await scene.start("worker");
  await task.reaches("waiting");
  expect((await task.all("terminal.closed")).at(-1)).toMatchObject({ cause: "lost", paths: ["notes.txt"] });
  await attach(client, terminal.task).isRefused("This terminal is closed");
  expect(await (await takeOver(client, task.id)).run("cat notes.txt")).toBe("Notes\nagent\nsaved");
});
