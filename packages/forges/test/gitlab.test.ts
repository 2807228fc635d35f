import { hasGo, type MockForge, type MockRepo, startGitLab } from "@nightjar/testing/gitlab";
import { requires } from "@nightjar/testing/requirements";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { createForge } from "../src/create-forge.ts";
import { locateRepo } from "../src/index.ts";
import { describeContract } from "./contract.ts";
import { describeMockContract, setStage } from "./mock-contract.ts";
import { type Scene, setScene } from "./scene.ts";

const PROJECT = "/projects/{project}";

describe.runIf(requires("Go, which fetches GitLab's declarations", hasGo))("GitLab", () => {
  let gitlab: MockForge;
  let scene: Scene<MockRepo>;
  beforeAll(async () => {
    gitlab = await startGitLab();
    scene = await setScene("gitlab", gitlab);
  });
  afterEach(() => expect(gitlab.violations.splice(0)).toEqual([]));
  afterAll(() => scene?.stop());

  describeContract(() => scene);
  describeMockContract(
    () => scene,
    () => gitlab,
  );

  test("reaches a project in a subgroup, under a sub-path", async () => {
    const { url } = await gitlab.createRepo(scene.owner, "team/deep", {}, { private: true });
    const auth = { type: "token", token: scene.owner.token } as const;
    const forge = createForge({ type: "gitlab", ...locateRepo("gitlab", url, gitlab.apiUrl), auth });
    expect(await forge.testAccess()).toEqual({ ok: true, message: "owner can write to owner/team/deep." });
  });

  test("keeps internal and system notes out of an issue", async () => {
    const number = await scene.repo.openIssue(scene.writer, { title: "Quiet", body: "" });
    const note = { id: 1, author: { username: "writer" }, created_at: "2030-01-01T00:00:00Z", system: false };
    const body = [
      { ...note, body: "For members", internal: true },
      { ...note, body: "changed the title", system: true },
      { ...note, body: "For all" },
    ];
    gitlab.replyOnce(`GET ${PROJECT}/issues/{iid}/notes`, { body });
    expect((await scene.forge.readIssue(number)).comments).toMatchObject([{ text: "For all" }]);
  });

  test.each([
    ["reader", "changed the description", true],
    ["reader", "<div>changed title from <code>a</code> to <code>b</code></div>", true],
    ["writer", "changed the description", undefined],
    ["reader", "assigned to @writer", undefined],
  ])("a polled issue of which %s %s counts as edited: %s", async (username, body, isEdited) => {
    const { repo, poll } = await setStage(scene);
    await repo.openIssue(scene.writer, { title: "Plain", body: "@nightjar" });
    const note = { id: 1, author: { username }, created_at: "2030-01-01T00:00:00Z", system: true, body };
    gitlab.replyOnce(`GET ${PROJECT}/issues/{iid}/notes`, { body: [note] });
    expect((await poll()).map((one) => [one.type, one.isEdited])).toEqual([["issueOpened", isEdited]]);
  });

  test("polls a project whose issues are turned off", async () => {
    const { repo, pullRequest, poll } = await setStage(scene);
    gitlab.replyOnce(`GET ${PROJECT}/issues`, { status: 403, body: { message: "403 Forbidden" } });
    await repo.close(pullRequest);
    expect(await poll()).toMatchObject([{ type: "pullRequestClosed" }]);
  });

  test("reports a pipeline on a trial merge that failed with no job", async () => {
    const { repo, branch, commit, poll } = await setStage(scene);
    const web_url = "https://example.test/pipelines/1";
    const head_pipeline = {
      id: 1,
      sha: "trial",
      ref: "refs/merge-requests/1/merge",
      status: "failed",
      web_url,
      yaml_errors: "Bad key",
    };
    gitlab.replyOnce(`GET ${PROJECT}/merge_requests/{iid}`, { body: { head_pipeline } });
    gitlab.replyOnce(`GET ${PROJECT}/repository/commits/{sha}`, {
      body: { parent_ids: [repo.state.branches.get("main")?.[0], commit] },
    });
    expect(await poll()).toMatchObject([
      { type: "ciFailed", branch, commit, jobs: [{ name: "pipeline", url: web_url, excerpt: "Bad key" }] },
    ]);
  });

  describe("the mock's validation", () => {
    const send = (method: string, path: string, body?: object): Promise<Response> =>
      fetch(gitlab.apiUrl + path, {
        method,
        headers: { authorization: `Bearer ${scene.bot.token}` },
        body: JSON.stringify(body),
      });
    const requests = "/projects/owner%2Fsums/merge_requests";

    test.each([
      ["GET", `${requests}?head=x`, undefined, /query: \/head is not in the spec/],
      ["GET", `${requests}?updated_after=today`, undefined, /must match format "date-time"/],
      ["POST", requests, { body: "x" }, /body: \/body is not in the spec/],
      ["POST", requests, { title: 7 }, /\/title must be string/],
    ])("refuses %s %s %j", async (method, path, body, violation) => {
      expect((await send(method, path, body)).status).toBe(400);
      expect(gitlab.violations.splice(0)).toEqual([expect.stringMatching(violation)]);
    });

    test("catches a reply and a webhook", async () => {
      gitlab.replyOnce("GET /user", { body: { login: "x" } });
      await send("GET", "/user");
      await scene.repo.openIssue(scene.writer, { title: 7 as unknown as string, body: "" });
      expect(gitlab.violations.splice(0)).toEqual([
        "GET /user 200: /login is not in the spec",
        expect.stringMatching(/^webhook IssueEvent: \/object_attributes\/title must be string/),
      ]);
      scene.repo.state.threads.pop();
    });
  });
});
