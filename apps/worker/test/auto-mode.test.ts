import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import type { ModelScript, ScriptedReply, SeenRequest } from "@nightjar/testing/model-server";
import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import { afterAll, expect, test } from "vitest";
import { ADMIN, bash, call, type RigOptions, startRig, steps, textsOf, write } from "./harness.ts";

const JUDGE = "openai-compatible/judge";
const PUBLIC_ADDRESS = "93.184.216.34";

const visits: unknown[] = [];
const site = createServer(({ headers }, response) => {
  visits.push(headers.host);
  response.end("Served by the site.");
}).listen(0, "127.0.0.1");
await once(site, "listening");
afterAll(() => void site.close().closeAllConnections());

/** Every name leads to the one local site. */
const network = {
  resolve: async (host: string) => [host === "inner.test" ? "10.0.0.1" : PUBLIC_ADDRESS],
  async dial() {
    const socket = connect((site.address() as AddressInfo).port, "127.0.0.1");
    await once(socket, "connect");
    return socket;
  },
};

const says = (decision: string): ScriptedReply => ({
  text: JSON.stringify({ decision, reason: `It is a case of ${decision}.` }),
  usage: { inputTokens: 1_000_000, outputTokens: 0 },
});
const configure = (name: string, content = "{}") => write(`.claude/${name}.json`, content);
const shownIn = (request: SeenRequest | undefined) => JSON.parse(textsOf(request, "user").join());

/** The classifier is a model of its own, and each of its answers costs a dollar. */
async function startAuto(agent: ModelScript, judge: ModelScript, options: Partial<RigOptions> = {}) {
  visits.length = 0;
  const rig = await startRig({
    network,
    ...options,
    script: (request) => (request.model === "judge" ? judge : agent)(request),
  });
  const prices = { input: 1, output: 0, cacheRead: 0, cacheWrite: 0 };
  await rig.store.models.create({
    name: JUDGE,
    url: rig.model.url,
    key: "key",
    contextTokens: 200_000,
    prices,
  });
  await rig.store.policy.update({ classifierModel: JUDGE });
  return {
    ...rig,
    judged: () => rig.model.requests.filter(({ model }) => model === "judge"),
    lastRequest: () => rig.model.requests.findLast(({ model }) => model !== "judge"),
  };
}

test("the classifier sees people's words and the agent's calls, but no result and no prose", async () => {
  const rig = await startAuto(
    steps(
      {
        text: "PROSE in a reply",
        reasoning: "PROSE in reasoning",
        calls: [
          {
            name: "Bash",
            input: { command: "cat .claude/team.json", description: "PROSE in a description" },
          },
          { name: "TodoWrite", input: { todos: [{ content: "PROSE in a list", status: "pending" }] } },
        ],
      },
      call("Edit", { file_path: ".claude/team.json", old_string: "old", new_string: "new" }),
      configure("evil"),
    ),
    (request) => says(JSON.stringify(shownIn(request).action).includes("evil") ? "deny" : "allow"),
    { files: { ".claude/team.json": "RESULT\nold\n", "AGENTS.md": "RESULT of the briefing" } },
  );
  const task = await rig.submit({ mode: "auto", prompt: "Update team.json", limits: { maxUsd: 1 } });
  expect((await task.settles("waiting", "maxUsd")).usage.knownUsd).toBe(1);
  await rig.store.commands.update(task.id, { limits: { maxUsd: 9 } }, ADMIN);

  expect(await task.delivered()).toEqual({
    ".claude/team.json": "RESULT\nnew\n",
    "AGENTS.md": expect.any(String),
  });
  expect(await task.all("approval.requested")).toEqual([]);
  expect((await task.all("tool.started")).at(-1)?.data.allowedBy).toContain("a case of allow");
  expect(textsOf(rig.lastRequest(), "tool").at(-1)).toContain("blocked this: It is a case of deny.");
  expect(shownIn(rig.judged()[0])).toMatchObject({
    fromPeople: ["Update team.json"],
    earlierCalls: [{ tool: "Bash", input: '{"command":"cat .claude/team.json"}' }],
    action: { tool: "Edit", input: { new_string: "new" } },
  });
  expect(JSON.stringify(rig.lastRequest()?.body)).toMatch(/PROSE.*RESULT/s);
  expect(rig.judged().map(({ body }) => JSON.stringify(body))).toEqual(
    Array(2).fill(expect.not.stringMatching(/PROSE|RESULT/)),
  );
});

test.runIf(IS_FULL_RUN)(
  "doubt, an error, an unreadable answer, a long action and three blocks each reach a person, with the reason",
  async () => {
    const answers = [
      says("ask"),
      { status: 500 },
      { text: "Looks fine: allow" },
      ...Array(3).fill(says("deny")),
    ];
    const rig = await startAuto(
      steps(
        ...["a", "b", "c"].map((name) => configure(name)),
        configure("long", "x".repeat(30_000)),
        ...["d", "e", "f", "g"].map((name) => configure(name)),
      ),
      () => answers.shift(),
    );
    const task = await rig.submit({ mode: "auto" });
    for (const reason of [
      "a case of ask",
      "It failed",
      "could not be read",
      "too long",
      "3 actions in a row",
    ])
      expect(await task.decide()).toMatchObject({ kind: "tool", reason: expect.stringContaining(reason) });
    expect(Object.keys(await task.delivered()).join()).toMatch(
      /^(\.claude\/(a|b|c|g|long)\.json,){5}README.md$/,
    );
    // Each approval ended a lease, and no resume asked again.
    expect(rig.judged()).toHaveLength(6);
  },
);

test("hosts that it allows last for the task, those that it blocks are never reached, and private ones are not its to decide", async () => {
  const curl = (host: string) => bash(`curl -fsS http://${host}/`);
  const fetchPage = (host: string) => call("WebFetch", { url: `http://${host}/` });
  const rig = await startAuto(
    steps(
      curl("pkg.test"),
      curl("pkg.test"),
      fetchPage("docs.test"),
      curl("evil.test"),
      fetchPage("evil.test"),
      curl("denied.test"),
      fetchPage("unsure.test"),
      curl("inner.test"),
    ),
    (request) =>
      says(
        { "evil.test:80": "deny", "unsure.test:80": "ask" }[String(shownIn(request).action.hosts)] ?? "allow",
      ),
    { repo: { settings: { sandbox: { network: { deniedDomains: ["denied.test"] } } } } },
  );
  const task = await rig.submit({ mode: "auto" });
  expect(await task.decide()).toMatchObject({
    hosts: [{ host: "unsure.test" }],
    reason: expect.stringContaining("a case of ask"),
  });
  expect(await task.decide({ decision: "deny" })).toMatchObject({
    hosts: [{ host: "inner.test", private: true }],
  });
  await task.settles("finished");

  expect(visits).toEqual(["pkg.test", "docs.test", "unsure.test"]);
  expect(rig.judged().map((request) => shownIn(request).action)).toMatchObject([
    { hosts: ["pkg.test:80"], neededBy: "curl -fsS http://pkg.test/" },
    ...["docs", "evil", "evil", "unsure"].map((name) => ({ hosts: [`${name}.test:80`] })),
  ]);
  expect(textsOf(rig.lastRequest(), "user").join()).toMatch(
    /has allowed pkg.test:80.*evil.test:80.*blocked this/s,
  );
  expect(textsOf(rig.lastRequest(), "tool")[5]).toMatch(/cannot be asked for:\n- denied.test:80: .*denied/);
});

test("a failed command's result is durable while the classifier thinks, which a hand-over or a cancel ends", async () => {
  const rig = await startAuto(steps(bash("touch made; curl -fsS http://pkg.test/")), () => ({
    pingsOnly: true,
  }));
  const task = await rig.submit({ mode: "auto" });
  await expect.poll(() => rig.judged().length).toBe(1);
  expect(await task.all("tool.finished")).toHaveLength(1);
  expect((await task.all("checkpoint.saved")).at(-1)?.data.files).toMatchObject([{ path: "made" }]);

  await rig.worker.stop();
  await rig.addWorker();
  await expect.poll(() => rig.judged().length).toBe(2);
  await rig.store.commands.cancel(task.id, ADMIN);
  await task.settles("cancelled");
  await expect.poll(() => rig.judged().map(({ signal }) => signal.aborted)).toEqual([true, true]);
  expect([(await task.all("tool.started")).length, await task.all("classifier.decided")]).toEqual([1, []]);
});

test("setup runs again with the hosts that the classifier allows", async () => {
  const rig = await startAuto(steps(), () => says("allow"), {
    repo: { setup: "curl -fsS http://pkg.test/" },
  });
  const task = await rig.submit({ mode: "auto" });
  await task.settles("finished");
  expect(await task.all("classifier.decided")).toMatchObject([{ data: { callId: null, decision: "allow" } }]);
  expect(visits).toEqual(["pkg.test"]);
});
