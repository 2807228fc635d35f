import type { Logger } from "pino";
import { Accounts } from "./accounts.ts";
import { Approvals } from "./approvals.ts";
import { connectDatabase, type Database } from "./database.ts";
import { Feed } from "./feed/feed.ts";
import { ForgeJobs } from "./forge/jobs.ts";
import { ForgeLinks } from "./forge/links.ts";
import { ForgePolls } from "./forge/polls.ts";
import { Forges } from "./forge/settings.ts";
import { Idempotency } from "./idempotency.ts";
import { claimInstallation } from "./installation.ts";
import { Lease } from "./lease.ts";
import { LogWriter } from "./log/log-writer.ts";
import { migrate } from "./migrate.ts";
import { Owners } from "./owners.ts";
import { type Parts, partsOn } from "./parts.ts";
import { Proofs } from "./proofs.ts";
import { TaskQueue } from "./queue.ts";
import { Reconciler } from "./reconciler.ts";
import { RepoSecrets } from "./repo-secrets.ts";
import { Secrets } from "./secrets.ts";
import { ServerPolicies } from "./server-policy.ts";
import { Workers } from "./workers.ts";

export interface StoreOptions {
  databaseUrl: string;
  redisUrl: string | null;
  secretKey: string;
  logger: Logger;
}

export interface Store extends Parts {
  installationId: string;
  db: Database;
  secrets: Secrets;
  feed: Feed;
  queue: TaskQueue;
  accounts: Accounts;
  owners: Owners;
  idempotency: Idempotency;
  repoSecrets: RepoSecrets;
  forges: Forges;
  forgeJobs: ForgeJobs;
  forgeLinks: ForgeLinks;
  forgePolls: ForgePolls;
  policy: ServerPolicies;
  proofs: Proofs;
  approvals: Approvals;
  workers: Workers;
  reconciler: Reconciler;
  acquireLease(taskId: string, ttlMs: number): Promise<Lease | null>;
  close(): Promise<void>;
}

/** Migrates the database and checks the secret key against it. */
export async function openStore({ databaseUrl, redisUrl, secretKey, logger }: StoreOptions): Promise<Store> {
  await migrate(databaseUrl);
  await using opened = new AsyncDisposableStack();
  const db = opened.adopt(connectDatabase(databaseUrl, logger), (db) => db.$disconnect());
  const secrets = new Secrets(secretKey);
  const installationId = await claimInstallation(db, secrets);
  const connections = { databaseUrl, redisUrl, installationId, logger };
  const queue = opened.adopt(await TaskQueue.open(connections), (queue) => queue.close());
  const feed = opened.adopt(await Feed.open(connections), (feed) => feed.close());
  const writer = new LogWriter(db, queue);
  const parts = partsOn(db, secrets, writer);
  const approvals = new Approvals(db, writer);
  const kept = opened.move();
  return {
    ...{ installationId, db, secrets, feed, queue, approvals },
    ...parts,
    owners: new Owners(db),
    accounts: new Accounts(db),
    idempotency: new Idempotency(db, secrets, queue),
    repoSecrets: new RepoSecrets(db, secrets),
    forges: new Forges(db, secrets),
    forgeJobs: new ForgeJobs(db, queue),
    forgeLinks: new ForgeLinks(db, writer),
    forgePolls: new ForgePolls(db),
    policy: new ServerPolicies(db),
    proofs: new Proofs(db, parts.tasks),
    workers: new Workers(db),
    reconciler: new Reconciler(db, writer, queue, approvals),
    acquireLease: (taskId, ttlMs) => Lease.acquire({ db, writer, taskId, ttlMs }),
    close: () => kept.disposeAsync(),
  };
}
