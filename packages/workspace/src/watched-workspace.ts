import { isDeepStrictEqual } from "node:util";
import type { Checkpoint } from "@nightjar/protocol";
import type { NoticedPath, Sandbox } from "@nightjar/sandbox/contract";
import type { Capture } from "./contract.ts";
import { ObjectReader } from "./object-reader.ts";
import { NEEDS_SCAN, type Scene, SmallEdits } from "./small-edits.ts";
import type { TaskStore } from "./task-store.ts";
import { foldersOf, type RawPath, rawPath } from "./trees.ts";

/** What happens in these shows elsewhere in .git too. */
const GIT_BULK = [".git/objects", ".git/logs"];
const IGNORE_RULES = /(^|\/)\.gitignore$|^\.git\/info\//;

export interface Look extends Scene {
  /** Sends the sandbox the objects that `previous` has and `held` lacks. */
  sendSince(held: Checkpoint): Promise<void>;
  /** Compares every file. */
  scan(): Promise<Capture | null>;
}

function isSame(one: Checkpoint | null, { tree, head, headBranch, leftOut }: Checkpoint): boolean {
  return isDeepStrictEqual(
    [one?.tree, one?.head, one?.headBranch, one?.leftOut],
    [tree, head, headBranch, leftOut],
  );
}

/** A new folder has no watch yet, and new rules can uncover one that was skipped. */
function outdatesWatch({ path, kind }: NoticedPath): boolean {
  return kind === "other" || IGNORE_RULES.test(path);
}

/**
 * Learns what a call has changed from the sandbox's watch on its folders, and scans only when that does not tell.
 * The watch misses writes through a memory map or through a hard link from elsewhere, which the next scan finds.
 */
export class WatchedWorkspace {
  private readonly sandbox: Sandbox;
  private readonly reader: ObjectReader;
  private readonly edits: SmallEdits;
  private readonly listedPaths: number;
  /** What the workspace was when its changes were last taken. Null when the watch has to start anew. */
  private latest: Checkpoint | null = null;
  /** The last checkpoint whose objects the sandbox has, while it lacks those of a later one. */
  private held: Checkpoint | null = null;
  private skipped = new Set<RawPath>();
  private canWatch = true;

  constructor(sandbox: Sandbox, task: TaskStore) {
    this.sandbox = sandbox;
    const reader = new ObjectReader(task.objects.folder);
    // Not `this`, which a parked sandbox would keep from one lease to the next.
    void sandbox.closed.then(() => reader.close());
    this.reader = reader;
    this.edits = new SmallEdits(task, reader);
    this.listedPaths = task.limits.listedPaths;
  }

  async captureNoticed(look: Look): Promise<Capture | null> {
    const { previous } = look;
    const noticed = isSame(this.latest, previous) ? await this.sandbox.takeChanges() : null;
    this.latest = null;
    const small = noticed ? await this.edits.capture(noticed, look) : NEEDS_SCAN;
    if (small !== NEEDS_SCAN) {
      if (small) this.held ??= previous;
      this.latest = small?.checkpoint ?? previous;
      return small;
    }
    await this.catchUp(look);
    // Before the scan, so that nothing falls between the two.
    if (this.canWatch && (!noticed || noticed.some(outdatesWatch))) await this.watch(look);
    return this.scan(look, this.canWatch);
  }

  /** What the watch has noticed stays for the next call, which then finds those paths unchanged. */
  async capture(look: Look): Promise<Capture | null> {
    const isWatched = isSame(this.latest, look.previous);
    this.latest = null;
    this.reader.close();
    await this.catchUp(look);
    return this.scan(look, isWatched);
  }

  private async catchUp(look: Look): Promise<void> {
    const { held } = this;
    this.held = null;
    if (held) await look.sendSince(held);
  }

  private async watch({ workspace, previous }: Look): Promise<void> {
    this.skipped = new Set(await workspace.ignoredFolders(previous.tree));
    this.canWatch = await this.sandbox.watchChanges([...GIT_BULK, ...this.skipped]);
  }

  private async scan(look: Look, isWatched: boolean): Promise<Capture | null> {
    const capture = await look.scan();
    const files = capture?.files ?? [];
    // "git add --force" brings files of a skipped folder into the checkpoints.
    const mayBeUnwatched =
      files.length >= this.listedPaths ||
      files.some(({ path }) =>
        foldersOf(rawPath(path)).some((folder) => this.skipped.has(folder.slice(0, -1))),
      );
    if (isWatched && !mayBeUnwatched) this.latest = capture?.checkpoint ?? look.previous;
    return capture;
  }
}
