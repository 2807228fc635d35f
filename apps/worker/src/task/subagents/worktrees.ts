import type { AgentState, Entries, Merged } from "@nightjar/agent";
import type { Checkpoint } from "@nightjar/protocol";
import type { Sandbox } from "@nightjar/sandbox";
import { type Capture, listPaths } from "@nightjar/workspace";
import type { RunContext } from "../context.ts";
import type { TaskGit } from "../task-git.ts";
import type { TaskWorkspace } from "../task-workspace.ts";

const NOTHING: Entries = { events: [], blobs: [] };

/** Subagents' own copies of the files. The log holds each, so any sandbox can make it again. */
export class Worktrees {
  readonly #run: RunContext;
  readonly #git: TaskGit;
  readonly #workspace: TaskWorkspace;
  /** Those that are known to match the log, by sandbox. */
  readonly #opened = new WeakMap<Sandbox, Set<string>>();

  constructor(run: RunContext, git: TaskGit, workspace: TaskWorkspace) {
    this.#run = run;
    this.#git = git;
    this.#workspace = workspace;
  }

  /** Null is the workspace. */
  latest(worktreeId: string | null): Checkpoint {
    const { checkpoint, worktrees } = this.#run.journal.work;
    const latest = worktreeId === null ? checkpoint : worktrees.get(worktreeId);
    if (!latest) throw new Error("An agent's files need a checkpoint.");
    const { tree, head, headBranch, leftOut } = latest;
    return { tree, head, headBranch, leftOut };
  }

  /** Before each step of an agent. */
  async open(sandbox: Sandbox, { worktreeId }: AgentState): Promise<void> {
    const opened = this.#openedIn(sandbox);
    if (worktreeId === null || opened.has(worktreeId)) return;
    await this.#git.inTurn(async () => {
      if (opened.has(worktreeId)) return;
      const worktree = (await this.#git.repository()).worktree(worktreeId);
      await worktree.open(sandbox, this.latest(worktreeId), this.#inUse());
      opened.add(worktreeId);
    });
  }

  async checkpoint(sandbox: Sandbox, worktreeId: string, callId?: string): Promise<Entries> {
    const worktree = (await this.#git.repository()).worktree(worktreeId);
    const capture = await worktree.capture(sandbox, this.latest(worktreeId));
    return capture ? this.#entries(capture, worktreeId, callId) : NOTHING;
  }

  /** Before the lease ends: stores what has changed since each one's last call, and removes those out of use. */
  async settle(): Promise<void> {
    const { sandbox } = this.#workspace;
    const opened = sandbox && this.#opened.get(sandbox);
    if (!sandbox || !opened?.size) return;
    const inUse = this.#inUse();
    try {
      for (const id of inUse) if (opened.has(id)) await this.#save(sandbox, id);
      await (await this.#git.repository()).keepWorktrees(sandbox, inUse);
    } catch (error) {
      await this.#workspace.dropChanges(error);
    }
  }

  /** To be called in turn, and while no call runs on the parent's files. */
  async merge(sandbox: Sandbox, parent: AgentState, child: AgentState, callId: string): Promise<Merged> {
    const { agentId, job } = child;
    const into = parent.worktreeId;
    if (!job?.worktree) throw new Error("Only a worktree can be merged.");
    if (this.#openedIn(sandbox).has(agentId)) await this.#save(sandbox, agentId);
    await this.#save(sandbox, into);
    const repository = await this.#git.repository();
    const [ours, theirs] = [this.latest(into), this.latest(agentId)];
    const merge = await repository.mergeWorktree(ours, { from: job.worktree.tree, to: theirs.tree });
    const isNews = merge.checkpoint.tree !== ours.tree;
    const lost = theirs.leftOut.filter(({ path }) => path !== ".git").map(({ path }) => path);
    return {
      ...(isNews ? this.#entries(merge, into, callId) : NOTHING),
      changed: listPaths(merge.files.map(({ path }) => path)),
      marked: listPaths(merge.marked),
      replaced: listPaths(merge.replaced),
      withheld: listPaths([...merge.withheld, ...lost]),
      conflicts: [...merge.marked, ...merge.replaced],
      takeEffect: async () => {
        await repository.keepWorktrees(sandbox, this.#inUse());
        if (!isNews) return;
        await (into === null
          ? this.#workspace.takeMerge(merge)
          : repository.worktree(into).restore(sandbox, merge.checkpoint));
      },
    };
  }

  #openedIn(sandbox: Sandbox): Set<string> {
    const opened = this.#opened.get(sandbox) ?? new Set();
    this.#opened.set(sandbox, opened);
    return opened;
  }

  #inUse(): string[] {
    const { agents, state } = this.#run.journal;
    return state.cancel ? [] : agents.all.flatMap(({ agentId, job }) => (job?.worktree ? agentId : []));
  }

  #entries(capture: Capture, worktreeId: string | null, callId?: string): Entries {
    if (worktreeId === null) return this.#git.entriesFor(capture, { cause: "tool", callId });
    const { stored, blobs } = this.#git.storedForm(capture);
    return { events: [{ type: "worktree.saved", data: { ...stored, worktreeId, callId } }], blobs };
  }

  async #save(sandbox: Sandbox, worktreeId: string | null): Promise<void> {
    const { events, blobs } = await (worktreeId === null
      ? this.#git.checkpoint(sandbox, { cause: "turn" })
      : this.checkpoint(sandbox, worktreeId));
    if (events.length > 0) await this.#run.journal.append(events, blobs);
  }
}
