import type { ModelConnection } from "./models.ts";

export type SandboxChoice = "auto" | "docker" | "bubblewrap" | "microvm";

export interface SearchSettings {
  provider: "searxng" | "brave";
  /** Null is Brave's own. */
  url: string | null;
  key: string | null;
}

export interface OidcSettings {
  issuer: string;
  clientId: string;
  clientSecret: string;
  /** As the sign-in button names the provider. */
  name: string;
  /** Emails in these count as verified when the provider does not say either way. */
  verifiedDomains: string[];
}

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
  oidc?: OidcSettings;
  /** The addresses and ranges whose X-Forwarded-For is believed. */
  trustedProxies?: string[];
  databaseUrl: string;
  redisUrl: string | null;
  sandbox: SandboxChoice;
  sandboxImage: string | null;
  /** Such as runsc. Null is the engine's default. */
  dockerRuntime: string | null;
  /** A folder that `nightjar build-microvm` made. Null is the one in the data folder. */
  microvmImage: string | null;
  microvmAccel: "auto" | "kvm" | "tcg";
  /** A company's outbound proxy, and the hosts that are dialled without it. */
  upstreamProxy: { url: string; except: string[] } | null;
  /** More roots to trust, as a PEM file. */
  caFile: string | null;
  search: SearchSettings | null;
  /** In place of the machine's hostname. */
  workerName?: string;
  concurrency: number;
  /** What a worker's running tasks may reserve together. */
  workerCpus: number;
  workerMemoryMb: number;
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
  /** For all of a worker's environments together. With 0 none is kept. */
  environmentDiskMb: number;
  sandboxMemoryMb: number;
  sandboxCpus: number;
  sandboxProcesses: number;
}
