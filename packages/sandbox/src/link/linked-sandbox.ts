import { GUEST_LIMITS, type NoticedPath } from "@nightjar/guest";
import { HOME_DIR, madeStorable, STATE_DIR, WORKSPACE_DIR } from "@nightjar/protocol";
import { sandboxCertificates } from "../certificates.ts";
import {
  type BackgroundState,
  type Egress,
  type ExecRequest,
  type ExecResult,
  type PathInfo,
  type Sandbox,
  SandboxFileError,
  type ShellRequest,
  type ShellResult,
  type SpawnRequest,
  type SpawnResult,
} from "../contract.ts";
import { messageOf } from "../deadline.ts";
import { type CallOptions, call, MAX_TIMEOUT_MS } from "./call.ts";
import { Link, type LinkTiming, type Transport } from "./link.ts";
import { serveTunnels } from "./tunnels.ts";

const MAX_DIAGNOSTIC_BYTES = 4096;

/** What a driver hands over: a byte stream to a guest, and the means to end it. */
export interface GuestProcess {
  transport: Transport;
  /** What the sandbox printed on stderr, to explain a failed start. */
  diagnostics: Diagnostics;
  /** Set by a driver that cannot enforce it, for the guest to watch. */
  memoryMb?: number;
  /** Resolves once nothing in the sandbox runs. Called once. */
  end(): Promise<void>;
}

/** The start of a sandbox's stderr. */
export class Diagnostics {
  #bytes: Buffer = Buffer.alloc(0);

  add(chunk: Buffer): void {
    if (this.#bytes.length >= MAX_DIAGNOSTIC_BYTES) return;
    this.#bytes = Buffer.concat([this.#bytes, chunk]).subarray(0, MAX_DIAGNOSTIC_BYTES);
  }

  toString(): string {
    return this.#bytes
      .toString()
      .replace(/[\p{Cc}\s]+/gu, " ")
      .trim();
  }
}

/** Resolves once the guest is ready for commands. */
export async function linkSandbox(
  guest: GuestProcess,
  egress: Egress,
  timing?: LinkTiming,
): Promise<LinkedSandbox> {
  const link = new Link(guest.transport, timing);
  const sandbox = new LinkedSandbox(link, guest);
  void serveTunnels(link, egress);
  try {
    const certificates = await sandboxCertificates();
    const folders = { workspaceDir: WORKSPACE_DIR, homeDir: HOME_DIR, stateDir: STATE_DIR };
    await call(link, "configure", { ...folders, ...certificates, memoryMb: guest.memoryMb });
    return sandbox;
  } catch (error) {
    await sandbox.stop();
    throw new Error(`The sandbox did not start: ${guest.diagnostics.toString() || messageOf(error)}`);
  }
}

export class LinkedSandbox implements Sandbox {
  readonly link: Link;
  readonly closed: Promise<void>;
  stoppedCleanly = false;
  readonly #ended: Promise<void>;

  constructor(link: Link, guest: GuestProcess) {
    this.link = link;
    this.closed = link.closed;
    // What cannot be ended now is ended by the next start on this disk, or by its removal.
    this.#ended = link.closed
      .then(async () => {
        await guest.end();
        this.stoppedCleanly = true;
      })
      .catch(() => {});
  }

  async shell({ command, cwd, env, signal, onOutput, ...request }: ShellRequest): Promise<ShellResult> {
    this.link.lost.throwIfAborted();
    if (signal?.aborted) return { exitCode: null, ending: "aborted", output: "", cwd };
    const timeoutMs = Math.min(request.timeoutMs, MAX_TIMEOUT_MS);
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    const receive = (chunk: Buffer): void => {
      const text = madeStorable(decoder.decode(chunk, { stream: true }));
      if (text !== "") onOutput?.(text);
    };
    const data = { maxBytes: GUEST_LIMITS.liveOutputBytes, receive };
    return call(
      this.link,
      "shell",
      { cwd, env, timeoutMs },
      { input: Buffer.from(command), data, timeoutMs, signal },
    );
  }

  startBackground({ command, cwd, env }: Parameters<Sandbox["startBackground"]>[0]): Promise<string> {
    return call(this.link, "startBackground", { cwd, env }, { input: Buffer.from(command) });
  }

  readBackground(processId: string): Promise<BackgroundState | null> {
    return call(this.link, "readBackground", { processId });
  }

  stopBackground(processId: string): Promise<BackgroundState | null> {
    return call(this.link, "stopBackground", { processId });
  }

  async stopProcesses(): Promise<void> {
    await call(this.link, "stopProcesses", null);
  }

  async exec(request: ExecRequest): Promise<ExecResult> {
    const data = collector(request.maxOutputBytes);
    return {
      ...(await this.#runProgram("exec", { ...request, onOutput: data.receive })),
      stdout: data.bytes(),
    };
  }

  spawn(request: SpawnRequest): Promise<SpawnResult> {
    return this.#runProgram("spawn", request);
  }

  async #runProgram(name: "exec" | "spawn", request: SpawnRequest): Promise<SpawnResult> {
    const { argv, cwd = WORKSPACE_DIR, env = {}, stdin, signal } = request;
    this.link.lost.throwIfAborted();
    if (signal?.aborted) return { exitCode: null, ending: "aborted", stderr: "" };
    const timeoutMs = Math.min(request.timeoutMs, MAX_TIMEOUT_MS);
    const data = {
      maxBytes: Math.min(request.maxOutputBytes, Number.MAX_SAFE_INTEGER),
      receive: request.onOutput,
    };
    const program = { argv, cwd, env, maxOutputBytes: data.maxBytes, timeoutMs };
    return call(this.link, name, program, { input: stdin, data, timeoutMs, signal });
  }

  stat(path: string): Promise<PathInfo> {
    return call(this.link, "stat", { path });
  }

  async readFile(path: string, { offset, length }: { offset: number; length: number }): Promise<Buffer> {
    if (!Number.isSafeInteger(offset) || !(offset >= 0 && length >= 0)) {
      throw new SandboxFileError("EINVAL", `Cannot read ${length} bytes at offset ${offset} of ${path}.`);
    }
    const data = collector(Math.min(length, GUEST_LIMITS.fileBytes));
    await call(
      this.link,
      "readFile",
      { path, offset, length: Math.min(length, Number.MAX_SAFE_INTEGER) },
      { data },
    );
    return data.bytes();
  }

  async writeFile(path: string, bytes: Uint8Array): Promise<void> {
    await call(this.link, "writeFile", { path, size: bytes.length }, { input: bytes });
  }

  watchChanges(skipped: string[]): Promise<boolean> {
    return call(this.link, "watchChanges", { skipped });
  }

  takeChanges(): Promise<NoticedPath[] | null> {
    return call(this.link, "takeChanges", null);
  }

  stop(): Promise<void> {
    this.link.lose("it was stopped");
    return this.#ended;
  }
}

/** Copies into one growing buffer: kept as a list, a flood of one-byte frames would cost a hundred times its size. */
function collector(maxBytes: number): NonNullable<CallOptions["data"]> & { bytes(): Buffer } {
  let store = Buffer.alloc(0);
  let usedBytes = 0;
  return {
    maxBytes,
    receive(chunk: Buffer): void {
      const neededBytes = usedBytes + chunk.length;
      if (neededBytes > store.length) {
        store = Buffer.concat([store], Math.min(maxBytes, Math.max(neededBytes, 2 * store.length)));
      }
      usedBytes += chunk.copy(store, usedBytes);
    },
    bytes: () => store.subarray(0, usedBytes),
  };
}
