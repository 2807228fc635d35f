import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { symlink } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { startGitHttpServer } from "@nightjar/testing/git-server";
import { expect, test } from "vitest";
import { openMirror, peek } from "../src/index.ts";
import { BRANCH, closing, fixture, temporaryFolder } from "./harness.ts";

const credential = { type: "token", token: "s3cret-token" } as const;

test("peeks at the default branch's small files, by path and over HTTP with or without a filter", async () => {
  const repo = await fixture({ old: "1" });
  await symlink("dir/é.txt", join(repo.path, "link"));
  await repo.git("add", "link");
  await repo.commit({ old: null, "dir/é.txt": "text", big: randomBytes(1024 * 1024 + 1) });
  const { url } = closing(await startGitHttpServer(repo, credential));
  const small = { fileBytes: 1024, packBytes: 64 * 1024 };
  const look = (from: string, limits?: typeof small) =>
    peek(
      { url: from, credential },
      async ({ ids, read }) => {
        const contents = await Promise.all(["link", "big", "dir", "old"].map(read));
        return [...ids.keys(), ...contents.map((bytes) => bytes?.toString() ?? null)];
      },
      limits,
    );
  const expected = ["big", "dir/é.txt", "link", "text", null, null, null];
  expect(await look(repo.path)).toEqual(expected);
  expect(await look(url)).toEqual(expected);
  await expect(look(url, small)).rejects.toThrow("more than 0.0625 MiB");
  await repo.git("config", "uploadpack.allowFilter", "true");
  expect(await look(url, small)).toEqual(expected);
  expect(await look((await fixture({})).path)).toEqual([null, null, null, null]);
  await expect(peek({ url, credential: null }, async () => 1)).rejects.toMatchObject({ code: "auth" });
});

test("lists and archives a commit's files, less the refused ones", async () => {
  const repo = await fixture({
    top: "1",
    "app/.gitattributes": "a export-ignore\n",
    "app/a": "1",
    "app/.env": "1",
  });
  const mirror = await openMirror({
    folder: await temporaryFolder(),
    remote: { url: repo.path, credential: null },
  });
  const commit = (await mirror.pin(null)).baseCommit ?? "";
  expect((await mirror.listFiles(commit)).get("app/a")).toBe(await repo.git("rev-parse", "HEAD:app/a"));
  const names = async (folder: string): Promise<string> => {
    const input = await buffer(mirror.archive(commit, folder, (path) => path !== "app/.env"));
    return execFileSync("tar", ["-t"], { input }).toString();
  };
  expect(await names("app")).toBe(".gitattributes\na\n");
  expect(await names("")).toBe("app/\napp/.gitattributes\napp/a\ntop\n");
  for (const folder of ["top", "none", ".."]) await expect(names(folder)).rejects.toThrow("has no folder");
});

test("a trial push finds out a read-only token, and changes nothing", async () => {
  const repo = await fixture({ a: "1" });
  const server = closing(await startGitHttpServer(repo, credential));
  const mirror = await openMirror({
    folder: await temporaryFolder(),
    remote: { url: server.url, credential },
  });
  const { baseCommit } = await mirror.pin(null);
  for (const commit of [baseCommit, null])
    expect(await mirror.tryPush(commit, BRANCH)).toEqual({
      ok: true,
      message: expect.stringContaining("branch rules"),
    });
  expect(await repo.branches()).toEqual(["main"]);
  server.intercept = ({ url }, response) =>
    Boolean(url?.includes("receive-pack") && response.writeHead(403).end());
  expect(await mirror.tryPush(baseCommit, BRANCH)).toEqual({
    ok: false,
    message: expect.stringContaining("refused the saved token"),
  });
});
