import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { NightjarClient } from "@nightjar/sdk";
import type { ScriptedReply, SeenRequest } from "@nightjar/testing/model-server";
import { carefulReply } from "./careful-model.ts";
import { type Cluster, startCluster } from "./cluster.ts";
import { type Evidence, gatherTasks, lastingLeftovers } from "./evidence.ts";
import { strike } from "./faults.ts";
import { ASK_RULE, BASE_FILES, planTask, SETUP, taskNumberIn } from "./plans.ts";
import { type Landed, Saboteur } from "./saboteur.ts";
import { type Moment, scheduleFaults } from "./schedule.ts";
import { User } from "./user.ts";

const SIZE = { apis: 2, workers: 3 };
/** More than the workers have slots, so that the queue always holds jobs. */
const TASKS_PER_SLOT = 2;
/** Added while some kind of fault has yet to hit anything, since that depends on timing. */
const SPARE_TASKS = 40;
/** With no request to the model. */
const STALLED_AFTER_MS = 180_000;
const HOUSEKEEPING_LEASES = 12;

export interface StormOptions {
  seed: number;
  tasks: number;
  leaseSeconds: number;
  concurrency: number;
  onProgress?(line: string): void;
}

/** Scripted tasks under a schedule of faults, on a cluster that lives until this is disposed of. */
export class Storm implements AsyncDisposable {
  readonly mark = `chaos-${randomUUID()}`;
  cluster!: Cluster;
  readonly #options: StormOptions;
  readonly #users: User[] = [];
  readonly #saboteur: Saboteur;
  #watchdog: NodeJS.Timeout | undefined;

  private constructor(options: StormOptions) {
    const { seed, tasks, leaseSeconds, onProgress } = options;
    this.#options = options;
    this.#saboteur = new Saboteur({
      schedule: scheduleFaults(seed, tasks),
      strike: (fault, task) =>
        strike(fault, task, { cluster: this.cluster, users: this.#users, leaseSeconds }),
      onLanded: ({ kind, taskNumber, moment, delayMs }: Landed) =>
        onProgress?.(`${kind} at task ${taskNumber}, ${delayMs} ms after "${moment}"`),
    });
  }

  static async prepare(options: StormOptions): Promise<Storm> {
    const storm = new Storm(options);
    storm.cluster = await startCluster(SIZE, {
      script: (request) => storm.#reply(request),
      files: BASE_FILES,
      repo: { setup: SETUP, ask: [ASK_RULE] },
      env: {
        NIGHTJAR_LEASE_SECONDS: String(options.leaseSeconds),
        NIGHTJAR_CONCURRENCY: String(options.concurrency),
        NIGHTJAR_PARK_SECONDS: String(options.leaseSeconds),
      },
    });
    storm.cluster.witness.onRequest = (path) =>
      storm.#reach(path.split("/")[0] as Moment, taskNumberIn(path));
    return storm;
  }

  async run(): Promise<Evidence> {
    const { cluster, mark } = this;
    const { tasks, leaseSeconds } = this.#options;
    const mishaps = await this.#giveTasks();
    await this.#saboteur.finish();
    const leftovers = await lastingLeftovers(
      cluster,
      mark,
      30_000 + HOUSEKEEPING_LEASES * leaseSeconds * 1000,
    );
    return {
      ...(await gatherTasks(cluster, this.#users)),
      ...{
        planned: Math.max(tasks, this.#users.length),
        landed: this.#saboteur.landed,
        leftovers,
        refusals: cluster.model.refusals,
      },
      mishaps: [...mishaps, ...[...cluster.apis, ...cluster.workers].flatMap(({ crashes }) => crashes)],
    };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.cluster[Symbol.asyncDispose]();
  }

  /** Resolves with the errors that users met. */
  async #giveTasks(): Promise<string[]> {
    const { seed, tasks, concurrency } = this.#options;
    const { apis, stack, witness, repo } = this.cluster;
    const clients = apis.map(
      ({ process }) => new NightjarClient({ baseUrl: process.url, token: stack.token }),
    );
    const users = this.#users;
    const errors: string[] = [];
    const stalled = new AbortController();
    setMaxListeners(0, stalled.signal);
    this.#watchdog = setTimeout(() => stalled.abort(), STALLED_AFTER_MS);
    const wantsMore = (): boolean =>
      users.length < tasks + (this.#saboteur.hasLandedEveryKind ? 0 : SPARE_TASKS);
    const giveInTurn = async (): Promise<void> => {
      while (wantsMore() && !stalled.signal.aborted) {
        const user = new User(planTask(seed, users.length + 1, { witness, mark: this.mark }), clients);
        users.push(user);
        await user.work(repo.id, stalled.signal).catch((error: unknown) => {
          errors.push(`task ${user.plan.number}: ${stalled.signal.aborted ? "the run stalled" : error}`);
        });
      }
    };
    await Promise.all(Array.from({ length: TASKS_PER_SLOT * SIZE.workers * concurrency }, giveInTurn));
    clearTimeout(this.#watchdog);
    return errors;
  }

  async #reach(moment: Moment, taskNumber: number): Promise<void> {
    const fault = this.#saboteur.take(moment, taskNumber);
    if (fault) await this.#saboteur.inflict(fault, taskNumber);
  }

  #reply({ messages }: SeenRequest): ScriptedReply {
    this.#watchdog?.refresh();
    const taskNumber = taskNumberIn(/Do task \d+/.exec(messages.map(({ text }) => text).join())?.[0] ?? "");
    const reply = carefulReply((this.#users[taskNumber - 1] as User).plan, messages);
    const fault = this.#saboteur.take("streaming", taskNumber);
    if (!fault) return reply;
    const cut = fault.kind === "cutStream" && (fault.variant % 2 === 0 || "reset");
    return { ...reply, cut, hold: () => this.#saboteur.inflict(fault, taskNumber) };
  }
}
