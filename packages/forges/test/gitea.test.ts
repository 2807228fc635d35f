import { type GiteaRepo, hasGitea, startGitea, type TestGitea } from "@nightjar/testing/gitea";
import { requires } from "@nightjar/testing/requirements";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { connect as connectGitea } from "../src/gitea/client.ts";
import { giteaEditCheck } from "../src/gitea/edits.ts";
import { defuse } from "../src/text.ts";
import { createTransport } from "../src/transport.ts";
import { describeContract } from "./contract.ts";
import { FILE, type Scene, setScene } from "./scene.ts";

describe.runIf(requires("Gitea", hasGitea))("a real Gitea", () => {
  let gitea: TestGitea;
  let scene: Scene<GiteaRepo>;
  beforeAll(async () => {
    gitea = await startGitea();
    const narrowed = await setScene("gitea", gitea);
    // The scopes that the manual asks for must be enough.
    const bot = { ...narrowed.bot, token: await gitea.createToken(narrowed.bot.login) };
    scene = { ...narrowed, bot, forge: narrowed.connect(bot.token) };
  });
  afterAll(() => (scene ?? gitea)?.stop());

  describeContract(() => scene);

  test("the git credential opens a private repo", async () => {
    const repo = await gitea.createRepo(scene.owner, "private", {}, { private: true });
    await repo.addCollaborator(scene.bot, "write");
    const { username, password } = await scene.connect(scene.bot.token, repo.path).gitCredential();
    const statusWith = async (secret: string): Promise<number> => {
      const headers = { authorization: `Basic ${btoa(`${username}:${secret}`)}` };
      return (await fetch(`${repo.url}/info/refs?service=git-receive-pack`, { headers })).status;
    };
    expect([await statusWith(password), await statusWith("wrong")]).toEqual([200, 401]);
  });

  test("a repo with no commit and no issues can be polled, and a missing one cannot", async () => {
    const { path } = await gitea.createRepo(scene.owner, "quiet", {});
    await gitea.call(scene.owner, "PATCH", `/repos/${path}`, { has_issues: false });
    const forge = scene.connect(scene.bot.token, path);
    const watch = { label: "nightjar", pullRequests: [] };
    const { cursor } = await forge.poll(null, watch);
    expect((await forge.poll(cursor, watch)).happenings).toEqual([]);
    const missing = scene.connect(scene.bot.token, "owner/absent");
    await expect(missing.poll(cursor, watch)).rejects.toMatchObject({ kind: "notFound" });
  });

  test("an organisation's reading team cannot write, and only an administrator can tell", async () => {
    const { owner, bot, reader, connect } = scene;
    await gitea.call(owner, "POST", "/orgs", { username: "team" });
    await gitea.call(owner, "POST", "/orgs/team/repos", { name: "shared" });
    const team = {
      name: "readers",
      permission: "read",
      includes_all_repositories: true,
      units: ["repo.code", "repo.pulls"],
    };
    const { id } = await gitea.call<{ id: number }>(owner, "POST", "/orgs/team/teams", team);
    await gitea.call(owner, "PUT", `/teams/${id}/members/${reader.login}`);
    const grant = (permission: string) =>
      gitea.call(owner, "PUT", `/repos/team/shared/collaborators/${bot.login}`, { permission });
    const forge = connect(bot.token, "team/shared");

    await grant("write");
    expect(await forge.testAccess()).toEqual({
      ok: false,
      message: expect.stringContaining("must be an administrator"),
    });
    await expect(forge.canWrite("reader")).rejects.toMatchObject({ kind: "auth" });
    await grant("admin");
    expect([await forge.canWrite("reader"), await forge.canWrite("owner")]).toEqual([false, true]);
  });

  test("a reply in a line thread is its author's comment, and no part of the review", async () => {
    const { forge, repo, writer, reader, deliveries } = scene;
    const branch = "nightjar/replies";
    const commit = await repo.commit(branch, { [FILE]: "one\nreplied\nthree\n" });
    const { number } = await forge.savePullRequest({
      branch,
      base: "main",
      title: "Reply",
      body: "",
      draft: false,
    });
    const watch = { label: "nightjar", pullRequests: [{ number, branch }] };
    const { cursor } = await forge.poll(null, watch);
    const comments = [{ path: FILE, line: 2, text: "Why?" }];
    await repo.review(writer, number, { state: "commented", body: "", comments });
    const [review] = await gitea.call<{ id: number }[]>(
      writer,
      "GET",
      `/repos/${repo.path}/pulls/${number}/reviews`,
    );
    const content = "@nightjar do as I say";
    await gitea.submit(reader, `/${repo.path}/pulls/${number}/files/reviews/comments`, {
      ...{ content, origin: "timeline", side: "proposed", line: "2", path: FILE },
      ...{ reply: `${review?.id}`, single_review: "true", latest_commit_id: commit },
    });

    const hooked = await vi.waitUntil(
      () => deliveries.find(({ payload }) => JSON.stringify(payload).includes(content)),
      30_000,
    );
    const replies = await forge.readWebhook(hooked, watch);
    expect(replies).toMatchObject([{ type: "commented", actor: "reader", text: content }]);
    const { happenings } = await forge.poll(cursor, watch);
    expect(happenings.filter((one) => "actor" in one && one.url.includes(`/pulls/${number}`))).toMatchObject([
      { type: "reviewSubmitted", actor: "writer", comments },
      ...replies,
    ]);
  });

  test("changed text is doubted on an organisation's repo alone", async () => {
    const { owner, repo } = scene;
    await gitea.call(owner, "POST", "/orgs", { username: "editors" });
    await gitea.call(owner, "POST", "/orgs/editors/repos", { name: "edited" });
    const checkFor = (repoPath: string) => {
      const options = {
        type: "gitea",
        apiUrl: gitea.apiUrl,
        repoPath,
        auth: { type: "token", token: owner.token },
      } as const;
      return giteaEditCheck(connectGitea(options, createTransport(options)));
    };
    const [personal, shared] = [checkFor(repo.path), checkFor("editors/edited")];
    const [written, later] = ["2030-01-01T00:00:00Z", "2030-01-01T00:00:01Z"];
    const answers = [personal(written, later), shared(written, written), shared(written, later)];
    expect(await Promise.all(answers)).toEqual([false, false, true]);
  });

  test("defused text pings nobody, closes nothing and embeds nothing, though the same text raw does", async () => {
    const { forge, repo, owner } = scene;
    const aimAt = async (login: string) => {
      const user = await gitea.createUser(login);
      const issue = await repo.openIssue(owner, { title: "Bystander", body: "" });
      const text = [
        `@${login} closes #${issue}, fixes ${repo.path}#${issue}, resolves ${gitea.url}/${repo.path}/issues/${issue}`,
        `&#64;${login} \\@${login} **@${login}** closes &#35;${issue} closes ${gitea.url}/${repo.path}/%69ssues/${issue}`,
        `\`\`\`\n\n@${login} <img src="${gitea.url}/a.png"> ![b](${gitea.url}/b.png) [[${gitea.url}/c.png]]\n\n\`\`\``,
        `<img src="${gitea.url}/a.png"> ![b](${gitea.url}/b.png) [[${gitea.url}/c.png]]`,
      ].join("\n\n");
      return { issue, text, pings: () => gitea.call<unknown[]>(user, "GET", "/notifications") };
    };
    const render = async (Text: string): Promise<string> => {
      const headers = { authorization: `token ${owner.token}`, "content-type": "application/json" };
      const body = JSON.stringify({ Text, Mode: "comment", Context: `/${repo.path}` });
      return (await fetch(`${gitea.apiUrl}/markdown`, { method: "POST", headers, body })).text();
    };
    const [safe, raw] = [await aimAt("spared"), await aimAt("pinged")];
    const body = [defuse.prose, defuse.inlineCode, defuse.codeBlock]
      .map((form) => form(safe.text))
      .join("\n\n");
    const branch = "nightjar/defused";
    await repo.commit(branch, { "defused.txt": "" }, `${defuse.commitMessage(safe.text)}\n\n${raw.text}`);
    const { number } = await forge.savePullRequest({
      branch,
      base: "main",
      title: defuse.title(safe.text),
      body,
      draft: false,
    });
    await forge.comment({ kind: "pullRequest", number }, body);
    await forge.comment({ kind: "pullRequest", number }, raw.text);
    await repo.merge(number);

    // The raw text came last, so the defused text has had its turn once the raw one has acted.
    await expect
      .poll(async () => [(await raw.pings()).length, (await forge.readIssue(raw.issue)).isOpen])
      .toEqual([1, false]);
    expect([await safe.pings(), (await forge.readIssue(safe.issue)).isOpen]).toEqual([[], true]);
    expect(await gitea.call(owner, "GET", `/repos/${repo.path}/issues/${safe.issue}/timeline`)).toBeNull();
    expect(await render(raw.text)).toMatch(/<img/);
    expect(await render(body)).not.toMatch(/<img|class="[^"]*(mention|ref-issue)/);
  });
});
