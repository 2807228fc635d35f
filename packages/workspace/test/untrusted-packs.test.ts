import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Sandbox } from "@nightjar/sandbox/contract";
import { expect, test } from "vitest";
import { fixture, TestTask } from "./harness.ts";

const BLOB = "blob=$(echo x | git hash-object -w --stdin)";
const entry = (name: string): string => `tree=$(printf '100644 blob %s\\t${name}\\n' $blob | git mktree)`;
const WHOLE = "git rev-list --objects $tree | git pack-objects -q --stdout";

/** A sandbox whose git answers with this tree and pack, whatever the workspace holds. */
function answering(sandbox: Sandbox, tree: string, pack: Buffer): Sandbox {
  const answers: Record<string, Buffer> = { stage: Buffer.from(`${tree}\0`), pack };
  const exec: Sandbox["exec"] = async (request) => {
    const stdout = answers[request.argv[4] ?? ""];
    return stdout ? { exitCode: 0, ending: "exited", stdout, stderr: "" } : sandbox.exec(request);
  };
  return { exec } as Sandbox;
}

const BAD_ANSWERS: [string, string, string, RegExp][] = [
  ["a .git entry", entry(".git"), WHOLE, /hasDotgit/],
  ["a .git entry as Windows spells it", entry("GIT~1"), WHOLE, /hasDotgit/],
  ["a path that climbs out", entry(".."), WHOLE, /hasDotdot/],
  ["a tree without its file", entry("f"), "echo $tree | git pack-objects -q --stdout", /did not receive/],
  ["a pack without the tree", entry("f"), "echo $blob | git pack-objects -q --stdout", /objects missing/],
  ["a file in the place of a tree", "tree=$blob", WHOLE, /objects missing/],
  ["a pack that is cut short", entry("f"), `${WHOLE} | head -c 40`, /not valid/],
];

test("refuses unsafe, incomplete and damaged packs, and keeps them out of the mirror", async () => {
  const task = await TestTask.start(await fixture({ a: "a\n" }));
  const mirrorPacks = await readdir(join(task.folder, "mirror/objects/pack"));
  for (const [name, makeTree, makePack, message] of BAD_ANSWERS) {
    const printed = await task.run(
      `echo changed > a; ${BLOB}; ${makeTree}; echo $tree; ${makePack} | base64 -w0`,
    );
    const [tree = "", pack = ""] = printed.split("\n");
    const capture = task.git.capture(
      answering(task.sandbox, tree, Buffer.from(pack, "base64")),
      task.checkpoint,
    );
    await expect(capture, name).rejects.toMatchObject({
      code: "checkpoint",
      message: expect.stringMatching(message),
    });
  }
  expect(await readdir(join(task.folder, "mirror/objects/pack"))).toEqual(mirrorPacks);
});

test("a tree with a .git entry is not delivered, even when it came with the repo's history", async () => {
  const repo = await fixture({ a: "a\n" });
  const addUnsafeCommit = `!${BLOB}; ${entry(".git")}; echo $tree; git update-ref HEAD $(git commit-tree -m Safe -p $(git commit-tree -m Unsafe $tree) HEAD^{tree})`;
  const tree = await repo.git("-c", `alias.unsafe=${addUnsafeCommit}`, "unsafe");
  const task = await TestTask.start(repo);
  task.checkpoint = { ...task.checkpoint, tree };
  await expect(task.deliver()).rejects.toThrow("unsafe path");
  expect(await repo.branches()).toEqual(["main"]);
});
