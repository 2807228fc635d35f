import { join } from "node:path";
import type { FixtureRepo } from "@nightjar/testing/git-fixtures";
import { uncommitted } from "@nightjar/testing/uncommitted";
import { expect, test } from "vitest";
import { openMirror, type PatchFit } from "../src/index.ts";
import { BRANCH, denying, fixture, LINES, temporaryFolder } from "./harness.ts";

const POLICY = denying({ read: /^secret/, edit: /^locked/ });
const FILES = { "a.txt": LINES, "secret.env": "KEY=hunter2\n", "locked/b.txt": "b\n" };

async function fitterFor(repo: FixtureRepo) {
  const folder = await temporaryFolder();
  const remote = { url: repo.path, credential: null };
  const mirror = await openMirror({
    folder: join(folder, "mirror"),
    remote,
    limits: { fileBytes: 1024 * 1024 },
  });
  const base = await mirror.pin(null);
  const git = await mirror.openTask({
    folder: join(folder, "task"),
    base,
    branch: BRANCH,
    policy: async () => POLICY,
  });
  return (patch: Buffer | string, commit = base.baseCommit ?? ""): Promise<PatchFit> =>
    git.fitPatch(Buffer.from(patch), commit);
}

const refusal = (words: string | RegExp) => ({ refusal: expect.stringMatching(words) });

test("a patch is carried onto a base that has moved on, byte for byte, unless the two conflict", async () => {
  const repo = await fixture({ ...FILES, "old name.txt": "moved\n", "gone.txt": "gone\n" });
  const changes = {
    ...{ "old name.txt": null, "new/名前 \t.txt": "moved\n", "gone.txt": null, empty: "" },
    ...{
      "crlf.txt": "\ufeffa \r\nb",
      "latin1.txt": Buffer.from("café\n", "latin1"),
      "x.bin": Buffer.from([0, 255]),
    },
  };
  const patch = await uncommitted(repo, { ...changes, "a.txt": LINES.replace("1", "one") });
  const rival = await uncommitted(repo, { "a.txt": LINES.replace("9", "IX") });
  await repo.commit({ "a.txt": LINES.replace("9", "nine") });
  const fit = await fitterFor(repo);
  await repo.commit({ ...changes, "a.txt": LINES.replace("1", "one").replace("9", "nine") });

  expect(await fit(patch.bytes, patch.commit)).toEqual({ tree: await repo.git("rev-parse", "HEAD^{tree}") });
  expect(await fit(rival.bytes, rival.commit)).toEqual({ conflicts: ["a.txt"] });
  expect(await fit(rival.bytes)).toEqual(refusal(/does not apply.*a\.txt/));
  expect(await fit(rival.bytes, "a".repeat(40))).toEqual(refusal("the branch main does not hold"));
  expect(await fit("Not a patch\n")).toEqual(refusal("cannot be read"));
});

test("a patch cannot change, copy, probe or name by id what the policy denies", async () => {
  const repo = await fixture(FILES);
  const fit = await fitterFor(repo);
  const hiddenId = await repo.git("rev-parse", "HEAD:secret.env");
  const guess = (key: string) => `--- a/secret.env\n+++ b/secret.env\n@@ -1 +1 @@\n-KEY=${key}\n+KEY=x\n`;
  const moved = (verb: string) =>
    `diff --git a/secret.env b/open\nsimilarity index 100%\n${verb} from secret.env\n${verb} to open\n`;

  for (const patch of [guess("hunter2"), guess("wrong"), moved("copy"), moved("rename")]) {
    expect(await fit(patch)).toEqual({
      refusal: "The repo layer's rule Read(test) denies files that the patch touches: secret.env.",
    });
  }
  const byId = `diff --git a/open b/open\nnew file mode 100644\nindex ${"0".repeat(40)}..${hiddenId}\nBinary files /dev/null and b/open differ\n`;
  expect(await fit(byId)).toEqual(refusal(/does not apply.*open/));
  expect(await fit((await uncommitted(repo, { "locked/new.txt": "x\n" })).bytes)).toEqual(
    refusal(/Edit\(test\).*locked\/new\.txt/),
  );
});

test("what no checkpoint or push could hold is refused by name", async () => {
  const repo = await fixture({ ...FILES, ".gitattributes": "*.psd filter=lfs\n" });
  const fit = await fitterFor(repo);
  const added = (path: string, mode: string, line: string) =>
    `diff --git a/${path} b/${path}\nnew file mode ${mode}\n--- /dev/null\n+++ b/${path}\n@@ -0,0 +1 @@\n+${line}\n`;
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 5\n`;

  expect(await fit(added(".git/config", "100644", "x"))).toEqual(refusal(/\.git\/config/));
  expect(await fit(added("../outside", "100644", "x"))).toEqual(refusal(/\.\.\/outside/));
  expect(await fit(added("lib", "160000", `Subproject commit ${"a".repeat(40)}`))).toEqual(
    refusal("submodule: lib"),
  );
  expect(await fit((await uncommitted(repo, { "art.psd": pointer })).bytes)).toEqual(
    refusal("LFS files: art.psd"),
  );
  expect(await fit((await uncommitted(repo, { "big.bin": Buffer.alloc(2 ** 21) })).bytes)).toEqual(
    refusal(/1 MiB.*big\.bin/),
  );
});
