import { execFile } from "node:child_process";

export interface GitOptions {
  input?: Buffer | string;
  env?: Record<string, string>;
}

/** Runs the person's own git, with their settings and credentials. Rejects with what it complained of. */
export function gitBytes(cwd: string, args: string[], { input, env }: GitOptions = {}): Promise<Buffer> {
  const options = { cwd, env: { ...process.env, ...env }, encoding: "buffer", maxBuffer: Infinity } as const;
  return new Promise((resolve, reject) => {
    const child = execFile("git", args, options, (error, stdout, stderr) => {
      if (error) reject(new Error(stderr.toString().trim() || error.message, { cause: error }));
      else resolve(stdout);
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}

export async function git(cwd: string, args: string[], options?: GitOptions): Promise<string> {
  return (await gitBytes(cwd, args, options)).toString().replace(/\n$/, "");
}

/** For a question that git answers with "no" by failing. */
export function askGit(cwd: string, args: string[]): Promise<string | null> {
  return git(cwd, args).catch((error: Error) => {
    if (typeof (error.cause as NodeJS.ErrnoException).code === "number") return null;
    throw new Error(`Cannot run git in ${cwd}: ${error.message}`);
  });
}
