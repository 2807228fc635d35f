export const MIB = 1024 * 1024;
const MINUTE_MS = 60_000;

export const GIT_LIMITS = {
  /** Asking a remote for its branches. */
  listMs: MINUTE_MS,
  /** A fetch, a push, or sending the base into a sandbox. */
  transferMs: 30 * MINUTE_MS,
  /** How long a connection may stay silent. */
  stallSeconds: 120,
  commandMs: 5 * MINUTE_MS,
  outputBytes: 128 * MIB,
  /** Tries at a fetch or a push whose branch moves meanwhile. */
  attempts: 4,
  /** Small packs in one store before they are joined. */
  smallPacks: 16,
  smallPackBytes: 16 * MIB,
  /** Files that are read at once, to be searched. */
  batchBytes: 32 * MIB,
  /** A checkpoint that is made without a scan: the largest file that it replaces, and what such may write in one lease. */
  smallFileBytes: MIB,
  unscannedFiles: 500,
  unscannedBytes: 4 * MIB,
  /** Answers about commits that a process keeps. */
  rememberedBytes: 32 * MIB,
  messageChars: 1000,
  /** Git's own words beside a remote's failure. */
  detailChars: 300,
} as const;

/** For a look at a repo without a mirror. */
export const PEEK_LIMITS = { fileBytes: MIB, packBytes: 256 * MIB };

export interface CheckpointLimits {
  /** One new or changed file. */
  fileBytes: number;
  /** Files that appear at once in one folder, less the files that vanish with them. */
  floodFiles: number;
  /** All files that differ from the base. */
  changedFiles: number;
  changedBytes: number;
  /** One checkpoint's pack, with the agent's commits. */
  packBytes: number;
  /** All of a task's packs. */
  taskBytes: number;
  /** Untracked files that one look at the workspace lists. */
  scannedFiles: number;
  /** Entries in a checkpoint's `leftOut` and `files`. */
  listedPaths: number;
  patchBytes: number;
  /** The content of the base's LFS files. */
  lfsBytes: number;
}

export const CHECKPOINT_LIMITS: CheckpointLimits = {
  fileBytes: 10 * MIB,
  floodFiles: 2000,
  changedFiles: 20_000,
  changedBytes: 100 * MIB,
  packBytes: 120 * MIB,
  taskBytes: 2048 * MIB,
  scannedFiles: 200_000,
  listedPaths: 200,
  patchBytes: MIB,
  lfsBytes: 2048 * MIB,
};

export function inMib(bytes: number): string {
  return `${Number((bytes / MIB).toPrecision(4))} MiB`;
}
