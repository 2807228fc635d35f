import { startGitHub } from "@nightjar/testing/github";
import { hasGo, startGitLab } from "@nightjar/testing/gitlab";
import { requires } from "@nightjar/testing/requirements";
import { expect, test } from "vitest";
import { startMocked } from "./mocked.ts";
import { CHECK, FIX } from "./scene.ts";

test.runIf(requires("Go", hasGo))(
  "on GitLab, an issue becomes a merge request, and a review a new commit",
  async () => {
    const gitlab = await startGitLab();
    const rig = await startMocked(gitlab, { repo: { checks: [CHECK], repairRounds: 0 } });
    const { remote, maintainer } = rig;
    await rig.connect({ auth: { type: "token", token: maintainer.token }, triggers: "polling" });
    await rig.poll();
    await remote.openIssue(maintainer, { title: "Sums", body: "@nightjar RUN(touch first.txt)" });
    await rig.poll();
    const task = await rig.onlyTask();
    expect(await task.settles("finished")).toMatchObject({
      verdict: "failing",
      pullRequest: { number: 1, draft: true },
    });

    const comments = [1, 2].map((line) => ({ path: "add.js", line, text: `RUN(${FIX})` }));
    await remote.review(maintainer, 1, { state: "changesRequested", body: "Not yet.", comments });
    gitlab.advance(60_000);
    await rig.poll();
    await task.logs("turn.finished", 2);
    expect(await task.all("message.sent")).toHaveLength(2);
    expect(await remote.pullRequests()).toMatchObject([
      { draft: false, body: expect.stringMatching(/^## ✅ Verified/) },
    ]);
  },
);

test("a forge that stays down is tried again after longer and longer pauses", async () => {
  const github = await startGitHub();
  const rig = await startMocked(github);
  await rig.connect({ auth: { type: "token", token: rig.maintainer.token } });
  await github.stop();
  github.stop = async () => {};
  const task = await rig.submit({ prompt: `RUN(${FIX})` });
  await task.logs("delivery.failed", 3);
  const pausesMs = (await task.all("delivery.failed")).map(
    ({ at, data }) => Date.parse(data.retryAt ?? "") - Date.parse(at),
  );
  expect(pausesMs[0]).toBeLessThanOrEqual(2000);
  expect(pausesMs[2]).toBeGreaterThan(4000);
});
