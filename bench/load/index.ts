import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import type { Task } from "@nightjar/protocol";
import type { ScriptedCall, ScriptedReply, SeenRequest } from "@nightjar/testing/model-server";
import { type Benchmark, percentile, progress, wholeNumber } from "../benchmark.ts";
import { inMs, judge, show } from "../figures.ts";
import { bash, repliesIn, type Service, startService, until } from "../service.ts";
import { type Memory, memoryOf } from "./memory.ts";
import type { Answer, Visit } from "./visitor.ts";

const REPLY_MS = 2000;
const TARGET_MIB = 40;
const TARGET_MS = 100;
const SOURCE_FILES = 200;
const FILES = Object.fromEntries(
  Array.from({ length: SOURCE_FILES }, (_, n) => [
    `src/part-${n}.js`,
    `export const part = ${n};\n`.repeat(40),
  ]),
);

/** Write, read, search, and round again. */
function callAt(step: number): ScriptedCall {
  if (step % 3 === 0) return bash(`echo ${step} >> notes.txt`);
  if (step % 3 === 1)
    return { name: "Read", input: { file_path: `/workspace/src/part-${step % SOURCE_FILES}.js` } };
  return { name: "Grep", input: { pattern: `part = ${step};` } };
}

/** Holds the first replies until every task has asked, or the first tasks would end before the last began. */
class Model {
  arrived = 0;
  hasEndedOne = false;
  readonly #gate = Promise.withResolvers<void>();
  readonly #size: { tasks: number; steps: number };

  constructor(size: { tasks: number; steps: number }) {
    this.#size = size;
  }

  open(): void {
    this.#gate.resolve();
  }

  readonly script = (request: SeenRequest): ScriptedReply => {
    const step = repliesIn(request);
    if (step === this.#size.steps)
      return { text: "Done.", hold: sleep(REPLY_MS).then(() => (this.hasEndedOne = true)) };
    if (step > 0) return { calls: [callAt(step)], hold: sleep(REPLY_MS) };
    const spreadMs = (this.arrived++ / this.#size.tasks) * REPLY_MS;
    return { calls: [callAt(step)], hold: this.#gate.promise.then(() => sleep(spreadMs)) };
  };
}

/** Resolves, once it has warmed up, with the function that ends the visit. */
async function startVisitor({ api, cookie }: Service, taskId: string): Promise<() => Promise<Answer[]>> {
  const paths = ["/tasks", `/tasks/${taskId}`, `/tasks/${taskId}/events`, "/approvals", "/dashboard"];
  const workerData: Visit = { urls: paths.map((path) => `${api.url}/api/v1${path}`), cookie };
  const thread = new Worker(new URL("visitor.ts", import.meta.url), { workerData });
  await once(thread, "message");
  const answered = once(thread, "message");
  answered.catch(() => {});
  thread.unref();
  return async () => {
    thread.postMessage("stop");
    return (await answered)[0];
  };
}

async function countDelivered(service: Service, tasks: Task[], steps: number): Promise<number> {
  const notes = Array.from({ length: Math.ceil(steps / 3) }, (_, n) => 3 * n).join("\n");
  let delivered = 0;
  for (const { status, branch, reason } of tasks) {
    if (status !== "finished") progress(`A task is ${status}: ${reason?.message}`);
    else if ((await service.git.git("show", `${branch}:notes.txt`)) === notes) delivered += 1;
  }
  return delivered;
}

function totalMib({ workerMib, childrenMib }: Memory): number {
  return workerMib + childrenMib;
}

export const load: Benchmark<"tasks" | "steps"> = {
  about: "runs many tasks at once on one worker, with a model that answers in 2 s",
  flags: {
    tasks: { initial: "100", about: "tasks at once" },
    steps: { initial: "9", about: "tool calls in each" },
  },
  async run(flags): Promise<boolean> {
    const [tasks, steps] = [wholeNumber("tasks", flags.tasks, 1), wholeNumber("steps", flags.steps, 2)];
    const model = new Model({ tasks, steps });
    await using service = await startService({ script: model.script, files: FILES });
    const { client, repo, store } = service;
    const worker = await service.start("worker", { NIGHTJAR_CONCURRENCY: String(tasks) });
    const idle = await memoryOf(worker.pid);
    const submit = (): Promise<Task> => client.createTask({ repoId: repo.id, prompt: "Take notes" });
    const countIn = (...statuses: string[]): Promise<number> =>
      store.db.task.count({ where: { status: { in: statuses } } });

    const submittedAtMs = Date.now();
    const first = await submit();
    const endVisit = await startVisitor(service, first.id);
    const ids = [first.id];
    while (ids.length < tasks) ids.push((await submit()).id);
    await until("every task has begun", async () => model.arrived >= (await countIn("queued", "running")));
    const [atOnce, begunAtMs] = [await countIn("running"), Date.now()];
    progress(`${atOnce} tasks are running`);
    model.open();
    let peak = idle;
    do {
      await sleep(REPLY_MS);
      const now = await memoryOf(worker.pid);
      if (totalMib(now) > totalMib(peak)) peak = now;
    } while (!model.hasEndedOne && (await countIn("running")) === tasks);
    const steadyUntilMs = Date.now();
    await until("no task runs", async () => (await countIn("queued", "running")) === 0);
    const endedAtMs = Date.now();
    const answers = await endVisit();
    const delivered = await countDelivered(service, await store.tasks.getMany(ids), steps);

    const p95Between = (fromMs: number, toMs: number): number =>
      percentile(
        answers.filter(({ sentAtMs }) => sentAtMs >= fromMs && sentAtMs <= toMs).map(({ ms }) => ms),
        95,
      );
    const phases = {
      starting: [submittedAtMs, begunAtMs],
      "all running": [begunAtMs, steadyUntilMs],
      finishing: [steadyUntilMs, endedAtMs],
    } as const;
    for (const [name, [fromMs, toMs]] of Object.entries(phases))
      show(
        `While ${name}`,
        `${((toMs - fromMs) / 1000).toFixed(1)} s, API p95 ${inMs(p95Between(fromMs, toMs))}`,
      );
    show(
      "Worker's PSS, idle and at the peak",
      `${idle.workerMib.toFixed(0)} and ${peak.workerMib.toFixed(0)} MiB`,
    );
    show("Each sandbox's PSS at the peak", `${(peak.childrenMib / tasks).toFixed(1)} MiB`);
    const [eachMib, p95Ms] = [totalMib(peak) / tasks, p95Between(submittedAtMs, endedAtMs)];
    const failed = answers.filter(({ isOk }) => !isOk).length;
    return [
      judge("Requests that failed", `${failed}`, "0", failed === 0),
      judge("Running at once", `${atOnce}`, `${tasks}`, atOnce === tasks),
      judge("Finished with the right files", `${delivered}`, `${tasks}`, delivered === tasks),
      judge(
        "PSS for each task, worker and sandbox included",
        `${eachMib.toFixed(1)} MiB`,
        `under ${TARGET_MIB} MiB`,
        eachMib < TARGET_MIB,
      ),
      judge(
        `API, 95th percentile of ${answers.length} requests`,
        inMs(p95Ms),
        `under ${TARGET_MS} ms`,
        p95Ms < TARGET_MS,
      ),
    ].every(Boolean);
  },
};
