import { queryOnce } from "@nightjar/postgres";
import { hasGitea, startGitea } from "@nightjar/testing/gitea";
import { requires } from "@nightjar/testing/requirements";
import { afterAll, describe, expect, test } from "vitest";
import { FIX, issueThread, pullThread, startScene } from "./scene.ts";

describe.runIf(requires("Gitea", hasGitea))(
  "two workers and a real Gitea",
  { timeout: 300_000 },
  async () => {
    if (!hasGitea) return;
    const cleanUp = new AsyncDisposableStack();
    afterAll(() => cleanUp.disposeAsync());
    const scene = await startScene(cleanUp, startGitea, ["api", "worker", "worker"]);
    const { api, forge, stack, maintainer, reader, addRepo, messages } = scene;
    const sql = (text: string) => queryOnce(stack.databaseUrl ?? "", text);

    async function hooked(maxFollowUps = 5) {
      const repo = await addRepo({ type: "gitea", triggers: "webhook", maxFollowUps });
      await repo.remote.addWebhook(repo.webhook.url, repo.webhook.secret);
      return repo;
    }

    test("polling starts and continues a task, and skips what came before it", async () => {
      const repo = await addRepo({ type: "gitea" });
      const { remote } = repo;
      await remote.openIssue(maintainer, { title: "Old", body: "@nightjar", labels: ["nightjar"] });
      // The forge counts in whole seconds, so "before" needs its clock to have moved.
      const forgeTime = async () => (await fetch(`${forge.apiUrl}/version`)).headers.get("date");
      await expect.poll(forgeTime).not.toBe(await forgeTime());
      await api.updateForge(repo.id, { triggers: "polling" });
      async function poll() {
        const { heardAt } = await api.getForge(repo.id);
        await expect
          .poll(async () => {
            await sql(`UPDATE forges SET "pollAt" = now() WHERE "repoId" = '${repo.id}'`);
            return (await api.getForge(repo.id)).heardAt;
          })
          .not.toBe(heardAt);
      }
      await poll();

      await remote.openIssue(maintainer, {
        title: "New",
        body: `@nightjar RUN(${FIX})`,
        labels: ["nightjar"],
      });
      await expect.poll(() => poll().then(repo.tasks)).toMatchObject([{ title: "Issue 2: New" }]);
      await repo.finishes(1);
      const { number } = await repo.pullRequest();
      const comments = [{ path: "add.js", line: 1, text: "RUN(echo more > more.txt)" }];
      await remote.review(maintainer, number, { state: "commented", body: "", comments });
      await expect.poll(() => poll().then(repo.tasks)).toMatchObject([{ turn: 2 }]);
      const task = await repo.finishes(2);
      expect(await remote.readFile(task.branch, "more.txt")).toBe("more\n");

      await remote.close(number);
      await expect.poll(() => poll().then(repo.tasks)).toMatchObject([{ pullRequest: { state: "closed" } }]);
      expect(await messages(task.id)).toHaveLength(2);
      expect(await repo.ourComments(issueThread(2))).toHaveLength(1);
    });

    test("failed CI on the tip is one follow-up a commit, until the bound, which is said once", async () => {
      const repo = await hooked(2);
      const { remote } = repo;
      await api.createTask({ repoId: repo.id, prompt: `RUN(${FIX})` });
      const fail = (commit: string | null, name: string) =>
        remote.setStatuses(commit ?? "", [
          { name, state: "failure", description: "RUN(echo again >> log.txt)" },
        ]);

      const first = await repo.finishes(1);
      await fail(first.commit, "lint");
      await fail(first.commit, "unit");
      const second = await repo.finishes(2);
      await fail(first.commit, "late");
      await fail(second.commit, "lint");
      const third = await repo.finishes(3);
      await fail(third.commit, "lint");
      await repo.hears("Failed CI on pull request 1 was ignored: its task has had all its follow-ups.");
      await remote.comment(maintainer, pullThread(1), "@nightjar once more");
      await repo.hears("A mention by maintainer on pull request 1 was ignored");

      await expect
        .poll(() => repo.ourComments(pullThread(1)))
        .toEqual([expect.stringContaining("has stopped following up")]);
      expect(
        (await messages(first.id)).slice(1).map(({ text, by }) => [by.name, text.split("\n")[0]]),
      ).toEqual([first, second].map(({ commit }) => ["CI", `Fix the CI failure on ${commit?.slice(0, 7)}`]));
    });

    test("a mention continues the issue's task, and neither a reader nor an approval does", async () => {
      const repo = await hooked();
      const { remote } = repo;
      const issue = issueThread(await remote.openIssue(reader, { title: "Why?", body: "Sums look odd." }));
      await remote.comment(maintainer, issue, "@nightjar explain this");
      await repo.finishes(1);
      await expect
        .poll(() => repo.ourComments(issue))
        .toMatchObject([/has started/, /agent's own answer/].map((each) => expect.stringMatching(each)));
      await remote.comment(maintainer, issue, `@nightjar then mend it: RUN(${FIX})`);
      const task = await repo.finishes(2);
      const { number } = await repo.pullRequest();

      const reviewer = await forge.createUser("reviewer");
      await remote.addCollaborator(reviewer, "write");
      await remote.review(reviewer, number, { state: "approved", body: "Looks good." });
      await remote.comment(reviewer, pullThread(number), "> @nightjar quoted\n\nNo request here.");
      await remote.review(reader, number, { state: "commented", body: "RUN(touch theirs)" });
      await repo.hears("A review by reader on pull request 2 was ignored: they have no write access.");
      expect(await messages(task.id)).toHaveLength(2);
    });

    test("nobody is heard where approvals need another person", async () => {
      const repo = await hooked();
      await api.updateRepo(repo.id, { needsOtherApprover: true });
      await repo.remote.openIssue(maintainer, { title: "Mine", body: "@nightjar" });
      await repo.hears("A mention by maintainer on issue 1 was ignored: this repo's approvals need another");
      expect(await repo.tasks()).toEqual([]);
    });

    test("a delivery with another secret starts nothing", async () => {
      const repo = await addRepo({ type: "gitea", triggers: "webhook" });
      await repo.remote.addWebhook(repo.webhook.url, "another secret");
      await repo.remote.openIssue(maintainer, { title: "Forged", body: "@nightjar" });
      await expect
        .poll(async () => (await api.getForge(repo.id)).trouble?.message)
        .toContain("signature or secret is wrong");
      expect(await sql(`SELECT 1 FROM forge_jobs WHERE "repoId" = '${repo.id}'`)).toEqual([]);
    });

    test("without triggers, a push still makes the body stale, and a closed pull request stays closed", async () => {
      const repo = await addRepo({ type: "gitea" }, { checks: ["true"] });
      const { remote } = repo;
      await api.createTask({ repoId: repo.id, prompt: `RUN(${FIX})` });
      const task = await repo.finishes(1);
      await remote.commit(task.branch, { "NOTES.md": "By hand.\n" });
      await expect
        .poll(repo.pullRequest, { timeout: 120_000 })
        .toMatchObject({ body: expect.stringContaining("Stale verdict"), draft: false });

      await remote.close(1);
      await sql(`UPDATE forge_links SET "checkedAt" = 'epoch' WHERE "taskId" = '${task.id}'`);
      await expect.poll(repo.tasks).toMatchObject([{ pullRequest: { state: "closed" } }]);
      await api.sendMessage(task.id, { text: "RUN(touch late.txt)" });
      await repo.finishes(2);
      expect(await repo.pullRequest()).toMatchObject({ state: "closed" });
      expect((await api.listEvents(task.id)).items).toContainEqual(
        expect.objectContaining({
          type: "notice",
          data: { level: "warning", message: expect.stringContaining("Pull request 1 is closed") },
        }),
      );
    });

    test("a delivery that came while no worker ran starts its task later", async () => {
      const repo = await hooked();
      const workers = stack.processes.filter(({ part }) => part === "worker");
      for (const worker of workers) worker.kill("SIGKILL");
      await Promise.all(workers.map(({ exited }) => exited));
      await repo.remote.openIssue(maintainer, {
        title: "Overnight",
        body: "@nightjar",
        labels: ["nightjar"],
      });
      await expect.poll(async () => (await api.getForge(repo.id)).heardAt).not.toBeNull();
      await Promise.all(workers.map((worker) => worker.restart()));
      await repo.finishes(1);
      await repo.hears("the issue has a task already");
    });
  },
);
