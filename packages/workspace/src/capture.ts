import { isDeepStrictEqual } from "node:util";
import type { Checkpoint, LeftOut } from "@nightjar/protocol";
import { type Capture, GitError } from "./contract.ts";
import { checkHiddenUntouched, withoutHidden } from "./hidden-capture.ts";
import type { Concealment, Hides } from "./hidden-files.ts";
import type { LfsFiles } from "./lfs-files.ts";
import { withFrames } from "./lfs-format.ts";
import { GIT_LIMITS } from "./limits.ts";
import type { FileOnDisk, Scan } from "./scan.ts";
import { findFloods, isLeftOut, leaveOut, selectBySize, shortList } from "./selection.ts";
import { isWithin, withSoundPointers } from "./submodule-capture.ts";
import { rootsOf, type TaskStore } from "./task-store.ts";
import {
  changesBetween,
  type FileVersion,
  filesIn,
  isRegularFile,
  type RawPath,
  SUBMODULE_MODE,
} from "./trees.ts";
import type { WorkspaceGit } from "./workspace-git.ts";

interface Plan {
  removed: RawPath[];
  added: RawPath[];
  leftOut: LeftOut[];
}

interface Source {
  workspace: WorkspaceGit;
  mayBeThin: boolean;
}

const NOT_STORABLE = "Git cannot read it, or does not allow its name.";
const COMMITS_LEFT_OUT: LeftOut = {
  path: ".git",
  reason: "The agent's latest commits are too large or not valid. Their files are kept.",
};

function isStorable(file: FileOnDisk | undefined): file is FileOnDisk {
  return file?.type === "file" || file?.type === "link";
}

/** Takes a task's checkpoints. */
export class Capturer {
  private readonly task: TaskStore;
  private readonly lfs: LfsFiles;
  /** Remembered so that commits which cannot be stored are not packed again after every call. */
  private refusedHead: string | null = null;

  constructor(task: TaskStore, lfs: LfsFiles) {
    this.lfs = lfs;
    this.task = task;
  }

  /** Null when the workspace is still as `previous` has it. */
  async capture(
    workspace: WorkspaceGit,
    previous: Checkpoint,
    concealment: Concealment,
  ): Promise<Capture | null> {
    const { limits, objects } = this.task;
    const { scan: whole, floods } = await this.scanAroundFloods(workspace, previous, concealment.hides);
    const { scan: visible, leftOut: denied } = withoutHidden(whole, concealment.hides);
    const { scan, fresh, pinned, leftOut: inSubmodules } = withSoundPointers(visible, concealment.hides);
    const plan = await this.plan(workspace, scan, previous.tree);
    await this.planSubmodules(plan, fresh, pinned, previous.tree);
    const { tree, refused } = await this.stage(workspace, plan, pinned, previous.tree);
    const { head, headBranch } = scan.position ?? previous;
    const leftOut = [
      ...floods,
      ...denied,
      ...plan.leftOut,
      ...refused.map((path) => leaveOut(path, NOT_STORABLE)),
      ...inSubmodules,
    ];
    // A delta against a hidden blob would have the worker copy from it.
    const mayBeThin = !concealment.isActive;
    const { checkpoint, pack } = await this.save(
      { workspace, mayBeThin },
      { tree, head, headBranch, leftOut },
      previous,
    );
    if (concealment.isActive)
      await checkHiddenUntouched({ objects, workspace }, concealment, { from: previous.tree, to: tree });
    checkpoint.leftOut = shortList(checkpoint.leftOut, limits.listedPaths);
    if (tree === previous.tree) {
      const unchanged =
        checkpoint.head === previous.head &&
        checkpoint.headBranch === previous.headBranch &&
        isDeepStrictEqual(checkpoint.leftOut, previous.leftOut);
      return unchanged ? null : { checkpoint, pack, patch: null, files: [] };
    }
    const contents = await this.lfs.collect(workspace, { from: previous.tree, to: tree }, concealment.hides);
    return {
      checkpoint,
      pack: pack && withFrames(contents, pack),
      ...(await this.task.describe(previous.tree, tree)),
    };
  }

  /** A flood that fills the listing hides the files after it, so the scan is repeated without it. */
  private async scanAroundFloods(
    workspace: WorkspaceGit,
    previous: Checkpoint,
    hides: Hides,
  ): Promise<{ scan: Scan; floods: LeftOut[] }> {
    const { floodFiles, scannedFiles } = this.task.limits;
    const leftOutBefore = new Set(previous.leftOut.map(({ path }) => path));
    const folders: RawPath[] = [];
    for (let attempt = 1; ; attempt++) {
      const scan = await workspace.scan(previous.tree, scannedFiles, folders);
      // A moved folder is no flood: leaving it out would deliver its deletion alone.
      const vanished = scan.changes.filter(({ path, after }) => !after && !hides(path)).length;
      const { old = [], fresh = [] } = Object.groupBy(scan.untracked, ({ path }) =>
        vanished > 0 && isLeftOut(path, leftOutBefore) ? "old" : "fresh",
      );
      const found = [...findFloods(old, floodFiles), ...findFloods(fresh, floodFiles + vanished)];
      folders.push(...found.map(({ folder }) => folder));
      const isCut = scan.untracked.length >= scannedFiles;
      if (isCut && found.length > 0 && !folders.includes("") && attempt < GIT_LIMITS.attempts) continue;
      const flooded = new Set(found.flatMap(({ files }) => files));
      const reason = `More than ${floodFiles} new files appeared in or beside it. Add it to .gitignore if they are generated.`;
      return {
        scan: { ...scan, untracked: scan.untracked.filter((file) => !flooded.has(file)) },
        floods: [...new Set(isCut ? [...folders, ""] : folders)].map((folder) => leaveOut(folder, reason)),
      };
    }
  }

  private async plan(workspace: WorkspaceGit, scan: Scan, previousTree: string): Promise<Plan> {
    const fresh = [...scan.untracked, ...scan.forced].filter(isStorable);
    if (fresh.length + scan.changes.length + scan.ignored.length === 0)
      return { removed: [], added: [], leftOut: [] };
    const { objects, start, limits } = this.task;
    const sinceBase = await changesBetween(objects, start.tree, previousTree);
    const { sizes, unheld } = await this.lfs.sizesOf([
      ...sinceBase.flatMap(({ after }) => after?.id ?? []),
      ...scan.changes.flatMap(({ before }) => before?.id ?? []),
    ]);

    // Files that the base tracks stay tracked. One that was captured before it came to be ignored does not.
    const notInBase = new Set(sinceBase.filter(({ before }) => !before).map(({ path }) => path));
    const removed = new Set(scan.ignored.filter((path) => notInBase.has(path)));
    const movedSubmodules: RawPath[] = [];
    const movedSizes = new Set<number>();
    const gonePointers = new Set<string>();
    const edited: FileOnDisk[] = [];
    const untouched = await this.findUntouched(workspace, scan, sizes);
    for (const { path, before, after } of scan.changes) {
      const file = scan.changedOnDisk.get(path);
      if (removed.has(path) || untouched.has(path)) continue;
      if (before?.mode === SUBMODULE_MODE && after?.mode === SUBMODULE_MODE) movedSubmodules.push(path);
      else if (after && isStorable(file)) edited.push(file);
      else {
        removed.add(path);
        movedSizes.add(sizes.get(before?.id ?? "") ?? 0);
        if (before && unheld.has(before.id)) gonePointers.add(before.id);
      }
    }

    const kept = sinceBase.filter(({ path, after }) => after && !removed.has(path));
    const weightOf = (id = ""): number => (unheld.has(id) ? 0 : (sizes.get(id) ?? 0));
    const held = new Map(kept.map(({ path, after }) => [path, weightOf(after?.id)]));
    const candidates = [...edited, ...fresh];
    const weightless = await this.findMovedLfs(workspace, candidates, gonePointers, sizes);
    const { taken, leftOut } = selectBySize(candidates, { held, movedSizes, weightless }, limits);
    return { removed: [...removed], added: [...movedSubmodules, ...taken.map(({ path }) => path)], leftOut };
  }

  /** A like size is not enough here: other content would have to be stored, and could overfill the pack. */
  private async findMovedLfs(
    workspace: WorkspaceGit,
    candidates: FileOnDisk[],
    gonePointers: Set<string>,
    sizes: Map<string, number>,
  ): Promise<Set<RawPath>> {
    const goneSizes = new Set(gonePointers.values().map((id) => sizes.get(id)));
    const paths = candidates
      .filter(({ type, bytes }) => type === "file" && goneSizes.has(bytes))
      .map(({ path }) => path);
    if (paths.length === 0) return new Set();
    const ids = await workspace.hash(paths, "stored");
    return new Set(paths.filter((_, index) => gonePointers.has(ids[index] ?? "")));
  }

  /** A new submodule is a pointer, also where the repo had plain files. */
  private async planSubmodules(
    plan: Plan,
    fresh: RawPath[],
    pinned: FileVersion[],
    previousTree: string,
  ): Promise<void> {
    const folders = new Set([...fresh, ...pinned.map(({ path }) => path)]);
    if (folders.size === 0) return;
    for (const { path } of await filesIn(this.task.objects, previousTree)) {
      if (isWithin(path, folders)) plan.removed.push(path);
    }
    plan.added = [...plan.added, ...fresh];
  }

  /** A file committed against its .gitattributes, say with CRLF, looks changed to git when it is not. */
  private async findUntouched(
    workspace: WorkspaceGit,
    scan: Scan,
    sizes: Map<string, number>,
  ): Promise<Set<RawPath>> {
    const suspects = scan.changes.filter(({ path, before, after }) => {
      const bytes = scan.changedOnDisk.get(path)?.bytes ?? Number.POSITIVE_INFINITY;
      const isAlike = isRegularFile(before) && before.mode === after?.mode && sizes.get(before.id) === bytes;
      return isAlike && bytes <= this.task.limits.fileBytes;
    });
    if (suspects.length === 0) return new Set();
    const ids = await workspace.hash(
      suspects.map(({ path }) => path),
      "onDisk",
    );
    return new Set(suspects.filter(({ before }, index) => before?.id === ids[index]).map(({ path }) => path));
  }

  private async stage(
    workspace: WorkspaceGit,
    plan: Plan,
    pinned: FileVersion[],
    previousTree: string,
  ): Promise<{ tree: string; refused: RawPath[] }> {
    if (plan.removed.length + pinned.length + plan.added.length === 0)
      return { tree: previousTree, refused: [] };
    const { tree, failed } = await workspace.stage(plan.removed, pinned, plan.added);
    return { tree, refused: failed };
  }

  /** When the agent's commits cannot be stored, its files still are. */
  private async save(
    source: Source,
    checkpoint: Checkpoint,
    previous: Checkpoint,
  ): Promise<Pick<Capture, "checkpoint" | "pack">> {
    const hasNewCommits = checkpoint.head !== null && checkpoint.head !== previous.head;
    if (!hasNewCommits || checkpoint.head !== this.refusedHead) {
      try {
        return { checkpoint, pack: await this.transfer(source, checkpoint, previous) };
      } catch (error) {
        if (!hasNewCommits || !(error instanceof GitError)) throw error;
      }
    }
    const { head, headBranch } = previous;
    const filesOnly = {
      tree: checkpoint.tree,
      head,
      headBranch,
      leftOut: [...checkpoint.leftOut, COMMITS_LEFT_OUT],
    };
    const pack = await this.transfer(source, filesOnly, previous);
    this.refusedHead = checkpoint.head;
    return { checkpoint: filesOnly, pack };
  }

  private async transfer(
    { workspace, mayBeThin }: Source,
    next: Checkpoint,
    previous: Checkpoint,
  ): Promise<Buffer | null> {
    if (next.tree === previous.tree && next.head === previous.head) return null;
    const pack = await workspace.pack({
      against: mayBeThin ? previous.tree : null,
      withCommits: next.head !== previous.head,
      revisions: [...rootsOf(next), "--not", ...rootsOf(previous, this.task.start)],
      maxBytes: this.task.limits.packBytes,
    });
    await this.task.receive(pack, next, previous, { mayBeThin });
    return pack;
  }
}
