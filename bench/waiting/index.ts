import { setTimeout as sleep } from "node:timers/promises";
import type { NewEvent } from "@nightjar/protocol";
import { WORKER_REPORT_MS } from "@nightjar/store";
import type { ScriptedReply, SeenRequest } from "@nightjar/testing/model-server";
import { descendantsOf } from "@nightjar/testing/process-tree";
import { v7 as newId } from "uuid";
import { type Benchmark, progress, UsageError, wholeNumber } from "../benchmark.ts";
import { play, record } from "../copied-task.ts";
import { inMs, judge, show } from "../figures.ts";
import { bash, mustBe, repliesIn, type Service, startService } from "../service.ts";
import { idleCpu } from "./cpu.ts";

const ASKING = "Ask before you write";
const PARK_SECONDS = 2;
const WORKER = { NIGHTJAR_CONCURRENCY: "2", NIGHTJAR_PARK_SECONDS: String(PARK_SECONDS) };

function script(request: SeenRequest): ScriptedReply {
  if (repliesIn(request) > 0) return { text: "Done." };
  const asks = request.messages.some(({ text }) => text.includes(ASKING));
  return { calls: [bash(asks ? "echo more | tee -a notes.txt" : "echo more >> notes.txt")] };
}

function withNewApproval(event: NewEvent): NewEvent {
  return event.type === "approval.requested"
    ? { ...event, data: { ...event.data, approvalId: newId() } }
    : event;
}

async function runUntilWaiting(service: Service, count: number): Promise<string[]> {
  const { client, repo } = service;
  const ids: string[] = [];
  while (ids.length < count) ids.push((await client.createTask({ repoId: repo.id, prompt: ASKING })).id);
  for (const id of ids) mustBe("waiting", await service.settled(id));
  return ids;
}

async function delivers(service: Service, taskId: string): Promise<boolean> {
  const { status, branch } = await service.settled(taskId);
  return status === "finished" && (await service.git.filesAt(branch))["notes.txt"] === "Notes\nmore\n";
}

async function countResumed(service: Service, taskIds: string[]): Promise<number> {
  let resumed = 0;
  for (const taskId of taskIds) {
    const { items } = await service.client.listApprovals({ taskId, status: "pending" });
    for (const { id } of items) await service.client.decideApproval(id, { decision: "allow" });
    if (await delivers(service, taskId)) resumed += 1;
  }
  return resumed;
}

export const waiting: Benchmark<"tasks" | "run" | "seconds"> = {
  about: "leaves many tasks waiting for an approval, and looks at what they hold",
  flags: {
    tasks: { initial: "1000", about: "waiting tasks" },
    run: { initial: "20", about: "how many of them the worker runs; the others' logs are copies" },
    seconds: { initial: "15", about: "how long idle CPU is measured, with one waiting and with all" },
  },
  async run(flags): Promise<boolean> {
    const [tasks, run] = [wholeNumber("tasks", flags.tasks, 2), wholeNumber("run", flags.run, 2)];
    const seconds = wholeNumber("seconds", flags.seconds, 1);
    if (run > tasks) throw new UsageError("--run cannot be more than --tasks.");
    await using service = await startService({
      script,
      files: { "notes.txt": "Notes\n" },
      repo: { ask: ["Bash(tee:*)"] },
    });
    const { api, client, repo, store } = service;
    const afterGrace = (): Promise<void> => sleep(PARK_SECONDS * 1000 + WORKER_REPORT_MS);

    const first = await service.start("worker", WORKER);
    const [original = ""] = await runUntilWaiting(service, 1);
    await afterGrace();
    show("Idle CPU, of a core, with 1 waiting", await idleCpu(api, first, seconds));
    await first.stop();
    const recording = await record(service, original, ASKING);
    const copies: string[] = [];
    while (copies.length < tasks - run)
      copies.push(await play(service, { ...recording, events: recording.events.map(withNewApproval) }));
    progress(`Copied ${copies.length} tasks`);
    const worker = await first.restart();
    await runUntilWaiting(service, run - 1);
    await afterGrace();
    show(`Idle CPU, of a core, with ${tasks} waiting`, await idleCpu(api, worker, seconds));

    const pending = await store.db.approval.count({
      where: { status: "pending", task: { status: "waiting" } },
    });
    const processes = descendantsOf(worker.pid).length;
    const [{ running: slots } = { running: Number.NaN }] = await store.workers.alive();
    const submittedAtMs = Date.now();
    const fresh = await client.createTask({ repoId: repo.id, prompt: "Write" });
    const isDelivered = await delivers(service, fresh.id);
    const replied = (await service.events(fresh.id)).find(({ type }) => type === "model.replied");
    show("A new task, from submit to its first reply", inMs(Date.parse(replied?.at ?? "") - submittedAtMs));
    const approved = [original, ...copies.slice(-1)];
    const resumed = await countResumed(service, approved);
    return [
      judge("Waiting for an approval", `${pending}`, `${tasks}`, pending === tasks),
      judge("Processes under the worker", `${processes}`, "0", processes === 0),
      judge("Slots in use", `${slots}`, "0", slots === 0),
      judge("A new task delivers", isDelivered ? "yes" : "no", "yes", isDelivered),
      judge(
        "Approved tasks that go on and deliver",
        `${resumed}`,
        `${approved.length}`,
        resumed === approved.length,
      ),
    ].every(Boolean);
  },
};
