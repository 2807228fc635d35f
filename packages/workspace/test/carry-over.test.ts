import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import { expect, test } from "vitest";
import { BRANCH, denying, fixture, pathsOf, TestTask } from "./harness.ts";

const OTHER = "nightjar/other-999";

test("a copied workspace moves to a later base, and keeps setup's work and the files' times", async () => {
  const policy = denying({ read: /\.env/ });
  const repo = await fixture({
    ".gitignore": "deps/\n",
    ".env": "first secret",
    lock: "1",
    a: "a",
    b: "b",
    edited: "1",
    "gone/file": "1",
    "turns/file": "1",
  });
  await repo.git("branch", "old");
  const setup =
    "mkdir deps; echo d > deps/d; echo 2 > lock; echo n > new; echo mine > .env; git config x.y z";
  const first = await TestTask.setUp(repo, { policy, setup, branch: OTHER, baseBranch: "old" });
  await first.run("touch -d 2020-01-01 a b; GIT_DIR=/var/nightjar/git git update-index -q --refresh");
  await repo.commit({ "gone/file": null, "turns/file": null, ".env": "second secret", "sub/.env": "third" });
  await repo.git("clean", "-fd");
  const base = await repo.commit({ edited: "2", turns: "file", "added/file": "1" });

  const task = await TestTask.startOver(first, repo, { policy });
  if (!task) throw new Error("It was refused.");
  // This goes by the index's file times and inodes alone, so it would list each file that needs hashing again.
  expect(await task.run("git diff-files --name-only")).toBe("lock");
  expect(await task.run("git status --short --branch; git rev-parse HEAD; git config x.y")).toBe(
    `## ${BRANCH}\n M lock\n?? new\n${base}\nz`,
  );
  expect(await task.run("git branch --format='%(refname:short)'; grep -rl other-999 .git || true")).toBe(
    `main\n${BRANCH}`,
  );
  expect(await task.run("echo *; cat edited turns .env deps/d; date -r a +%Y")).toBe(
    "a added b deps edited lock new turns\n2filemine\nd\n2020",
  );
  expect(
    await task.run("git cat-file --batch-all-objects --batch 2>&1 | grep -ac 'secret\\|third' || true"),
  ).toBe("0");

  // Of one size and one time, so only the inode gives it away.
  expect(pathsOf((await task.step("mv a b"))?.files)).toContain("b");
  await task.rewind(task.baseline);
  await task.step("echo 3 > edited");
  await task.deliver();
  expect(await repo.git("diff", "--name-only", "main", BRANCH)).toBe("edited");
});

test("a copied workspace is refused when the base has changed what setup did", async () => {
  const policy = denying({ read: /\.env/ });
  const repo = await fixture({ ".gitignore": "deps\n", lock: "1", open: "soon secret" });
  const first = await TestTask.setUp(repo, { policy, setup: "echo d > deps; echo 2 > lock", branch: OTHER });
  const cases = {
    lock: { lock: "3" },
    ignored: { "deps/d": "1" },
    hidden: { open: null, ".env": "soon secret" },
  };
  for (const [baseBranch, files] of Object.entries(cases)) {
    await repo.commit(files, "Change", baseBranch);
    expect(await TestTask.startOver(first, repo, { policy, baseBranch }), baseBranch).toBeNull();
  }
});

test.runIf(IS_FULL_RUN)(
  "a copied workspace serves the same base, and an unrelated one whose mirror never had it",
  async () => {
    const repo = await fixture({ same: "1", old: "1" });
    const first = await TestTask.setUp(repo, { setup: "echo n > new", branch: OTHER });
    const same = await TestTask.startOver(first, repo);
    expect(await same?.run("git status --short --branch; echo *")).toBe(`## ${BRANCH}\n?? new\nnew old same`);
    const unrelated = await TestTask.startOver(first, await fixture({ same: "1", fresh: "1" }));
    expect(await unrelated?.run("git status --short; git fsck --no-dangling; echo *")).toBe(
      "?? new\nfresh new same",
    );
  },
);

test.runIf(IS_FULL_RUN)(
  "a copied workspace keeps setup's commit for the same base, and can start out empty",
  async () => {
    const repo = await fixture({});
    const empty = await TestTask.setUp(repo, { setup: "echo n > new" });
    await repo.commit({ a: "1" });
    expect(await (await TestTask.startOver(empty, repo))?.run("git status --short; echo *")).toBe(
      "?? new\na new",
    );
    const first = await TestTask.setUp(repo, {
      setup: "git commit -q --allow-empty -m Setup",
      branch: OTHER,
    });
    expect(await (await TestTask.startOver(first, repo))?.run("git log -1 --format='%s%d'")).toBe(
      `Setup (HEAD -> ${BRANCH})`,
    );
    await repo.commit({ a: "2" });
    expect(await TestTask.startOver(first, repo)).toBeNull();
  },
);
