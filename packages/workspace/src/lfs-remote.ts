import type { LfsObject } from "./lfs-format.ts";

/** Where a repo keeps its LFS content. Failures are `GitError`s. */
export interface LfsRemote {
  /** A way to get each object, which may itself fail. */
  downloads(objects: LfsObject[], signal: AbortSignal): Promise<Download[]>;
  /** A way to send each object that the remote lacks. */
  uploads(objects: LfsObject[], branch: string, signal: AbortSignal): Promise<Upload[]>;
}

export interface Download {
  object: LfsObject;
  open(): AsyncIterable<Uint8Array>;
}

export interface Upload {
  object: LfsObject;
  send(file: string): Promise<void>;
}
