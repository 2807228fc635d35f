import { join } from "node:path";
import { startGitHttpServer } from "@nightjar/testing/git-server";
import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { watchBranches } from "../src/branch-watch.ts";
import { Folders } from "../src/folders.ts";
import { ADMIN, DONE, startRig, steps, write } from "./harness.ts";

async function startWatching() {
  const rig = await startRig({ script: steps(write("a", "1"), DONE, DONE, write("b", "2")) });
  const folders = new Folders(join(rig.folder, "watcher"));
  const services = { store: rig.store, folders, route: {}, logger: pino({ level: "silent" }) };
  return { rig, watch: () => watchBranches(services) };
}

test.runIf(IS_FULL_RUN)(
  "a verdict is stale from someone else's push until the task's next commit",
  async () => {
    const { rig, watch } = await startWatching();
    const task = await rig.submit();
    const { branch, lastSeq } = await task.settles("finished");
    await watch();
    expect((await task.get()).movedTo).toBeNull();

    const theirs = await rig.git.commit({ notes: "n" }, "Review", branch);
    await Promise.all([watch(), watch()]);
    expect((await task.all("branch.moved")).map(({ data }) => data)).toEqual([{ commit: theirs }]);

    await task.say("Only a question");
    expect(await task.settles("finished")).toMatchObject({ verdict: "noChange", movedTo: theirs });
    await rig.store.commands.rewind(task.id, { seq: lastSeq }, ADMIN);
    expect(await task.settles("waiting", "rewound")).toMatchObject({ movedTo: theirs });
    await task.say("Again");
    await task.settles("finished");
    await task.say("Add a file");
    await task.settles("finished");
    await watch();
    expect((await task.get()).movedTo).toBeNull();

    await rig.git.git("branch", "-D", branch);
    await watch();
    expect(await task.all("branch.moved")).toHaveLength(1);
  },
);

test("a remote is asked once for all workers, and not at all without an open branch", async () => {
  const { rig, watch } = await startWatching();
  const forge = await startGitHttpServer(rig.git);
  onTestFinished(() => forge.close());
  const repo = await rig.store.repos.create({ name: "forge", url: forge.url });
  await (await rig.submit({ repoId: repo.id })).settles("finished");
  await rig.worker.stop();
  let listings = 0;
  forge.intercept = ({ url }) => {
    if (url?.includes("info/refs")) listings += 1;
    return false;
  };
  const endRest = () => rig.store.db.idempotencyKey.deleteMany();

  await endRest();
  await Promise.all([watch(), watch(), watch()]);
  expect(listings).toBe(1);

  await endRest();
  await rig.store.db
    .$executeRaw`UPDATE tasks SET progress = progress || '{"pullRequest": {"state": "merged"}}'`;
  await watch();
  await rig.store.db
    .$executeRaw`UPDATE tasks SET progress = progress || '{"pullRequest": null}', "updatedAt" = '2020-01-01'`;
  await watch();
  expect(listings).toBe(1);
});
