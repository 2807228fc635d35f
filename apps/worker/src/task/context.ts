import type { Repo, Task } from "@nightjar/protocol";
import type { Lease } from "@nightjar/store";
import type { Services } from "../services.ts";
import type { Journal } from "./journal.ts";
import type { LeaseKeeper } from "./lease-keeper.ts";

/** What the parts of one lease's run share. */
export interface RunContext extends Services {
  lease: Lease;
  journal: Journal;
  task: Pick<Task, "id" | "repoId" | "title" | "branch">;
  /** Read again every few seconds, so that a new deny rule reaches running tasks. */
  repo: Repo;
  signal: AbortSignal;
  confirmHeld: LeaseKeeper["confirmHeld"];
}
