import { existsSync } from "node:fs";
import { glob, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createRepo } from "@nightjar/testing/git-fixtures";
import { expect, onTestFinished, test } from "vitest";
import { MAIN, Running } from "./command.ts";

const WITHOUT_NETWORK = "bwrap --die-with-parent --unshare-net --dev-bind / /".split(" ");

test("with no server and no network, --local leaves a proved branch and stops", async () => {
  const folder = await mkdtemp(join(tmpdir(), "nightjar-local-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  const repo = await createRepo({ "README.md": "Hello\n" }, { parent: folder });
  await writeFile(join(repo.path, "README.md"), "Mine\n");
  const place = {
    cwd: repo.path,
    env: { NIGHTJAR_DATA_DIR: join(folder, "data"), NIGHTJAR_SANDBOX: "bubblewrap" },
  };
  const args = ["run", "--local", "--json", "--check", "test -f new.txt", "Add a file"];
  const offline = [...WITHOUT_NETWORK, process.execPath, join(import.meta.dirname, "offline.ts")];

  const { code, stdout, stderr } = await new Running([...offline, MAIN, ...args], place).finish();
  expect(stderr).toBe(
    "Interfaces: lo\nLeft out: 1 uncommitted file (README.md). --changes takes your work along.\n",
  );
  expect(code).toBe(0);
  const { verdict, branch } = JSON.parse(stdout);
  expect(verdict).toBe("verified");
  expect(await repo.filesAt(branch)).toEqual({ "README.md": "Hello\n", "new.txt": "new\n" });
  expect(await repo.git("status", "--short", "--branch")).toBe("## main\n M README.md");
  expect(existsSync(join(folder, "data/local/1/postgres"))).toBe(true);
  await expect(Array.fromAsync(glob("data/**/postmaster.pid", { cwd: folder }))).resolves.toEqual([]);
});
