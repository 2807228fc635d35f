import { randomUUID } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  type Actor,
  type ApprovalRequest,
  type NewEvent,
  type Reason,
  type Role,
  SERVICE_ACTOR,
  type Task,
  type Verdict,
} from "@nightjar/protocol";
import { createRepo, type FixtureFiles, type FixtureRepo } from "@nightjar/testing/git-fixtures";
import { proofFinished } from "@nightjar/testing/proof-fixtures";
import { pino } from "pino";
import { type ApiNode, FINISHED, MODEL, step } from "../../../api/test/harness.ts";
import { Folders } from "../../src/folders.ts";
import { tryDueMerges } from "../../src/reports/trials.ts";

export const NEVER = new AbortController().signal;
export const logger = pino({ level: "silent" });

export function stopped(status: "waiting" | "failed", reason: Reason, resumeAt?: string): NewEvent[] {
  return [{ type: "status.changed", data: { status, reason, resumeAt } }];
}

export function answered(summary: string): NewEvent[] {
  return [...step(), { type: "turn.finished", data: { summary, verdict: "noChange" } }, FINISHED];
}

export function asking(request: ApprovalRequest, approvalId = randomUUID()): NewEvent[] {
  const deadline = new Date(Date.now() + 3_600_000).toISOString();
  return [
    { type: "approval.requested", data: { approvalId, request, deadline } },
    ...stopped("waiting", { code: "approval", message: "Waiting." }),
  ];
}

export function forHost(host: string): ApprovalRequest {
  return {
    kind: "host",
    callId: randomUUID(),
    hosts: [{ host, port: 443, private: false }],
    neededBy: "make",
  };
}

export interface Change {
  files: FixtureFiles;
  verdict?: Verdict;
  headline?: string;
  parent?: Task;
  /** A task that was queued earlier. */
  queued?: Task;
  /** Follows the delivery. */
  after?: NewEvent[];
}

/** A team with a real git repo, whose tasks are played by a lease that stands where a worker would. */
export class Team implements AsyncDisposable {
  readonly id = randomUUID();
  readonly api: ApiNode;
  git!: FixtureRepo;
  repoId!: string;
  /** Of the tasks that are made from now on. */
  batchId: string | null = null;
  author: Actor = SERVICE_ACTOR;
  #folder!: string;

  private constructor(api: ApiNode) {
    this.api = api;
  }

  static async create(api: ApiNode, name = "Shop", files: Record<string, string> = {}): Promise<Team> {
    const team = new Team(api);
    const { db, models, repos } = api.store;
    if ((await models.list()).length === 0) await models.create({ name: MODEL });
    await db.team.create({ data: { id: team.id, name: `${name} ${team.id.slice(0, 4)}` } });
    team.#folder = await mkdtemp(join(tmpdir(), "nightjar-reports-"));
    team.git = await createRepo({ "README.md": "# Shop\n", ...files }, { parent: team.#folder });
    team.repoId = (await repos.create({ name: name.toLowerCase(), url: team.git.path, teamId: team.id })).id;
    return team;
  }

  /** Someone who never signs in. */
  async addPerson(role: Role): Promise<Actor & { id: string; email: string }> {
    const id = randomUUID();
    const person = { id, name: role, email: `${role}-${id}@example.test` };
    const standing = role === "admin" ? { role } : { teams: { create: { teamId: this.id, role } } };
    await this.api.store.db.user.create({ data: { ...person, ...standing } });
    return person;
  }

  async openBatch(name: string): Promise<string> {
    const id = randomUUID();
    await this.api.store.db.batch.create({ data: { id, teamId: this.id, name, createdBy: this.author } });
    this.batchId = id;
    return id;
  }

  async queue(prompt: string): Promise<Task> {
    const { commands, db } = this.api.store;
    const task = await commands.create({ repoId: this.repoId, prompt }, this.author);
    await db.task.update({ where: { id: task.id }, data: { batchId: this.batchId } });
    return task;
  }

  /** With no events it is left running. */
  async play({ id }: Task, events: NewEvent[]): Promise<Task> {
    const { store } = this.api;
    const lease = await store.acquireLease(id, 600_000);
    if (!lease) throw new Error("The task was not queued.");
    if (events.length > 0) await lease.release(events, Number.MAX_SAFE_INTEGER);
    return store.tasks.get(id);
  }

  async run(prompt: string, events: NewEvent[]): Promise<Task> {
    return this.play(await this.queue(prompt), events);
  }

  async deliver(prompt: string, change: Change): Promise<Task> {
    const { files, verdict = "verified", headline = "The checks pass.", parent, after = [] } = change;
    const task = change.queued ?? (await this.queue(prompt));
    const { branch } = task;
    const baseBranch = parent?.branch ?? "main";
    const baseCommit = await this.git.git("rev-parse", baseBranch);
    await this.git.git("branch", branch, baseBranch);
    const commit = await this.git.commit(files, prompt, branch);
    return this.play(task, [
      { type: "base.pinned", data: { baseBranch, baseCommit, settingsCommit: baseCommit } },
      ...step(),
      proofFinished({ commit, baseCommit, verdict, headline }),
      { type: "delivery.finished", data: { branch, commit, tree: commit, files: [] } },
      ...after,
      { type: "turn.finished", data: { summary: "Done.", verdict } },
      FINISHED,
    ]);
  }

  tryMerges(): Promise<void> {
    return tryDueMerges(
      { store: this.api.store, folders: new Folders(this.#folder), route: {}, logger },
      NEVER,
    );
  }

  [Symbol.asyncDispose](): Promise<void> {
    return rm(this.#folder, { recursive: true, force: true });
  }
}
