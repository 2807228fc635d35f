import { execa } from "execa";

const LINES_IN_FAILURE = 5;

/** Resolves with what the program printed. A failure gives the program's own words, not its command line. */
export async function run(
  program: string,
  args: string[],
  options: { cwd?: string; signal?: AbortSignal | undefined } = {},
): Promise<string> {
  const { failed, code, stdout, stderr, shortMessage } = await execa(program, args, {
    cwd: options.cwd,
    cancelSignal: options.signal,
    // Debian keeps mke2fs off an ordinary user's PATH.
    env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin`, LC_ALL: "C" },
    stdin: "ignore",
    reject: false,
  });
  options.signal?.throwIfAborted();
  if (code === "ENOENT") throw new Error(`${program} is not installed.`);
  if (!failed) return stdout;
  throw new Error(
    `${program} failed: ${stderr.split("\n").slice(-LINES_IN_FAILURE).join(" ") || shortMessage}`,
  );
}
