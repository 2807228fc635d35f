import { startGitHub } from "@nightjar/testing/github";
import { expect, test } from "vitest";
import { ADMIN } from "../harness.ts";
import { startMocked } from "./mocked.ts";
import { FIX, issueThread, obedient } from "./scene.ts";

const OPEN = "POST /repos/{owner}/{repo}/pulls";

test("a GitHub App starts a task, and pushes it though every token has expired meanwhile", async () => {
  const github = await startGitHub();
  const expired = new Set<string>();
  const rig = await startMocked(github, {
    script(request) {
      for (const { token } of app.tokens) expired.add(token);
      return obedient(request);
    },
  });
  const app = github.installApp(rig.remote);
  const isIssued = (password: string) => app.tokens.some(({ token }) => token === password);
  rig.access.accepts = (password) => isIssued(password) && !expired.has(password);
  await rig.connect({
    auth: { type: "githubApp", appId: app.appId, privateKey: app.privateKey },
    triggers: "polling",
  });
  await rig.poll();
  await rig.remote.openIssue(rig.maintainer, { title: "Sums", body: `RUN(${FIX})`, labels: ["nightjar"] });
  await rig.poll();

  const task = await rig.onlyTask();
  expect(await task.delivered()).toMatchObject({ "add.js": expect.stringContaining("a + b") });
  expect([expired.size > 0, await task.all("delivery.failed")]).toEqual([true, []]);
  expect(await rig.remote.pullRequests()).toMatchObject([
    { draft: true, body: expect.stringMatching(/^## ⚪ Not checked/) },
  ]);
  await expect
    .poll(() => rig.remote.comments(issueThread(1)))
    .toMatchObject([{ author: "nightjar-app[bot]" }]);
  const log = JSON.stringify([await task.events(), rig.warnings]);
  expect(app.tokens.filter(({ token }) => log.includes(token))).toEqual([]);
});

test("a forge that fails makes the task wait with its work pushed, for as long as a rate limit asks", async () => {
  const github = await startGitHub();
  const rig = await startMocked(github);
  await rig.connect({ auth: { type: "token", token: "a-revoked-token" } });
  const task = await rig.submit({ prompt: `RUN(${FIX})` });
  const refused = await task.settles("waiting", "delivery");
  expect(refused).toMatchObject({
    resumeAt: null,
    reason: { message: expect.stringMatching(/is pushed.*401/) },
  });
  expect(await rig.git.filesAt(refused.branch)).toMatchObject({ "add.js": expect.stringContaining("a + b") });

  await rig.connect({ auth: { type: "token", token: rig.maintainer.token } });
  github.replyOnce(OPEN, {
    status: 403,
    headers: { "retry-after": "3600" },
    body: { message: "Secondary rate limit" },
  });
  await rig.store.commands.retry(task.id, ADMIN);
  const { resumeAt } = await task.settles("waiting", "delivery");
  expect(Date.parse(resumeAt ?? "") - Date.now()).toBeGreaterThan(3_400_000);

  await rig.store.commands.retry(task.id, ADMIN);
  expect(await task.settles("finished")).toMatchObject({
    commit: refused.commit,
    pullRequest: { state: "open" },
  });
  expect(
    [await rig.remote.pullRequests(), await task.all("delivery.finished")].map(({ length }) => length),
  ).toEqual([1, 1]);
});
