import { expect, test, vi } from "vitest";
import { openMirror } from "../src/index.ts";
import { BRANCH, denying, fixture, pathsOf, TestTask, temporaryFolder } from "./harness.ts";

const HIDING = denying({ read: /(^|\/)\.env(?!\.example)|^vault\/|\.key$/ });
const ODD = "odd [a]*\\ \nné.key";
const PLAIN_FILES = {
  "app.txt": "app\n",
  ".gitignore": ".env\n",
  ".env": "CANARY now\n",
  "config/.env.prod": "CANARY prod\n",
  "config/app.ini": "ini\n",
  "vault/deep/token": "CANARY vault\n",
};
const FILES = { ...PLAIN_FILES, [ODD]: "CANARY odd\n" };
/** Counts in every object of both git folders, and in every file. */
const CANARIES = `{ git cat-file --batch-all-objects --batch; cat $(find . -name .git -prune -o -type f -print) ; } 2>/dev/null | grep -ac CANARY || true`;
const PRIVATE = `export GIT_WORK_TREE=/workspace GIT_DIR=$(dirname $(cat .git/objects/info/alternates))`;

async function repoWithHistory() {
  const repo = await fixture({ ...PLAIN_FILES, ".env": "CANARY old\n", "gone.key": "CANARY gone\n" });
  await repo.commit({ "notes.txt": "CANARY moved\n", "gone.key": null }, "Expose");
  await repo.commit({ "notes.txt": null, "moved.key": "CANARY moved\n" });
  await repo.commit({ "side.txt": "side\n" }, "Side", "side");
  await repo.commit({ "moved.key": null, ".env": FILES[".env"] });
  await repo.git("merge", "--no-commit", "side");
  await repo.commit({ "merged.key": "CANARY only in a merge\n" }, "Merge");
  await repo.commit({ "merged.key": null, "side.txt": null });
  return repo;
}

test("no version of a denied file is in the sandbox, and git works without them", async () => {
  const repo = await repoWithHistory();
  const open = await TestTask.start(repo);
  expect(await open.run(`git cat-file --batch-all-objects --batch | grep -ac CANARY`)).toBe("7");
  expect(await open.run("git remote; git config core.sparseCheckout || true")).toBe("");

  const task = await TestTask.start(repo, { policy: HIDING });
  expect(pathsOf(await task.git.hiddenFiles())).toEqual([".env", "config/.env.prod", "vault/deep/token"]);
  expect(await task.run(CANARIES)).toBe("0");
  expect(await task.run("git status --porcelain; git diff HEAD; ls -A")).toBe(
    ".git\n.gitignore\napp.txt\nconfig",
  );
  await expect(task.run("git show HEAD:.env")).rejects.toThrow("a Read rule hides");
  expect(await task.step("git log --oneline && git log -p -- app.txt")).toBeNull();

  await task.step(`
    echo more >> app.txt; echo new > new.txt; git stash -u; git stash pop
    git checkout -b other; git add -A; git commit -m Mine
    for commit in $(git rev-list --invert-grep --grep=Expose main); do git checkout $commit; test -z "$(git status --porcelain)"; done
    git checkout ${BRANCH}; git merge other; git gc; git fsck`);
  expect(await task.run("git diff --name-status main")).toBe("M\tapp.txt\nA\tnew.txt");
  await task.rebuild();
  expect(await task.run(`git status --porcelain; git log -1 --format=%s; ${CANARIES}`)).toBe("Mine\n0");
  await task.deliver();
  expect(await repo.filesAt(BRANCH)).toEqual({
    ...PLAIN_FILES,
    "app.txt": "app\nmore\n",
    "new.txt": "new\n",
  });
});

test("a readable file keeps content that a hidden one shares", async () => {
  const files = { ".env": "A=1\n", ".env.example": "A=1\n", "empty.key": "", "b.key": "same\n" };
  const repo = await fixture(files);
  const task = await TestTask.start(repo, { policy: HIDING });
  expect(await task.run("git show HEAD:.env.example; ls -A")).toBe("A=1\n.env.example\n.git");
  expect(pathsOf((await task.step("touch empty; echo same > same"))?.files)).toEqual(["empty", "same"]);
  await task.rebuild();
  expect(await task.run("cat empty same; ls")).toBe("same\nempty\nsame");
  await task.deliver();
  expect(await repo.filesAt(BRANCH)).toEqual({ ...files, empty: "", same: "same\n" });
});

test("whatever happens at their paths, hidden files reach the branch unchanged", async () => {
  const repo = await fixture(FILES);
  const task = await TestTask.start(repo, { policy: HIDING, setup: "echo by setup > .env" });
  expect(pathsOf(task.baseline.leftOut)).toEqual([".env"]);
  await task.step("rm -r config; echo file > config; echo mine > .env.local; ln -s /tmp vault");
  expect(pathsOf(task.checkpoint.leftOut)).toEqual([".env", ".env.local", "config", "vault"]);
  await task.step(
    "rm config vault; git rm -q --cached --sparse -r vault .env; git add -A; git commit -qm Gone",
  );
  await task.step("rm -rf .git; echo more >> app.txt");
  await task.rewind(task.checkpoint);
  expect(await task.run(`cat .env; ${CANARIES}`)).toBe("by setup\n0");
  await task.deliver();
  const { "config/app.ini": _, ...kept } = FILES;
  expect(await repo.filesAt(BRANCH)).toEqual({ ...kept, "app.txt": "app\nmore\n" });
});

test("naming a hidden blob at a readable path does not fetch it, and mending sends none", async () => {
  const repo = await fixture(FILES);
  const task = await TestTask.start(repo, { policy: HIDING });
  const name = `git update-index --add --cacheinfo 100644,${await repo.git("rev-parse", "HEAD:.env")},leak`;
  const captures = [
    await task.step(`(${PRIVATE}; ${name}; git update-index --assume-unchanged leak); echo 1 > one`),
    await task.step(`(${PRIVATE}; git update-index --force-remove .env); echo 2 > two`),
    await task.step(`(${PRIVATE}; rm -r $GIT_DIR); echo 3 > three`),
  ];
  expect(captures.map((capture) => pathsOf(capture?.files))).toEqual([["one"], ["two"], ["three"]]);
  await task.step(
    `${name}; git update-ref HEAD $(git commit-tree -p HEAD -m Leak $(git write-tree --missing-ok))`,
  );
  expect(await task.run(CANARIES)).toBe("0");
  await task.rebuild();
  expect(await task.run(`git log -1 --format=%s; ${CANARIES}`)).toBe("Leak\n0");
  await task.deliver();
  expect(await repo.filesAt(BRANCH)).toEqual({ ...FILES, one: "1\n", two: "2\n", three: "3\n" });
});

test("people's changes to hidden files stay on the branch, and out of the sandbox and the log", async () => {
  const repo = await fixture(FILES);
  const task = await TestTask.start(repo, { policy: HIDING });
  await task.step("echo more >> app.txt; git commit -am Mine; git checkout main; git checkout -");
  expect(await task.run("git status --porcelain")).toBe("");
  await task.deliver();
  const theirs = { ".env": "CANARY theirs\n", "new.key": "CANARY new\n", "theirs.txt": "theirs\n" };
  await repo.commit({ ...theirs, "config/.env.prod": null }, "Rotate", BRANCH);
  const merge = await task.merge();
  expect(pathsOf(merge.files)).toEqual(["theirs.txt"]);
  expect(`${merge.patch}${await task.git.diff(task.baseline, task.checkpoint)}`).not.toContain("CANARY");
  expect(await task.run(`cat theirs.txt; ${CANARIES}`)).toBe("theirs\n0");
  await task.rebuild();
  await task.step("echo again >> app.txt");
  await task.deliver();
  const { "config/.env.prod": _, ...kept } = FILES;
  expect(await repo.filesAt(BRANCH)).toEqual({ ...kept, ...theirs, "app.txt": "app\nmore\nagain\n" });
});

test("a file that is excepted is no deletion in the old sandbox, and is in the next", async () => {
  const repo = await fixture(FILES);
  const task = await TestTask.start(repo, { policy: HIDING });
  expect(await task.git.hidesOtherFiles(task.checkpoint)).toBe(false);
  task.policy = denying({ read: /^vault\// });
  await task.reopen();
  expect(await task.git.hidesOtherFiles(task.checkpoint)).toBe(true);
  await task.rewind(task.checkpoint);
  expect(pathsOf((await task.step("echo 1 > one"))?.files)).toEqual(["one"]);
  await task.rebuild();
  expect(await task.git.hidesOtherFiles(task.checkpoint)).toBe(false);
  expect(await task.run("cat .env; git status --porcelain")).toBe("CANARY now\n?? one");
});

test("a later deny takes in history and the agent's own files, and leaves their changes undelivered", async () => {
  const repo = await fixture({ "a.txt": "a\n", "old.key": "CANARY old\n", ".env": "CANARY\n" });
  await repo.commit({ "old.key": null });
  const task = await TestTask.start(repo);
  await task.step("echo CANARY mine >> .env; echo CANARY made > made; git add -A; git commit -m Mine");
  for (const read of [/^old/, /^made/]) {
    task.policy = denying({ read });
    expect(await task.git.hidesOtherFiles(task.checkpoint)).toBe(true);
  }
  task.policy = denying({ read: /^(old|made|\.env)/ });
  await task.rebuild();
  expect(await task.git.hidesOtherFiles(task.checkpoint)).toBe(false);
  expect(await task.run(`git status --porcelain; ${CANARIES}`)).toBe("0");
  expect(await task.push()).toMatchObject({ commit: null, leftOut: [".env", "made"] });
  await task.step("echo b > a.txt");
  const unlogged = await task.push();
  expect(await task.deliver()).toMatchObject({ commit: unlogged.commit, leftOut: [".env", "made"] });
  expect(await repo.filesAt(BRANCH)).toEqual({ "a.txt": "b\n", ".env": "CANARY\n" });
});

test("a mirror that has read one history still finds what later commits add", async () => {
  const repo = await fixture({ "a.txt": "a\n" });
  const folder = await temporaryFolder();
  const mirror = await openMirror({
    folder: `${folder}/mirror`,
    remote: { url: repo.path, credential: null },
  });
  const hiddenOn = async (branch: string) => {
    const options = { folder: `${folder}/task`, base: await mirror.pin(branch), branch: BRANCH };
    return pathsOf(await (await mirror.openTask({ ...options, policy: async () => HIDING })).hiddenFiles());
  };
  expect(await hiddenOn("main")).toEqual([]);
  await repo.commit({ "side.key": "x" }, "Side", "side");
  await repo.commit({ ".env": "x" });
  expect([await hiddenOn("side"), await hiddenOn("main")]).toEqual([["side.key"], [".env"]]);
});

test.each([
  { policy: HIDING, outcome: "unresolved delta" },
  { policy: denying({}), outcome: "taken" },
])("a pack of deltas against the worker's blobs: $outcome", async ({ policy, outcome }) => {
  const repo = await fixture({
    ".env": "CANARY\n",
    long: Array.from({ length: 2000 }, (_, n) => n).join("\n"),
  });
  const task = await TestTask.start(repo, { policy });
  await task.run("echo more >> long");
  const exec = task.sandbox.exec.bind(task.sandbox);
  vi.spyOn(task.sandbox, "exec").mockImplementation((request) =>
    exec(
      request.argv[4] === "pack" ? { ...request, argv: request.argv.with(5, task.checkpoint.tree) } : request,
    ),
  );
  expect(await task.step("true").then(() => "taken", String)).toContain(outcome);
});
