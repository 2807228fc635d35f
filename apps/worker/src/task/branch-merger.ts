import type { NewEvent } from "@nightjar/protocol";
import { GitError, type Incoming, listPaths, type WorkspaceMerge } from "@nightjar/workspace";
import type { RunContext } from "./context.ts";
import { deliveryFinished } from "./delivery.ts";
import { sayOnce } from "./notices.ts";
import type { TaskGit } from "./task-git.ts";
import type { TaskWorkspace } from "./task-workspace.ts";

function tellModel({ files, marked, replaced }: WorkspaceMerge, subjects: string[]): NewEvent[] {
  const hasConflicts = marked.length + replaced.length > 0;
  if (files.length === 0 && !hasConflicts) return [];
  const text = [
    "People have pushed commits to the task's branch. Their changes are now in your workspace's files, though not in its git log. Keep them, unless you are asked otherwise.",
    subjects.length > 0 && `Their commits, newest first:\n${subjects.join("\n")}`,
    files.length > 0 && `Read these again before you edit them: ${listPaths(files.map(({ path }) => path))}.`,
    marked.length > 0 &&
      `Their changes conflict with yours in ${listPaths(marked)}. Both versions are there, between conflict markers. Resolve each conflict, and remove its markers.`,
    replaced.length > 0 &&
      `Markers cannot show the conflicts in ${listPaths(replaced)}, so their version, or their deletion, has replaced yours. Make your change again where it is still needed.`,
    hasConflicts &&
      "Nothing is pushed until you finish. Then sum up the whole turn, with how you resolved the conflicts.",
  ];
  return [{ type: "context.added", data: { kind: "merge", text: text.filter(Boolean).join("\n\n") } }];
}

/** Brings people's commits on the task's branch into the workspace. */
export class BranchMerger {
  readonly #run: RunContext;
  readonly #git: TaskGit;
  readonly #workspace: TaskWorkspace;
  #lookedAtSeq: number | null = null;

  constructor(run: RunContext, git: TaskGit, workspace: TaskWorkspace) {
    this.#run = run;
    this.#git = git;
    this.#workspace = workspace;
  }

  /** Looks at the branch once for each message, before the model reads it. True when the log may have grown. */
  async mergeForMessage(): Promise<boolean> {
    const { journal, signal } = this.#run;
    const { unansweredSeq, previousDelivery, seenCommit } = journal.work;
    const hasBranch = previousDelivery?.commit ?? seenCommit;
    if (!hasBranch || unansweredSeq === null || unansweredSeq === this.#lookedAtSeq) return false;
    this.#lookedAtSeq = unansweredSeq;
    try {
      const incoming = await this.#readIncoming();
      if (incoming && incoming.from !== incoming.to) await this.#merge(incoming);
    } catch (error) {
      if (!(error instanceof GitError) || signal.aborted) throw error;
      // The agent can work without them, and the delivery meets them again.
      const message = `Commits that people may have pushed to the branch were not merged. ${error.message}`;
      await journal.append([{ type: "notice", data: { level: "warning", message } }]);
    }
    return true;
  }

  /** Logs the merge even if no file changes, which lets the next delivery past the conflict. */
  async mergeForConflict(): Promise<void> {
    const incoming = await this.#readIncoming();
    if (incoming) await this.#merge(incoming);
  }

  /** After a rewind. Without this, the next delivery would take people's changes back with the agent's. */
  async mergeLost(): Promise<boolean> {
    if (this.#run.journal.work.lostMerges.length === 0) return false;
    await this.#merge(null);
    return true;
  }

  async #readIncoming(): Promise<Incoming | null> {
    return (await this.#git.repository()).incoming(this.#git.branchRequest());
  }

  async #merge(incoming: Incoming | null): Promise<void> {
    const { journal, task } = this.#run;
    await this.#workspace.settle();
    const repository = await this.#git.repository();
    const changes = [...journal.work.lostMerges, ...(incoming ? [incoming] : [])];
    const merge = await repository.merge(this.#git.branchRequest().checkpoint, changes);
    await sayOnce(journal, "warning", merge.warnings ?? []);
    const facts: NewEvent[] = [];
    if (incoming) {
      const { commit, from, to, unlogged } = incoming;
      if (unlogged) facts.push(deliveryFinished(task.branch, unlogged));
      facts.push({ type: "branch.merged", data: { commit, from, to } });
    }
    const { events, blobs } = this.#git.entriesFor(merge, { cause: "merge" });
    // The checkpoint comes last, so that no rewind keeps the merged files and drops the word of them.
    await journal.append([...facts, ...tellModel(merge, incoming?.subjects ?? []), ...events], blobs);
    if (merge.files.length > 0) await this.#workspace.takeMerge(merge);
  }
}
