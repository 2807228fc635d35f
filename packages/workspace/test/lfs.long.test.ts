import { hash } from "node:crypto";
import { lfsPointer } from "@nightjar/testing/git-lfs-server";
import { startGitSshServer } from "@nightjar/testing/git-server-ssh";
import { expect, test } from "vitest";
import { makeDeployKey } from "../src/index.ts";
import { BRANCH, closing, denying, lfsRepo, TestTask } from "./harness.ts";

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
