import { startGitHub } from "@nightjar/testing/github";
import { hasGo, startGitLab } from "@nightjar/testing/gitlab";
import { requires } from "@nightjar/testing/requirements";
import { expect, test, vi } from "vitest";
import { startMocked } from "./mocked.ts";
import { FIX } from "./scene.ts";

test("a forge that no admin chose may refuse, and the task still finishes", async () => {
  const rig = await startMocked(await startGitHub());
  await rig.connect({ auth: { type: "token", token: "only-for-pushing" } });
  // Only github.com and gitlab.com imply a forge.
  const chosen = await rig.store.forges.connection(rig.repo.id);
  vi.spyOn(rig.store.forges, "connection").mockResolvedValue(chosen && { ...chosen, isImplied: true });
  const task = await rig.submit({ prompt: `RUN(${FIX})` });
  expect(await task.settles("finished")).toMatchObject({ commit: expect.any(String), pullRequest: null });
  expect((await task.all("notice")).map(({ data }) => data.message)).toContainEqual(
    expect.stringMatching(/could not be saved.*401/),
  );
});

test("with no delivery at all, early CI is read, and checks follow closing, reopening and deleting", async () => {
  const rig = await startMocked(await startGitHub());
  const { store, remote } = rig;
  await rig.connect({
    auth: { type: "token", token: rig.maintainer.token },
    triggers: "webhook",
    maxFollowUps: 0,
  });
  const commit = remote.commit;
  remote.commit = async (...change) => {
    const pushed = await commit(...change);
    await remote.setStatuses(pushed, [{ name: "unit", state: "failure" }]);
    return pushed;
  };
  const task = await rig.submit({ prompt: `RUN(${FIX})` });
  await task.settles("finished");
  await expect
    .poll(async () => (await store.forges.describe(rig.repo.id, "")).recent)
    .toMatchObject([{ outcome: expect.stringMatching(/^Failed CI on pull request 1/) }]);

  async function stateAfterCheck() {
    await store.db.forgeLink.updateMany({ data: { checkedAt: new Date(0) } });
    for (const { id: taskId, ...place } of await store.forgeLinks.takeUnchecked())
      await store.forgeJobs.add(place, { key: taskId, work: { kind: "check", taskId } });
    return (await task.get()).pullRequest?.state;
  }
  await remote.close(1);
  await expect.poll(stateAfterCheck).toBe("closed");
  await remote.reopen(1);
  await expect.poll(stateAfterCheck).toBe("open");
  remote.state.threads.length = 0;
  await expect.poll(stateAfterCheck).toBe("closed");
});

test.runIf(requires("Go", hasGo))(
  "a confidential issue and an edited one start nothing, and say why",
  async () => {
    const gitlab = await startGitLab();
    const rig = await startMocked(gitlab);
    const { remote, maintainer } = rig;
    await rig.connect({ auth: { type: "token", token: maintainer.token }, triggers: "polling" });
    await rig.poll();
    const outcomes = async () =>
      (await rig.store.forges.describe(rig.repo.id, "")).recent.map(({ outcome }) => outcome);
    await remote.openIssue(maintainer, { title: "A hole", body: "@nightjar" });
    for (const thread of remote.state.threads) thread.isConfidential = true;
    await rig.poll();
    await expect.poll(outcomes).toEqual([expect.stringContaining("the issue is confidential")]);

    const connection = await rig.store.forges.connection(rig.repo.id);
    const happening = {
      key: "issue:2",
      type: "issueOpened",
      issue: 2,
      text: "",
      actor: "maintainer",
      url: "",
      isEdited: true,
    } as const;
    if (connection)
      await rig.store.forgeJobs.add(connection, {
        key: happening.key,
        work: { kind: "happening", happening },
      });
    await expect.poll(outcomes).toContainEqual(expect.stringContaining("may have edited it"));
    expect(await rig.store.db.task.count()).toBe(0);
  },
);
