import { chmod, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import type { RunScript } from "../src/index.ts";
import { bytesOf, type Contents } from "./repo.ts";

/** The files on disk, and a shell there. A sandbox's own folders stand for this one and its `home`. */
export async function onDisk(contents: Contents) {
  const folder = await mkdtemp(join(tmpdir(), "nightjar-environment-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  for (const [path, content] of Object.entries({ "home/.keep": "", ...contents })) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), bytesOf(content ?? ""));
    if (String(content).startsWith("#!")) await chmod(join(folder, path), 0o755);
  }
  const local = (text: string) =>
    text.replaceAll("/workspace", folder).replaceAll("/home/agent", `${folder}/home`);
  const shell =
    (variables: Record<string, string> = {}): RunScript =>
    async (script) => {
      const given = Object.entries({ HOME: "/home/agent", ...variables });
      const env = Object.fromEntries(
        given.map(([name, value]) => [name, local(value).replace("$PATH", process.env.PATH ?? "")]),
      );
      const { exitCode, all } = await execa("/bin/bash", ["-ec", local(script)], {
        ...{ cwd: folder, env, stdin: "ignore", all: true, reject: false },
      });
      return { exitCode: exitCode ?? null, output: all };
    };
  return { folder, shell };
}
