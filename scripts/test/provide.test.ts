import { once } from "node:events";
import { mkdir, rm, stat, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { afterEach, beforeEach, expect, onTestFinished, test } from "vitest";
import which from "which";
import { ROOT } from "../root.js";
import { scratchFolder } from "./support.ts";

/** In a process of its own, since the bootstrap takes over signals, PATH and the umask. */
const PROVIDE = `
  import { thisMachine } from "./scripts/machine.js";
  import { provide } from "./scripts/provide.js";
  process.umask(0o077);
  await provide({ needed: [process.argv[2]] }, { ...thisMachine(), cacheDir: process.argv[1] });`;

/** Installs Gitea once the test lets it, or ends with the bootstrap. */
const MICROMAMBA = `#!/bin/sh
  while test "$1" != --prefix; do shift; done
  until test -e "$HOME/go"; do kill -0 $PPID || exit; /bin/sleep 0.05; done
  /bin/mkdir -p "$2/bin" && /bin/ln -s /bin/true "$2/bin/gitea"`;

let home: string;
const cache = () => join(home, "cache/programs");
const letInstallEnd = () => writeFile(join(home, "go"), "");

function provide(program: string) {
  const child = execa(process.execPath, ["--input-type=module", "-e", PROVIDE, cache(), program], {
    cwd: ROOT,
    env: { PATH: join(home, "bin"), HOME: home },
    extendEnv: false,
    reject: false,
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  return { child, firstWords: once(child.stderr, "data").then(String) };
}

beforeEach(async () => {
  home = await scratchFolder();
  await mkdir(join(home, "bin"));
  for (const name of ["flock", "git"]) await symlink(await which(name), join(home, "bin", name));
  await writeFile(join(home, "bin/micromamba"), MICROMAMBA, { mode: 0o755 });
});
afterEach(() => rm(home, { recursive: true }));

test("only a command that lacks a program waits for another's install, and then uses what that brought", async () => {
  expect(await provide("gitea").firstWords).toContain("Installing Gitea");
  expect(await provide("git").child).toMatchObject({ exitCode: 0, stderr: "" });
  const second = provide("gitea");
  await second.firstWords;
  await letInstallEnd();
  expect(await second.child).toMatchObject({
    exitCode: 0,
    stderr: `Waiting for another set-up in ${cache()}...`,
  });
});

test("the lock ends with a killed set-up, and other users can read the cache but cannot open its lock", async () => {
  const killed = provide("gitea");
  await killed.firstWords;
  killed.child.kill("SIGKILL");
  const next = provide("gitea");
  await next.firstWords;
  await letInstallEnd();
  expect(await next.child).toMatchObject({ exitCode: 0 });
  const modeOf = async (path: string) => (await stat(join(cache(), path))).mode & 0o777;
  expect(await Promise.all(["..", ".", "gitea", ".set-up.lock"].map(modeOf))).toEqual([
    0o755, 0o755, 0o755, 0o600,
  ]);
});
