import { generateKeyPairSync } from "node:crypto";
import { type MockGitHub, type MockRepo, startGitHub } from "@nightjar/testing/github";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { createForge } from "../src/create-forge.ts";
import type { Forge, ForgeAuth } from "../src/index.ts";
import { describeContract } from "./contract.ts";
import { describeMockContract, setStage } from "./mock-contract.ts";
import { type Scene, setScene } from "./scene.ts";

const REPO = "/repos/{owner}/{repo}";
let github: MockGitHub;
let scene: Scene<MockRepo>;

beforeAll(async () => {
  github = await startGitHub();
  scene = await setScene("github", github);
});
afterEach(() => {
  Object.assign(github.plan, { hasDrafts: true, canReadChecks: true });
  expect(github.violations.splice(0)).toEqual([]);
});
afterAll(() => scene?.stop());

describeContract(() => scene);
describeMockContract(
  () => scene,
  () => github,
);

describe("an App", () => {
  const connect = (
    auth: Omit<ForgeAuth & { type: "githubApp" }, "type">,
    repoPath = scene.repo.path,
  ): Forge =>
    createForge({ type: "github", apiUrl: github.apiUrl, repoPath, auth: { type: "githubApp", ...auth } });

  test("finds its installation, keeps one token for the API, and gets a narrow new one for each push", async () => {
    const { appId, privateKey, tokens } = github.installApp(scene.repo);
    const forge = connect({ appId, privateKey });
    const number = await scene.repo.openIssue(scene.reader, { title: "For the App", body: "" });
    for (const text of ["Started.", "Finished."]) await forge.comment({ kind: "issue", number }, text, "key");
    expect(await scene.repo.comments({ kind: "issue", number })).toMatchObject([
      { author: "nightjar-app[bot]" },
    ]);

    const credentials = [await forge.gitCredential(), await forge.gitCredential()];
    expect(tokens.map(({ repositories }) => repositories)).toEqual([null, ["sums"], ["sums"]]);
    expect(credentials).toEqual(
      tokens.slice(1).map(({ token }) => ({ username: "x-access-token", password: token })),
    );
  });

  test("says what is wrong with its key, its installation or its permissions", async () => {
    const app = github.installApp(scene.repo);
    const { appId, privateKey } = app;
    const otherKey = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({
      type: "pkcs1",
      format: "pem",
    });
    const messageOf = async (forge: Forge): Promise<string> => (await forge.testAccess()).message;
    expect(await messageOf(connect(app))).toBe("nightjar-app[bot] can write to owner/sums.");
    expect(await messageOf(connect({ appId, privateKey: String(otherKey) }))).toMatch(
      /^The credential is wrong/,
    );
    expect(await messageOf(connect({ appId, privateKey }, "owner/other"))).toMatch(/has no access/);
    app.permissions.issues = "read";
    expect(await messageOf(connect(app))).toMatch(/lacks the write permission for issues\.$/);
    expect(() => connect({ appId, privateKey: "not a key" })).toThrow(/whole .pem file/);
  });
});

test("on a plan without drafts, the title says so", async () => {
  const { repo, forge, branch } = await setStage(scene);
  github.plan.hasDrafts = false;
  await repo.commit("nightjar/new", {});
  const input = { base: "main", title: "Fix", body: "" };
  for (const name of [branch, "nightjar/new", "nightjar/new"]) {
    const saved = await forge.savePullRequest({ ...input, branch: name, draft: true });
    expect(saved).toMatchObject({ title: "Fix", draft: true, draftInTitleOnly: true });
  }
  expect((await repo.pullRequests()).map(({ title }) => title)).toEqual(["[Draft] Fix", "[Draft] Fix"]);
  await forge.savePullRequest({ ...input, branch, draft: false });
  expect((await repo.pullRequests())[0]?.title).toBe("Fix");
});

describe("failed CI", () => {
  test.each([true, false])(
    "has a clean, bounded log from a host that gets no token; checks readable: %s",
    async (canReadChecks) => {
      const { repo, commit, poll } = await setStage(scene);
      github.plan.canReadChecks = canReadChecks;
      github.logAuthorizations.length = 0;
      await repo.setStatuses(commit, [{ name: "unit", state: "failure", description: "Broken" }]);
      const excerpt = `${"Installing\n".repeat(1000)}##[error]Broken`.slice(-4000);
      expect(await poll()).toMatchObject([{ jobs: [{ name: "unit", excerpt }] }]);
      expect(github.logAuthorizations).toEqual([undefined]);
    },
  );

  test("comes from an outside service's status too", async () => {
    const { repo, forge, commit, branch, watch } = await setStage(scene);
    const status = {
      context: "outside",
      state: "error",
      description: "It broke",
      target_url: "https://ci.example.test/1",
    };
    github.replyOnce(`GET ${REPO}/commits/{ref}/status`, { body: { statuses: [status] } });
    const payload = {
      repository: { full_name: repo.path },
      sha: commit,
      state: "error",
      branches: [{ name: branch }],
    };
    expect(await forge.readWebhook({ id: "1", event: "status", payload }, watch)).toMatchObject([
      { type: "ciFailed", commit, jobs: [{ name: "outside", url: status.target_url, excerpt: "It broke" }] },
    ]);
  });
});

test("a label's webhook that is ahead of the API is read again", async () => {
  const { repo, forge, writer, deliveries } = scene;
  const issue = await repo.openIssue(writer, { title: "Early", body: "", labels: ["nightjar"] });
  github.replyOnce(`GET ${REPO}/issues/{issue}/events`, { body: [] });
  const found = await Promise.all(
    deliveries.slice(-1).map((one) => forge.readWebhook(one, { label: "nightjar", pullRequests: [] })),
  );
  expect(found).toMatchObject([[{ type: "issueLabelled", issue }]]);
});

test("a payload of the wrong shape is refused, and an unknown event is nothing", async () => {
  const watch = { label: "nightjar", pullRequests: [] };
  const payload = { action: "created", repository: { full_name: scene.repo.path }, comment: { body: 7 } };
  await expect(
    scene.forge.readWebhook({ id: "1", event: "issue_comment", payload }, watch),
  ).rejects.toMatchObject({ kind: "invalid" });
  expect(await scene.forge.readWebhook({ id: "2", event: "star", payload }, watch)).toEqual([]);
});

describe("the mock's validation", () => {
  const send = (method: string, path: string, body?: object): Promise<Response> =>
    fetch(github.url + path, {
      method,
      headers: { authorization: `token ${scene.bot.token}` },
      body: JSON.stringify(body),
    });
  const pulls = "/api/v3/repos/owner/sums/pulls";

  test.each([
    ["GET", `${pulls}?state=opened`, undefined, /query: \/state must be equal to one of/],
    ["GET", `${pulls}?branch=x`, undefined, /query: \/branch is not in the spec/],
    ["POST", pulls, { head: "x" }, /must have required property 'base'/],
    ["POST", pulls, { head: "x", base: "y", isDraft: true }, /\/isDraft is not in the spec/],
    ["PUT", `${pulls}/1/merge`, {}, /is not a route/],
    ["POST", "/api/graphql", { query: "mutation { undraft }" }, /Cannot query field "undraft"/],
  ])("refuses %s %s %j", async (method, path, body, violation) => {
    expect((await send(method, path, body)).status).toBe(400);
    expect(github.violations.splice(0)).toEqual([expect.stringMatching(violation)]);
  });

  test.each([
    [{ body: { login: 7 } }, /\/login must be string/],
    [{ body: { username: "x" } }, /\/username is not in the spec/],
    [{ status: 201, body: {} }, /never answers 201/],
  ])("catches the reply %j", async (reply, violation) => {
    github.replyOnce("GET /user", reply);
    await send("GET", "/api/v3/user");
    expect(github.violations.splice(0).join()).toMatch(violation);
  });

  test("catches a webhook", async () => {
    await scene.repo.openIssue(scene.writer, { title: 7 as unknown as string, body: "" });
    expect(github.violations.splice(0).join()).toMatch(
      /webhook issues-opened: \/issue\/title must be string/,
    );
    scene.repo.state.threads.pop();
  });
});
