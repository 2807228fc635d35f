import { hash, randomBytes } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { lfsPointer } from "@nightjar/testing/git-lfs-server";
import { startGitHttpServer } from "@nightjar/testing/git-server";
import { expect, test } from "vitest";
import { LfsAddresses } from "../src/lfs-addresses.ts";
import { objectPath } from "../src/lfs-format.ts";
import { BRANCH, closing, denying, fixture, LFS_ATTRIBUTES, lfsRepo, TestTask } from "./harness.ts";

test("LFS files have their content, and changed ones are screened, uploaded and delivered as pointers", async () => {
  const { repo, lfs, remote } = await lfsRepo();
  const elsewhere = closing(await startGitHttpServer(repo));
  const large = randomBytes(5000).fill(0, 3, 4);
  await repo.commit({
    ".lfsconfig": `[lfs]\n\turl = ${elsewhere.url}/info/lfs\n`,
    "same.bin": lfs.add("same"),
    "edited.bin": lfs.add("old"),
    "large.bin": lfs.add(large),
    "hidden.bin": lfs.add("hidden"),
    "example.txt": lfsPointer("not tracked"),
  });
  const task = await TestTask.start(repo, {
    remote,
    policy: denying({ read: /hidden/ }),
    limits: { fileBytes: 1000, changedBytes: 2000 },
  });
  expect(task.warnings).toEqual([]);
  expect(
    await task.run("touch *.bin; git status --short; cat same.bin edited.bin; sha256sum < large.bin"),
  ).toBe(`sameold${hash("sha256", large)}  -`);
  expect(lfs.transfers.map(({ oid }) => oid)).not.toContain(hash("sha256", "hidden"));

  task.secrets = [{ name: "KEY", spellings: ["sesame"] }];
  await task.step("printf 'new\\0' > edited.bin; mv large.bin moved.bin; printf 'open sesame' > added.bin");
  await expect(task.push()).rejects.toThrow("secret KEY is in added.bin");
  expect(lfs.transfers.filter(({ method }) => method !== "GET")).toEqual([]);

  await task.step("printf added > added.bin");
  await task.rebuild();
  expect(await task.run("cat added.bin; wc -c < edited.bin; wc -c < moved.bin")).toBe("added4\n5000");
  expect(await task.step("true")).toBeNull();
  await task.step("printf more > more.txt");
  expect(task.checkpoint.leftOut).toEqual([]);
  await task.deliver();
  expect(await repo.filesAt(BRANCH)).toMatchObject({
    "same.bin": lfsPointer("same"),
    "edited.bin": lfsPointer("new\0"),
    "moved.bin": lfsPointer(large),
    "added.bin": lfsPointer("added"),
    "hidden.bin": lfsPointer("hidden"),
  });
  expect([...lfs.objects.values()].slice(4).map(String).sort()).toEqual(["added", "new\0"]);
  expect(lfs.transfers.filter(({ authorization }) => authorization)).toEqual([]);
  expect(elsewhere.authorizations).toEqual([]);
});

test("a repo registered by path gives and takes LFS content in its own folder", async () => {
  const repo = await fixture({ ...LFS_ATTRIBUTES, "a.bin": lfsPointer("content") });
  const fileOf = (content: string): string => join(repo.path, ".git", objectPath(hash("sha256", content)));
  await mkdir(dirname(fileOf("content")), { recursive: true });
  await writeFile(fileOf("content"), "content");
  const task = await TestTask.start(repo);
  await task.step("printf ' and more' >> a.bin");
  await task.deliver();
  expect(await readFile(fileOf("content and more"), "utf8")).toBe("content and more");
});

test.each([
  ["https://forge.test/r", "https://storage.test/x", null],
  ["https://forge.test/r", "http://storage.test/x", "not encrypted"],
  ["http://forge.test/r", "data:,x", "not encrypted"],
  ["https://forge.test/r", "https://inside.test/x", "private address, inside.test"],
  ["https://forge.test/r", "https://unknown.internal/x", "private address"],
  ["https://forge.test/r", "https://unknown.test/x", null],
  ["git@forge.test:r", "https://inside.test/x", "private address"],
  ["git@inside.test:r", "https://inside.test/x", null],
  ["https://inside.test/r", "https://inside.test:9000/x", null],
])("the LFS server of %s names %s: %s", async (remote, target, refusal) => {
  const known: Record<string, string[]> = {
    "forge.test": ["93.184.216.34"],
    "storage.test": ["93.184.216.34"],
    "inside.test": ["127.0.0.1"],
  };
  const addresses = new LfsAddresses(remote, {
    resolve: async (host) => known[host] ?? [],
    upstreamProxy: { url: "http://proxy.test", except: [] },
  });
  const checked = addresses.check(URL.parse(remote) ?? new URL(target), new URL(target));
  if (refusal) await expect(checked).rejects.toThrow(refusal);
  else await expect(checked).resolves.toBeUndefined();
});
