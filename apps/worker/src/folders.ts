import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";

type Kind = "mirrors" | "tasks" | "idle-disks" | "environments";

/** The worker's part of the data folder. All of it is a cache. */
export class Folders {
  readonly #dataDir: string;

  constructor(dataDir: string) {
    this.#dataDir = dataDir;
  }

  path(kind: Kind, name: string): string {
    return join(this.#dataDir, kind, name);
  }

  async list(kind: Kind): Promise<string[]> {
    await mkdir(this.path(kind, ""), { recursive: true, mode: 0o700 });
    return readdir(this.path(kind, ""));
  }

  remove(kind: Kind, name: string): Promise<void> {
    return rm(this.path(kind, name), { recursive: true, force: true });
  }
}
