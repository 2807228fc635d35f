import { beforeAll, describe, expect, test } from "vitest";
import type { Happening, PullRequestInput, Thread, Watch } from "../src/index.ts";
import { FILE, type Scene } from "./scene.ts";

/** What every forge must do alike. */
export function describeContract(scene: () => Scene): void {
  describeAccounts(scene);
  describeIssues(scene);
  describePullRequests(scene);
  describeHappenings(scene);
}

function describeAccounts(scene: () => Scene): void {
  describe("accounts", () => {
    test("says who we are, and that we can write", async () => {
      const { forge, repo, bot } = scene();
      expect(await forge.whoAmI()).toBe("nightjar");
      expect(await forge.testAccess()).toEqual({ ok: true, message: `nightjar can write to ${repo.path}.` });
      expect((await forge.gitCredential()).password).toBe(bot.token);
    });

    test("tells a wrong token, a wrong repo and a reader apart", async () => {
      const { connect, bot, reader } = scene();
      const wrong = "0123456789abcdef0123456789abcdef01234567";
      const results = [connect(wrong), connect(bot.token, "owner/absent"), connect(reader.token)];
      expect(await Promise.all(results.map((forge) => forge.testAccess()))).toEqual([
        { ok: false, message: expect.stringMatching(/^The credential is wrong.*401/) },
        { ok: false, message: expect.stringMatching(/^owner\/absent is not at/) },
        { ok: false, message: expect.stringMatching(/^reader can see .* but cannot write/) },
      ]);
      await expect(connect(wrong).whoAmI()).rejects.toMatchObject({ kind: "auth", status: 401 });
    });

    test("lets only writers write, whether or not we administer the repo", async () => {
      const { forge, connect, owner } = scene();
      const logins = ["owner", "writer", "reader", "stranger", "nobody", "", "..", "reader/../writer"];
      for (const client of [forge, connect(owner.token)]) {
        const answers = await Promise.all(logins.map((login) => client.canWrite(login)));
        expect(logins.filter((_, index) => answers[index])).toEqual(["owner", "writer"]);
      }
    });

    test("credits a person by a no-reply address", async () => {
      const { forge } = scene();
      const email = expect.stringMatching(/writer@(users\.)?noreply\./);
      expect(await forge.coAuthor("writer")).toEqual({ name: "Test Writer", email });
      await expect(forge.coAuthor("nobody")).rejects.toMatchObject({ kind: "notFound" });
    });
  });
}

function describeIssues(scene: () => Scene): void {
  describe("issues", () => {
    test("reads an issue with its latest comments, less our own", async () => {
      const { forge, repo, writer, reader } = scene();
      const number = await repo.openIssue(reader, { title: "Sums are off", body: "By one." });
      const thread: Thread = { kind: "issue", number };
      const texts = Array.from({ length: 22 }, (_, index) => `Remark ${index}`);
      for (const text of texts) await repo.comment(writer, thread, text);
      await forge.comment(thread, "On it.");

      expect(await forge.readIssue(number)).toEqual({
        number,
        url: expect.stringMatching(`/issues/${number}$`),
        title: "Sums are off",
        body: "By one.",
        author: "reader",
        isOpen: true,
        comments: texts.slice(2).map((text) => ({ author: "writer", text, at: expect.any(String) })),
      });
      await expect(forge.readIssue(9999)).rejects.toMatchObject({ kind: "notFound" });
    });

    test("lists open issues newest first, a page at a time, and no pull request", async () => {
      const { forge, repo, reader } = scene();
      const older = await repo.openIssue(reader, { title: "Older", body: "" });
      await repo.commit("listed", { "listed.txt": "a\n" });
      await forge.savePullRequest({
        branch: "listed",
        base: "main",
        title: "Listed",
        body: "",
        draft: false,
      });
      const newer = await repo.openIssue(reader, { title: "Newer", body: "" });
      await repo.label(scene().writer, newer, "bug");

      const { items, hasMore } = await forge.listOpenIssues(1);
      expect(items.slice(0, 2)).toMatchObject([
        { number: newer, title: "Newer", author: "reader", labels: ["bug"] },
        { number: older, title: "Older", labels: [] },
      ]);
      expect([hasMore, await forge.listOpenIssues(2)]).toEqual([false, { items: [], hasMore: false }]);
    });

    test("edits its comment of the same key, and not another's copy of it", async () => {
      const { forge, connect, repo, stranger } = scene();
      const thread: Thread = {
        kind: "issue",
        number: await repo.openIssue(stranger, { title: "Keys", body: "" }),
      };
      await connect(stranger.token).comment(thread, "A copy.", "task 1");
      const first = await forge.comment(thread, "Started.", "task 1");
      expect(await forge.comment(thread, "Finished.", "task 1")).toEqual(first);
      await forge.comment(thread, "Another.", "task 2");

      const shown = (await repo.comments(thread)).map(({ author, text }) => [
        author,
        text.split("\n").at(-1),
      ]);
      expect(shown).toEqual([
        ["stranger", "A copy."],
        ["nightjar", "Finished."],
        ["nightjar", "Another."],
      ]);
    });
  });
}

function describePullRequests(scene: () => Scene): void {
  describe("a branch's pull request", () => {
    const branch = "nightjar/fix-1";
    const input: PullRequestInput = { branch, base: "main", title: "Fix sums", body: "First.", draft: true };
    const stored = async () => (await scene().repo.pullRequests()).filter((one) => one.branch === branch);
    let number: number;

    test("is opened once, though two workers race", async () => {
      const { forge, repo } = scene();
      const headCommit = await repo.commit(branch, { [FILE]: "one\n2\nthree\n" });
      const saved = await forge.savePullRequest(input);
      number = saved.number;
      const url = expect.stringMatching(`/${number}$`);
      const shown = { number, url, state: "open", title: "Fix sums", draft: true, branch, headCommit };
      expect(saved).toEqual({ ...shown, outcome: "opened", draftInTitleOnly: false });
      expect(await forge.readPullRequest(number)).toEqual(shown);

      // The loser of a race looked before the winner opened it.
      const realFetch = globalThis.fetch;
      globalThis.fetch = async () => {
        globalThis.fetch = realFetch;
        return forge.type === "gitea" ? Response.json({}, { status: 404 }) : Response.json([]);
      };
      expect(await forge.savePullRequest(input)).toMatchObject({ number, outcome: "updated" });
      expect(await stored()).toMatchObject([{ number, body: "First.", base: "main", draft: true }]);
    });

    test("leaves and enters draft, with a new body", async () => {
      const { forge } = scene();
      const next = { ...input, body: "Second." };
      expect(await forge.savePullRequest({ ...next, draft: false })).toMatchObject({ draft: false });
      expect(await stored()).toMatchObject([{ title: "Fix sums", body: "Second.", draft: false }]);
      expect(await forge.savePullRequest({ ...next, number })).toMatchObject({
        draft: true,
        title: "Fix sums",
      });
      expect(await stored()).toMatchObject([{ draft: true }]);
    });

    test("keeps a title that people changed", async () => {
      const { forge, repo } = scene();
      await repo.retitle(number, "Their title");
      expect(await forge.savePullRequest(input)).toMatchObject({ title: "Their title", draft: true });
      await forge.savePullRequest({ ...input, draft: false });
      expect(await stored()).toMatchObject([{ title: "Their title", draft: false }]);
    });

    test("takes a body over the limit, cut", async () => {
      const { forge } = scene();
      await forge.savePullRequest({ ...input, body: `${"字".repeat(999)}\n`.repeat(300) });
      const body = (await stored())[0]?.body ?? "";
      expect(body.length).toBeLessThanOrEqual(forge.maxBodyChars);
      expect(body).toMatch(/字\n\n\*The rest is cut/);
    });

    test("stays closed and unchanged", async () => {
      const { forge, repo } = scene();
      await repo.close(number);
      const before = await stored();
      for (const again of [input, { ...input, number }])
        expect(await forge.savePullRequest(again)).toMatchObject({
          number,
          state: "closed",
          outcome: "untouched",
        });
      expect(await stored()).toEqual(before);
    });

    test("is opened anew when the one that we knew is gone", async () => {
      const { forge, repo } = scene();
      await repo.commit("nightjar/deleted", { "other.txt": "Other.\n" });
      const saved = await forge.savePullRequest({ ...input, branch: "nightjar/deleted", number: 9999 });
      expect(saved).toMatchObject({ outcome: "opened", branch: "nightjar/deleted" });
    });

    test("fails for a branch that was never pushed", async () => {
      await expect(scene().forge.savePullRequest({ ...input, branch: "absent" })).rejects.toMatchObject({
        kind: expect.stringMatching(/^(invalid|notFound)$/),
      });
    });
  });
}

function describeHappenings(scene: () => Scene): void {
  describe("happenings, by webhook and by polling alike", () => {
    const branch = "nightjar/fix-2";
    const input: PullRequestInput = { branch, base: "main", title: "Fix more", body: "Proof.", draft: false };
    const watch: Watch = { label: "nightjar", pullRequests: [] };
    const url = expect.stringMatching(/^http/);
    const known = new Set<string>();
    let cursor: string | null = null;
    let pullRequest: number;
    let firstCommit: string;
    let issue: number;

    async function poll(): Promise<Happening[]> {
      const polled = await scene().forge.poll(cursor, watch);
      cursor = polled.cursor;
      return polled.happenings;
    }

    /** Holds both routes to exactly these, with the same keys. */
    async function expectHappenings(...expected: object[]): Promise<void> {
      const { forge, deliveries } = scene();
      const hooked = new Map<string, Happening>();
      const polled = new Map<string, Happening>();
      const sorted = (found: Map<string, Happening>): Happening[] =>
        [...found.values()]
          .filter(({ key }) => !known.has(key))
          .sort((one, other) => one.type.localeCompare(other.type));
      const readBoth = async (): Promise<number> => {
        for (const delivery of deliveries.splice(0))
          for (const happening of await forge.readWebhook(delivery, watch))
            hooked.set(happening.key, happening);
        if (sorted(hooked).length < expected.length) return 0;
        for (const happening of await poll()) polled.set(happening.key, happening);
        return sorted(polled).length;
      };
      await expect.poll(readBoth).toBeGreaterThanOrEqual(expected.length);
      expect(sorted(hooked)).toEqual(expected.map((one) => ({ key: expect.any(String), ...one })));
      expect(sorted(polled)).toEqual(sorted(hooked));
      for (const key of polled.keys()) known.add(key);
    }

    beforeAll(async () => {
      const { forge, repo, deliveries } = scene();
      firstCommit = await repo.commit(branch, { [FILE]: "one\nTWO\nthree\n" });
      pullRequest = (await forge.savePullRequest(input)).number;
      watch.pullRequests.push({ number: pullRequest, branch });
      const start = [...(await poll()), ...(await poll())];
      expect(start).toMatchObject([{ type: "branchPushed", commit: firstCommit }]);
      for (const delivery of deliveries.splice(0)) start.push(...(await forge.readWebhook(delivery, watch)));
      for (const { key } of start) known.add(key);
    });

    test("a new issue, and who labelled it", async () => {
      const { repo, reader, writer } = scene();
      issue = await repo.openIssue(reader, { title: "Slow", body: "@nightjar look" });
      await repo.label(writer, issue, "bug");
      await repo.label(writer, issue, "Nightjar");
      await expectHappenings(
        { type: "issueLabelled", issue, label: "nightjar", actor: "writer" },
        { type: "issueOpened", issue, text: "Slow\n\n@nightjar look", actor: "reader", url },
      );
    });

    test("the label put on again is new, and another label is nothing", async () => {
      const { repo, owner } = scene();
      await repo.label(owner, issue, "urgent");
      await repo.unlabel(owner, issue, "Nightjar");
      await repo.label(owner, issue, "Nightjar");
      await expectHappenings({ type: "issueLabelled", issue, label: "nightjar", actor: "owner" });
    });

    test("an issue opened with the label", async () => {
      const { repo, writer } = scene();
      const issue = await repo.openIssue(writer, { title: "Born labelled", body: "", labels: ["Nightjar"] });
      await expectHappenings(
        { type: "issueLabelled", issue, label: "nightjar", actor: "writer" },
        { type: "issueOpened", issue, text: "Born labelled", actor: "writer", url },
      );
    });

    test.each(["issue", "pullRequest"] as const)(
      "a comment on a thread of kind %s, but not ours",
      async (kind) => {
        const { forge, repo, stranger } = scene();
        const thread = { kind, number: kind === "issue" ? issue : pullRequest };
        await forge.comment(thread, "@nightjar from ourselves");
        await repo.comment(stranger, thread, "@nightjar again");
        await expectHappenings({
          type: "commented",
          thread,
          text: "@nightjar again",
          actor: "stranger",
          url,
        });
      },
    );

    test.each([
      { state: "changesRequested", body: "Two things.", count: 2 },
      { state: "commented", body: "", count: 1 },
      { state: "approved", body: "", count: 0 },
    ] as const)("a review is one, with its $count comments: $state", async ({ state, body, count }) => {
      const { repo, writer } = scene();
      const comments = [
        { path: FILE, line: 2, side: "new" as const, text: "Why capitals?" },
        { path: FILE, line: 2, side: "old" as const, text: "This was right." },
      ].slice(0, count);
      await repo.review(writer, pullRequest, { state, body, comments });
      await expectHappenings({
        type: "reviewSubmitted",
        pullRequest,
        state,
        body,
        comments,
        actor: "writer",
        url,
      });
    });

    test("a push, and failed CI on it but not on the commit before", async () => {
      const { repo } = scene();
      const commit = await repo.commit(branch, { "notes.txt": "More.\n" });
      await expectHappenings({ type: "branchPushed", pullRequest, branch, commit });
      await repo.setStatuses(firstCommit, [{ name: "old", state: "failure" }]);
      await repo.setStatuses(commit, [
        { name: "lint", state: "success" },
        { name: "unit", state: "failure", description: "expected 3, got 4" },
      ]);
      const jobs = [{ name: "unit", url, excerpt: expect.stringMatching(/expected 3, got 4$/) }];
      await expectHappenings({ type: "ciFailed", pullRequest, branch, commit, jobs });
      expect(await scene().forge.readFailedCi(pullRequest)).toMatchObject([{ key: [...known].at(-1), jobs }]);
    });

    test("closing, and reopening", async () => {
      const { repo } = scene();
      await repo.close(pullRequest);
      await expectHappenings({ type: "pullRequestClosed", pullRequest, branch, merged: false });
      watch.pullRequests = [{ number: pullRequest, branch, isClosed: true }];
      await repo.reopen(pullRequest);
      await expectHappenings({ type: "pullRequestReopened", pullRequest, branch });
      watch.pullRequests = [{ number: pullRequest, branch }];
    });

    test("a merge, after which nothing is saved or reported", async () => {
      const { forge, repo } = scene();
      await repo.merge(pullRequest);
      await expectHappenings({ type: "pullRequestClosed", pullRequest, branch, merged: true });
      expect(await forge.savePullRequest(input)).toMatchObject({ state: "merged", outcome: "untouched" });
      expect(await poll()).toEqual([]);
    });

    test("another repo's delivery is nothing", async () => {
      const { repo, writer, connect, bot, deliveries } = scene();
      await repo.comment(writer, { kind: "issue", number: issue }, "For one repo only.");
      const find = () => deliveries.find((one) => JSON.stringify(one.payload).includes("For one repo only."));
      await expect.poll(find).toBeDefined();
      const other = connect(bot.token, "owner/other");
      expect(await Promise.all(deliveries.map((one) => other.readWebhook(one, watch)))).toEqual(
        deliveries.map(() => []),
      );
    });
  });
}
