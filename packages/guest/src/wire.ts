const KIB = 1024;
const MIB = 1024 * KIB;

export const GUEST_LIMITS = {
  /** Of a command's output, how much of each end its result keeps. */
  outputEndBytes: 15_000,
  liveOutputBytes: 256 * KIB,
  spillBytes: 16 * MIB,
  spillFiles: 20,
  /** A command that prints this much is killed. */
  outputBytes: 128 * MIB,
  stderrBytes: 16 * KIB,
  fileBytes: 64 * MIB,
  backgroundProcesses: 64,
  /** Far less than the link's stream count, so that downloads cannot crowd out calls, hooks and MCP servers. */
  tunnels: 224,
  frameBytes: MIB,
  watchedFolders: 10_000,
  /** Past this many changed paths, the watch only says that it lost track. */
  noticedPaths: 32,
  /** Of their content, all together. */
  noticedBytes: 256 * KIB,
} as const;

/** Node's memory accounting kills a busy session, so windows and the stream count bound memory instead. */
export const SESSION_OPTIONS = {
  maxSessionMemory: 1_000_000,
  settings: {
    initialWindowSize: 256 * KIB,
    maxFrameSize: 64 * KIB,
    maxConcurrentStreams: 512,
    enablePush: false,
  },
} as const;
export const SESSION_WINDOW_BYTES = 16 * MIB;

/** A request is `json` and then any `data`. Its reply is any `data` and then `json` or `failure`. */
export const FRAME = { json: 1, data: 2, failure: 3 } as const;

/** Carries a call's id, or for a tunnel its connection's. */
export const ID_HEADER = "nightjar-id";
/** A long-lived stream of `json` frames, one `Announcement` for each connection that wants out. */
export const ANNOUNCEMENTS_PATH = "/announcements";
/** The raw bytes of one announced connection. */
export const TUNNEL_PATH = "/tunnel";

export type Ending = "exited" | "timedOut" | "aborted" | "outputLimit";

export interface Announcement {
  id: number;
  host: string;
  port: number;
}

export interface Failure {
  /** An errno name for an expected failure, else null. */
  code: string | null;
  message: string;
}

export interface Configuration {
  workspaceDir: string;
  homeDir: string;
  stateDir: string;
  /** Every root that the worker trusts, as PEM. */
  caBundle: string;
  /** Those that Node does not ship with. */
  extraCas: string;
  /** A limit that the driver leaves to the guest. */
  memoryMb?: number;
}

/** A path in the workspace, one byte to a character, and what is there now. An `unread` one is a file too. */
export type NoticedPath =
  | { path: string; kind: "gone" | "unread" | "other" }
  | { path: string; kind: "file"; isExecutable: boolean; base64: string };

interface Outcome {
  exitCode: number | null;
  ending: Ending;
}

type BackgroundReply = { running: boolean; exitCode: number | null; output: string } | null;

interface Call<Request, Reply> {
  request: Request;
  reply: Reply;
}

/** Each is a POST to `/NAME`. A command's text, a file's bytes and stdin travel as `data`. */
export interface Calls {
  configure: Call<Configuration, null>;
  abort: Call<{ callId: number }, null>;
  shell: Call<
    { cwd: string; env?: Record<string, string>; timeoutMs: number },
    Outcome & { output: string; cwd: string }
  >;
  startBackground: Call<{ cwd: string; env?: Record<string, string> }, string>;
  readBackground: Call<{ processId: string }, BackgroundReply>;
  stopBackground: Call<{ processId: string }, BackgroundReply>;
  stopProcesses: Call<null, null>;
  exec: Call<
    { argv: string[]; cwd: string; env: Record<string, string>; maxOutputBytes: number; timeoutMs: number },
    Outcome & { stderr: string }
  >;
  spawn: Calls["exec"];
  stat: Call<
    { path: string },
    { type: "file" | "directory" | "other" | "missing"; realPath: string; size: number }
  >;
  readFile: Call<{ path: string; offset: number; length: number }, null>;
  writeFile: Call<{ path: string; size: number }, null>;
  watchChanges: Call<{ skipped: string[] }, boolean>;
  takeChanges: Call<null, NoticedPath[] | null>;
  refuse: Call<{ connectionId: number; status: 403 | 502; message: string }, null>;
}

export type CallName = keyof Calls;
export type RequestOf<Name extends CallName> = Calls[Name]["request"];
export type ReplyOf<Name extends CallName> = Calls[Name]["reply"];
