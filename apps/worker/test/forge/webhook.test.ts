import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { hasGitea, startGitea } from "@nightjar/testing/gitea";
import { requires } from "@nightjar/testing/requirements";
import { expect, test } from "vitest";
import { CHECK, FIX, issueThread, pullThread, startScene } from "./scene.ts";

/** Passes each delivery on, then again as it was, and then under a new id, as Gitea's own redelivery does. */
async function startRepeater(cleanUp: AsyncDisposableStack, url: string) {
  const answers = new Set<string>();
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const own = Object.entries(request.headers).filter(([name]) => name.startsWith("x-gitea-"));
    const headers = Object.fromEntries(own) as Record<string, string>;
    const replies = [];
    for (const id of ["", "", "-again"].map((ending) => headers["x-gitea-delivery"] + ending)) {
      const reply = await fetch(url, {
        method: "POST",
        body,
        headers: { ...headers, "x-gitea-delivery": id },
      }).catch(() => null);
      replies.push(await reply?.text());
    }
    answers.add(replies.join(" "));
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUp.defer(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, answers };
}

test.runIf(requires("Gitea", hasGitea))(
  "on a real Gitea, an issue becomes a pull request, a review a new commit, and a push a stale verdict",
  { timeout: 300_000 },
  async () => {
    await using cleanUp = new AsyncDisposableStack();
    const { api, stack, maintainer, reader, addRepo, messages } = await startScene(cleanUp, startGitea);
    const repo = await addRepo({ type: "gitea", triggers: "webhook" }, { checks: [CHECK] });
    const { remote } = repo;
    expect(await api.testForgeAccess(repo.id)).toMatchObject({ ok: true });
    await api.saveSecret(repo.id, { name: "PAY_KEY", value: "a-leaked-payment-key", kind: "setup" });
    const repeater = await startRepeater(cleanUp, repo.webhook.url);
    await remote.addWebhook(repeater.url, repo.webhook.secret);

    const body = "@nightjar it fails with a-leaked-payment-key.\nRUN(echo '// Adds.' >> add.js)";
    const issue = await remote.openIssue(reader, { title: "Sums are wrong", body });
    await repo.hears("A mention by reader on issue 1 was ignored: they have no write access.");
    expect(await repo.tasks()).toEqual([]);

    await remote.label(maintainer, issue, "nightjar");
    const first = await repo.finishes(1);
    const draft = await repo.pullRequest();
    expect(first).toMatchObject({
      verdict: "failing",
      pullRequest: { number: draft.number, state: "open", draft: true },
    });
    expect(draft).toMatchObject({
      title: "WIP: Issue 1: Sums are wrong",
      branch: first.branch,
      base: "main",
      draft: true,
    });
    expect(draft.body).toMatch(/^## ❌ Failing\n[\s\S]*Started from #1 [\s\S]*exit code 1/);
    expect(draft.body).not.toMatch(/@maintainer|closes #1/);
    const [prompt] = await messages(first.id);
    expect(prompt?.text).toContain("reader wrote:\n> @nightjar it fails with");
    expect(prompt?.text).not.toContain("a-leaked-payment-key");

    const comments = [
      { path: "add.js", line: 1, text: `This still subtracts. RUN(${FIX})` },
      { path: "add.js", line: 2, text: "Keep this comment." },
    ];
    await remote.review(maintainer, draft.number, { state: "commented", body: "Nearly.", comments });
    const second = await repo.finishes(2);
    const ready = await repo.pullRequest();
    expect(second).toMatchObject({ verdict: "verified", pullRequest: { draft: false } });
    expect(ready).toMatchObject({ title: "Issue 1: Sums are wrong", draft: false });
    expect(ready.body).toMatch(
      new RegExp(`^## ✅ Verified\n[\\s\\S]*commit \`${second.commit?.slice(0, 10)}\``),
    );
    expect((await messages(first.id)).slice(1)).toEqual([
      {
        text: expect.stringMatching(/add\.js, line 1:\nThis still subtracts[\s\S]*add\.js, line 2:\nKeep/),
        by: { id: null, name: "Test Maintainer", email: "maintainer@noreply.example.test" },
      },
    ]);
    const commits = await remote.commits(second.branch);
    expect(commits.slice(0, 2).map(({ id }) => id)).toEqual([second.commit, first.commit]);
    expect(commits[0]?.message).toContain(
      "Co-authored-by: Test Maintainer <maintainer@noreply.example.test>",
    );

    await remote.comment(maintainer, pullThread(ready.number), "@nightjar why is that right?");
    await expect
      .poll(() => repo.ourComments(pullThread(ready.number)))
      .toEqual([expect.stringMatching(/agent's own answer[\s\S]*> No change is needed/)]);
    expect(await repo.finishes(3)).toMatchObject({ verdict: "noChange", commit: second.commit });

    const pushed = await remote.commit(second.branch, { "NOTES.md": "By hand.\n" });
    await expect
      .poll(async () => (await repo.pullRequest()).body)
      .toMatch(new RegExp(`^## ⚠️ Stale verdict\n[\\s\\S]*${pushed.slice(0, 10)}`));
    await remote.merge(ready.number);
    await expect.poll(async () => (await api.getTask(first.id)).pullRequest?.state).toBe("merged");

    expect(await repo.ourComments(issueThread(issue))).toEqual([
      expect.stringContaining(`(${stack.url}/tasks/${first.id})`),
    ]);
    expect(await repo.outcomes()).toEqual([
      "A mention by maintainer on pull request 2 continued its task.",
      "A review by maintainer on pull request 2 continued its task.",
      "A label by maintainer on issue 1 started a task.",
      "A mention by reader on issue 1 was ignored: they have no write access.",
    ]);
    expect([...repeater.answers]).toEqual(['{"duplicate":false} {"duplicate":true} {"duplicate":false}']);
  },
);
