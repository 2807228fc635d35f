import type { Repo, ServerPolicy, Task } from "@nightjar/protocol";
import type { Lease, OpenSecret } from "@nightjar/store";
import type { Services } from "../services.ts";
import type { Journal } from "./journal.ts";
import type { LeaseKeeper } from "./lease-keeper.ts";

/** What the parts of one lease's run share. */
export interface RunContext extends Services {
  lease: Lease;
  journal: Journal;
  task: Pick<
    Task,
    "id" | "kind" | "teamId" | "batchId" | "turn" | "repoId" | "title" | "branch" | "bestOfId" | "createdBy"
  >;
  /** These three are read again every few seconds, so that a new deny rule reaches running tasks. */
  repo: Repo;
  serverPolicy: ServerPolicy;
  secrets: OpenSecret[];
  signal: AbortSignal;
  confirmHeld: LeaseKeeper["confirmHeld"];
}
