import { mkdir, readdir, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { FixtureRepo } from "@nightjar/testing/git-fixtures";
import { startGitHttpServer } from "@nightjar/testing/git-server";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { type Mirror, openMirror } from "../src/index.ts";
import { closing, fixture, temporaryFolder } from "./harness.ts";

async function mirrorOf({ path }: Pick<FixtureRepo, "path">, folder?: string): Promise<Mirror> {
  return openMirror({ folder: folder ?? (await temporaryFolder()), remote: { url: path, credential: null } });
}

function pinInAnotherProcess(folder: string, url: string) {
  const script = `
    const { openMirror } = await import(${JSON.stringify(new URL("../src/index.ts", import.meta.url))});
    const mirror = await openMirror(${JSON.stringify({ folder, remote: { url, credential: null } })});
    console.log((await mirror.pin(null)).baseCommit);`;
  return execa(process.execPath, ["--input-type=module", "--eval", script], { reject: false });
}

test("pins the base and the default branch, and names a branch that does not exist", async () => {
  const repo = await fixture({ a: "a\n" });
  await repo.git("branch", "-m", "trunk");
  const baseCommit = await repo.commit({ a: "b\n" }, "Side", "feature/é");
  const mirror = await mirrorOf(repo);
  const settingsCommit = await repo.git("rev-parse", "trunk");
  expect(await mirror.pin("feature/é")).toEqual({ baseBranch: "feature/é", baseCommit, settingsCommit });
  expect(await mirror.pin(null)).toEqual({ baseBranch: "trunk", baseCommit: settingsCommit, settingsCommit });
  await expect(mirror.pin("main")).rejects.toMatchObject({ code: "noSuchBranch" });
});

test("reads files through links that stay in the repo, up to a size", async () => {
  const repo = await fixture({ "docs/AGENTS.md": "0123456789", empty: "" });
  await symlink("docs/AGENTS.md", join(repo.path, "CLAUDE.md"));
  await symlink("/etc/passwd", join(repo.path, "outside"));
  await symlink("loop", join(repo.path, "loop"));
  await repo.git("add", "-A");
  const commit = await repo.commit({});
  const mirror = await mirrorOf(repo);
  await mirror.pin(null);
  expect(await mirror.readFile(commit, "CLAUDE.md", 10)).toEqual({
    bytes: Buffer.from("0123456789"),
    truncated: false,
  });
  expect(await mirror.readFile(commit, "./CLAUDE.md", 4)).toEqual({
    bytes: Buffer.from("0123"),
    truncated: true,
  });
  expect(await mirror.readFile(commit, "empty", 4)).toEqual({ bytes: Buffer.alloc(0), truncated: false });
  for (const path of ["outside", "loop", "docs", "missing", "../x", "/etc/passwd", "", "a\nb"]) {
    expect(await mirror.readFile(commit, path, 10), path).toBeNull();
  }
});

test("keeps a base that a force-push removed, and a new mirror says that it is gone", async () => {
  const repo = await fixture({ a: "a\n" });
  const mirror = await mirrorOf(repo);
  const base = await mirror.pin(null);
  await repo.git("commit", "--amend", "--message", "Rewritten");
  await (await mirrorOf(repo)).ensure(base);
  await repo.git("reflog", "expire", "--expire=now", "--all");
  await repo.git("gc", "--prune=now");
  await mirror.pin(null);
  await expect((await mirrorOf(repo)).ensure(base)).rejects.toMatchObject({ code: "baseGone" });
  await repo.remove();
  await mirror.ensure(base);
});

test("joins its packs without losing an object that no branch leads to", async () => {
  const repo = await fixture({ a: "a\n" });
  const folder = await temporaryFolder();
  const mirror = await mirrorOf(repo, folder);
  const commits: string[] = [];
  for (let round = 0; round < 18; round++) {
    await repo.git("commit", "--amend", "--message", `Rewrite ${round}`);
    commits.push((await mirror.pin(null)).baseCommit ?? "");
  }
  expect((await readdir(join(folder, "objects/pack"))).length).toBeLessThan(10);
  for (const commit of commits) expect(await mirror.readFile(commit, "a", 9)).not.toBeNull();
});

test("a half-made mirror with stale locks heals at once", async () => {
  const repo = await fixture({ a: "a\n" });
  const folder = await temporaryFolder();
  const base = await (await mirrorOf(repo, folder)).pin(null);
  await rm(join(folder, "objects"), { recursive: true });
  await mkdir(join(folder, "refs/heads"));
  for (const name of ["HEAD", "HEAD.lock", "config.lock", "packed-refs.lock", "refs/heads/main.lock"]) {
    await writeFile(join(folder, name), "");
  }
  expect(await (await mirrorOf(repo, folder)).pin(null)).toEqual(base);
});

test.each(["SIGKILL", "SIGSTOP"] as const)(
  "a worker hit by %s in mid-fetch holds nobody up",
  async (signal) => {
    const repo = await fixture({ a: "a\n" });
    const server = closing(await startGitHttpServer(repo));
    const folder = await temporaryFolder();
    const fetching = Promise.withResolvers<void>();
    let posts = 0;
    // The first two list the branches. The third asks for the pack, and gets no answer.
    server.intercept = ({ method }) => {
      if (method !== "POST" || ++posts !== 3) return false;
      fetching.resolve();
      return true;
    };
    const victim = pinInAnotherProcess(folder, server.url);
    onTestFinished(() => void victim.kill("SIGKILL"));
    await fetching.promise;
    victim.kill(signal);
    const others = await Promise.all([1, 2].map(() => pinInAnotherProcess(folder, server.url)));
    const tip = await repo.git("rev-parse", "main");
    expect(others.map(({ stdout }) => stdout)).toEqual([tip, tip]);
  },
);

test("explains a shallow clone and a SHA-256 repo", async () => {
  const repo = await fixture({ a: "a\n" });
  await repo.commit({ b: "b\n" });
  const [shallow, sha256] = [await temporaryFolder(), await temporaryFolder()];
  await repo.git("clone", "--depth=1", `file://${repo.path}`, shallow);
  await expect((await mirrorOf({ path: shallow })).pin(null)).rejects.toThrow("--unshallow");

  await repo.git("init", "--object-format=sha256", sha256);
  await repo.git("-C", sha256, "commit", "--allow-empty", "--message", "First");
  await expect((await mirrorOf({ path: sha256 })).pin(null)).rejects.toThrow("SHA-256");
});
