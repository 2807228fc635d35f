import type { ModelConnection } from "./models.ts";

export type SandboxChoice = "auto" | "docker" | "bubblewrap";

/** The `NIGHTJAR_*` variables, with their defaults filled in. */
export interface ServiceSettings {
  version: string;
  dataDir: string;
  host: string;
  port: number;
  /** Null means the listening address. */
  publicUrl: string | null;
  secretKey: string;
  adminToken: string | null;
  databaseUrl: string;
  redisUrl: string | null;
  sandbox: SandboxChoice;
  sandboxImage: string | null;
  concurrency: number;
  model: ModelConnection | null;
  localRepoFolders: string[];
  /** How long a silent worker keeps its tasks. */
  leaseSeconds: number;
  /** How long a waiting task keeps its sandbox, and with it its background processes. */
  parkSeconds: number;
  /** How long an idle task's workspace stays on a worker's disk. */
  workspaceRetentionDays: number;
  /** How long an ended task stays in the database. Null keeps it for good. */
  taskRetentionDays: number | null;
  taskDiskMb: number;
  sandboxMemoryMb: number;
  sandboxCpus: number;
  sandboxProcesses: number;
}
