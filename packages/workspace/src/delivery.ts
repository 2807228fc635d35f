import { hash } from "node:crypto";
import { type Delivery, type DeliveryRequest, GitError } from "./contract.ts";
import { AUTHOR, readable } from "./git.ts";
import { GIT_LIMITS } from "./limits.ts";
import { carryChanges, writeTree } from "./merge.ts";
import { fetchObjects, listBranches } from "./remote-branches.ts";
import { rootsOf, type TaskStore } from "./task-store.ts";
import type { Transport } from "./transport.ts";
import { displayPath, filesBetween } from "./trees.ts";

export interface DeliveryTarget {
  task: TaskStore;
  transport: Transport;
  branch: string;
}

/** A commit on the remote branch that a delivery made, as its trailers tell. */
interface Pushed {
  commit: string;
  startedSeconds: number;
  checkpointTree: string;
  key: string;
}

/** The base plus the agent's changes, without setup's or other people's: now, and at the last logged delivery. */
interface Results {
  tree: string;
  previousTree: string;
}

interface Plan {
  commit: string | null;
  /** The commit is on the branch already. */
  landed: boolean;
}

const LISTED_CONFLICTS = 20;
const ENDS_IN_OUR_TRAILER = /\n\nNightjar-\w+: .*$/;

/**
 * One delivery. A push can land without the log hearing of it, so each commit says in its trailers which
 * checkpoint it delivers and which logged delivery it follows. Any worker can then tell what the branch holds.
 */
export class DeliveryRun {
  private readonly target: DeliveryTarget;
  private readonly task: TaskStore;
  private readonly request: DeliveryRequest;
  private readonly key: string;
  private readonly startedSeconds = Math.floor(Date.now() / 1000);

  constructor(target: DeliveryTarget, request: DeliveryRequest) {
    this.target = target;
    this.task = target.task;
    this.request = request;
    this.key = hash("sha256", `${target.branch} ${request.previous?.commit ?? ""}`).slice(0, 16);
  }

  async run(): Promise<Delivery> {
    const { checkpoint, previous } = this.request;
    const { tree } = checkpoint;
    // A result is in no pack, so each worker works the previous one out again from its checkpoint.
    const commit = await this.land({
      tree: await this.resultOf(tree),
      previousTree: previous ? await this.resultOf(previous.tree) : this.task.start.tree,
    });
    if (commit === null) return { commit, tree, files: [] };
    const parent = await this.task.objects.gitLine(["log", "-1", "--format=%P", commit, "--"]);
    return {
      commit,
      tree,
      files: await filesBetween(this.task.objects, parent || this.task.start.tree, commit),
    };
  }

  private async land(results: Results): Promise<string | null> {
    let tip = await this.readTip();
    for (let attempt = 0; attempt < GIT_LIMITS.attempts; attempt++) {
      const plan = tip === null ? await this.planFirst(results) : await this.planOnto(tip, results);
      if (plan.commit === null || plan.landed) return plan.commit;
      await this.request.beforePush?.();
      const failure = await this.push(plan.commit);
      if (failure === null) return plan.commit;
      // Someone may have pushed first, or our push landed and its answer was lost.
      const newTip = await this.readTip();
      if (newTip === tip) throw failure;
      tip = newTip;
    }
    throw new GitError("rejected", `The branch ${this.target.branch} kept moving. Retry when it is quiet.`);
  }

  private async planFirst({ tree, previousTree }: Results): Promise<Plan> {
    const unchanged = tree === this.task.start.tree || tree === previousTree;
    return { commit: unchanged ? null : await this.commit(tree, this.task.start.head), landed: false };
  }

  private async planOnto(tip: string, { tree, previousTree }: Results): Promise<Plan> {
    const unlogged = (await this.readPushed(tip)).find(({ key }) => key === this.key);
    const unloggedTree = unlogged ? await this.resultIfKnown(unlogged) : null;
    if (unlogged && unloggedTree === tree) return { commit: unlogged.commit, landed: true };
    // A worker that wakes from a freeze must not undo what its successor delivered.
    if (unlogged && unlogged.startedSeconds > this.startedSeconds) {
      throw new GitError("rejected", "Another worker delivered this task meanwhile.");
    }
    if (!unlogged && tree === previousTree) return { commit: null, landed: false };

    const from = unloggedTree ?? previousTree;
    const onto = await this.task.objects.gitLine(["rev-parse", "--verify", `${tip}^{tree}`]);
    const merge = await carryChanges(this.task.objects, { from, to: tree, onto });
    if (merge.conflicts.length > 0) throw conflictError(this.target.branch, merge.conflicts.map(displayPath));
    return { commit: merge.tree === onto ? null : await this.commit(merge.tree, tip), landed: false };
  }

  private async readTip(): Promise<string | null> {
    const { transport, branch } = this.target;
    return (await listBranches(transport, this.task.objects, this.request.signal)).tips.get(branch) ?? null;
  }

  /** Newest first. */
  private async readPushed(tip: string): Promise<Pushed[]> {
    const { objects, start } = this.task;
    const { transport, branch } = this.target;
    if (!(await objects.isComplete([tip], rootsOf(start)))) {
      await fetchObjects(transport, objects, [`refs/heads/${branch}`], this.request.signal);
      if (!(await objects.isComplete([tip], rootsOf(start)))) {
        throw new GitError("rejected", `The branch ${branch} was rewritten during the delivery. Retry.`);
      }
    }
    const range = start.head ? `${start.head}..${tip}` : tip;
    const flags = ["-z", "--topo-order", "--format=%H %at%n%B", "--grep=^Nightjar-Delivery: "];
    return (await objects.gitLine(["log", ...flags, range, "--"])).split("\0").flatMap((record) => {
      const [commit = "", seconds] = record.split(/\s/, 2);
      // A squash joins messages, the newest last.
      const trailers = [
        ...record.matchAll(/^Nightjar-Checkpoint: ([\da-f]{40})\nNightjar-Delivery: (\w+)$/gm),
      ];
      return trailers.toReversed().map(([, checkpointTree = "", key = ""]) => ({
        commit,
        startedSeconds: Number(seconds),
        checkpointTree,
        key,
      }));
    });
  }

  private async resultIfKnown({ checkpointTree }: Pushed): Promise<string | null> {
    const isKnown = await this.task.objects.isComplete([checkpointTree], [this.task.start.tree]);
    return isKnown ? this.resultOf(checkpointTree) : null;
  }

  private resultOf(checkpointTree: string): Promise<string> {
    return this.task.resultOf(this.request.baseline.tree, checkpointTree);
  }

  private async commit(tree: string, parent: string | null): Promise<string> {
    const { objects } = this.task;
    const { message, checkpoint } = this.request;
    // Passing through an index is the last check for unsafe paths.
    await writeTree(objects, tree, new Map());
    const text = message.replaceAll("\0", "").trim() || "Deliver the task's changes";
    // Git reads only a message's last paragraph as trailers.
    const gap = ENDS_IN_OUR_TRAILER.test(text) ? "\n" : "\n\n";
    const date = `@${this.startedSeconds} +0000`;
    return objects.gitLine(["commit-tree", tree, ...(parent ? ["-p", parent] : [])], {
      input: `${text}${gap}Nightjar-Checkpoint: ${checkpoint.tree}\nNightjar-Delivery: ${this.key}\n`,
      config: { "user.name": AUTHOR.name, "user.email": AUTHOR.email },
      env: { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date },
    });
  }

  private async push(commit: string): Promise<GitError | null> {
    try {
      await this.target.transport.run({
        name: "push",
        flags: ["--porcelain"],
        refs: [`${commit}:refs/heads/${this.target.branch}`],
        store: this.task.objects,
        options: { timeoutMs: GIT_LIMITS.transferMs, signal: this.request.signal },
      });
      return null;
    } catch (error) {
      if (error instanceof GitError) return error;
      throw error;
    }
  }
}

function conflictError(branch: string, paths: string[]): GitError {
  const more = paths.length > LISTED_CONFLICTS ? ` and ${paths.length - LISTED_CONFLICTS} more` : "";
  const names = readable(paths.slice(0, LISTED_CONFLICTS).join(", ")) + more;
  return new GitError(
    "conflict",
    `Commits that people pushed to ${branch} conflict with the agent's changes in ${names}. Revert those changes on the branch and retry, or ask the agent to match them. The work is kept.`,
  );
}
