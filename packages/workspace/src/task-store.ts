import { hash } from "node:crypto";
import { readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Readable } from "node:stream";
import type { Checkpoint } from "@nightjar/protocol";
import { type Base, type Capture, GitError, type PlacedTree } from "./contract.ts";
import { readable, streamGit } from "./git.ts";
import type { GitObject } from "./git-objects.ts";
import type { View } from "./hidden-files.ts";
import { LfsFolder } from "./lfs-folder.ts";
import { type LfsContent, splitFrames } from "./lfs-format.ts";
import { type CheckpointLimits, GIT_LIMITS, inMib } from "./limits.ts";
import { carryChanges, carryEitherWay } from "./merge.ts";
import { EMPTY_TREE, ObjectStore } from "./object-store.ts";
import { filesBetween, readablePatch, splitStream } from "./trees.ts";

export interface TaskStoreOptions {
  folder: string;
  mirror: ObjectStore;
  base: Base;
  limits: CheckpointLimits;
}

/** An empty file for each pack and LFS object taken in, named `<hash>-<bytes>`. */
const ADDED_PACKS = "added-packs";

function nameOf(pack: Buffer): string {
  return `${hash("sha256", pack)}-${pack.length}`;
}

function bytesOf(name: string): number {
  return Number(name.split("-")[1]);
}

function asLines(lines: string[]): Buffer {
  return Buffer.from(lines.map((line) => `${line}\n`).join(""), "latin1");
}

async function* objectsIn(
  { withheld, shared }: View,
  listed: AsyncIterable<Uint8Array>,
): AsyncGenerator<Buffer> {
  for await (const lines of splitStream(listed, "\n")) {
    yield asLines(lines.filter((line) => !withheld.has(line.slice(0, EMPTY_TREE.length))));
  }
  // They pass for known, though an earlier pack withheld them.
  yield asLines(shared);
}

/** The task's own objects on the worker. It borrows the base from the mirror. */
export class TaskStore {
  readonly objects: ObjectStore;
  readonly mirror: ObjectStore;
  readonly limits: CheckpointLimits;
  /** The content that came with packs. */
  readonly lfs: LfsFolder;
  /** The base, as the checkpoint before the first. */
  readonly start: Pick<Checkpoint, "tree" | "head">;
  /** `ADDED_PACKS`, read once, with each one's bytes. */
  private added: Map<string, number> | null = null;

  private constructor(objects: ObjectStore, { mirror, limits }: TaskStoreOptions, start: TaskStore["start"]) {
    this.mirror = mirror;
    this.objects = objects;
    this.limits = limits;
    this.lfs = new LfsFolder(objects);
    this.start = start;
  }

  static async open(options: TaskStoreOptions): Promise<TaskStore> {
    const { folder, mirror, base } = options;
    const objects = await ObjectStore.open(folder, [ADDED_PACKS]);
    await objects.ensureFile("objects/info/alternates", `${join(mirror.folder, "objects")}\n`);
    const head = base.baseCommit;
    const named = head && (await mirror.gitOnce(["rev-parse", "--verify", `${head}^{tree}`]));
    return new TaskStore(objects, options, { tree: named ? named.toString().trim() : EMPTY_TREE, head });
  }

  /** Takes in a pack as the log has it. */
  async addPack(stored: Buffer): Promise<void> {
    const { contents, rest } = splitFrames(stored);
    await this.addLfs(contents);
    await this.addObjects(rest);
  }

  async receiveLfs(contents: LfsContent[]): Promise<void> {
    if (contents.length === 0) return;
    await this.checkRoomFor(contents.reduce((sum, { bytes }) => sum + bytes.length, 0));
    await this.addLfs(contents);
  }

  /** Takes in objects that were made here, as if their `pack` had been received. */
  async keep(objects: GitObject[], pack: Buffer): Promise<void> {
    await this.checkRoomFor(pack.length);
    await Promise.all(objects.map((object) => this.objects.writeObject(object)));
    await this.markAdded(nameOf(pack));
  }

  private async addLfs(contents: LfsContent[]): Promise<void> {
    for (const { oid, bytes } of contents) {
      await this.lfs.add({ oid, size: bytes.length }, [bytes]);
      await this.markAdded(`lfs.${oid}-${bytes.length}`);
    }
  }

  private async checkRoomFor(bytes: number): Promise<void> {
    const stored = (await this.addedPacks()).values().reduce((sum, size) => sum + size, 0);
    if (stored + bytes <= this.limits.taskBytes) return;
    const limit = inMib(this.limits.taskBytes);
    throw new GitError("checkpoint", `The task's checkpoints have reached ${limit}. Go on in a new task.`);
  }

  /** Refuses malformed objects, unsafe paths and links to objects that are not here. */
  private async addObjects(pack: Buffer, { mayBeThin } = { mayBeThin: true }): Promise<void> {
    const name = nameOf(pack);
    if ((await this.addedPacks()).has(name)) return;
    const indexed = await this.objects.tryGit(
      ["index-pack", "--stdin", "--strict", ...(mayBeThin ? ["--fix-thin"] : [])],
      {
        input: pack,
        // A few bytes of delta can claim gigabytes of memory.
        env: { GIT_ALLOC_LIMIT: String(GIT_LIMITS.outputBytes) },
      },
    );
    if (!indexed.ok)
      throw new GitError("checkpoint", `A checkpoint is not valid: ${readable(indexed.complaint)}`);
    await this.markAdded(name);
    await this.objects.compact();
  }

  /** Takes in a pack from a sandbox, and checks that it makes `next` whole. */
  async receive(
    pack: Buffer | null,
    next: TaskStore["start"],
    previous: TaskStore["start"],
    options?: { mayBeThin: boolean },
  ): Promise<void> {
    if (pack) {
      await this.checkRoomFor(pack.length);
      await this.addObjects(pack, options);
    }
    const claims = [`${next.tree}^{tree}`, ...(next.head ? [`${next.head}^{commit}`] : [])];
    const peeled = await this.objects.tryGit(["rev-parse", ...claims]);
    const isAsClaimed = peeled.stdout.toString() === `${rootsOf(next).join("\n")}\n`;
    if (!isAsClaimed || !(await this.objects.isComplete(rootsOf(next), rootsOf(previous, this.start)))) {
      throw new GitError("checkpoint", "The sandbox sent a checkpoint with objects missing.");
    }
    // A few trees that repeat each other can stand for billions of paths.
    if (!(await this.objects.tryGit(["ls-tree", "-r", "-t", "-z", next.tree])).ok) {
      throw new GitError("checkpoint", "The workspace holds too many files for a checkpoint.");
    }
  }

  /** A pack of what `wanted` leads to and `known` does not. */
  async *streamPack(wanted: string[], known: string[], view?: View): AsyncGenerator<Uint8Array> {
    const options = { gitDir: this.objects.folder, timeoutMs: GIT_LIMITS.transferMs };
    const pack = ["pack-objects", "--quiet", "--stdout", "--delta-base-offset"];
    const input = asLines([...wanted, ...known.map((id) => `^${id}`)]);
    if (!view?.patterns.length) return yield* streamGit([...pack, "--revs"], { ...options, input });
    const listed = streamGit(["rev-list", "--objects", "--stdin"], { ...options, input });
    yield* streamGit(pack, { ...options, input: Readable.from(objectsIn(view, listed)) });
  }

  /** The same, whole, for a checkpoint that is made on the worker. */
  async pack(wanted: string[], known: string[]): Promise<Buffer> {
    const { packBytes } = this.limits;
    const chunks: Uint8Array[] = [];
    let bytes = 0;
    for await (const chunk of this.streamPack(wanted, known)) {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > packBytes)
        throw new GitError("checkpoint", `Their changes are larger than ${inMib(packBytes)}.`);
    }
    return Buffer.concat(chunks);
  }

  /** The base with the agent's changes since the baseline, and so without setup's. */
  async resultOf(baselineTree: string, tree: string): Promise<string> {
    return (await carryChanges(this.objects, { from: baselineTree, to: tree, onto: this.start.tree })).tree;
  }

  /** The same for a tree on any footing, against the base that it stands on. */
  async resultOn({ tree, footing }: PlacedTree): Promise<string> {
    const onto = await this.treeOf(footing.baseCommit);
    return (await carryChanges(this.objects, { from: footing.baselineTree, to: tree, onto })).tree;
  }

  /** That result as if it had been made on the present base. In a conflict its own version stands. */
  async resultMoved(placed: PlacedTree): Promise<string> {
    const [from, to] = await Promise.all([this.treeOf(placed.footing.baseCommit), this.resultOn(placed)]);
    return (await carryEitherWay(this.objects, { from, to, onto: this.start.tree })).tree;
  }

  async treeOf(commit: string | null): Promise<string> {
    if (commit === this.start.head) return this.start.tree;
    return commit ? this.objects.gitLine(["rev-parse", "--verify", `${commit}^{tree}`]) : EMPTY_TREE;
  }

  /** Whether `ancestor` is in the history of `commit`. Null is the start of all history. */
  async holds(commit: string | null, ancestor: string | null): Promise<boolean> {
    if (ancestor === null || commit === null) return ancestor === null;
    return (await this.objects.tryGit(["merge-base", "--is-ancestor", ancestor, commit])).ok;
  }

  /** The change from one checkpoint's tree to the next, for people to read. */
  async describe(from: string, to: string): Promise<Pick<Capture, "patch" | "files">> {
    const [patch, files] = await Promise.all([
      readablePatch(this.objects, from, to, this.limits.patchBytes),
      filesBetween(this.objects, from, to),
    ]);
    return { patch: patch.length > 0 ? patch : null, files: files.slice(0, this.limits.listedPaths) };
  }

  private async addedPacks(): Promise<Map<string, number>> {
    this.added ??= new Map(
      (await readdir(join(this.objects.folder, ADDED_PACKS))).map((name) => [name, bytesOf(name)]),
    );
    return this.added;
  }

  private async markAdded(name: string): Promise<void> {
    await writeFile(join(this.objects.folder, ADDED_PACKS, name), "");
    (await this.addedPacks()).set(name, bytesOf(name));
  }
}

/** The ids from which all of these checkpoints' objects are reached. */
export function rootsOf(...checkpoints: TaskStore["start"][]): string[] {
  return checkpoints.flatMap(({ tree, head }) => (head ? [tree, head] : [tree]));
}
