import { readdir, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import { expect, test } from "vitest";
import { portOf } from "../network/support.ts";
import { startShellRig } from "./support.ts";

const FILES = {
  ".gitignore": "deps\n",
  "package-lock.json": "1\n",
  "app.js": "one\n",
  "config.ini": "plain\n",
};
/** Each run leaves another stamp. */
const SETUP =
  "mkdir deps; echo $RANDOM$RANDOM$RANDOM >deps/stamp; echo tuned >config.ini; echo made >generated.txt";
const STAMP = "cat deps/stamp";

test("tasks that arrive together run setup once, and none can alter what the others start from", async () => {
  const count = IS_FULL_RUN ? 10 : 3;
  const rig = await startShellRig({ files: FILES, repo: { setup: SETUP }, settings: { concurrency: count } });
  const command = `${STAMP}; echo spoiled | tee deps/stamp ~/planted >mine.txt`;
  const runs = await Promise.all(Array.from({ length: count }, () => rig.run(command)));
  expect(runs.filter(({ ranSetup }) => ranSetup)).toHaveLength(1);
  const stamp = runs[0]?.output;
  expect(stamp).toMatch(/^\d+$/);
  expect(runs.map(({ output }) => output)).toEqual(runs.map(() => stamp));

  await rig.git.commit({ "app.js": "two\n" });
  const later = await rig.run(
    `${STAMP} app.js config.ini generated.txt; ls -A ~ | grep -c planted; echo x >mine.txt`,
  );
  expect(later).toMatchObject({ ranSetup: false, output: `${stamp}\ntwo\ntuned\nmade\n0` });
  expect(await later.task.all("environment.reused")).toHaveLength(1);
  expect(await later.task.delivered()).toEqual({ ...FILES, "app.js": "two\n", "mine.txt": "x\n" });

  await rig.git.commit({ "package-lock.json": "2\n" });
  expect((await rig.run(STAMP)).ranSetup).toBe(true);
});

test("what another branch, or looser Read rules, built is not for other tasks", async () => {
  const rig = await startShellRig({
    files: { ...FILES, "notes.txt": "canary\n" },
    repo: { setup: "cp app.js ~/built" },
  });
  await rig.git.commit({ "app.js": "planted\n" }, "Plant", "other");
  expect((await rig.run("cat ~/built", { baseBranch: "other" })).output).toBe("planted");
  expect((await rig.run("cat ~/built")).output).toBe("one");
  const blob = await rig.git.git("rev-parse", "HEAD:notes.txt");
  const settings = { permissions: { deny: ["Read(notes.txt)"] } };
  const strict = await rig.run(`git cat-file -p ${blob} 2>&1 | grep -c canary || true`, { settings });
  expect(strict).toMatchObject({ ranSetup: true, output: "0" });
});

test("a secret for setup is blanked before the snapshot, and one that cannot be is never shared", async () => {
  const rig = await startShellRig({ files: FILES, repo: { setup: 'echo "<$TOKEN>" >~/.npmrc' } });
  const save = (value: string) =>
    rig.store.repoSecrets.save(rig.repo.id, { name: "TOKEN", kind: "setup", value, attachment: null });
  await save("0123456789abcdef");
  await rig.run("true");
  expect(await rig.run("cat ~/.npmrc")).toMatchObject({ ranSetup: false, output: `<${"x".repeat(16)}>` });
  await save("too-short");
  expect((await rig.run("true")).notices.join()).toContain("not kept for other tasks, since a secret");
  expect((await rig.run("true")).ranSetup).toBe(true);
});

test.runIf(IS_FULL_RUN)(
  "the least recently used environment goes when they pass the limit, with the idle disks on it",
  async () => {
    const fill = "head -c 6000000 /dev/urandom >~/big";
    const rig = await startShellRig({
      repo: { setup: `${fill} # old` },
      settings: { environmentDiskMb: 10 },
    });
    const kept = () => readdir(join(rig.folder, "data/environments"));
    const first = await rig.run("echo work >mine.txt");
    const [old] = await kept();
    await rig.store.repos.update(rig.repo.id, { setup: `${fill} # new` });
    await rig.run("true");
    await expect.poll(kept).toEqual([expect.not.stringContaining(old ?? "")]);

    await first.task.say("Go on");
    expect(await first.task.delivered()).toMatchObject({ "mine.txt": "work\n" });
    expect(await first.task.all("environment.reused")).toHaveLength(1);
  },
);

test.runIf(IS_FULL_RUN)("setup runs again when its snapshot no longer fits, or is gone", async () => {
  const port = await portOf(createServer((_, response) => response.end("extra")));
  const setup = `${SETUP}; curl -fsS http://localhost:${port}/ >deps/extra || true`;
  const rig = await startShellRig({ files: FILES, repo: { setup } });
  const denied = { sandbox: { network: { deniedDomains: [`localhost:${port}`] } } };
  await rig.run("true", { settings: denied });
  expect((await rig.run("true")).ranSetup).toBe(true);
  expect(await rig.run("wc -c <deps/extra")).toMatchObject({ ranSetup: false, output: "0" });

  const settings = { sandbox: { network: { allowedDomains: [`localhost:${port}`] } } };
  await rig.store.repos.update(rig.repo.id, { settings });
  expect(await rig.run("cat deps/extra")).toMatchObject({ ranSetup: true, output: "extra" });

  await rig.git.commit({ "config.ini": "changed upstream\n" });
  expect((await rig.run("true")).ranSetup).toBe(true);
  expect((await rig.run("true")).ranSetup).toBe(false);

  await rm(join(rig.folder, "data/sandboxes/snapshots"), { recursive: true });
  expect(await rig.run("cat deps/extra")).toMatchObject({ ranSetup: true, output: "extra" });
});
