import { type ChildProcess, spawn } from "node:child_process";
import { join } from "node:path";

const CLI = join(import.meta.dirname, "../../../apps/cli/src/main.ts");
const END_OF_BANNER = "Press Ctrl-C to stop.";

/** Undefined unsets a variable that the stack would set. */
export type Variables = Record<string, string | undefined>;

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

/** One run of the real `nightjar` command, which sees none of the test's own NIGHTJAR_* variables. */
export class CliProcess {
  readonly exited: Promise<Exit>;
  readonly #child: ChildProcess;
  readonly #running = Promise.withResolvers<void>();
  #output = "";
  #stdout = "";

  /** `wrapper` is a command that ends by becoming the one after it, such as `ip netns exec NAME`. */
  constructor(args: string[], variables: Variables, wrapper: string[] = []) {
    const [program = "", ...rest] = [...wrapper, process.execPath, CLI, ...args];
    const ambient = Object.entries(process.env).filter(([name]) => !name.startsWith("NIGHTJAR_"));
    this.#child = spawn(program, rest, {
      env: { ...Object.fromEntries(ambient), ...variables },
      // The command stops when the channel closes, so it cannot outlive a killed test run.
      stdio: ["ignore", "pipe", "pipe", "ipc"],
    });
    for (const stream of [this.#child.stdout, this.#child.stderr]) {
      stream?.setEncoding("utf8").on("data", (text: string) => {
        this.#output += text;
        if (stream === this.#child.stdout) this.#stdout += text;
        if (this.#output.includes(END_OF_BANNER, this.#output.length - text.length - END_OF_BANNER.length))
          this.#running.resolve();
      });
    }
    this.exited = new Promise((resolve) =>
      this.#child.on("close", (code, signal) => resolve({ code, signal })),
    );
  }

  get pid(): number {
    return this.#child.pid as number;
  }

  get firstAdminLink(): string | null {
    return /\S+\/welcome#token=\S+/.exec(this.#output)?.[0] ?? null;
  }

  /** Standard output and error so far. */
  output(): string {
    return this.#output;
  }

  stdout(): string {
    return this.#stdout;
  }

  kill(signal: NodeJS.Signals = "SIGTERM"): void {
    this.#child.kill(signal);
  }

  /** Rejects with the output if the command ends instead. */
  async untilRunning(): Promise<void> {
    const exit = await Promise.race([this.#running.promise, this.exited]);
    if (exit)
      throw new Error(`nightjar ended (${exit.signal ?? exit.code}) before it was running:\n${this.#output}`);
  }

  /** Also wakes a frozen process, which could not hear the request. */
  stop(): Promise<Exit> {
    this.kill("SIGTERM");
    this.kill("SIGCONT");
    return this.exited;
  }
}
