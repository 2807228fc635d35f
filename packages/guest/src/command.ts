import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, closeSync, constants } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { exitStatus, expectedFailure } from "./call.ts";
import { environment } from "./environment.ts";
import { memoryKills } from "./memory.ts";
import { OutputBuffer } from "./output.ts";
import { takePipe } from "./pipes.ts";
import { endDescendants, markDescendants } from "./processes.ts";
import { type Ending, GUEST_LIMITS } from "./wire.ts";

/** How long output is still collected after the shell exits, when a child holds the pipe open. */
const DRAIN_MS = 100;
const MAX_CWD_REPORT_BYTES = 8192;
/** All that a command shows of it is exit code 137, and in a pipeline not even that. */
const OUT_OF_MEMORY = Buffer.from(
  "\n[The sandbox ran out of memory, and a process was killed. NIGHTJAR_SANDBOX_MEMORY_MB sets the limit.]\n",
);

const REPORT_CWD = `builtin set +evx; builtin printf "\\0" >&250; builtin pwd -P >&250`;
/**
 * The command comes over descriptor 3, not as an argument: there it would be limited to 128 KiB and be matched
 * by its own `pkill -f`. The folder is reported by a trap, and again after a command that replaces the trap.
 */
const RUN_COMMAND = [
  "exec 250<&3 3<&-",
  // Told the length, bash reads in blocks and not byte by byte.
  'LC_ALL=C read -r -N "$1" -u 250 __command',
  "shift",
  `trap '{ ${REPORT_CWD}; } 2>/dev/null' EXIT`,
  'eval "$__command"',
  `{ __status=$?; ${REPORT_CWD}; } 2>/dev/null`,
  'builtin exit "$__status"',
].join("; ");

export interface CommandOutcome {
  exitCode: number | null;
  ending: Ending;
  cwd: string;
}

/** One fresh bash and all that descends from it. */
export class Command {
  readonly output = new OutputBuffer(join(environment().stateDir, "output"));
  /** Resolves once the shell has exited and its output is in. Children may run on. */
  readonly outcome: Promise<CommandOutcome>;
  onOutput: ((chunk: Buffer) => void) | undefined;
  readonly #shell: ChildProcess;
  readonly #mark: number;
  readonly #earlierMemoryKills = memoryKills();
  #printedBytes = 0;
  #collecting = true;
  #cwdReport: Buffer = Buffer.alloc(0);
  #stopped: { ending: Ending; done: Promise<void> } | undefined;

  static async start(text: Buffer, wantedCwd: string, env?: Record<string, string>): Promise<Command> {
    if (text.includes(0)) throw expectedFailure("EINVAL", "A command cannot hold a NUL character.");
    const { variables } = environment();
    const cwd = enterable(wantedCwd);
    const { mark, script } = markDescendants();
    const { readFd, writeFd } = takePipe();
    const pipe = new Socket({ fd: readFd, writable: false });
    try {
      const shell = spawn("bash", ["--norc", "-c", `${script}; ${RUN_COMMAND}`, "bash", `${text.length}`], {
        cwd,
        env: { ...variables, ...env },
        detached: true,
        stdio: ["ignore", writeFd, writeFd, "pipe"],
      });
      await once(shell, "spawn");
      return new Command({ shell, pipe, mark, text, cwd });
    } catch (error) {
      pipe.destroy();
      throw error;
    } finally {
      closeSync(writeFd);
    }
  }

  private constructor(parts: { shell: ChildProcess; pipe: Socket; mark: number; text: Buffer; cwd: string }) {
    const { shell, pipe, mark, text, cwd } = parts;
    this.#shell = shell;
    this.#mark = mark;
    const control = shell.stdio[3] as Socket;
    control.on("data", (chunk: Buffer) => {
      this.#cwdReport = Buffer.concat([this.#cwdReport, chunk]).subarray(-MAX_CWD_REPORT_BYTES);
    });
    pipe.on("data", (chunk: Buffer) => this.#collect(chunk));
    this.outcome = this.#finish(Promise.all([closed(pipe), closed(control)]), cwd);
    control.write(text);
  }

  /** Ends the whole tree. The first reason is the one reported. */
  stop(ending: Ending): Promise<void> {
    this.#stopped ??= { ending, done: endDescendants(this.#mark, this.#shell.pid) };
    return this.#stopped.done;
  }

  /** Children that outlive the shell are still read, or their next write would kill them. */
  #collect(chunk: Buffer): void {
    this.#printedBytes += chunk.length;
    if (this.#printedBytes > GUEST_LIMITS.outputBytes) void this.stop("outputLimit");
    if (!this.#collecting) return;
    this.output.add(chunk);
    this.onOutput?.(chunk);
  }

  async #finish(streamsClosed: Promise<unknown>, startCwd: string): Promise<CommandOutcome> {
    const [code, signal] = await once(this.#shell, "exit");
    const stopped = this.#stopped;
    await stopped?.done;
    await drained(streamsClosed);
    if (memoryKills() > this.#earlierMemoryKills) this.#collect(OUT_OF_MEMORY);
    this.#collecting = false;
    const reported = this.#cwdReport.subarray(this.#cwdReport.lastIndexOf(0) + 1, -1).toString();
    return {
      exitCode: stopped ? null : exitStatus(code, signal),
      ending: stopped?.ending ?? "exited",
      cwd: reported.startsWith("/") ? reported : startCwd,
    };
  }
}

/** After an exit: resolves once the output is in, without waiting for a child that holds a pipe open. */
export function drained(streamsClosed: Promise<unknown>): Promise<unknown> {
  return new Promise((resolve) => {
    // The extra turn of the loop reads what arrived while the guest was kept off the CPU.
    const timer = setTimeout(() => setImmediate(resolve), DRAIN_MS);
    void streamsClosed.then(resolve).finally(() => clearTimeout(timer));
  });
}

export function enterable(wantedCwd: string): string {
  return [wantedCwd, environment().workspaceDir].find(canEnter) ?? "/";
}

export function closed(socket: Socket): Promise<unknown> {
  return new Promise((resolve) => socket.on("error", resolve).on("close", resolve));
}

function canEnter(folder: string): boolean {
  try {
    accessSync(`${folder}/.`, constants.X_OK);
    return folder !== "";
  } catch {
    return false;
  }
}
