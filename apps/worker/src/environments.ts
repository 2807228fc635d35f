import { readFile, rename, stat, utimes, writeFile } from "node:fs/promises";
import { GuardedRequest, type ServiceSettings, Time } from "@nightjar/protocol";
import type { Snapshot } from "@nightjar/sandbox";
import pLimit from "p-limit";
import { v7 as newId } from "uuid";
import { z } from "zod";
import { type Disks, type StartedDisk, Toolchain } from "./disks.ts";
import type { Folders } from "./folders.ts";
import { unlessAborted } from "./unless-aborted.ts";

/** What no lockfile pins drifts, so setup is run again after this long. */
const MAX_AGE_MS = 7 * 86_400_000;
/** Another worker on the same data folder may be this long in saving a snapshot. */
const SAVING_MS = 60 * 60_000;

const Stored = z.object({
  id: z.string(),
  repoId: z.string(),
  /** Null for one that is not, or no longer, for other tasks. */
  key: z.string().nullable(),
  commit: z.string().nullable(),
  builtAt: Time,
  toolchain: Toolchain,
  warnings: z.array(z.string()),
  /** What setup did without, and how far its builder was allowed to reach each. */
  refused: z.array(
    z.object({ host: z.string(), port: z.int(), request: GuardedRequest.optional(), standing: z.string() }),
  ),
  isSaved: z.boolean(),
});
export type Environment = z.infer<typeof Stored>;
export type Built = Omit<Environment, "id" | "builtAt" | "isSaved">;

/** Eviction spares it until this is disposed of. */
export type Held = Environment & Disposable;

function isFresh({ key, builtAt }: Environment): boolean {
  return key !== null && Date.now() - Date.parse(builtAt) < MAX_AGE_MS;
}

/** A worker's snapshots of sandboxes after setup. Each has a record, whose file time is that of its last use. */
export class Environments {
  readonly #disks: Disks;
  readonly #folders: Folders;
  readonly #settings: ServiceSettings;
  readonly #building = new Map<string, Promise<void>>();
  readonly #held = new Set<Environment>();
  readonly #evictInTurn = pLimit(1);

  constructor(disks: Disks, folders: Folders, settings: ServiceSettings) {
    this.#disks = disks;
    this.#folders = folders;
    this.#settings = settings;
  }

  /** The newest with one of the keys. */
  async find(keys: string[], suits: (environment: Environment) => boolean): Promise<Held | null> {
    const found = (await this.#records()).findLast(
      (record) => record.isSaved && isFresh(record) && keys.includes(record.key ?? "") && suits(record),
    );
    if (!found) return null;
    await utimes(this.#path(found.id), new Date(), new Date()).catch(() => {});
    return this.#hold(found);
  }

  /** Waits for the task of this worker that is building for the key. Only for one: builds that fail run side by side. */
  async turnToBuild(key: string, signal: AbortSignal): Promise<Disposable> {
    const other = this.#building.get(key);
    if (other) await unlessAborted(other, signal);
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#building.set(key, promise);
    return {
      [Symbol.dispose]: (): void => {
        if (this.#building.get(key) === promise) this.#building.delete(key);
        resolve();
      },
    };
  }

  /** The disk is gone afterwards, whatever happens. */
  async save(started: StartedDisk, built: Built): Promise<Held> {
    const draft = { ...built, id: newId(), builtAt: new Date().toISOString(), isSaved: false };
    using _ = this.#hold(draft);
    try {
      // First, since a snapshot without a record is taken for a leftover.
      await this.#write(draft);
      await this.#disks.saveSnapshot(started, draft.id);
    } catch (error) {
      await this.#disks.discard(started);
      throw error;
    }
    const older = (await this.#records()).filter(({ key, isSaved }) => key && isSaved && key === built.key);
    await this.#write({ ...draft, isSaved: true });
    for (const record of older) await this.retire(record);
    return this.#hold({ ...draft, isSaved: true });
  }

  /** No task starts from it any more, and it goes with the last disk that rests on it. */
  retire(environment: Environment): Promise<void> {
    return this.#write({ ...environment, key: null });
  }

  /** Removes what no task could start from, and then the least recently used while they pass the limit. */
  evict(isRegistered: (repoId: string) => boolean = () => true): Promise<void> {
    return this.#evictInTurn(async () => {
      const startedAt = Date.now();
      // In this order, since a record is written before its snapshot.
      const snapshots = await this.#disks.driver.listSnapshots();
      const records = new Map((await this.#records()).map((record) => [record.id, record]));
      const kept: (Snapshot & { usedAtMs: number })[] = [];
      for (const snapshot of snapshots) {
        const record = records.get(snapshot.id);
        records.delete(snapshot.id);
        const usedAtMs = await this.#usedAtMs(snapshot.id);
        if (record && !record.isSaved && startedAt - usedAtMs < SAVING_MS) continue;
        const isWanted = record?.isSaved && isFresh(record) && isRegistered(record.repoId);
        if (isWanted || !(await this.#remove(snapshot.id)))
          kept.push({ ...snapshot, usedAtMs: isWanted ? usedAtMs : 0 });
      }
      for (const { id } of records.values())
        if (startedAt - (await this.#usedAtMs(id)) > SAVING_MS)
          await this.#folders.remove("environments", id);
      await this.#shrink(kept.toSorted((a, b) => a.usedAtMs - b.usedAtMs));
    });
  }

  /** Resolves once no eviction is under way. */
  async settled(): Promise<void> {
    await this.#evictInTurn(() => {});
  }

  async #shrink(oldestFirst: Snapshot[]): Promise<void> {
    let excessMb = oldestFirst.reduce((sum, { sizeMb }) => sum + sizeMb, -this.#settings.environmentDiskMb);
    for (const { id, sizeMb, diskIds } of oldestFirst) {
      if (excessMb <= 0) return;
      if (!this.#isHeld(id) && (await this.#disks.removeIfAllIdle(diskIds)) && (await this.#remove(id)))
        excessMb -= sizeMb;
    }
  }

  async #remove(id: string): Promise<boolean> {
    if (this.#isHeld(id) || !(await this.#disks.driver.removeSnapshot(id))) return false;
    await this.#folders.remove("environments", id);
    return true;
  }

  #hold(environment: Environment): Held {
    const held: Held = { ...environment, [Symbol.dispose]: () => void this.#held.delete(held) };
    this.#held.add(held);
    return held;
  }

  #isHeld(id: string): boolean {
    return this.#held.values().some((held) => held.id === id);
  }

  #path(id: string): string {
    return this.#folders.path("environments", id);
  }

  async #usedAtMs(id: string): Promise<number> {
    return (await stat(this.#path(id)).catch(() => null))?.mtimeMs ?? 0;
  }

  /** Oldest first. One that cannot be read is a cache that is lost. */
  async #records(): Promise<Environment[]> {
    const ids = (await this.#folders.list("environments")).filter((name) => !name.includes(".")).sort();
    const read = async (id: string): Promise<Environment> =>
      Stored.parse(JSON.parse(await readFile(this.#path(id), "utf8")));
    return (await Promise.all(ids.map((id) => read(id).catch(() => [])))).flat();
  }

  async #write(environment: Environment): Promise<void> {
    const draft = `${this.#path(environment.id)}.${newId()}`;
    await this.#folders.list("environments");
    await writeFile(draft, JSON.stringify(environment));
    await rename(draft, this.#path(environment.id));
  }
}
