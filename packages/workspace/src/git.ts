import type { Readable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import { GIT_LIMITS } from "./limits.ts";

export interface GitOptions {
  gitDir?: string;
  cwd?: string;
  /** Travels in the environment, so a value may be a secret. */
  config?: Record<string, string>;
  env?: Record<string, string | undefined>;
  input?: Uint8Array | string | Readable;
  timeoutMs?: number;
  maxOutputBytes?: number;
  signal?: AbortSignal;
  /** A command that runs git for us, such as one that changes the user. */
  wrapper?: string[];
}

export interface GitResult {
  ok: boolean;
  exitCode: number | null;
  stdout: Buffer;
  /** Git's own words, or the limit that stopped it. */
  complaint: string;
  /** It printed more than `maxOutputBytes`, and `stdout` is the start. */
  truncated: boolean;
}

export const AUTHOR = { name: "Nightjar", email: "nightjar@localhost" } as const;
export const AUTHOR_CONFIG = { "user.name": AUTHOR.name, "user.email": AUTHOR.email } as const;
const OLDEST_GIT = { major: 2, minor: 34 } as const;

/** Keeps git from the machine's and the user's configuration. Without a home it finds no .netrc either. */
export const ISOLATED_ENV = {
  HOME: "/nonexistent",
  XDG_CONFIG_HOME: "/nonexistent",
  LC_ALL: "C",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_ATTR_NOSYSTEM: "1",
  GIT_NO_REPLACE_OBJECTS: "1",
  GIT_TERMINAL_PROMPT: "0",
} as const;

/** No hook runs, nothing is pruned, and no path that any system reads as `.git` is accepted. */
export const SAFE_CONFIG = {
  "core.hooksPath": "/dev/null",
  "core.protectHFS": "true",
  "core.protectNTFS": "true",
  "gc.auto": "0",
  "maintenance.auto": "false",
} as const;

export function configAsEnv(config: Record<string, string>): Record<string, string> {
  const entries = Object.entries(config);
  return Object.fromEntries([
    ["GIT_CONFIG_COUNT", String(entries.length)],
    ...entries.flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${index}`, key],
      [`GIT_CONFIG_VALUE_${index}`, value],
    ]),
  ]);
}

function spawnOptions(options: GitOptions) {
  return {
    cwd: options.cwd ?? "/",
    extendEnv: false,
    env: {
      PATH: process.env.PATH,
      GIT_DIR: options.gitDir,
      ...ISOLATED_ENV,
      ...configAsEnv({ ...SAFE_CONFIG, ...options.config }),
      ...options.env,
    },
    input: options.input ?? "",
    encoding: "buffer",
    stripFinalNewline: false,
    timeout: options.timeoutMs ?? GIT_LIMITS.commandMs,
    killDescendants: true,
    cancelSignal: options.signal,
  } as const;
}

/** Rejects only when aborted. */
export async function tryGit(args: string[], options: GitOptions = {}): Promise<GitResult> {
  const [program = "git", ...rest] = [...(options.wrapper ?? []), "git", ...args];
  const spawn = spawnOptions(options);
  const maxBuffer = {
    stdout: options.maxOutputBytes ?? GIT_LIMITS.outputBytes,
    stderr: GIT_LIMITS.outputBytes,
  };
  const result = await execa(program, rest, { ...spawn, maxBuffer, reject: false });
  options.signal?.throwIfAborted();
  const said = Buffer.from(result.stderr ?? []).toString() || result.originalMessage || "";
  return {
    ok: !result.failed,
    exitCode: result.exitCode ?? null,
    stdout: Buffer.from(result.stdout ?? []),
    complaint: result.timedOut ? `git did not finish within ${spawn.timeout / 1000} seconds` : said,
    truncated: result.isMaxBuffer,
  };
}

/** For commands that fail only through a bug or a broken disk. */
export async function git(args: string[], options: GitOptions = {}): Promise<Buffer> {
  return outputOf(args, await tryGit(args, options));
}

export function outputOf(args: string[], result: GitResult): Buffer {
  if (!result.ok) throw new Error(`git ${args[0]} failed: ${readable(result.complaint)}`);
  return result.stdout;
}

export async function gitLine(args: string[], options: GitOptions = {}): Promise<string> {
  return (await git(args, options)).toString().trim();
}

/** Git's output as it comes. Git ends when the reader stops, and its failure is thrown to the reader. */
export async function* streamGit(args: string[], options: GitOptions): AsyncGenerator<Uint8Array> {
  const child = execa("git", args, { ...spawnOptions(options), buffer: { stdout: false } });
  child.catch(() => {});
  try {
    yield* child.stdout;
    await child;
  } finally {
    child.kill();
  }
}

/** Another program's words as one short line that is safe to store and show. */
export function readable(text: string): string {
  const line = stripVTControlCharacters(text.slice(-4 * GIT_LIMITS.messageChars))
    .replace(/^hint:.*$/gm, "")
    .replace(/[\p{Cc}\s]+/gu, " ");
  return line.trim().slice(-GIT_LIMITS.messageChars).toWellFormed();
}

export async function requireGit(): Promise<void> {
  const version = (await tryGit(["version"])).stdout.toString().trim();
  const [major = 0, minor = 0] = version.match(/\d+/g)?.map(Number) ?? [];
  if (major > OLDEST_GIT.major || (major === OLDEST_GIT.major && minor >= OLDEST_GIT.minor)) return;
  throw new Error(
    `Nightjar needs git ${OLDEST_GIT.major}.${OLDEST_GIT.minor} or newer, and found ${version || "none"}.`,
  );
}
