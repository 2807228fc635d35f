import type { NewEvent } from "@nightjar/protocol";
import { GitError, type Incoming, type NewFooting } from "@nightjar/workspace";
import type { RunContext } from "./context.ts";
import { deliveryFinished } from "./delivery.ts";
import { mergeNote } from "./merge-notes.ts";
import { sayOnce } from "./notices.ts";
import type { TaskGit } from "./task-git.ts";
import type { TaskWorkspace } from "./task-workspace.ts";

const LISTED_CONFLICTS = 200;

interface Merging {
  incoming?: Incoming;
  /** The base branch's tip, to be merged by us. */
  footing?: NewFooting;
  isAtDelivery?: boolean;
  /** Events that are logged together with the merge. */
  closing?(conflicts: string[]): NewEvent[];
}

function isNews({ from, to, footing, branchFooting }: Incoming): boolean {
  return from !== to || footing !== null || branchFooting !== undefined;
}

function factsOf(branch: string, { incoming, footing }: Merging): NewEvent[] {
  if (!incoming) return footing ? [{ type: "base.updated", data: { ...footing, isOnBranch: false } }] : [];
  const { commit, from, to, unlogged, branchFooting } = incoming;
  const facts: NewEvent[] = unlogged ? [deliveryFinished(branch, unlogged)] : [];
  facts.push({ type: "branch.merged", data: { commit, from, to, footing: branchFooting } });
  if (incoming.footing) facts.push({ type: "base.updated", data: { ...incoming.footing, isOnBranch: true } });
  return facts;
}

/** Brings people's commits on the task's branch, and those of its base branch, into the workspace. */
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
    const { journal } = this.#run;
    const { unansweredSeq, previousDelivery, seenCommit } = journal.work;
    const hasBranch = previousDelivery?.commit ?? seenCommit;
    if (!hasBranch || unansweredSeq === null || unansweredSeq === this.#lookedAtSeq) return false;
    this.#lookedAtSeq = unansweredSeq;
    await this.mergeNews();
    return true;
  }

  async mergeNews(): Promise<void> {
    const { journal, signal } = this.#run;
    try {
      const incoming = await this.#readIncoming();
      if (incoming && isNews(incoming)) await this.#merge({ incoming });
    } catch (error) {
      if (!(error instanceof GitError) || signal.aborted) throw error;
      // The agent can work without them, and the delivery meets them again.
      const message = `Commits that people may have pushed to the branch were not merged. ${error.message}`;
      await journal.append([{ type: "notice", data: { level: "warning", message } }]);
    }
  }

  /** Logs the merge even if no file changes, which lets the next delivery past the conflict. */
  async mergeForConflict(): Promise<void> {
    const incoming = await this.#readIncoming();
    if (incoming) await this.#merge({ incoming, isAtDelivery: true });
  }

  /** After a rewind. Without this, the next delivery would take people's changes back with the agent's. */
  async mergeLost(): Promise<boolean> {
    if (this.#run.journal.work.lostMerges.length === 0) return false;
    await this.#merge({});
    return true;
  }

  /** People's commits come first, since they may have merged some of the base themselves. */
  async updateFromBase(): Promise<void> {
    const { journal } = this.#run;
    const incoming = await this.#readIncoming();
    // A push that the log has not heard of is logged now, while the task still stands where it was made.
    const merging = incoming && (isNews(incoming) || incoming.unlogged) ? { incoming } : {};
    const earlier = merging.incoming || journal.work.lostMerges.length > 0 ? await this.#merge(merging) : [];
    const footing = await (await this.#git.repository()).nextFooting(this.#git.branchRequest());
    const { base, previousDelivery } = journal.work;
    const commit = footing?.baseCommit ?? base?.baseCommit;
    const isHeld = commit === previousDelivery?.footing?.baseCommit;
    const summary = isHeld
      ? `The branch already holds all of ${base?.baseBranch}.`
      : `Merged ${base?.baseBranch}, as of ${commit?.slice(0, 7)}.`;
    const closing = (conflicts: string[]): NewEvent[] => [
      {
        type: "update.merged",
        data: { summary, conflicts: [...new Set([...earlier, ...conflicts])].slice(0, LISTED_CONFLICTS) },
      },
    ];
    await (footing ? this.#merge({ footing, closing }) : journal.append(closing([])));
  }

  async #readIncoming(): Promise<Incoming | null> {
    return (await this.#git.repository()).incoming(this.#git.branchRequest());
  }

  /** Resolves with the paths that conflict. */
  async #merge(merging: Merging): Promise<string[]> {
    const { journal, task } = this.#run;
    const { work } = journal;
    const { incoming, footing: ours, isAtDelivery = false, closing } = merging;
    await this.#workspace.settle();
    const { baseline, checkpoint } = this.#git.branchRequest();
    const changes = [...work.lostMerges, ...(incoming ? [incoming] : [])];
    const hasPeoples = changes.some((change) => change === incoming || work.merges.includes(change));
    if (ours) changes.push({ from: baseline.tree, to: ours.baselineTree });
    const footing = ours ?? incoming?.footing ?? (work.lacksBase ? work.footing : undefined);
    const merge = await (await this.#git.repository(footing)).merge(
      checkpoint,
      changes,
      footing?.baselineTree,
    );
    await sayOnce(journal, "warning", merge.warnings ?? []);
    const note = mergeNote(merge, {
      subjects: hasPeoples ? (incoming?.subjects ?? []) : null,
      newBase:
        footing?.baseCommit && work.base
          ? { branch: work.base.baseBranch, commit: footing.baseCommit }
          : null,
      isAtDelivery,
    });
    const conflicts = [...merge.marked, ...merge.replaced];
    const { events, blobs } = this.#git.entriesFor(merge, { cause: "merge" });
    // The checkpoint follows the note, so that no rewind keeps the merged files and drops the word of them.
    await journal.append(
      [...factsOf(task.branch, merging), ...note, ...events, ...(closing?.(conflicts) ?? [])],
      blobs,
    );
    if (footing) await this.#workspace.putAway("discard");
    else if (merge.files.length > 0) await this.#workspace.takeMerge(merge);
    return conflicts;
  }
}
