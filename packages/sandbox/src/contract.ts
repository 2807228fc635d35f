import type { Duplex } from "node:stream";
import type { NoticedPath } from "@nightjar/guest";
import type {
  GuardedRequest,
  ImageLogin,
  RuleSource,
  SandboxChoice,
  SecretAttachment,
  ServiceSettings,
} from "@nightjar/protocol";

export type { NoticedPath };

/** The size of /dev/shm, whose files are held in memory. */
export const SHARED_MEMORY_BYTES = 512 * 1024 * 1024;

/** The link is gone, so nothing more can run in this sandbox. */
export class SandboxLostError extends Error {}

/** An expected failure of a file operation. `code` is an errno name, or `ETOOBIG` or `ENOTFILE`. */
export class SandboxFileError extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

export interface ShellRequest {
  command: string;
  /** Falls back to the workspace when the folder is gone. */
  cwd: string;
  /** Added to the sandbox's own variables. */
  env?: Record<string, string>;
  timeoutMs: number;
  /** Aborting kills the process tree, and the call resolves with what was printed. */
  signal?: AbortSignal;
  /** Bounded: it stops being called when a command floods its output. */
  onOutput?: (text: string) => void;
}

export interface ShellResult {
  exitCode: number | null;
  ending: "exited" | "timedOut" | "aborted" | "outputLimit";
  /** Both streams in order. Long output keeps its head and tail, around a note that names the spill file. */
  output: string;
  /** The shell's folder when it exited. */
  cwd: string;
}

export interface BackgroundState {
  running: boolean;
  exitCode: number | null;
  /** What was printed since the last read, bounded like a foreground command's output. */
  output: string;
}

/** A program run without a shell, for Nightjar's own use of git and ripgrep. */
export interface ExecRequest {
  argv: string[];
  cwd?: string;
  env?: Record<string, string>;
  stdin?: Uint8Array | AsyncIterable<Uint8Array>;
  /** The program is killed once it has printed this much. */
  maxOutputBytes: number;
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface ExecResult {
  exitCode: number | null;
  ending: ShellResult["ending"];
  stdout: Buffer;
  stderr: string;
}

/** A repo's own program, such as a hook or an MCP server. It is confined and ended as a command is. */
export interface SpawnRequest extends ExecRequest {
  /** Gets its stdout as it comes, while `stdin` may still be open. No more is read until a promise from it settles. */
  onOutput(chunk: Buffer): unknown;
}

/** `stderr` is the end of what it printed there. */
export type SpawnResult = Omit<ExecResult, "stdout">;

export interface PathInfo {
  /** Of the target, when the path is a link. */
  type: "file" | "directory" | "other" | "missing";
  /** With every link resolved. For a missing path, where a write to it would land. */
  realPath: string;
  size: number;
}

/** Every method rejects with `SandboxLostError` once the link is gone. */
export interface Sandbox {
  shell(request: ShellRequest): Promise<ShellResult>;
  /** Resolves with the process's id. */
  startBackground(request: Pick<ShellRequest, "command" | "cwd" | "env">): Promise<string>;
  /** Both resolve with null for an id that this sandbox does not know. */
  readBackground(processId: string): Promise<BackgroundState | null>;
  stopBackground(processId: string): Promise<BackgroundState | null>;
  /** Ends every process that commands have left running. */
  stopProcesses(): Promise<void>;
  exec(request: ExecRequest): Promise<ExecResult>;
  spawn(request: SpawnRequest): Promise<SpawnResult>;
  stat(path: string): Promise<PathInfo>;
  /** Up to `length` bytes of a regular file. */
  readFile(path: string, range: { offset: number; length: number }): Promise<Buffer>;
  /** Makes parent folders, keeps the mode, and replaces a link's target and not the link. */
  writeFile(path: string, bytes: Uint8Array): Promise<void>;
  /** Watches the workspace's folders from now on, but for those `skipped`. False when it cannot. */
  watchChanges(skipped: string[]): Promise<boolean>;
  /** The paths written to since the last call. Null when the watch has lost track, and has to begin again. */
  takeChanges(): Promise<NoticedPath[] | null>;
  /** Resolves when the link is gone, for whatever reason. */
  readonly closed: Promise<void>;
  /** Ends the sandbox and all in it. Its disk stays. */
  stop(): Promise<void>;
  /** After `stop`: all in it has ended, and all that it wrote is on its disk. */
  readonly stoppedCleanly: boolean;
}

export interface Destination {
  /** Lower case, with no trailing dot or brackets. */
  host: string;
  port: number;
  /** Set when it is one request that was judged, and not the host. */
  request?: GuardedRequest;
}

export interface Grounds {
  reason: string;
  rule?: RuleSource;
}

export type HostRuling = Grounds & ({ allowed: true; allowPrivate: boolean } | { allowed: false });

export type RequestRuling = Grounds & { decision: "allow" | "deny" | "unlisted" };

export interface EgressDecision extends Destination, Grounds {
  /**
   * `refused` by a ruling, `private` when an allowed name resolves to an address that is not public, or
   * `blocked` for a cause that no approval could mend.
   */
  outcome: "allowed" | "refused" | "private" | "blocked";
}

export interface AttachedSecret extends Pick<SecretAttachment, "header" | "scheme"> {
  name: string;
  value: string;
}

export class EgressRefusedError extends Error {}

/** The one way out, for a sandbox's proxy and for WebFetch. */
export interface Egress {
  /** Rejects with `EgressRefusedError`, whose message names the host, or with the dial's own error. */
  connect(destination: Destination, signal?: AbortSignal): Promise<Duplex>;
}

/** How the worker reaches the outside. */
export interface RouteOptions {
  upstreamProxy?: ServiceSettings["upstreamProxy"];
  resolve?: (host: string) => Promise<string[]>;
  /** `abandoned` aborts when the connection is no longer awaited, and never once it has been taken. */
  dial?: (address: string, port: number, abandoned: AbortSignal) => Promise<Duplex>;
}

export interface EgressOptions extends RouteOptions {
  /** Asked for each connection, before any lookup, and again for each request that the proxy can read. */
  rule(destination: Destination): HostRuling;
  onDecision(decision: EgressDecision): void;
  onTraffic?(destination: Destination, direction: "sentBytes" | "receivedBytes", bytes: number): void;
  secrets?: {
    attachedTo(destination: Destination): AttachedSecret[];
    /** Asked for each request that would carry one. GET and HEAD go out unless they are denied. */
    rule(destination: Required<Destination>): RequestRuling;
  };
}

export interface SandboxLimits {
  memoryMb: number;
  cpus: number;
  processes: number;
}

/** Mounts that hold for every process in a sandbox. Paths are absolute, exist, and have their links resolved. */
export interface Confinement {
  /** These, and all below them, cannot be changed, renamed or removed. */
  readOnly: string[];
  /** Files and folders whose content can be neither read nor run. */
  masked: string[];
}

export interface SandboxSpec {
  /** Names the disk that holds the workspace, home and state folders. It is made on first use. */
  diskId: string;
  limits: SandboxLimits;
  egress: Egress;
  /** Only for a driver that `confines`. */
  confinement?: Confinement;
  /** What a new disk starts from. A disk keeps its origin, so later starts leave this out. */
  origin?: { imageId: string } | { snapshotId: string };
  /** Only for a driver that `hasImages`: `sudo` works, and a snapshot keeps what it changed in the system. */
  sudo?: boolean;
}

export type ImageSource =
  /** A name that `isUntrusted` gets only what its registry serves, whatever else the engine holds. */
  | { name: string; login: ImageLogin | null; isUntrusted?: boolean }
  /** `context` gives a tar stream, in which `dockerfile` is a path. Equal `fingerprint`s share one build. */
  | {
      fingerprint: string;
      context(): AsyncIterable<Uint8Array>;
      dockerfile: string;
      args: Record<string, string>;
      target: string | null;
    };

/** An image that cannot be pulled, built or used. The message is for a person, and never holds a login. */
export class ImageError extends Error {}

/** A new disk's snapshot is not there, for example because it has just been removed. */
export class SnapshotMissingError extends Error {}

export interface Snapshot {
  id: string;
  sizeMb: number;
  /** The disks that rest on it, and so keep it from being removed. */
  diskIds: string[];
}

export interface SandboxDriver {
  readonly name: Exclude<SandboxChoice, "auto">;
  /** Whether it enforces a `Confinement`. */
  readonly confines: boolean;
  /** What this driver cannot enforce on this machine, a sentence each. */
  readonly caveats: string[];
  /** Whether a repo can choose its image. */
  readonly hasImages: boolean;
  /**
   * Pulls or builds the image if need be; null is the worker's own, and the only choice without `hasImages`.
   * The id changes when the programs in a sandbox would.
   */
  prepareImage(source: ImageSource | null, report?: (line: string) => void): Promise<string>;
  start(spec: SandboxSpec): Promise<Sandbox>;
  /**
   * Stops the disk's sandbox and turns the disk into a snapshot, whole or not at all. The disk is gone either way.
   * Nothing that later runs on a disk made from the snapshot can change it. The sandbox must still be running.
   * When the id is taken, the first snapshot stays, and that is no error.
   */
  saveSnapshot(diskId: string, sandbox: Sandbox, snapshotId: string): Promise<void>;
  listSnapshots(): Promise<Snapshot[]>;
  /** False while a disk rests on it. Removing a missing one is no error. */
  removeSnapshot(snapshotId: string): Promise<boolean>;
  /** The ids of this installation's disks. */
  listDisks(): Promise<string[]>;
  /** Also ends a sandbox that a dead worker left on it. Removing a missing disk is no error. */
  removeDisk(diskId: string): Promise<void>;
}

export interface DriverOptions
  extends Partial<Pick<ServiceSettings, "dockerRuntime" | "microvmImage" | "microvmAccel">> {
  choice: SandboxChoice;
  dataDir: string;
  /** Labels what the driver makes, so that two services can share a Docker engine. */
  installationId: string;
  image: string | null;
  /** Folders that a sandbox must not see even when they lie under a visible one. */
  hiddenFolders: string[];
  onProgress?: (message: string) => void;
}
