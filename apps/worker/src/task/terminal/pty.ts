import { PassThrough } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as sleep } from "node:timers/promises";
import { TERMINAL_LIMITS, type TerminalSize } from "@nightjar/protocol";
import type { Sandbox, SpawnResult } from "@nightjar/sandbox";

/** Reading no faster slows down a program that floods, as a real terminal does. */
const READ_BYTES_PER_MS = 1024;
const MAX_UNREAD_INPUTS = 64;
const RESIZE_TIMEOUT_MS = 10_000;

/**
 * `script` makes the pseudo-terminal, so the guest needs no native module. Its status is 0 whatever the shell's. It
 * waits for all of its children, so it must not replace this process, whose child passes the input on.
 */
const LAUNCH = `for program in script stty tty; do
  command -v $program >/dev/null || { echo "The sandbox's image has no $program. Add util-linux and coreutils to it." >&2; exit 1; }
done
unset PAGER GIT_PAGER MANPAGER EDITOR VISUAL GIT_EDITOR DEBIAN_FRONTEND
SHELL=/bin/bash script -qfc "$1" /dev/null
exit`;

/** The home folder's start-up files are the agent's to write, so they are not read. */
const IN_TERMINAL = `tty >"$NIGHTJAR_TTY_FILE"; stty sane iutf8 rows 24 cols 80
exec bash --rcfile <(printf %s "$NIGHTJAR_BASHRC") -i`;

const BASHRC = String.raw`PS1='\[\e[1;35m\]\w\[\e[0m\] \$ '
alias ls='ls --color=auto' grep='grep --color=auto'
unset HISTFILE NIGHTJAR_BASHRC NIGHTJAR_TTY_FILE`;

const VARIABLES = {
  TERM: "xterm-256color",
  COLORTERM: "truecolor",
  // A swap file beside the edited one would get into a checkpoint.
  VIMINIT: "runtime defaults.vim | set directory=/tmp//",
  NIGHTJAR_BASHRC: BASHRC,
};

interface PtyOptions {
  terminalId: string;
  variables: Record<string, string>;
  onOutput(text: string): void;
}

/** An interactive shell on a pseudo-terminal in the sandbox. */
export class Pty {
  /** Rejects when the sandbox is lost. */
  readonly ended: Promise<SpawnResult>;
  readonly #sandbox: Sandbox;
  readonly #ttyFile: string;
  readonly #inputs = new PassThrough({ objectMode: true, highWaterMark: MAX_UNREAD_INPUTS });
  readonly #firstOutput = Promise.withResolvers<void>();
  readonly #stop = new AbortController();

  constructor(sandbox: Sandbox, { terminalId, variables, onOutput }: PtyOptions) {
    const decoder = new StringDecoder();
    this.#sandbox = sandbox;
    this.#ttyFile = `/tmp/.terminal-${terminalId}`;
    this.ended = sandbox.spawn({
      argv: ["bash", "--norc", "-c", LAUNCH, "bash", IN_TERMINAL],
      env: { ...variables, ...VARIABLES, NIGHTJAR_TTY_FILE: this.#ttyFile },
      stdin: this.#stdin(),
      maxOutputBytes: Number.POSITIVE_INFINITY,
      // Only for a worker that has frozen: the session ends it at its own limit.
      timeoutMs: (TERMINAL_LIMITS.totalMinutes + 1) * 60_000,
      signal: this.#stop.signal,
      onOutput: async (chunk) => {
        if (this.#stop.signal.aborted) return;
        this.#firstOutput.resolve();
        onOutput(decoder.write(chunk));
        if (chunk.length > READ_BYTES_PER_MS) await sleep(chunk.length / READ_BYTES_PER_MS);
      },
    });
  }

  /** False when the input was not taken, since too much of it is unread. */
  offer(input: string | TerminalSize): boolean {
    if (this.#inputs.writableNeedDrain || this.#inputs.writableEnded) return false;
    this.#inputs.write(input);
    return true;
  }

  /** Ends the shell, if it still runs, and all that it has started. Never rejects. */
  async close(): Promise<void> {
    this.#stop.abort();
    await this.ended.catch(() => {});
    this.#inputs.end();
    this.#firstOutput.resolve();
  }

  /** Sizes and keys share a queue, so that a command sees the size at which it was typed. */
  async *#stdin(): AsyncIterable<Uint8Array> {
    await this.#firstOutput.promise;
    for await (const input of this.#inputs as AsyncIterable<string | TerminalSize>) {
      if (this.#stop.signal.aborted) return;
      if (typeof input === "string") yield Buffer.from(input);
      else await this.#resize(input);
    }
  }

  async #resize({ rows, columns }: TerminalSize): Promise<void> {
    const script = 'stty -F "$(<"$1")" rows "$2" cols "$3"';
    await this.#sandbox.exec({
      argv: ["bash", "--norc", "-c", script, "bash", this.#ttyFile, String(rows), String(columns)],
      maxOutputBytes: 1024,
      timeoutMs: RESIZE_TIMEOUT_MS,
    });
  }
}
