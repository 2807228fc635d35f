import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { utimes } from "node:fs/promises";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { lfsPointer } from "@nightjar/testing/git-lfs-server";
import { startGitHttpServer } from "@nightjar/testing/git-server";
import { startGitSshServer } from "@nightjar/testing/git-server-ssh";
import { expect, test } from "vitest";
import { makeDeployKey, pruneLfsCache } from "../src/index.ts";
import { objectPath } from "../src/lfs-format.ts";
import { BRANCH, closing, denying, lfsRepo, pathsOf, TestTask } from "./harness.ts";

test("names the files that stay pointers and why, and delivers no pointer that leads nowhere", async () => {
  const { repo, lfs, remote, server } = await lfsRepo();
  await repo.commit({
    "gone.bin": lfsPointer("gone"),
    "spoilt.bin": lfs.add("spoilt"),
    "large.bin": lfs.add("x".repeat(100)),
    "hidden.bin": lfs.add("hidden"),
    "raw.bin": "committed without LFS",
  });
  lfs.objects.set(hash("sha256", "spoilt"), Buffer.from("SPOILT"));
  const task = await TestTask.start(repo, {
    remote,
    limits: { lfsBytes: 50 },
    policy: denying({ read: /hidden/ }),
  });
  expect(task.warnings).toEqual([
    expect.stringMatching(/pointers.*: gone.bin, spoilt.bin\. .*does not exist/),
    expect.stringMatching(/pointers.*: large.bin\. At most/),
  ]);
  expect(await task.step("touch *.bin")).toBeNull();

  await task.step(`printf %s '${lfsPointer("hidden")}' > copy.bin`);
  await task.rewind(task.checkpoint);
  expect(await task.run("cat copy.bin")).toBe(lfsPointer("hidden").trim());
  await expect(task.push()).rejects.toThrow("a hidden file's content: copy.bin");
  await task.step(`printf %s '${lfsPointer("nowhere")}' > copy.bin`);
  await expect(task.push()).rejects.toThrow("the remote does not have: copy.bin");

  await task.step("printf real > copy.bin");
  const { intercept } = server;
  server.intercept = ({ url }, response) =>
    Boolean(
      url?.includes("lfs") &&
        response.writeHead(403).end(`{"message":"No quota for ${remote.credential.token}"}`),
    );
  await expect(task.push()).rejects.toThrow('status 403: "No quota for [token]"');
  expect(await repo.branches()).toEqual(["main"]);
  server.intercept = intercept;
  await task.deliver();
  expect(await repo.git("diff", "--name-only", "main", BRANCH)).toBe("copy.bin");
});

test("over SSH, people's LFS files arrive with their content and are never merged by line", async () => {
  const { repo, lfs, remote } = await lfsRepo();
  await repo.commit({ "a.bin": lfs.add("first") });
  const key = await makeDeployKey();
  if (!key.ok) throw new Error(key.message);
  const header = { Authorization: `Basic ${btoa(`git:${remote.credential.token}`)}` };
  const { url } = closing(
    await startGitSshServer(repo, { ...key, lfs: { href: `${remote.url}/info/lfs`, header } }),
  );
  const task = await TestTask.start(repo, {
    remote: { url, credential: { type: "deployKey", ...key } },
  });
  await task.step("printf ' second' >> a.bin");
  await task.deliver();
  expect([...lfs.objects.values()].map(String)).toContain("first second");

  await repo.commit({ "a.bin": lfs.add("theirs"), "lost.bin": lfsPointer("lost") }, "Paint", BRANCH);
  await task.step("printf mine > a.bin");
  expect(await task.merge()).toMatchObject({
    marked: [],
    replaced: ["a.bin"],
    warnings: [expect.stringContaining("lost.bin")],
  });
  await task.rebuild();
  expect(await task.run("cat a.bin")).toBe("theirs");
  await task.rewind(task.baseline);
  expect(await task.run("cat a.bin; git status --short")).toBe("first");
});

test("a copied workspace gets only the LFS content that it lacks", async () => {
  const { repo, lfs, remote } = await lfsRepo();
  await repo.commit({ "a.bin": lfs.add("a"), "b.bin": lfs.add("b"), "late.bin": lfsPointer("late") });
  const first = await TestTask.setUp(repo, { remote });
  await repo.commit({ "b.bin": lfs.add("B") });
  lfs.transfers.length = 0;
  const task = await TestTask.startOver(first, repo, { remote });
  expect(await task?.run("git status --short; cat a.bin b.bin")).toBe("aB");
  expect(lfs.transfers.map(({ oid }) => oid)).toEqual([hash("sha256", "B")]);
  lfs.add("late");
  expect(await TestTask.startOver(first, repo, { remote })).toBeNull();
});

test("content that the task does not store takes none of its room", async () => {
  const { repo, lfs, remote } = await lfsRepo();
  await repo.commit({ "large.bin": lfs.add("x".repeat(5000)) });
  const task = await TestTask.start(repo, { remote, limits: { changedBytes: 1000 } });
  await task.step("echo 1 > a");
  await task.deliver();
  await repo.commit({ "theirs.bin": lfs.add("y".repeat(5000)) }, "Paint", BRANCH);
  await task.merge();
  expect(pathsOf((await task.step("echo 2 > b"))?.files)).toEqual(["b"]);
  await task.step("tr x z < large.bin > alike.bin; git mv large.bin moved.bin");
  expect(pathsOf(task.checkpoint.leftOut)).toEqual(["alike.bin"]);
});

test("cached content goes when it is not used, and comes back when it is needed", async () => {
  const { repo, lfs, remote } = await lfsRepo();
  await repo.commit({ "a.bin": lfs.add("sesame"), "b.bin": lfs.add("b") });
  const task = await TestTask.start(repo, { remote });
  const mirror = join(task.folder, "mirror");
  const files = ["sesame", "b"].map((content) => join(mirror, objectPath(hash("sha256", content))));
  const keptAfter = async (use?: () => Promise<unknown>): Promise<boolean[]> => {
    for (const file of files.filter(existsSync)) await utimes(file, 0, 0);
    await use?.();
    await pruneLfsCache(mirror, 86_400_000);
    return files.map(existsSync);
  };
  const restoreB = async (): Promise<void> => {
    await task.step(`rm b.bin /var/nightjar/git/${objectPath(hash("sha256", "b"))}`);
    await task.rewind(task.baseline);
    expect(await task.run("cat b.bin")).toBe("b");
  };
  expect(await keptAfter(restoreB)).toEqual([false, true]);
  expect(await keptAfter()).toEqual([false, false]);
  await restoreB();
  // The base's version shows that the value is not new.
  task.secrets = [{ name: "KEY", spellings: ["sesame"] }];
  await task.step("printf ' seeds' >> a.bin");
  expect(pathsOf((await task.deliver()).files)).toEqual(["a.bin"]);
});

test("redirects are followed without the token, not for ever, and not from a public remote to a private address", async () => {
  const { repo, lfs, remote, server } = await lfsRepo();
  await repo.commit({ "a.bin": lfs.add("a"), "loop.bin": lfs.add("loop") });
  const storage = closing(await startGitHttpServer(repo));
  const tokens: unknown[] = [];
  storage.intercept = ({ headers }, response) =>
    Boolean(tokens.push(headers.authorization) && response.end("a"));
  server.intercept = async (request, response) => {
    const { url = "", headers } = request;
    if (url.startsWith("/content/")) {
      const location = url.endsWith(hash("sha256", "a")) ? storage.url : url;
      return Boolean(response.writeHead(302, { location }).end());
    }
    if (!url.endsWith("/batch")) return false;
    const { objects } = (await json(request)) as { objects: { oid: string }[] };
    const answers = objects.map(({ oid }) => {
      const download = { href: `http://${headers.host}/content/${oid}`, header: { Authorization: "Signed" } };
      return { oid, actions: { download } };
    });
    return Boolean(response.end(JSON.stringify({ objects: answers })));
  };
  const task = await TestTask.start(repo, { remote });
  expect(task.warnings).toEqual([expect.stringMatching(/: loop.bin\. .*more than 10 times/)]);
  expect(await task.run("cat a.bin")).toBe("a");

  // The resolver's answer is only judged. Connections still go to the test's server.
  const asPublic = await TestTask.start(repo, {
    remote: { ...remote, url: remote.url.replace("127.0.0.1", "localhost") },
    route: { resolve: async () => ["93.184.216.34"] },
    policy: denying({ read: /loop/ }),
  });
  expect(asPublic.warnings).toEqual([expect.stringMatching(/: a.bin\. .*private address/)]);
  expect(tokens).toEqual([undefined]);
});
