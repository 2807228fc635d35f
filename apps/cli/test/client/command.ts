import { type ChildProcess, spawn } from "node:child_process";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { FIXTURE_GIT_ENV } from "@nightjar/testing/git-fixtures";
import { onTestFinished, vi } from "vitest";

export const MAIN = join(import.meta.dirname, "../../src/main.ts");
export const KEYS = { enter: "\r", down: "\x1b[B", space: " ", ctrlC: "\x03" };

export interface Place {
  cwd: string;
  env: Record<string, string | undefined>;
}

export interface Ended {
  code: number | null;
  stdout: string;
  stderr: string;
  bytes: Buffer;
}

export function shellWords(words: string[]): string {
  return words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");
}

export function commandLine(args: string[]): string {
  return shellWords([process.execPath, MAIN, ...args]);
}

export class Running {
  readonly ended: Promise<Ended>;
  readonly #child: ChildProcess;
  readonly #stdout: Buffer[] = [];
  #stderr = "";
  #readUpTo = 0;

  /** It sees none of the test's own settings, for Nightjar, git or colour. */
  constructor([program = "", ...args]: string[], { cwd, env }: Place) {
    const ambient = Object.entries(process.env).filter(([name]) => !/^NIGHTJAR_|_COLOR$|^CI$/.test(name));
    const variables = { ...Object.fromEntries(ambient), ...FIXTURE_GIT_ENV, TERM: "xterm", SHELL: "/bin/sh" };
    this.#child = spawn(program, args, { cwd, env: { ...variables, ...env } });
    this.#child.stdin?.on("error", () => {});
    this.#child.stdout?.on("data", (chunk: Buffer) => this.#stdout.push(chunk));
    this.#child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr += text;
    });
    this.ended = new Promise((resolve) =>
      this.#child.on("close", (code) => {
        const bytes = Buffer.concat(this.#stdout);
        resolve({ code, bytes, stdout: bytes.toString(), stderr: this.#stderr });
      }),
    );
    onTestFinished(async () => {
      this.kill("SIGTERM");
      await this.ended;
    });
  }

  /** All that was shown so far, without colours. */
  get text(): string {
    return stripVTControlCharacters(Buffer.concat(this.#stdout) + this.#stderr).replaceAll("\r", "");
  }

  /** Waits for words that come after those that were last waited for. */
  async shows(words: string): Promise<void> {
    await vi.waitFor(
      () => {
        const at = this.text.indexOf(words, this.#readUpTo);
        if (at < 0) throw new Error(`"${words}" has not been shown after ${this.#readUpTo}:\n${this.text}`);
        this.#readUpTo = at + words.length;
      },
      { timeout: 90_000, interval: 25 },
    );
  }

  type(...keys: string[]): void {
    this.#child.stdin?.write(keys.join(""));
  }

  finish(input?: string | Buffer): Promise<Ended> {
    this.#child.stdin?.end(input);
    return this.ended;
  }

  kill(signal: NodeJS.Signals): void {
    this.#child.kill(signal);
  }
}

export function start(args: string[], place: Place): Running {
  return new Running([process.execPath, MAIN, ...args], place);
}

export function nightjar(args: string[], place: Place, input?: string | Buffer): Promise<Ended> {
  return start(args, place).finish(input);
}

/** Runs a shell's line on a real pseudo-terminal. */
export function inTerminal(line: string, place: Place): Running {
  return new Running(["script", "-qefc", `stty cols 100 rows 40; trap : INT; ${line}`, "/dev/null"], place);
}
