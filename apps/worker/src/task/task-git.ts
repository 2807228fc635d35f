import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Entries, toBlob } from "@nightjar/agent";
import type { EventData } from "@nightjar/protocol";
import type { Sandbox } from "@nightjar/sandbox";
import {
  type Base,
  type BranchRequest,
  type Capture,
  type Footing,
  type HiddenFile,
  type Mirror,
  openMirror,
  type PathPolicy,
  type PlacedTree,
  type TaskRepository,
} from "@nightjar/workspace";
import pLimit from "p-limit";
import type { RunContext } from "./context.ts";
import { asLogged, hiddenEvents, pathsOf } from "./hidden-notes.ts";
import { policyOf } from "./task-policy.ts";

const DIFF_DELAY_MS = 1000;
/** Beside a call this long a scan costs little, and builds are what writes in ways that a watch misses. */
const SCAN_AFTER_MS = 2000;

type Cause = Pick<EventData<"checkpoint.saved">, "cause" | "callId">;
type Stored = Omit<EventData<"checkpoint.saved">, keyof Cause>;

/** The worker's own git for one task. What this disk lacks is rebuilt from the remote and the log. */
export class TaskGit {
  /** With several agents at work: for whatever takes a checkpoint and logs it, or fills a folder from one. */
  readonly inTurn = pLimit(1);
  readonly #run: RunContext;
  readonly #diffInTurn = pLimit(1);
  #mirror: Mirror | null = null;
  /** By base commit. They share one folder. */
  readonly #repositories = new Map<string | null, TaskRepository>();
  /** A policy that is known to hide just what the workspace lacks. */
  #filledUnder: PathPolicy | null = null;
  #diffSeq = 0;
  #diffTimer: NodeJS.Timeout | undefined;

  constructor(run: RunContext) {
    this.#run = run;
  }

  async mirror(): Promise<Mirror> {
    const { store, lease, task, folders, route } = this.#run;
    this.#mirror ??= await openMirror({
      route,
      folder: folders.path("mirrors", task.repoId),
      remote: await lease.withRetries(() => store.repos.remote(task.repoId)),
    });
    return this.#mirror;
  }

  /** On the task's present base, or on the one that it has left or is about to move to. */
  async repository(footing?: Footing): Promise<TaskRepository> {
    const { base } = this.#run.journal.work;
    if (!base) throw new Error("A task's repository needs its base.");
    const { baseCommit } = footing ?? base;
    const repository = this.#repositories.get(baseCommit) ?? (await this.#open({ ...base, baseCommit }));
    this.#repositories.set(baseCommit, repository);
    return repository;
  }

  /** Whether the policy now hides other files than the workspace was filled without, so that it must be rebuilt. */
  async hiddenSetChanged(): Promise<boolean> {
    const { diskId, hidden, checkpoint } = this.#run.journal.work;
    const policy = await policyOf(this.#run);
    if (!diskId || policy === this.#filledUnder) return false;
    const repository = await this.repository();
    const changed =
      !isDeepStrictEqual(pathsOf(asLogged(await repository.hiddenFiles())), pathsOf(hidden)) ||
      (await repository.hidesOtherFiles(checkpoint));
    if (!changed) this.#filledUnder = policy;
    return changed;
  }

  /** Ahead of the checkout, which then has nothing to add. */
  async tellOfHidden(): Promise<void> {
    await this.#logHidden(await (await this.repository()).hiddenFiles());
  }

  /** The entries that store the workspace's changes. None when nothing has changed. */
  async checkpoint(sandbox: Sandbox, cause: Cause): Promise<Entries> {
    const capture = await (await this.repository()).capture(sandbox, this.#run.journal.work.checkpoint);
    return capture ? this.entriesFor(capture, cause) : { events: [], blobs: [] };
  }

  async checkpointCall(sandbox: Sandbox, callId: string, durationMs: number): Promise<Entries> {
    const cause = { cause: "tool", callId } as const;
    const previous = this.#run.journal.work.checkpoint;
    if (!previous || durationMs > SCAN_AFTER_MS) return this.checkpoint(sandbox, cause);
    const capture = await (await this.repository()).captureNoticed(sandbox, previous);
    return capture ? this.entriesFor(capture, cause) : { events: [], blobs: [] };
  }

  entriesFor(capture: Capture, cause: Cause): Entries {
    const { stored, blobs } = this.storedForm(capture);
    this.#diffTimer ??= setTimeout(() => void this.saveDiff(), DIFF_DELAY_MS);
    return { events: [{ type: "checkpoint.saved", data: { ...stored, ...cause } }], blobs };
  }

  storedForm(capture: Capture): Pick<Entries, "blobs"> & { stored: Stored } {
    const { masker } = this.#run.journal;
    const pack = capture.pack && toBlob(capture.pack);
    const patch = capture.patch && toBlob(masker.maskBytes(capture.patch));
    const blobIds = { packBlobId: pack?.id ?? null, patchBlobId: patch?.id ?? null };
    return {
      stored: { ...capture.checkpoint, ...blobIds, files: capture.files },
      blobs: [pack, patch].filter((blob) => blob !== null),
    };
  }

  branchRequest(): BranchRequest {
    const { journal, signal } = this.#run;
    const { baseline, checkpoint, previousDelivery: previous, seenCommit, isUpdating } = journal.work;
    if (!baseline || !checkpoint) throw new Error("A delivery or a merge needs a checkpoint.");
    return { baseline, checkpoint, previous, seenCommit, provesTip: isUpdating, signal };
  }

  /** Never rejects. The stored diff stays as it was when it cannot be made, as when the base is gone. */
  saveDiff(): Promise<void> {
    this.close();
    const { journal, lease, logger } = this.#run;
    return this.#diffInTurn(async () => {
      const { checkpoint, turnStart } = journal.work;
      if (!checkpoint || checkpoint.seq === this.#diffSeq) return;
      const { footing } = checkpoint;
      const repository = await this.repository(footing);
      const diffSince = async (since?: PlacedTree): Promise<Uint8Array> =>
        journal.masker.maskBytes(await repository.diff({ tree: footing.baselineTree }, checkpoint, since));
      await lease.saveDiff(await diffSince(), turnStart && (await diffSince(turnStart)));
      this.#diffSeq = checkpoint.seq;
    }).catch((error: unknown) => logger.warn({ err: error }, "could not save the task's diff"));
  }

  close(): void {
    clearTimeout(this.#diffTimer);
    this.#diffTimer = undefined;
  }

  async #logHidden(files: HiddenFile[]): Promise<void> {
    const { journal, signal } = this.#run;
    // Nobody waits for a checkout that was called off, and the lease may be gone.
    signal.throwIfAborted();
    const events = hiddenEvents(journal.work.hidden, asLogged(files));
    if (events.length > 0) await journal.append(events);
  }

  async #open(base: Base): Promise<TaskRepository> {
    const { store, lease, task, folders, journal } = this.#run;
    const mirror = await this.mirror();
    const { base: present, formerBaseCommits } = journal.work;
    for (const baseCommit of new Set([base.baseCommit, present?.baseCommit ?? null, ...formerBaseCommits]))
      await mirror.ensure({ ...base, baseCommit });
    const folder = folders.path("tasks", task.id);
    const repository = await mirror.openTask({
      folder,
      base,
      branch: task.branch,
      policy: () => policyOf(this.#run),
      onCheckedOut: async (hidden, policy) => {
        await this.#logHidden(hidden);
        this.#filledUnder = policy;
      },
    });
    const marker = join(folder, "packs-through");
    const heldThroughSeq = Number(await readFile(marker, "utf8").catch(() => "0"));
    const missing = journal.packs.filter(({ seq }) => seq > heldThroughSeq);
    for (const { blobId } of missing) {
      await repository.addPack(await lease.withRetries(() => store.tasks.blob(task.id, blobId)));
    }
    if (missing.length > 0) await writeFile(marker, String(missing.at(-1)?.seq));
    return repository;
  }
}
