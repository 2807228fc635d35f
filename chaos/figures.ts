import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { tookTask } from "@nightjar/testing/deployment";
import type { ScriptedReply, SeenRequest } from "@nightjar/testing/model-server";
import { descendantsOf, lingerCommand, stillRuns } from "@nightjar/testing/process-tree";
import { type Cluster, type Member, startCluster } from "./cluster.ts";
import { BASE_FILES } from "./plans.ts";

const POLL_MS = 10;
const GIVE_UP_MS = 120_000;
/** A lease is renewed every 3 s, and the samples are spread over that time. */
const SPREAD_MS = 3000;

export interface Figure {
  name: string;
  promisedMs: number | null;
  samplesMs: number[];
}

async function until(condition: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = performance.now() + GIVE_UP_MS;
  while (!(await condition())) {
    if (performance.now() > deadline) throw new Error(`Gave up waiting for ${condition}`);
    await sleep(POLL_MS);
  }
}

/** Times one task at a time, on a cluster with default settings. */
class Stopwatch {
  cluster!: Cluster;
  /** The request whose stream is being held open. */
  #stream: SeenRequest | null = null;

  /** Starts a process that ignores SIGTERM, and then stays in a command or in a reply, as the prompt says. */
  reply(request: SeenRequest): ScriptedReply {
    const prompt = request.messages.findLast(({ text }) => text.includes("Stay in"))?.text ?? "";
    const results = request.messages.filter(({ role }) => role === "tool");
    const bash = (command: string): ScriptedReply => ({ calls: [{ name: "Bash", input: { command } }] });
    if (results.length === 0)
      return bash(`echo more >> notes.txt; trap '' TERM; ${lingerCommand("lingering")}`);
    if (results.length > 1) return { text: "Done." };
    const path = /command (\S+)/.exec(prompt)?.[1];
    if (path) return bash(`trap '' TERM; ${this.cluster.witness.curl(path)}; sleep 100`);
    this.#stream = request;
    return { text: "Thinking it over.", hold: new Promise(() => {}) };
  }

  /** From the signal until another worker has the task. */
  async takeover(signal: "SIGKILL" | "SIGTERM", waitMs: number): Promise<number> {
    const { id, worker } = await this.#begin("command");
    await sleep(waitMs);
    const startedAt = performance.now();
    worker.end(signal);
    await until(() => this.cluster.workers.some((other) => other !== worker && tookTask(other.process, id)));
    const elapsedMs = performance.now() - startedAt;
    await Promise.all([worker.restart(), this.#reaches(id, "finished")]);
    return elapsedMs;
  }

  /** From sending the request until the model's connection is closed and no process of the sandbox runs. */
  async cancel(during: "command" | "reply"): Promise<number> {
    const { id, worker } = await this.#begin(during);
    const tree = descendantsOf(worker.process.pid);
    if (!tree.some(({ command }) => command.startsWith("lingering")))
      throw new Error("Nothing was there to stop.");
    const startedAt = performance.now();
    await this.cluster.client.cancelTask(id);
    await until(
      () => !tree.some(stillRuns) && (during === "command" || this.#stream?.signal.aborted === true),
    );
    const elapsedMs = performance.now() - startedAt;
    await this.#reaches(id, "cancelled");
    return elapsedMs;
  }

  async #begin(during: "command" | "reply"): Promise<{ id: string; worker: Member }> {
    const { client, repo, witness, workers } = this.cluster;
    const path = randomUUID();
    this.#stream = null;
    const { id } = await client.createTask({ repoId: repo.id, prompt: `Stay in a ${during} ${path}` });
    await until(() => witness.count(path) > 0 || this.#stream !== null);
    return { id, worker: workers.find(({ process }) => tookTask(process, id)) as Member };
  }

  #reaches(id: string, status: string): Promise<void> {
    return until(async () => (await this.cluster.client.getTask(id)).status === status);
  }
}

export async function measureFigures(samples: number): Promise<Figure[]> {
  const stopwatch = new Stopwatch();
  const script = (request: SeenRequest): ScriptedReply => stopwatch.reply(request);
  await using cluster = await startCluster({ apis: 1, workers: 2 }, { script, files: BASE_FILES });
  stopwatch.cluster = cluster;
  const trials: [string, number | null, (sample: number) => Promise<number>][] = [
    [
      "takeover after kill -9",
      30_000,
      (sample) => stopwatch.takeover("SIGKILL", (sample / samples) * SPREAD_MS),
    ],
    ["handover on SIGTERM", null, () => stopwatch.takeover("SIGTERM", 0)],
    ["cancel in a command", 2000, () => stopwatch.cancel("command")],
    ["cancel in a model stream", 2000, () => stopwatch.cancel("reply")],
  ];
  const figures: Figure[] = [];
  for (const [name, promisedMs, trial] of trials) {
    const samplesMs: number[] = [];
    for (let sample = 0; sample < samples; sample++) samplesMs.push(await trial(sample));
    figures.push({ name, promisedMs, samplesMs: samplesMs.toSorted((a, b) => a - b) });
  }
  return figures;
}

export function isKept({ promisedMs, samplesMs }: Figure): boolean {
  return promisedMs === null || Math.max(...samplesMs) <= promisedMs;
}

export function describeFigure(figure: Figure): string {
  const { name, promisedMs, samplesMs } = figure;
  const seconds = (ms = Number.NaN): string => `${(ms / 1000).toFixed(2)} s`;
  const promise = promisedMs === null ? "" : `, promised ${promisedMs / 1000} s`;
  const spread = `median ${seconds(samplesMs[samplesMs.length >> 1])}, worst ${seconds(samplesMs.at(-1))}`;
  return `${isKept(figure) ? "ok  " : "FAIL"}  ${name}: ${spread} of ${samplesMs.length}${promise}`;
}
