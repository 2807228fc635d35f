import { createReadStream } from "node:fs";
import { readFile } from "node:fs/promises";
import { type BranchChange, GitError } from "./contract.ts";
import type { Hides } from "./hidden-files.ts";
import { LfsFolder } from "./lfs-folder.ts";
import { frameHeader, type LfsContent, type LfsObject, parsePointer } from "./lfs-format.ts";
import {
  changedPointers,
  objectsOf,
  type Pointer,
  readPointers,
  trackedOf,
  usesLfs,
} from "./lfs-pointers.ts";
import { download, upload } from "./lfs-transfers.ts";
import { GIT_LIMITS, inMib } from "./limits.ts";
import { EMPTY_TREE } from "./object-store.ts";
import type { TaskStore } from "./task-store.ts";
import type { Transport } from "./transport.ts";
import { displayPath, listPaths } from "./trees.ts";
import type { WorkspaceGit } from "./workspace-git.ts";

function namesOf(pointers: Pointer[]): string {
  return listPaths(pointers.map(({ path }) => displayPath(path)));
}

function oidsOf(objects: { oid: string }[]): Set<string> {
  return new Set(objects.map(({ oid }) => oid));
}

/** The smallest that fit. */
function within(objects: LfsObject[], maxBytes: number): LfsObject[] {
  let bytes = 0;
  return objects
    .toSorted((a, b) => a.size - b.size)
    .filter(({ size }) => {
      bytes += size;
      return bytes <= maxBytes;
    });
}

/**
 * The content of a task's LFS files. Trees hold pointers only. The base's content is cached beside the mirror, and
 * all other content travels with the pack that brought its pointer. Nothing is fetched or handed over because a
 * sandbox has named it: that could be a hidden file's content.
 */
export class LfsFiles {
  private readonly task: TaskStore;
  private readonly transport: Transport;
  private readonly cache: LfsFolder;
  private used: boolean | null = null;
  private basePointers: Pointer[] | null = null;

  constructor(task: TaskStore, transport: Transport) {
    this.task = task;
    this.transport = transport;
    this.cache = new LfsFolder(task.mirror);
  }

  /** By the base. Where it is not, pointers and content are plain files. */
  async isUsed(): Promise<boolean> {
    this.used ??= await usesLfs(this.task.mirror, this.task.start.head);
    return this.used;
  }

  /** Gives the sandbox the base's content that it lacks, before the files are written. */
  async fillBase(workspace: WorkspaceGit, hides: Hides): Promise<{ filled: Pointer[]; warnings: string[] }> {
    const { lfsBytes } = this.task.limits;
    const pointers = await this.visibleInBase(hides);
    const lacking = await workspace.lackingLfs([...oidsOf(pointers)]);
    const fitting = await this.fittingInBase(hides);
    const wanted = fitting.filter(({ oid }) => lacking.has(oid));
    const reason = await download(this.transport, this.cache, wanted);
    const sent = oidsOf(await this.send(workspace, wanted));
    const left = pointers.filter(({ oid }) => lacking.has(oid) && !sent.has(oid));
    return {
      filled: pointers.filter(({ oid }) => sent.has(oid)),
      warnings: await this.explain(left, oidsOf(fitting), { reason, maxBytes: lfsBytes }),
    };
  }

  /** The same for a checkpoint. The cache may have lost the base's content meanwhile. */
  async fillCheckpoint(workspace: WorkspaceGit, tree: string, hides: Hides): Promise<void> {
    if (!(await this.isUsed())) return;
    const { objects, start, lfs } = this.task;
    const own = (await changedPointers(objects, start.tree, tree)).filter(
      (one) => !hides(one.path) && lfs.has(one),
    );
    const inBase = await this.fittingInBase(hides);
    const wanted = objectsOf([...inBase, ...own]);
    const lacking = await workspace.lackingLfs([...oidsOf(wanted)]);
    await download(
      this.transport,
      this.cache,
      inBase.filter(({ oid }) => lacking.has(oid)),
    );
    await this.send(
      workspace,
      wanted.filter(({ oid }) => lacking.has(oid)),
    );
  }

  /** Sizes by blob id, where a pointer counts as its content. `unheld` are pointers whose content the task does not store. */
  async sizesOf(ids: string[]): Promise<{ sizes: Map<string, number>; unheld: Set<string> }> {
    const sizes = await this.task.objects.sizesOf(ids);
    const unheld = new Set<string>();
    for (const [id, object] of (await this.isUsed()) ? await readPointers(this.task.objects, sizes) : []) {
      sizes.set(id, object.size);
      if (!this.task.lfs.has(object)) unheld.add(id);
    }
    return { sizes, unheld };
  }

  /** Takes in the content that a capture has brought. A pointer that the agent wrote itself has none. */
  async collect(workspace: WorkspaceGit, { from, to }: BranchChange, hides: Hides): Promise<LfsContent[]> {
    if (!(await this.isUsed())) return [];
    const { objects, start, limits, lfs } = this.task;
    const changed = await changedPointers(objects, from, to);
    if (changed.length === 0) return [];
    const earlier = (await changedPointers(objects, start.tree, from)).filter((one) => lfs.has(one));
    const fresh = oidsOf(changed).difference(oidsOf([...earlier, ...(await this.visibleInBase(hides))]));
    const contents = await workspace.readLfs([...fresh], limits.packBytes);
    await this.task.receiveLfs(contents);
    return contents;
  }

  /** Takes in the content of what people have pushed. */
  async collectMerged(
    changes: BranchChange[],
    hides: Hides,
  ): Promise<{ contents: LfsContent[]; warnings: string[] }> {
    if (!(await this.isUsed())) return { contents: [], warnings: [] };
    const { objects, limits, lfs } = this.task;
    const inBase = oidsOf(await this.visibleInBase(hides));
    const pointers: Pointer[] = [];
    for (const { from, to } of changes) {
      const theirs = await trackedOf(objects, to, await changedPointers(objects, from, to));
      pointers.push(...theirs.filter(({ path, oid }) => !hides(path) && !inBase.has(oid)));
    }
    const fitting = within(objectsOf(pointers), limits.changedBytes);
    const reason = await download(
      this.transport,
      this.cache,
      fitting.filter((one) => !lfs.has(one)),
    );
    const contents: LfsContent[] = [];
    for (const object of fitting) {
      const file = this.fileOf(object);
      if (file) contents.push({ oid: object.oid, bytes: await readFile(file) });
    }
    await this.task.receiveLfs(contents);
    const left = pointers.filter((one) => !lfs.has(one));
    return {
      contents,
      warnings: await this.explain(left, oidsOf(fitting), { reason, maxBytes: limits.changedBytes }),
    };
  }

  /** What a blob stands for, if it is a pointer to content that can be had and searched. */
  async contentOf(blob: Buffer, hides: Hides): Promise<Buffer | null> {
    const object = parsePointer(blob);
    if (!object || object.size > GIT_LIMITS.outputBytes) return null;
    if (!this.fileOf(object)) {
      const inBase = await this.fittingInBase(hides);
      await download(
        this.transport,
        this.cache,
        inBase.filter(({ oid }) => oid === object.oid),
      );
    }
    const file = this.fileOf(object);
    return file ? readFile(file) : null;
  }

  /** Makes sure that the remote has the content of each pointer that a commit brings. */
  async publish(
    { from, to }: BranchChange,
    hides: Hides,
    push: { branch: string; signal: AbortSignal },
  ): Promise<void> {
    if (!(await this.isUsed())) return;
    const { objects, lfs } = this.task;
    const visible = oidsOf(await this.visibleInBase(hides));
    const changed = (await changedPointers(objects, from, to)).filter(({ oid }) => !visible.has(oid));
    const { held = [], bare = [] } = Object.groupBy(changed, (one) => (lfs.has(one) ? "held" : "bare"));
    const tracked = await trackedOf(objects, to, bare);
    const refuse = (oids: Set<string>, problem: string): void => {
      const refused = tracked.filter(({ oid }) => oids.has(oid));
      if (refused.length > 0)
        throw new GitError(
          "withheld",
          `These Git LFS files are pointers to ${problem}: ${namesOf(refused)}. Write their real content, or remove them.`,
        );
    };
    refuse(oidsOf(await this.inBase()), "a hidden file's content");
    const lost = await upload({ transport: this.transport, ...push }, lfs, objectsOf([...held, ...tracked]));
    refuse(lost, "content that the remote does not have");
  }

  private async inBase(): Promise<Pointer[]> {
    if (!(await this.isUsed())) return [];
    const { objects, start } = this.task;
    this.basePointers ??= await trackedOf(
      objects,
      start.tree,
      await changedPointers(objects, EMPTY_TREE, start.tree),
    );
    return this.basePointers;
  }

  private async visibleInBase(hides: Hides): Promise<Pointer[]> {
    return (await this.inBase()).filter(({ path }) => !hides(path));
  }

  private async fittingInBase(hides: Hides): Promise<LfsObject[]> {
    return within(objectsOf(await this.visibleInBase(hides)), this.task.limits.lfsBytes);
  }

  private fileOf(object: LfsObject): string | undefined {
    return [this.task.lfs, this.cache].find((folder) => folder.has(object))?.pathOf(object.oid);
  }

  /** Resolves with those that are here to be sent. */
  private async send(workspace: WorkspaceGit, objects: LfsObject[]): Promise<LfsObject[]> {
    const found = objects.flatMap((object) => {
      const file = this.fileOf(object);
      return file ? [{ ...object, file }] : [];
    });
    async function* frames(): AsyncGenerator<Uint8Array> {
      for (const object of found) {
        yield frameHeader(object);
        yield* createReadStream(object.file);
      }
    }
    if (found.length > 0) await workspace.writeLfs(frames());
    return found;
  }

  private async explain(
    left: Pointer[],
    fitting: Set<string>,
    { reason, maxBytes }: { reason: string | null; maxBytes: number },
  ): Promise<string[]> {
    const { objects, start } = this.task;
    const { failed, large } = Object.groupBy(left, ({ oid }) => (fitting.has(oid) ? "failed" : "large"));
    const hasConfig = failed && (await objects.tryGit(["cat-file", "-e", `${start.tree}:.lfsconfig`])).ok;
    const aside = hasConfig ? " Only the repo's own LFS server is asked: its .lfsconfig is not read." : "";
    const lead = "These Git LFS files are pointers, without their content";
    return [
      ...(failed ? [`${lead}: ${namesOf(failed)}. ${reason ?? "A pointer's size is wrong."}${aside}`] : []),
      ...(large
        ? [`${lead}: ${namesOf(large)}. At most ${inMib(maxBytes)} is fetched, smallest files first.`]
        : []),
    ];
  }
}
