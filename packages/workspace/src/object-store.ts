import { randomUUID } from "node:crypto";
import { existsSync, type Stats } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { LRUCache } from "lru-cache";
import { type GitOptions, type GitResult, git, gitLine, outputOf, tryGit } from "./git.ts";
import { type GitObject, looseForm } from "./git-objects.ts";
import { GIT_LIMITS } from "./limits.ts";

export const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
export const EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";

/** Starting a program holds the whole worker up for milliseconds, and every task of a repo asks the same. */
const answers = new LRUCache<string, GitResult>({
  maxSize: GIT_LIMITS.rememberedBytes,
  sizeCalculation: ({ stdout }, key) => stdout.length + key.length,
});

/**
 * A bare repo that several processes share without a lock, so a killed or frozen one holds nobody up:
 * every file appears by an atomic rename, and no object is ever dropped.
 */
export class ObjectStore {
  readonly folder: string;
  readonly scratchFolder: string;
  private readonly packFolder: string;

  private constructor(folder: string) {
    this.folder = resolve(folder);
    this.scratchFolder = join(this.folder, "scratch");
    this.packFolder = join(this.folder, "objects", "pack");
  }

  /** Makes whatever is missing. `git init` is not used, since it takes locks and stops at a stale one. */
  static async open(folder: string, subfolders: string[]): Promise<ObjectStore> {
    const store = new ObjectStore(folder);
    for (const name of ["objects/pack", "objects/info", "refs", "scratch", ...subfolders]) {
      await mkdir(join(store.folder, name), { recursive: true, mode: 0o700 });
    }
    await Promise.all([
      store.ensureFile("config", "[core]\n\trepositoryformatversion = 0\n\tbare = true\n"),
      store.ensureFile("HEAD", "ref: refs/heads/unused\n"),
    ]);
    await removeAbandoned(store.scratchFolder, /./);
    await removeAbandoned(store.packFolder, /^tmp_/);
    return store;
  }

  /** A store that sees this one's objects, and whose own are thrown away. */
  async borrow(): Promise<ObjectStore & AsyncDisposable> {
    const folder = await mkdtemp(join(this.scratchFolder, "nightjar-"));
    const store = await ObjectStore.open(folder, ["info"]);
    await store.writeFile("objects/info/alternates", `${join(this.folder, "objects")}\n`);
    return Object.assign(store, {
      [Symbol.asyncDispose]: () => rm(folder, { recursive: true, force: true }),
    });
  }

  async writeFile(name: string, content: string | Buffer): Promise<void> {
    const draft = join(this.scratchFolder, randomUUID());
    await writeFile(draft, content, { flush: content.length > 0 });
    await rename(draft, join(this.folder, name));
  }

  /** Reading is far cheaper than a durable write. */
  async ensureFile(name: string, text: string): Promise<void> {
    const present = await readFile(join(this.folder, name), "utf8").catch(() => null);
    if (present !== text) await this.writeFile(name, text);
  }

  async writeObject(object: GitObject): Promise<void> {
    const folder = join("objects", object.id.slice(0, 2));
    await mkdir(join(this.folder, folder), { recursive: true });
    await this.writeFile(join(folder, object.id.slice(2)), looseForm(object));
  }

  tryGit(args: string[], options: GitOptions = {}): Promise<GitResult> {
    return tryGit(args, { ...options, gitDir: this.folder });
  }

  git(args: string[], options: GitOptions = {}): Promise<Buffer> {
    return git(args, { ...options, gitDir: this.folder });
  }

  /** For a command that names only whole commits of this store, and so has one answer for good. */
  async tryGitOnce(args: string[], options: Pick<GitOptions, "maxOutputBytes"> = {}): Promise<GitResult> {
    const key = JSON.stringify([this.folder, args, options]);
    const result = answers.get(key) ?? (await this.tryGit(args, options));
    // A search that finds nothing ends with 1, and a failure with 128.
    if (result.ok || (result.exitCode === 1 && !result.truncated)) answers.set(key, result);
    return result;
  }

  async gitOnce(args: string[]): Promise<Buffer> {
    return outputOf(args, await this.tryGitOnce(args));
  }

  gitLine(args: string[], options: GitOptions = {}): Promise<string> {
    return gitLine(args, { ...options, gitDir: this.folder });
  }

  /** Whether everything that `wanted` leads to is here, given that all of `known` is. */
  async isComplete(wanted: string[], known: string[]): Promise<boolean> {
    const args = ["rev-list", "--objects", "--quiet", ...wanted, "--not", ...known, "--"];
    return (await this.tryGit(args, { timeoutMs: GIT_LIMITS.transferMs })).ok;
  }

  /** Bytes by object id. A missing object has no entry. */
  async sizesOf(ids: string[]): Promise<Map<string, number>> {
    if (ids.length === 0) return new Map();
    const lines = await this.gitLine(["cat-file", "--batch-check"], { input: `${ids.join("\n")}\n` });
    return new Map(lines.matchAll(/^(\w+) \w+ (\d+)$/gm).map(([, id = "", size]) => [id, Number(size)]));
  }

  /** In batches, so that neither many files nor large ones cost much. */
  async *readBlobs(ids: string[]): AsyncGenerator<{ id: string; bytes: Buffer }> {
    let total = 0;
    const batches = Map.groupBy(await this.sizesOf(ids), ([, size]) => {
      total += size;
      return Math.floor(total / GIT_LIMITS.batchBytes);
    });
    for (const batch of batches.values()) {
      const output = await this.git(["cat-file", "--batch"], {
        input: batch.map(([id]) => `${id}\n`).join(""),
        maxOutputBytes: Number.POSITIVE_INFINITY,
      });
      let end = -1;
      for (const [id, size] of batch) {
        const start = output.indexOf("\n", end + 1) + 1;
        end = start + size;
        yield { id, bytes: output.subarray(start, end) };
      }
    }
  }

  /** Joins the small packs, which slow git down. `git repack` would drop objects that no ref leads to. */
  async compact(): Promise<void> {
    const packs = (await listFiles(this.packFolder, /^pack-\w+\.pack$/))
      .filter(({ info }) => info.size < GIT_LIMITS.smallPackBytes)
      .map(({ name }) => basename(name, ".pack"))
      // Its index comes last, and never if the writer was killed.
      .filter((pack) => existsSync(join(this.packFolder, `${pack}.idx`)));
    if (packs.length <= GIT_LIMITS.smallPacks) return;
    const joined = await this.tryGit(
      ["pack-objects", "--quiet", "--stdin-packs", join(this.packFolder, "pack")],
      {
        input: packs.map((pack) => `${pack}.pack\n`).join(""),
      },
    );
    // It fails when another process joined them first.
    if (!joined.ok) return;
    for (const pack of packs.filter((name) => name !== `pack-${joined.stdout.toString().trim()}`)) {
      for (const ending of ["idx", "pack", "rev", "keep"]) {
        await rm(join(this.packFolder, `${pack}.${ending}`), { force: true });
      }
    }
  }
}

async function listFiles(folder: string, pattern: RegExp): Promise<{ name: string; info: Stats }[]> {
  const names = (await readdir(folder)).filter((name) => pattern.test(name));
  const infos = await Promise.all(names.map((name) => stat(join(folder, name)).catch(() => null)));
  return names.flatMap((name, index) => (infos[index] ? [{ name, info: infos[index] }] : []));
}

/** Removes what killed processes left, once no command could still be using it. */
async function removeAbandoned(folder: string, pattern: RegExp): Promise<void> {
  for (const { name, info } of await listFiles(folder, pattern)) {
    if (Date.now() - info.mtimeMs < 2 * GIT_LIMITS.transferMs) continue;
    await rm(join(folder, name), { recursive: true, force: true });
  }
}
